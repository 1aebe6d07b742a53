"""The advice against the diary: was it right, and has the beekeeper already looked?"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from enum import StrEnum
from statistics import median
from typing import Any, Final

from hivetone.formats.states import Notice, State, Verdict
from hivetone.results import Result, plain
from hivetone.season.dates import day_number
from hivetone.season.diary import DiaryEntry, Finding
from hivetone.season.summary import HiveSeason, Span
from hivetone.season.wording import date_of

QUIET_DAYS: Final = 7
WARNING_DAYS: Final = 21
"""Advice counts for what is found up to this long after it. Findings this close are one case."""

_LOOK_DAYS = 7
"""An inspection up to this long after the advice has checked it."""
_FALL_DAYS = 14
"""A fall in flight takes some flying days to show, so it may come this long after its swarm."""
_TROUBLE = (Finding.QUEEN_CELLS, Finding.SWARM)


class Mark(StrEnum):
    HIT = "hit"
    MISS = "miss"
    FALSE_ALARM = "false_alarm"
    UNCHECKED = "unchecked"
    """Advice after which the diary has no inspection."""
    UNHEARD = "unheard"
    """A finding from a time when the sensor was not judging the hive."""


@dataclass(frozen=True)
class Case:
    """Queen cells or a swarm, or else a spell of advice that neither followed."""

    hive: str
    mark: Mark
    advised: date | None = None
    found: date | None = None
    finding: Finding | None = None
    days_of_warning: int | None = None
    fall_seen: date | None = None
    """When a fall in flight was reported for it. That is no warning, and no false alarm."""

    @property
    def date(self) -> date:
        return self.found or self.advised or date.min


@dataclass(frozen=True)
class DiaryScore(Result):
    cases: list[Case]

    def count(self, mark: Mark) -> int:
        return sum(case.mark == mark for case in self.cases)

    @property
    def days_of_warning(self) -> list[int]:
        return [case.days_of_warning for case in self.cases if case.days_of_warning is not None]

    @property
    def summary(self) -> str:
        days = self.days_of_warning
        return (
            f"Hits: {self.count(Mark.HIT)}. Misses: {self.count(Mark.MISS)}. "
            f"False alarms: {self.count(Mark.FALSE_ALARM)}."
            + (f" Days of warning: {median(days):g} (median)." if days else "")
        )

    def to_json(self) -> dict[str, Any]:
        return {
            "hits": self.count(Mark.HIT),
            "misses": self.count(Mark.MISS),
            "false_alarms": self.count(Mark.FALSE_ALARM),
            "unchecked": self.count(Mark.UNCHECKED),
            "unheard": self.count(Mark.UNHEARD),
            "days_of_warning": self.days_of_warning,
            "cases": plain(self.cases),
        }


def quieted_by(hive: HiveSeason, entries: Sequence[DiaryEntry]) -> DiaryEntry | None:
    """Return the inspection that answers the hive's advice, if it is less than a week old."""
    findings = [entry for entry in entries if entry.finding != Finding.OTHER]
    if not findings:
        return None
    last, now = findings[-1], hive.now
    day = day_number(last.date)
    all_clear = all(each.finding == Finding.NO_CELLS for each in findings if each.date == last.date)
    answers = now.state in (State.RAISED, State.SEASON_BEGUN) or (
        # A swarm may have left since the inspection.
        now.state == State.FLIGHT_FELL and day >= hive.since
    )
    return last if all_clear and answers and now.day < day + QUIET_DAYS else None


def cases_of(hive: str, days: Sequence[Verdict], entries: Sequence[DiaryEntry]) -> list[Case]:
    raised, fell = (_spells(days, notice) for notice in (Notice.RAISED, Notice.FLIGHT_FELL))
    judged = [day.day for day in days if day.flying and day.state != State.LEARNING]
    cases: list[Case] = []
    explained: set[Span] = set()
    for findings in _troubles(entries):
        entry = findings[0]
        first, last = day_number(entry.date), day_number(findings[-1].date)
        warnings = [(a, b) for a, b in raised if a <= first <= b + WARNING_DAYS]
        falls = [(a, b) for a, b in fell if a <= last + _FALL_DAYS and b >= first - _FALL_DAYS]
        # Advice that comes while the colony is still at it is late, but not false.
        late = [(a, b) for a, b in raised if first < a <= last + _LOOK_DAYS]
        explained.update(warnings, falls, late)
        if warnings:
            mark, advised, ahead = Mark.HIT, date_of(warnings[0][0]), first - warnings[0][0]
        else:
            was_judged = any(first - WARNING_DAYS <= day <= first for day in judged)
            mark, advised, ahead = Mark.MISS if was_judged else Mark.UNHEARD, None, None
        fall_seen = date_of(falls[0][0]) if falls else None
        cases.append(Case(hive, mark, advised, entry.date, entry.finding, ahead, fall_seen))
    looks = [day_number(entry.date) for entry in entries if entry.finding == Finding.NO_CELLS]
    for first, last in {*raised, *fell} - explained:
        was_checked = any(first <= day <= last + _LOOK_DAYS for day in looks)
        cases.append(
            Case(hive, Mark.FALSE_ALARM if was_checked else Mark.UNCHECKED, date_of(first))
        )
    return sorted(cases, key=lambda case: case.date)


def _spells(days: Sequence[Verdict], notice: Notice) -> list[Span]:
    """Advice that lapses for less than a week is one spell."""
    spells: list[Span] = []
    for day in (each.day for each in days if each.notices & notice.value):
        if spells and day - spells[-1][1] <= _LOOK_DAYS:
            spells[-1] = spells[-1][0], day
        else:
            spells.append((day, day))
    return spells


def _troubles(entries: Sequence[DiaryEntry]) -> list[list[DiaryEntry]]:
    """Join queen cells, more queen cells and the swarm that follows them into one case."""
    troubles: list[list[DiaryEntry]] = []
    for entry in (each for each in entries if each.finding in _TROUBLE):
        if troubles and (entry.date - troubles[-1][-1].date).days <= WARNING_DAYS:
            troubles[-1].append(entry)
        else:
            troubles.append([entry])
    return troubles
