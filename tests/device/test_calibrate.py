"""`sensor calibrate`."""

import json

import numpy as np
import pytest

from hivetone.audio.samples import to_samples
from hivetone.audio.synthetic import flight
from hivetone.codegen.project import open_project
from hivetone.codegen.tables import stage_checksums
from hivetone.formats.settings import Calibration, Key
from hivetone.link.connection import connect
from hivetone.link.storage import put_value
from hivetone.model.network import INPUT_LIMIT, Layer
from hivetone.season.simulation import Hours, decided_sources
from hivetone.simulator.program import NativeProgram
from tests.support.commands import run, run_json
from tests.support.logs import records_in
from tests.support.models import random_model
from tests.support.projects import build_sanitized, make_project, write_buzz

RATE = 16000


@pytest.fixture
def hive(bench, project, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    program = build_sanitized(decided_sources(project))
    return lambda **hours: bench.plug(
        project, program=NativeProgram([program]), sound=Hours(**hours)
    )


def calibrate(line, *options, status=0):
    return run("sensor", "calibrate", "-p", line.url, "--seconds", 60, *options, status=status)


def is_calibrated(line):
    return run_json("sensor", "status", "-p", line.url)["calibrated"]


def test_the_workers_sound_is_stored_on_the_sensor_and_in_a_file(bench, hive, tmp_path):
    line = hive(worker=0.7, drone=0.02, level_db=-41, tilt_db=-12, other_level_db=-70)
    assert "The model recognises" in calibrate(line).stdout
    (file,) = tmp_path.glob("calibration-*.json")
    saved = json.loads(file.read_text())
    assert (saved["level_db"], saved["colour_db"], saved["floor_db"]) == (-41, -12, -67)
    line.reboot()
    assert is_calibrated(line)
    bench.sleep(13.1 * 3600)
    run("sensor", "pull", "-p", line.url)
    newest = records_in(tmp_path / "log.csv")[-1]
    assert (newest.calibrated_level_db_q8, newest.calibrated_tilt_db_q8) == (-41 * 256, -12 * 256)
    assert line.board.usage().flash_while_listening == 0


@pytest.mark.parametrize(
    ("hours", "words"),
    [
        ({"worker": 0, "drone": 0}, "as if nothing flew"),
        ({"worker": 1, "drone": 0}, "as steady as a machine's"),
        ({"worker": 0.05, "drone": 0.6}, "hivetone sensor record"),
        ({"worker": 0.9, "drone": 0, "fault": 0.3}, "had a fault (dead)"),
    ],
)
def test_unfit_sound_is_refused(hive, tmp_path, hours, words):
    line = hive(**hours)
    assert words in calibrate(line, status=1).stderr
    assert not is_calibrated(line) and not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "hours", [{"worker": 0.5, "drone": 0.3}, {"worker": 0.55, "drone": 0, "other_level_db": -35}]
)
def test_a_model_that_misses_many_workers_is_named(hive, hours):
    said = calibrate(hive(**hours), status=1).stdout
    assert "does not recognise" in said and "hivetone train" in said


def test_sound_through_the_microphone_gives_levels_that_follow_its_gain(bench, tmp_path):
    def calibrated(gain):
        rng = np.random.default_rng(0)
        line = bench.plug(
            project, sound=lambda _now: to_samples(gain * flight(rng, "worker", RATE))
        )
        return run_json("sensor", "calibrate", "-p", line.url, "--seconds", 30, "-o", file)

    model, file = random_model(), tmp_path / "calibration.json"
    all_workers = Layer(
        weights=[[0] * 8] * 3, scales=[0] * 3, biases=[1, 0, 0], activation="linear"
    )
    network = model.network.model_copy(update={"head": (all_workers,), "threshold": INPUT_LIMIT**2})
    project = make_project(tmp_path, model.model_copy(update={"network": network}))
    loud, faint = calibrated(1), calibrated(0.1)
    assert loud["counts"] == faint["counts"] == {"worker": 30, "drone": 0, "other": 0}
    assert loud["level_db"] - faint["level_db"] == pytest.approx(20, abs=0.1)
    assert loud["colour_db"] == pytest.approx(faint["colour_db"], abs=0.1)
    assert loud["floor_db"] <= loud["level_db"] - 19.99


def test_a_foreign_file_is_left_alone(hive, tmp_path):
    (tmp_path / "model.json").write_text("{}")
    calibrate(hive(worker=1, drone=0), "-o", "model.json", status=2)
    assert (tmp_path / "model.json").read_text() == "{}"


@pytest.mark.parametrize("same_bands", [True, False])
def test_verify_passes_under_any_floor_and_other_bands_void_it(
    bench, project, tmp_path, same_bands
):
    line = bench.plug(project)
    checksum = stage_checksums(open_project(project).model)[0] ^ (not same_bands)
    with connect(line.url) as connection:
        put_value(connection, Key.CALIBRATION, Calibration(checksum, 100 * 256, 0, 0).pack())
    assert is_calibrated(line) == same_bands
    assert run_json("verify", project, write_buzz(tmp_path / "a.wav"), "-p", line.url)["passed"]
