"""What a log says about each hive: its state, its days, and what went wrong with the sensor."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, pairwise

import polars as pl

from hivetone.formats.records import Record, RecordKind
from hivetone.formats.states import NO_INDEX, Cause, State, Verdict
from hivetone.season.index import judge
from hivetone.season.logs import stored_records

Span = tuple[int, int]
"""A first and a last day, counted like `Verdict.day`."""

_DAY_S = 86_400
_FIRST_REAL_TIME_S = 946_684_800
"""2000. Anything earlier is from a clock that was never set."""
_EVENING_S = 18 * 3600


def local_time_s(record: Record) -> int:
    return max(0, record.time_s + 60 * record.utc_offset_min)


def day_of(record: Record) -> int:
    return local_time_s(record) // _DAY_S


def spans(days: Iterable[int]) -> list[Span]:
    """Join days that follow one another."""
    runs = groupby(enumerate(sorted(set(days))), lambda pair: pair[1] - pair[0])
    return [(run[0][1], run[-1][1]) for run in (list(pairs) for _, pairs in runs)]


@dataclass(frozen=True)
class HiveSeason:
    name: str
    sensors: tuple[str, ...]
    records: Sequence[Record]
    """Of every kind, in the order of time."""
    undated: int
    """Records that are left out because the clock had never been set."""
    days: Sequence[Verdict]

    @cached_property
    def bursts(self) -> list[Record]:
        return [record for record in self.records if record.kind == RecordKind.LISTENED]

    @cached_property
    def span(self) -> Span:
        days = [day_of(record) for record in self.records]
        return min(days), max(days)

    @cached_property
    def now(self) -> Verdict:
        """The latest verdict. A day that the log leaves early is not held against the hive."""
        if not self.days:
            state, cause = State.TOO_LITTLE_DATA, Cause.FEW_BEES
            return Verdict(self.span[1], state, cause, False, False, 0, 0, NO_INDEX, NO_INDEX, 0, 0)
        last = self.days[-1]
        cut_short = local_time_s(self.records[-1]) < last.day * _DAY_S + _EVENING_S
        follows = len(self.days) > 1 and self.days[-2].day == last.day - 1
        return (
            self.days[-2] if last.state == State.TOO_LITTLE_DATA and cut_short and follows else last
        )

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

    @property
    def battery_mv(self) -> int | None:
        return next((each.battery_mv for each in reversed(self.records) if each.battery_mv), None)

    @property
    def gaps(self) -> list[Span]:
        """Whole days without listening."""
        heard = sorted({*self.span, *map(day_of, self.bursts)})
        return [(a + 1, b - 1) for a, b in pairwise(heard) if b - a > 1]


def summarise(log: pl.DataFrame) -> list[HiveSeason]:
    """Take a log in the order that `read_log` gives.

    Sensors that took over from one another at a hive make one season. Those that listened at the
    same time each have their own.
    """
    series: list[tuple[str, list[str], list[Record]]] = []
    for (hive,), of_hive in log.partition_by("hive", as_dict=True).items():
        logs = [
            (sensor, [Record.unpack(each.tobytes()) for each in stored_records(own)])
            for (sensor,), own in of_hive.partition_by("sensor", as_dict=True).items()
        ]
        joined: list[tuple[str, list[str], list[Record]]] = []
        for sensor, records in sorted(logs, key=lambda log: _dated(log[1])[0].time_s):
            start_s = _dated(records)[0].time_s
            earlier = next((each for each in joined if each[2][-1].time_s < start_s), None)
            if hive and earlier:
                earlier[1].append(sensor)
                earlier[2].extend(records)
            else:
                joined.append((hive, [sensor], records))
        series += joined
    shared = Counter(hive for hive, *_ in series)
    seasons = []
    for hive, sensors, records in series:
        name = hive or (f"Sensor {sensors[0]}" if sensors[0] else "Unnamed hive")
        if hive and shared[hive] > 1:
            name += f" ({sensors[0]})"
        dated = _dated(records)
        undated = sum(each.kind == RecordKind.LISTENED for each in records) - sum(
            each.kind == RecordKind.LISTENED for each in dated
        )
        seasons.append(HiveSeason(name, tuple(sensors), dated, undated, judge(dated)))
    return seasons


def _dated(records: list[Record]) -> list[Record]:
    return [record for record in records if record.time_s >= _FIRST_REAL_TIME_S] or records
