"""The index's C, under the sanitizers. A season's states are written one letter a day."""

import re
import subprocess
from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hivetone.formats.records import NO_LEVEL, Event, Record, RecordKind
from hivetone.formats.states import NO_INDEX, Cause, Verdict
from hivetone.season.index import index_sources, judge
from tests.support.diaries import FIRST_DAY, Diary
from tests.support.projects import build_sanitized


@cache
def program():
    main = Path(__file__).with_name("judge_main.c").read_bytes()
    return build_sanitized(index_sources() | {"main.c": main})


def verdicts(log):
    packed = b"".join(record.pack() for record in getattr(log, "records", log))
    result = subprocess.run([program()], input=packed, capture_output=True)
    assert result.returncode == 0, result.stderr.decode()
    return [
        Verdict.unpack(result.stdout, at) for at in range(0, len(result.stdout), Verdict.size())
    ]


def states(diary):
    """Learning, Normal, Raised, too Few data, check the Microphone."""
    return "".join("LNRFM"[day.state] for day in verdicts(diary))


def test_the_index_is_drone_seconds_per_bee_second_against_the_hives_own_baseline():
    diary = Diary().days(10, drones=0.025)
    last = verdicts(diary)[-1]
    assert states(diary) == "LLLLLLNNNN"
    assert (last.day, last.bee_s, last.drone_s) == (FIRST_DAY + 9, 720, 18)
    assert (last.index_bp, last.baseline_bp) == (250, 250)


def test_one_level_is_normal_for_one_hive_and_raised_for_another():
    assert states(Diary().days(40, drones=0.035)).endswith("N" * 30)
    assert states(Diary().days(30, drones=0.007).days(10, drones=0.035)).endswith("RRR")


@pytest.mark.parametrize("drones", [0.1, 0.5, 1.0])
def test_raised_needs_three_days_however_many_drones_there_are(drones):
    assert "R" not in states(Diary().days(20).days(2, drones=drones).days(20))
    assert states(Diary().days(20).days(8, drones=drones))[20:].startswith("NN")
    assert states(Diary().days(20).days(8, drones=drones)).endswith("RRRR")


@pytest.mark.parametrize("days", [3, 10, 21, 45])
def test_a_slow_rise_is_not_learnt_as_normal(days):
    diary = Diary().days(20, drones=0.01)
    for day in range(days):
        diary.days(1, drones=0.01 + 0.04 * day / days)
    assert re.fullmatch("L+N+R{96,}", states(diary.days(100, drones=0.05)))


def test_a_rainy_week_does_not_clear_the_alert_and_a_calm_week_does():
    diary = Diary().days(20).days(8, drones=0.08).rain(7).days(3, drones=0.08).days(15)
    assert re.fullmatch("L+N+R+N+", states(diary))
    assert states(diary)[27:40] == "R" * 13
    assert states(diary.days(8, drones=0.08)).endswith("NNRRRRRR")


def test_a_rainy_day_has_no_index_though_its_mistakes_are_half_drones():
    diary = Diary().days(10).rain(7).days(1)
    assert states(diary).endswith("NFFFFFFFN")
    assert {day.index_bp for day in verdicts(diary)[10:17]} == {NO_INDEX}


def test_a_growing_colony_is_no_rise():
    diary = Diary()
    for bee_s in range(12, 60):
        diary.days(1, bee_s=bee_s, level=-55 + bee_s / 8)
    assert re.fullmatch("L+N+", states(diary))


def test_a_cool_spell_is_no_rise_where_the_model_calls_noise_drones():
    def weather(diary, bee_s):
        diary.days(1, bee_s=bee_s, drones=0.005 + 0.02 * (60 - bee_s) / bee_s)

    diary = Diary()
    for bee_s in [45, 20, 50, 15, 40, 50] * 7 + [14] * 12:
        weather(diary, bee_s)
    days = verdicts(diary)
    assert days[-1].index_bp > 2 * days[-1].baseline_bp
    assert not any(day.alert for day in days)


