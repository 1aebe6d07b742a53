"""Listens through a sensor's microphone for a few seconds, and judges its wiring and signal."""

import math
import secrets
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from hivetone.defaults import MIC_TEST_S, SLEEPER_WAIT_S
from hivetone.errors import InputError
from hivetone.formats.messages import Message, Meter, MicFault, Run, Slot
from hivetone.link.connection import Connection, connect
from hivetone.model.definition import FULL_SCALE
from hivetone.progress import QUIET, Progress
from hivetone.results import Result

QUIETEST_DBFS = -100.0
"""A working microphone's own noise is at least 6 dB above this."""
LOUDEST_DBFS = -15.0
"""About 105 dB SPL, which no hive or room reaches."""
LARGEST_OFFSET = 0.1
LARGEST_CLIPPED_SHARE = 1e-4
RATE_TOLERANCE = 0.02
SHORTEST_S, LONGEST_S = 2, 600

_READING_S = 0.1
_STARTUP_LIMIT_S = 3


@dataclass(frozen=True)
class Check:
    name: str
    found: str
    advice: str | None
    """None where the check passed."""


@dataclass(frozen=True)
class MicTest(Result):
    checks: list[Check]
    slot: str
    level_dbfs: float | None = None
    offset: float | None = None
    """A share of full scale."""
    clipped_samples: int = 0
    measured_rate_hz: float | None = None
    overruns: int = 0

    @property
    def passed(self) -> bool:
        return not any(check.advice for check in self.checks)

    def to_json(self) -> dict[str, Any]:
        return {"passed": self.passed, **super().to_json()}


def mic_test(
    port: str | None = None,
    *,
    seconds: float = MIC_TEST_S,
    on_level: Callable[[float], None] = lambda level_dbfs: None,
    wait_s: float = SLEEPER_WAIT_S,
    progress: Progress = QUIET,
) -> MicTest:
    """`on_level` gets the level in dBFS about ten times a second."""
    if not SHORTEST_S <= seconds <= LONGEST_S:
        raise InputError(f"{seconds:g} s cannot be judged. Use {SHORTEST_S} to {LONGEST_S} s.")
    with connect(port, wait_s=wait_s, progress=progress) as connection:
        meter = _listen(connection, seconds, on_level, progress)
    return _judge(meter, connection.hello.sample_rate)


def _listen(
    connection: Connection, seconds: float, on_level: Callable[[float], None], progress: Progress
) -> Meter:
    run = Run(secrets.randbits(32))
    deadline = time.monotonic() + seconds + _STARTUP_LIMIT_S
    meter = connection.ask(Message.METER, Meter, run)
    while meter.span_ms < seconds * 1000 and time.monotonic() < deadline:
        progress.stop_if_cancelled()
        time.sleep(_READING_S)
        before, meter = meter, connection.ask(Message.METER, Meter, run)
        if meter.buffers > before.buffers:
            on_level(_dbfs((meter.power - before.power) / (meter.buffers - before.buffers)))
    return meter


def _dbfs(variance: float) -> float:
    return 10 * math.log10(max(variance, 1) / FULL_SCALE**2)


def _judge(meter: Meter, set_rate: int) -> MicTest:
    def check(name: str, found: str, good: bool, advice: str) -> Check:
        return Check(name, found, None if good else advice)

    slot = meter.slot.name.lower()
    overruns = check(
        "overruns",
        str(meter.overruns),
        not meter.overruns,
        "The firmware misses sound. Flash an unchanged project.",
    )
    if not meter.span_ms or meter.faults & MicFault.NO_DATA:
        advice = "The I2S driver delivers no sound. Check the board and pins given to `generate`."
        return MicTest([Check("slot", "no data", advice), overruns], slot, overruns=meter.overruns)
    level, offset = _dbfs(meter.power / meter.buffers), meter.sum / meter.frames / FULL_SCALE
    rate = meter.span_frames / meter.span_ms * 1000
    dead = meter.slot == Slot.NONE
    checks = [
        check(
            "slot",
            "no sound in either" if dead else slot,
            not meter.faults & MicFault.DEAD,
            "The microphone is dead or not connected. Check its power, SD and L/R wires."
            if dead
            else "The sound drops out. Look for a loose wire.",
        ),
        check(
            "level",
            f"{level:.0f} dBFS",
            QUIETEST_DBFS <= level <= LOUDEST_DBFS,
            "That is less than a microphone's own noise. Check the SD and clock wires."
            if level < QUIETEST_DBFS
            else "That is too loud to be sound. Check the SD wire and its resistor to ground.",
        ),
        check(
            "offset",
            f"{offset:z.1%} of full scale",
            abs(offset) <= LARGEST_OFFSET,
            "The samples are far off centre. Check the microphone's supply, or replace it.",
        ),
        check(
            "clipping",
            f"{meter.clipped} samples",
            meter.clipped <= LARGEST_CLIPPED_SHARE * meter.frames,
            "Keep wind and fingers off the microphone. If it clips in quiet, check the wires.",
        ),
        check(
            "rate",
            f"{rate:.0f} Hz, set to {set_rate} Hz",
            abs(rate / set_rate - 1) <= RATE_TOLERANCE,
            "Every pitch would be heard wrongly. Check the board given to `generate`.",
        ),
        overruns,
    ]
    return MicTest(checks, slot, level, offset, meter.clipped, rate, meter.overruns)
