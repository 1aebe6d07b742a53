"""`sensor configure`, `pull` and `status` on sensors that sleep, are reset and are erased."""

import subprocess
import sys
from dataclasses import replace
from functools import partial
from multiprocessing.pool import ThreadPool

import numpy as np
import pytest
from click.testing import CliRunner
from cobs import cobs

from hivetone.cli import main
from hivetone.errors import HivetoneError
from hivetone.formats.messages import FrameHeader, Message, Outcome, Status, ValueKey
from hivetone.formats.settings import Key, Settings
from hivetone.formats.states import Verdict
from hivetone.link import fleet
from hivetone.link.connection import connect
from hivetone.link.framing import encode_frame
from hivetone.link.storage import get_value, put_value
from hivetone.simulator.calls import Restart
from hivetone.simulator.server import simulate
from tests.support.commands import run, run_json
from tests.support.projects import write_buzz
from tests.support.visits import DAY_S, HOUR_S, configure, leave, pull, rows, status, until_awake

BRIDGE = {"has_baud": True, "serial_buffer_bytes": 4096}


def test_settings_change_one_by_one_and_outlast_a_reset(mount):
    line = mount()
    configure(line, "--name", 'Königin "7"', "--utc-offset", "-3:30", "--hours", "11-17")
    configure(line, "--burst", 30, "--interval", 20, "--off-hours-interval", 180)
    line.reboot()
    assert Settings(**status(line)["settings"]) == Settings(
        'Königin "7"', -210, 11, 17, 30, 20, 180
    )
    assert (
        "30 s every 20 min from 11:00 to 17:00 (UTC-03:30)"
        in run("sensor", "status", "-p", line.url).stdout
    )


@pytest.mark.parametrize(
    ("text", "minutes"), [("2", 120), ("UTC+5:45", 345), ("-0330", -210), ("5,5", 330), ("utc", 0)]
)
def test_offsets_as_people_write_them(mount, text, minutes):
    assert configure(mount(), "--utc-offset", text)["utc_offset_min"] == minutes


def test_only_a_new_sensor_takes_the_computers_offset(bench, mount):
    bench.utc_offset_s = -7 * HOUR_S
    line = mount()
    bench.utc_offset_s = HOUR_S
    assert Settings(**status(line)["settings"]) == Settings("Hive 1", -420)


@pytest.mark.parametrize(
    "options",
    [
        ["--name", "ü" * 24],
        ["--name", "a\nb"],
        ["--name", "a", "--name", "b"],
        ["--utc-offset", "15"],
        ["--utc-offset", "5.30"],
        ["--hours", "18-12"],
        ["--hours", "noon"],
        ["--burst", 1],
        ["--burst", 120, "--interval", 2],
    ],
)
def test_a_wrong_setting_changes_nothing(mount, options):
    line = mount()
    run("sensor", "configure", "-p", line.url, *options, status=2)
    assert Settings(**status(line)["settings"]) == Settings("Hive 1")


def test_values_may_grow_and_secrets_never_come_back(mount):
    line = mount()
    with connect(line.url) as connection:
        put_value(connection, Key.SETTINGS, Settings("Old").pack() + b"later")
        put_value(connection, 9, b"a later key")
        put_value(connection, 200, b"password")
        with pytest.raises(HivetoneError, match="refused"):
            get_value(connection, 200)
        with pytest.raises(HivetoneError, match="refused"):
            connection.request(Message.PUT_VALUE, ValueKey(Key.DRIFT).pack() + bytes(6))
    configure(line, "--name", "New")
    with connect(line.url) as connection:
        assert get_value(connection, Key.SETTINGS) == Settings("New").pack() + b"later"
        assert get_value(connection, 9) == b"a later key"
        put_value(connection, Key.SETTINGS, bytes(Settings.size()))
    assert Settings(**status(line)["settings"]) == Settings(morning_control=False)


def test_a_sleeping_usb_board_is_waited_for_and_its_drift_learned(bench, mount):
    line = mount(fast_ppm=10_000)
    leave(bench, line, 8.8 * HOUR_S)
    start = bench.now
    found = status(line)
    assert 10 < bench.now - start < 15 * 60 + 2 and line.resets_by_rts == 0
    assert found["clock_error_s"] == pytest.approx(bench.now / 100, abs=3)
    assert found["drift_percent"] == pytest.approx(1, abs=0.01)
    bench.sleep(HOUR_S)
    assert line.board.state.awake and not line.board.state.led
    assert status(line)["clock_error_s"] == 0


@pytest.mark.parametrize("reboots_on_open", [False, True])
def test_the_days_counts_survive_plugging_in_behind_a_bridge(
    bench, mount, tmp_path, reboots_on_open
):
    line = mount(**BRIDGE)
    leave(bench, line, 14.1 * HOUR_S)
    line.reboots_on_open, start = reboots_on_open, bench.now
    found = status(line)
    assert bench.now - start < 10 and line.resets_by_rts == (not reboots_on_open)
    assert sum(found["today"].values()) == 7 * 60 and found["clock_error_s"] is None
    pull(line, tmp_path / "log.csv")
    assert sum(int(row["drone_s"]) for row in rows(tmp_path / "log.csv")) == found["today"]["drone"]
    assert line.resets_by_rts == (not reboots_on_open)


