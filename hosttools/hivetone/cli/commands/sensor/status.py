from typing import TYPE_CHECKING

import click

from hivetone.cli.output import counted, json_option, table_text
from hivetone.cli.schedules import schedule_text
from hivetone.cli.sensors import ports_option, run_on_sensors, wait_option
from hivetone.cli.uplinks import uplink_text, upload_text

if TYPE_CHECKING:
    from hivetone.device.status import SensorStatus


def _seconds(counts: dict[str, int]) -> str:
    return ", ".join(f"{count} s {label}" for label, count in counts.items())


def _clock(status: "SensorStatus") -> str:
    error_s = status.clock_error_s
    before = "had no time" if error_s is None else f"was off by {error_s:+z.0f} s"
    drift = f"; it gains {status.drift_percent:.2f} % asleep" if status.drift_percent else ""
    return f"{before}, and is {'now' if status.clock_set else 'NOT'} set{drift}"


def _battery(status: "SensorStatus") -> str:
    if status.battery_mv is None:
        return "unknown"
    low = ", LOW: charge it, or the sensor will not listen" if status.battery_low else ""
    return f"{status.battery_mv / 1000:.2f} V{low}"


def _uplink(status: "SensorStatus") -> list[list[str]]:
    if not status.uplink:
        return []
    return [["uplink", uplink_text(status.uplink)], ["last upload", upload_text(status.uplink)]]


def _pitch(status: "SensorStatus") -> str:
    if status.worker_hz is None:
        return "not found yet"
    return f"the workers fly at {status.worker_hz:.0f} Hz"


def _failure(status: "SensorStatus") -> list[list[str]]:
    if not status.last_failure:
        return []
    cause = status.last_failure.replace("brown_out", "brown-out")
    return [["last failure", f"{cause} at {status.last_failure_utc or 'an unknown time'}"]]


def _crash(status: "SensorStatus") -> list[list[str]]:
    if not status.crash:
        return []
    return [["crash", str(status.crash)], ["core dump", status.crash.core_dump or "not saved"]]


def _text(status: "SensorStatus") -> str:
    own = f" (of which {_seconds(status.own_today)})" if status.own_today else ""
    origin = "built in" if status.model_built_in else "sent"
    calibrated = "calibrated" if status.calibrated else "not calibrated"
    working = "no second heard yet" if status.slot == "none" else f"slot {status.slot}"
    health = f"FAULT: {', '.join(status.faults)}" if status.faults else working
    return table_text(
        ["sensor", f"{status.sensor} on {status.port}"],
        [
            ["hive", status.settings.hive or "not named; use `hivetone sensor configure`"],
            *([["apiary", status.settings.apiary]] if status.settings.apiary else []),
            ["state", f"{status.headline}. {status.advice}"],
            ["today", _seconds(status.today) + own],
            ["pitch", _pitch(status)],
            ["schedule", schedule_text(status.settings)],
            ["clock", _clock(status)],
            ["battery", _battery(status)],
            ["log", counted(status.records, "record")],
            *_failure(status),
            *_crash(status),
            *_uplink(status),
            ["board", status.board],
            ["firmware", f"{status.firmware}, awake for {status.uptime_s} s"],
            ["model", f"{status.model_id} ({origin}), {calibrated}"],
            ["classes", ", ".join(status.classes)],
            ["microphone", f"{status.microphone} at {status.sample_rate} Hz, {health}"],
            ["heard", f"{_seconds(status.counts)}; {status.dropped_seconds} s dropped"],
        ],
    )


@click.command("status")
@ports_option
@wait_option
@json_option
def command(ports: tuple[str, ...], wait_s: float, as_json: bool) -> None:
    """Show what a sensor runs, and what it has heard."""
    from hivetone.device.status import read_status

    run_on_sensors(
        ports,
        lambda port, progress: read_status(port, wait_s=wait_s, progress=progress),
        as_json,
        _text,
        lambda status: status.to_json(),
    )
