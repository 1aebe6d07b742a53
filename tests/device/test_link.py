"""The serial link on lines that are slow, lossy, garbled or rebooting."""

import errno
import random
from types import SimpleNamespace

import numpy as np
import pytest
import serial

from hivetone.errors import HivetoneError
from hivetone.formats.messages import Message
from hivetone.link.clips import classify_on_device
from hivetone.link.connection import connect
from hivetone.link.framing import LinkError
from hivetone.link.ports import find_port
from tests.support.bench import on_nth
from tests.support.commands import run, run_json
from tests.support.models import random_model
from tests.support.projects import write_buzz

MODEL = random_model()
SAMPLES = np.random.default_rng(0).integers(-(1 << 20), 1 << 20, 16000, np.int32)
UART = {"has_baud": True, "serial_buffer_bytes": 4096}


def result_on(connection):
    clip = classify_on_device(connection, MODEL, SAMPLES)
    return clip.bands_db.tobytes(), clip.features.tobytes(), clip.result


def result_over(line):
    with connect(line.url) as connection:
        connection.speed_up()
        return result_on(connection), connection.link.baud


@pytest.fixture
def clean(bench, project):
    line = bench.plug(project)
    return result_over(line)[0]


def test_audio_fills_the_line(bench, project):
    line = bench.plug(project, round_trip_s=0.005, **UART)
    with connect(line.url) as connection:
        assert connection.link.baud == 115200
        connection.speed_up()
        start = bench.now
        for _ in range(3):
            result_on(connection)
        share = 3 * len(SAMPLES) * 3 * 10 / 460800 / (bench.now - start)
    print(f"audio fills {share:.1%} of the line")
    assert 0.8 <= share < 1
    assert line.board.state.baud == 115200


def test_a_board_that_reboots_when_its_port_opens_is_greeted(bench, project, clean):
    line = bench.plug(project, **UART)
    line.reboots_on_open = True
    assert result_over(line) == (clean, 460800)


@pytest.mark.parametrize("buffer", [256, 4096])
def test_a_busy_device_never_gets_more_than_its_buffer(bench, project, clean, buffer):
    line = bench.plug(project, has_baud=True, serial_buffer_bytes=buffer)
    line.busy_s = 0.12 if buffer > 256 else 0.01
    assert result_over(line)[0] == clean
    assert line.overflowed == 0


