import re
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hivetone.errors import InputError
from hivetone.hardware.catalogue import boards, microphones
from hivetone.hardware.picture import wiring_svg
from hivetone.hardware.profiles import board_names, load_board, load_mic, mic_names
from hivetone.hardware.wiring import ROLES, assemble
from tests.support.commands import run

OFFERED = [(board.name, mic.name) for board in boards() for mic in microphones(board.name)]


def test_the_catalogue_offers_every_part_and_the_defaults_first():
    assert OFFERED[0] == ("xiao-esp32c3", "sph0645")
    assert ({board for board, _ in OFFERED}, {mic for _, mic in OFFERED}) == (
        set(board_names()),
        set(mic_names()),
    )
    assert [board for board, mic in OFFERED if mic == "msm261d"] == ["xiao-esp32s3-sense"]


@pytest.mark.parametrize(("board", "mic"), OFFERED)
def test_the_picture_joins_what_the_table_joins(board, mic):
    hardware = assemble(load_board(board).part, load_mic(mic).part)
    rows = defaultdict(list)
    for text in ElementTree.fromstring(wiring_svg(hardware)).findall(".//{*}text"):
        rows[text.get("y")].append(text.text)
    for wire in hardware.wiring():
        if wire.start.startswith("microphone") and wire.end != "GND":
            assert [wire.start.removeprefix("microphone "), wire.end] in [
                row[:2] for row in rows.values()
            ]
    words = " ".join(word for row in rows.values() for word in row)
    assert ("BAT +" in words) == (board != "esp32-devkitc")
    assert ("plug-in antenna" in words) == (board.startswith("xiao") and "c6" not in board)


@pytest.mark.parametrize(("board", "mic"), OFFERED)
def test_shipped_parts_suit_both_recipes_and_need_no_caution(board, mic):
    hardware = assemble(load_board(board).part, load_mic(mic).part, battery_sense=True)
    assert hardware.cautions() == []
    assert 16000 in hardware.mic.rates_hz and 44100 in hardware.mic.rates_hz


def test_the_manuals_picture_is_that_of_the_default_parts():
    picture = (Path(__file__).parents[2] / "docs/guide/wiring.svg").read_text("utf-8")
    assert picture == wiring_svg(assemble(load_board().part, load_mic().part))


def test_the_help_names_every_shipped_part():
    words = "".join(run("generate", "--help").stdout.split())
    assert [name for name in (*board_names(), *mic_names()) if name not in words] == []


def test_sleep_currents_follow_the_wiring():
    board, mic = load_board().part, load_mic("inmp441").part
    plain, wired = assemble(board, mic), assemble(board, mic, {"power": None}, battery_sense=True)
    assert (plain.mic_asleep_ua, plain.divider_ua) == (0, 0)
    assert (wired.mic_asleep_ua, wired.divider_ua) == (800, pytest.approx(8.4, abs=0.1))


def test_an_unknown_name_gets_the_nearest():
    with pytest.raises(InputError, match="Did you mean 'xiao-esp32c3'"):
        load_board("xiao-esp23c3")


def test_an_accent_may_be_a_character_of_its_own(tmp_path):
    text = load_mic("inmp441").content.decode().replace('name = "', 'name = "e\u0301', 1)
    (tmp_path / "mic.toml").write_text(text, "utf-8")
    assert load_mic(tmp_path / "mic.toml").part.name == "\u00e9INMP441"


