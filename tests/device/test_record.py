"""`sensor record`."""

import csv
import errno
import itertools
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile

import hivetone
from hivetone.audio.start_times import start_time
from hivetone.dataset.labels import load_labelled
from hivetone.dataset.taps import read_taps
from hivetone.device import recording
from hivetone.model.classes import STANDARD
from hivetone.progress import Progress
from tests.support.bench import on_nth
from tests.support.commands import run

RATE = 16000
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs signals and a terminal")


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


class At(Progress):
    """Does something when so many seconds have arrived."""

    def __init__(self, **actions):
        self._actions = actions

    def update(self, step, done=0, total=None):
        if step == "Recording":
            self._actions.get(f"s{done}", lambda: None)()


def test_unlabelled_files_are_named_by_their_start_and_taps_find_their_file(
    bench, project, tmp_path, monkeypatch
):
    monkeypatch.setattr(recording, "SECONDS_PER_FILE", 3)
    controls, clock = hivetone.RecordingControls(), []
    line = bench.plug(project, sound=ramp())
    controls.tap()
    now = lambda: clock.append(recording.time.time())  # noqa: E731
    progress = At(
        s1=now,
        s2=controls.tap,
        s4=controls.tap,
        s5=lambda: (controls.stop(), bench.sleep(1), controls.tap()),
    )
    result = hivetone.record(str(tmp_path), controls=controls, port=line.url, progress=progress)
    assert whole_seconds(tmp_path) == [3, 2]
    assert (result.seconds, result.taps, result.missed_taps, result.labels) == (5, 3, 1, None)
    first, second = (start_time(path).timestamp() for path in result.files)
    assert (first, second) == (pytest.approx(clock[0] - 1, abs=0.6), first + 3)
    assert [(tap.path, tap.label, tap.tap_s) for tap in read_taps(result.taps_file)] == [
        (result.files[0], "drone", pytest.approx(2, abs=0.1)),
        (result.files[1], "drone", pytest.approx(1, abs=0.1)),
        (result.files[1], "drone", pytest.approx(3, abs=0.1)),
    ]


def test_a_label_of_ones_own_must_be_declared(bench, project, tmp_path):
    line = bench.plug(project)
    assert "--class" in record(line, tmp_path, 1, "hornet", status=2).stderr
    hivetone.record(tmp_path, seconds=1, port=line.url)
    hivetone.record(tmp_path, "=Hornet", classes=["=hornet"], seconds=1, port=line.url)
    found = load_labelled([tmp_path], classes=STANDARD.with_own(["=hornet"]))
    assert ([each.label for each in found.recordings], len(found.unlabelled)) == (["=hornet"], 1)


@posix
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_signal_keeps_the_audio(bench, project, tmp_path, monkeypatch, name):
    number = getattr(signal, name)
    before = signal.signal(number, signal.SIG_DFL)
    monkeypatch.setattr(
        "hivetone.cli.output.Lines", lambda: At(s2=lambda: signal.raise_signal(number))
    )
    try:
        record(bench.plug(project, sound=ramp()), tmp_path, 9, status=128 + number)
    finally:
        signal.signal(number, before)
    assert whole_seconds(tmp_path) == [2]
    assert len(load_labelled([tmp_path]).recordings) == 1
    assert len(list(tmp_path.iterdir())) == 2


def test_a_full_disk_is_explained(bench, project, tmp_path, monkeypatch):
    def full(path, content):
        raise OSError(errno.ENOSPC, "No space left on device")

    line = bench.plug(project)
    monkeypatch.setattr(Path, "write_bytes", full)
    assert "No space left" in record(line, tmp_path, 1, status=2).stderr
    assert not list(tmp_path.iterdir())


@posix
def test_the_space_bar_taps_and_q_stops(project, tmp_path):
    keyboard, terminal = os.openpty()
    with hivetone.simulate(project) as sensor:
        options = ["-o", tmp_path, "--taps", "--port", sensor.url]
        command = [sys.executable, "-m", "hivetone", "sensor", "record", *options]
        with subprocess.Popen(command, stdin=terminal, stderr=subprocess.PIPE) as process:
            for line in process.stderr:
                if keys := {b"Recording...\n": b"x ", b"Drone.\n": b"q"}.get(line):
                    os.write(keyboard, keys)
    os.close(keyboard), os.close(terminal)
    assert process.returncode == 0
    assert len(read_taps(tmp_path / "taps.csv")) == 1


@posix
def test_a_closed_standard_input_gives_no_taps(project, tmp_path):
    with hivetone.simulate(project) as sensor:
        options = ["-o", tmp_path, "--taps", "--seconds", "1", "--port", sensor.url]
        command = [sys.executable, "-m", "hivetone", "sensor", "record", *options]
        said = subprocess.check_output(["sh", "-c", '"$@" <&-', "sh", *command], text=True)
    assert "Saved 1 s" in said and "Noted 0 taps" in said


@pytest.mark.parametrize("command", [["record", "-o", "takes"], ["mic-test"]])
def test_a_second_port_is_refused_and_not_taken_in_place_of_the_first(command):
    assert "one sensor" in run("sensor", *command, "-p", "a", "-p", "b", status=2).stderr
