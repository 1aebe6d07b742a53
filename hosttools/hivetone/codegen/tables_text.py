"""A table as the text of a C array."""

import string
import textwrap
from collections.abc import Iterator

import numpy as np

from hivetone.model.integers import IntegerTable

_LINE_WIDTH = 96
# Anything else could end the string, or begin an escape or a trigraph.
_PLAIN_BYTES = frozenset(f"{string.ascii_letters}{string.digits} _-".encode())


def c_array(table: IntegerTable) -> str:
    """Return the definition with its comment. Each row of a matrix starts a line."""
    values = table.values
    kind, shape = f"{values.dtype.name}_t", values.shape
    if table.is_complex:
        kind, shape = "hvt_complex", shape[:-1]
    elif table.is_flat or table.is_text:
        kind, shape = "char" if table.is_text else kind, (values.size,)
    sizes = "".join(f"[{size}]" for size in shape)
    comment = "\n * ".join(textwrap.wrap(table.meaning, _LINE_WIDTH - 2))
    lines = _characters(table) if table.is_text else _numbers(table, nested=len(shape) > 1)
    body = "".join(f"    {line}\n" for line in lines)
    return f"/* {comment} */\nstatic const {kind} {table.name}{sizes} = {{\n{body}}};"


def _escaped(byte: int) -> str:
    return chr(byte) if byte in _PLAIN_BYTES else f"\\{byte:03o}"


def _characters(table: IntegerTable) -> Iterator[str]:
    width = table.values.shape[1]
    for row, padded in enumerate(table.values):
        text = padded.tobytes().rstrip(b"\0")
        yield f"[{row} * {width}] = " + " ".join(f"'{_escaped(byte)}'," for byte in text)


def _numbers(table: IntegerTable, *, nested: bool) -> Iterator[str]:
    for row in np.atleast_2d(table.values).tolist():
        text = str(row).replace("[", "{").replace("]", "}")
        text = text if nested else text[1:-1]
        yield from textwrap.wrap(text + ",", _LINE_WIDTH, break_on_hyphens=False)
