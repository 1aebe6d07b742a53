"""The virtual board: a program, its clock, its serial port and what its microphone hears."""

from dataclasses import replace
from typing import Any

from hivetone.simulator.calls import (
    MAILBOX_BYTES,
    BoardSetup,
    Call,
    FlashPlace,
    Partition,
    Restart,
    RunReply,
    RunRequest,
    Usage,
)
from hivetone.simulator.microphone import Sound
from hivetone.simulator.program import Program
from hivetone.simulator.radio import Radio, Surroundings


class VirtualBoard:
    def __init__(
        self,
        program: Program,
        sound: Sound,
        setup: BoardSetup | None = None,
        surroundings: Surroundings | None = None,
    ) -> None:
        self.surroundings = surroundings or Surroundings()
        self.radio = Radio(self.surroundings)
        self.program = program
        self.sound = sound
        self.setup = setup or BoardSetup()
        self.change()
        self.reset()

    @property
    def now_ms(self) -> int:
        return self.state.now_ms

    def change(self, **setup: Any) -> None:
        """Alter fields of `BoardSetup` while the board runs."""
        self.setup = replace(self.setup, **setup)
        self.program.call(Call.SET_UP, self.setup.pack())

    def reset(self, cause: Restart = Restart.BUTTON) -> None:
        self.program.call(Call.RESET, bytes([cause]))
        self.run(0)

    def erase(self) -> None:
        self.program.call(Call.ERASE)
        self.reset()

    def load(self, partition: Partition, content: bytes) -> None:
        """Put an image at the start of a partition, as a flashing tool can. Reset afterwards."""
        piece = MAILBOX_BYTES // 2
        for offset in range(0, len(content), piece):
            request = FlashPlace(partition, offset).pack() + content[offset : offset + piece]
            if self.program.call(Call.LOAD, request) != b"\1":
                raise ValueError(f"{len(content)} bytes do not fit {partition.name}")

    def usage(self) -> Usage:
        return Usage.unpack(self.program.call(Call.USAGE))

    def run(self, until_ms: int = 0, received: bytes = b"") -> bytes:
        """Give the serial port some bytes, run until a time or, if that is past, until the core
        idles, and return what the serial port sent."""
        request, sent = RunRequest(until_ms).pack(), b""
        while True:
            reply = self.program.call(Call.RUN, request + received)
            self.state = RunReply.unpack(reply)
            sent += reply[RunReply.size() :]
            received = b""
            if self.state.needs_radio and (
                answer := self.radio.serve(self.program.call(Call.RADIO_EVENTS), self.now_ms)
            ):
                self.program.call(Call.RADIO_ANSWER, answer)
            if self.state.needs_sound:
                self.program.call(Call.SOUND, self.sound(self.now_ms).astype("<i4").tobytes())
            elif self.state.finished:
                return sent