def test_a_dead_microphone_is_never_no_drones():
    diary = Diary().days(10).dead(5).rain(1).days(1)
    assert states(diary).endswith("NMMMMMMN")
    assert {(day.cause, day.index_bp) for day in verdicts(diary)[10:15]} == {
        (Cause.FAULTS, NO_INDEX)
    }
    assert states(Diary().dead(2)) == "MM"


@pytest.mark.parametrize(
    ("sound", "cause", "expected"),
    [
        ({"level": -65}, Cause.FADED, "FM{19}"),
        ({"colour": -20}, Cause.MUFFLED, "FM{19}"),
        ({"level": -75, "bee_s": 0}, Cause.SILENT, "FFM{18}"),
        ({"level": -55, "bee_s": 0}, Cause.SILENT, "F{13}M{7}"),
    ],
)
def test_a_blocked_microphone_is_never_no_drones(sound, cause, expected):
    diary = Diary().days(10).days(20, drones=0, **sound)
    assert verdicts(diary)[-1].cause == cause
    assert all(day.index_bp == NO_INDEX for day in verdicts(diary)[10:])
    assert re.fullmatch(expected + "N", states(diary.days(1))[10:])


def test_the_calibration_is_what_the_microphone_is_judged_against():
    calibrated = {"calibrated_level_db_q8": -38 * 256, "calibrated_tilt_db_q8": -10 * 256}
    diary = Diary(**calibrated).days(3)
    assert states(diary) == "FMM"
    assert verdicts(diary)[-1].level_change_db_q8 == -12 * 256
    assert states(diary.change(calibrated_level_db_q8=-50 * 256, setup=1).days(1))[-1] == "L"


def test_a_new_model_may_have_another_scale_but_does_not_hide_a_fade():
    assert "M" not in states(Diary().days(10).change(model_id_bits=1).days(10, level=-70))
    faded = Diary().days(10).days(3, level=-65).change(model_id_bits=1).days(10, level=-40)
    assert states(faded).endswith("M" * 12)


def test_the_alert_outlasts_a_broken_microphone():
    diary = Diary().days(20).days(8, drones=0.08).dead(10)
    assert verdicts(diary)[-1].alert
    assert states(diary.days(1, drones=0.08)).endswith("MR")


@pytest.mark.parametrize("drones", [0.05, 0.12])
def test_many_drones_at_mounting_are_not_learnt_as_normal(drones):
    diary = Diary().days(80, drones=drones)
    assert states(diary) == "L" * 80
    assert {(day.cause, day.baseline_bp) for day in verdicts(diary)[20:]} == {
        (Cause.MANY_DRONES, NO_INDEX)
    }
    assert states(diary.days(14, drones=0.01)).endswith("NNN")
    assert states(diary.days(10, drones=0.05)).endswith("RRR")


@pytest.mark.parametrize("drones", [0.04, 0.3])
@pytest.mark.parametrize(
    "change", [{"model_id_bits": 7}, {"setup": 7}, {"events": Event.ROUND_THE_CLOCK}]
)
def test_a_change_never_raises_the_alert_by_itself(change, drones):
    diary = Diary().days(30, drones=0.005).change(**change).days(60, drones=drones)
    assert "R" not in states(diary)
    assert verdicts(diary)[30].cause == Cause.CHANGED


def test_a_change_in_the_middle_of_a_day_mixes_nothing():
    records = Diary().days(20).days(1, drones=0.5).records
    records[-12:] = [replace(each, setup=1, counts=(30, 0, 30)) for each in records[-12:]]
    assert verdicts(records)[-1].index_bp == 0


def test_a_rise_is_found_after_a_change_and_a_change_does_not_clear_it():
    diary = Diary().days(10).change(setup=1).days(14).days(8, drones=0.08)
    assert states(diary.change(setup=2).days(20, drones=0.08)).endswith("R" * 22)
    assert states(diary.days(20)).endswith("N")


