"""Visits with a computer whose clock is wrong."""

from contextlib import contextmanager

import pytest

from hivetone.device.status import read_status
from hivetone.progress import Progress
from hivetone.simulator.calls import Restart
from tests.support.commands import run
from tests.support.visits import DAY_S, HOUR_S, configure, leave, status, until_awake

YEAR_S = 365 * DAY_S


@pytest.fixture
def visit(bench, mount):
    """Come back after some days to a sensor whose clock gains 2 %, with a computer that is off."""
    line = mount(fast_ppm=20_000)

    @contextmanager
    def visit(days, off_s=0, reset=False):
        leave(bench, line, days * DAY_S)
        line.reboot() if reset else until_awake(bench, line)
        bench.start_s += off_s
        yield line
        bench.start_s -= off_s

    return visit


def status_after(visit, *arguments, **options):
    with visit(*arguments, **options) as line:
        return status(line)


@pytest.mark.parametrize("off_s", [6 * HOUR_S, -2 * HOUR_S, YEAR_S, -YEAR_S])
def test_a_contradicted_time_is_neither_taken_nor_learned_from(visit, off_s):
    learned = status_after(visit, 2)["drift_percent"]
    assert learned == pytest.approx(2, abs=0.02)
    with visit(7, off_s) as line:
        assert "The sensor kept its own time" in run("sensor", "status", "-p", line.url).stderr
        assert "--trust-clock" in run("sensor", "configure", "-p", line.url, status=1).stderr
        wrong = status(line)
    assert (wrong["clock_set"], wrong["drift_percent"]) == (False, learned)
    right = status_after(visit, 7)
    assert right["clock_set"] and abs(right["clock_error_s"]) < 300


def test_a_clock_that_has_learned_nothing_yet_still_refuses_what_no_drift_explains(visit):
    assert not status_after(visit, 3, 6 * HOUR_S)["clock_set"]
    assert status_after(visit, 1)["drift_percent"] == pytest.approx(2, abs=0.02)


def test_a_wrong_time_that_was_taken_is_repaired_by_two_visits_that_agree(visit):
    assert status_after(visit, 14, 6 * HOUR_S)["clock_set"]
    assert not status_after(visit, 7)["clock_set"]
    repaired = status_after(visit, 7)
    assert repaired["clock_set"] and repaired["drift_percent"] == pytest.approx(2, abs=0.1)
    assert abs(status_after(visit, 7)["clock_error_s"]) < 600


def test_a_computer_that_is_minutes_off_does_not_make_the_clock_sure_of_a_wrong_drift(visit):
    status_after(visit, 2)
    assert status_after(visit, 0.3, 900)["clock_set"]
    assert status_after(visit, 7)["clock_set"]


@pytest.mark.parametrize("answer", [False, True])
def test_the_user_is_asked_which_clock_is_right(visit, answer):
    class Asking(Progress):
        def confirm(self, question):
            questions.append(question)
            return answer

    questions = []
    with visit(1, YEAR_S) as line:
        assert read_status(line.url, progress=Asking()).clock_set == answer
        assert status(line)["clock_set"] == answer
    (question,) = questions
    assert "computer it is 2027-04-02" in question and "sensor 2026-04-02" in question


def test_trust_clock_overrules_the_sensor_and_teaches_no_drift(visit):
    with visit(2, 5 * HOUR_S) as line:
        configure(line, "--trust-clock")
        found = status(line)
    assert abs(found["clock_error_s"]) < 2 and found["drift_percent"] == 0


def test_after_a_reset_a_time_before_the_logs_end_is_refused_until_it_is_seconded(visit):
    assert not status_after(visit, 3, -YEAR_S, reset=True)["clock_set"]
    assert not status_after(visit, 0.01, -YEAR_S, reset=True)["clock_set"]
    assert status_after(visit, 1, reset=True)["clock_set"]
    # Nothing contradicts a later time, since the battery may have been out for a year.
    assert status_after(visit, 3, YEAR_S, reset=True)["clock_set"]
    assert not status_after(visit, 3, reset=True)["clock_set"]
    assert status_after(visit, 3, reset=True)["clock_set"]


def test_two_contacts_within_three_hours_teach_no_drift(visit):
    assert status_after(visit, 0.11)["drift_percent"] == 0
    assert status_after(visit, 0.14)["drift_percent"] == pytest.approx(2, abs=0.05)


@pytest.mark.parametrize(("battery_mv", "percent"), [(3550, 2), (3549, 0)])
def test_the_stop_of_a_cell_that_was_nearly_flat_is_not_taken_for_drift(
    bench, mount, battery_mv, percent
):
    line = mount(fast_ppm=20_000, battery_mv=battery_mv)
    leave(bench, line, 14 * DAY_S)
    line.reboot()
    assert status(line)["drift_percent"] == pytest.approx(percent, abs=0.35)


def test_the_time_awake_before_a_crash_is_not_corrected_for_drift(bench, visit):
    with visit(1) as line:
        configure(line, "--always-on", "--interval", 240)
    bench.sleep(3 * HOUR_S)
    line.board.reset(Restart.CRASH)
    assert abs(status(line)["clock_error_s"]) < 3