def test_a_sensor_with_a_flat_battery_can_be_pulled_behind_a_bridge(bench, mount, tmp_path):
    line = mount(**BRIDGE, battery_mv=3900)
    leave(bench, line, 14.1 * HOUR_S)
    line.board.change(battery_mv=3300)
    leave(bench, line, HOUR_S)
    assert pull(line, tmp_path / "log.csv")["bursts"] == 7
    line.board.change(plugged_in=False)
    bench.sleep(100)
    before = line.board.usage()
    line.board.reset()
    bench.sleep(100)
    after = line.board.usage()
    assert after.awake_ms - before.awake_ms < 8000
    assert (after.microphone_ms, after.flash_writes) == (before.microphone_ms, before.flash_writes)


def test_a_crash_keeps_the_time_and_the_counts(bench, mount):
    line = mount()
    bench.sleep(13.1 * HOUR_S)
    line.board.reset(Restart.CRASH)
    found = status(line)
    assert (found["clock_error_s"], sum(found["today"].values())) == (0, 60)


def test_a_burst_that_a_host_cuts_short_is_written(bench, mount, tmp_path):
    line = mount()
    leave(bench, line, 13 * HOUR_S + 25 - bench.now)
    pull(line, tmp_path / "log.csv")
    (row,) = rows(tmp_path / "log.csv")
    assert (row["time_utc"], row["heard_s"]) == ("2026-04-01T13:00:00Z", "24")
    assert line.board.usage().flash_while_listening == 0


def test_pulling_again_doubles_nothing_and_fetches_only_what_is_new(bench, mount, tmp_path):
    line, often, once = mount(fast_ppm=-30_000), tmp_path / "often.csv", tmp_path / "once.csv"
    for days in (6.3, 2, 0.5):
        leave(bench, line, days * DAY_S)
        until_awake(bench, line)
        assert pull(line, often)["new_records"] > 0
    before, sent = often.read_bytes(), []
    line.to_host.damage = lambda data: sent.append(len(data)) or data
    assert pull(line, often)["new_records"] == 0
    assert sum(sent) < 3000 and often.read_bytes() == before
    assert set(pull(line, once)["times"]) == {"corrected"}
    assert once.read_bytes() == before


def test_a_moved_sensor_leaves_what_it_heard_to_each_hive(bench, mount, tmp_path):
    line, file = mount(), tmp_path / "log.csv"
    for names in (["Brich", "Birch"], ["Cedar"], []):
        bench.sleep(DAY_S)
        for name in names:
            configure(line, "--name", name)
    pull(line, file)
    days = {(row["hive"], row["time_utc"][8:10]) for row in rows(file)}
    assert days == {("Hive 1", "01"), ("Birch", "02"), ("Cedar", "03")}
    assert "Brich" not in file.read_text()


def test_a_ring_that_wraps_and_an_erased_sensor_take_nothing_from_the_file(bench, mount, tmp_path):
    line, file = mount(), tmp_path / "log.csv"
    configure(line, "--hours", "0-24", "--burst", 10, "--interval", 1)
    counts = []
    for days in (10, 10):
        leave(bench, line, days * DAY_S)
        until_awake(bench, line)
        pull(line, file)
        counts.append(len(rows(file)))
    sequences = [int(row["sequence"]) for row in rows(file)]
    assert counts[1] > 28_000 and np.diff(sequences).max() == 2 and min(sequences) == 1
    assert 27_500 <= pull(line, tmp_path / "late.csv")["bursts"] <= 27_648
    line.board.erase()
    configure(line, "--name", "Hive 1")
    leave(bench, line, DAY_S)
    until_awake(bench, line)
    assert pull(line, file)["bursts"] == len(rows(file)) - counts[1] == 30


def test_several_sensors_in_one_go_with_no_stop_at_a_failure(bench, mount, tmp_path, monkeypatch):
    # Virtual time has one thread.
    monkeypatch.setattr("hivetone.link.fleet.ThreadPool", lambda _count: ThreadPool(1))
    lines, file = [mount(1), mount(2)], tmp_path / "log.csv"
    ports = ["-p", lines[0].url, "-p", tmp_path / "none", "-p", lines[1].url]
    names = ["--name", "Alder", "--name", "Birch", "--name", "Cedar"]
    said = run("sensor", "configure", *ports, *names, "--burst", 20, status=1).stdout.splitlines()
    assert ["Alder" in said[0], "FAILED" in said[1], "Cedar" in said[2]] == [True] * 3
    bench.sleep(13.7 * HOUR_S)
    assert not run_json("sensor", "pull", *ports, "-o", file, status=1)["passed"]
    assert [row["hive"] for row in rows(file)] == ["Alder"] * 5 + ["Cedar"] * 5


