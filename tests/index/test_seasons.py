"""The real core on the virtual board, at invented hives."""

from datetime import UTC, datetime

import numpy as np
import polars as pl
import pytest

from hivetone.formats.records import RecordKind
from hivetone.formats.settings import Settings
from hivetone.formats.states import Cause, Notice, State
from hivetone.hardware.battery import SELF_DISCHARGE_A_MONTH, mean_drains
from hivetone.season.index import judge
from hivetone.season.logs import log_frame
from hivetone.season.simulation import (
    APRIL_FIRST,
    Apiary,
    Change,
    Hours,
    Visit,
    battery_swap,
    with_another_id,
)
from hivetone.season.summary import summarise
from hivetone.season.synthetic import Hive, Spring, Weather
from tests.support.diaries import FIRST_DAY, Diary

DAYS = 90
VISITS = [Visit(day + 0.45) for day in range(2, 365, 14)]
SPRING = Spring(start_day=20, days=14, fold=10)


@pytest.fixture(scope="module")
def apiary(project):
    return Apiary(project)


def first_day(days, notice):
    return next((day.day - FIRST_DAY for day in days if notice in day.notices), None)


def test_an_apiary_is_ranked_by_which_hive_to_open(apiary):
    weather = Weather(0, DAYS)
    hives = [Hive(seed, DAYS, weather=weather, rise=SPRING) for seed in range(6)]
    hives[3].drones[80:] *= 3
    hives[4].swarm(80)
    seasons = [apiary.run(DAYS, hive.hours(), VISITS, fast_ppm=-20_000) for hive in hives]
    assert all(season.verdict in judge(season.stored)[-2:] for season in seasons)
    frames = [log_frame(each.records, f"Hive {at}", str(at)) for at, each in enumerate(seasons)]
    tripled, swarmed, *others = ranked = summarise(pl.concat(frames))
    assert (tripled.name, swarmed.name) == ("Hive 3", "Hive 4")
    assert 80 < first_day(tripled.days, Notice.RAISED) <= hives[3].flying_day(5, 79)
    assert 80 < first_day(swarmed.days, Notice.FLIGHT_FELL) <= hives[4].flying_day(3, 79)
    assert all(20 < first_day(hive.days, Notice.SEASON_BEGUN) < 40 for hive in ranked)
    assert not any(day.notices & ~Notice.SEASON_BEGUN for hive in others for day in hive.days)
    assert seasons[3].verdict.alert


