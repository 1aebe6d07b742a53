"""From records as a sensor stores them to the log's data frame, and back."""

from collections.abc import Iterable, Mapping
from functools import lru_cache, partial
from typing import Final

import numpy as np
import polars as pl
from numpy.typing import NDArray

from hivetone.formats.fields import RECORD_FIELDS, UNKNOWN, Field, Form
from hivetone.formats.records import (
    FIRST_VALUE_SLOT,
    MOST_OWN_CLASSES,
    MOST_VALUES,
    NO_LEVEL,
    NO_VALUE,
    Name,
    Record,
    RecordKind,
    Values,
    Wingbeats,
)
from hivetone.season.logs.columns import (
    COLUMNS,
    HEARD,
    TIME,
    class_column,
    numbered,
    plain_name,
    recoded,
    spelled,
    value_column,
)

RECORD_DTYPE: Final = np.dtype(
    [
        (name, f"<{'B' if wire.code == 's' else wire.code}", wire.count or ())
        for name, _, wire in Record.wire_fields
    ]
)

_STORED_FIELDS = [field for field in RECORD_FIELDS if field.member]
_STEPS = {Form.DECIBELS: (256, 2), Form.HERTZ: (16, 1)}
"""The stored steps in one unit, and the decimals that are shown."""
_BURSTS = (RecordKind.LISTENED, RecordKind.CONTROL)
_VALUE_SLOTS = range(FIRST_VALUE_SLOT, FIRST_VALUE_SLOT + MOST_VALUES)

_Cells = dict[str, dict[int, object]]
"""For each column, its few cells by their rows."""


def log_frame(
    records: Iterable[Record] | NDArray[np.void], hive: str, sensor: str, apiary: str = ""
) -> pl.DataFrame:
    """Return one sensor's records, given in the order of its log, as rows of the log."""
    if not isinstance(records, np.ndarray):
        records = np.frombuffer(b"".join(record.pack() for record in records), RECORD_DTYPE)
    is_burst = np.isin(records["kind"], _BURSTS)
    others = {int(row): Record.unpack(records[row].tobytes()) for row in np.flatnonzero(~is_burst)}
    plain = records.copy()
    plain[~is_burst] = np.frombuffer(
        b"".join(record.without_body().pack() for record in others.values()), RECORD_DTYPE
    )
    frame = pl.DataFrame(
        _shown(field, pl.Series(field.column, _member(plain, field).copy()))
        for field in _STORED_FIELDS
    )
    given = {"hive": plain_name(hive), "sensor": plain_name(sensor), "apiary": plain_name(apiary)}
    frame = frame.with_columns(
        pl.lit(given.get(name, column.default), column.dtype).alias(name)
        for name, column in COLUMNS.items()
        if name not in frame.columns
    ).select(*COLUMNS)
    return frame.with_columns(
        HEARD,
        *(_filled(frame, name, cells) for name, cells in _bodies(others).items()),
        *_own_counts(plain, is_burst, others),
    )


def stored_records(log: pl.DataFrame) -> NDArray[np.void]:
    """Return the rows as an array with the layout of `Record`, ready for the firmware's C.

    Only the fields of `RECORD_FIELDS` are filled in.
    """
    records = np.frombuffer(Record().pack(), RECORD_DTYPE).repeat(log.height)
    for field in _STORED_FIELDS:
        _member(records, field)[:] = _stored(field, log[field.column]).to_numpy()
    return records


def _member(records: NDArray[np.void], field: Field) -> NDArray[np.generic]:
    values = records[field.member]
    return values if field.index is None else values[:, field.index]


def _shown(field: Field, stored: pl.Series) -> pl.Series:
    dtype = COLUMNS[field.column].dtype
    if dtype == pl.Categorical:
        return recoded(stored, partial(spelled, field), dtype)
    if field.form == Form.TIME:
        return (stored.cast(pl.Int64) * 1000).cast(TIME)
    if field.form in UNKNOWN:
        stored = stored.replace(UNKNOWN[field.form], None)
    if field.form in _STEPS:
        steps, decimals = _STEPS[field.form]
        stored = (stored / steps).round(decimals)
    return stored.cast(dtype)


