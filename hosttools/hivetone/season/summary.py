"""What a log says about each hive, and which of them to visit first."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from typing import Any, Final

import numpy as np
import polars as pl
from numpy.typing import NDArray

from hivetone.formats.headlines import headline
from hivetone.formats.records import MOST_OWN_CLASSES, Event, RecordKind
from hivetone.formats.settings import NO_BATTERY_MV, RECOVERED_BATTERY_MV
from hivetone.formats.states import Cause, Notice, State, Verdict
from hivetone.progress import QUIET, Progress
from hivetone.results import Result
from hivetone.season.index import judge_apiary
from hivetone.season.logs import stored_records
from hivetone.season.logs.columns import LOCAL_TIME_S
from hivetone.season.wording import advice, date_of, verdict_facts

Span = tuple[int, int]
"""A first and a last day, counted like `Verdict.day`."""

URGENCY: Final = (
    State.RAISED,
    State.FLIGHT_FELL,
    State.STOPPED,
    State.CHECK_MICROPHONE,
    State.LOW_BATTERY,
    State.SEASON_BEGUN,
    State.TOO_LITTLE_DATA,
    State.LEARNING,
    State.NORMAL,
    State.WINTER,
)

_DAY_S = 86_400
_FIRST_REAL_TIME_S = 946_684_800
"""2000. Anything earlier is from a clock that was never set."""
_EVENING_S = 18 * 3600
_STOPPED_AFTER_DAYS = 2
_WRONG_YEAR_DAYS = 300
"""Another log that goes on only after so long more likely has a wrong year."""

_TIME_S = pl.col("time_utc").dt.epoch("s")
_IS_DATED = _TIME_S >= _FIRST_REAL_TIME_S
_IS_BURST = pl.col("kind").is_in(["listened", "control"])


def spans(days: Iterable[int]) -> list[Span]:
    """Join days that follow one another."""
    runs = groupby(enumerate(sorted(set(days))), lambda pair: pair[1] - pair[0])
    return [(run[0][1], run[-1][1]) for run in (list(pairs) for _, pairs in runs)]


@dataclass(frozen=True)
class HiveSeason(Result):
    name: str
    apiary: str
    sensors: tuple[str, ...]
    log: pl.DataFrame
    """Its rows of every kind, in the order of time."""
    undated: int
    """Bursts that are left out because the clock had never been set."""
    days: Sequence[Verdict] = ()
    neighbours: int = 0
    """How many other hives of its apiary were heard on its last day."""
    has_stopped: bool = False
    """The logs go on for days without its counts."""

    @cached_property
    def span(self) -> Span:
        return int(self._local_s.min()) // _DAY_S, int(self._local_s.max()) // _DAY_S

    @cached_property
    def now(self) -> Verdict:
        """The latest verdict, with what only the end of the logs can add to it."""
        now = self._last_verdict
        if self.battery_mv and self.battery_mv >= NO_BATTERY_MV:
            now = self._with_battery(now, self.battery_mv < RECOVERED_BATTERY_MV)
        last_heard = self.days[-1].day if self.days else self.span[0]
        if self.has_stopped:
            return replace(now, day=last_heard, state=State.STOPPED, cause=Cause.NONE)
        return now

    @property
    def headline(self) -> str:
        return headline(self.now)

    @property
    def advice(self) -> str:
        return advice(self.now, self.neighbours)

    @property
    def needs_action(self) -> bool:
        return bool(self.now.notices) or self.now.state == State.STOPPED

    @property
    def since(self) -> int:
        """The day on which the present state began."""
        first = self.now.day
        for verdict in reversed([each for each in self.days if each.day < first]):
            if verdict.state != self.now.state:
                break
            first = verdict.day
        return first

    @property
    def recent_index(self) -> float | None:
        """Drone seconds per bee second on the flying days of the last week."""
        week = [each for each in self.days if each.flying and each.day > self.now.day - 7]
        bee_s = sum(each.bee_s for each in week)
        return sum(each.drone_s for each in week) / bee_s if bee_s else None

    @cached_property
    def battery_mv(self) -> int | None:
        readings = self.log["battery_mv"].drop_nulls()
        return readings[-1] if len(readings) else None

    @property
    def gaps(self) -> list[Span]:
        """Whole days without listening."""
        heard = np.unique([*self.span, *(each.day for each in self.days)]).tolist()
        return [(heard[at] + 1, heard[at + 1] - 1) for at in np.flatnonzero(np.diff(heard) > 1)]

    def to_json(self) -> dict[str, Any]:
        return {
            "hive": self.name,
            "apiary": self.apiary,
            "sensors": list(self.sensors),
            **verdict_facts(self.now),
            "since": date_of(self.since).isoformat(),
            "advice": self.advice,
            "neighbours": self.neighbours,
            "battery_mv": self.battery_mv,
            "gaps": [[date_of(day).isoformat() for day in gap] for gap in self.gaps],
            "days": [verdict_facts(day) for day in self.days],
        }

    @cached_property
    def _local_s(self) -> NDArray[np.int64]:
        return self.log.select(LOCAL_TIME_S).to_series().to_numpy()

    @property
    def _last_verdict(self) -> Verdict:
        """A day that the log leaves early is not held against the hive."""
        if not self.days:
            return Verdict(self.span[1], State.TOO_LITTLE_DATA, Cause.FEW_BEES)
        last = self.days[-1]
        cut_short = self._local_s[-1] < last.day * _DAY_S + _EVENING_S
        follows = len(self.days) > 1 and self.days[-2].day == last.day - 1
        return (
            self.days[-2] if last.state == State.TOO_LITTLE_DATA and cut_short and follows else last
        )

    @staticmethod
    def _with_battery(verdict: Verdict, is_low: bool) -> Verdict:
        """A sensor whose cell is nearly flat stops listening, so its last day may not show it."""
        if not is_low:
            return verdict
        verdict = replace(verdict, notices=verdict.notices | Notice.LOW_BATTERY)
        if URGENCY.index(verdict.state) <= URGENCY.index(State.LOW_BATTERY):
            return verdict
        return replace(verdict, state=State.LOW_BATTERY, cause=Cause.NONE)


def summarise(log: pl.DataFrame, progress: Progress = QUIET) -> list[HiveSeason]:
    """Judge a log that is in the order of `read_log`. The hives to visit first come first."""
    apiaries: dict[str, list[HiveSeason]] = defaultdict(list)
    for hive in _series(log):
        apiaries[hive.apiary].append(hive)
    all_days = _sure_days(log)
    judged = []
    for hives in apiaries.values():
        progress.stop_if_cancelled()
        verdicts = judge_apiary([_bursts_to_judge(hive.log) for hive in hives])
        heard = Counter(day for days in verdicts for day in {each.day for each in days})
        days_here = _sure_days(pl.concat(hive.log for hive in hives))
        for hive, days in zip(hives, verdicts, strict=True):
            # An apiary that was last visited before another has not stopped for that.
            was_pulled = (hive.log["kind"].tail(3) == "clock_set").any()
            judged.append(
                replace(
                    hive,
                    days=days,
                    neighbours=heard[days[-1].day] - 1 if days else 0,
                    has_stopped=_has_stopped(hive, days, days_here if was_pulled else all_days),
                )
            )
    return sorted(judged, key=_rank)


def _rank(hive: HiveSeason) -> tuple[object, ...]:
    now = hive.now
    words = re.split(r"(\d{1,18})", hive.name.casefold())
    return (
        URGENCY.index(now.state) if hive.needs_action else len(URGENCY),
        -abs(now.excess_q8),
        URGENCY.index(now.state),
        [int(word) if place % 2 else word for place, word in enumerate(words)],
    )


def _sure_days(log: pl.DataFrame) -> NDArray[np.int64]:
    is_sure = ~pl.col("time_quality").is_in(["lost", "doubtful"])
    return log.select((LOCAL_TIME_S.filter(is_sure) // _DAY_S).unique()).to_series().to_numpy()


def _has_stopped(hive: HiveSeason, days: Sequence[Verdict], logged: NDArray[np.int64]) -> bool:
    """One later row of its own shows it. Other logs must go on day after day, as a date may err."""
    last_heard = days[-1].day if days else hive.span[0]
    later = (logged > last_heard) & (logged <= last_heard + _WRONG_YEAR_DAYS)
    later &= np.isin(logged - 1, logged) | np.isin(logged + 1, logged)
    own_days = _sure_days(hive.log) - last_heard
    return bool(later.sum() > _STOPPED_AFTER_DAYS or (own_days > _STOPPED_AFTER_DAYS).any())


def _series(log: pl.DataFrame) -> Iterator[HiveSeason]:
    """Sensors that took over from one another at a hive make one season. Those that listened at
    the same time each have their own."""
    by_hive: dict[str, list[HiveSeason]] = defaultdict(list)
    first = 0
    for length in log.select(pl.struct("hive", "sensor").rle_id()).to_series().unique_counts():
        rows, first = log.slice(first, length), first + length
        is_dated = rows.select(_IS_DATED).to_series()
        left_out = int((is_dated.any() and is_dated.arg_max()) or 0)
        undated = rows.head(left_out).select(_IS_BURST.sum()).item()
        name, sensor, apiary = rows["hive"][0], rows["sensor"][0], rows["apiary"][-1]
        by_hive[name].append(HiveSeason(name, apiary, (sensor,), rows.slice(left_out), undated))
    for name, parts in by_hive.items():
        joined: list[HiveSeason] = []
        for part in sorted(parts, key=lambda part: part.log["time_utc"][0]):
            start = part.log["time_utc"][0]
            ended = [at for at, each in enumerate(joined) if each.log["time_utc"][-1] < start]
            if name and ended:
                joined[ended[0]] = _taken_over(joined[ended[0]], part)
            else:
                joined.append(part)
        for each in joined:
            yield replace(each, name=_shown_name(name, each.sensors[0], len(joined) > 1))


def _taken_over(earlier: HiveSeason, later: HiveSeason) -> HiveSeason:
    return replace(
        later,
        sensors=earlier.sensors + later.sensors,
        log=pl.concat([earlier.log, later.log]),
        undated=earlier.undated + later.undated,
    )


def _shown_name(hive: str, sensor: str, is_shared: bool) -> str:
    if not hive:
        return f"Sensor {sensor}" if sensor else "Unnamed hive"
    return f"{hive} ({sensor})" if is_shared else hive


def _bursts_to_judge(log: pl.DataFrame) -> NDArray[np.void]:
    records = stored_records(log)
    # Another sensor has another microphone in another place, so it starts afresh.
    is_another = (log["sensor"] != log["sensor"].shift()).fill_null(False).to_numpy()
    records["events"][is_another] |= np.uint8(Event.RENAMED)
    # The C adds up the own counts as hornets. Each holds 255 s, and a recorder's row may have more.
    hornet_s = log.get_column("hornet_s", default=None)
    seconds = 0 if hornet_s is None else hornet_s.fill_null(0).to_numpy()[:, None].astype(int)
    records["own_counts"] = np.clip(seconds - 255 * np.arange(MOST_OWN_CLASSES), 0, 255)
    records["kind"][records["kind"] == RecordKind.NAME] = RecordKind.NOTE
    return records
