"""Virtual boards on serial lines with baud rates, delay, losses and resets.

Time is virtual for the host too, so that nothing depends on how fast the tests run.
"""

import errno
import importlib
import itertools
import pkgutil
import sys
import time
from collections import deque
from types import SimpleNamespace

import serial

from hivetone import device, link
from hivetone.codegen.project import open_project
from hivetone.simulator.board import VirtualBoard
from hivetone.simulator.calls import BoardSetup
from hivetone.simulator.faults import FAULTS
from hivetone.simulator.microphone import playing
from hivetone.simulator.program import NativeProgram
from tests.support import protocol_bench
from tests.support.projects import sanitized_simulator

BOOT_TEXT = b"ESP-ROM:esp32c3-api1-20210207\r\nrst:0x1 (POWERON),boot:0xc (SPI_FAST_FLASH_BOOT)\r\n"
USB_BAUD = 8_000_000
TICK_S = 0.001
START_S = 1_775_001_600
"""Midnight UTC on 1 April 2026."""


class Wire:
    """One direction. `damage` sees each write, and returns what is left of it."""

    def __init__(self, delay_s):
        self.damage = lambda data: data
        self._delay_s, self._free_at, self._pieces = delay_s, 0, deque()

    def put(self, now, data, baud):
        data = self.damage(data)
        for first in range(0, len(data), 64):
            piece = data[first : first + 64]
            self._free_at = max(self._free_at, now) + len(piece) * 10 / baud
            self._pieces.append((self._free_at + self._delay_s, piece, baud))

    def take(self, now, baud, fastest):
        data = b""
        while self._pieces and self._pieces[0][0] <= now:
            _, piece, sent_baud = self._pieces.popleft()
            clean = sent_baud == baud <= fastest
            data += piece if clean else bytes((byte * 37 + 11) % 256 for byte in piece)
        return data


class Line:
    def __init__(self, bench, board, round_trip_s):
        self.url = f"bench://ttyACM{len(protocol_bench.LINES)}"
        protocol_bench.LINES[self.url] = self
        self.board = board
        self.to_device, self.to_host = Wire(round_trip_s / 2), Wire(round_trip_s / 2)
        self.host_baud = 115200
        self.fastest_baud = USB_BAUD
        self.reboots_on_open = False
        self.resets_by_rts = 0
        self.busy_s = 0
        """How long the device leaves its receive buffer alone between looks."""
        self.overflowed = 0
        self._bench, self._born = bench, bench.now
        self._deaf_until = self._next_look = 0
        self._buffered = b""

    def opened(self):
        if not (self.board.setup.has_baud or self.board.state.awake):
            raise serial.SerialException(errno.ENOENT, "native USB has no port while asleep")
        if self.reboots_on_open:
            self.reboot()

    def reboot(self, deaf_s=1.5):
        self.board.reset()
        self._buffered = b""
        self._deaf_until = self._bench.now + deaf_s
        self.to_host.put(self._bench.now, BOOT_TEXT, self._speed(115200))

    def rts_pulsed(self):
        self.resets_by_rts += 1
        self.reboot()

    def host_write(self, data):
        self.to_device.put(self._bench.now, data, self._speed(self.host_baud))

    def host_read(self):
        return self.to_host.take(self._bench.now, self._speed(self.host_baud), self.fastest_baud)

    def advance(self):
        now, baud = self._bench.now, self._speed(self.board.state.baud)
        arrived = self.to_device.take(now, baud, self.fastest_baud)
        if now < self._deaf_until:
            return
        self._buffered += arrived
        if now >= self._next_look:
            self._next_look = now + self.busy_s
            self.overflowed += max(0, len(self._buffered) - self.board.setup.serial_buffer_bytes)
            sent = self.board.run(int((now - self._born) * 1000), self._buffered)
            self._buffered = b""
            if sent:
                self.to_host.put(now, sent, baud)

    def _speed(self, baud):
        return baud if self.board.setup.has_baud else USB_BAUD


class Bench:
    """Stands in for the `time` module in all of `hivetone.device`."""

    def __init__(self, monkeypatch):
        for package in (device, link):
            for module in pkgutil.iter_modules(package.__path__):
                importlib.import_module(f"{package.__name__}.{module.name}")

        self.now = 0.0
        self.start_s = START_S
        self.utc_offset_s = 0
        self.paced = False
        """Keeps time from running ahead of a simulator that runs in real time, off the bench."""
        self._lines = []
        handlers = [*serial.protocol_handler_packages, "tests.support"]
        monkeypatch.setattr(serial, "protocol_handler_packages", handlers)
        for name, module in list(sys.modules.items()):
            if (
                name.startswith(("hivetone.device", "hivetone.link"))
                and getattr(module, "time", None) is time
            ):
                monkeypatch.setattr(module, "time", self)

    def plug(
        self, project, *, audio=(), faults=(), sound=None, program=None, round_trip_s=0.002, **setup
    ):
        """Return the line to a new board. `setup` holds fields of `BoardSetup`."""
        faults = [FAULTS[name] for name in faults]
        for fault in faults:
            setup |= fault.setup
        rate = open_project(project).model.front_end.sample_rate
        program = program or NativeProgram([sanitized_simulator(project)])
        board = VirtualBoard(program, sound or playing(audio, rate, faults), BoardSetup(**setup))
        self._lines.append(Line(self, board, round_trip_s))
        return self._lines[-1]

    def monotonic(self):
        return self.now

    def time(self):
        return self.start_s + self.now

    def localtime(self, seconds):
        return SimpleNamespace(tm_gmtoff=self.utc_offset_s)

    def sleep(self, seconds):
        self.now += max(seconds, TICK_S)
        if self.paced:
            time.sleep(seconds)
        for line in self._lines:
            line.advance()

    def close(self):
        for line in self._lines:
            line.board.program.close()


def on_nth(number, change):
    """Return a `damage` that passes one write, counted from 0, through `change`."""
    counter = itertools.count()
    return lambda data: change(data) if next(counter) == number else data
