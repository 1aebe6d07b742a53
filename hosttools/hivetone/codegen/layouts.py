"""Renders the structures, enums and constants of a Python module into a C header.

`python -m hivetone.codegen.layouts` rewrites the headers in `firmware/core/formats`.
"""

import ast
import inspect
import re
from enum import Enum
from itertools import pairwise
from types import ModuleType

from hivetone.codegen.rendering import render
from hivetone.formats import messages, models, records, settings, states, uplinks
from hivetone.formats.fields import RECORD_FIELDS
from hivetone.formats.layout import Layout
from hivetone.resources import FIRMWARE

FORMATS_FOLDER = FIRMWARE / "core" / "formats"

_FORMATS = (messages, models, records, settings, states, uplinks)
_C_TYPES = {
    "B": "uint8_t",
    "H": "uint16_t",
    "I": "uint32_t",
    "Q": "uint64_t",
    "b": "int8_t",
    "h": "int16_t",
    "i": "int32_t",
    "q": "int64_t",
    "s": "uint8_t",
}


def format_headers() -> dict[str, str]:
    """Return the text that each header in `FORMATS_FOLDER` should have, by its name."""
    modules = {f"hvt_{module.__name__.rpartition('.')[2]}.h": module for module in _FORMATS}
    headers = {name: layout_header(name, module) for name, module in modules.items()}
    return headers | {"hvt_fields.h": render("hvt_fields.h", fields=RECORD_FIELDS)}


def layout_header(name: str, module: ModuleType) -> str:
    """Return the header `name`, with all that the module defines in public, and its comments.

    `ClipAudio` becomes `hvt_clip_audio`, `Message.HELLO` becomes `HVT_MESSAGE_HELLO`, and a
    constant that is annotated, such as `LIMIT: Final = 5`, becomes `HVT_LIMIT`.
    """
    classes = [
        value
        for key, value in vars(module).items()
        if isinstance(value, type) and value.__module__ == module.__name__ and key[0] != "_"
    ]
    constants = {
        key: value
        for key in module.__annotations__
        if key[0] != "_" and type(value := getattr(module, key)) is int
    }
    return render(
        "layouts.h",
        guard=name.upper().replace(".", "_"),
        module=module.__name__,
        comments=_comments(ast.parse(inspect.getsource(module))),
        constants=constants,
        enums={_snake(each.__name__): each for each in classes if issubclass(each, Enum)},
        structures={
            _snake(each.__name__): (each.size(), _members(each))
            for each in classes
            if issubclass(each, Layout)
        },
    )


def _snake(name: str) -> str:
    return re.sub(r"(?<!^)(?=[A-Z])", "_", name).lower()


def _members(layout: type[Layout]) -> dict[str, str]:
    return {
        name: f"{'char' if kind is str else _C_TYPES[wire.code]} {name}"
        + (f"[{wire.count}]" if wire.count else "")
        for name, kind, wire in layout.wire_fields
    }


def _comments(scope: ast.Module | ast.ClassDef, prefix: str = "") -> dict[str, str]:
    """Return docstrings under names such as `record.` for a class and `record.crc` for a field."""
    found = {prefix: ast.get_docstring(scope) or ""}
    for statement, following in pairwise([*scope.body, None]):
        match statement, following:
            case ast.ClassDef() as inner, _:
                found |= _comments(inner, f"{_snake(inner.name)}.")
            case (
                ast.AnnAssign(target=ast.Name(name)) | ast.Assign(targets=[ast.Name(name)]),
                ast.Expr(ast.Constant(str(text))),
            ):
                found[prefix + name] = text
    return {name: " ".join(text.split()) for name, text in found.items() if text}


if __name__ == "__main__":
    for header, content in format_headers().items():
        (FORMATS_FOLDER / header).write_bytes(content.encode())
