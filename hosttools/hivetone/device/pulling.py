"""Adding a sensor's new records to a CSV file. The sensor's log is never erased."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from hivetone.device.status import read_report
from hivetone.formats.messages import Status
from hivetone.formats.records import Record, RecordKind, TimeQuality
from hivetone.link.connection import Connection, connect
from hivetone.link.ports import SLEEPER_WAIT_S
from hivetone.link.storage import records_backwards
from hivetone.progress import QUIET, Progress
from hivetone.season.hive_names import former_names, hive_of
from hivetone.season.logs import Entry, add_to_log, check_log, read_log
from hivetone.season.times import corrected

_Mark = tuple[int, int, int, int]


@dataclass(frozen=True)
class Pulled:
    sensor: str
    hive: str
    file: Path
    new_records: int
    bursts: int
    """Records of listening since the last pull into this file."""
    times: dict[str, int]
    """How many of those have a time of each quality."""


def pull(
    output: Path,
    port: str | None = None,
    *,
    wait_s: float = SLEEPER_WAIT_S,
    progress: Progress = QUIET,
) -> Pulled:
    # Before connecting, since a sensor that is left waiting goes back to its work.
    if output.is_file() and output.stat().st_size:
        known = read_log(output)
    else:
        check_log(output)
        known = []
    with connect(port, wait_s=wait_s, progress=progress) as connection:
        sensor = connection.hello.sensor
        marks = {
            _mark(entry.record)
            for entry in known
            if entry.record.kind == RecordKind.CLOCK_SET and entry.sensor.casefold() == sensor
        }
        report = read_report(connection)
        former = former_names(connection)
        records = corrected(_since(marks, connection, report.status, progress))
    hive = report.settings.hive
    entries = [Entry(hive_of(each.sequence, former, hive), sensor, each) for each in records]
    added = add_to_log(output, entries)
    times = Counter(
        TimeQuality(each.time_quality).name.lower()
        for each in records
        if each.kind == RecordKind.LISTENED
    )
    return Pulled(sensor, hive, output, added, times.total(), dict(times))


def _mark(record: Record) -> _Mark:
    # An erased sensor repeats its numbers, but not at the same time.
    return record.sequence, record.boot, record.clock_s, record.time_s


def _since(
    marks: set[_Mark], connection: Connection, status: Status, progress: Progress
) -> list[Record]:
    """Fetch the log back to a setting of the clock that the file holds, as each pull ends in."""
    start, end = status.log_start, status.log_end
    connection.speed_up()
    records = []
    for record in records_backwards(
        connection, start, end, lambda done: progress.advance("Reading the log", done, end - start)
    ):
        records.append(record)
        if _mark(record) in marks:
            break
    return records[::-1]
