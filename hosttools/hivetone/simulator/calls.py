"""How the host drives the virtual board. `hvt_sim_calls.h` is rendered from this module."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Annotated, Final

from hivetone.formats.layout import I32, U16, U32, U64, Flag, Layout, Wire

MAILBOX_BYTES: Final = 512 * 1024
LARGEST_SERIAL_BUFFER: Final = 64 * 1024
CERTAIN: Final = 1 << 30
"""A chance of one."""


class Call(IntEnum):
    """Request -> reply."""

    SET_UP = 1
    """`BoardSetup`. It takes effect at once, so that a fault can begin at any time."""
    RESET = 2
    """A `Restart`, in one byte."""
    RUN = 3
    """`RunRequest` and bytes for the serial port -> `RunReply` and bytes from it"""
    SOUND = 4
    """At most a second of int32 samples, for the microphone to hear next.

    Where seconds are drawn by chance: a 32-bit seed, and an `Hour` for each from time zero.
    """
    CLASSIFY = 5
    """One second of I2S slots -> its class. Runs the classifier alone, to count instructions."""
    USAGE = 6
    """-> `Usage`"""
    ERASE = 7
    """All of the flash, as a flashing tool can."""
    RADIO_EVENTS = 8
    """-> a `RadioEvent` and its bytes for each thing that the core has done with the radio"""
    RADIO_ANSWER = 9
    """`RadioAnswer`"""
    LOAD = 10
    """`FlashPlace` and bytes to put there, as a flashing tool can -> whether they fitted"""
    FLIP_RETAINED = 11
    """The offset of a byte of retained memory, in two bytes. One of its bits changes."""
    READ_SETTINGS = 12
    """-> the whole settings partition, as a flashing tool can read it"""


class Restart(IntEnum):
    BUTTON = 0
    """RESET, or the power coming on: the clock and retained memory are lost."""
    BROWN_OUT = 1
    CRASH = 2
    WATCHDOG = 3
    USB = 4
    """A computer restarts the chip through its own USB port, as after flashing."""


class Partition(IntEnum):
    """The partitions, numbered as `hvt_area` does."""

    SETTINGS = 0
    LOG = 1
    MODELS = 2
    LOG_MORE = 3
    CORE_DUMP = 4


class SlotContent(IntEnum):
    LOW = 0
    SOUND = 1
    HIGH = 2
    JUNK = 3


@dataclass(frozen=True)
class BoardSetup(Layout):
    unique_id: Annotated[bytes, Wire("s", 6)] = b"\x02\x00\x00\x00\x00\x01"
    serial_buffer_bytes: U32 = LARGEST_SERIAL_BUFFER
    has_baud: Flag = False
    left: Annotated[SlotContent, Wire("B")] = SlotContent.SOUND
    right: Annotated[SlotContent, Wire("B")] = SlotContent.LOW
    rate_percent: U32 = 100
    """Of the set sample rate, at which frames really arrive."""
    overrun_every_buffers: U32 = 0
    startup_empty_frames: U32 = 0
    startup_step: I32 = 0
    """An offset, in counts, that follows the empty frames and fades."""
    powered: Flag = True
    plugged_in: Flag = True
    """Into a computer, which keeps a board with native USB awake, and spares the battery."""
    fast_ppm: I32 = 0
    """How much the sleep clock gains."""
    battery_mv: U16 = 0
    flash_fails: Flag = False
    """At every write and erase."""
    first_failing_read: U32 = 0
    """Counted as `Usage.flash_reads` is."""
    failing_reads: U32 = 0
    old_partitions: Flag = False
    """The partition table is that of release 0.1.0, which ends after the log."""
    cycles_per_reading: U32 = 0
    """How far the cycle counter moves each time it is read."""
    stack_free_bytes: U32 = 0
    free_heap_bytes: U32 = 0


@dataclass(frozen=True)
class FlashPlace(Layout):
    area: Annotated[Partition, Wire("B")]
    offset: U32


@dataclass(frozen=True)
class RunRequest(Layout):
    until_ms: U64


@dataclass(frozen=True)
class RunReply(Layout):
    now_ms: U64
    baud: U32
    finished: Flag
    needs_sound: Flag
    needs_radio: Flag
    awake: Flag
    led: Flag


@dataclass(frozen=True)
class Usage(Layout):
    """Totals since the board was made. The times leave out those off the battery."""

    asleep_ms: U64
    awake_ms: U64
    """Without the boots, which take no time here."""
    microphone_ms: U64
    radio_ms: U64
    boots: U32
    flash_reads: U32
    flash_writes: U32
    flash_while_listening: U32
    """Reads, writes and erases with the microphone on."""
    radio_while_listening: U32
    """Times that time passed with both on."""
    capture_pages: U32
    """Those that the core holds now."""


@dataclass(frozen=True)
class Hour(Layout):
    """What the seconds of one hour are drawn from. Chances count up to `CERTAIN`."""

    worker: U32
    drone: U32
    fault: U32
    faults: U32
    level_db_q16: I32
    tilt_db_q16: I32
    other_level_db_q16: I32
    other_tilt_db_q16: I32
    own: U32
    """Of the model's last own class, if it has one."""
    worker_hz_q8: U32
    """Where a worker's second peaks in the wingbeat profile, or zero for an empty profile. A
    drone's peaks a fifth lower."""
