"""A record's fields as users see them: the columns of the CSV, and the keys of an MQTT message.

`formats/hvt_fields.h` is rendered from this table. Apply it to `Record.without_body()`.
"""

from dataclasses import dataclass
from enum import Enum, IntEnum, IntFlag
from typing import Final

from hivetone.formats.messages import MicFault
from hivetone.formats.records import NO_LEVEL, Event, Record, RecordKind, TimeQuality


class Form(Enum):
    """How a stored number is shown."""

    WHOLE = "whole"
    WHOLE_OR_UNKNOWN = "whole_or_unknown"
    """Zero is unknown."""
    DECIBELS = "decibels"
    """Stored in steps of 1/256, and shown with two decimals. `NO_LEVEL` is unknown."""
    HERTZ = "hertz"
    """Stored in steps of 1/16, and shown with one decimal. Zero is unknown."""
    TIME = "time"
    """Unix time, shown as 2027-05-01T14:30:00Z."""
    MODEL_ID = "model_id"
    """0x and 16 digits. Without the 0x, a spreadsheet takes some ids for numbers."""
    WORD = "word"
    """The lower-case name of a member of the field's `words`, or the number if it has none."""
    FLAGS = "flags"
    """Such a word for each bit that is set, with spaces between them."""


UNKNOWN: Final = {Form.WHOLE_OR_UNKNOWN: 0, Form.DECIBELS: NO_LEVEL, Form.HERTZ: 0}
"""The stored number that is shown as an empty cell, or as null."""


@dataclass(frozen=True)
class Field:
    column: str
    form: Form
    member: str
    """Of `Record`. Empty for `heard_s`, which is the sum of `counts` and `dropped_s`."""
    index: int | None = None
    """The place in a member that is an array."""
    words: type[IntEnum] | type[IntFlag] | None = None

    def stored(self, record: Record) -> int:
        if not self.member:
            return sum(record.counts) + record.dropped_s
        value = getattr(record, self.member)
        return int(value if self.index is None else value[self.index])


RECORD_FIELDS: Final = (
    Field("time_utc", Form.TIME, "time_s"),
    Field("time_quality", Form.WORD, "time_quality", words=TimeQuality),
    Field("utc_offset_min", Form.WHOLE, "utc_offset_min"),
    Field("kind", Form.WORD, "kind", words=RecordKind),
    Field("heard_s", Form.WHOLE, ""),
    Field("worker_s", Form.WHOLE, "counts", 0),
    Field("drone_s", Form.WHOLE, "counts", 1),
    Field("other_s", Form.WHOLE, "counts", 2),
    Field("dropped_s", Form.WHOLE, "dropped_s"),
    Field("faults", Form.FLAGS, "faults", words=MicFault),
    Field("events", Form.FLAGS, "events", words=Event),
    Field("battery_mv", Form.WHOLE_OR_UNKNOWN, "battery_mv"),
    Field("level_db", Form.DECIBELS, "level_db_q8"),
    Field("colour_db", Form.DECIBELS, "tilt_db_q8"),
    Field("worker_level_db", Form.DECIBELS, "worker_level_db_q8"),
    Field("worker_colour_db", Form.DECIBELS, "worker_tilt_db_q8"),
    Field("calibrated_level_db", Form.DECIBELS, "calibrated_level_db_q8"),
    Field("calibrated_colour_db", Form.DECIBELS, "calibrated_tilt_db_q8"),
    Field("model", Form.MODEL_ID, "model_id_bits"),
    Field("setup", Form.WHOLE, "setup"),
    Field("sequence", Form.WHOLE, "sequence"),
    Field("boot", Form.WHOLE, "boot"),
    Field("clock_s", Form.WHOLE, "clock_s"),
    Field("worker_hz", Form.HERTZ, "worker_hz_q4"),
)
