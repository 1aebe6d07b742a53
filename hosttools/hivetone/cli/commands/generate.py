from pathlib import Path

import click

from hivetone.cli.output import PATH, json_option, print_json, print_table, showing_progress
from hivetone.cli.uplinks import UPLINK


def _split_pins(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    if not all("=" in text for text in given):
        raise click.BadParameter("write the wire and its pin with = between them, as in sd=D2.")
    return dict(text.split("=", 1) for text in given)


@click.command("generate")
@click.argument("model", type=PATH, required=False)
@click.option("-o", "--output", type=PATH, required=True, metavar="DIR", help="The project.")
@click.option(
    "--board",
    metavar="NAME|FILE",
    help="xiao-esp32c3 (the default), xiao-esp32c6, xiao-esp32s3, xiao-esp32s3-sense, "
    "esp32-devkitc, firebeetle-esp32, or your own TOML profile.",
)
@click.option(
    "--mic",
    metavar="NAME|FILE",
    help="sph0645 (the default), inmp441 (the default on a classic ESP32), ics-43434, mp34dt05, "
    "msm261d (on the Sense), or your own TOML profile.",
)
@click.option(
    "--pin",
    "pins",
    multiple=True,
    metavar="WIRE=PIN",
    callback=_split_pins,
    help="Move sck, ws, sd, power, battery or led to a printed label (sd=D2) or a GPIO number "
    "(sd=4). power and led may be none. Repeat it for each wire.",
)
@click.option(
    "--battery-sense/--no-battery-sense",
    default=None,
    help="Whether the wiring table's two resistors are fitted. Without them the battery's voltage "
    "is unknown.",
)
@click.option(
    "--uplink",
    type=UPLINK,
    help="Send results to Home Assistant by Wi-Fi (mqtt) or Bluetooth (bthome); none at first.",
)
@click.option("--force", is_flag=True, help="Take a model that did no better than chance.")
@json_option
def command(
    model: Path | None,
    output: Path,
    board: str | None,
    mic: str | None,
    pins: dict[str, str],
    battery_sense: bool | None,
    uplink: str | None,
    force: bool,
    as_json: bool,
) -> None:
    """Write a PlatformIO project that runs MODEL on an ESP32.

    Without MODEL, a new project gets the starter, which ships with hivetone. It takes a flight
    about a fifth lower than the workers' for a drone, and no real drone has confirmed that.

    Run it again after retraining: it replaces only the files that it generated, and keeps the
    model, board, microphone, pins and uplink unless you give them again.
    """
    from hivetone.codegen.project import generate

    with showing_progress() as progress:
        project = generate(
            model,
            output,
            board=board,
            mic=mic,
            pins=pins,
            battery_sense=battery_sense,
            uplink=uplink,
            force=force,
            progress=progress,
        )
    hardware = project.hardware
    if as_json:
        print_json(project.to_json())
        return
    click.echo(
        f"{project.folder} holds model {project.model.id}, "
        f"for the {hardware.board.name} with the {hardware.mic.name}.\n"
    )
    print_table(("from", "to", ""), ((w.start, w.end, w.note) for w in hardware.wiring()))
    click.echo(f"\n{project.folder / 'wiring.svg'} shows this, with the cell and the antenna.")
    click.echo(project.battery)
    click.echo("Check it with `hivetone verify`, and put it on a board with `hivetone flash`.")
    if hardware.uplink.name == "MQTT":
        click.echo("Then give it its network: `hivetone sensor configure --wifi ... --broker ...`.")
