"""The sources that an uplink adds to a project. Without one there are none."""

from dataclasses import replace
from pathlib import Path

from hivetone.codegen.layouts import layout_header
from hivetone.codegen.rendering import render
from hivetone.codegen.sources import CORE_FOLDER, GENERATED_FOLDER
from hivetone.formats import uplinks
from hivetone.formats.headlines import headline
from hivetone.formats.messages import MicFault
from hivetone.formats.records import Event, RecordKind, TimeQuality
from hivetone.formats.states import Cause, State, Verdict
from hivetone.formats.uplinks import MqttOptions, Uplink
from hivetone.resources import FIRMWARE, read_sources


def uplink_sources(uplink: Uplink) -> dict[str, bytes]:
    """Return file contents by their path in a project."""
    if uplink == Uplink.NONE:
        return {}
    headers = {"hvt_uplink_format.h": layout_header("hvt_uplink_format.h", uplinks)}
    if uplink == Uplink.MQTT:
        headers["hvt_words.h"] = render(
            "hvt_words.h",
            enums={"STATE": State, "CAUSE": Cause, "KIND": RecordKind, "QUALITY": TimeQuality},
            flags={"EVENT": Event, "FAULT": MicFault},
            headlines=_headlines(),
            defaults=MqttOptions(),
        )
    return {
        **{f"{GENERATED_FOLDER}/{name}": text.encode() for name, text in headers.items()},
        **_layer(FIRMWARE / "core", uplink, CORE_FOLDER),
        **_layer(FIRMWARE / "esp32", uplink, "src/esp32"),
    }


def _headlines() -> list[str]:
    blank = Verdict.unpack(bytes(Verdict.size()))
    verdicts = [replace(blank, state=state) for state in State]
    return [headline(each) for each in (*verdicts, replace(blank, cause=Cause.MANY_DRONES))]


def _layer(folder: Path, uplink: Uplink, prefix: str) -> dict[str, bytes]:
    shared, own = folder / "radio", folder / uplink.name.lower()
    return read_sources(shared, prefix) | read_sources(own, prefix)
