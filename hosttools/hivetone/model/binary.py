"""The binary form of a model, which `hvt_model_load` in C checks and uses where it lies.

It is little-endian: a header, and then the tables, each padded to whole words.
"""

import struct
import zlib
from typing import Final

from hivetone.model.definition import FrontEnd
from hivetone.model.file import Model
from hivetone.model.integers import TABLE_FORMAT, IntegerModel

MAGIC: Final = b"HVTM"

_START = struct.Struct("<4s3I")
"""The magic, the table format, the size of the whole, and the CRC-32 of all that follows."""
_HEADER = struct.Struct("<2Q10I")


def front_end_id(front_end: FrontEnd) -> int:
    """A model runs only in a program whose compiled-in front end has the same id."""
    return zlib.crc32(front_end.model_dump_json().encode())


def wingbeat_id(model: Model) -> int:
    """Likewise for the wingbeat network. It is 0 for a model that needs none."""
    return int(model.wingbeat_id, 16) if model.uses_wingbeat and model.wingbeat_id else 0


def to_binary(model: Model) -> bytes:
    tables = IntegerModel(model)
    header = _HEADER.pack(
        int(model.id, 16),
        tables.threshold_q32,
        front_end_id(model.front_end),
        wingbeat_id(model),
        tables.worker_hz_q4,
        len(model.classes),
        len(model.features),
        len(tables.dct_rows.values),
        len(tables.delta_weights.values),
        *(len(stack.layers) for stack in tables.stacks),
    )
    plain = (tables.roles, tables.names, *tables.feature_tables, tables.offsets, tables.scales)
    pieces = [header, *(table.to_bytes() for table in plain)]
    for stack in tables.stacks:
        for layer in stack.layers:
            pieces += [layer.shape_bytes, *(table.to_bytes() for table in layer.tables)]
    body = b"".join(piece + bytes(-len(piece) % 4) for piece in pieces)
    return _START.pack(MAGIC, TABLE_FORMAT, _START.size + len(body), zlib.crc32(body)) + body
