"""The rules' C, under the sanitizers. A season's states are written one letter a day."""

import random
import re
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hivetone.formats.records import NO_LEVEL, Event, Record, RecordKind
from hivetone.formats.states import NO_INDEX, Cause, Notice
from hivetone.season.index import judge
from tests.support.diaries import FIRST_DAY, Diary
from tests.support.verdicts import HALF_A_YEAR, flights, share, spring, states, verdicts


def test_the_index_is_drone_seconds_per_bee_second_against_the_hives_own_baseline():
    diary = Diary().days(10, drones=0.025)
    last = verdicts(diary)[-1]
    assert states(diary) == "LLLLLLNNNN"
    assert (last.day, last.bee_s, last.drone_s) == (FIRST_DAY + 9, 720, 18)
    assert (last.index_bp, last.baseline_bp) == (250, 250)


@pytest.mark.parametrize("days", [1, 10, 21, 45])
@pytest.mark.parametrize("top", [0.05, 0.2])
def test_a_spring_is_announced_once_and_becomes_the_baseline(days, top):
    diary = Diary().days(20, drones=0.01)
    for day in range(days):
        diary.days(1, drones=0.01 + (top - 0.01) * day / days)
    assert re.fullmatch("L{6}N{16,40}S{10}N+", states(diary.days(50, drones=top)))
    assert verdicts(diary)[-1].baseline_bp == pytest.approx(top * 10_000, rel=0.02)


@pytest.mark.parametrize(("before", "after"), [(0, 0.009), (0.025, 0.035)])
def test_a_few_drones_or_a_small_rise_are_no_season_however_sure(before, after):
    diary = Diary().days(35, drones=before, bee_s=900, heard_s=1800)
    assert "S" not in states(diary.days(21, drones=after, bee_s=900, heard_s=1800))


@pytest.mark.parametrize("drones", [0.3, 0.6])
def test_one_or_two_wild_days_are_nothing(drones):
    assert "S" not in states(Diary().days(20).days(2, drones=drones).days(20))
    assert "R" not in states(spring().days(2, drones=drones).days(20, drones=0.08))


def test_drones_at_mounting_begin_the_season_unless_the_mornings_have_them_too():
    assert re.fullmatch("L{6}S+N+", states(Diary().days(30, drones=0.12)))
    assert verdicts(Diary().days(7, drones=0.12))[-1].cause == Cause.MANY_DRONES
    assert "S" in states(Diary().days(20, drones=0.06, mistakes=0.01))
    assert "S" not in states(Diary().days(30, drones=0.06, mistakes=0.06))
    assert "S" not in states(Diary().days(30, drones=0.12, mistakes=0.12))


def test_a_noise_that_fools_the_model_all_day_is_no_season():
    diary = Diary().days(20, drones=0.01, mistakes=0.01)
    assert "S" not in states(diary.days(15, drones=0.12, mistakes=0.12))


def test_tripled_drones_raise_the_alert_which_ends_by_itself():
    diary = spring().days(40, drones=share(3), bee_s=35)
    assert re.fullmatch("NNR{8,14}N+", states(diary)[50:])
    raised = verdicts(diary)[53]
    assert raised.alert and raised.baseline_bp == pytest.approx(800, rel=0.02)
    assert 2 ** (raised.excess_q8 / 256) == pytest.approx(3, rel=0.1)


def stepping(drones, ratio, workers=1.0, *, swing=1.0, days=3):
    """40 days on which the workers swing up and down, and then a step in the drones per worker."""
    diary = Diary()
    before, after = [(swing, 1), (1 / swing, 1)] * 20, [(workers, ratio * workers)] * days
    for worker_fold, drone_fold in before + after:
        worker_s, drone_s = round(1000 * worker_fold), round(1000 * drones * drone_fold)
        diary.days(1, drone_s / (worker_s + drone_s), worker_s + drone_s, heard_s=3600)
    return diary


def test_a_season_needs_a_step_that_is_both_large_and_sure():
    assert "S" in states(stepping(0.024, 1.9, 1.6, days=15))
    assert "S" not in states(stepping(0.024, 1.45, 1.6, days=15))
    assert "S" in states(stepping(0.015, 3.6, swing=1.6))
    assert "S" not in states(stepping(0.015, 1.95, swing=1.6))


