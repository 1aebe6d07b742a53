from pathlib import Path
from typing import Any

import click

from hivetone.cli.output import PATH, json_option, print_json, print_table
from hivetone.cli.schedules import schedule_options, schedule_text
from hivetone.cli.uplinks import UPLINK
from hivetone.defaults import CAPACITY_MAH


@click.command("battery")
@click.option("--board", metavar="NAME|FILE", help="As for `generate`.")
@click.option("--mic", metavar="NAME|FILE", help="As for `generate`.")
@click.option("--uplink", type=UPLINK, help="As for `generate`.")
@click.option(
    "--project",
    type=PATH,
    metavar="DIR",
    help="Take the board, microphone, uplink and wiring from a generated project.",
)
@click.option(
    "--capacity-mah",
    type=float,
    default=CAPACITY_MAH,
    show_default=True,
    help="The cell's capacity.",
)
@schedule_options
@json_option
def command(
    board: str | None,
    mic: str | None,
    uplink: str | None,
    project: Path | None,
    capacity_mah: float,
    as_json: bool,
    **schedule: Any,
) -> None:
    """Estimate how many days a battery lasts from 1 April, and what drains it.

    The schedule's options are those of `sensor configure`. The currents come from the profiles:
    nothing is measured.
    """
    from hivetone.season.battery import battery_life

    life = battery_life(
        board=board,
        mic=mic,
        uplink=uplink,
        project=project,
        capacity_mah=capacity_mah,
        schedule=schedule,
    )
    if as_json:
        print_json(life.to_json())
        return
    hardware = life.hardware
    click.echo(f"{hardware.board.name} with the {hardware.mic.name}.")
    click.echo(f"Schedule: {schedule_text(life.settings).replace(' (UTC+00:00)', '')}.\n")
    rows = [(drain.name, drain.mah_per_day) for drain in life.drains]
    print_table(
        ("drain", "mean mAh a day"),
        ((name, f"{mah:9.2f}") for name, mah in [*rows, ("in all", life.mah_per_day)]),
    )
    click.echo(f"\n{life}")
