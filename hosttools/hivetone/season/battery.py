"""The battery's life for named parts or for a project."""

from collections.abc import Mapping
from typing import Any

from hivetone.errors import InputError
from hivetone.formats.settings import Settings
from hivetone.hardware import battery
from hivetone.hardware.battery import DEFAULT_CAPACITY_MAH, FIELD_SAMPLE_RATE, BatteryLife
from hivetone.hardware.profiles import load_parts
from hivetone.hardware.wiring import Hardware, assemble
from hivetone.paths import StrPath, optional_path


def battery_life(
    hardware: Hardware | None = None,
    settings: Settings | None = None,
    *,
    board: StrPath | None = None,
    mic: StrPath | None = None,
    uplink: str | None = None,
    project: StrPath | None = None,
    schedule: Mapping[str, Any] | None = None,
    capacity_mah: float = DEFAULT_CAPACITY_MAH,
    sample_rate: int = FIELD_SAMPLE_RATE,
) -> BatteryLife:
    """Estimate how long a cell lasts from 1 April: for named parts, a project or its `hardware`.

    `schedule` holds arguments of `configure`, and takes the place of `settings`.
    """
    # The link and the model take longer to import than all else here, so each waits until needed.
    if schedule and any(value is not None for value in schedule.values()):
        from hivetone.season.schedule import check_schedule, checked_changes

        settings = Settings(**checked_changes(**schedule))
        check_schedule(settings)
    if (project or hardware) and (board or mic or uplink):
        whose = project or "The hardware"
        raise InputError(f"{whose} has its own board, microphone and uplink. Give it or them.")
    if folder := optional_path(project):
        from hivetone.codegen.project import open_project

        opened = open_project(folder)
        hardware, sample_rate = opened.hardware, opened.model.front_end.sample_rate
    elif hardware is None:
        profiles = load_parts(*(str(each) if each else None for each in (board, mic)))
        hardware = assemble(profiles[0].part, profiles[1].part, uplink=uplink or "none")
    return battery.battery_life(
        hardware, settings, capacity_mah=capacity_mah, sample_rate=sample_rate
    )
