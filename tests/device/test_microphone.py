"""`sensor status` and `mic-test`, with each of the microphone's faults."""

import numpy as np
import pytest
import soundfile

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
