from pathlib import Path
from typing import TYPE_CHECKING

import click

from hivetone.cli.output import PATH, json_option
from hivetone.cli.sensors import ports_option, run_on_sensors, wait_option
from hivetone.defaults import CALIBRATION_S

if TYPE_CHECKING:
    from hivetone.device.calibrating import Calibrated


def _text(result: "Calibrated") -> str:
    heard = ", ".join(f"{count} s {label}" for label, count in result.counts.items())
    verdict = (
        f"The model does not recognise this hive's workers well. {result.advice}"
        if result.advice
        else "The model recognises this hive's workers."
    )
    return (
        f"Heard {heard}.\nWorkers: level {result.level_db:.1f} dB, spectral tilt "
        f"{result.colour_db:.1f} dB. Noise floor: {result.floor_db:.1f} dB.\n"
        f"Stored on the sensor and in {result.file}.\n{verdict}"
    )


@click.command("calibrate")
@ports_option
@click.option(
    "--seconds", type=int, default=CALIBRATION_S, show_default=True, help="How long to listen."
)
@click.option(
    "-o", "--output", type=PATH, metavar="FILE", help="[default: calibration-SENSOR.json]"
)
@wait_option
@json_option
def command(
    ports: tuple[str, ...], seconds: int, output: Path | None, wait_s: float, as_json: bool
) -> None:
    """Fit a mounted sensor to its hive.

    Run it on a calm, dry morning while many workers fly, and keep quiet meanwhile.
    """
    from hivetone.device.calibrating import calibrate

    if output and len(set(ports)) > 1:
        raise click.UsageError(
            "One file cannot hold several sensors. Leave out -o, and each gets a file of its own."
        )
    run_on_sensors(
        ports,
        lambda port, progress: calibrate(
            port, output=output, seconds=seconds, wait_s=wait_s, progress=progress
        ),
        as_json,
        _text,
        lambda result: result.to_json(),
        lambda result: result.recognises_workers,
    )
