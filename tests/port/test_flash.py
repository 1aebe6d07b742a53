"""`build` and `flash` against doubles of `pio` and esptool, with simulated sensors on the ports."""

import json
from pathlib import Path

import pytest

import hivetone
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
    assert Path(built["image"]).stat().st_size == built["image_bytes"] > 0
    for step in ("Downloading platformio/framework-espidf", "Configuring", "Compiling", "Linking"):
        assert step in result.stderr


@pytest.mark.parametrize(
    ("failure", "advice"),
    [
        ("offline", "first build for each chip downloads"),
        ("proxy", "HTTPS_PROXY"),
        ("disk", "disk is full"),
        ("esptool", "pip install intelhex"),
        ("pip", "Check the network"),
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


def test_a_foreign_folder_is_refused_before_any_download(tmp_path, pio):
    assert "not a hivetone project" in run("flash", tmp_path, status=2).stderr
    assert pio.calls() == []


def test_a_path_that_a_shell_would_misread_is_built_elsewhere_from_the_latest_sources(tmp_path):
    project = make_project(tmp_path / "Bob's bees (old) & new", random_model())
    (project / "src/user/user.c").write_bytes(b"first")
    image = Path(run_json("build", project)["image"])
    assert image.is_relative_to(project) and image.read_bytes() == b"first"
    (project / "src/user/user.c").rename(project / "src/user/other.c")
    run("build", project)
    assert image.read_bytes() == b"first"


def test_platformios_own_folder_may_lie_behind_a_link_but_needs_a_plain_name(
    project, pio, tmp_path
):
    (tmp_path / "platformio").symlink_to(tmp_path / "disk")
    (tmp_path / "disk").mkdir()
    run("build", project)
    (tmp_path / "disk/packages").symlink_to(tmp_path / "My Disk")
    assert "PLATFORMIO_PACKAGES_DIR" in run("build", project, status=2).stderr
    assert pio.calls() == ["build"]


def test_unreadable_local_options_are_named(project):
    (project / "platformio.local.ini").write_text("upload_speed = 1", "utf-8")
    assert "platformio.local.ini" in run("build", project, status=2).stderr


def test_a_build_can_be_cancelled(project, pio):
    class Impatient(hivetone.Progress):
        def update(self, step, done=0, total=None):
            if step.startswith("Compiling"):
                self.cancel()

    pio.fail({"build": "endless"})
    with pytest.raises(hivetone.Cancelled):
        hivetone.build(str(project), progress=Impatient())


def test_flashing_empties_the_model_slots_and_leaves_settings_and_log(project, pio, sensors):
    assert hivetone.flash(str(project), sensors[0]).to_json()["passed"]
    rows = [
        line.split(",") for line in (project / "partitions.csv").read_text("utf-8").splitlines()
    ]
    flash = pio.flash()
    contents = {
        row[0]: set(flash[int(row[3], 16) :][: int(row[4], 16)]) for row in rows if row[0][0] != "#"
    }
    assert contents.pop("models") == contents.pop("coredump") == {0xFF}
    assert len(contents.pop("factory")) > 2
    assert "log" in contents and all(content == {0} for content in contents.values())
    assert (flash[0x1000:0x100A], flash[0x8000:0x800A]) == (b"bootloader", b"partitions")


def test_a_cable_that_fails_at_speed_is_tried_again_slowly(project, pio, sensors):
    pio.fail({sensors[0]: "slow cable"})
    assert "Writing to" in run("flash", project, "--port", sensors[0]).stderr
    assert pio.calls() == ["build", sensors[0], sensors[0]]


def test_the_real_esptool_accepts_the_command_line(project, monkeypatch):
    monkeypatch.delenv("PYTHONPATH")
    missing = str(project / "a missing port with a name that is long enough to be wrapped")
    assert "There is no such port" in run("flash", project, "--port", missing, status=1).stdout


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
        "busy": "Close any serial monitor",
        "locked": "Close any serial monitor",
        "busy on Windows": "Close any serial monitor",
        "forbidden": "dialout",
        "deaf": "Hold BOOT",
        "other chip": "has an ESP32-S3, and the firmware is for an ESP32-C3",
        "strange": "esptool failed: A fatal error occurred: Something new.",
        "noise": "another cable",
    }
    pio.fail({failure: failure for failure in advice})
    same, other = sensors
    advice |= {other: f"runs model {random_model(seed=1).id}, not", same: "flashed"}
    options = [word for port in (*advice, same) for word in ("--port", port)]
    lines = run("flash", project, *options, status=1).stdout.splitlines()
    for line, (port, words) in zip(lines, advice.items(), strict=True):
        assert line.startswith(f"{port}: ") and words in line
        assert ("FAILED" in line) == (port != same)
    assert list(dict.fromkeys(pio.calls())) == ["build", *advice]


def test_a_board_that_stays_silent_after_flashing_has_failed(project, monkeypatch):
    monkeypatch.setattr(connection, "GREETING_LIMIT_S", 0.25)
    result = run_json("flash", project, "--port", "loop://", status=1)
    assert not result["passed"]
    assert "press RESET" in result["sensors"][0]["error"]


def test_a_sleeping_boards_port_is_awaited_but_not_for_ever(tmp_path, pio):
    port = str(tmp_path / "ttyACM0")
    steps = []
    progress = hivetone.Progress()
    progress.update = lambda step, *_: steps.append(step)
    xiao = make_project(tmp_path, random_model())
    done = flashing.flash(xiao, [port], wait_s=0.2, progress=progress)
    assert "no port" in str(done.boards[0].error)
    assert steps[-1].startswith(f"Waiting for {port}")
    assert pio.calls() == ["build"]


def test_an_empty_port_does_not_mean_any_board(project, pio):
    assert "name is empty" in run("flash", project, "--port", "", status=2).stderr
    assert pio.calls() == []