def test_a_lone_hive_is_raised_by_a_step_that_is_both_large_and_sure():
    assert "R" in states(stepping(0.12, 2.1, 1.3, days=9))
    assert "R" not in states(stepping(0.12, 1.82, 1.3, days=9))
    assert "R" in states(stepping(0.12, 3.2, swing=1.6))
    assert "R" not in states(stepping(0.12, 2.1, swing=1.6))


def test_a_hive_is_raised_among_others_by_a_step_against_them_that_is_both_large_and_sure():
    def among(own, ratio=1.0, days=3):
        return states(own, *[stepping(0.12, ratio, days=days)] * 2)

    assert "R" in among(stepping(0.12, 2.4, 1.4, days=9), 1.2, 9)
    assert "R" not in among(stepping(0.12, 2.4, 1.4, days=9), 1.6, 9)
    assert "R" in among(stepping(0.12, 3.0, swing=1.6))
    assert "R" not in among(stepping(0.12, 1.95, swing=1.6))


def test_alone_the_drones_must_rise_in_number_and_the_workers_stay():
    assert "R" not in states(stepping(0.12, 2.4, 0.75, days=9))
    assert "R" not in states(stepping(0.12, 4.4, 0.5, days=9))


def test_a_hive_must_rise_against_its_own_level_too():
    falling = [stepping(0.12, 0.4, days=9)] * 2
    assert "R" not in states(stepping(0.12, 1.4, 1.2, days=9), *falling)


@pytest.mark.parametrize(("settled_days", "raised"), [(6, False), (25, True)])
def test_a_young_spring_may_go_on_rising(settled_days, raised):
    diary = Diary().days(20, drones=0.01).days(settled_days, drones=0.05)
    assert ("R" in states(diary.days(3, drones=share(2.5, 0.05), bee_s=32))) == raised


