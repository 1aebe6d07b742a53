"""Schedule, clock and log over weeks, with chance in the place of audio."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hivetone.formats.records import Event, RecordKind, TimeQuality
from hivetone.formats.settings import LONGEST_SILENCE_S, Settings
from hivetone.model.definition import Feature
from hivetone.model.file import Model
from hivetone.model.network import Layer, Network
from hivetone.season.simulation import (
    APRIL_FIRST,
    Apiary,
    Change,
    Hours,
    Visit,
    battery_swap,
)
from hivetone.simulator.calls import Restart
from hivetone.simulator.faults import FAULTS
from tests.support.models import FRONT_ENDS
from tests.support.projects import build_sanitized, make_project

START_S, HOUR_S, DAY_S = round(APRIL_FIRST.timestamp()), 3600, 86400
BEES = Hours(worker=0.5, drone=0.01)
# The level tells the hour in which a burst really was.
STAMPED = Hours(worker=1, drone=0, level_db=np.arange(24 * 125) / 32 - 100)


@pytest.fixture(scope="module")
def apiary(project):
    return Apiary(project, build=build_sanitized)


def bursts(records):
    return [each for each in records if each.kind == RecordKind.LISTENED]


def true_hour(record):
    return (record.level_db_q8 / 256 + 100) * 32 + 0.5


def error_h(record):
    return abs((record.time_s - START_S) / HOUR_S - true_hour(record))


@settings(max_examples=10)
@given(
    first=st.integers(0, 23),
    length=st.integers(1, 24),
    interval=st.integers(7, 240),
    outside=st.sampled_from([0, 50, 120]),
    offset=st.integers(-48, 56),
)
def test_bursts_come_when_the_settings_say(apiary, first, length, interval, outside, offset):
    chosen = Settings("", offset * 15, first, min(24, first + length), 10, interval, outside)
    season = apiary.run(2.1, BEES, settings=chosen)
    day = [each for each in bursts(season.stored) if DAY_S <= each.time_s - START_S < 2 * DAY_S]
    minutes = [(each.time_s // 60 + offset * 15 - first * 60) % 1440 for each in day]
    assert sorted(minutes) == chosen.burst_minutes()
    assert {sum(each.counts) for each in day} == {10}
    controls = [
        (each.time_s // 60 + offset * 15) % 1440
        for each in season.stored
        if each.kind == RecordKind.CONTROL and DAY_S <= each.time_s - START_S < 2 * DAY_S
    ]
    assert sorted(controls) == ([570, 600, 630, 660] if first >= 12 and not outside else [])
    assert len(controls) == len(chosen.control_minutes())
    assert season.usage.flash_while_listening == 0


def test_it_wakes_every_quarter_hour_and_the_log_holds_a_year(apiary):
    season, default = apiary.run(2, BEES), Settings()
    wakes = len(default.burst_minutes() + default.control_minutes()) + default.looks_per_day()
    assert season.usage.boots == pytest.approx(2 * wakes, abs=2) and wakes >= 96
    assert np.diff([each.time_s for each in season.stored]).max() <= LONGEST_SILENCE_S
    assert len(season.stored) / 2 * 366 < 27648 - 64


def test_the_morning_control_is_half_as_long_and_can_be_turned_off(apiary):
    def controls(days, **chosen):
        stored = apiary.run(days, BEES, settings=Settings(**chosen)).stored
        return [sum(each.counts) for each in stored if each.kind == RecordKind.CONTROL]

    assert controls(1) == controls(1, from_hour=12) == [30] * 4
    assert controls(1, morning_control=False) == controls(1, from_hour=11) == []
    # After two and a half days the clock is too uncertain to say when it is morning.
    assert len(controls(6)) == 11


def test_always_on_never_sleeps(apiary):
    season = apiary.run(0.25, BEES, settings=Settings(always_on=True))
    assert season.usage.asleep_ms == season.usage.flash_while_listening == 0
    assert sum(sum(each.counts) for each in season.records) > 0.99 * DAY_S / 4


@pytest.mark.parametrize("fast_ppm", [10_000, -30_000])
@pytest.mark.parametrize("visits", [[], [Visit(5.6), Visit(45.6)]], ids=["alone", "visited"])
@pytest.mark.parametrize("hours_off", [0.1, 100])
def test_sixty_days_with_a_drifting_clock_and_a_battery_swap(apiary, fast_ppm, visits, hours_off):
    events = [*visits, *battery_swap(30.3, hours_off)]
    heard = bursts(apiary.run(60.5, STAMPED, events, fast_ppm=fast_ppm).records)
    afternoons = Counter(
        int(true_hour(each) // 24) for each in heard if 12 <= true_hour(each) % 24 < 18
    )
    powered = [day for day in range(60) if not 30 <= day <= 30.3 + hours_off / 24]
    assert min(afternoons[day] for day in powered) >= 5
    assert len(heard) <= 60.5 * 30 * 1.02
    sure = [each for each in heard if each.time_quality != TimeQuality.DOUBTFUL]
    assert max(map(error_h, sure)) < 2.5
    assert len(sure) > (len(heard) * 0.9 if visits else 24)
    if hours_off < 1:
        assert max(map(error_h, heard)) < 2.5


@pytest.mark.parametrize("fast_ppm", [10_000, -30_000])
def test_a_learned_drift_keeps_the_afternoon_for_weeks(apiary, fast_ppm):
    season = apiary.run(25, STAMPED, [Visit(2)], fast_ppm=fast_ppm)
    later = [each for each in bursts(season.stored) if true_hour(each) > 49]
    assert {each.time_quality for each in later} == {TimeQuality.GOOD}
    assert all(12 <= true_hour(each) % 24 < 18 for each in later)
    assert max(map(error_h, bursts(season.records))) < 0.55


def test_the_hours_widen_by_as_much_as_the_uncertainty_passes_two_hours(apiary):
    heard = bursts(apiary.run(5, BEES, settings=Settings(steady=True)).stored)
    hours = [(each.time_s - START_S) // HOUR_S for each in heard]
    spans = [[hour % 24 for hour in hours if hour // 24 == day] for day in (1, 4)]
    # At 3.5 %, the afternoons of these days are 1.4 and 3.8 hours uncertain.
    assert [(span[0], span[-1]) for span in spans] == [(13, 17), (11, 19)]


@pytest.mark.parametrize(
    "wrong",
    [
        {"burst_s": 601},
        {"burst_s": 9},
        {"interval_min": 0},
        {"interval_min": 241},
        {"until_hour": 25},
        {"from_hour": 18},
    ],
)
def test_a_stored_schedule_that_cannot_be_followed_gives_way_to_the_default(apiary, wrong):
    chosen = Settings(utc_offset_min=60, steady=True, **wrong)
    heard = bursts(apiary.run(1, BEES, settings=chosen).stored)
    assert [(each.utc_offset_min, sum(each.counts)) for each in heard] == [(60, 60)] * 30


def test_a_clock_that_is_set_once_ends_up_round_the_clock(apiary):
    late = bursts(apiary.run(20, BEES).stored)[-30:]
    assert {(each.time_quality, each.events) for each in late} == {
        (TimeQuality.DOUBTFUL, Event.ROUND_THE_CLOCK)
    }
    assert len({each.time_s // HOUR_S % 24 for each in late}) == 24


def test_drift_is_learned_and_corrected_although_reset_is_pressed_at_each_visit(apiary):
    visits = [Visit(day, reset=True) for day in (14.5, 28.5)]
    season = apiary.run(35, STAMPED, visits, fast_ppm=20_000, reset_to_pull=True)
    heard = bursts(season.records)
    assert min(each.time_quality for each in heard) >= TimeQuality.GOOD
    assert max(map(error_h, heard)) < 1.7
    assert bursts(season.stored)[-1].time_quality == TimeQuality.GOOD


def test_a_drift_is_not_applied_to_a_sensor_that_stays_awake(apiary):
    events = [Visit(0.5, settings=Settings(always_on=True, interval_min=5)), *battery_swap(2)]
    heard = bursts(apiary.run(4, STAMPED, events, fast_ppm=-30_000).records)
    assert max(map(error_h, heard)) < 0.6


def test_a_reset_rebuilds_the_index_from_the_log(apiary):
    kept, rebuilt = (apiary.run(20.3, BEES, reset_to_pull=reset) for reset in (False, True))
    assert kept.verdict == rebuilt.verdict and kept.verdict.bee_s > 0


def test_a_full_log_is_replayed_whole_in_few_reads(apiary):
    def reset(board):
        before = board.usage().flash_reads
        board.reset(Restart.CRASH)
        reads.append(board.usage().flash_reads - before)

    reads, often = [], Settings(from_hour=0, until_hour=24, burst_s=10, interval_min=1)
    kept = apiary.run(20.3, BEES, [Visit(0.2)], settings=often)
    rebuilt = apiary.run(20.3, BEES, [Visit(0.2), Change(20.29, action=reset)], settings=often)
    assert rebuilt.stored[0].sequence > 0 and reads[0] < 2500
    assert rebuilt.verdict.bee_s == kept.verdict.bee_s > 0


def jumpy_model():
    """Return a model that calls any second with a thump in it a drone, and steady sound `other`."""

    def layer(weights, biases, activation):
        return Layer(
            weights=weights, scales=[0.1] * len(biases), biases=biases, activation=activation
        )

    network = Network(
        offsets=[0, 0],
        scales=[0.01, 0.01],
        encoder=[layer([[100, -100]], [0], "relu")],
        decoder=[layer([[0], [0]], [0, 0], "linear")],
        head=[layer([[0], [10], [0]], [0, 0, 3], "linear")],
        threshold=50,
    )
    features = [Feature(pooling=pooling, coefficient=1) for pooling in ("max", "mean")]
    return Model(recipe="field", front_end=FRONT_ENDS["field"], features=features, network=network)


def test_a_hundred_starts_of_the_microphone_bring_no_detection_and_no_fault(tmp_path):
    def wakes(count, **change):
        often = Settings(from_hour=0, until_hour=24, burst_s=10, interval_min=5)
        events = [Change(0, {**FAULTS["slow-start"].setup, **change})]
        season = real.run((count * 5 + 1) / 1440, lambda _now: hum, events, settings=often)
        heard = bursts(season.records)[:count]
        return [(each.counts, each.dropped_s, each.faults) for each in heard]

    hum = np.tile(np.random.default_rng(0).integers(-3000, 3000, 32), 500)
    real = Apiary(make_project(tmp_path, jumpy_model()))
    assert wakes(100) == [((0, 0, 10), 0, 0)] * 100
    # The same step is a detection where it comes too late to be discarded.
    assert wakes(1, startup_empty_frames=8000) == [((0, 1, 9), 0, 0)]


def test_seconds_under_the_noise_floor_are_no_bees(apiary):
    hours = Hours(worker=0, drone=1, level_db=[-70] * 24 + [-50] * 24)
    season = apiary.run(2, hours, [Visit(0.1, calibration_db=(-60, -40, -15))])
    assert [each.counts for each in bursts(season.records)] == [(0, 0, 60)] * 30 + [(0, 60, 0)] * 30
