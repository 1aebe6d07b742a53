"""The log's columns, with their types in a data frame and their spelling in the CSV."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Final

import polars as pl

from hivetone.formats.fields import RECORD_FIELDS, Field, Form
from hivetone.formats.records import Record
from hivetone.tables import column_name

TIME: Final = pl.Datetime("ms", "UTC")
TIME_SPELLING: Final = "%Y-%m-%dT%H:%M:%SZ"
HISTOGRAM: Final = pl.List(pl.Int32)
COUNT_COLUMNS: Final = tuple(field.column for field in RECORD_FIELDS if field.member == "counts")
HEARD: Final = pl.sum_horizontal(*COUNT_COLUMNS, "dropped_s").alias("heard_s")
LOCAL_TIME_S: Final = (pl.col("time_utc").dt.epoch("s") + 60 * pl.col("utc_offset_min")).clip(0)


@dataclass(frozen=True)
class Column:
    name: str
    dtype: pl.DataType
    default: object = None
    """What an empty cell, or a missing column, stands for."""
    limits: tuple[int, int] = (0, 0xFFFF)
    field: Field | None = None
    """None for a column that is no field of a stored record."""

    @property
    def is_name(self) -> bool:
        return self.field is None and self.dtype == pl.Categorical


def spelled(field: Field, number: int) -> str:
    """Return the cell for a stored word, set of flags or model id."""
    if field.words is None:
        return f"0x{number:016x}"
    known = {int(member): name.lower() for name, member in field.words.__members__.items()}
    bits = [1 << bit for bit in range(8) if number >> bit & 1]
    # A value from later firmware has no name here, and keeps its number.
    parts = bits if field.form == Form.FLAGS else [number]
    return " ".join(known.get(part, str(part)) for part in parts)


def numbered(field: Field, cell: str) -> int:
    """Undo `spelled`. Raises ValueError for a word that is not known."""
    if field.words is None:
        if not re.fullmatch(r"(?i)(?:0x)?[0-9a-f]{1,16}", cell):
            raise ValueError(cell)
        return int(cell, 16)
    words = re.findall(r"\w+", cell.upper())
    number = 0
    for word in words if field.form == Form.FLAGS else ["_".join(words)]:
        number |= int(field.words.__members__.get(word, word))
    if number > 0xFF:
        raise ValueError(cell)
    return number


def _column_of(field: Field) -> Column:
    code = next((wire.code for name, _, wire in Record.wire_fields if name == field.member), "H")
    # The only signed whole number is the offset from UTC, in minutes.
    limits = {"I": (0, 0xFFFF_FFFF), "h": (-1440, 1440)}.get(code, (0, 0xFFFF))
    match field.form:
        case Form.TIME:
            return Column(field.column, TIME, None, limits, field)
        case Form.DECIBELS:
            return Column(field.column, pl.Float32(), None, (-128, 128), field)
        case Form.HERTZ:
            return Column(field.column, pl.Float32(), None, (0, 4095), field)
        case Form.WHOLE | Form.WHOLE_OR_UNKNOWN:
            dtype = pl.Int64() if code == "I" else pl.Int32()
            return Column(
                field.column, dtype, 0 if field.form == Form.WHOLE else None, limits, field
            )
    default = spelled(field, field.stored(Record()))
    return Column(field.column, pl.Categorical(), default, limits, field)


COLUMNS: Final = {
    column.name: column
    for column in (
        *(Column(name, pl.Categorical(), "") for name in ("hive", "sensor")),
        *map(_column_of, RECORD_FIELDS),
        *(Column(name, pl.Categorical(), "") for name in ("apiary", "recording_id", "slot_name")),
        Column("histogram_s", pl.Int32()),
        Column("wingbeats", HISTOGRAM),
    )
}


def empty_log() -> pl.DataFrame:
    return pl.DataFrame(schema={name: column.dtype for name, column in COLUMNS.items()})


def class_column(name: str) -> str:
    """Return the column for the seconds of one of a model's own classes, such as `hornet_s`."""
    column = f"{_column_word(name)}_s"
    return column.removesuffix("s") + "class_s" if column in COLUMNS else column


def value_column(name: str) -> str:
    """Return the column for a value that a user's code on the sensor measures."""
    column = _column_word(name)
    return f"{column}_value" if column in COLUMNS or column.endswith("_s") else column


def _column_word(name: str) -> str:
    return column_name(name) or f"x{name.encode().hex()}"


def plain_name(name: str) -> str:
    """Tidy a name, so that an extra space or a decomposed accent does not make a second hive."""
    return " ".join(re.sub(r"[\x00-\x1f\ufeff]", " ", unicodedata.normalize("NFC", name)).split())


def recoded(cells: pl.Series, change: Callable[[Any], object], dtype: pl.DataType) -> pl.Series:
    """Apply a function once to each different value. Nulls stay."""
    values = cells.unique().drop_nulls()
    results = [change(value) for value in values]
    if dtype == pl.Categorical and results and results == values.to_list():
        return cells.cast(dtype)
    changed = pl.Series(results, dtype=dtype)
    if values.is_empty():
        return pl.Series(cells.name, [], dtype).extend_constant(None, cells.len())
    if values.len() == 1 and not cells.has_nulls():
        return changed.new_from_index(0, cells.len()).alias(cells.name)
    return cells.replace_strict(values, changed, default=None, return_dtype=dtype)
