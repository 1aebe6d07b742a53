"""The rule for a fall in flight, in C under the sanitizers. States are one letter a day."""

import random
import re

import pytest

from tests.support.diaries import Diary
from tests.support.verdicts import flights, states

WEATHER = random.Random(1).choices(range(18, 46, 2), k=50)


@pytest.mark.parametrize("neighbours", [1, 5])
def test_a_halved_flight_is_seen_on_the_third_day_and_ends_by_itself(neighbours):
    halved = flights([*WEATHER[:20], *(each // 2 for each in WEATHER[20:])])
    others = [flights(WEATHER)] * neighbours
    assert re.fullmatch("L{6}N{16}F{9}N+", states(halved, *others))
    assert "F" not in states(halved, *[halved] * neighbours) + states(*others, halved)


def test_a_small_or_short_fall_is_nothing_and_a_recovery_ends_the_state():
    others = [flights([40] * 40)] * 3
    assert "F" not in states(flights([40] * 20 + [33] * 20), *others)
    assert "F" not in states(flights([40] * 20 + [10] * 2 + [40] * 18), *others)
    assert re.fullmatch("L+N+F{3,6}N+", states(flights([40] * 20 + [20] * 4 + [40] * 16), *others))


def test_a_fall_that_the_hives_own_scatter_explains_is_nothing():
    others = [flights([30] * 23)] * 3
    assert states(flights([30, 30] * 10 + [20] * 3), *others).endswith("F")
    assert "F" in states(flights([36, 24] * 10 + [17] * 3), *others)
    assert "F" not in states(flights([36, 24] * 10 + [20] * 3), *others)


def test_a_hive_that_stays_in_while_its_neighbours_fly_has_fallen():
    assert states(flights([40] * 20 + [2] * 3), flights([40] * 23)).endswith("TTF")


def test_one_neighbour_that_grows_is_no_fall_here():
    assert "F" not in states(flights([20] * 30), flights([20] * 20 + [45] * 10))


def test_alone_only_a_fall_beyond_the_weather_counts_and_not_in_autumn():
    assert "F" in states(flights([40] * 25 + [15] * 5))
    assert "F" not in states(flights([*WEATHER[:25], *[18] * 5]))
    assert "F" not in states(flights([40] * 160 + [15] * 5))


def alone(before, after, *, spring_day=10):
    """Whether three days of flight are a fall at a lone hive, whose drones come on `spring_day`."""
    diary = Diary()
    for day, bee_s in enumerate([*before, *[after] * 3]):
        diary.days(1, 0.08 if day >= spring_day else 0.01, bee_s, quieter_db=12)
    return states(diary).endswith("F")


def test_alone_a_halving_is_seen_at_once_unless_the_hive_has_had_such_days():
    calm = [28, 32, 30] * 12
    assert alone(calm, 16)
    assert not alone([*calm[:5], 15, 30, 15, 30, 15, *calm[10:]], 16)


def test_alone_a_fall_counts_for_more_if_it_is_sharp_and_comes_when_swarms_do():
    mild = [24, 38, 30] * 12
    assert alone([*mild[:-1], 38], 22) and not alone(mild, 22)
    assert alone(mild, 20) and not alone(mild, 20, spring_day=99) and not alone(mild * 2, 20)