LOSSES = {
    "a byte": lambda data: data[: len(data) // 2] + data[len(data) // 2 + 1 :],
    "a frame": lambda data: b"",
    "the last byte": lambda data: data[:-1],
}


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("direction", ["to_device", "to_host"])
def test_one_loss_anywhere_changes_nothing(bench, project, clean, direction, loss):
    line = bench.plug(project, has_baud=True, serial_buffer_bytes=256 if loss == "a byte" else 4096)
    wire, writes = getattr(line, direction), []
    wire.damage = lambda data: writes.append(data) or data
    result_over(line)
    # The greeting, the change of rate, the middle and end of the audio, the result, the goodbye.
    for number in [0, 1, 2, 3, 20, *range(len(writes) - 4, len(writes))]:
        wire.damage = on_nth(number, LOSSES[loss])
        assert result_over(line)[0] == clean, number


def test_steady_losses_change_nothing(bench, project, clean):
    line, rng = bench.plug(project, has_baud=True, serial_buffer_bytes=256), random.Random(1)
    line.to_device.damage = line.to_host.damage = lambda data: (
        LOSSES["a byte"](data) if rng.random() < 0.05 else data
    )
    assert result_over(line)[0] == clean


@pytest.mark.parametrize("fastest", [230400, 115200])
def test_both_ends_fall_back_from_a_rate_that_garbles(bench, project, clean, fastest):
    line = bench.plug(project, **UART)
    line.fastest_baud = fastest
    assert result_over(line) == (clean, fastest)


def test_a_rate_that_fails_later_is_given_up(bench, project, clean):
    line = bench.plug(project, **UART)
    line.to_device.damage = on_nth(20, lambda data: setattr(line, "fastest_baud", 230400) or data)
    assert result_over(line) == (clean, 230400)


@pytest.mark.parametrize("setup", [UART, {"serial_buffer_bytes": 4096}], ids=["uart", "usb"])
def test_a_reboot_in_the_middle_of_a_clip_changes_nothing(bench, project, clean, setup):
    line = bench.plug(project, **setup)
    line.to_device.damage = on_nth(8, lambda data: line.reboot() or data)
    assert result_over(line)[0] == clean


def test_a_host_may_pause(bench, project, clean):
    line = bench.plug(project, **UART)
    with connect(line.url) as connection:
        connection.speed_up()
        bench.sleep(30)
        assert line.board.state.baud == 115200
        assert (result_on(connection), connection.link.baud) == (clean, 460800)


def test_a_line_that_drops_all_audio_is_a_link_error_and_no_mismatch(bench, project, tmp_path):
    line = bench.plug(project, **UART)
    line.to_device.damage = lambda data: data if len(data) < 100 else b""
    result = run("verify", project, write_buzz(tmp_path / "a.wav"), "--port", line.url, status=1)
    assert "loses too much data" in result.stderr
    assert "stage" not in result.output
    assert bench.now < 60


@pytest.mark.parametrize(("noise", "words"), [(b"", "is silent"), (b"hello\r\n", "not hivetone's")])
def test_a_port_without_a_sensor_gets_one_message(bench, project, tmp_path, noise, words):
    line = bench.plug(project)
    line.to_host.damage = lambda data: noise
    audio, report = write_buzz(tmp_path / "a.wav"), tmp_path / "report.xml"
    result = run("verify", project, audio, "--port", line.url, "--junit", report, status=1)
    assert words in result.stderr and len(result.output.splitlines()) == 1
    assert bench.now < 10 and "<error" in report.read_text("utf-8")


def test_a_line_that_echoes_is_not_a_sensor(bench):
    with pytest.raises(LinkError, match="not hivetone's"), connect("loop://"):
        pass


def test_a_request_that_the_firmware_lacks_advises_flashing(bench, project):
    with connect(bench.plug(project).url) as connection:
        with pytest.raises(HivetoneError, match="hivetone flash"):
            connection.request(Message.SET_BAUD, b"")
        assert connection.request(Message.ECHO, b"\0still here") == b"\0still here"


def test_another_protocol_version_is_named(bench, project, monkeypatch):
    monkeypatch.setattr("hivetone.link.connection.PROTOCOL_VERSION", 99)
    result = run("sensor", "status", "--port", bench.plug(project).url, status=1)
    assert "speaks protocol 2, not 99" in result.stderr


def test_a_missing_port_is_named(tmp_path):
    assert "no port" in run("sensor", "status", "--port", tmp_path / "tty", status=2).stderr


def test_a_port_that_may_be_asleep_is_waited_for(bench, project, monkeypatch):
    line = bench.plug(project)
    board = type("Port", (), {"device": line.url, "vid": 0x303A})
    monkeypatch.setattr("serial.tools.list_ports.comports", lambda: [board] * (bench.now > 20))
    assert "No board" in run("sensor", "status", "--wait", 0.1, status=2).stderr
    assert run_json("sensor", "status")["model_id"] == MODEL.id


@pytest.mark.parametrize("refusal", [errno.EACCES, errno.EBUSY])
def test_a_port_that_has_just_appeared_may_refuse_for_a_moment(bench, project, refusal):
    line = bench.plug(project)

    def opened():
        if bench.now < 20.5:
            raise serial.SerialException(errno.ENOENT if bench.now < 20 else refusal, "not yet")

    line.opened = opened
    assert run_json("sensor", "status", "--port", line.url)["model_id"] == MODEL.id


def test_a_port_that_keeps_refusing_is_reported_within_seconds(bench, project):
    line = bench.plug(project)

    def opened():
        raise serial.SerialException(errno.EACCES, "Permission denied")

    line.opened = opened
    assert "dialout" in run("sensor", "status", "--port", line.url, status=1).stderr
    assert bench.now < 5


def test_a_xiao_that_shows_its_makers_id_is_found_among_other_ports(monkeypatch):
    ports = [SimpleNamespace(device="COM1", vid=None), SimpleNamespace(device="COM7", vid=0x2886)]
    monkeypatch.setattr("serial.tools.list_ports.comports", lambda: ports)
    assert find_port() == "COM7"
