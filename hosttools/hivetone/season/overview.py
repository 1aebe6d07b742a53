"""A season as a report shows it: the judged hives, with the diary, between two dates."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from pathlib import Path
from typing import Any, Final

import polars as pl

from hivetone.errors import InputError
from hivetone.formats.states import Notice, State
from hivetone.paths import StrPath, StrPaths, as_paths
from hivetone.progress import QUIET, Progress
from hivetone.results import Result, plain
from hivetone.season.dates import day_number
from hivetone.season.diary import DiaryEntry, Finding, by_hive, read_diary
from hivetone.season.logs import read_log
from hivetone.season.logs.columns import LOCAL_TIME_S
from hivetone.season.scoring import QUIET_DAYS, Case, DiaryScore, cases_of, quieted_by
from hivetone.season.summary import HiveSeason, Span, summarise
from hivetone.season.wording import advice, date_of

MAX_HIVES: Final = 500

_ANSWERED = Notice.RAISED | Notice.FLIGHT_FELL | Notice.SEASON_BEGUN
"""What an inspection answers. The battery and the microphone still need their visit."""


@dataclass(frozen=True)
class HiveOverview(Result):
    season: HiveSeason
    span: Span
    """The days that are shown."""
    entries: Sequence[DiaryEntry] = ()
    quieted_by: DiaryEntry | None = None

    @property
    def name(self) -> str:
        return self.season.name

    @property
    def quiet_until(self) -> date | None:
        return self.quieted_by.date + timedelta(QUIET_DAYS) if self.quieted_by else None

    @property
    def needs_action(self) -> bool:
        if self.quieted_by:
            return bool(self.season.now.notices & ~_ANSWERED)
        return self.season.needs_action

    @property
    def advice(self) -> str:
        if not self.quieted_by:
            return self.season.advice
        now = self.season.now
        calm = replace(now, state=State.NORMAL, notices=Notice(0))
        rest = advice(replace(calm, notices=now.notices & ~_ANSWERED)).removeprefix(advice(calm))
        return (
            f"You looked on {self.quieted_by.date} and found no queen cells. "
            f"Look again from {self.quiet_until}.{rest}"
        )

    def to_json(self) -> dict[str, Any]:
        facts = self.season.to_json()
        first = date_of(self.span[0]).isoformat()
        return facts | {
            "advice": self.advice,
            "needs_action": self.needs_action,
            "quiet_until": plain(self.quiet_until),
            "gaps": [gap for gap in facts["gaps"] if gap[1] >= first],
            "days": [day for day in facts["days"] if day["date"] >= first],
            "diary": plain(list(self.entries)),
        }


@dataclass(frozen=True)
class SeasonOverview(Result):
    hives: list[HiveOverview]
    """Those that need a visit come first."""
    score: DiaryScore | None = None
    notes: Sequence[str] = ()
    """What of the diary could not be used."""

    @property
    def span(self) -> Span:
        return min(hive.span[0] for hive in self.hives), max(hive.span[1] for hive in self.hives)

    def to_json(self) -> dict[str, Any]:
        return {"hives": plain(self.hives), "diary": plain(self.score)}


def read_season(
    logs: StrPaths,
    *,
    diary: StrPath | None = None,
    from_date: date | None = None,
    to_date: date | None = None,
    progress: Progress = QUIET,
) -> SeasonOverview:
    """Judge the logs as they stood on `to_date`. Days before `from_date` count, and are hidden."""
    hives = judged_hives(logs, to_date, progress)
    overview = overview_of(hives, diary=diary, from_date=from_date, to_date=to_date)
    for note in overview.notes:
        progress.note(note)
    return overview


def judged_hives(
    logs: StrPaths, to_date: date | None = None, progress: Progress = QUIET
) -> list[HiveSeason]:
    """Do the slow part of `read_season`, which does not depend on the diary."""
    paths = as_paths(logs)
    log = read_log(paths, progress=progress)
    if log.is_empty():
        raise InputError(
            f"There are no records in {', '.join(map(str, paths))}. "
            "Let the sensor listen for an afternoon, and pull its log again."
        )
    if to_date:
        log = log.filter(day_number(to_date) >= LOCAL_TIME_S // 86_400)
        if log.is_empty():
            raise InputError(f"The logs begin after {to_date}. Choose a later date.")
    names = pl.when(pl.col("hive") != "").then("hive").otherwise("sensor")
    if (count := log.select(names.n_unique()).item()) > MAX_HIVES:
        raise InputError(
            f"The logs name {count:,} hives, and a page holds {MAX_HIVES}. Report fewer at a time."
        )
    progress.advance("Judging the hives")
    return summarise(log, progress)


def overview_of(
    hives: Sequence[HiveSeason],
    *,
    diary: StrPath | None = None,
    from_date: date | None = None,
    to_date: date | None = None,
) -> SeasonOverview:
    """Do the quick part of `read_season`."""
    if from_date and to_date and from_date > to_date:
        raise InputError(f"The first day, {from_date}, is after the last, {to_date}. Swap them.")
    first, last = from_date or date.min, to_date or date.max
    entries, notes = _diary_of(Path(diary), hives) if diary is not None else ({}, [])
    shown: list[HiveOverview] = []
    cases: list[Case] = []
    for hive in hives:
        if date_of(hive.span[1]) < first:
            notes.append(f"{hive.name} was last heard on {date_of(hive.span[1])}, and is left out.")
            continue
        own = [entry for entry in entries.get(diary_name(hive), ()) if entry.date <= last]
        span = max(hive.span[0], day_number(first)), hive.span[1]
        recent = [entry for entry in own if entry.date >= first]
        shown.append(HiveOverview(hive, span, recent, quieted_by(hive, own)))
        if diary is not None:
            cases += (case for case in cases_of(hive.name, hive.days, own) if case.date >= first)
    if not shown:
        raise InputError(f"The logs end before {from_date}. Choose an earlier date.")
    shown.sort(
        key=lambda hive: (not hive.needs_action, hive.needs_action and bool(hive.quieted_by))
    )
    cases.sort(key=lambda case: case.date)
    return SeasonOverview(shown, None if diary is None else DiaryScore(cases), notes)


def diary_name(hive: HiveSeason) -> str:
    """Two sensors at one hive have a card each, and share its diary."""
    return hive.log["hive"][0] or hive.name


def _diary_of(
    diary: Path, hives: Sequence[HiveSeason]
) -> tuple[dict[str, list[DiaryEntry]], list[str]]:
    years = {date_of(day).year for hive in hives for day in hive.span}
    entries = read_diary(diary, years.pop() if len(years) == 1 else None)
    shared, notes = by_hive(diary, entries, dict.fromkeys(map(diary_name, hives)))
    others = [
        *dict.fromkeys(each.event or each.note for each in entries if each.finding == Finding.OTHER)
    ]
    if others:
        listed = ", ".join(repr(text[:40]) for text in others[:8]) + ", ..." * (len(others) > 8)
        notes.append(
            f"{diary.name}: marked but not scored, being no inspection, queen cells or swarm: "
            f"{listed}."
        )
    return shared, notes
