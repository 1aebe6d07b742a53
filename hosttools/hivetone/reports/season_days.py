"""One hive's log added up by day and hour, for one beekeeping year at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from hivetone.formats.headlines import headline
from hivetone.formats.states import NO_INDEX, State, Verdict
from hivetone.season.dates import day_number
from hivetone.season.diary import DiaryEntry
from hivetone.season.logs.columns import COLUMNS, LOCAL_TIME_S, class_column, value_column
from hivetone.season.overview import HiveOverview
from hivetone.season.summary import HiveSeason, Span
from hivetone.season.wording import date_of

Floats = NDArray[np.float64]
"""NaN is a day or an hour for which nothing is known."""

_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_SHORTEST_TO_SPLIT_DAYS = 90
_DIARY_MAY_RUN_ON_DAYS = 21
_FEWEST_MORNING_BEE_S = 50


def day_text(day: int, *, year: bool = False) -> str:
    when = date_of(day)
    return f"{when.day}\u00a0{_MONTHS[when.month - 1]}" + (f"\u00a0{when.year}" if year else "")


def years_of(span: Span, hives: Sequence[HiveSeason]) -> list[Span]:
    """Cut a span in midwinter: at New Year, or on 1 July where bees fly most around New Year."""
    first, last = span
    if last - first < _SHORTEST_TO_SPLIT_DAYS:
        return [span]
    flying = np.array([day.day for hive in hives for day in hive.days if day.flying], "M8[D]")
    by_month = np.bincount(flying.astype("M8[M]").astype(int) % 12, minlength=12)
    month = 7 if by_month[[11, 0]].sum() > by_month[[5, 6]].sum() + 14 else 1
    years = range(date_of(first).year, date_of(last).year + 1)
    starts = [day for year in years if first < (day := day_number(date(year, month, 1))) <= last]
    return list(zip([first, *starts], [*(day - 1 for day in starts), last], strict=True))


@dataclass(frozen=True)
class Days:
    span: Span
    verdicts: Sequence[Verdict]
    entries: Sequence[DiaryEntry]
    log: pl.DataFrame
    hours: NDArray[np.int64]
    """For each row, the local hours since the span began."""
    names: Sequence[str]
    """Of the hive's own classes and values, as the user gave them."""

    def __len__(self) -> int:
        return self.span[1] + 1 - self.span[0]

    @property
    def has_records(self) -> bool:
        return not self.log.is_empty()

    def column(self, name: str) -> Floats:
        return np.asarray(self.log[name].to_numpy(), np.float64)

    def is_kind(self, *kinds: str) -> NDArray[np.bool_]:
        return np.asarray(self.log["kind"].is_in(kinds).to_numpy(), bool)

    def sums(self, values: Floats, rows: NDArray[np.bool_], per_day: int = 1) -> Floats:
        """Add up some rows for each day, or with `per_day=24` for each hour."""
        rows = rows & ~np.isnan(values)
        places, count = self.hours[rows] * per_day // 24, len(self) * per_day
        sums = np.bincount(places, values[rows], count)
        return np.where(np.bincount(places, minlength=count) > 0, sums, np.nan)

    def means(self, name: str) -> Floats:
        values = self.column(name)
        known = ~np.isnan(values)
        return self.sums(values, known) / self.sums(np.ones(len(values)), known)

    def of_verdicts(self, name: str) -> Floats:
        values = np.full(len(self), np.nan)
        values[self._judged] = [getattr(verdict, name) for verdict in self.verdicts]
        return values

    def percent(self, name: str) -> Floats:
        basis_points = self.of_verdicts(name)
        return np.where(basis_points == NO_INDEX, np.nan, basis_points / 100)

    @cached_property
    def morning_percent(self) -> Floats:
        """Of the last seven mornings together, since one holds only some seconds of bees."""
        drone_s, bee_s = (
            np.convolve(np.nan_to_num(self.of_verdicts(name)), np.ones(7))[: len(self)]
            for name in ("morning_drone_s", "morning_bee_s")
        )
        shown = (self.of_verdicts("flying") == 1) & (bee_s >= _FEWEST_MORNING_BEE_S)
        return np.where(shown, ratio(100 * drone_s, bee_s), np.nan)

    @cached_property
    def spells(self) -> list[tuple[int, int, str, bool]]:
        """Each run of one state: its first and last place, its name, and whether it is in doubt."""
        spells: list[tuple[int, int, str, bool]] = []
        for place, verdict in zip(self._judged, self.verdicts, strict=True):
            name = headline(verdict)
            goes_on = spells and spells[-1][1:3] == (place - 1, name)
            first = spells.pop()[0] if goes_on else place
            spells.append((first, place, name, verdict.state == State.CHECK_MICROPHONE))
        return spells

    @cached_property
    def bursts(self) -> NDArray[np.bool_]:
        return self.is_kind("listened", "control")

    @cached_property
    def own_classes(self) -> dict[str, Floats]:
        """The seconds of each further class that was heard at all, by its name."""
        names = {class_column(name): name for name in self.names}
        columns = (name for name in self._further if name.endswith("_s"))
        daily = {
            names.get(name, name.removesuffix("_s")): self.sums(self.column(name), self.bursts)
            for name in columns
        }
        return {name: seconds for name, seconds in daily.items() if np.nansum(seconds)}

    @cached_property
    def own_values(self) -> dict[str, Floats]:
        """The daily mean of each value that the user's code measured, by its name."""
        names = {value_column(name): name for name in self.names}
        measured = self.is_kind("values")
        return {
            names.get(name, name): self.means(name)
            for name in self._further
            if not np.isnan(self.column(name)[measured]).all()
        }

    @cached_property
    def _further(self) -> list[str]:
        schema = self.log.schema
        return [name for name in schema if name not in COLUMNS and schema[name].is_numeric()]

    @cached_property
    def _judged(self) -> list[int]:
        return [verdict.day - self.span[0] for verdict in self.verdicts]


def ratio(above: Floats, below: Floats) -> Floats:
    return above / np.where(below > 0, below, np.nan)


def days_of(hive: HiveOverview, span: Span) -> Days:
    first, last = span
    log = hive.season.log
    hours = log.select(LOCAL_TIME_S // 3600 - 24 * first).to_series()
    inside = hours.is_between(0, 24 * (last + 1 - first) - 1)
    # An inspection usually comes after the pull that prompted it.
    end = last + _DIARY_MAY_RUN_ON_DAYS * (last == hive.span[1])
    entries = [entry for entry in hive.entries if first <= day_number(entry.date) <= end]
    return Days(
        (first, max([last, *(day_number(entry.date) for entry in entries)])),
        [verdict for verdict in hive.season.days if first <= verdict.day <= last],
        entries,
        log if inside.all() else log.filter(inside),
        hours.filter(inside).to_numpy(),
        log["slot_name"].unique().to_list(),
    )
