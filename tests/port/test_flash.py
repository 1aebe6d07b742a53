"""`build` and `flash` against a double of `pio`, with simulated sensors on the ports."""

import json
from pathlib import Path
from types import SimpleNamespace

import pytest

from hivetone.device import flashing
from hivetone.link import connection
from hivetone.simulator.server import simulate
from tests.support.commands import run, run_json
from tests.support.flashing import install_pio, plug_in
from tests.support.models import random_model
from tests.support.projects import make_project


@pytest.fixture
def project(tmp_path):
    return make_project(tmp_path, random_model(), board="esp32-devkitc")


@pytest.fixture(scope="module")
def sensors(tmp_path_factory):
    """The ports of a sensor that runs the project's model, and of one that runs another."""
    folder = tmp_path_factory.mktemp("sensors")
    with (
        simulate(make_project(folder / "same", random_model())) as same,
        simulate(make_project(folder / "other", random_model(seed=1))) as other,
    ):
        yield same.url, other.url


@pytest.fixture(autouse=True)
def pio(tmp_path, monkeypatch):
    return install_pio(tmp_path, monkeypatch)


def test_build_shows_its_steps_and_names_the_image(project):
    result = run("build", project, "--json")
    built = json.loads(result.stdout)
    assert Path(built["image"]).stat().st_size == built["image_bytes"] == 1234
    for step in ("Downloading platformio/framework-espidf", "Configuring", "Compiling", "Linking"):
        assert step in result.stderr


@pytest.mark.parametrize(
    ("failure", "advice"),
    [
        ("offline", "first build for each chip downloads"),
        ("proxy", "HTTPS_PROXY"),
        ("white space", "PLATFORMIO_CORE_DIR"),
        ("disk", "disk is full"),
        ("esptool", "pip install intelhex"),
        ("half installed", "Delete penv/.espidf-5.5.3"),
        ("compiler", "failed: src/core/a.c:3:1: error: unknown type name 'é'"),
        ("silent", "status 1"),
    ],
)
def test_a_failed_build_gives_advice_and_nothing_is_flashed(project, pio, failure, advice):
    pio.fail({"build": failure})
    message = run("flash", project, "--port", "a", status=1).stderr
    assert advice in message
    assert str(project / ".pio/build.log") in message
    assert pio.calls() == ["build"]


def test_white_space_and_foreign_folders_are_refused_before_any_download(tmp_path, pio):
    spaced = make_project(tmp_path / "a b", random_model())
    assert "white space" in run("build", spaced, status=2).stderr
    assert "not a hivetone project" in run("flash", tmp_path, status=2).stderr
    assert pio.calls() == []


def test_the_only_board_is_found_flashed_and_checked(project, pio, sensors, monkeypatch):
    plug_in(monkeypatch, sensors[0])
    result = run("flash", project)
    assert result.stdout == f"{sensors[0]}: flashed; runs model {random_model().id}\n"
    assert pio.calls() == ["build", sensors[0]]


def test_the_sensor_is_named_as_status_names_it(project, sensors):
    (flashed,) = run_json("flash", project, "--port", sensors[0])["sensors"]
    assert flashed["sensor"] == run_json("sensor", "status", "--port", sensors[0])["sensor"]


@pytest.mark.parametrize(("ports", "advice"), [((), "No board"), (("a", "b"), "--port")])
def test_no_board_or_several_are_reported_before_the_build(
    project, pio, monkeypatch, ports, advice
):
    plug_in(monkeypatch, *ports)
    assert advice in run("flash", project, status=2).stderr
    assert pio.calls() == []


def test_each_port_gets_its_own_advice_and_the_rest_are_still_flashed(project, pio, sensors):
    advice = {
        "missing": "no such port",
        "busy": "Close any serial monitor",
        "locked": "Close any serial monitor",
        "busy on Windows": "Close any serial monitor",
        "forbidden": "dialout",
        "deaf": "Hold BOOT",
        "other chip": "has an ESP32-S3, and the project is for an ESP32-C3",
        "noise": "upload_speed",
    }
    pio.fail({failure: failure for failure in advice})
    same, other = sensors
    advice |= {other: f"runs model {random_model(seed=1).id}, not", same: "flashed"}
    options = [word for port in (*advice, same) for word in ("--port", port)]
    lines = run("flash", project, *options, status=1).stdout.splitlines()
    for line, (port, words) in zip(lines, advice.items(), strict=True):
        assert line.startswith(f"{port}: ") and words in line
        assert ("FAILED" in line) == (port != same)
    assert pio.calls() == ["build", *advice]


def test_a_board_that_stays_silent_after_flashing_has_failed(project, monkeypatch):
    monkeypatch.setattr(connection, "GREETING_LIMIT_S", 0.25)
    result = run_json("flash", project, "--port", "loop://", status=1)
    assert not result["passed"]
    assert "press RESET" in result["sensors"][0]["error"]


def test_a_sleeping_boards_port_is_awaited_but_not_for_ever(tmp_path, pio):
    port = str(tmp_path / "ttyACM0")
    steps = []
    progress = SimpleNamespace(update=lambda step, *_: steps.append(step))
    xiao = make_project(tmp_path, random_model())
    done = flashing.flash(xiao, [port], wait_s=0.2, progress=progress)
    assert "no port" in str(done.boards[0].error)
    assert steps[-1].startswith(f"Waiting for {port}")
    assert pio.calls() == ["build"]


@pytest.mark.parametrize("port", ['a"b', "$HOME", "ttyUSB*", "127.0.0.1", ""])
def test_a_port_that_platformio_would_interpret_is_refused(project, pio, port):
    assert "not a serial port's name" in run("flash", project, "--port", port, status=2).stderr
    assert pio.calls() == []
