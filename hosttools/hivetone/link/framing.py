"""Frames over a serial port: COBS around a header, a payload and their CRC-32, ended by a zero."""

import secrets
import time
import zlib
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import serial
from cobs import cobs

from hivetone.errors import HivetoneError
from hivetone.formats.messages import MAX_PIECE_BYTES, FrameHeader, Message, Outcome

_CRC_BYTES = 4
_HEADER_BYTES = FrameHeader.size()
_POLL_S = 0.001
_RESET_PULSE_S = 0.1
_BITS_PER_BYTE = 10


class LinkError(HivetoneError):
    """The line or the port failed. It says nothing about the model."""


class PortLost(LinkError):
    pass


@dataclass(frozen=True)
class Reply:
    tag: int
    outcome: int
    payload: bytes


def encode_frame(header: FrameHeader, payload: bytes) -> bytes:
    body = header.pack() + payload
    crc = zlib.crc32(body).to_bytes(_CRC_BYTES, "little")
    # The first zero ends whatever a broken frame left in the receiver.
    return b"\0" + bytes(cobs.encode(body + crc)) + b"\0"


def decode_reply(encoded: bytes) -> Reply | None:
    try:
        frame = cobs.decode(encoded)
    except cobs.DecodeError:
        return None
    body, crc = frame[:-_CRC_BYTES], int.from_bytes(frame[-_CRC_BYTES:], "little")
    if len(body) < _HEADER_BYTES or zlib.crc32(body) != crc:
        return None
    header = FrameHeader.unpack(body)
    if header.outcome == Outcome.REQUEST:
        return None
    return Reply(header.tag, header.outcome, body[_HEADER_BYTES:])


def frame_bytes(payload_bytes: int) -> int:
    """Return the most that a payload takes on the line."""
    size = _HEADER_BYTES + payload_bytes + _CRC_BYTES
    return size + size // 254 + 3


class Link:
    def __init__(self, port: serial.Serial, name: str) -> None:
        self.name = name
        self.bytes_received = 0
        self._port = port
        self._partial = b""
        self._replies: deque[Reply] = deque()
        # A reply left over from an earlier connection must not pass for one of ours.
        self._tag = secrets.randbits(16)

    @property
    def baud(self) -> int:
        return self._port.baudrate

    def set_baud(self, baud: int) -> None:
        if baud != self.baud:
            with self._using_port():
                self._port.baudrate = baud

    def accepts_baud(self, baud: int) -> bool:
        """Ask the driver, since some refuse the higher rates."""
        before = self.baud
        try:
            self.set_baud(baud)
        except (PortLost, ValueError):
            return False
        finally:
            self.set_baud(before)
        return True

    def reset_board(self) -> None:
        """Pulse RTS, which a development board wires to its RESET pin."""
        # A port without modem lines refuses.
        with suppress(OSError):
            for asserted in (True, False):
                self._port.rts = asserted
                # Windows' usbser.sys sends a change of RTS only with one of DTR.
                self._port.dtr = False
                time.sleep(_RESET_PULSE_S * asserted)

    def seconds_for(self, size: int) -> float:
        return size * _BITS_PER_BYTE / self.baud

    def frame(self, message: Message, payload: bytes = b"") -> tuple[int, bytes]:
        """Return a new request's tag and its bytes on the line."""
        self._tag = (self._tag + 1) & 0xFFFF
        return self._tag, encode_frame(FrameHeader(message, Outcome.REQUEST, self._tag), payload)

    def write(self, frames: bytes) -> None:
        with self._using_port():
            self._port.write(frames)

    def receive(self, deadline: float) -> Reply | None:
        """Return the next whole reply, or None once `time.monotonic()` passes the deadline."""
        while not self._replies:
            with self._using_port():
                data = self._port.read(1 << 16)
            self.bytes_received += len(data)
            *frames, partial = (self._partial + data).split(b"\0")
            self._partial = partial[-frame_bytes(MAX_PIECE_BYTES) :]
            self._replies.extend(filter(None, map(decode_reply, filter(None, frames))))
            if not self._replies:
                if time.monotonic() >= deadline:
                    return None
                time.sleep(_POLL_S)
        return self._replies.popleft()

    def has_reply(self) -> bool:
        return bool(self._replies)

    @contextmanager
    def _using_port(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise PortLost(
                f"The link to {self.name} broke ({error}). Check the cable, and try again."
            ) from None
