from dataclasses import asdict
from pathlib import Path

import click

from hivetone.cli.output import PATH, json_option, print_json, showing_progress
from hivetone.cli.sensors import port_option, wait_option
from hivetone.model.classes import LABELS


@click.command("record")
@click.option("-o", "--output", required=True, type=PATH, metavar="DIR", help="Where to add them.")
@click.option(
    "--label",
    required=True,
    type=click.Choice(LABELS, case_sensitive=False),
    help="What the microphone hears throughout.",
)
@click.option("--seconds", type=int, default=60, show_default=True, help="How much to keep.")
@port_option
@wait_option
@json_option
def command(
    output: Path, label: str, seconds: int, port: str | None, wait_s: float, as_json: bool
) -> None:
    """Record labelled WAVs through the sensor's own microphone.

    One run is one group. `train` holds groups out, so make several runs of each class.
    """
    from hivetone.device.recording import record

    with showing_progress() as progress:
        result = record(output, label, seconds=seconds, port=port, wait_s=wait_s, progress=progress)
    if as_json:
        print_json(asdict(result))
        return
    click.echo(f"Saved {result.seconds} s in {len(result.files)} files, listed in {result.labels}.")
    if result.spoiled_seconds:
        click.echo(f"{result.spoiled_seconds} s were left out because of microphone faults.")
