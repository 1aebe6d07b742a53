"""How the virtual radio talks to its host. `hvt_radio_calls.h` is rendered from this module."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Annotated, Final

from hivetone.formats.layout import U16, U32, U64, Flag, Layout, Wire
from hivetone.formats.uplinks import HOST_BYTES, Upload

RADIO_READ_BYTES: Final = 1024


class RadioAction(IntEnum):
    """Those from `JOIN` on are questions, of which one is open at a time."""

    OFF = 0
    BLUETOOTH_ON = 1
    WRITE = 2
    JOIN = 3
    """With a `Wifi`."""
    ASK_TIME = 4
    OPEN = 5
    """With a `RadioEndpoint` and its authority."""
    STILL_OPENING = 6
    READ = 7


@dataclass(frozen=True)
class RadioEvent(Layout):
    action: Annotated[RadioAction, Wire("B")]
    data_bytes: U16
    """How many follow."""


@dataclass(frozen=True)
class RadioEndpoint(Layout):
    host: Annotated[str, Wire("s", HOST_BYTES)]
    port: U16
    tls: Flag


@dataclass(frozen=True)
class RadioAnswer(Layout):
    """For `READ`, bytes follow it."""

    outcome: Annotated[Upload, Wire("B")]
    delay_ms: U32
    """Until the core may see it."""
    epoch_ms: U64 = 0
    """For `ASK_TIME`: the Unix time at which the board was made."""
