import sys
from contextlib import nullcontext
from pathlib import Path

import click

from hivetone.cli.keys import reading_keys
from hivetone.cli.output import PATH, counted, json_option, print_json, showing_progress
from hivetone.cli.sensors import port_option, wait_option


@click.command("record")
@click.option("-o", "--output", required=True, type=PATH, metavar="DIR", help="Where to add them.")
@click.option(
    "--seconds",
    type=int,
    help="How much to keep.  [default: a minute; with --taps at a terminal, until Q is pressed]",
)
@click.option(
    "--taps", is_flag=True, help="Note each press of the space bar as a drone, in DIR/taps.csv."
)
@click.option("--label", metavar="CLASS", help="What the microphone hears throughout, if known.")
@click.option(
    "--class", "classes", multiple=True, metavar="NAME", help="A class of your own, for --label."
)
@port_option
@wait_option
@json_option
def command(
    output: Path,
    seconds: int | None,
    taps: bool,
    label: str | None,
    classes: tuple[str, ...],
    port: str | None,
    wait_s: float,
    as_json: bool,
) -> None:
    """Record WAVs through the sensor's own microphone, named by their start times.

    To teach a model by eye, record a morning, and then an afternoon with --taps.
    """
    from hivetone.device.recording import LONGEST_S, SECONDS_PER_FILE, RecordingControls, record

    if seconds is None:
        seconds = LONGEST_S if taps and sys.stdin.isatty() else SECONDS_PER_FILE
    controls = RecordingControls()
    with showing_progress() as progress:

        def on_key(key: str) -> None:
            if key == " ":
                controls.tap()
                progress.note("Drone.")
            elif key in "qQ":
                controls.stop()

        with reading_keys(on_key) if taps else nullcontext():
            if taps:
                progress.note("Press the space bar for each drone that you see, and Q to stop.")
            result = record(
                output,
                label,
                seconds=seconds,
                classes=classes,
                controls=controls if taps else None,
                port=port,
                wait_s=wait_s,
                progress=progress,
            )
    if as_json:
        print_json(result.to_json())
        return
    listed = f", listed in {result.labels}" if result.labels else ""
    click.echo(f"Saved {result.seconds} s in {counted(len(result.files), 'file')}{listed}.")
    if taps:
        where = f" in {result.taps_file}" if result.taps_file else ""
        click.echo(f"Noted {counted(result.taps, 'tap')}{where}.")
    if result.missed_taps:
        click.echo(f"Left out {counted(result.missed_taps, 'tap')} at moments without audio.")
    if result.spoiled_seconds:
        click.echo(f"{result.spoiled_seconds} s were left out because of microphone faults.")
