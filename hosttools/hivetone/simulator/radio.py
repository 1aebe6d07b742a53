"""What lies beyond the virtual radio: a modelled Wi-Fi network with real sockets, and the air."""

import socket
import ssl
import struct
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Final, Protocol

from hivetone.formats.uplinks import Upload, Wifi
from hivetone.simulator.radio_calls import (
    RADIO_READ_BYTES,
    RadioAction,
    RadioAnswer,
    RadioEndpoint,
    RadioEvent,
)

_OPEN_LIMIT_S: Final = 10
# Virtual time stands still for this long while an answer is expected, so that a busy computer does
# not look like a slow network.
_PATIENCE_S: Final = 1.0
_QUIET_SPEED_UP: Final = 8
"""How much faster than real time a silence passes after that."""
_LONGEST_LOOK_MS: Final = 640

_SET_ADVERT, _SET_SCAN_RESPONSE, _ENABLE_ADVERTS = 0x2008, 0x2009, 0x200A


class Socket(Protocol):
    def recv(self, size: int, /) -> bytes: ...

    def sendall(self, data: bytes, /) -> None: ...

    def settimeout(self, seconds: float, /) -> None: ...

    def close(self) -> None: ...


def open_socket(endpoint: RadioEndpoint, authority: str) -> Socket:
    plain = socket.create_connection((endpoint.host, endpoint.port), _OPEN_LIMIT_S)
    plain.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    if not endpoint.tls:
        return plain
    with plain:
        context = ssl.create_default_context(cadata=authority or None)
        # Mbed TLS accepts the home-made certificates that this flag refuses.
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
        return context.wrap_socket(plain, server_hostname=endpoint.host)


@dataclass(frozen=True)
class Advert:
    now_ms: int
    data: bytes
    scan_response: bytes


@dataclass
class Surroundings:
    """Any of this may be changed while the board runs."""

    in_range: bool = False
    wifi: Wifi | None = None
    """The network's name and password; None to take any."""
    join_ms: int = 4000
    """Whether joining succeeds or not. An assumption, for a scan, the keys and an address."""
    round_trip_ms: int = 20
    epoch_ms: int | None = None
    """The Unix time at which the board was made; None where no time server answers."""
    connect: Callable[[RadioEndpoint, str], Socket] = open_socket
    adverts: list[Advert] = field(default_factory=list)
    """One for each time that advertising began."""


def _close_if_open(opening: Future[Socket]) -> None:
    if not opening.exception():
        opening.result().close()


class Radio:
    def __init__(self, surroundings: Surroundings) -> None:
        self._around = surroundings
        self._opening: Future[Socket] | None = None
        self._socket: Socket | None = None
        self._expects_answer = False
        self._look_ms = surroundings.round_trip_ms
        self._commands: dict[int, bytes] | None = None
        """The parameters that the Bluetooth controller was given; None unless it is on."""
        self._hci_events = b""

    def serve(self, events: bytes, now_ms: int) -> bytes:
        """Carry out the board's events, and return the answer to its question if it has one."""
        question, offset = None, 0
        while offset < len(events):
            event = RadioEvent.unpack(events, offset)
            offset += RadioEvent.size() + event.data_bytes
            data = events[offset - event.data_bytes : offset]
            if event.action == RadioAction.OFF:
                question = None
                self.switch_off()
            elif event.action == RadioAction.BLUETOOTH_ON:
                self._commands = {}
            elif event.action == RadioAction.WRITE:
                self._write(data, now_ms)
            else:
                question = event.action, data
        return self._answer(*question) if question else b""

    def switch_off(self) -> None:
        if self._opening:
            self._opening.add_done_callback(_close_if_open)
        self._opening = self._socket = self._commands = None
        self._hci_events = b""

    def _answer(self, action: RadioAction, data: bytes) -> bytes:
        around = self._around
        if action == RadioAction.JOIN:
            return RadioAnswer(self._join(Wifi.unpack(data)), around.join_ms).pack()
        if action == RadioAction.ASK_TIME:
            outcome = Upload.NO_NETWORK if around.epoch_ms is None else Upload.DONE
            return RadioAnswer(outcome, 5 * around.round_trip_ms, around.epoch_ms or 0).pack()
        if action == RadioAction.READ:
            received = self._read()
            outcome = Upload.CUT_OFF if received is None else Upload.DONE
            is_quiet = received == b"" and self._socket is not None
            delay_ms = self._look_ms if is_quiet else around.round_trip_ms
            self._look_ms = min(2 * delay_ms, _LONGEST_LOOK_MS) if is_quiet else delay_ms
            return RadioAnswer(outcome, delay_ms).pack() + (received or b"")
        if action == RadioAction.OPEN:
            opener = ThreadPoolExecutor(1)
            authority = data[RadioEndpoint.size() :].decode(errors="replace")
            self._opening = opener.submit(around.connect, RadioEndpoint.unpack(data), authority)
            opener.shutdown(wait=False)
        patience_s = _PATIENCE_S if action == RadioAction.OPEN else around.round_trip_ms / 1000
        return RadioAnswer(self._opened(patience_s), around.round_trip_ms).pack()

    def _join(self, asked: Wifi) -> Upload:
        network = self._around.wifi or asked
        if not self._around.in_range or asked.ssid != network.ssid:
            return Upload.NO_NETWORK
        return Upload.DONE if asked == network else Upload.WRONG_WIFI_PASSWORD

    def _opened(self, patience_s: float) -> Upload:
        assert self._opening
        if not wait([self._opening], patience_s).done:
            return Upload.UNDER_WAY
        try:
            self._socket = self._opening.result()
        except (socket.gaierror, UnicodeError):
            return Upload.UNKNOWN_HOST
        except ssl.SSLCertVerificationError:
            return Upload.BAD_CERTIFICATE
        except (ssl.SSLError, ConnectionResetError):
            return Upload.TLS_FAILED
        except OSError:
            return Upload.NO_BROKER
        return Upload.DONE

    def _write(self, data: bytes, now_ms: int) -> None:
        if self._commands is not None:
            self._command(self._commands, data, now_ms)
        elif self._socket:
            self._expects_answer = True
            # The next read finds out that the other end is gone.
            with suppress(OSError):
                self._socket.settimeout(_PATIENCE_S)
                self._socket.sendall(data)

    def _read(self) -> bytes | None:
        """Return None once the other end is gone."""
        if not self._socket:
            received, self._hci_events = self._hci_events, b""
            return received
        patience_s = _PATIENCE_S if self._expects_answer else self._look_ms / 1000 / _QUIET_SPEED_UP
        self._expects_answer = False
        try:
            self._socket.settimeout(patience_s)
            return self._socket.recv(RADIO_READ_BYTES) or None
        except TimeoutError:
            return b""
        except OSError:
            return None

    def _command(self, commands: dict[int, bytes], packet: bytes, now_ms: int) -> None:
        _, opcode, size = struct.unpack_from("<BHB", packet)
        commands[opcode] = packet[4 : 4 + size]
        if opcode == _ENABLE_ADVERTS:
            data, response = (commands[each] for each in (_SET_ADVERT, _SET_SCAN_RESPONSE))
            advert = Advert(now_ms, data[1 : 1 + data[0]], response[1 : 1 + response[0]])
            self._around.adverts.append(advert)
        # Command Complete, with room for one more command and no error.
        self._hci_events += struct.pack("<BBBBHB", 0x04, 0x0E, 4, 1, opcode, 0)
