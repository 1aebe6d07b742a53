"""`sensor status`, `mic-test` and `record`, with each of the microphone's faults."""

import csv
import itertools

import numpy as np
import pytest
import soundfile

from hivetone.dataset.labels import load_labelled
from tests.support.bench import on_nth
from tests.support.commands import run, run_json
from tests.support.projects import write_buzz

RATE = 16000


@pytest.fixture
def buzz(tmp_path):
    return [write_buzz(tmp_path / "buzz.wav")]


def mic_test(line, status):
    return run_json("sensor", "mic-test", "--port", line.url, "--seconds", 3, status=status)


@pytest.mark.parametrize(
    ("faults", "slot"),
    [
        ([], "left"),
        (["right-slot"], "right"),
        (["floating-slot"], "right"),
        (["slow-start"], "left"),
    ],
)
def test_a_sound_microphone_passes_and_is_counted(bench, project, buzz, faults, slot):
    line = bench.plug(project, audio=buzz, faults=faults)
    bench.sleep(4)
    status = run_json("sensor", "status", "--port", line.url)
    assert (sum(status["counts"].values()), status["faults"], status["slot"]) == (3, [], slot)
    result = mic_test(line, 0)
    assert result["slot"] == slot
    level = 10 * np.log10(soundfile.read(buzz[0])[0].var())
    assert result["level_dbfs"] == pytest.approx(level, abs=0.2)
    assert result["measured_rate_hz"] == pytest.approx(RATE, rel=0.005)


@pytest.mark.parametrize(
    ("fault", "check", "named"),
    [
        ("dead", "slot", "dead"),
        ("stuck-high", "slot", "dead"),
        ("no-data", "slot", "no data"),
        ("floating", "level", "clipping"),
        ("clipping", "clipping", "clipping"),
        ("half-rate", "rate", "wrong rate"),
    ],
)
def test_a_broken_microphone_is_a_fault_and_never_a_count(
    bench, project, buzz, fault, check, named
):
    line = bench.plug(project, audio=buzz, faults=[fault])
    bench.sleep(8)
    status = run_json("sensor", "status", "--port", line.url)
    assert named in status["faults"]
    assert sum(status["counts"].values()) == 0 < status["dropped_seconds"]
    assert check in [each["name"] for each in mic_test(line, 1)["checks"] if each["advice"]]


@pytest.mark.parametrize(
    ("fault", "check"), [("quiet", "level"), ("offset", "offset"), ("overruns", "overruns")]
)
def test_each_check_fails_alone(bench, project, fault, check):
    checks = mic_test(bench.plug(project, faults=[fault]), 1)["checks"]
    assert [each["name"] for each in checks if each["advice"]] == [check]


def test_half_the_rate_is_measured_and_the_level_shown(bench, project):
    line = bench.plug(project, faults=["half-rate"])
    result = run("sensor", "mic-test", "--port", line.url, status=1)
    assert "8000 Hz, set to 16000 Hz" in result.stdout
    assert result.stderr.count("-87 dBFS |") > 10


def test_a_second_with_an_overrun_is_dropped(bench, project, buzz):
    line = bench.plug(project, audio=buzz, overrun_every_buffers=30)
    bench.sleep(10)
    status = run_json("sensor", "status", "--port", line.url)
    assert (sum(status["counts"].values()), status["faults"]) == (0, ["overrun"])
    line.board.change(overrun_every_buffers=0)
    bench.sleep(3)
    assert sum(run_json("sensor", "status", "--port", line.url)["counts"].values()) >= 2


def test_verify_passes_with_a_dead_microphone_and_says_what_it_left_out(bench, project, buzz):
    line = bench.plug(project, faults=["dead"])
    assert "did not test the microphone" in run("verify", project, *buzz, "-p", line.url).stdout
    assert not mic_test(line, 1)["passed"]


def test_streamed_audio_is_not_counted(bench, project, buzz):
    line = bench.plug(project)
    run("verify", project, *buzz, "--port", line.url)
    assert sum(run_json("sensor", "status", "--port", line.url)["counts"].values()) == 0


def ramp():
    """Sound whose every sample tells its place, so that a gap shows."""
    seconds = itertools.count()
    return lambda now_ms: (next(seconds) * RATE + np.arange(RATE)) * 7 - 4_000_000


def record(line, folder, seconds=3, label="drone", status=0):
    arguments = ["-o", folder, "--label", label, "--seconds", seconds, "--port", line.url]
    return run("sensor", "record", *arguments, status=status)


def whole_seconds(folder):
    """Return each file's length, having checked that it is 24 bits of unbroken ramp."""
    lengths = []
    for path in sorted(folder.glob("*.wav")):
        samples, rate = soundfile.read(path, dtype="int32")
        assert (rate, soundfile.info(path).subtype) == (RATE, "PCM_24")
        assert set(np.diff(samples >> 8)) == {7}
        lengths.append(len(samples) / RATE)
    return lengths


def test_a_fast_link_records_without_gaps(bench, project, tmp_path):
    record(bench.plug(project, sound=ramp()), tmp_path / "new" / "takes", 4)
    assert whole_seconds(tmp_path / "new" / "takes") == [4]


def test_a_slow_link_records_whole_seconds(bench, project, tmp_path):
    line = bench.plug(project, sound=ramp(), has_baud=True, serial_buffer_bytes=4096)
    line.fastest_baud = 230400
    record(line, tmp_path)
    assert whole_seconds(tmp_path) == [1, 1, 1]


@pytest.mark.parametrize("mishap", ["lost reply", "reboot"])
def test_a_mishap_leaves_no_broken_second(bench, project, tmp_path, mishap):
    line = bench.plug(project, sound=ramp())
    reboot = mishap == "reboot"
    line.to_host.damage = on_nth(170, lambda data: (reboot and line.reboot()) or b"")
    record(line, tmp_path)
    assert sum(whole_seconds(tmp_path)) == 3


def test_seconds_with_overruns_are_left_out(bench, project, tmp_path):
    result = record(bench.plug(project, sound=ramp(), overrun_every_buffers=100), tmp_path, 4)
    assert sum(whole_seconds(tmp_path)) == 4 and "left out" in result.stdout


def test_each_run_is_one_group_that_train_reads(bench, project, tmp_path):
    line = bench.plug(project)
    for label in ("drone", "worker", "worker"):
        record(line, tmp_path, 1, label)
    recordings = load_labelled([tmp_path]).recordings
    assert [each.label for each in recordings] == ["drone", "worker", "worker"]
    assert len({each.group for each in recordings}) == 3
    with (tmp_path / "labels.csv").open(encoding="utf-8") as table:
        assert len(list(csv.DictReader(table))) == 3


def test_the_table_names_the_sensor_as_its_log_does(bench, project, tmp_path):
    record(bench.plug(project, unique_id=bytes.fromhex("123456789e10")), tmp_path, 1)
    assert (tmp_path / "labels.csv").read_text("utf-8").endswith(",12:34:56:78:9e:10\n")


@pytest.mark.parametrize("fault", ["dead", "no-data"])
def test_a_broken_microphone_records_nothing(bench, project, tmp_path, fault):
    result = record(bench.plug(project, faults=[fault]), tmp_path / "takes", status=1)
    assert "mic-test" in result.stderr and not (tmp_path / "takes").exists()


@pytest.mark.parametrize("name", ["labels.csv", "drone_1.wav"])
def test_a_folder_of_other_recordings_is_left_alone(bench, project, tmp_path, name):
    (tmp_path / name).write_bytes(b"file,label\n")
    record(bench.plug(project), tmp_path, status=2)
    assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [
        (name, b"file,label\n")
    ]