def test_a_profile_typed_in_notepad_reads_the_same(tmp_path):
    shipped = load_board()
    typed = shipped.content.replace(b'"esp32c3"', b'"ESP32-C3"').replace(b'"usb"', b'"USB"')
    (tmp_path / "b.toml").write_bytes(b"\xef\xbb\xbf" + typed.replace(b"\n", b"\r\n"))
    assert load_board(tmp_path / "b.toml").part == shipped.part


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (b"asleep_ua", b"sleep_ua", "Did you mean 'asleep_ua'"),
        (b"value = 43", b"value = -43", "power.asleep_ua.value"),
        (b"value = 43", b"value = nan", "power.asleep_ua.value"),
        (b"sck = 6", b"sck = true", "pins.sck"),
        (b"sck = 6", b"sck = ", "not valid TOML"),
        (b'"esp32c3"', b'"esp32"', "has no USB"),
        (b'"esp32c3"', b'"esp8266"', "chip"),
        (b'"XIAO ESP32C3"', b"'a\"; int x; //'", "name"),
        (b'"XIAO ESP32C3"', b'"' + b"x" * 32 + b'"', "name"),
        (b'"seeed_xiao_esp32c3"', rb'"a\nextra_scripts = b.py"', "platformio_board"),
        (b'"seeed_xiao_esp32c3"', rb'"a\n"', "platformio_board"),
        (b'cell = "', b'cell = "<script>', "cell"),
        (b"# From", b"# \xe9", "UTF-8"),
        pytest.param(b"# From", b"#" * 70_000, "larger than 64 KB", id="large"),
        pytest.param(b"sck = 6", b"sck = " + b"[" * 5000, "not valid TOML", id="deep"),
    ],
)
def test_a_bad_profile_is_refused_with_its_cause(tmp_path, old, new, cause):
    (tmp_path / "b.toml").write_bytes(load_board().content.replace(old, new))
    with pytest.raises(InputError, match=cause):
        load_board(tmp_path / "b.toml")


def test_a_divider_that_would_overdrive_the_adc_is_refused(tmp_path):
    (tmp_path / "b.toml").write_bytes(load_board().content + b"[divider]\ntop_kohm = 150\n")
    with pytest.raises(InputError, match="larger top_kohm"):
        assemble(load_board(tmp_path / "b.toml").part, load_mic().part, battery_sense=True)


def test_a_divider_on_the_board_is_used_unasked_and_costs_nothing_more(tmp_path):
    divider = b"[divider]\ntop_kohm = 160\non_board = true\n"
    (tmp_path / "b.toml").write_bytes(load_board().content + divider)
    hardware = assemble(load_board(tmp_path / "b.toml").part, load_mic().part)
    assert (hardware.senses_battery, hardware.divider_ua) == (True, 0)
    assert not [wire for wire in hardware.wiring() if wire.start == "battery +"]


def test_an_led_of_ones_own_on_a_strapping_pin_gets_a_caution():
    [caution] = assemble(load_board().part, load_mic().part, {"led": 9}).cautions()
    assert "chosen for led" in caution


@pytest.mark.parametrize(
    ("board", "inputs"),
    [
        ("xiao-esp32c3", [0, 1, 2, 3, 4]),
        ("xiao-esp32c6", [0, 1, 2, 4, 5, 6]),
        ("xiao-esp32s3", [1, 3, 7, 8, 9, 10]),
        ("esp32-devkitc", [32, 34, 35, 36, 37, 38, 39]),
    ],
)
def test_the_battery_can_go_to_the_free_inputs_of_adc1_and_nowhere_else(board, inputs):
    part, accepted = load_board(board).part.model_copy(update={"labels": {}}), []
    for gpio in range(49):
        with suppress(InputError):
            assemble(part, load_mic("inmp441").part, {"battery": gpio}, battery_sense=True)
            accepted.append(gpio)
    assert accepted == inputs


@given(st.dictionaries(st.sampled_from(ROLES), st.integers(-1, 23), max_size=2))
def test_no_accepted_wiring_shares_a_pin_or_takes_the_flash_or_usb(pins):
    with suppress(InputError):
        used = list(assemble(load_board().part, load_mic().part, pins, True).pins_in_use.values())
        assert len(used) == len(set(used))
        assert set(used) <= {*range(2, 11), 20, 21}


def test_the_workflow_builds_every_shipped_board():
    workflow = Path(__file__).parents[2] / ".github/workflows/firmware.yml"
    assert re.findall(r"^ +- ([\w-]+)$", workflow.read_text("utf-8"), re.M) == board_names()
