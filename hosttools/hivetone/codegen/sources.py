"""The portable core with its generated headers: the part of a project that every port builds."""

from hivetone.codegen.layouts import layout_header
from hivetone.codegen.rendering import render
from hivetone.codegen.tables import model_headers
from hivetone.formats import messages, records, settings, states
from hivetone.model.file import Model
from hivetone.resources import FIRMWARE, read_sources

CORE_FOLDER = "src/core"
GENERATED_FOLDER = "src/generated"

_LAYOUT_MODULES = {
    "hvt_messages.h": messages,
    "hvt_settings_format.h": settings,
    "hvt_records.h": records,
    "hvt_states.h": states,
}


def core_sources(model: Model) -> dict[str, bytes]:
    """Return file contents by their path in a project."""
    headers = model_headers(model)
    headers |= {name: layout_header(name, module) for name, module in _LAYOUT_MODULES.items()}
    headers["hvt_version.h"] = render("hvt_version.h")
    generated = {f"{GENERATED_FOLDER}/{name}": text.encode() for name, text in headers.items()}
    return read_sources(FIRMWARE / "core", CORE_FOLDER) | generated
