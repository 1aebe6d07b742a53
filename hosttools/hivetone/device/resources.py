"""What a board spent on `verify`'s clips, and the limits that it must keep to."""

from collections.abc import Sequence
from dataclasses import dataclass

from hivetone.formats.messages import Resources


@dataclass(frozen=True)
class ResourceUse:
    """Each is None where the device cannot measure it, as on the simulator."""

    cycles_per_clip: int | None = None
    """The most that one second of audio took, from I2S slots to the decision."""
    mean_cycles_per_clip: int | None = None
    ms_per_clip: float | None = None
    """The time of those most cycles."""
    stack_free_bytes: int | None = None
    """The stack's high-water mark: the least that was free since the boot."""
    lowest_free_heap_bytes: int | None = None

    @classmethod
    def measured(cls, cycles: Sequence[int], board: Resources) -> "ResourceUse":
        timed = bool(cycles and board.cycles_per_us)
        return cls(
            max(cycles) if timed else None,
            sum(cycles) // len(cycles) if timed else None,
            round(max(cycles) / board.cycles_per_us / 1000, 3) if timed else None,
            board.stack_free_bytes or None,
            board.lowest_free_heap_bytes or None,
        )


@dataclass(frozen=True)
class ResourceLimits:
    """A limit that is given fails on a device that cannot measure it."""

    max_cycles: int | None = None
    max_ms: float | None = None
    """Without it, a second of audio must still take less than a second where that is measured."""
    min_stack_free: int | None = None
    min_heap_free: int | None = None

    def problems(self, use: ResourceUse) -> dict[str, str | None]:
        """Return, for each check that applies, why it failed or else None."""
        max_ms = 1000 if self.max_ms is None and use.ms_per_clip is not None else self.max_ms
        checks = {
            "cycles": (use.cycles_per_clip, self.max_cycles, 1, "cycles for a second of audio"),
            "time": (use.ms_per_clip, max_ms, 1, "ms for a second of audio"),
            "stack": (use.stack_free_bytes, self.min_stack_free, -1, "bytes of stack left free"),
            "heap": (use.lowest_free_heap_bytes, self.min_heap_free, -1, "bytes of heap left free"),
        }
        return {name: _problem(*check) for name, check in checks.items() if check[1] is not None}


def _problem(found: float | None, limit: float | None, worse: int, what: str) -> str | None:
    """`worse` is 1 where more is worse, and -1 where less is."""
    if found is None or limit is None:
        return f"this device cannot measure the {what}; a board can"
    return f"{found:,} {what}, and the limit is {limit:,}" if worse * (found - limit) > 0 else None
