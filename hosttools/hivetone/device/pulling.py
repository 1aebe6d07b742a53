"""Adding sensors' records to a log file. A sensor's own log is never erased."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

import polars as pl

from hivetone.defaults import LOG_FILE, SLEEPER_WAIT_S
from hivetone.device.status import read_report
from hivetone.files import locked
from hivetone.formats.records import Record, RecordKind, TimeQuality
from hivetone.link.connection import Connection, connect
from hivetone.link.fleet import Attempt, on_each
from hivetone.link.storage import records_backwards
from hivetone.paths import StrPath
from hivetone.progress import QUIET, Progress
from hivetone.results import Result
from hivetone.season.contacts import disputed_fit, needs_earlier_records
from hivetone.season.hive_names import former_names, hive_of
from hivetone.season.logs import LogFile, log_frame
from hivetone.season.logs.columns import plain_name
from hivetone.season.logs.merging import REPAIRED
from hivetone.season.summary import summarise
from hivetone.season.times import corrected


@dataclass(frozen=True)
class Pulled(Result):
    sensor: str
    hive: str
    file: Path
    new_records: int
    bursts: int
    """Records of listening that the file lacked."""
    times: dict[str, int]
    """How many of those have a time of each quality."""
    battery_mv: int | None
    state: str | None = None
    """As a report of the file gives it; None while the file holds nothing to judge."""
    headline: str = ""
    advice: str = ""


@dataclass(frozen=True)
class _Fetched:
    rows: pl.DataFrame
    result: Pulled


def pull(
    output: StrPath = LOG_FILE,
    port: str | None = None,
    *,
    wait_s: float = SLEEPER_WAIT_S,
    progress: Progress = QUIET,
) -> Pulled:
    """Fetch what the file lacks from one sensor."""
    # The file is read first, since a sensor that is left waiting goes back to its work.
    log = LogFile(Path(output), progress)
    (result,) = _add(log, [_fetch(log, port, wait_s, progress)])
    return result


def pull_several(
    output: StrPath,
    ports: Sequence[str],
    *,
    wait_s: float = SLEEPER_WAIT_S,
    progress_of: Callable[[str], Progress] = lambda port: QUIET,
) -> list[Attempt[Pulled]]:
    """Pull all the sensors at once, going on after a failure. The file is written once."""
    log = LogFile(Path(output))
    attempts = list(on_each(ports, lambda port: _fetch(log, port, wait_s, progress_of(port))))
    results = iter(_add(log, [each.result for each in attempts if each.result]))
    return [
        Attempt(each.port, next(results) if each.result else None, each.error) for each in attempts
    ]


def _fetch(log: LogFile, port: str | None, wait_s: float, progress: Progress) -> _Fetched:
    with connect(port, wait_s=wait_s, progress=progress) as connection:
        sensor = connection.hello.sensor
        report = read_report(connection)
        former = former_names(connection)
        start, end = report.status.log_start, report.status.log_end
        held = _held(log.rows, sensor)
        stored = _lacking(connection, start, end, held, progress)
    records = corrected(stored)
    hive, apiary = report.settings.hive, report.settings.apiary
    names = [plain_name(hive_of(record.sequence, former, hive)) for record in records]
    # The sensor does not remember the apiaries of its former hives, but the file may.
    known = {name: log.apiary_of(name) for name in set(names) - {plain_name(hive)}}
    apiaries = {name: each for name, each in known.items() if each is not None}
    rows = log_frame(records, hive, sensor, apiary).with_columns(
        hive=pl.Series(names, dtype=pl.Categorical),
        apiary=pl.Series(
            [apiaries.get(name, plain_name(apiary)) for name in names], dtype=pl.Categorical
        ),
    )
    # From the first contact on, this pull knows all that any earlier one did, and more.
    rows = rows.with_columns(
        (pl.col("kind") == "clock_set").cum_max().or_(start == 0).alias(REPAIRED)
    )
    old = set(held.select("sequence", "boot", "clock_s").rows())
    times = Counter(
        TimeQuality(record.time_quality).name.lower()
        for record in records
        if record.kind == RecordKind.LISTENED
        and (record.sequence, record.boot, record.clock_s) not in old
    )
    battery_mv = report.status.battery_mv or None
    return _Fetched(rows, Pulled(sensor, hive, log.path, 0, times.total(), dict(times), battery_mv))


def _held(log: pl.DataFrame, sensor: str) -> pl.DataFrame:
    """Return the file's rows of this sensor since it was last erased."""
    spellings = [name for name in log["sensor"].unique() if name.casefold() == sensor]
    rows = log.filter(log["sensor"].is_in(spellings)).select(
        "kind",
        "time_quality",
        "sequence",
        "boot",
        "clock_s",
        time_s=pl.col("time_utc").dt.epoch("s"),
    )
    contacts = rows.filter(kind="clock_set", time_quality="good").sort("time_s", "sequence")
    before_erasing = contacts.filter(pl.col("sequence") >= pl.col("sequence").shift(-1))
    if before_erasing.is_empty():
        return rows
    return rows.filter(pl.col("time_s") > before_erasing["time_s"][-1])


def _rows_by_sensor(log: pl.DataFrame) -> Counter[str]:
    counts: Counter[str] = Counter()
    for name, count in log["sensor"].value_counts().rows():
        counts[name.casefold()] += count
    return counts


def _lacking(
    connection: Connection, start: int, end: int, held: pl.DataFrame, progress: Progress
) -> list[Record]:
    """Fetch the log back to a contact that the file holds, before the first record that it lacks.

    Times are corrected from contact to contact, and every pull ends in one.
    """
    connection.speed_up()
    contacts = held.filter(kind="clock_set", time_quality="good")
    known = set(contacts.select("sequence", "boot", "clock_s", "time_s").rows())
    first = _first_lacking(connection, start, end, held["sequence"], progress)
    records: list[Record] = []
    for record in records_backwards(
        connection, start, end, lambda done: progress.advance("Reading the log", done, end - start)
    ):
        records.append(record)
        if (
            record.sequence < first
            and (record.sequence, record.boot, record.clock_s, record.time_s) in known
        ):
            if disputed_fit(records[::-1]):
                # The whole log is needed to tell which contact had the wrong time.
                known.clear()
            elif not needs_earlier_records(records[::-1]):
                break
    return records[::-1]


def _first_lacking(
    connection: Connection, start: int, end: int, held: pl.Series, progress: Progress
) -> int:
    """A gap in the file's numbers is a deleted row, or a slot that a power cut left empty."""
    numbers = held.filter(held.is_between(start, end - 1)).sort()
    for before, after in pairwise([start - 1, *numbers, end]):
        if after - before > 1:
            progress.stop_if_cancelled()
            if after == end or any(records_backwards(connection, before + 1, after)):
                return before + 1
    return end


def _add(log: LogFile, fetched: Sequence[_Fetched]) -> list[Pulled]:
    if not fetched:
        return []
    with locked(log.path):
        before = _rows_by_sensor(log.refresh())
        whole = log.add(pl.concat([each.rows for each in fetched], how="diagonal"))
    added, hives = _rows_by_sensor(whole) - before, summarise(whole)
    results = []
    for result in (each.result for each in fetched):
        heard = [hive for hive in hives if result.sensor in map(str.casefold, hive.sensors)]
        result = replace(result, new_records=added[result.sensor])
        if hive := max(heard, key=lambda hive: hive.span[1], default=None):
            state = hive.now.state.name.lower()
            result = replace(result, state=state, headline=hive.headline, advice=hive.advice)
        results.append(result)
    return results
