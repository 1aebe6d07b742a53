"""A conversation with one sensor: greeting, baud rate, and requests that survive a bad line."""

import struct
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import TypeVar

from hivetone.defaults import SLEEPER_WAIT_S
from hivetone.errors import HivetoneError, setting
from hivetone.formats.layout import Layout
from hivetone.formats.messages import (
    HOST_SILENCE_MS,
    MAX_PIECE_BYTES,
    MAX_REQUEST_BYTES,
    PROTOCOL_VERSION,
    START_BAUD,
    Baud,
    Hello,
    Message,
    Outcome,
    Status,
    Time,
    TimeAnswer,
)
from hivetone.formats.records import TimeQuality, utc_text
from hivetone.link.first_protocol import FIRST_PROTOCOL, upgraded
from hivetone.link.framing import Link, LinkError, PortLost, Reply, frame_bytes
from hivetone.link.ports import close_port, find_port, open_port
from hivetone.progress import QUIET, Progress

FAST_BAUDS = (460_800, 230_400)
GREETING_LIMIT_S = 6.0
"""Covers a board that reboots when its port is opened, or that an earlier host left at speed."""
SILENCE_BEFORE_RESET_S = 3.0
REPLY_LATENCY_S = 0.25
FLASH_LATENCY_S = 1.5
"""What a request that erases flash may take on top."""
TRIES_BEFORE_RECOVERY = 4
RECOVERIES = 4

_SMALLEST_BUFFER = 128
_REOPEN_S = 5
_WRITES_FLASH = (
    Message.SET_CLOCK,
    Message.PUT_VALUE,
    Message.MODEL_DATA,
    Message.MODEL_COMMIT,
    Message.TEST_FLASH,
)
# 2025. A computer without a clock of its own starts far earlier, until it finds a network.
_EARLIEST_TIME_S = 1_735_689_600
_Answer = TypeVar("_Answer", bound=Layout)


class DeviceForgot(LinkError):
    """The device restarted, or gave up waiting, in the middle of a job."""


class FlashFailed(HivetoneError):
    pass


