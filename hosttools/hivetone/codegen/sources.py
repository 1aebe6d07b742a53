"""The portable core with its generated headers: the part of a project that every port builds."""

from hivetone.codegen.rendering import render
from hivetone.codegen.tables import model_headers
from hivetone.model.file import Model
from hivetone.resources import FIRMWARE, core_layers, read_sources

CORE_FOLDER = "src/core"
GENERATED_FOLDER = "src/generated"
LAYERS = ("app", "uplink", "protocol", "analysis", "storage", "audio", "model", "dsp", "formats")
"""The core's folders. Each includes only its own headers, `board.h`, and those of later ones."""


def core_sources(model: Model) -> dict[str, bytes]:
    """Return file contents by their path in a project. `codegen.uplinks` adds an uplink's."""
    headers = model_headers(model) | {"hvt_version.h": render("hvt_version.h")}
    return (
        read_sources(FIRMWARE / "core", CORE_FOLDER)
        | core_layers(*(layer for layer in LAYERS if layer != "uplink"), prefix=CORE_FOLDER)
        | read_sources(FIRMWARE / "core", CORE_FOLDER, "uplink/hvt_uplink.h")
        | {f"{GENERATED_FOLDER}/{name}": text.encode() for name, text in headers.items()}
    )
