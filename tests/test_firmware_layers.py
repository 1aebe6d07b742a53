"""The core's folders are layers, and its checked-in headers are current."""

import re

from hivetone.codegen.layouts import FORMATS_FOLDER, format_headers
from hivetone.codegen.sources import LAYERS
from hivetone.resources import EVERY_SOURCE, FIRMWARE, read_sources

CORE = read_sources(FIRMWARE / "core", "", EVERY_SOURCE)
# Within uplink/, the two senders lie above the scheduler, and know nothing of each other.
MAY_INCLUDE = {layer: {*LAYERS[place:], "", "generated"} for place, layer in enumerate(LAYERS)}
MAY_INCLUDE |= {
    f"uplink/{each}": {f"uplink/{each}", *MAY_INCLUDE["uplink"]} for each in ("mqtt", "bthome")
}
MAY_INCLUDE |= {"": {"formats"}, "formats": {"formats"}}
MAY_INCLUDE["model"] -= {""}
MAY_INCLUDE["dsp"] -= {""}


def wrong_includes(sources):
    """An include without a folder is one of the core's top, where only board.h lies."""
    return [
        (name, included)
        for name, text in sources.items()
        for included in re.findall(r'#\s*include "(.*)"', text.decode())
        if included.rpartition("/")[0] not in MAY_INCLUDE[name[1:].rpartition("/")[0]]
        or not (included.startswith("generated/") or f"/{included}" in CORE)
    ]


def test_no_folder_includes_one_above_it_and_so_there_is_no_cycle():
    assert len(CORE) > 50
    assert wrong_includes(CORE) == []


def test_an_upward_sideways_or_folderless_include_is_found():
    sources = {
        "/storage/a.c": b'#include "app/hvt_clock.h"',
        "/uplink/a.c": b'#include "uplink/mqtt/hvt_mqtt.h"',
        "/dsp/a.c": b'#include "board.h"',
        "/audio/a.c": b'#include "hvt_clock.h"',
    }
    assert len(wrong_includes(sources)) == len(sources)


def test_only_the_wake_cycle_asks_the_board_for_retained_memory():
    users = [name for name, text in CORE.items() if b"hvt_board_retained(" in text]
    assert sorted(users) == ["/app/hvt_sensor.c", "/board.h"]


def test_the_format_headers_are_current_and_keep_the_comments():
    stored = {path.name: path.read_text("utf-8") for path in FORMATS_FOLDER.glob("*.h")}
    assert stored == format_headers(), "run: python -m hivetone.codegen.layouts"
    assert "/* Zero where it is unknown. */\n    uint16_t battery_mv;" in stored["hvt_records.h"]
