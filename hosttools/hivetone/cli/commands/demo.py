from pathlib import Path
from typing import TYPE_CHECKING

import click

from hivetone.cli.agreement import print_verification
from hivetone.cli.output import PATH, json_option, print_json, showing_progress

if TYPE_CHECKING:
    from hivetone.demonstration import Demonstration, DroneFigures


@click.command("demo")
@click.argument("folder", metavar="[DIR]", type=PATH, required=False)
@json_option
def command(folder: Path | None, as_json: bool) -> None:
    """Run the whole job on synthetic bees, with no board and no labels.

    Tries the starter at an invented hive, teaches a model from taps, verifies its firmware on the
    simulator and reports a simulated season, all in DIR (by default hivetone-demo).
    """
    with showing_progress() as progress:
        progress.advance("Loading the training libraries")
        from hivetone.demonstration import DEFAULT_FOLDER, demo

        result = demo(folder or DEFAULT_FOLDER, progress=progress)
    if as_json:
        print_json(result.to_json())
    else:
        _print_steps(result)
    if not result.verification.passed:
        raise click.exceptions.Exit(1)


def _print_steps(result: "Demonstration") -> None:
    def step(title: str, *commands: str) -> None:
        click.echo("\n  $ hivetone ".join([f"\n{title}", *commands]))

    day = result.day
    click.echo("\nAll sound here is synthetic, so no figure below is one for real bees.")
    step("1. The starter needs no recordings of yours.", f"evaluate starter {day.test}")
    click.echo(_figures(result.starter))
    click.echo(result.starter_caveat)
    step(
        "2. Teach by eye: a morning, an afternoon, and a tap for most drones.",
        f"train {day.day} --taps {day.taps} -o {result.model}",
        f"evaluate {result.model} {day.test}",
    )
    click.echo(f"{result.training.verdict.headline}\n{_figures(result.taught)}")
    step(
        "3. Make the firmware, and prove that it agrees with the reference.",
        f"generate {result.model} -o {result.project}",
        f"verify {result.project} {day.test}",
    )
    print_verification(result.verification)
    step(f"4. The firmware runs a simulated season at {len(result.season.hives)} invented hives.")
    for hive in result.season.hives:
        click.echo(f"  {hive.name}: {hive.headline}")
    click.echo(f"Open {result.season.page} in a browser.")


def _figures(figures: "DroneFigures") -> str:
    return (
        f"On a later afternoon it found {figures.found:.0%} of the drone seconds, and called "
        f"{figures.false:.1%} of the rest a drone."
    )
