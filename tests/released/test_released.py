"""What release 0.1.0 stored opens whole. README.md says how each file was made."""

import csv
import io
import json
import lzma
import shutil
from pathlib import Path

import pytest

from hivetone.codegen.folder import fingerprint
from hivetone.formats.uplinks import Wifi
from hivetone.season.logs import add_to_log, read_log
from hivetone.season.simulation import Hours, decided_sources
from hivetone.simulator.calls import Partition
from hivetone.simulator.program import NativeProgram
from tests.support.commands import run, run_json
from tests.support.logs import rows_in
from tests.support.projects import build_sanitized
from tests.support.uplinks import CONNACK, Peer

DATA = Path(__file__).with_name("data")
STATUS = json.loads((DATA / "status.json").read_text(encoding="utf-8"))
READ_OUT_S = 1_777_231_881
SETTINGS_BYTES = 0x10000


def assert_kept(released, now):
    assert [{name: row[name] for name in released[0]} for row in now] == released


@pytest.fixture(scope="module")
def upgraded(tmp_path_factory):
    """The released project, generated again. Short texts stand in for its old files."""
    folder = tmp_path_factory.mktemp("released") / "sensor"
    manifest = json.loads((DATA / "hivetone.json").read_text(encoding="utf-8"))
    for name in manifest["files"]:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(b"released")
        manifest["files"][name] = fingerprint(b"released")
    (folder / "hivetone.json").write_text(json.dumps(manifest))
    run("generate", DATA / "field.json", "-o", folder)
    return folder


@pytest.fixture
def reflashed(bench, upgraded):
    """The line to a board with today's firmware over the released flash, a minute later."""
    bench.start_s = READ_OUT_S + 60
    line = bench.plug(
        upgraded,
        program=NativeProgram([build_sanitized(decided_sources(upgraded))]),
        sound=Hours(0.6, 0.06),
        unique_id=bytes.fromhex("02a1b2c3d4e5"),
        battery_mv=3850,
    )
    image = lzma.decompress((DATA / "flash.bin.xz").read_bytes())
    line.board.erase()
    line.board.load(Partition.SETTINGS, image[:SETTINGS_BYTES])
    line.board.load(Partition.LOG, image[SETTINGS_BYTES:])
    line.board.reset()
    return line


@pytest.mark.parametrize("recipe", ["field", "paper"])
def test_a_model_keeps_its_answers(recipe, monkeypatch):
    monkeypatch.chdir(DATA)
    said = run("classify", f"{recipe}.json", f"{recipe}.flac", "--jobs", 1).stdout
    released = rows_in(DATA / f"{recipe}-answers.csv")
    for old, new in zip(released, csv.DictReader(io.StringIO(said)), strict=True):
        for name, cell in old.items():
            if cell and name.startswith(("margin", "score", "error")):
                assert float(new[name]) == pytest.approx(float(cell), rel=0.002, abs=0.002)
            else:
                assert new[name] == cell


@pytest.mark.parametrize("recipe", ["field", "paper"])
def test_a_model_runs_on_the_device(recipe, tmp_path):
    run("generate", DATA / f"{recipe}.json", "-o", tmp_path)
    result = run_json("verify", tmp_path, DATA / f"{recipe}.flac")
    clips = len(rows_in(DATA / f"{recipe}-answers.csv"))
    assert result["passed"] and result["agreed"] == result["clips"] >= clips


def test_a_project_keeps_its_choices_and_loses_its_old_files(upgraded):
    old, new = (json.loads((each / "hivetone.json").read_bytes()) for each in (DATA, upgraded))
    for key in ("board", "mic", "pins", "battery_sense", "uplink"):
        assert new[key] == old[key]
    files = [path for path in upgraded.rglob("*") if path.is_file()]
    assert [path for path in files if path.read_bytes() == b"released"] == []


def test_the_flash_keeps_its_settings(reflashed):
    status = run_json("sensor", "status", "-p", reflashed.url)
    for key in ("sensor", "model_id", "calibrated", "today", "drift_percent"):
        assert status[key] == STATUS[key]
    assert STATUS["settings"].items() <= status["settings"].items()
    for key in ("kind", "outcome", "tried_utc", "wifi", "broker"):
        assert status["uplink"][key] == STATUS["uplink"][key]


def test_the_flash_keeps_its_secrets(reflashed):
    class Broker(Peer):
        def sendall(self, data):
            sent.append(bytes(data))

    sent, around = [], reflashed.board.surroundings
    around.in_range, around.wifi = True, Wifi("Apiary", "made-up wifi")
    around.connect = lambda *_: Broker(CONNACK)
    run_json("sensor", "status", "-p", reflashed.url)
    reflashed.board.change(plugged_in=False)
    reflashed.board.run(reflashed.board.now_ms + 86_400_000)
    for text in (b"bees", b"made-up broker", b"ha/bees/"):
        assert text in b"".join(sent)


def test_the_flash_keeps_its_log_and_carries_it_on(bench, reflashed, tmp_path):
    fresh, released = tmp_path / "fresh.csv", rows_in(DATA / "pulled.csv")
    run("sensor", "pull", "-p", reflashed.url, "-o", fresh)
    assert_kept(released, [row for row in rows_in(fresh) if int(row["sequence"]) < len(released)])

    old = shutil.copy(DATA / "pulled.csv", tmp_path / "old.csv")
    bench.sleep(86_400)
    assert run_json("sensor", "pull", "-p", reflashed.url, "-o", old)["bursts"] >= 20
    run("sensor", "pull", "-p", reflashed.url, "-o", fresh)
    assert rows_in(old) == rows_in(fresh)


def test_pulled_and_recorded_logs_are_reported_whole(tmp_path):
    logs = (DATA / "pulled.csv", DATA / "recorder.csv")
    hives = run_json("report", *logs, "-o", tmp_path / "page.html")["hives"]
    assert {hive["hive"]: len(hive["days"]) for hive in hives} == {
        "Old Orchard": 3,
        "Königin 7": 24,
        "Łąka": 2,
    }
    for log in logs:
        add_to_log(tmp_path / log.name, read_log(log))
        assert_kept(rows_in(log), rows_in(tmp_path / log.name))


def test_a_recorders_log_knows_its_recordings_again(tmp_path):
    log, released = (
        shutil.copy(DATA / "recorder.csv", tmp_path / "a.csv"),
        rows_in(DATA / "recorder.csv"),
    )
    for name in ("20260504_135955", "20260505_143000", "20260506_143000"):
        shutil.copy(DATA / "field.flac", tmp_path / f"{name}.flac")
    where = ("--hive", "Łąka", "--timezone", "Europe/Warsaw")
    run("classify", DATA / "field.json", tmp_path, "--log", log, *where)
    counts = [{name: row[name] for name in row if "colour" not in name} for row in released]
    assert_kept(counts, rows_in(log)[:-1])
