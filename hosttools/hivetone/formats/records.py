"""The log's records. Each has 64 bytes, of which the first 32 and the CRC are common to all kinds.

Records stay in sensors for years. A later version may add kinds and flags; it never moves a field.
"""

import zlib
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from enum import IntEnum, IntFlag
from typing import Annotated, Final, Self, TypeVar

from hivetone.formats.layout import I16, I32, U8, U16, U32, U64, Flag, Layout, Wire

RECORD_VERSION: Final = 1
RECORD_BYTES: Final = 64
NO_LEVEL: Final = -32768
"""In a field of decibels that nothing was measured for."""
MOST_OWN_CLASSES: Final = 5
"""Those that a model has beside worker, drone and other."""
MOST_VALUES: Final = 6
FIRST_VALUE_SLOT: Final = 8
NO_VALUE: Final = -2147483647
NAME_BYTES: Final = 27
WINGBEAT_BINS: Final = 23
WINGBEAT_LOWEST_HZ: Final = 88
"""Where the first bin begins. Each bin is a semitone wide."""

_Body = TypeVar("_Body", bound=Layout)
_CRC_OFFSET = RECORD_BYTES - 4


class RecordKind(IntEnum):
    LISTENED = 0
    """A burst of listening."""
    CLOCK_SET = 1
    """`time_s` is the time that was given, at `clock_s`. Its body is a `ClockSet`.

    With the quality `DOUBTFUL`, the sensor's clock contradicted that time, and did not take it.
    """
    NOTE = 2
    """Only its events and battery matter. Nothing is counted."""
    CONTROL = 3
    """A short burst in the morning, when no drone flies. It has the fields of `LISTENED`."""
    WINGBEATS = 4
    """Its body is a `Wingbeats`, and its times are those of the last burst that it covers."""
    NAME = 5
    """Its body is a `Name`."""
    VALUES = 6
    """Its body is a `Values`."""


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
    """Listening was spread over the whole day, because the time was uncertain."""
    CRASH = 16
    WATCHDOG = 32
    """The firmware hung, and the watchdog restarted it."""
    RENAMED = 64
    """The hive's name was changed, so the sensor may now be at another colony."""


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
    """Seconds of each class: worker, drone and other."""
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
    own_counts: Annotated[tuple[int, ...], Wire("B", MOST_OWN_CLASSES)] = (0,) * MOST_OWN_CLASSES
    """The part of the other seconds that each of the model's own classes got."""
    worker_hz_q4: U16 = 0
    """The workers' pitch that the seconds were classified with. Zero until it is found."""
    crc: U32 = 0
    """zlib's CRC-32 of all the bytes before it."""

    def sealed(self) -> Self:
        return replace(self, crc=zlib.crc32(self.pack()[:_CRC_OFFSET]))

    @property
    def is_burst(self) -> bool:
        return self.kind in (RecordKind.LISTENED, RecordKind.CONTROL)

    def body(self, layout: type[_Body]) -> _Body:
        """Read what a kind keeps in place of a burst's fields. A body ends where the CRC begins."""
        return layout.unpack(self.pack(), _CRC_OFFSET - layout.size())

    def with_body(self, body: Layout) -> Self:
        packed = self.pack()
        return self.unpack(packed[: _CRC_OFFSET - body.size()] + body.pack() + packed[_CRC_OFFSET:])

    def without_body(self) -> Self:
        """Return a record whose every field means what its name says, whatever its kind."""
        if self.is_burst:
            return self
        if self.kind in (RecordKind.CLOCK_SET, RecordKind.NOTE):
            return replace(self, own_counts=(0,) * MOST_OWN_CLASSES, worker_hz_q4=0)
        return self.unpack(self.pack()[:32] + Record().pack()[32:])


@dataclass(frozen=True)
class ClockSet(Layout):
    slow_ppm: I32
    uncertainty_ppm: U16
    """These two are the `Drift` that the sensor went on with."""
    confirmed: Flag = False
    """The sensor's clock contradicted this time, and a person vouched for it."""


@dataclass(frozen=True)
class Wingbeats(Layout):
    """A histogram of the flights in up to an hour of bursts."""

    worker_hz_q4: U16
    """The workers' pitch at its end. Zero until it is found."""
    heard_s: U16
    seconds_per_count: U8
    """One, unless a bin would otherwise overflow."""
    bins: Annotated[tuple[int, ...], Wire("B", WINGBEAT_BINS)]
    """Counts of the seconds with a flight at each pitch. A second may be in several bins."""

    def seconds(self) -> list[int]:
        return [count * self.seconds_per_count for count in self.bins]


@dataclass(frozen=True)
class Name(Layout):
    """Holds for the records that follow. It is repeated every day, and after each `CLOCK_SET`."""

    slot: U8
    """A place in `own_counts` under this record's model, or `FIRST_VALUE_SLOT` plus one in
    `Values`."""
    name: Annotated[str, Wire("s", NAME_BYTES)]


@dataclass(frozen=True)
class Values(Layout):
    """What the user's own code measured."""

    spare: U32 = 0
    thousandths: Annotated[tuple[int, ...], Wire("i", MOST_VALUES)] = (NO_VALUE,) * MOST_VALUES


def wingbeat_edges_hz() -> list[float]:
    """Return where each bin of `Wingbeats` begins, and where the last one ends."""
    return [WINGBEAT_LOWEST_HZ * 2 ** (edge / 12) for edge in range(WINGBEAT_BINS + 1)]


def utc_text(time_s: float) -> str:
    """Spell a Unix time as a sensor's results give it."""
    return f"{datetime.fromtimestamp(time_s, UTC):%Y-%m-%dT%H:%M:%SZ}"
