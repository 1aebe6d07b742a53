"""The real core on the virtual board, at invented hives."""

import pytest

from hivetone.formats.states import Cause, State
from hivetone.season.index import judge
from hivetone.season.simulation import Apiary, Visit
from hivetone.season.synthetic import Hive, Rise
from tests.support.diaries import FIRST_DAY

DAYS = 90
VISITS = [Visit(day + 0.45) for day in range(14, DAYS, 14)]


@pytest.fixture(scope="module")
def apiary(project):
    return Apiary(project)


@pytest.mark.parametrize("seed", range(3))
def test_a_rise_raises_the_alert_on_the_sensor_and_in_the_report(apiary, seed):
    hive = Hive(seed, DAYS, rise=Rise(start_day=45, days=14))
    season = apiary.run(DAYS, hive.hours(), VISITS, fast_ppm=-20_000)
    assert season.verdict in judge(season.stored)[-2:]
    first = next(
        day.day - FIRST_DAY for day in judge(season.records) if day.state == State.SEASON_BEGUN
    )
    assert 45 < first <= hive.flying_day(5, 59)


def test_weather_and_growth_seldom_raise_anything(apiary):
    seasons = [apiary.run(DAYS, Hive(seed, DAYS).hours(), VISITS) for seed in range(3, 13)]
    states = [{day.state for day in judge(season.stored)} for season in seasons]
    assert all(State.NORMAL in each for each in states)
    # One season in twenty may have a false alert.
    assert sum(bool(each & {State.RAISED, State.CHECK_MICROPHONE}) for each in states) <= 1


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
