"""A failing microphone or a deaf model is never taken for a hive without drones."""

import re

import pytest

from hivetone.formats.states import NO_INDEX, Cause, Notice
from tests.support.diaries import Diary
from tests.support.verdicts import spring, states, verdicts


def test_a_dead_microphone_is_never_no_drones():
    diary = Diary().days(10).dead(5).days(1)
    assert states(diary).endswith("NMMMMMN")
    assert {(day.cause, day.index_bp) for day in verdicts(diary)[10:15]} == {
        (Cause.FAULTS, NO_INDEX)
    }
    assert states(Diary().dead(2)) == "MM"


@pytest.mark.parametrize(
    ("sound", "cause", "expected"),
    [
        ({"level": -65}, Cause.FADED, "TM{39}"),
        ({"tilt": -20}, Cause.MUFFLED, "TM{39}"),
        ({"level": -75, "bee_s": 0}, Cause.SILENT, "TTM{38}"),
        ({"level": -58, "bee_s": 0}, Cause.SILENT, "T{13}M{27}"),
        ({"level": -48, "bee_s": 0}, Cause.UNRECOGNISED, "T{6}M{34}"),
        ({"level": -48, "bee_s": 0, "model_id_bits": 1}, Cause.UNRECOGNISED, "TTM{38}"),
    ],
)
def test_a_blocked_microphone_or_a_deaf_model_is_never_no_drones(sound, cause, expected):
    diary = spring().days(40, drones=0, **sound)
    assert verdicts(diary)[-1].cause == cause
    assert all(day.index_bp == NO_INDEX for day in verdicts(diary)[50:])
    assert re.fullmatch(expected + "[NL]", states(diary.days(1))[50:])


def test_a_few_workers_as_loud_as_ever_show_that_silence_is_rain():
    assert states(Diary().days(10).days(5, bee_s=1, quieter_db=25))[10:] == "TTTTT"
    assert states(Diary().days(10).days(5, bee_s=1, level=-70))[10:] == "TTMMM"


@pytest.mark.parametrize(("level", "expected"), [(-70, "TTTTTTMM"), (-80, "TTMMMMMM")])
def test_a_silence_that_has_passed_before_gets_a_week(level, expected):
    diary = Diary().days(10).days(1, bee_s=0, level=-70).days(2)
    assert states(diary.days(8, bee_s=0, level=level))[13:] == expected


def test_a_loud_entrance_without_bees_from_the_first_day_is_the_models_fault():
    last = verdicts(Diary().days(3, bee_s=0, level=-35))[-1]
    assert (last.cause, last.notices) == (Cause.UNRECOGNISED, Notice.MODEL)
    assert states(Diary().days(5, bee_s=0, level=-70)) == "TTTTT"


def test_an_entrance_as_loud_as_a_busy_one_is_not_rain_for_ever():
    assert verdicts(Diary().days(10).days(7, bee_s=0, quieter_db=7))[-1].cause == Cause.UNRECOGNISED


def test_the_calibration_is_what_the_microphone_is_judged_against():
    calibrated = {"calibrated_level_db_q8": -38 * 256, "calibrated_tilt_db_q8": -10 * 256}
    diary = Diary(**calibrated).days(3)
    assert states(diary) == "TMM"
    assert verdicts(diary)[-1].level_change_db_q8 == -12 * 256
    assert states(diary.change(calibrated_level_db_q8=-50 * 256, setup=1).days(1))[-1] == "L"


def test_a_new_model_may_have_another_scale_but_does_not_hide_a_fade():
    assert "M" not in states(Diary().days(10).change(model_id_bits=1).days(10, level=-70))
    faded = Diary().days(10).days(3, level=-65).change(model_id_bits=1).days(10, level=-40)
    assert states(faded).endswith("M" * 12)


def test_the_alert_outlasts_a_broken_microphone():
    diary = spring().days(4, drones=0.25).dead(10)
    assert verdicts(diary)[-1].notices == Notice.RAISED | Notice.MICROPHONE
    assert states(diary.days(1, drones=0.25)).endswith("MR")