def test_setting_a_doubted_clock_goes_back_to_the_old_baseline():
    doubt = {"events": Event.ROUND_THE_CLOCK}
    diary = Diary().days(20, drones=0.04).days(20, drones=0.005, **doubt).days(5, drones=0.04)
    assert states(diary).endswith("NNNNNN")
    # The next time of doubt begins with narrow hours, and so with many drones again.
    assert "R" not in states(diary.days(15, drones=0.04, **doubt))


def test_a_winter_starts_the_learning_again():
    diary = Diary().days(20).days(8, drones=0.08).skip(200).days(8)
    assert states(diary).endswith("RLLLLLLNN")


def all_day(days, zone_error_h=0):
    """A recorder's log, with bees from 7 to 20 h. From day 20, drones fly from 14 to 18 h."""

    def counts(day, hour):
        drone_s = 120 if day >= 20 and 14 <= hour < 18 else 30
        return (1500 - drone_s, drone_s, 2100) if 7 <= hour < 20 else (0, 0, 3600)

    return [
        Record(
            time_s=(FIRST_DAY + day) * 86_400 + (hour + zone_error_h) * 3600,
            counts=counts(day, hour),
        )
        for day in range(days)
        for hour in range(24)
    ]


def test_listening_all_day_is_judged_by_the_afternoons():
    assert states(all_day(26)).endswith("NRRRR")
    assert verdicts(all_day(26))[-1].bee_s == 7 * 1500
    assert states(all_day(15)[:-12]).endswith("NF")


@pytest.mark.parametrize("zone_error_h", [-12, 8])
def test_a_wrong_time_zone_does_not_hide_the_drones(zone_error_h):
    days = verdicts(all_day(35, zone_error_h))
    assert days[-3].bee_s == 13 * 1500 and days[-3].alert


def test_days_end_at_local_midnight():
    days = verdicts(Diary(utc_offset_min=9 * 60).days(1))
    assert [(day.day - FIRST_DAY, day.bee_s) for day in days] == [(0, 360), (1, 360)]


def test_a_clock_that_is_set_back_makes_no_day_twice_and_a_wild_one_stops_nothing():
    assert len(verdicts(Diary().days(5).skip(-2).days(4))) == 7
    assert len(verdicts(Diary().days(3).skip(5000).days(1).skip(-5000).days(3))) == 7


def test_the_host_gets_the_same_verdicts_from_the_emulated_processor():
    diary = Diary().days(30).rain(3).days(20, drones=0.09).dead(2).days(20, level=-70)
    diary.records.insert(50, Record(kind=RecordKind.CLOCK_SET, time_s=5, counts=(0, 900, 0)))
    assert judge(diary.records) == verdicts(diary)
    assert judge([]) == []


counts = st.one_of(st.integers(0, 65_535), st.sampled_from([0, 1, 100, 65_535]))
levels = st.sampled_from([NO_LEVEL, -32_767, 0, 32_767])


@given(
    st.lists(st.tuples(counts, counts, counts), min_size=1, max_size=8),
    st.lists(st.sampled_from([0, 1, 1, 1, 1, 1, -9, 70]), min_size=1, max_size=7),
    st.lists(levels, min_size=1, max_size=3),
    st.sampled_from([0, 1_800_000_000, 2**32 - 86_400 * 40]),
    st.integers(-32_768, 32_767),
)
def test_no_record_overflows_anything(days, steps, decibels, time_s, offset):
    records = []
    for day in range(90):
        time_s = (time_s + 86_400 * steps[day % len(steps)]) % 2**32
        level = decibels[day // 30 % len(decibels)]
        record = Record(time_s=time_s, utc_offset_min=offset, counts=days[day % len(days)])
        records += [replace(record, level_db_q8=level, worker_level_db_q8=level)] * 3
    for day in verdicts(records):
        assert day.flying == (day.index_bp != NO_INDEX)
        assert not day.flying or day.index_bp == day.drone_s * 10_000 // day.bee_s
