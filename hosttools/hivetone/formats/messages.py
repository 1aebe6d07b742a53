"""The serial protocol's messages.

The host asks and the device answers. Every request may be repeated without harm.
"""

from dataclasses import dataclass
from enum import IntEnum, IntFlag
from typing import Annotated, Final

from hivetone.formats.layout import I16, I32, I64, U8, U16, U32, U64, Flag, Layout, Wire

PROTOCOL_VERSION: Final = 2
MAX_REQUEST_BYTES: Final = 1024
MAX_PIECE_BYTES: Final = 2048
"""The most that one reply carries of something longer."""
SAMPLE_BYTES: Final = 3
START_BAUD: Final = 115_200
MAX_BAUD: Final = 921_600
HOST_SILENCE_MS: Final = 2000
"""After this long without a valid frame, the device goes back to `START_BAUD`."""
LONGEST_NAP_MS: Final = 60_000


class Message(IntEnum):
    """Request -> reply."""

    HELLO = 1
    """-> `Hello`"""
    GOODBYE = 2
    """The device goes back to `START_BAUD` and to its own work."""
    SET_BAUD = 3
    """`Baud`. The reply still comes at the old rate."""
    ECHO = 4
    """any bytes -> the same"""
    CHECKSUMS = 5
    """-> `Checksums`"""
    CLIP_AUDIO = 6
    """`ClipPosition` and samples -> `ClipPosition` of the first sample still needed"""
    CLIP_RESULT = 7
    """`ClipQuery` -> a piece of: `ClipResult`, features (Q16), wingbeat (Q15), bands (Q7)"""
    STATUS = 8
    """-> `Status`, the `Settings` in use, and the index's `Verdict`"""
    METER = 9
    """`Run` -> `Meter`"""
    RECORD = 10
    """`RecordPosition` -> the recorded bytes from there on, if any"""
    SET_CLOCK = 11
    """`Time` -> `TimeAnswer`"""
    GET_VALUE = 12
    """`ValueKey` -> the stored bytes, if any. Refused for a secret."""
    PUT_VALUE = 13
    """`ValueKey` and the bytes to store. None remove the key."""
    READ_LOG = 14
    """`LogSpan` -> those of its records that are whole"""
    UPLINK = 15
    """A `Run` to start an attempt, or nothing -> `UplinkStatus`; nothing if there is no uplink"""
    MODEL_INFO = 24
    """-> `ModelInfo`, and a `ModelClass` for each class"""
    MODEL_DATA = 25
    """`ModelPosition` and bytes of a model -> `ModelPosition` of the first byte still needed"""
    MODEL_COMMIT = 26
    """`ModelPosition` of the model's end -> `ModelCommitted`"""
    RESOURCES = 27
    """-> `Resources`"""
    READ_CORE_DUMP = 32
    """`DumpSpan` -> those bytes of the core dump's partition; nothing if it lacks them"""
    TEST_FLASH = 33
    """-> `FlashTest`"""
    NAP = 34
    """A `Nap` to take once the host has left, or nothing -> `NapReport`"""


class Outcome(IntEnum):
    REQUEST = 0
    """Marks a frame from the host, so that a line that echoes is not taken for a device."""
    DONE = 1
    UNKNOWN_MESSAGE = 2
    MALFORMED = 3
    NOT_READY = 4
    NO_MEMORY = 5
    FLASH_FAILED = 6


class MicFault(IntFlag):
    NO_DATA = 1
    """The driver delivers no buffers."""
    DEAD = 2
    """The samples do not vary."""
    CLIPPING = 4
    WRONG_RATE = 8
    OVERRUN = 16


class Slot(IntEnum):
    LEFT = 0
    RIGHT = 1
    NONE = 2


class TakeMark(IntFlag):
    """The sample that follows each recorded second."""

    SPOILED = 1
    AFTER_GAP = 2


@dataclass(frozen=True)
class FrameHeader(Layout):
    message: U8
    outcome: U8
    tag: U16
    """Chosen by the host, and repeated in the reply."""


@dataclass(frozen=True)
class Hello(Layout):
    protocol: U16
    """First in every version of the protocol."""
    model_id_bits: U64
    unique_id: Annotated[bytes, Wire("s", 6)]
    sample_rate: U32
    buffer_bytes: U32
    """The most that the host may have on its way, unanswered."""
    has_baud: Flag
    firmware: Annotated[str, Wire("s", 16)]
    board: Annotated[str, Wire("s", 32)]
    microphone: Annotated[str, Wire("s", 32)]

    @property
    def sensor(self) -> str:
        """With colons, or a spreadsheet would take some ids for numbers and round them."""
        return self.unique_id.hex(":")

    @property
    def model_id(self) -> str:
        return f"{self.model_id_bits:016x}"


@dataclass(frozen=True)
class Baud(Layout):
    baud: U32


