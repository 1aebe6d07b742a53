"""A record as a row of the log's CSV, and back from a table that a spreadsheet may have saved."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from enum import IntEnum, IntFlag
from functools import cache, cached_property, partial
from typing import Any, Final

from hivetone.errors import InputError
from hivetone.formats.messages import MicFault
from hivetone.formats.records import NO_LEVEL, Event, Record, RecordKind, TimeQuality
from hivetone.model.classes import LABELS
from hivetone.tables import Row, Table, column_name, text_cell

COUNT_COLUMNS: Final = tuple(f"{label}_s" for label in LABELS)
_LEVEL_COLUMNS: Final = tuple(
    f"{whose}{trait}_db"
    for whose in ("", "worker_", "calibrated_")
    for trait in ("level", "colour")
)
COLUMNS: Final = (
    *("hive", "sensor", "time_utc", "time_quality", "utc_offset_min", "kind"),
    *("heard_s", *COUNT_COLUMNS, "dropped_s", "faults", "events", "battery_mv"),
    *_LEVEL_COLUMNS,
    *("model", "setup", "sequence", "boot", "clock_s"),
)

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_U16, _U32 = 0xFFFF, 0xFFFF_FFFF
_EMPTY = frozenset(("", "NA", "N/A", "n/a", "NaN", "nan"))
"""Also as R and pandas write it."""
_NUMERIC_DATE = re.compile(r"(\d\d?)([./-]) ?(\d\d?)\2 ?\d\d(?:\d\d)?\b")


@dataclass(frozen=True, slots=True)
class Entry:
    hive: str
    sensor: str
    record: Record
    extra: Mapping[str, str] = field(default_factory=dict, compare=False)
    """The cells of columns that a user has added."""


def plain_name(name: str) -> str:
    """Spaces of other kinds or numbers, or another spelling of an accent, make no other hive."""
    return " ".join(unicodedata.normalize("NFC", name).split())


def _level_field(column: str) -> str:
    return column.replace("colour", "tilt") + "_q8"


def cells_of(entry: Entry) -> list[object]:
    """Return a cell for each of `COLUMNS`."""
    record = entry.record
    levels_q8 = (getattr(record, _level_field(column)) for column in _LEVEL_COLUMNS)
    return [
        text_cell(entry.hive),
        text_cell(entry.sensor),
        (_EPOCH + timedelta(seconds=record.time_s)).isoformat().replace("+00:00", "Z"),
        _name(TimeQuality, record.time_quality),
        record.utc_offset_min,
        _name(RecordKind, record.kind),
        sum(record.counts) + record.dropped_s,
        *record.counts,
        record.dropped_s,
        _flag_names(MicFault, record.faults),
        _flag_names(Event, record.events),
        record.battery_mv or "",
        *("" if level == NO_LEVEL else round(level / 256, 2) for level in levels_q8),
        # Without the 0x, a spreadsheet takes some ids for numbers and rounds them.
        f"0x{record.model_id_bits:016x}",
        record.setup,
        record.sequence,
        record.boot,
        record.clock_s,
    ]


@cache
def _name(kind: type[IntEnum] | type[IntFlag], value: int) -> str:
    """A value from later firmware has no name here, and keeps its number."""
    names = (name for name, member in kind.__members__.items() if member == value)
    return next(names, str(value)).lower()


@cache
def _flag_names(kind: type[IntFlag], value: int) -> str:
    return " ".join(_name(kind, 1 << bit) for bit in range(8) if value >> bit & 1)


def entries_of(table: Table) -> Iterator[Entry]:
    """A column that is missing, or a cell that is empty, leaves the record's default."""
    cells = _Cells(table)
    readers: dict[str, tuple[str, Callable[[Row, str], int]]] = {
        "time_quality": ("time_quality", partial(cells.named, TimeQuality)),
        "utc_offset_min": ("utc_offset_min", partial(cells.whole, -1440, 1440)),
        "kind": ("kind", partial(cells.named, RecordKind)),
        "faults": ("faults", partial(cells.flags, MicFault)),
        "events": ("events", partial(cells.flags, Event)),
        "model": ("model_id_bits", cells.model_id),
        **{name: (_level_field(name), cells.level_q8) for name in _LEVEL_COLUMNS},
        **{name: (name, partial(cells.whole, 0, _U32)) for name in ("sequence", "clock_s")},
        **{
            name: (name, partial(cells.whole, 0, _U16))
            for name in ("dropped_s", "battery_mv", "setup", "boot")
        },
    }
    # Most cells repeat an earlier one, so each spelling is read once.
    present: list[tuple[str, str, Callable[[Row, str], int], dict[str, int]]] = [
        (column, *readers[column], {}) for column in readers if column in table.columns
    ]
    extra_columns = [column for column in table.columns if column not in COLUMNS]
    for row in table.rows:
        values: dict[str, Any] = {}
        for column, name, read, known in present:
            if (text := row.cells[column]) not in _EMPTY:
                if text not in known:
                    known[text] = read(row, column)
                values[name] = known[text]
        time_s = cells.time_s(row, "time_utc")
        counts = tuple([cells.whole(0, _U16, row, column) for column in COUNT_COLUMNS])
        yield Entry(
            plain_name(row.cells.get("hive", "")),
            plain_name(row.cells.get("sensor", "")),
            Record(time_s=time_s, counts=counts, **values),
            {column: row.cells[column] for column in extra_columns},
        )


