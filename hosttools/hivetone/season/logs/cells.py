"""Giving a log's cells their types, also where a spreadsheet has spelled them its own way.

Cells in hivetone's spelling are converted a column at a time. Each other spelling is read once, in
Python, which also words the errors.
"""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import cached_property, partial
from pathlib import Path

import polars as pl

from hivetone.errors import InputError
from hivetone.formats.records import WINGBEAT_BINS
from hivetone.season.dates import NUMERIC_DATE, day_comes_first, parse_time
from hivetone.season.logs.columns import (
    COLUMNS,
    HEARD,
    HISTOGRAM,
    TIME,
    TIME_SPELLING,
    Column,
    numbered,
    plain_name,
    recoded,
    spelled,
)
from hivetone.season.logs.merging import COMMENTS
from hivetone.season.logs.text import LINE, NEEDED
from hivetone.tables import Row, Table, plain_cell

# R and pandas write the last few.
_EMPTY = frozenset(("", "NA", "N/A", "n/a", "NaN", "nan", "<NA>"))
_MINUTES_AND_SECONDS = re.compile(r"(?<=\d):([0-5]\d)(?::([0-5]\d))?")
_ROWS_THAT_SHOW_THE_DECIMAL_MARK = 200
_BINS = rf"[0-9]{{1,6}}(?: [0-9]{{1,6}}){{{WINGBEAT_BINS - 1}}}"


class CellReader:
    """`whole_file` gives the blocks again, for the one question that a block may not settle."""

    def __init__(self, path: Path, whole_file: Callable[[], Iterable[pl.DataFrame]]) -> None:
        self._path, self._whole_file = path, whole_file
        self._sample: Table | None = None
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
        log = log.with_columns(
            HEARD,
            pl.col("battery_mv").replace(0, None),
            *(block[name].cast(pl.Categorical) for name in own),
        )
        return log.select(*COLUMNS, *own).rechunk()

    def _completed(self, column: Column, usual: pl.Series) -> pl.Series:
        cells = self._block[column.name]
        read = partial(self._read, column)
        if column.dtype == pl.Categorical:
            return recoded(usual, read, column.dtype)
        unread = usual.is_null() & (cells.is_not_null() | (column.name in NEEDED))
        if unread.any():
            unusual = pl.select(pl.when(unread).then(cells.fill_null(""))).to_series()
            usual = usual.zip_with(~unread, recoded(unusual, read, column.dtype))
        return usual if column.default is None else usual.fill_null(column.default)

    def _read(self, column: Column, cell: str) -> object:
        text = plain_cell(cell.strip())
        if column.is_name:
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
        if column.dtype == TIME:
            time = self._time(text)
            if ":" not in text or not 0 <= time.timestamp() <= column.limits[1]:
                raise _Needs("a time from 1970 to 2105, as in 2027-05-01T14:30:00Z")
            return datetime.fromtimestamp(round(time.timestamp()), UTC)
        if column.dtype == HISTOGRAM:
            if not re.fullmatch(_BINS, " ".join(text.split())):
                raise _Needs(f"a row of {WINGBEAT_BINS} whole numbers")
            return [int(count) for count in text.split()]
        if column.dtype == pl.Categorical and (field := column.field):
            try:
                return spelled(field, numbered(field, text))
            except ValueError:
                if field.words is None:
                    raise _Needs("an id of 16 hexadecimal digits") from None
                raise _Needs(f"one of {', '.join(field.words.__members__).lower()}") from None
        value = self._number(text)
        least, most = column.limits
        if column.dtype.is_float():
            if not least <= value <= most:
                raise _Needs(f"a number from {least:,} to {most:,}")
            return value
        if not least <= value <= most or value % 1:
            raise _Needs(f"a whole number from {least:,} to {most:,}")
        return int(value)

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
        day_first = self._day_comes_first if re.match(NUMERIC_DATE, text) else False
        if day_first is None:
            raise _Needs(
                "the table does not show whether the day or the month comes first, so a date such "
                "as 2027-05-01"
            )
        if time := parse_time(text, day_first):
            return time
        raise _Needs("a date and time such as 2027-05-01T14:30:00Z")

    @cached_property
    def _day_comes_first(self) -> bool | None:
        dates = (block["time_utc"].str.extract(NUMERIC_DATE) for block in self._whole_file())
        return day_comes_first({date for each in dates for date in each.unique().drop_nulls()})


def with_numbers(log: pl.DataFrame) -> pl.DataFrame:
    """Give a number type to each further column that holds only numbers, such as `hornet_s`."""
    for name in [name for name in log.columns if name not in COLUMNS and name != COMMENTS]:
        with suppress(ValueError):
            numbers = recoded(log[name], _plain_number, pl.Float64())
            is_whole = (numbers % 1 == 0).all() and (numbers.abs() < 1 << 31).all()
            log = log.with_columns(numbers.cast(pl.Int32) if is_whole else numbers)
    return log


def _plain_number(cell: str) -> float | None:
    return None if cell.strip() in _EMPTY else float(cell.replace(",", "."))


class _Needs(Exception):
    """Says what a cell should have held."""


def _in_usual_spelling(column: Column) -> pl.Expr:
    """Return the column's values, with null for each cell that needs a closer look."""
    cells = pl.col(column.name)
    least, most = column.limits
    if column.dtype == TIME:
        value = cells.str.to_datetime(
            TIME_SPELLING, time_unit="ms", time_zone="UTC", strict=False, cache=False
        )
        return pl.when(value.dt.epoch("s").is_between(least, most)).then(value)
    if column.dtype == HISTOGRAM:
        return pl.when(cells.str.contains(f"^{_BINS}$")).then(cells).str.split(" ").cast(HISTOGRAM)
    if column.dtype.is_numeric():
        value = cells.cast(column.dtype, strict=False)
        return pl.when(value.is_between(least, most)).then(value)
    return cells.fill_null("").cast(pl.Categorical)