def test_pull_leaves_a_foreign_file_alone(mount, tmp_path):
    (tmp_path / "log.csv").write_text("my,notes\n1,2\n")
    run("sensor", "pull", "-p", mount().url, "-o", tmp_path / "log.csv", status=2)
    assert (tmp_path / "log.csv").read_text() == "my,notes\n1,2\n"


def test_a_sensor_whose_flash_fails_can_still_be_read(bench, mount, tmp_path):
    line = mount()
    bench.sleep(13.7 * HOUR_S)
    line.board.change(flash_fails=True)
    assert "cannot use its flash" in run("sensor", "configure", "-p", line.url, status=1).stderr
    assert pull(line, tmp_path / "log.csv")["bursts"] == 5


def test_a_computer_without_a_date_leaves_the_clock_alone(bench, mount):
    line, true_start_s = mount(), bench.start_s
    bench.start_s = 0
    assert not status(line)["clock_set"]
    bench.start_s = true_start_s
    assert status(line)["clock_error_s"] == 0


def test_status_loads_nothing_heavy():
    code = (
        "import sys, hivetone.cli.commands.sensor.status, hivetone.device.status;"
        "print({'numpy', 'scipy', 'pydantic'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_status_and_calibrate_take_every_port(mount, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ports = [word for number in (1, 2) for word in ("-p", mount(number).url)]
    monkeypatch.setattr(fleet, "on_each", partial(fleet.on_each, together=False))
    sensors = run_json("sensor", "status", *ports)["sensors"]
    assert [each["settings"]["hive"] for each in sensors] == ["Hive 1", "Hive 2"]
    run("sensor", "calibrate", *ports, "-o", "one.json", status=2)
    run("sensor", "calibrate", *ports, "--seconds", 90)
    assert len(list(tmp_path.glob("calibration-*.json"))) == 2
    assert run("sensor", "status", *ports).stdout.count("), calibrated") == 2


def test_the_apiary_is_text_and_can_be_cleared(mount):
    line = mount()
    assert configure(line, "--apiary", " Łąka, =1 ")["apiary"] == "Łąka, =1"
    run("sensor", "configure", "-p", line.url, "--apiary", "a\nb", status=2)
    line.reboot()
    assert "Łąka, =1" in run("sensor", "status", "-p", line.url).stdout
    assert configure(line, "--apiary", "")["apiary"] == ""


def test_a_new_name_is_marked_in_the_log_and_the_first_one_is_not(mount, tmp_path):
    line = mount()
    for options in (["--burst", 30], ["--name", "Hive 1"], ["--name", "Another"]):
        configure(line, *options)
    pull(line, tmp_path / "log.csv")
    assert [(row["hive"], row["events"]) for row in rows(tmp_path / "log.csv", "note")] == [
        ("Another", "renamed")
    ]


def test_each_simulator_is_another_sensor(project):
    with simulate(project) as one, simulate(str(project)) as other:
        sensors = run_json("sensor", "status", "-p", one.url, "-p", other.url)["sensors"]
    assert len({each["sensor"] for each in sensors}) == 2


def as_release_one(data):
    """Cut a sensor's replies down to what release 0.1.0 sends."""
    frames = b""
    for frame in filter(None, data.split(b"\0")):
        content = cobs.decode(frame)[:-4]
        header, payload = FrameHeader.unpack(content), content[FrameHeader.size() :]
        if header.message == Message.HELLO:
            payload = b"\1\0" + payload[2:]
        elif header.message == Message.STATUS:
            settings, verdict = payload[Status.size() :], payload[-Verdict.size() :]
            payload = payload[:71] + settings[:59] + verdict[:22]
        elif header.message == Message.SET_CLOCK:
            payload = b""
        elif header.message > Message.UPLINK:
            header, payload = replace(header, outcome=Outcome.UNKNOWN_MESSAGE), b""
        frames += encode_frame(header, payload)
    return frames


def test_a_sensor_that_runs_the_first_release_can_still_be_visited(bench, mount, project, tmp_path):
    line = mount()
    bench.sleep(14.1 * HOUR_S)
    today = status(line)["today"]
    line.to_host.damage = as_release_one
    buzz = write_buzz(tmp_path / "buzz.wav")
    assert configure(line, "--burst", 30)["burst_s"] == 30
    found = status(line)
    assert (found["settings"]["hive"], found["today"], found["clock_set"]) == (
        "Hive 1",
        today,
        True,
    )
    assert pull(line, tmp_path / "log.csv")["bursts"] == 7
    for command in (["sensor", "model", project / "model.json"], ["verify", project, buzz]):
        result = CliRunner().invoke(main, [*map(str, command), "-p", line.url])
        assert result.exit_code and "hivetone flash" in result.stderr.split("Error")[-1]
