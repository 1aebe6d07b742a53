"""From records as a sensor stores them to the log's data frame, and back."""

from collections.abc import Iterable
from typing import Final

import numpy as np
import polars as pl
from numpy.typing import NDArray

from hivetone.formats.records import NO_LEVEL, Record
from hivetone.season.logs.columns import COLUMNS, HEARD, TIME, Column, plain_name, recoded

RECORD_DTYPE: Final = np.dtype(
    [
        (name, f"<{'B' if wire.code == 's' else wire.code}", wire.count or ())
        for name, _, wire in Record.wire_fields
    ]
)


def log_frame(
    records: Iterable[Record] | NDArray[np.void], hive: str, sensor: str, apiary: str = ""
) -> pl.DataFrame:
    """Return one sensor's records as rows of the log."""
    if not isinstance(records, np.ndarray):
        records = np.frombuffer(b"".join(record.pack() for record in records), RECORD_DTYPE)
    frame = pl.DataFrame(
        _shown(column, pl.Series(column.name, _field(records, column).copy()))
        for column in COLUMNS.values()
        if column.field
    )
    names = {"hive": hive, "sensor": sensor, "apiary": apiary}
    texts = {name: pl.lit(plain_name(text), pl.Categorical) for name, text in names.items()}
    return frame.with_columns(HEARD, **texts).select(*COLUMNS)


def stored_records(log: pl.DataFrame) -> NDArray[np.void]:
    """Return the rows as an array with the layout of `Record`, ready for the firmware's C."""
    records = np.frombuffer(Record().pack(), RECORD_DTYPE).repeat(log.height)
    for column in COLUMNS.values():
        if column.field:
            _field(records, column)[:] = _stored(column, log[column.name]).to_numpy()
    return records


def _field(records: NDArray[np.void], column: Column) -> NDArray[np.generic]:
    values = records[column.field]
    return values if column.index is None else values[:, column.index]


def _shown(column: Column, stored: pl.Series) -> pl.Series:
    match column.form:
        case "time":
            return (stored.cast(pl.Int64) * 1000).cast(TIME)
        case "decibels":
            return (stored.replace(NO_LEVEL, None) / 256).round(2).cast(column.dtype)
        case "optional":
            return stored.replace(0, None).cast(column.dtype)
        case "whole":
            return stored.cast(column.dtype)
    return recoded(stored, column.spell, column.dtype)


def _stored(column: Column, shown: pl.Series) -> pl.Series:
    match column.form:
        case "time":
            return shown.dt.epoch("s")
        case "decibels":
            return (shown * 256).round().clip(NO_LEVEL + 1, -NO_LEVEL - 1).fill_null(NO_LEVEL)
        case "optional" | "whole":
            return shown.fill_null(0)
    return recoded(shown, column.number, pl.UInt64())