def _stored(field: Field, shown: pl.Series) -> pl.Series:
    if shown.dtype == pl.Categorical:
        return recoded(shown, partial(numbered, field), pl.UInt64())
    if field.form == Form.TIME:
        return shown.dt.epoch("s")
    if field.form in _STEPS:
        shown = (shown * _STEPS[field.form][0]).round()
    if field.form == Form.DECIBELS:
        shown = shown.clip(NO_LEVEL + 1, -NO_LEVEL - 1)
    return shown.fill_null(UNKNOWN.get(field.form, 0))


def _bodies(records: Mapping[int, Record]) -> _Cells:
    """Return what histograms, names and users' values add to their rows."""
    names = {row: each.body(Name) for row, each in records.items() if each.kind == RecordKind.NAME}
    # Values from before the first name of their slot, as in a log that has wrapped, take that name.
    slots = {name.slot: name.name for name in reversed(names.values())}
    cells: _Cells = {}
    for row, record in records.items():
        shown: dict[str, object] = {}
        if record.kind == RecordKind.NAME:
            slots[names[row].slot] = names[row].name
            shown = {"slot_name": plain_name(names[row].name)}
        elif record.kind == RecordKind.WINGBEATS:
            body = record.body(Wingbeats)
            pitch_hz = round(body.worker_hz_q4 / 16, 1) or None
            shown = {
                "worker_hz": pitch_hz,
                "histogram_s": body.heard_s,
                "wingbeats": body.seconds(),
            }
        elif record.kind == RecordKind.VALUES:
            for place, value in enumerate(record.body(Values).thousandths):
                if value != NO_VALUE:
                    shown[_value_columns(*map(slots.get, _VALUE_SLOTS))[place]] = value / 1000
        for column, cell in shown.items():
            cells.setdefault(column, {})[row] = cell
    return cells


@lru_cache
def _value_columns(*names: str | None) -> list[str]:
    """Names that differ only in letter case or signs, such as T+ and T-, get a column each."""
    columns: list[str] = []
    for number, name in enumerate(names, 1):
        column = value_column(name or f"value {number}")
        columns.append(f"{column}_{number}" if column in columns else column)
    return columns


def _filled(frame: pl.DataFrame, name: str, cells: Mapping[int, object]) -> pl.Expr:
    dtype = frame.schema.get(name, pl.Float64())
    given = pl.Series([None, *cells.values()], dtype=dtype)
    places = np.zeros(frame.height, np.uint32)
    places[list(cells)] = np.arange(1, len(cells) + 1)
    column = pl.lit(given.gather(places))
    return (column.fill_null(pl.col(name)) if name in frame.columns else column).alias(name)


def _own_counts(
    records: NDArray[np.void], is_burst: NDArray[np.bool_], others: Mapping[int, Record]
) -> Iterable[pl.Series]:
    """Yield a column for each of the models' own classes, empty where a model lacks the class."""
    models = records["model_id_bits"]
    names = {
        (int(model), slot): f"class {slot + 4}"
        for slot in range(MOST_OWN_CLASSES)
        for model in np.unique(models[records["own_counts"][:, slot] > 0])
    }
    for record in others.values():
        if record.kind == RecordKind.NAME and (name := record.body(Name)).slot < MOST_OWN_CLASSES:
            names[record.model_id_bits, name.slot] = name.name
    columns: dict[str, NDArray[np.int32]] = {}
    for (model, slot), class_name in names.items():
        column = columns.setdefault(class_column(class_name), np.full(len(records), -1, np.int32))
        rows = is_burst & (models == np.uint64(model))
        column[rows] = np.maximum(column[rows], 0) + records["own_counts"][rows, slot]
    return (pl.Series(name, seconds).replace(-1, None) for name, seconds in columns.items())
