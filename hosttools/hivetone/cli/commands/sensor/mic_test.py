import sys

import click

from hivetone.cli.output import Lines, json_option, print_json, print_table
from hivetone.cli.sensors import port_option, wait_option
from hivetone.defaults import MIC_TEST_S

_BAR_WIDTH = 50


def _show_level(level_dbfs: float) -> None:
    bar = "#" * round(_BAR_WIDTH * max(0, 1 + level_dbfs / 100))
    end = "\r" if sys.stderr.isatty() else "\n"
    click.echo(f"{level_dbfs:5.0f} dBFS |{bar:{_BAR_WIDTH}}|{end}", err=True, nl=False)


@click.command("mic-test")
@port_option
@click.option(
    "--seconds", type=float, default=MIC_TEST_S, show_default=True, help="How long to listen."
)
@wait_option
@json_option
def command(port: str | None, seconds: float, wait_s: float, as_json: bool) -> None:
    """Show the microphone's level, and judge its wiring and signal."""
    from hivetone.device.microphone import mic_test

    result = mic_test(port, seconds=seconds, on_level=_show_level, wait_s=wait_s, progress=Lines())
    click.echo(err=True)
    if as_json:
        print_json(result.to_json())
    else:
        print_table(
            ["check", "found", "result"],
            (
                [check.name, check.found, f"FAILED. {check.advice}" if check.advice else "ok"]
                for check in result.checks
            ),
        )
        click.echo("PASSED" if result.passed else "FAILED: the microphone has a fault.")
    if not result.passed:
        raise click.exceptions.Exit(1)
