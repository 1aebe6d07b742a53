"""Crashes, flat cells, spoilt memory and unreadable flash each leave a trace, and lose nothing."""

from dataclasses import replace
from itertools import pairwise

import pytest

from hivetone.formats.messages import FrameHeader, Message, Outcome, RecordPosition, Time
from hivetone.formats.records import Event, RecordKind, TimeQuality
from hivetone.formats.settings import Settings
from hivetone.link.connection import connect
from hivetone.link.framing import encode_frame
from hivetone.season.simulation import APRIL_FIRST, Apiary, Change, Hours, Visit, battery_swap
from hivetone.simulator.calls import Call, Restart
from tests.support.commands import run
from tests.support.projects import build_sanitized
from tests.support.visits import DAY_S, HOUR_S, configure, leave, status, until_awake

START_S = round(APRIL_FIRST.timestamp())
BEES = Hours(worker=0.5, drone=0.01)
FAILURES = Event.CRASH | Event.WATCHDOG | Event.BROWN_OUT | Event.LOW_BATTERY


@pytest.fixture(scope="module")
def apiary(project):
    return Apiary(project, build=build_sanitized)


def traces(season):
    """Return the hour and the events of each record of a failure."""
    return [
        (round((each.time_s - START_S) / HOUR_S, 1), each.events & FAILURES)
        for each in season.stored
        if each.events & FAILURES
    ]


def burst_hours(season):
    return [(each.time_s - START_S) / HOUR_S for each in season.stored if each.is_burst]


def test_fifty_crashes_in_two_days_are_all_logged_and_cost_little(apiary):
    causes = [(Restart.CRASH, Event.CRASH), (Restart.WATCHDOG, Event.WATCHDOG)] * 25
    crashes = [Change((n + 0.53) / 25, restart=cause) for n, (cause, _) in enumerate(causes)]
    calm, troubled = apiary.run(2, BEES), apiary.run(2, BEES, crashes)
    assert [events for _, events in traces(troubled)] == [event for _, event in causes]
    assert troubled.charge_mah < 1.1 * calm.charge_mah
    assert len(burst_hours(troubled)) >= len(burst_hours(calm)) - 3


def test_a_sensor_that_crashes_whenever_it_listens_rests_ever_longer(apiary):
    def crash_when_listening(board):
        end_ms, heard_ms = board.now_ms + DAY_S * 1000, board.usage().microphone_ms
        while board.now_ms < end_ms:
            board.run(board.now_ms + 15_000)
            if board.usage().microphone_ms > heard_ms:
                heard_ms = board.usage().microphone_ms
                board.reset(Restart.CRASH)
                minutes.append(board.now_ms / 60_000)

    minutes = []
    fault = Change(0.1, action=crash_when_listening)
    season = apiary.run(1.4, BEES, [fault], settings=Settings(always_on=True))
    rests = [later - earlier for earlier, later in pairwise(minutes)]
    assert rests[:11] == pytest.approx([0, 1, 2, 4, 8, 16, 32, 64, 128, 240, 240], abs=0.6)
    assert len(traces(season)) >= 3
    assert max(burst_hours(season)) > 1.35 * 24


