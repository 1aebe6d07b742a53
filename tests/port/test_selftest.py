"""`sensor selftest` and the core dump, against the core on a virtual board."""

import struct
import zlib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hivetone.device.crashes import describe
from hivetone.device.symbols import Symbols
from hivetone.simulator.calls import Call, Partition
from tests.support.bench import Bench, on_nth
from tests.support.commands import run, run_json
from tests.support.models import random_model
from tests.support.projects import make_project, write_buzz

REPORT = Path("hivetone-selftest.txt")
XTENSA, RISCV = 94, 243
BUILD = "1234abcd" * 8
FUNCTIONS = [
    (0x42000000, 0x100, "read_thermometer"),
    (0x42000100, 0x100, "hvt_user_after_burst"),
    (0x42000200, 0x100, "hvt_sensor_step"),
    (0x42000400, 0x100, "panic_abort"),
]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return make_project(tmp_path_factory.mktemp("selftest"), random_model())


@pytest.fixture
def plug(project, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("hivetone.device.crashes.cache_folder", lambda: tmp_path)
    monkeypatch.setattr("hivetone.device.symbols.cache_folder", lambda: tmp_path)
    bench, audio = Bench(monkeypatch), [write_buzz(tmp_path / "buzz.wav")]
    yield lambda project=project, **setup: bench.plug(project, audio=audio, **setup)
    bench.close()


def checks(line, status=0):
    result = run_json("sensor", "selftest", "--port", line.url, status=status)
    return {check["name"]: check for check in result["checks"]}


def failed(line):
    return [name for name, check in checks(line, 1).items() if check["outcome"] == "failed"]


def core_dump(machine=RISCV, pc=0x42000010, cause=5, details=b""):
    """Laid out as ESP-IDF's core_dump_elf.c does it, with an idle task before the crashed one."""

    def words(*values):
        return struct.pack(f"<{len(values)}I", *values)

    def note(name, kind, content):
        padded = (each + bytes(-len(each) % 4) for each in (name + b"\0", content))
        return words(len(name) + 1, len(content), kind) + b"".join(padded)

    def task(tcb, pc, caller, sp):
        gap = 63 if machine == XTENSA else 0
        return note(b"CORE", 1, words(*[0] * 6, tcb, *[0] * 11, pc, *[0] * gap, caller, sp, 0))

    window = 0x40000000 if machine == XTENSA else 0
    stack = words(pc, *[0] * 33, cause, 0, 7, 0x42000300 + window, 0x42000380, 0x3FC80000)
    notes = task(1, 0x42000210, 0, 0) + task(2, pc, 0x42000110 + window, 0x3FC90000 + 36 * 4)
    notes += note(b"ESP_CORE_DUMP_INFO", 8266, words(2) + BUILD[:9].encode() + bytes(59))
    notes += note(b"ESP_EXTRA_INFO", 677, words(2, 232, cause))
    notes += note(b"ESP_PANIC_DETAILS", 679, details) if details else b""
    elf = b"\x7fELF\1\1\1" + bytes(9) + struct.pack("<2H5I", 4, machine, 1, 0, 52, 0, 0)
    elf += struct.pack("<6H", 52, 32, 2, 40, 0, 0)
    elf += words(4, 116, 0, 0, len(notes), len(notes), 6, 0)
    elf += words(1, 116 + len(notes), 0x3FC90000, 0x3FC90000, len(stack), len(stack), 6, 0)
    elf += notes + stack + bytes(5000)
    dump = words(24 + len(elf) + 4, 0x50102, 0, 0, 0, 3) + elf
    return dump + words(zlib.crc32(dump))


@pytest.mark.parametrize("has_baud", [False, True])
def test_a_sound_board_passes_really_sleeps_and_has_its_drift_measured(plug, has_baud):
    line = plug(has_baud=has_baud, fast_ppm=20_000, battery_mv=3900)
    line.reboots_on_open = has_baud
    found = checks(line)
    assert {name: check["outcome"] for name, check in found.items()} == {
        **dict.fromkeys(["link", "crashes", "battery", "microphone", "flash"], "passed"),
        **{"sleep": "passed", "clock": "passed", "radio": "skipped"},
    }
    assert float(found["clock"]["found"].split()[2].rstrip("%")) == pytest.approx(2, abs=0.1)
    assert REPORT.read_text("utf-8").startswith("hivetone self-test: PASSED")


@pytest.mark.parametrize(
    ("setup", "name"),
    [
        ({"faults": ["dead"]}, "microphone"),
        ({"flash_fails": True}, "flash"),
        ({"old_partitions": True}, "flash"),
        ({"fast_ppm": 130_000}, "clock"),
        ({"battery_mv": 3100}, "battery"),
    ],
)
def test_each_fault_fails_its_own_check_and_no_other(plug, setup, name):
    assert failed(plug(**setup)) == [name]


def test_a_line_that_loses_frames_fails_the_link(plug):
    line = plug()
    first, second = on_nth(8, lambda data: data[9:]), on_nth(10, lambda data: data[9:])
    line.to_device.damage = lambda data: first(second(data))
    assert failed(line) == ["link"]


@pytest.mark.parametrize("trouble", ["restarts", "forgets"])
def test_a_board_that_restarts_or_forgets_in_its_sleep_fails(plug, trouble):
    line, done = plug(), []
    advance = line.advance

    def meddle():
        advance()
        if not line.board.state.awake and not done:
            done.append(True)
            if trouble == "restarts":
                line.board.reset()
            else:
                line.board.program.call(Call.FLIP_RETAINED, struct.pack("<H", 400))

    line.advance = meddle
    assert failed(line) == ["sleep"]


def test_a_silent_board_still_gets_a_report_and_a_foreign_file_is_kept(plug):
    line = plug(has_baud=True)
    line.to_host.damage = lambda data: b""
    assert failed(line) == ["link"]
    assert "is silent" in REPORT.read_text("utf-8") and line.url not in REPORT.read_text("utf-8")
    REPORT.write_text("my notes", "utf-8")
    run("sensor", "selftest", "--port", line.url, status=2)
    assert REPORT.read_text("utf-8") == "my notes"


def test_the_radio_is_tried_and_the_report_names_no_secret(plug, tmp_path):
    line = plug(make_project(tmp_path, random_model(), uplink="mqtt"))
    assert checks(line)["radio"]["outcome"] == "skipped"
    options = "--name Rosalind --wifi Rosenet --broker mqtt://127.0.0.1:1 --broker-user rose"
    secrets = dict.fromkeys(["HIVETONE_WIFI_PASSWORD", "HIVETONE_BROKER_PASSWORD"], "rosewater")
    run("sensor", "configure", "--port", line.url, *options.split(), env=secrets, status=1)
    assert failed(line) == ["radio"]
    report = REPORT.read_text("utf-8").lower()
    assert "no network" in report
    assert not [word for word in ("ros", "127.0", "02:00", str(tmp_path)) if word in report]


@pytest.mark.parametrize(("machine", "cause"), [(RISCV, 5), (XTENSA, 28)])
def test_status_fetches_a_core_dump_once_and_names_the_crash(plug, machine, cause):
    line = plug()
    assert run_json("sensor", "status", "--port", line.url)["crash"] is None
    line.board.load(Partition.CORE_DUMP, core_dump(machine, cause=cause))
    crash = run_json("sensor", "status", "--port", line.url)["crash"]
    assert (crash["reason"], crash["address"]) == ("a read from a bad address", "0x42000010")
    assert Path(crash["core_dump"]).read_bytes() == core_dump(machine, cause=cause)
    assert crash["function"] is None

    Symbols(elf_sha256=BUILD, functions=FUNCTIONS).remember()
    said = run("sensor", "status", "--port", line.url)
    named = (
        "in read_thermometer at 0x42000010; on the stack: hvt_user_after_burst, hvt_sensor_step\n"
    )
    assert named in said.stdout and "Fetching" not in said.stderr
    assert failed(line) == ["crashes"] and "read_thermometer" in REPORT.read_text("utf-8")


@pytest.mark.parametrize(
    ("details", "reason", "function"),
    [
        (b"assert failed: \x1b[2Jx > 0", "assert failed: [2Jx > 0", None),
        (b"abort() was called at PC 0x42000204 on core 0", "an abort", "hvt_sensor_step"),
        (b"Task watchdog got triggered.", "a task that hung", "read_thermometer"),
    ],
)
def test_an_abort_is_placed_by_its_text_and_not_by_a_guess(plug, details, reason, function):
    Symbols(elf_sha256=BUILD, functions=FUNCTIONS).remember()
    crash = describe(core_dump(cause=2, details=details))
    assert crash.reason.startswith(reason) and crash.function == function


def test_a_dump_that_was_cut_short_is_called_damaged(plug):
    line = plug()
    line.board.load(Partition.CORE_DUMP, core_dump()[:3000])
    assert "damaged" in run_json("sensor", "status", "--port", line.url)["crash"]["reason"]


@given(st.dictionaries(st.integers(24, 800), st.integers(0, 255), max_size=4))
def test_any_dump_gives_a_description(changes):
    dump = bytearray(core_dump())
    for place, value in changes.items():
        dump[place] = value
    assert describe(bytes(dump)).reason.isprintable()
