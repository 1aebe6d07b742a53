from pathlib import Path

import click

from hivetone.cli.output import PATH, json_option, print_json, showing_progress
from hivetone.cli.sensors import ports_option, wait_option


@click.command("flash")
@click.argument("source", metavar="DIR|FILE", type=PATH)
@ports_option
@wait_option
@json_option
@click.pass_context
def command(
    context: click.Context, source: Path, ports: tuple[str, ...], wait_s: float, as_json: bool
) -> None:
    """Build the project in DIR and write it to boards, or write the bundle FILE.

    A sensor keeps its settings and its log, and runs the built-in model afterwards. One that is
    asleep is awaited only with --port or --wait.
    """
    from hivetone.device.flashing import flash

    wait_given = context.get_parameter_source("wait_s") != click.core.ParameterSource.DEFAULT
    with showing_progress() as progress:
        flashing = flash(source, ports, wait_s=wait_s if wait_given else None, progress=progress)
    if as_json:
        print_json(flashing.to_json())
    for board in () if as_json else flashing.boards:
        hello = board.result
        said = f"flashed; runs model {hello.model_id}" if hello else f"FAILED. {board.error}"
        click.echo(f"{board.port}: {said}")
    context.exit(0 if flashing.passed else 1)