def test_a_low_battery_is_noted_once_and_stops_all_else_until_it_recovers(apiary):
    volts = [Change(day, {"battery_mv": mv}) for day, mv in [(1, 3399), (2, 3549), (3, 3550)]]
    season = apiary.run(4, BEES, [*volts, Change(2.5, restart=Restart.USB)], battery_mv=3400)
    days = [(each.time_s - START_S) // DAY_S for each in season.stored]
    assert (set(days), days.count(1)) == ({0, 1, 3, 4}, 1)
    assert traces(season) == [(pytest.approx(24.1, abs=0.2), Event.LOW_BATTERY)]


@pytest.mark.parametrize(
    ("failure", "event"),
    [
        (Change(0.3, {"battery_mv": 3200}), Event.LOW_BATTERY),
        (Change(0.3, restart=Restart.BROWN_OUT), Event.BROWN_OUT),
    ],
)
def test_the_cause_outlasts_the_battery_swap_that_follows(apiary, failure, event):
    events = [failure, *battery_swap(0.4), Change(0.401, {"battery_mv": 4100})]
    season = apiary.run(1, BEES, events, battery_mv=3700)
    assert traces(season) == [(pytest.approx(7.3, abs=0.2), event)]


def test_nothing_is_written_on_a_cell_that_is_too_flat_for_the_flash(apiary):
    volts = [Change(13.01 / 24, {"battery_mv": 2999}), Change(1, {"battery_mv": 3900})]
    season = apiary.run(1.2, BEES, volts, battery_mv=3900)
    assert not [each for each in season.stored if 13 * HOUR_S <= each.time_s - START_S < DAY_S]
    assert traces(season) == [(pytest.approx(24.1, abs=0.2), Event.LOW_BATTERY)]


def test_a_brown_out_brings_a_long_sleep_and_keeps_the_time(apiary):
    season = apiary.run(1, BEES, [Change(13.1 / 24, restart=Restart.BROWN_OUT)])
    assert traces(season) == [(13.1, Event.BROWN_OUT)]
    assert 17 <= min(hour for hour in burst_hours(season) if hour > 13.1) < 17.3
    assert {each.time_quality for each in season.stored} == {TimeQuality.GOOD}


def test_a_brown_out_in_writing_its_own_note_is_not_repeated(apiary):
    twice = [Change(hour / 24, restart=Restart.BROWN_OUT) for hour in (2, 2.001)]
    season = apiary.run(0.5, BEES, twice)
    assert [hour for hour, _ in traces(season)] == [2, 6]


def test_a_changed_bit_anywhere_in_retained_memory_changes_no_record(apiary):
    def flip(offset):
        return lambda board: board.program.call(Call.FLIP_RETAINED, offset.to_bytes(2, "little"))

    def heard(season):
        bursts = [each for each in season.stored if each.is_burst]
        return [replace(each, sequence=0, crc=0, clock_s=0) for each in bursts], season.verdict

    # The clock comes first, and has a test of its own. All of these fall between two bursts.
    offsets = range(80, 4096, 3)
    flips = [Change(1.1 + n / 8000, action=flip(offset)) for n, offset in enumerate(offsets)]
    assert heard(apiary.run(2.1, BEES, flips)) == heard(apiary.run(2.1, BEES))
    lost = apiary.run(1, BEES, [Change(0.1, action=flip(24))])
    assert {each.time_quality for each in lost.stored if each.is_burst} == {TimeQuality.LOST}


def test_status_names_the_last_failure(bench, mount):
    line = mount()
    assert status(line)["last_failure"] is None
    leave(bench, line, HOUR_S)
    line.board.reset(Restart.WATCHDOG)
    line.reboot()
    found = status(line)
    assert (found["last_failure"], found["last_failure_utc"][:15]) == (
        "watchdog",
        "2026-04-01T01:0",
    )
    assert "watchdog at 2026" in run("sensor", "status", "-p", line.url).stdout


@pytest.mark.parametrize("host_comes", [False, True])
def test_a_failure_that_suspends_the_boot_is_logged_after_its_rest(bench, mount, host_comes):
    line = mount()
    for cause in (Restart.CRASH, Restart.CRASH, Restart.WATCHDOG):
        line.board.reset(cause)
    status(line) if host_comes else leave(bench, line, 200)
    line.reboot()
    assert status(line)["last_failure"] == "watchdog"


@pytest.mark.parametrize("failing", [1, 3, 10**6])
def test_reads_that_fail_at_any_position_cost_no_setting_and_no_record(apiary, failing):
    """After a RESET the sensor reads everything. A host then sets its clock, at once."""

    def fail_from_each_read(board):
        reads = board.usage().flash_reads
        board.reset()
        boot_reads = board.usage().flash_reads - reads
        # The scan of the log's empty sectors is one loop, so a sample of it does.
        positions = [
            *range(70),
            *range(70, boot_reads - 90, 37),
            *range(boot_reads - 90, boot_reads + 90),
        ]
        for position in positions:
            first = board.usage().flash_reads + position
            board.change(first_failing_read=first, failing_reads=failing)
            board.reset()
            board.run(board.now_ms + 100, set_clock_frame(board))
            board.change(failing_reads=0)

    chosen = Settings("Linde", 120, 12, 17, 40, 20)
    before = apiary.run(1, BEES, settings=chosen).stored[:-1]
    events = [Change(0.9999, action=fail_from_each_read), Visit(1.01, reset=True)]
    season = apiary.run(2, BEES, events, settings=chosen)
    assert season.stored[: len(before)] == before
    assert [each.sequence for each in season.stored] == list(range(len(season.stored)))
    boots = [each.boot for each in season.stored]
    assert boots == sorted(boots)
    later = [each for each in season.stored[len(before) :] if each.kind == RecordKind.LISTENED]
    assert [(each.utc_offset_min, sum(each.counts)) for each in later] == [(120, 40)] * 15


def set_clock_frame(board):
    time = Time(START_S * 1000 + board.now_ms, utc_offset_min=-300)
    return encode_frame(FrameHeader(Message.SET_CLOCK, Outcome.REQUEST, 0), time.pack())


@pytest.mark.parametrize("command", ["status", "configure", "pull"])
def test_a_command_says_that_the_flash_is_unreadable(bench, mount, command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    line = mount()
    configure(line, "--burst", 45)
    line.board.change(failing_reads=10**9)
    line.reboot()
    assert "cannot use its flash" in run("sensor", command, "-p", line.url, status=1).stderr
    line.board.change(failing_reads=0)
    until_awake(bench, line)
    assert Settings(**status(line)["settings"]) == Settings("Hive 1", burst_s=45)


def test_the_buffers_of_a_capture_are_given_back(bench, project):
    line = bench.plug(project)
    with connect(line.url) as connection:
        connection.request(Message.RECORD, RecordPosition(1, 0).pack())
        assert line.board.usage().capture_pages > 0
    assert line.board.usage().capture_pages == 0
