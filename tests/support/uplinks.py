"""Seasons with an uplink, and stand-ins for what may lie between a sensor and its broker."""

import json
from datetime import timedelta

import numpy as np

from hivetone.link.networks import network_changes
from hivetone.season.simulation import APRIL_FIRST, Change, Hours
from hivetone.simulator.radio import Surroundings, open_socket
from tests.support.brokers import HOST

BEES = Hours(0.5, 0.01)
RISING = Hours(0.5, np.repeat([0.005, 0.04, 0.25], [24 * 9, 24 * 12, 24 * 9]))
"""The drones' season begins on day 9, and from day 21 there are far more."""
CONNACK = b"\x20\x02\x00\x00"
EPOCH_MS = round(APRIL_FIRST.timestamp() * 1000)


def online(**changes):
    return Surroundings(**{"in_range": True, "epoch_ms": EPOCH_MS} | changes)


def network_to(port, **changes):
    return network_changes(wifi="Apiary", broker=f"mqtt://{HOST}:{port}", **changes)


def around(day, **changes):
    """Return the event that changes the board's surroundings."""
    return Change(day, action=lambda board: vars(board.surroundings).update(changes))


def true_time(now_ms):
    return APRIL_FIRST + timedelta(milliseconds=now_ms)


class Peer:
    """A socket whose other end has said `answer`, and then says nothing."""

    def __init__(self, answer=b""):
        self._answer = answer

    def recv(self, size):
        if not self._answer:
            raise TimeoutError
        piece, self._answer = self._answer[:size], self._answer[size:]
        return piece

    def sendall(self, data): ...

    def settimeout(self, seconds): ...

    def close(self): ...


class Reversing(Peer):
    """A broker that acknowledges the newest message first, and never the record `unanswered`."""

    def __init__(self, sequences, unanswered=None):
        super().__init__()
        self._sequences, self._unanswered = sequences, unanswered

    def sendall(self, packet):
        if packet[0] == 0x10:
            self._answer = CONNACK
        elif packet[0] >> 4 == 3:
            body = packet[3 if packet[1] >= 128 else 2 :]
            rest = body[2 + int.from_bytes(body[:2], "big") :]
            if (sequence := json.loads(rest[2:]).get("sequence")) is not None:
                self._sequences.append(sequence)
            if sequence is None or sequence != self._unanswered:
                self._answer = b"\x40\x02" + rest[:2] + self._answer


class Relay:
    """A real socket, through which `answer` may change the broker's answer to a CONNECT."""

    def __init__(self, endpoint, authority, answer):
        self._socket, self._answer = open_socket(endpoint, authority), answer
        self._level, self.most_unanswered, self._unanswered = None, 0, 0

    def sendall(self, packet):
        if packet[0] == 0x10:
            self._level = packet[packet.index(b"MQTT") + 4]
        self._unanswered += packet[0] >> 4 == 3
        self.most_unanswered = max(self.most_unanswered, self._unanswered)
        self._socket.sendall(packet)

    def recv(self, size):
        data = self._socket.recv(size)
        if level := self._level:
            self._level = None
            return self._answer(level, data)
        self._unanswered = 0
        return data

    def __getattr__(self, name):
        return getattr(self._socket, name)


class Gathering:
    """A real socket that brings back all the answers that are due at once.

    Each read costs a round trip, so otherwise the broker's pace would decide how many there are.
    """

    def __init__(self, endpoint, authority):
        self._socket, self._due = open_socket(endpoint, authority), 0

    def sendall(self, packet):
        self._due += packet[0] >> 4 in (1, 3)
        self._socket.sendall(packet)

    def recv(self, size):
        due, self._due = self._due, 0
        return b"".join(self._answer() for _ in range(due)) or self._socket.recv(size)

    def _answer(self):
        self._socket.settimeout(20)
        head = self._socket.recv(2)
        return head + self._socket.recv(head[1])

    def __getattr__(self, name):
        return getattr(self._socket, name)


class Breaking:
    """A real socket that brings back one byte at a time, and breaks after so many."""

    def __init__(self, endpoint, authority, answer_bytes):
        self._socket, self._left = open_socket(endpoint, authority), answer_bytes

    def recv(self, size):
        byte = self._socket.recv(1)
        self._left -= 1
        return byte if self._left >= 0 else b""

    def __getattr__(self, name):
        return getattr(self._socket, name)
