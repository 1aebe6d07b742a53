"""Damaged files, and sensors that come and go at awkward moments."""

import threading
import time
from contextlib import closing

import pytest

import hivetone
from hivetone.app.workspace import Workspace
from hivetone.errors import HivetoneError
from tests.support.diaries import Diary
from tests.support.recordings import record


@pytest.mark.parametrize(
    ("name", "page"),
    [
        ("log.csv", "/"),
        ("diary.csv", "/"),
        ("recordings/taps.csv", "/teach/"),
        ("recordings/taps.csv", "/teach/videos/a.wav"),
        ("models/2027-05-14.json", "/teach/"),
        ("models/chosen.json", "/teach/"),
    ],
)
def test_a_damaged_file_is_named_and_every_screen_stays(app, web, name, page):
    Diary().days(3).write(app.folder / "log.csv", hive="Orchard")
    for folder in ("recordings", "models"):
        (app.folder / folder).mkdir()
    record(app.folder / "recordings/a.wav")
    (app.folder / name).write_text("what,is\nthis,here\n")
    for screen in ("/", "/sensors/", "/new/flash", "/teach/", page):
        reply = web.get(app.url + screen)
        assert reply.ok and "`" not in reply.text
    assert f"{app.folder / name}" in reply.text


def test_training_without_taps_says_to_tap(app, web):
    (app.folder / "recordings").mkdir()
    record(app.folder / "recordings/20270510_090000.wav")
    assert "press “Drone”" in web.post(f"{app.url}/teach/train").text


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def test_a_sensor_that_takes_the_port_during_a_job_is_pulled_too(project, tmp_path):
    ports, swapped = [], threading.Event()

    def slow_to_notice(job):
        swapped.wait(120)
        raise HivetoneError("It went silent.")

    with closing(Workspace(tmp_path, lambda: ports)) as space:
        with hivetone.simulate(project) as first:
            port = first.url
            hivetone.configure(port, hive="First")
            ports.append(port)
            until(lambda: space.log.exists() and not space.jobs.is_busy(port))
            space.on_sensor(port, "Waiting", slow_to_notice)
            ports.clear()
            space._look_at_ports()
        with hivetone.simulate(project, tcp_port=int(port.rpartition(":")[2])):
            hivetone.configure(port, hive="Second")
            ports.append(port)
            swapped.set()
            until(lambda: not space.jobs.is_busy(port))
        assert set(hivetone.read_log(space.log)["hive"]) == {"First", "Second"}
        assert space.jobs.latest(port).error == "It went silent."
        ports.clear()
        until(lambda: port in space.interrupted)