def test_neighbours_are_those_of_the_same_apiary_and_empty_is_one_too():
    def state_beside(own, others):
        halved, whole = Diary(), Diary()
        for day, bee_s in enumerate([44, 20] * 12):
            halved.days(1, bee_s=bee_s // (1 + (day > 20)))
            whole.days(1, bee_s=bee_s)
        frames = [log_frame(halved.records, "a", "a", own)]
        frames.append(log_frame(whole.records, "b", "b", others))
        (hive,) = (each for each in summarise(pl.concat(frames)) if each.name == "a")
        return hive.now.state, hive.neighbours

    assert state_beside("", "") == state_beside("Home", "Home") == (State.FLIGHT_FELL, 1)
    assert state_beside("Home", "") == state_beside("Home", "Heath") == (State.NORMAL, 0)


def test_a_sensor_that_stopped_or_is_nearly_flat_comes_before_the_healthy():
    revived = Diary().days(20).skip(9).days(1, kind=RecordKind.CLOCK_SET, counts=(0, 0, 0))
    flat = Diary().days(29).days(1, kind=RecordKind.NOTE, battery_mv=3390, counts=(0, 0, 0))
    frames = [
        Diary().days(30).frame("a healthy", "1"),
        Diary().days(28).frame("b pulled two days before", "2"),
        flat.frame("c flat", "3"),
        Diary().days(27).frame("d silent", "4"),
    ]
    assert [(hive.name[0], hive.now.state.name) for hive in summarise(pl.concat(frames))] == [
        ("d", "STOPPED"),
        ("c", "LOW_BATTERY"),
        ("a", "NORMAL"),
        ("b", "NORMAL"),
    ]
    (alone,) = summarise(revived.frame())
    assert (alone.now.state, alone.now.day) == (State.STOPPED, FIRST_DAY + 19)


@pytest.mark.parametrize(("skipped", "days"), [(30, 1), (9000, 1), (365, 20)])
def test_a_wrong_date_in_one_log_stops_no_other_hive(skipped, days):
    misdated = Diary().days(10).skip(skipped).days(days).frame("b", "2")
    hives = summarise(pl.concat([Diary().days(8).frame("a", "1"), misdated]))
    assert State.STOPPED not in [hive.now.state for hive in hives]


def test_a_renamed_sensor_forgets_its_last_hive(apiary):
    hive = Hive(1, DAYS, rise=SPRING)
    hive.drones[70:] *= 4
    first, renaming = Settings(hive="a"), Visit(70.3, settings=Settings(hive="b"))
    assert apiary.run(80, hive.hours(), VISITS, settings=first).verdict.alert
    assert not apiary.run(80, hive.hours(), [*VISITS, renaming], settings=first).verdict.alert


@pytest.mark.parametrize("start", [APRIL_FIRST, datetime(2026, 10, 1, tzinfo=UTC)])
def test_a_bee_year_takes_one_cell_and_its_winter_next_to_nothing(apiary, start):
    hive = Hive(2, 320, rise=SPRING)
    hive.winter(229, 340)
    october = apiary.run(214, hive.hours(), VISITS, start=start)
    assert october.charge_mah + 2000 * SELF_DISCHARGE_A_MONTH / 30 * 214 < 2000
    drains = mean_drains(apiary.project.hardware, 214)
    assert 214 * sum(each.mah_per_day for each in drains) == pytest.approx(october.charge_mah, 0.05)
    winter = judge(apiary.run(320, hive.hours(), VISITS, start=start).stored)[245:-1]
    assert {(day.state, day.notices) for day in winter} == {(State.WINTER, 0)}
    assert 50 <= np.mean([day.heard_s for day in winter]) < 150


def test_bursts_are_short_when_nothing_flies_unless_they_are_steady(apiary):
    sound = Hours(np.repeat([0.5, 0, 0.5], [24 * 10, 24, 24]), 0)

    def lengths(**settings):
        stored = apiary.run(12, sound, VISITS, settings=Settings(**settings)).stored
        bursts = [each for each in stored if each.kind == RecordKind.LISTENED]
        return [
            np.median([sum(each.counts) for each in bursts if each.time_s // 86_400 == day])
            for day in (FIRST_DAY, FIRST_DAY + 9, FIRST_DAY + 10, FIRST_DAY + 11)
        ]

    assert lengths() == [60, 40, 10, 40]
    assert lengths(steady=True) == [60] * 4


def test_a_sensor_without_the_time_listens_longest_in_the_true_afternoon(apiary):
    by_day = np.tile([0] * 7 + [0.5] * 13 + [0] * 4, 31)
    # The level tells the hour in which a burst really was.
    sound = Hours(by_day, 0, level_db=np.tile(np.arange(24) / 8 - 50, 31))
    stored = apiary.run(30, sound, fast_ppm=30_000).stored
    late = [each for each in stored if each.is_burst][-300:]
    in_afternoon = [each for each in late if 13 <= (each.worker_level_db_q8 / 256 + 50) * 8 < 18]
    heard_s = [sum(sum(each.counts) for each in bursts) / 10 for bursts in (in_afternoon, late)]
    assert heard_s[0] > 800 and heard_s[1] < 1350


def test_a_weak_hives_afternoon_is_found_again_after_half_a_day_without_power(apiary):
    sound = Hours(np.tile([0] * 7 + [0.17] * 13 + [0] * 4, 31), 0)
    days = judge(apiary.run(28, sound, battery_swap(20, hours_off=12)).stored)
    assert all(day.flying for day in days[-5:-1])


def test_the_mornings_are_longer_for_ten_days_after_a_new_model(apiary):
    visits = [*VISITS, Visit(12.3, model=with_another_id(apiary.project.model))]
    stored = apiary.run(25, Hours(0.5, 0.01), visits).stored
    mornings = [sum(each.counts) for each in stored if each.kind == RecordKind.CONTROL]
    assert mornings[4 * 11 :: 4] == [20, 20] + [120] * 9 + [20] * 3


def test_a_low_battery_is_told_while_the_sensor_still_runs(apiary):
    season = apiary.run(12, Hours(0.5, 0.01), [Change(10, {"battery_mv": 3500})], battery_mv=3900)
    assert season.verdict.state == State.LOW_BATTERY


@pytest.mark.parametrize("calibration_db", [None, (-80, -55, -12)])
def test_a_season_of_propolis_ends_in_check_the_microphone(apiary, calibration_db):
    hive = Hive(6, DAYS)
    hive.fade(start_day=10, days=75, level_db=25)
    season = apiary.run(DAYS, hive.hours(), [Visit(0.01, calibration_db=calibration_db), *VISITS])
    assert season.verdict.state == State.CHECK_MICROPHONE
    assert season.verdict.cause in (Cause.FADED, Cause.MUFFLED)
    days = judge(season.records)
    assert all(day.state == State.CHECK_MICROPHONE and not day.flying for day in days[55:])
    assert not any(day.alert for day in days)