def test_other_listening_hours_raise_nothing():
    records = Diary().days(60, drones=0.12, mistakes=0.01, bee_s=120, heard_s=240).records

    def is_heard(record):
        day, hour = divmod(record.time_s // 3600 - 24 * FIRST_DAY, 24)
        return hour in ((12, 13) if day < 40 else (15, 16))

    assert "R" not in states(list(filter(is_heard, records)))


def test_a_rainy_week_does_not_clear_the_alert_and_calm_days_do():
    diary = spring().days(4, drones=0.25).rain(7).days(1, drones=0.25).days(8, drones=0.08)
    assert re.fullmatch("NNR{12,14}N+", states(diary)[50:])
    assert states(diary.days(4, drones=0.25)).endswith("NNRR")


def test_a_rise_that_the_neighbours_share_is_no_alert():
    def tripled():
        return spring().days(10, drones=share(3), bee_s=35)

    calm = spring().days(10, drones=0.08)
    assert "R" not in states(tripled(), tripled(), tripled(), calm)
    assert "R" in states(tripled(), calm, calm, tripled())


def test_a_season_that_three_neighbours_do_not_join_is_raised():
    flat, late = Diary().days(50, drones=0.01), Diary().days(25, drones=0.01).days(25, drones=0.08)
    assert re.fullmatch("L+N+S{6}R+N+", states(spring(), flat, flat, flat))
    assert "R" not in states(spring(), late, late, late) + states(spring(), flat, flat)


def test_a_late_hive_that_only_catches_up_with_its_neighbours_is_not_raised():
    assert "R" not in states(spring(), *[Diary().days(50, drones=0.1)] * 4)
    early = Diary().days(15, drones=0.01).days(70, drones=0.08)
    assert "R" not in states(Diary().days(60, drones=0.01).days(25, drones=0.08), *[early] * 4)


def test_a_season_is_not_announced_again_when_its_drones_have_gone():
    brief = Diary().days(20, drones=0.01).days(8, drones=0.08).days(22, drones=0.01)
    assert re.fullmatch("L+N+S+R+N+", states(brief, *[Diary().days(50, drones=0.01)] * 4))


def test_neighbours_whose_drones_vanish_raise_nothing_here():
    others = [spring().days(10, drones=0.01)] * 3
    assert "R" not in states(spring().days(10, drones=0.08), *others)


@pytest.mark.parametrize("neighbours", [0, 3])
@pytest.mark.parametrize("drones", [0.015, 0.08])
def test_fewer_workers_are_not_more_drones(drones, neighbours):
    diary = spring(drones).days(21, drones=drones * 2.5, bee_s=12).days(10, drones=drones)
    assert not {"R", "S"} & set(states(diary, *[spring().days(31, drones=0.08)] * neighbours)[50:])


def test_a_growing_colony_and_fine_weather_are_no_rise():
    diary = Diary().days(30, drones=0.1, bee_s=15)
    assert "R" not in states(diary.days(20, drones=0.1, bee_s=50))


def test_a_rainy_day_has_no_index_though_its_mistakes_are_half_drones():
    diary = Diary().days(10).rain(7).days(1)
    assert states(diary).endswith("NTTTTTTTN")
    assert {day.index_bp for day in verdicts(diary)[10:17]} == {NO_INDEX}


def test_stray_mistakes_make_no_flying_day_however_long_the_sensor_listens():
    assert states(Diary().days(2, bee_s=60, heard_s=600, quieter_db=12)) == "TT"
    assert states(Diary().days(2, bee_s=80, heard_s=600)) == "LL"


def test_weather_that_moves_the_level_is_no_fading():
    assert "M" not in states(Diary().days(10).days(10, level=-58, tilt=-14))


@pytest.mark.parametrize("mistakes", [None, 0.05])
def test_a_new_model_alone_is_no_season(mistakes):
    diary = Diary().days(30, drones=0.01).change(model_id_bits=7)
    assert set(states(diary.days(60, drones=0.06, mistakes=mistakes))) == {"L", "N"}
    assert verdicts(diary)[30].cause == Cause.CHANGED


def test_a_new_model_that_makes_very_many_mistakes_is_no_season():
    assert "S" not in states(Diary().days(30, drones=0.01).change(model_id_bits=7).days(30, 0.12))


def test_a_new_model_or_a_moved_microphone_alone_raises_nothing():
    assert "R" not in states(spring().change(model_id_bits=7).days(30, drones=0.3))
    moved = spring(calibrated_level_db_q8=-50 * 256).change(calibrated_level_db_q8=-43 * 256)
    assert "R" not in states(moved.days(30, drones=0.3, level=-43))


def test_a_modest_spring_is_announced_and_a_tripling_after_it_is_raised():
    diary = Diary().days(20, drones=0.004).days(30, drones=0.02)
    assert re.fullmatch("L+N+S{10}N+", states(diary))
    assert states(diary.days(5, drones=share(3, 0.02))).endswith("R")


def test_a_new_model_does_not_hide_a_rise_in_the_season():
    diary = spring(0.05)
    for day in range(1, 11):
        diary.change(model_id_bits=int(day > 4)).days(1, drones=0.05 + 0.02 * day, mistakes=0.01)
    assert states(diary).endswith("R")


def test_rain_that_silences_the_whole_apiary_is_no_fault_of_the_microphones():
    silent, flying = Diary().days(10).days(5, bee_s=0, level=-70), Diary().days(15)
    assert states(silent, silent, silent)[10:] == "TTTTT"
    assert states(silent, flying, flying)[10:] == "TTMMM"


def test_the_mornings_show_a_rise_that_came_with_a_new_model():
    diary = Diary().days(30, drones=0.015, mistakes=0.01).change(model_id_bits=7)
    assert "S" in states(diary.days(6, drones=0.06, mistakes=0.01))


def test_calibrating_at_every_visit_hides_nothing():
    diary = Diary()
    for visit, drones in enumerate([0.01] * 4 + [0.05]):
        diary.change(setup=visit).days(6, drones=drones)
    assert states(diary).endswith("S")


def test_a_change_in_the_middle_of_a_day_mixes_nothing():
    records = Diary().days(20).days(1, drones=0.5).records
    records[-12:] = [replace(each, model_id_bits=1, counts=(30, 0, 30)) for each in records[-12:]]
    assert verdicts(records)[-1].index_bp == 0


def test_a_renamed_sensor_starts_afresh():
    records = spring().days(30, drones=0.3).records
    records[50 * 24] = replace(records[50 * 24], events=Event.RENAMED)
    assert re.fullmatch("L{6}S+N+", states(records)[50:])


@pytest.mark.parametrize("first_day", [0, HALF_A_YEAR])
@pytest.mark.parametrize("level", [-48, -58, -80])
def test_winter_gives_no_advice_and_the_next_spring_is_news_again(first_day, level):
    diary = Diary().skip(first_day).days(20, drones=0.01).days(190, drones=0.08)
    diary.days(70, bee_s=0, level=level).days(2).days(70, bee_s=0, level=level)
    diary.days(25, drones=0.01).days(10, drones=0.08)
    assert re.fullmatch("T{6}W{139}L{6}N+S+", states(diary)[210:])
    assert not any(day.notices for day in verdicts(diary)[210:370])


def test_winter_ends_in_may_and_hides_no_broken_wire():
    autumn = Diary().skip(100).days(100).days(100, bee_s=0, level=-60)
    assert states(autumn.dead(2).days(110, bee_s=0, level=-60))[199:203] == "WMMW"
    assert states(autumn).endswith("WMMMMMM")


@pytest.mark.parametrize(("utc_offset_min", "state"), [(60, "M"), (600, "W")])
def test_silence_in_may_is_winter_only_in_the_south(utc_offset_min, state):
    diary = Diary(utc_offset_min=utc_offset_min).days(30).days(60, bee_s=0, level=-58)
    records = [replace(each, time_s=each.time_s - 60 * utc_offset_min) for each in diary.records]
    assert states(records).endswith(state * 45)


def test_a_long_gap_starts_the_learning_again():
    diary = spring().days(4, drones=0.3).skip(200).days(8)
    assert states(diary).endswith("RLLLLLLNN")


def test_a_season_whose_drones_do_not_stay_is_announced_again_when_they_come():
    diary = Diary().days(20, drones=0.01).days(3, drones=0.06).days(30, drones=0.01)
    assert re.fullmatch("L+N+S{10}N+S+", states(diary.days(6, drones=0.08)))


def test_a_low_battery_is_never_normal_and_a_warm_day_does_not_mend_it():
    diary = Diary()
    for days, battery_mv in [(10, 3900), (1, 3540), (1, 3580), (1, 4100), (1, 0)]:
        diary.days(days, battery_mv=battery_mv)
    assert states(diary).endswith("NBBNN")


def test_hornets_are_counted_and_told_of_when_they_recur():
    def told(*seconds):
        diary = Diary()
        for each in seconds:
            diary.days(1, own_counts=(each, 0, 0, 0, 0))
        days = verdicts(diary)
        assert [day.hornet_s for day in days] == [24 * each for each in seconds]
        return [number for number, day in enumerate(days) if Notice.HORNETS in day.notices]

    assert told(3, 0, 3, 0, 0, 3, 0, 0, 0) == [5, 6]
    assert told(20, 20, *[1] * 10) == []


def test_the_hosts_own_build_agrees_and_only_bursts_count():
    diary = spring().rain(3).days(20, drones=0.3).dead(2).days(20, level=-70)
    expected = verdicts(diary)
    diary.records.insert(50, Record(kind=RecordKind.CLOCK_SET, time_s=5, counts=(0, 900, 0)))
    assert judge(diary.records) == expected
    assert judge([]) == []


def test_more_of_the_log_changes_no_earlier_day():
    logs = [flights(random.Random(seed).choices(range(5, 50), k=40)).records for seed in range(4)]
    assert verdicts(*(log[: 25 * 24] for log in logs)) == verdicts(*logs)[:25]


counts = st.one_of(st.integers(0, 65_535), st.sampled_from([0, 1, 100, 65_535]))
levels = st.sampled_from([NO_LEVEL, -32_767, 0, 32_767])


@settings(max_examples=40)
@given(
    st.lists(st.tuples(counts, counts, counts), min_size=1, max_size=8),
    st.lists(st.sampled_from([0, 1, 1, 1, 1, 1, -9, 70]), min_size=1, max_size=7),
    st.lists(levels, min_size=1, max_size=3),
    st.sampled_from([0, 1_800_025_200, 2**32 - 86_400 * 40]),
    st.integers(-32_768, 32_767),
    st.integers(1, 20),
)
def test_no_record_overflows_anything(days, steps, decibels, time_s, offset, lasting):
    logs = [], []
    for day in range(90):
        time_s = (time_s + 86_400 * steps[day % len(steps)]) % 2**32
        level = decibels[day // 30 % len(decibels)]
        for place, log in enumerate(logs):
            for hour in (0, 3, 6):
                heard = days[(day // lasting + place + hour // 6) % len(days)]
                at = {"time_s": (time_s + 3600 * hour) % 2**32, "utc_offset_min": offset}
                log.append(Record(counts=heard, level_db_q8=level, worker_level_db_q8=level, **at))
    for day in verdicts(*logs):
        assert day.flying == (day.index_bp != NO_INDEX)
        assert not day.flying or day.index_bp == day.drone_s * 10_000 // day.bee_s
