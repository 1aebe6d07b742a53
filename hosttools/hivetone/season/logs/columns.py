"""The log's columns, with their types in a data frame and their spelling in the CSV."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum, IntFlag
from typing import Any, Final, Literal

import polars as pl

from hivetone.formats.messages import MicFault
from hivetone.formats.records import Event, RecordKind, TimeQuality
from hivetone.model.classes import LABELS

Form = Literal["text", "time", "choice", "flags", "whole", "optional", "decibels", "id"]

TIME: Final = pl.Datetime("ms", "UTC")
TIME_SPELLING: Final = "%Y-%m-%dT%H:%M:%SZ"
COUNT_COLUMNS: Final = tuple(f"{label}_s" for label in LABELS)
HEARD: Final = pl.sum_horizontal(*COUNT_COLUMNS, "dropped_s").alias("heard_s")


@dataclass(frozen=True)
class Column:
    name: str
    form: Form
    field: str = ""
    """The field of `Record` that it shows, if any."""
    index: int | None = None
    """Its place in that field, where the field is an array."""
    names: type[IntEnum] | type[IntFlag] | None = None
    limits: tuple[int, int] = (0, 0xFFFF)

    @property
    def dtype(self) -> pl.DataType:
        if self.form in ("whole", "optional"):
            return pl.Int32() if self.limits[1] < 1 << 31 else pl.Int64()
        return {"time": TIME, "decibels": pl.Float32()}.get(self.form, pl.Categorical())

    @property
    def default(self) -> object:
        """What an empty cell, or a missing column, stands for."""
        if self.form == "choice":
            return self.spell(TimeQuality.GOOD if self.names is TimeQuality else 0)
        return {"text": "", "flags": "", "whole": 0, "id": f"0x{0:016x}"}.get(self.form)

    def spell(self, number: int) -> str:
        """Return the cell for a stored choice, set of flags or id."""
        if self.names is None:
            # Without the 0x, a spreadsheet takes some ids for numbers and rounds them.
            return f"0x{number:016x}"
        bits = [1 << bit for bit in range(8) if number >> bit & 1]
        known = {int(member): name.lower() for name, member in self.names.__members__.items()}
        # A value from later firmware has no name here, and keeps its number.
        parts = bits if self.form == "flags" else [number]
        return " ".join(known.get(part, str(part)) for part in parts)

    def number(self, cell: str) -> int:
        """Undo `spell`. Raises ValueError for a word that is not known."""
        if self.names is None:
            if not re.fullmatch(r"(?i)(?:0x)?[0-9a-f]{1,16}", cell):
                raise ValueError(cell)
            return int(cell, 16)
        words = re.findall(r"\w+", cell.upper())
        number = 0
        for word in words if self.form == "flags" else ["_".join(words)]:
            number |= int(self.names.__members__.get(word, word))
        if number > 0xFF:
            raise ValueError(cell)
        return number


_U32 = (0, 0xFFFF_FFFF)
_LEVELS = [
    f"{whose}{measure}_db"
    for whose in ("", "worker_", "calibrated_")
    for measure in ("level", "colour")
]
COLUMNS: Final = {
    column.name: column
    for column in (
        Column("hive", "text"),
        Column("sensor", "text"),
        Column("time_utc", "time", "time_s", limits=_U32),
        Column("time_quality", "choice", "time_quality", names=TimeQuality),
        Column("utc_offset_min", "whole", "utc_offset_min", limits=(-1440, 1440)),
        Column("kind", "choice", "kind", names=RecordKind),
        Column("heard_s", "whole"),
        *(Column(name, "whole", "counts", index) for index, name in enumerate(COUNT_COLUMNS)),
        Column("dropped_s", "whole", "dropped_s"),
        Column("faults", "flags", "faults", names=MicFault),
        Column("events", "flags", "events", names=Event),
        Column("battery_mv", "optional", "battery_mv"),
        *(Column(name, "decibels", f"{name}_q8".replace("colour", "tilt")) for name in _LEVELS),
        Column("model", "id", "model_id_bits"),
        Column("setup", "whole", "setup"),
        Column("sequence", "whole", "sequence", limits=_U32),
        Column("boot", "whole", "boot"),
        Column("clock_s", "whole", "clock_s", limits=_U32),
        Column("apiary", "text"),
    )
}


def empty_log() -> pl.DataFrame:
    return pl.DataFrame(schema={name: column.dtype for name, column in COLUMNS.items()})


def plain_name(name: str) -> str:
    """Tidy a name, so that an extra space or a decomposed accent does not make a second hive."""
    return " ".join(unicodedata.normalize("NFC", name).split())


def recoded(cells: pl.Series, change: Callable[[Any], object], dtype: pl.DataType) -> pl.Series:
    """Apply a function once to each different value. Nulls stay."""
    values = cells.unique().drop_nulls()
    changed = pl.Series([change(value) for value in values], dtype=dtype)
    if values.is_empty():
        return pl.Series(cells.name, [], dtype).extend_constant(None, cells.len())
    if values.len() == 1 and not cells.has_nulls():
        return changed.new_from_index(0, cells.len()).alias(cells.name)
    return cells.replace_strict(values, changed, default=None, return_dtype=dtype)
