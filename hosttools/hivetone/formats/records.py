"""The log's fixed record.

Records stay in sensors for years. A later version may give a meaning to spare bytes, kinds and
flags; it never moves a field.
"""

import zlib
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from enum import IntEnum, IntFlag
from typing import Annotated, Final, Self

from hivetone.formats.layout import I16, U16, U32, U64, Layout, Wire

RECORD_VERSION: Final = 1
RECORD_BYTES: Final = 64
NO_LEVEL: Final = -32768
"""In a field of decibels that nothing was measured for."""


class RecordKind(IntEnum):
    LISTENED = 0
    CLOCK_SET = 1
    """`time_s` is the time that was given, at `clock_s`. Nothing is counted."""
    NOTE = 2
    """Only its events and battery matter. Nothing is counted."""


class TimeQuality(IntEnum):
    LOST = 0
    """Not set since a reset. Time runs on from the last record's, so it is too early."""
    DOUBTFUL = 1
    """Set, but it may have drifted by hours since."""
    GOOD = 2
    CORRECTED = 3
    """Worked out afterwards, from a later setting of the clock. Never stored on a sensor."""
    ESTIMATED = 4
    """Worked out afterwards across a reset, so it is less sure. Never stored on a sensor."""


class Event(IntFlag):
    RESET = 1
    """The first record after power-on or RESET."""
    BROWN_OUT = 2
    LOW_BATTERY = 4
    ROUND_THE_CLOCK = 8
    """Listening was spread over the whole day, because the time was in doubt."""


@dataclass(frozen=True)
class Record(Layout):
    version: Annotated[int, Wire("B")] = RECORD_VERSION
    kind: Annotated[int, Wire("B")] = RecordKind.LISTENED
    time_quality: Annotated[int, Wire("B")] = TimeQuality.GOOD
    events: Annotated[int, Wire("B")] = 0
    sequence: U32 = 0
    """One more than that of the record before it."""
    time_s: U32 = 0
    """When listening began, in Unix time, as well as the sensor knew."""
    clock_s: U32 = 0
    """The same moment by the sensor's own clock: never corrected, and restarted with `boot`."""
    model_id_bits: U64 = 0
    boot: U16 = 0
    """Counts the times that the clock restarted. Waking from sleep is not one."""
    utc_offset_min: I16 = 0
    setup: U16 = 0
    """A hash of the calibration and the listening hours, and of nothing else."""
    battery_mv: U16 = 0
    """Zero where it is unknown."""
    counts: Annotated[tuple[int, ...], Wire("H", 3)] = (0, 0, 0)
    """Seconds of each class, in the order of `LABELS`."""
    dropped_s: U16 = 0
    """Seconds with a fault, which are in no class. With `counts`, they are the seconds heard."""
    level_db_q8: I16 = NO_LEVEL
    """The mean over the counted seconds of the mean band."""
    tilt_db_q8: I16 = NO_LEVEL
    """The mean over the counted seconds of the top third of the bands less the bottom third."""
    worker_level_db_q8: I16 = NO_LEVEL
    """As `level_db_q8`, over the worker seconds alone."""
    worker_tilt_db_q8: I16 = NO_LEVEL
    calibrated_level_db_q8: I16 = NO_LEVEL
    """What `worker_level_db_q8` was when the sensor was calibrated."""
    calibrated_tilt_db_q8: I16 = NO_LEVEL
    faults: Annotated[int, Wire("B")] = 0
    """Every `MicFault` of the dropped seconds."""
    spare: Annotated[bytes, Wire("s", 7)] = bytes(7)
    crc: U32 = 0
    """zlib's CRC-32 of all the bytes before it."""

    def sealed(self) -> Self:
        return replace(self, crc=zlib.crc32(self.pack()[:-4]))


def utc_text(time_s: float) -> str:
    """Spell a Unix time as a sensor's results give it."""
    return f"{datetime.fromtimestamp(time_s, UTC):%Y-%m-%dT%H:%M:%SZ}"