class _Cells:
    def __init__(self, table: Table) -> None:
        self._table = table

    def _wrong(self, row: Row, column: str, needed: str) -> InputError:
        return InputError(
            f"{self._table.where(row)}: {column} is {row.cells[column][:60]!r}, and {needed} is "
            "needed. Correct it, or remove the row."
        )

    def whole(self, least: int, most: int, row: Row, column: str) -> int:
        text = row.cells[column]
        plain = text.isdecimal() and len(text) < 12
        value = int(text) if plain else self._table.number(row, column)
        if not least <= value <= most or value % 1:
            raise self._wrong(row, column, f"a whole number from {least:,} to {most:,}")
        return int(value)

    def level_q8(self, row: Row, column: str) -> int:
        value = self._table.number(row, column)
        if abs(value) > 128:
            raise self._wrong(row, column, "a level from -128 to 128 dB")
        return max(-32767, min(32767, round(value * 256)))

    def model_id(self, row: Row, column: str) -> int:
        if not re.fullmatch(r"(?i)(?:0x)?[0-9a-f]{1,16}", row.cells[column]):
            raise self._wrong(row, column, "an id of 16 hexadecimal digits")
        return int(row.cells[column], 16)

    def named(self, kind: type[IntEnum], row: Row, column: str) -> int:
        return self._value(kind, column_name(row.cells[column]), row, column)

    def flags(self, kind: type[IntFlag], row: Row, column: str) -> int:
        value = 0
        for word in re.findall(r"\w+", row.cells[column]):
            value |= self._value(kind, word, row, column)
        return value

    def _value(self, kind: type[IntEnum] | type[IntFlag], word: str, row: Row, column: str) -> int:
        if word.upper() in kind.__members__:
            return int(kind[word.upper()])
        if re.fullmatch(r"\d{1,3}", word) and int(word) < 256:
            return int(word)
        raise self._wrong(row, column, f"one of {', '.join(kind.__members__).lower()}")

    def time_s(self, row: Row, column: str) -> int:
        text = row.cells[column]
        try:
            time = datetime.fromisoformat(text)
        except ValueError:
            time = self._respelled_time(row, column)
        time_s = round((time.replace(tzinfo=time.tzinfo or UTC) - _EPOCH).total_seconds())
        if ":" not in text or not 0 <= time_s <= _U32:
            raise self._wrong(row, column, "a time from 1970 to 2105, as in 2027-05-01T14:30:00Z")
        return time_s

    def _respelled_time(self, row: Row, column: str) -> datetime:
        from dateutil import parser

        text = row.cells[column]
        day_first = bool(_NUMERIC_DATE.match(text)) and self._day_comes_first
        try:
            # The parser fills in what a cell lacks, which two different defaults bring to light.
            time, check = (
                parser.parse(text[:80], default=default, dayfirst=day_first, tzinfos=_utc)
                for default in (datetime(2000, 1, 1), datetime(2004, 3, 2))
            )
            if time == check:
                return time
        except (ValueError, ArithmeticError):
            pass
        raise self._wrong(row, column, "a date and time such as 2027-05-01T14:30:00Z")

    @cached_property
    def _day_comes_first(self) -> bool:
        rows = self._table.rows
        dates = [
            (row, found) for row in rows if (found := _NUMERIC_DATE.match(row.cells["time_utc"]))
        ]
        day_first = any(int(date[1]) > 12 or date[2] == "." for _, date in dates)
        if day_first == any(int(date[3]) > 12 for _, date in dates):
            row = dates[0][0]
            raise InputError(
                f"{self._table.where(row)}: time_utc is {row.cells['time_utc']!r}, and the table "
                "does not show whether the day or the month comes first. Save dates as 2027-05-01."
            )
        return day_first


def _utc(name: str | None, offset_s: int | None) -> int:
    """Keep the parser from looking a zone's name up on this computer."""
    if name and offset_s is None:
        raise ValueError(name)
    return offset_s or 0
