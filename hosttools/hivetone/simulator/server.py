"""Serves a virtual board's serial port on the loopback interface, in real time."""

import secrets
import select
import socket
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from hivetone.codegen.project import open_project
from hivetone.errors import InputError, did_you_mean
from hivetone.paths import StrPath, StrPaths, as_paths
from hivetone.simulator.board import VirtualBoard
from hivetone.simulator.calls import LARGEST_SERIAL_BUFFER, BoardSetup
from hivetone.simulator.faults import FAULTS
from hivetone.simulator.microphone import playing
from hivetone.simulator.program import EmulatedProgram, build_emulated
from hivetone.simulator.radio import Surroundings

_TICK_MS = 10


class Server:
    """One host at a time, as on a serial port. Others wait their turn."""

    def __init__(self, board: VirtualBoard, tcp_port: int = 0) -> None:
        self.board = board
        try:
            self._listener = socket.create_server(("127.0.0.1", tcp_port))
        except OSError as error:
            raise InputError(
                f"TCP port {tcp_port} cannot be used ({error.strerror}). Choose another."
            ) from None
        self.url = f"socket://127.0.0.1:{self._listener.getsockname()[1]}"
        self._host: socket.socket | None = None
        self._stopping = False
        self._failure: Exception | None = None
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def wait(self) -> None:
        """Block until the simulation fails."""
        while self._thread.is_alive():
            self._thread.join(0.2)

    def close(self) -> None:
        """Stop, and raise what stopped the simulation if something did."""
        failure, self._stopping = self._failure, True
        self._thread.join(2)
        self.board.program.close()
        self.board.radio.switch_off()
        if failure:
            raise failure

    def _serve(self) -> None:
        start = time.monotonic() - self.board.now_ms / 1000
        try:
            while not self._stopping:
                received = self._receive()
                now_ms = int((time.monotonic() - start) * 1000)
                if now_ms >= self.board.now_ms + _TICK_MS:
                    self._send(self.board.run(now_ms))
                if received:
                    self._send(self.board.run(received=received))
        except Exception as error:
            self._failure = error
        finally:
            self._hang_up()
            self._listener.close()

    def _receive(self) -> bytes:
        if not select.select([self._host or self._listener], [], [], _TICK_MS / 1000)[0]:
            return b""
        if self._host is None:
            self._host = self._listener.accept()[0]
            self._host.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._host.settimeout(5)
            return b""
        with suppress(OSError):
            if received := self._host.recv(LARGEST_SERIAL_BUFFER):
                return received
        self._hang_up()
        return b""

    def _send(self, data: bytes) -> None:
        if self._host and data:
            try:
                self._host.sendall(data)
            except OSError:
                self._hang_up()

    def _hang_up(self) -> None:
        if self._host:
            self._host.close()
            self._host = None


@contextmanager
def simulate(
    project: StrPath,
    *,
    audio: StrPaths = (),
    faults: Sequence[str] = (),
    tcp_port: int = 0,
    wifi_in_range: bool = True,
) -> Iterator[Server]:
    """Run a project's core as a sensor. Give the server's `url` wherever a port is asked for."""
    project = Path(project)
    rate = open_project(project).model.front_end.sample_rate
    # Each simulator is a new sensor with an empty log, so none may share another's id. The first
    # byte marks an address that no manufacturer gives out.
    setup = BoardSetup(unique_id=b"\x02" + secrets.token_bytes(5))
    for name in faults:
        if name not in FAULTS:
            raise InputError(f"There is no fault called {name!r}.{did_you_mean(name, FAULTS)}")
        setup = replace(setup, **FAULTS[name].setup)
    sound = playing(as_paths(audio), rate, [FAULTS[name] for name in faults])
    program = EmulatedProgram(build_emulated(project))
    # It joins a network of any name, and this computer's clock stands in for the time server.
    surroundings = Surroundings(in_range=wifi_in_range, epoch_ms=round(time.time() * 1000))
    server = Server(VirtualBoard(program, sound, setup, surroundings), tcp_port)
    try:
        yield server
    finally:
        server.close()
