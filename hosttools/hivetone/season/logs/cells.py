"""Giving a log's cells their types, also where a spreadsheet has spelled them its own way.

Cells in hivetone's spelling are converted a column at a time. Each other spelling is read once, in
Python, which also words the errors.
"""

import re
from collections.abc import Callable, Iterable
from datetime import UTC, datetime, timedelta
from functools import cached_property, partial
from pathlib import Path

import polars as pl

from hivetone.errors import InputError
from hivetone.season.logs.columns import (
    COLUMNS,
    HEARD,
    TIME_SPELLING,
    Column,
    plain_name,
    recoded,
)
from hivetone.season.logs.text import LINE, NEEDED
from hivetone.tables import Row, Table, plain_cell

# R and pandas write the last few.
_EMPTY = frozenset(("", "NA", "N/A", "n/a", "NaN", "nan", "<NA>"))
_NUMERIC_DATE = r"^\s*(\d\d?)([./-]) ?(\d\d?)[./-] ?\d\d(?:\d\d)?\b"
_MINUTES_AND_SECONDS = re.compile(r"(?<=\d):([0-5]\d)(?::([0-5]\d))?")
_ROWS_THAT_SHOW_THE_DECIMAL_MARK = 200


class CellReader:
    """`whole_file` gives the blocks again, for the one question that a block may not settle."""

    def __init__(self, path: Path, whole_file: Callable[[], Iterable[pl.DataFrame]]) -> None:
        self._path, self._whole_file = path, whole_file
        self._hours: dict[str, datetime] = {}

    def typed(self, block: pl.DataFrame) -> pl.DataFrame:
        present = [COLUMNS[name] for name in block.columns if name in COLUMNS and name != "heard_s"]
        usual = block.select(_in_usual_spelling(column) for column in present)
        self._block, self._sample = block, None
        log = pl.DataFrame(self._completed(each, usual[each.name]) for each in present)
        missing = [column for name, column in COLUMNS.items() if name not in log.columns]
        log = log.with_columns(
            pl.lit(column.default, column.dtype).alias(column.name) for column in missing
        )
        own = [name for name in block.columns if name not in COLUMNS and name != LINE]
        log = log.with_columns(HEARD, *(block[name].cast(pl.Categorical) for name in own))
        return log.select(*COLUMNS, *own).rechunk()

    def _completed(self, column: Column, usual: pl.Series) -> pl.Series:
        cells = self._block[column.name]
        read = partial(self._read, column)
        if column.dtype == pl.Categorical:
            return recoded(usual, read, column.dtype)
        unread = usual.is_null() & (cells.is_not_null() | (column.name in NEEDED))
        if unread.any():
            unusual = cells.fill_null("").filter(unread)
            usual = usual.scatter(unread.arg_true(), recoded(unusual, read, column.dtype))
        return usual if column.default is None else usual.fill_null(column.default)

    def _read(self, column: Column, cell: str) -> object:
        text = plain_cell(cell.strip())
        if column.form == "text":
            return plain_name(text)
        if text in _EMPTY and column.name not in NEEDED:
            return column.default
        try:
            return self._value(column, text)
        except _Needs as needs:
            line = self._block.filter(pl.col(column.name).fill_null("") == cell)[LINE][0]
            raise InputError(
                f"{self._path}, row {line}: {column.name} is {text[:60]!r}, and {needs} is "
                "needed. Correct it, or remove the row."
            ) from None

    def _value(self, column: Column, text: str) -> object:
        if column.form == "time":
            time = self._time(text)
            if ":" not in text or not 0 <= time.timestamp() <= column.limits[1]:
                raise _Needs("a time from 1970 to 2105, as in 2027-05-01T14:30:00Z")
            return datetime.fromtimestamp(round(time.timestamp()), UTC)
        if column.dtype == pl.Categorical:
            try:
                return column.spell(column.number(text))
            except ValueError:
                if column.names is None:
                    raise _Needs("an id of 16 hexadecimal digits") from None
                raise _Needs(f"one of {', '.join(column.names.__members__).lower()}") from None
        value = self._number(text)
        if column.form == "decibels":
            if abs(value) > 128:
                raise _Needs("a level from -128 to 128 dB")
            return value
        least, most = column.limits
        if not least <= value <= most or value % 1:
            raise _Needs(f"a whole number from {least:,} to {most:,}")
        return int(value) or column.default

    def _number(self, text: str) -> float:
        if self._sample is None:
            numeric = [name for name, each in COLUMNS.items() if each.dtype.is_numeric()]
            rows = self._block.select(name for name in numeric if name in self._block.columns)
            step = len(rows) // _ROWS_THAT_SHOW_THE_DECIMAL_MARK + 1
            sample = rows.gather_every(step).fill_null("").iter_rows(named=True)
            self._sample = Table(self._path, (), [Row(0, cells) for cells in sample])
        try:
            return self._sample.number(Row(0, {"": text}), "")
        except InputError:
            spelled = " without a thousands separator" if re.fullmatch(r"[\d.,]+", text) else ""
            raise _Needs(f"a number{spelled}") from None

    def _time(self, text: str) -> datetime:
        try:
            time = datetime.fromisoformat(text)
        except ValueError:
            # The general parser is slow, so it sees each hour only once.
            clock = _MINUTES_AND_SECONDS.search(text)
            minutes, seconds = map(int, clock.groups("0")) if clock else (0, 0)
            hour = _MINUTES_AND_SECONDS.sub(":00:00", text, count=1)
            if hour not in self._hours:
                self._hours[hour] = self._parsed(hour)
            time = self._hours[hour] + timedelta(minutes=minutes, seconds=seconds)
        return time.replace(tzinfo=time.tzinfo or UTC)

    def _parsed(self, text: str) -> datetime:
        from dateutil import parser

        day_first = bool(re.match(_NUMERIC_DATE, text)) and self._day_comes_first
        try:
            # The parser fills in what a cell lacks, which two different defaults bring to light.
            time, check = (
                parser.parse(text[:80], default=default, dayfirst=day_first, tzinfos=_utc)
                for default in (datetime(2000, 1, 1), datetime(2004, 3, 2))
            )
            if time == check and abs(time.utcoffset() or timedelta()) < timedelta(1):
                return time
        except (ValueError, ArithmeticError):
            pass
        raise _Needs("a date and time such as 2027-05-01T14:30:00Z")

    @cached_property
    def _day_comes_first(self) -> bool:
        dates = {
            date
            for block in self._whole_file()
            for date in block["time_utc"].str.extract_groups(_NUMERIC_DATE).struct.unnest().rows()
            if date[0]
        }
        day_first = any(int(first) > 12 or mark == "." for first, mark, _ in dates)
        if day_first == any(int(second) > 12 for *_, second in dates):
            raise _Needs(
                "the table does not show whether the day or the month comes first, so a date such "
                "as 2027-05-01"
            )
        return day_first


class _Needs(Exception):
    """Says what a cell should have held."""


def _in_usual_spelling(column: Column) -> pl.Expr:
    """Return the column's values, with null for each cell that needs a closer look."""
    cells = pl.col(column.name)
    least, most = column.limits
    if column.form == "time":
        value = cells.str.to_datetime(
            TIME_SPELLING, time_unit="ms", time_zone="UTC", strict=False, cache=False
        )
        return pl.when(value.dt.epoch("s").is_between(least, most)).then(value)
    if column.form == "decibels":
        value = cells.cast(column.dtype, strict=False)
        return pl.when(value.abs() <= 128).then(value)
    if column.dtype.is_integer():
        value = cells.cast(column.dtype, strict=False)
        return pl.when(value.is_between(least + (column.form == "optional"), most)).then(value)
    return cells.fill_null("")


def _utc(name: str | None, offset_s: int | None) -> int:
    """Keep the parser from looking a zone's name up on this computer."""
    if name and offset_s is None:
        raise ValueError(name)
    return offset_s or 0
