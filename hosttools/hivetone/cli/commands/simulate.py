from contextlib import suppress
from pathlib import Path

import click

from hivetone.cli.options import tcp_port_option
from hivetone.cli.output import PATH, json_option, print_json
from hivetone.simulator.faults import FAULTS


@click.command("simulate")
@click.argument("project", metavar="DIR", type=PATH)
@click.option(
    "--audio", multiple=True, type=PATH, help="A file or folder for the microphone to hear, looped."
)
@click.option(
    "--fault",
    "faults",
    multiple=True,
    type=click.Choice(list(FAULTS)),
    help="Give the microphone a fault or quirk.",
)
@tcp_port_option
@json_option
def command(
    project: Path, audio: tuple[Path, ...], faults: tuple[str, ...], tcp_port: int, as_json: bool
) -> None:
    """Serve a simulated sensor, for any other command's --port.

    It runs DIR's own firmware core on an emulated processor, until Ctrl-C.
    """
    from hivetone.simulator.server import simulate

    with simulate(project, audio=audio, faults=faults, tcp_port=tcp_port) as server:
        if as_json:
            print_json({"port": server.url})
        else:
            click.echo(server.url)
        click.echo("Give that address as --port in another terminal. Ctrl-C stops.", err=True)
        with suppress(KeyboardInterrupt):
            server.wait()
