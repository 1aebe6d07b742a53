"""Runs the rules' C under the sanitizers. A season's states are written one letter a day."""

from functools import cache

from hivetone.season.index import index_sources, judge_apiary
from tests.support.diaries import Diary
from tests.support.projects import build_sanitized

LETTERS = "LNRTMSFWB"
"""Learning, Normal, Raised, Too little data, Microphone, Season, Fell, Winter, Battery."""
HALF_A_YEAR = 183


@cache
def program():
    return build_sanitized(index_sources())


def verdicts(log, *neighbours):
    logs = [getattr(each, "records", each) for each in (log, *neighbours)]
    return judge_apiary(logs, program())[0]


def states(log, *neighbours):
    return "".join(LETTERS[day.state] for day in verdicts(log, *neighbours))


def spring(drones=0.08, **fields):
    """50 days, of which the last 30 have drones."""
    return Diary(**fields).days(20, drones=0.01).days(30, drones=drones)


def share(fold, drones=0.08):
    """The drones' share when their number per worker has multiplied."""
    return fold * drones / (1 - drones + fold * drones)


def flights(bee_seconds):
    diary = Diary()
    for bee_s in bee_seconds:
        diary.days(1, bee_s=bee_s, quieter_db=12)
    return diary
