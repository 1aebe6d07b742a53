from pathlib import Path

import click

from hivetone.cli.output import PATH, json_option, print_json, showing_progress
from hivetone.cli.sensors import port_option, wait_option


@click.command("selftest")
@port_option
@click.option(
    "-o",
    "--output",
    type=PATH,
    default="hivetone-selftest.txt",
    show_default=True,
    metavar="FILE",
    help="The report. It holds no password, and names no network, hive or chip.",
)
@wait_option
@json_option
@click.pass_context
def command(
    context: click.Context, port: str | None, output: Path, wait_s: float, as_json: bool
) -> None:
    """Test a board's link, microphone, flash, sleep, clock and radio.

    It takes about half a minute, and leaves the sensor's log and settings in place.
    """
    from hivetone.device.selftest import selftest

    with showing_progress() as progress:
        result = selftest(port, output=output, wait_s=wait_s, progress=progress)
    if as_json:
        print_json(result.to_json())
    else:
        click.echo(f"{result}\nThis report is in {output}.")
    context.exit(0 if result.passed else 1)