class Connection:
    def __init__(self, link: Link) -> None:
        self.link = link
        self._bauds: list[int] = []
        self._answered_at = 0.0
        self.recovered = False
        self.hello = self._greet(may_reset=True)
        self.first_status = self.ask(Message.STATUS, Status)
        """From before the clock was set."""
        self.clock_error_s = self.first_status.time_ms / 1000 - time.time()
        self.clock_problem: str | None = None
        """Why the clock's setting is not in the sensor's log."""

    def set_clock(self, confirm: Callable[[str], bool] = lambda question: False) -> None:
        """A failure is only noted, so that a sensor with bad flash can still be read.

        `confirm` is asked if the sensor's own clock contradicts this computer's.
        """
        self.clock_problem = None
        if time.time() < _EARLIEST_TIME_S:
            self.clock_problem = (
                "This computer's date is wrong, so the sensor's clock was left alone. "
                "Set the date, and try again."
            )
            return
        try:
            if self._offer_time(confirmed=False):
                return
            question = f"{self._disagreement()} Is this computer right?"
            if confirm(question):
                # A sensor behind a USB bridge may have fallen asleep during the question.
                self._greet(may_reset=True)
                self._offer_time(confirmed=True)
                return
            self.clock_problem = (
                f"{self._disagreement()} The sensor kept its own time. Correct this computer's "
                f"clock, or if that is right, run `hivetone sensor configure` and "
                f"have it trust this clock {setting('trust_clock')}."
            )
        except FlashFailed as failure:
            self.clock_problem = str(failure)

    def _offer_time(self, *, confirmed: bool) -> bool:
        def now() -> bytes:
            now_s = time.time()
            offset_min = time.localtime(now_s).tm_gmtoff // 60
            return Time(round(now_s * 1000), offset_min, confirmed).pack()

        return self.parse(TimeAnswer, self._request(Message.SET_CLOCK, now)).taken

    def _disagreement(self) -> str:
        ours, theirs = time.time(), time.time() + self.clock_error_s
        at_least = "at least " * (self.first_status.time_quality == TimeQuality.LOST)
        return (
            f"By this computer it is {utc_text(ours)}, and by the sensor {at_least}"
            f"{utc_text(theirs)}, which is more than drift can explain."
        )

    def need_clock(self) -> None:
        if self.clock_problem:
            raise HivetoneError(self.clock_problem)

    @property
    def is_outdated(self) -> bool:
        """Its log and settings can be reached, but it knows none of the newer messages."""
        return self.hello.protocol == FIRST_PROTOCOL

    @property
    def largest_payload(self) -> int:
        """Leaves room in the device's buffer for three requests at once."""
        return min(MAX_REQUEST_BYTES, self.hello.buffer_bytes // 3 - frame_bytes(0) - 4)

    def speed_up(self) -> None:
        """Move to the fastest rate that the line carries. Worth it before a long transfer."""
        if self.hello.has_baud:
            self._bauds = [baud for baud in FAST_BAUDS if self.link.accepts_baud(baud)]
            self._raise_baud()

    def request(self, message: Message, payload: bytes = b"") -> bytes:
        return self._request(message, lambda: payload)

    def ask(
        self, message: Message, answer: type[_Answer], question: Layout | None = None
    ) -> _Answer:
        return self.parse(answer, self.request(message, question.pack() if question else b""))

    def parse(self, answer: type[_Answer], payload: bytes) -> _Answer:
        try:
            return answer.unpack(payload)
        except (struct.error, ValueError):
            raise self._other_firmware("gave an answer of another form") from None

    def payload_of(self, reply: Reply, message: Message) -> bytes:
        """Return a reply's payload, or raise what its outcome means."""
        self._answered_at = time.monotonic()
        if self.is_outdated and message in (Message.CLIP_AUDIO, Message.CLIP_RESULT):
            raise self._other_firmware(f"speaks protocol {FIRST_PROTOCOL}")
        if reply.outcome == Outcome.DONE:
            return upgraded(message, reply.payload) if self.is_outdated else reply.payload
        if reply.outcome == Outcome.NOT_READY:
            raise DeviceForgot(
                f"The sensor on {self.link.name} restarted in the middle of the job. "
                "Check its power and cable, and try again."
            )
        if reply.outcome == Outcome.NO_MEMORY:
            raise HivetoneError(
                f"The sensor on {self.link.name} has too little free memory. Press RESET and retry."
            )
        if reply.outcome == Outcome.FLASH_FAILED:
            raise self.flash_failed()
        raise self._other_firmware(f"refused the request {message.name}")

    def stay_in_step(self) -> None:
        """After a pause the device has gone back to the starting rate, or is about to."""
        silent_s = time.monotonic() - self._answered_at
        if self.link.baud != START_BAUD and silent_s > 0.75 * HOST_SILENCE_MS / 1000:
            self.recover(slower=False)

    def recover(self, *, slower: bool) -> None:
        """Find the device again after it rebooted, or after the line stopped carrying frames."""
        self.recovered = True
        if slower and self.link.baud in self._bauds:
            self._bauds.remove(self.link.baud)
        hello = self._greet()
        # The same sensor runs another model once one has been sent to it.
        if hello != replace(self.hello, model_id_bits=hello.model_id_bits):
            raise LinkError(f"Another device now answers on {self.link.name}. Try again.")
        self.hello = hello
        self._raise_baud()

    def flash_failed(self) -> FlashFailed:
        return FlashFailed(
            f"The sensor on {self.link.name} cannot use its flash. Try again, and then run "
            "`hivetone flash` to restore its partitions. If neither helps, the board is faulty."
        )

    def unreliable(self) -> LinkError:
        return LinkError(
            f"The link to {self.link.name} loses too much data. Try another cable or USB socket."
        )

    def say_goodbye(self) -> None:
        """Without this the device takes a few seconds more to return to its work."""
        with suppress(LinkError):
            self._try(Message.GOODBYE, b"", 1)

    def _request(self, message: Message, payload: Callable[[], bytes]) -> bytes:
        self.stay_in_step()
        # A time must not be repeated, since it has passed by then.
        rounds = TRIES_BEFORE_RECOVERY if message == Message.SET_CLOCK else 1
        for recoveries in range(RECOVERIES):
            for _ in range(rounds):
                if reply := self._try(message, payload(), TRIES_BEFORE_RECOVERY // rounds):
                    return self.payload_of(reply, message)
            self.recover(slower=recoveries > 0)
        raise self.unreliable()

    def _try(
        self, message: Message, payload: bytes, tries: int, longest: int = MAX_PIECE_BYTES
    ) -> Reply | None:
        tag, frame = self.link.frame(message, payload)
        wait_s = REPLY_LATENCY_S + self.link.seconds_for(len(frame) + frame_bytes(longest))
        wait_s += FLASH_LATENCY_S * (message in _WRITES_FLASH)
        for _ in range(tries):
            self.link.write(frame)
            deadline = time.monotonic() + wait_s
            while time.monotonic() < deadline and (reply := self.link.receive(deadline)):
                if reply.tag == tag:
                    self._answered_at = time.monotonic()
                    return reply
        return None

    def _greet(self, *, may_reset: bool = False) -> Hello:
        self.link.set_baud(START_BAUD)
        received = self.link.bytes_received
        reply = self._call_out(SILENCE_BEFORE_RESET_S) if may_reset else None
        if may_reset and reply is None and self.link.bytes_received == received:
            # Behind a USB bridge, a sleeping board keeps its port and hears nothing.
            self.link.reset_board()
        reply = reply or self._call_out(GREETING_LIMIT_S)
        if reply is None:
            heard = (
                "sends data that is not hivetone's"
                if self.link.bytes_received > received
                else "is silent"
            )
            raise LinkError(
                f"No sensor answered: {self.link.name} {heard}. "
                "Check the port and the cable, press RESET, or run `hivetone flash`."
            )
        version = int.from_bytes(reply.payload[:2], "little")
        if version not in (FIRST_PROTOCOL, PROTOCOL_VERSION):
            raise self._other_firmware(f"speaks protocol {version}, not {PROTOCOL_VERSION}")
        hello = self.parse(Hello, reply.payload)
        if hello.buffer_bytes < _SMALLEST_BUFFER:
            raise self._other_firmware(f"has a serial buffer under {_SMALLEST_BUFFER} bytes")
        return hello

    def _call_out(self, seconds: float) -> Reply | None:
        return self._try(Message.HELLO, b"", round(seconds / REPLY_LATENCY_S), 0)

    def _raise_baud(self) -> None:
        pattern = (bytes(range(256)) * 4)[: self.largest_payload]
        while self._bauds:
            # Where only the reply was lost, the device has switched, and the echo shows it.
            self._try(Message.SET_BAUD, Baud(self._bauds[0]).pack(), 2, 0)
            self.link.set_baud(self._bauds[0])
            if self._try(Message.ECHO, pattern, 3, len(pattern)):
                return
            del self._bauds[0]
            self._greet()

    def _other_firmware(self, symptom: str) -> HivetoneError:
        return HivetoneError(
            f"The sensor on {self.link.name} {symptom}, so its firmware is not from this version "
            "of hivetone. Run `hivetone generate` and `hivetone flash`; its log and settings stay."
        )


@contextmanager
def connect(
    port: str | None = None,
    *,
    wait_s: float = SLEEPER_WAIT_S,
    trust_clock: bool = False,
    progress: Progress = QUIET,
) -> Iterator[Connection]:
    """Greet the sensor on a port, or on the only one there is, and set its clock.

    `wait_s` is how long to wait for a port that may only be missing because its board sleeps.
    Where the sensor's clock contradicts this computer's, `progress` is asked which is right, unless
    `trust_clock` says that it is this computer's.
    """
    name = port or find_port(wait_s, progress)
    opened = open_port(name, wait_s, progress)
    try:
        try:
            connection = Connection(Link(opened, name))
        except PortLost:
            # A native USB port goes away for a moment when opening it reboots the chip.
            close_port(opened)
            opened = open_port(name, _REOPEN_S, progress)
            connection = Connection(Link(opened, name))
        try:
            connection.set_clock(lambda question: trust_clock or progress.confirm(question))
            if connection.clock_problem:
                progress.note(connection.clock_problem)
            if connection.is_outdated:
                progress.note(
                    f"This sensor runs hivetone {connection.hello.firmware}, which has no morning "
                    "control and takes no new model. `hivetone generate` and `hivetone flash` "
                    "bring it up to date; its log and settings stay."
                )
            yield connection
            if connection.recovered:
                # It may have rebooted meanwhile.
                connection.set_clock()
        finally:
            connection.say_goodbye()
    finally:
        close_port(opened)
