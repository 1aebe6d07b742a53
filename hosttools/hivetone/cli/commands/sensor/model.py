from pathlib import Path
from typing import TYPE_CHECKING

import click

from hivetone.cli.output import PATH, json_option
from hivetone.cli.sensors import ports_option, run_on_sensors, wait_option

if TYPE_CHECKING:
    from hivetone.device.updating import ModelUpdate


def _line(result: "ModelUpdate") -> str:
    same = result.previous_model_id == result.model_id
    return (
        f"Sensor {result.sensor} runs model {result.model_id} ({', '.join(result.classes)}), "
        + ("as it did before." if same else f"in place of {result.previous_model_id}.")
    )


@click.command("model")
@click.argument("model", type=PATH)
@ports_option
@click.option("--force", is_flag=True, help="Send even a model that did no better than chance.")
@wait_option
@json_option
def command(model: Path, ports: tuple[str, ...], force: bool, wait_s: float, as_json: bool) -> None:
    """Send MODEL to running sensors, with no compiler and no reflashing.

    A sensor keeps it until it gets another, or until `flash` brings back the built-in model.
    """
    from hivetone.device.updating import ModelUpdate, send_model
    from hivetone.model.file import load_model
    from hivetone.model.readiness import check_usable

    loaded = load_model(model)
    # With several ports, an unfit model is one wrong input, and not a failure of each sensor.
    check_usable(loaded, force=force)
    run_on_sensors(
        ports,
        lambda port, progress: send_model(
            loaded, port, force=force, wait_s=wait_s, progress=progress
        ),
        as_json,
        _line,
        ModelUpdate.to_json,
    )
