"""Binary structures."""

import struct
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Annotated

import pytest

from hivetone.formats.layout import I16, Flag, Layout, Wire


class Side(IntEnum):
    RIGHT = 1


@dataclass(frozen=True)
class Mixed(Layout):
    pair: Annotated[tuple[int, ...], Wire("H", 2)] = (1, 2)
    name: Annotated[str, Wire("s", 4)] = "ü"
    flag: Flag = True
    trio: Annotated[tuple[int, ...], Wire("b", 3)] = (-1, 3, 4)
    side: Annotated[Side, Wire("B")] = Side.RIGHT
    raw: Annotated[bytes, Wire("s", 2)] = b"\0x"
    last: I16 = -2


STORED = bytes.fromhex("01000200 c3bc0000 01 ff0304 01 0078 feff")


def test_fields_keep_their_places_and_types_around_arrays():
    assert (Mixed().pack(), Mixed.size()) == (STORED, len(STORED))
    assert repr(Mixed.unpack(b"ab" + STORED + b"later", 2)) == repr(Mixed())


@pytest.mark.parametrize("change", [{"name": "üü"}, {"pair": (1, 2, 3), "trio": (1, 2)}])
def test_what_does_not_fit_is_refused(change):
    with pytest.raises(ValueError, match=r"at most 3 bytes|needs 3 items"):
        replace(Mixed(), **change).pack()


def test_a_short_structure_is_refused():
    with pytest.raises(struct.error):
        Mixed.unpack(STORED[:-1])
