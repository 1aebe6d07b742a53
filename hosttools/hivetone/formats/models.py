"""How a model is sent to a sensor, and how it lies in the sensor's flash."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Annotated, Final

from hivetone.formats.layout import U32, U64, Flag, Layout, Wire

MODEL_SLOTS: Final = 2
MODEL_SLOT_BYTES: Final = 0x10000


class ModelAnswer(IntEnum):
    """What a sensor makes of a model. The numbers are those of `hvt_load_status`."""

    RUNNING = 0
    DAMAGED = 1
    OTHER_FORMAT = 2
    OTHER_FRONT_END = 3
    OUT_OF_RANGE = 4


@dataclass(frozen=True)
class SlotSeal(Layout):
    """Starts a slot, with the model's binary form after it. It is written last."""

    built_in_id_bits: U64
    """The model that the firmware had built in. Firmware with another one ignores the slot."""
    sequence: U32
    """One more than that of the slot which was current."""
    crc: U32
    """zlib's CRC-32 of the bytes before it."""


@dataclass(frozen=True)
class ModelInfo(Layout):
    """Followed by a role and a name for each class of the running model, as `ModelClass`."""

    id_bits: U64
    built_in: Flag
    """False if the running model is one that was sent."""
    front_end_id: U32
    wingbeat_id: U32
    """Zero where the firmware computes no wingbeat profile."""
    room_bytes: U32
    """The largest model that a slot takes. Zero if the partition table has no slots."""


@dataclass(frozen=True)
class ModelClass(Layout):
    role: Annotated[int, Wire("B")]
    name: Annotated[str, Wire("s", 28)]


@dataclass(frozen=True)
class ModelPosition(Layout):
    transfer: U32
    """A number that the device has not just seen starts a transfer."""
    offset: U32


@dataclass(frozen=True)
class ModelCommitted(Layout):
    answer: Annotated[ModelAnswer, Wire("B")]
