"""The sources that an uplink adds to a project. Without one there are none."""

from hivetone.codegen.rendering import render
from hivetone.codegen.sources import CORE_FOLDER, GENERATED_FOLDER
from hivetone.formats.headlines import CHECK_MODEL, STATE_NAMES
from hivetone.formats.states import Cause, Notice, State
from hivetone.formats.uplinks import MqttOptions, Uplink
from hivetone.resources import FIRMWARE, core_layers, read_sources


def uplink_sources(uplink: Uplink) -> dict[str, bytes]:
    """Return file contents by their path in a project."""
    if uplink == Uplink.NONE:
        return {}
    headers = {}
    if uplink == Uplink.MQTT:
        headers["hvt_words.h"] = render(
            "hvt_words.h",
            enums={"STATE": State, "CAUSE": Cause, "NOTICE": Notice},
            headlines=[*(STATE_NAMES[state] for state in State), CHECK_MODEL],
            defaults=MqttOptions(),
        )
    own = uplink.name.lower()
    return {
        **{f"{GENERATED_FOLDER}/{name}": text.encode() for name, text in headers.items()},
        **core_layers("uplink", f"uplink/{own}", prefix=CORE_FOLDER),
        **read_sources(FIRMWARE / "esp32" / "radio", "src/esp32"),
        **read_sources(FIRMWARE / "esp32" / own, "src/esp32"),
    }
