"""The drone index of a log, worked out by the firmware's own C on the emulated processor."""

import threading
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from hivetone.formats.records import Record, RecordKind
from hivetone.formats.states import Verdict
from hivetone.resources import FIRMWARE, core_layers, read_sources
from hivetone.simulator.compiling import build_for_rv32
from hivetone.simulator.cpu import Cpu

_UNITS = ("hvt_index", "hvt_trend", "hvt_mic_health", "hvt_crc")
_ENTRY = "hvt_judge"
_BATCH = 1024
_IN_USE = threading.Lock()


def judge(log: Sequence[Record]) -> list[Verdict]:
    """Return a verdict for each day that one sensor's records have, the unfinished last one too."""
    log = [record for record in log if record.kind == RecordKind.LISTENED]
    verdicts: list[Verdict] = []
    size = Verdict.size()
    with _IN_USE:
        cpu = _cpu()
        for first in [*range(0, len(log), _BATCH), len(log)]:
            batch = log[first : first + _BATCH]
            cpu.write(cpu.addresses["hvt_judge_records"], b"".join(each.pack() for each in batch))
            count = cpu.call(_ENTRY, len(batch), first == 0)
            packed = cpu.read(cpu.addresses["hvt_judge_verdicts"], _BATCH * size)
            verdicts += (Verdict.unpack(packed, day * size) for day in range(count))
    return verdicts


def index_sources() -> dict[str, bytes]:
    core = core_layers("analysis", "dsp", "formats")
    sources = {
        name: content
        for name, content in core.items()
        if name.endswith(".h") or Path(name).stem in _UNITS
    }
    return sources | read_sources(FIRMWARE / "sim" / "index", "index")


@cache
def _cpu() -> Cpu:
    return Cpu(build_for_rv32(index_sources(), ["-O2", "-g0"], _ENTRY))
