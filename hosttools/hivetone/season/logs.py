"""The log as a CSV file: one row a record, for any number of hives and sensors."""

import csv
import threading
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TextIO

from hivetone.errors import InputError
from hivetone.files import check_output, replacing
from hivetone.formats.records import TimeQuality
from hivetone.season.records import COLUMNS, COUNT_COLUMNS, Entry, cells_of, entries_of, plain_name
from hivetone.tables import Table, parse_table, read_table, read_text, text_cell

__all__ = ["Entry", "add_to_log", "check_log", "merged", "read_log"]

_NEEDED_TO_READ = ("time_utc", *COUNT_COLUMNS)
_NEEDED_TO_ADD = ("hive", "sensor", "sequence", "boot", "clock_s")
_TRUST = {
    TimeQuality.DOUBTFUL.value: 1,
    TimeQuality.ESTIMATED.value: 2,
    TimeQuality.GOOD.value: 3,
    TimeQuality.CORRECTED.value: 4,
}
# Several sensors are pulled at once, each by a thread, into one file.
_ADDING = threading.Lock()


def read_log(path: Path) -> list[Entry]:
    """Return each record once, in the order of hive, sensor and time."""
    return merged(entries_of(read_table(path, _NEEDED_TO_READ)))


def check_log(path: Path) -> None:
    """Refuse a path that `add_to_log` would refuse. Call it before any long work."""
    if table := _existing(path):
        merged(entries_of(table))


def add_to_log(path: Path, entries: Iterable[Entry]) -> int:
    """Merge entries into the file, atomically, and return how many of them it did not hold.

    A title above the header, and columns that a user has added, are kept.
    """
    with _ADDING:
        table = _existing(path)
        old = merged(entries_of(table)) if table else []
        new = merged([*old, *entries])
        extra_columns = [name for name in table.columns if name not in COLUMNS] if table else []
        # The mark makes Excel read accents in names as UTF-8.
        plain = all((entry.hive + entry.sensor).isascii() for entry in new)
        with (
            replacing(path) as scratch,
            scratch.open(
                "w", encoding="utf-8" if plain else "utf-8-sig", errors="replace", newline=""
            ) as file,
        ):
            _write(file, table.title if table else (), extra_columns, new)
    return len(new) - len(old)


def merged(entries: Iterable[Entry]) -> list[Entry]:
    """Keep the last entry of each record, under the hive's first name and with the surest time."""
    kept: dict[Hashable, Entry] = {}
    for entry in entries:
        identity = _identity(entry)
        if first := kept.get(identity):
            record = entry.record
            if _TRUST.get(record.time_quality, 0) < _TRUST.get(first.record.time_quality, 0):
                record = replace(
                    record, time_s=first.record.time_s, time_quality=first.record.time_quality
                )
            entry = Entry(first.hive or entry.hive, entry.sensor, record, first.extra)
        kept[identity] = entry
    return sorted(
        kept.values(),
        key=lambda entry: (entry.hive, entry.sensor, entry.record.time_s, entry.record.sequence),
    )


def _identity(entry: Entry) -> Hashable:
    record, sensor = entry.record, plain_name(entry.sensor).casefold()
    if not (record.sequence or record.boot or record.clock_s):
        return plain_name(entry.hive), sensor, record.time_s
    # A time may be corrected later, and an erased sensor starts its sequence again.
    return sensor, record.sequence, record.boot, record.clock_s, tuple(record.counts)


def _existing(path: Path) -> Table | None:
    if not path.is_file() or not path.stat().st_size:
        check_output(path, lambda _head: False)
        return None
    table = parse_table(path, read_text(path), _NEEDED_TO_READ)
    if table is None:
        raise InputError(f"{path} exists, and is not a log. Move it away or use another name.")
    if missing := [name for name in _NEEDED_TO_ADD if name not in table.columns]:
        raise InputError(
            f"{path} has no column {', '.join(missing)}, which is needed to tell new records "
            "from those that it holds. Use another name; `hivetone report` takes both files."
        )
    return table


def _write(
    file: TextIO, title: Sequence[str], extra_columns: Sequence[str], entries: Iterable[Entry]
) -> None:
    plain = csv.writer(file, lineterminator="\n")
    quoting = csv.writer(file, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    plain.writerows([line] for line in title)
    plain.writerow([*COLUMNS, *extra_columns])
    for entry in entries:
        extra = [_own_cell(entry.extra.get(name, "")) for name in extra_columns]
        # A spreadsheet that splits at semicolons or tabs must not find a formula inside a name.
        risky = not set(";\t\r").isdisjoint("".join([entry.hive, entry.sensor, *extra]))
        (quoting if risky else plain).writerow([*cells_of(entry), *extra])


def _own_cell(text: str) -> str:
    is_number = text.lstrip("+-").replace(".", "").replace(",", "").isdecimal()
    return text if is_number else text_cell(text)