@dataclass(frozen=True)
class Checksums(Layout):
    stages: Annotated[tuple[int, ...], Wire("I", 5)]


@dataclass(frozen=True)
class Resources(Layout):
    """A figure is zero where the board cannot measure it."""

    source_hash: Annotated[str, Wire("s", 17)]
    cycles_per_us: U32
    stack_free_bytes: U32
    lowest_free_heap_bytes: U32


@dataclass(frozen=True)
class ClipPosition(Layout):
    clip: U32
    """A number that the device has not just seen starts a clip."""
    offset: U32


@dataclass(frozen=True)
class ClipQuery(Layout):
    clip: U32
    offset: U32
    """In bytes."""
    worker_hz_q4: U32
    """The workers' pitch to decide with, or 0 for the model's own. A clip's first query counts."""


@dataclass(frozen=True)
class ClipResult(Layout):
    frames: U32
    cycles: U32
    """Those that the classifier spent on the clip."""
    output: U8
    """The class's place among the model's classes."""
    label: U8
    """Its place among the log's three counts."""
    own_index: I16
    """Its place among the user's own classes, or -1."""
    error_q32: U64
    scores_q16: Annotated[tuple[int, ...], Wire("i", 8)]
    level_db_q8: I16
    tilt_db_q8: I16
    lowest_sample: I32
    highest_sample: I32


@dataclass(frozen=True)
class Status(Layout):
    uptime_ms: U64
    counts: Annotated[tuple[int, ...], Wire("I", 3)]
    """Seconds of each class since the boot."""
    dropped_seconds: U32
    faults: Annotated[MicFault, Wire("B")]
    """Those of the latest second."""
    slot: Annotated[Slot, Wire("B")]
    label: U8
    level_db_q8: I16
    tilt_db_q8: I16
    """These three are of the latest second that was counted while a host talked."""
    time_ms: U64
    time_quality: U8
    slow_ppm: I32
    due_s: U32
    """When the next burst begins."""
    battery_mv: U16
    calibrated: Flag
    log_start: U32
    log_end: U32
    """The sequence number that the next record gets."""
    today: Annotated[tuple[int, ...], Wire("I", 3)]
    """Logged seconds of each class since local midnight."""
    flash_unreadable: Flag
    """Then what this reply says of the settings, the log and the hive is made up."""
    failed_s: U32
    """When the log last noted a crash, a watchdog reset or a brown-out, or zero."""
    failure_events: U8
    worker_hz_q4: U16
    """The workers' pitch, or zero until it is found."""
    own_today: Annotated[tuple[int, ...], Wire("I", 5)]
    """The part of today's other seconds that each of the running model's own classes got."""


@dataclass(frozen=True)
class Time(Layout):
    time_ms: U64
    """Unix time."""
    utc_offset_min: I16 = 0
    """The host's. A sensor that has no settings yet stores it."""
    confirmed: Flag = False
    """A person vouches for the time, so the sensor takes it whatever its own clock says."""


@dataclass(frozen=True)
class TimeAnswer(Layout):
    taken: Flag
    """Otherwise the sensor's own clock contradicts the time."""


@dataclass(frozen=True)
class ValueKey(Layout):
    key: U16


@dataclass(frozen=True)
class LogSpan(Layout):
    first: U32
    count: U16


@dataclass(frozen=True)
class Run(Layout):
    run: U32
    """A number that the device has not just seen starts a run."""


@dataclass(frozen=True)
class Meter(Layout):
    """Totals since the run began, of the live slot, after the microphone's start-up."""

    slot: Annotated[Slot, Wire("B")]
    faults: Annotated[MicFault, Wire("B")]
    frames: U32
    span_ms: U32
    """From the first buffer's arrival to the latest one's."""
    span_frames: U32
    overruns: U32
    clipped: U32
    sum: I64
    power: U64
    """The sum of each buffer's variance."""
    buffers: U32


@dataclass(frozen=True)
class RecordPosition(Layout):
    run: U32
    offset: U32
    """Bytes that the host has received, which the device may now overwrite."""


@dataclass(frozen=True)
class DumpSpan(Layout):
    offset: U32
    count: U16


@dataclass(frozen=True)
class FlashTest(Layout):
    has_every_partition: Flag
    keeps_data: Flag
    """A spare sector was erased and written, and read back right each time."""


@dataclass(frozen=True)
class Nap(Layout):
    """A short deep sleep, to test sleeping and the sleep clock."""

    run: U32
    """A number that the device has not just seen asks for a nap."""
    ms: U32


@dataclass(frozen=True)
class NapReport(Layout):
    clock_ms: U64
    """The board's own clock at this reply, with no correction for its drift."""
    run: U32
    under_way: Flag
    woke: Flag
    """The nap ended with a wake, and not with some other reset."""
    memory_kept: Flag
