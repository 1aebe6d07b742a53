"""Reading and writing what a sensor keeps in flash."""

from collections.abc import Callable, Iterator
from typing import Protocol

from hivetone.formats.messages import MAX_PIECE_BYTES, LogSpan, Message, ValueKey
from hivetone.formats.records import RECORD_BYTES, Record

_RECORDS_PER_REPLY = MAX_PIECE_BYTES // RECORD_BYTES


class Sensor(Protocol):
    def request(self, message: Message, payload: bytes = b"") -> bytes: ...


def get_value(sensor: Sensor, key: int) -> bytes:
    return sensor.request(Message.GET_VALUE, ValueKey(key).pack())


def put_value(sensor: Sensor, key: int, value: bytes) -> None:
    sensor.request(Message.PUT_VALUE, ValueKey(key).pack() + value)


def records_backwards(
    sensor: Sensor, start: int, end: int, on_read: Callable[[int], None] = lambda slots: None
) -> Iterator[Record]:
    """Yield the log from the newest record to the oldest, fetching only as far as it is used."""
    for stop in range(end, start, -_RECORDS_PER_REPLY):
        first = max(start, stop - _RECORDS_PER_REPLY)
        piece = sensor.request(Message.READ_LOG, LogSpan(first, stop - first).pack())
        on_read(end - first)
        for offset in reversed(range(0, len(piece) - RECORD_BYTES + 1, RECORD_BYTES)):
            yield Record.unpack(piece, offset)
