"""Which bursts make a day, when the clock is right and when it is not."""

import re
import statistics
from dataclasses import replace

import pytest

from hivetone.formats.records import Record, TimeQuality
from hivetone.formats.states import Notice
from tests.support.diaries import FIRST_DAY, Diary
from tests.support.verdicts import states, verdicts


def all_day(days, zone_error_h=0, **fields):
    """A recorder's log, with bees from 7 to 20 h. From day 20, drones fly from 14 to 18 h."""

    def counts(day, hour):
        drone_s = 180 if day >= 20 and 14 <= hour < 18 else 15
        return (1500 - drone_s, drone_s, 2100) if 7 <= hour < 20 else (0, 0, 3600)

    return [
        Record(
            time_s=(FIRST_DAY + day) * 86_400 + (hour + zone_error_h) * 3600,
            counts=counts(day, hour),
            **fields,
        )
        for day in range(days)
        for hour in range(24)
    ]


def test_listening_all_day_is_judged_by_the_afternoons():
    assert states(all_day(26)).endswith("NSSSS")
    assert verdicts(all_day(26))[-1].bee_s == 7 * 1500
    assert states(all_day(15)[:-12]).endswith("NT")


@pytest.mark.parametrize(
    ("zone_error_h", "quality"),
    [(-12, TimeQuality.GOOD), (8, TimeQuality.GOOD), (3, TimeQuality.DOUBTFUL)],
)
def test_a_wrong_time_does_not_hide_the_drones(zone_error_h, quality):
    days = verdicts(all_day(30, zone_error_h, time_quality=quality))
    assert days[-3].bee_s == 7 * 1500 and Notice.SEASON_BEGUN in days[-3].notices


def test_the_bees_tell_the_time_as_a_lost_clock_wanders_round_the_day():
    def wandered(record):
        day = record.time_s // 86_400 - FIRST_DAY
        return replace(record, time_s=record.time_s + 3600 * (day * 3 // 4))

    days = verdicts([wandered(each) for each in all_day(50, time_quality=TimeQuality.LOST)])
    assert {day.index_bp for day in days[1:19]} == {100}
    assert statistics.median(day.index_bp for day in days[23:]) == (4 * 180 + 3 * 15) * 10_000 // (
        7 * 1500
    )


def test_bees_that_start_early_do_not_overrule_a_clock_that_is_right():
    assert verdicts(all_day(5, -2))[-2].bee_s == 6 * 1500
    assert verdicts(all_day(5, -2, time_quality=TimeQuality.DOUBTFUL))[-2].bee_s == 7 * 1500


def test_setting_a_clock_that_spread_the_listening_raises_nothing():
    spread = all_day(50, time_quality=TimeQuality.DOUBTFUL)
    afternoons = [each for each in all_day(70)[50 * 24 :] if 13 <= each.time_s // 3600 % 24 < 18]
    assert re.fullmatch("L+N+S+N+", states(spread + afternoons))


def test_days_end_at_local_midnight():
    days = verdicts(Diary(utc_offset_min=9 * 60).days(1))
    assert [(day.day - FIRST_DAY, day.bee_s) for day in days] == [(0, 360), (1, 360)]


def test_a_clock_that_is_set_back_makes_no_day_twice_and_a_wild_one_stops_nothing():
    assert len(verdicts(Diary().days(5).skip(-2).days(4))) == 7
    assert len(verdicts(Diary().days(3).skip(5000).days(1).skip(-5000).days(3))) == 7
