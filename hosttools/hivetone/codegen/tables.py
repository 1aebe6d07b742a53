"""A model as the C headers that the classifier compiles with, and their checksums."""

import zlib

from hivetone.codegen.rendering import render
from hivetone.codegen.tables_frontend import features_part, fft_part, mel_part
from hivetone.codegen.tables_layout import Header, Stage
from hivetone.codegen.tables_network import class_part, error_part
from hivetone.model.file import Model

TABLE_FORMAT = 2
"""Must equal HVT_TABLE_FORMAT of hvt_fixed.h. Raise both when the tables change their meaning."""


def model_headers(model: Model) -> dict[str, str]:
    """Return the text of each header by its name. The same model gives the same text."""
    stages, headers = _lay_out(model)
    texts = {
        "hvt_model.h": render("hvt_model.h", model_id=model.id, recipe=model.recipe, stages=stages)
    }
    for header in headers:
        texts[header.name] = render(
            "hvt_tables.h", model_id=model.id, table_format=TABLE_FORMAT, header=header
        )
    return texts


def stage_checksums(model: Model) -> tuple[int, ...]:
    """Return what `hvt_classifier_checksum` must give for each `hvt_stage`."""
    stages, _ = _lay_out(model)
    return tuple(zlib.crc32(stage.to_bytes()) for stage in stages)


def _lay_out(model: Model) -> tuple[list[Stage], list[Header]]:
    fft, mel = fft_part(model.front_end), mel_part(model.front_end)
    features = features_part(model.front_end, model.features)
    error, label = error_part(model.network), class_part(model.network)
    stages = [
        Stage("bands", (fft, mel)),
        Stage("features", (features,)),
        Stage("error", (error,)),
        Stage("class", (label,)),
    ]
    headers = [
        Header("hvt_fft_tables.h", "The FFT's plan and twiddles", (fft,)),
        Header("hvt_mel_tables.h", "The mel filters and logarithms", (mel,)),
        Header("hvt_mfcc_tables.h", "The poolings and DCT rows", (features,)),
        Header("hvt_network_tables.h", "The scaling, weights and threshold", (error, label)),
    ]
    return stages, headers
