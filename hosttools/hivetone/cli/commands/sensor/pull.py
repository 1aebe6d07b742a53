from pathlib import Path
from typing import TYPE_CHECKING

import click

from hivetone.cli.output import PATH, Lines, counted, json_option
from hivetone.cli.sensors import ports_option, print_attempts, run_on_sensors, wait_option
from hivetone.defaults import LOG_FILE

if TYPE_CHECKING:
    from hivetone.device.pulling import Pulled


def _name(result: "Pulled") -> str:
    return result.hive or f"Sensor {result.sensor}"


def _added(result: "Pulled") -> str:
    times = ", ".join(f"{count:,} {quality}" for quality, count in result.times.items())
    return (
        f"{_name(result)}: added {counted(result.new_records, 'record')} to {result.file}, "
        f"with {counted(result.bursts, 'burst')}" + (f" (times: {times})." if times else ".")
    )


def _state(result: "Pulled") -> str:
    volts = f"{result.battery_mv / 1000:.2f} V" if result.battery_mv else "not measured"
    said = f"{result.headline}. {result.advice}" if result.state else "Nothing heard yet."
    return f"{_name(result)}: {said} Battery: {volts}."


@click.command("pull")
@click.option(
    "-o", "--output", type=PATH, default=LOG_FILE, show_default=True, help="The CSV to add to."
)
@ports_option
@wait_option
@json_option
def command(output: Path, ports: tuple[str, ...], wait_s: float, as_json: bool) -> None:
    """Add a sensor's new records to a CSV file, and say how its hive stands.

    Nothing is doubled when this is repeated, and nothing is erased from the sensor.
    """
    from hivetone.device.pulling import Pulled, pull, pull_several

    if len(ports) <= 1:
        run_on_sensors(
            ports,
            lambda port, progress: pull(output, port, wait_s=wait_s, progress=progress),
            as_json,
            lambda result: f"{_added(result)}\n{_state(result)}",
            Pulled.to_json,
        )
        return
    attempts = pull_several(
        output, ports, wait_s=wait_s, progress_of=lambda port: Lines(f"{port}: ")
    )
    try:
        print_attempts(attempts, as_json, _added, Pulled.to_json)
    finally:
        for attempt in attempts:
            if attempt.result and not as_json:
                click.echo(_state(attempt.result))
