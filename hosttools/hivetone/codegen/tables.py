"""The C headers of a front end and of a model, and the checksums of what they hold."""

import zlib
from collections.abc import Iterable, Sequence

import numpy as np

from hivetone.codegen.rendering import render
from hivetone.codegen.tables_frontend import CompiledIn, fft_part, limits_part, mel_part
from hivetone.codegen.tables_text import c_array
from hivetone.codegen.tables_wingbeat import maps_part, network_part
from hivetone.model.binary import front_end_id
from hivetone.model.definition import FrontEnd
from hivetone.model.file import Model
from hivetone.model.integers import TABLE_FORMAT, IntegerModel, IntegerTable, Stack
from hivetone.model.wingbeat import has_wingbeat, wingbeat_network


def model_headers(model: Model) -> dict[str, str]:
    """Return the text of each header by its name. The same model gives the same text."""
    return front_end_headers(model.front_end) | model_table_headers(model)


def front_end_headers(front_end: FrontEnd) -> dict[str, str]:
    """Return the headers that all models with this front end share."""
    fft, mel, limits = fft_part(front_end), mel_part(front_end), limits_part()
    own_id = f"0x{front_end_id(front_end):08x}u"
    groups = {"bands": fft.constants | mel.constants, "limits": limits.constants}
    headers = [
        ("hvt_fft_tables.h", "The FFT's plan and twiddles", fft),
        ("hvt_mel_tables.h", "The mel filters and logarithms", mel),
        ("hvt_dense_tables.h", "The sigmoid", limits),
    ]
    wingbeat_id = "0u"
    if has_wingbeat(front_end):
        maps, network, wingbeat_id = maps_part(), network_part(), f"0x{wingbeat_network().id}u"
        groups["wingbeat"] = maps.constants | network.constants
        headers += [
            ("hvt_wingbeat_tables.h", "The wingbeat profile's pitches and grid", maps),
            ("hvt_wingbeat_weights.h", f"The wingbeat network {wingbeat_network().id}", network),
        ]
    texts = {
        name: _tables_header(name, subject, ("HVT_FRONT_END_ID", own_id), part.tables)
        for name, subject, part in headers
    }
    texts["hvt_front_end.h"] = render(
        "hvt_front_end.h", front_end_id=own_id, wingbeat_id=wingbeat_id, groups=groups
    )
    return texts


def model_table_headers(model: Model) -> dict[str, str]:
    """Return the model's own headers. `hvt_model_tables.h` includes the others from its folder."""
    tables = IntegerModel(model)
    owner = ("HVT_MODEL_TABLES_ID", f"0x{model.id}ULL")
    mfcc, network = "hvt_mfcc_tables.h", "hvt_network_tables.h"
    return {
        mfcc: _tables_header(
            mfcc, f"The features and DCT rows of model {model.id}", owner, tables.feature_tables
        ),
        network: _tables_header(
            network,
            f"The classes, scaling and weights of model {model.id}",
            owner,
            (tables.roles, tables.names, tables.offsets, tables.scales),
            tables.stacks,
        ),
        "hvt_model_tables.h": render(
            "hvt_model_tables.h",
            model=model,
            tables=tables,
            front_end_id=f"0x{front_end_id(model.front_end):08x}u",
        ),
    }


def _tables_header(
    name: str,
    subject: str,
    owner: tuple[str, str],
    tables: Sequence[IntegerTable],
    stacks: Sequence[Stack] = (),
) -> str:
    """`owner` is a macro and the value that it must have, or the header stops the build."""
    layers = [table for stack in stacks for layer in stack.layers for table in layer.tables]
    return render(
        "hvt_tables.h",
        subject=subject,
        guard=name.upper().replace(".", "_"),
        table_format=TABLE_FORMAT,
        owner=owner,
        arrays=[c_array(table) for table in (*tables, *layers) if table.values.size],
        stacks=[stack for stack in stacks if stack.layers],
    )


def stage_checksums(model: Model) -> tuple[int, ...]:
    """Return what `hvt_stage_checksum` must give for each `hvt_stage`."""
    tables = IntegerModel(model)
    stages = (
        _parts(fft_part(model.front_end), mel_part(model.front_end)),
        _parts(maps_part(), network_part()) if has_wingbeat(model.front_end) else b"",
        tables.worker_hz_q4.to_bytes(4, "little") + _joined(tables.feature_tables),
        _parts(limits_part())
        + _joined((tables.offsets, tables.scales))
        + _stacks(tables.encoder, tables.decoder),
        tables.threshold_q32.to_bytes(8, "little")
        + _joined((tables.roles, tables.names))
        + _stacks(tables.head),
    )
    return tuple(map(zlib.crc32, stages))


def _joined(tables: Iterable[IntegerTable]) -> bytes:
    return b"".join(table.to_bytes() for table in tables)


def _parts(*parts: CompiledIn) -> bytes:
    constants = np.array([value for part in parts for value in part.constants.values()], "<i4")
    return constants.tobytes() + _joined(table for part in parts for table in part.tables)


def _stacks(*stacks: Stack) -> bytes:
    layers = (layer for stack in stacks for layer in stack.layers)
    return b"".join(layer.shape_bytes + _joined(layer.tables) for layer in layers)
