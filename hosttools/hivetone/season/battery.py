"""The battery's life for named parts or for a project."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hivetone.errors import InputError
from hivetone.formats.settings import Settings
from hivetone.hardware.battery import DEFAULT_CAPACITY_MAH, FIELD_SAMPLE_RATE, BatteryLife
from hivetone.hardware.battery import battery_life as battery_life
from hivetone.hardware.profiles import load_parts
from hivetone.hardware.wiring import Hardware, assemble


@dataclass(frozen=True)
class Estimate:
    hardware: Hardware
    settings: Settings
    life: BatteryLife


def estimate(
    *,
    board: str | Path | None = None,
    mic: str | Path | None = None,
    project: Path | None = None,
    uplink: str | None = None,
    capacity_mah: float = DEFAULT_CAPACITY_MAH,
    schedule: Mapping[str, Any] | None = None,
) -> Estimate:
    """Estimate for two profiles or for a project. `schedule` holds arguments of `configure`."""
    # The link and the model take longer to import than all else here, so each waits until needed.
    settings, rate = Settings(), FIELD_SAMPLE_RATE
    if schedule and any(value is not None for value in schedule.values()):
        from hivetone.season.schedule import check_schedule, checked_changes

        settings = Settings(**checked_changes(**schedule))
        check_schedule(settings)
    if project is None:
        board_profile, mic_profile = load_parts(board or None, mic or None)
        hardware = assemble(board_profile.part, mic_profile.part, uplink=uplink or "none")
    elif board or mic or uplink:
        raise InputError(f"{project} has its own board, microphone and uplink. Give it or them.")
    else:
        from hivetone.codegen.project import open_project

        opened = open_project(project)
        hardware, rate = opened.hardware, opened.model.front_end.sample_rate
    life = battery_life(hardware, settings, capacity_mah=capacity_mah, sample_rate=rate)
    return Estimate(hardware, settings, life)
