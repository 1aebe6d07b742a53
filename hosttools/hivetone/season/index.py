"""A log's states, worked out by the firmware's own C, which is built for this computer."""

import subprocess
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hivetone.formats.records import Record
from hivetone.formats.states import Verdict
from hivetone.resources import FIRMWARE, core_layers, read_sources
from hivetone.season.neighbours import VERDICT_DTYPE, neighbours_of
from hivetone.simulator.compiling import build_for_host

Records = NDArray[np.void] | Iterable[Record]
"""One hive's, in the order of time. An array has the layout of `Record`."""

_UNITS = (
    "index",
    "day",
    "calendar",
    "drones",
    "flight",
    "history",
    "mic_health",
    "rhythm",
    "trend",
)


def judge(log: Records) -> list[Verdict]:
    """Return what a sensor concludes alone on each day it listened, the unfinished last one too."""
    return judge_apiary([log])[0]


def judge_apiary(logs: Sequence[Records], program: Path | None = None) -> list[list[Verdict]]:
    """Judge hives that are neighbours: each alone, and then again beside what the others did."""
    arrays = [_as_array(log) for log in logs]
    days = [verdict_array(records, program=program) for records in arrays]
    if len(logs) > 1:
        pairs = zip(arrays, neighbours_of(days), strict=True)
        days = [verdict_array(records, others, program) for records, others in pairs]
    return [[Verdict.unpack(day.tobytes()) for day in hive] for hive in days]


def index_sources() -> dict[str, bytes]:
    core = core_layers("analysis", "storage", "dsp", "formats")
    sources = {
        name: content
        for name, content in core.items()
        if name.endswith(".h") or Path(name).stem.removeprefix("hvt_") in _UNITS
    }
    return sources | read_sources(FIRMWARE / "sim" / "index", "index")


def _as_array(log: Records) -> NDArray[np.void]:
    if isinstance(log, np.ndarray):
        return log
    return np.frombuffer(b"".join(record.pack() for record in log), f"V{Record.size()}")


def verdict_array(
    records: NDArray[np.void],
    neighbours: NDArray[np.void] | None = None,
    program: Path | None = None,
) -> NDArray[np.void]:
    """Return one hive's days as an array with the layout of `Verdict`."""
    count, others = (0, b"") if neighbours is None else (len(neighbours), neighbours.tobytes())
    request = count.to_bytes(4, "little") + others + records.tobytes()
    reply = subprocess.check_output([program or _program()], input=request)
    return np.frombuffer(reply, VERDICT_DTYPE)


@cache
def _program() -> Path:
    return build_for_host(index_sources())
