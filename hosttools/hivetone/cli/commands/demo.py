from pathlib import Path

import click

from hivetone.cli.agreement import print_verification
from hivetone.cli.output import PATH, json_option, print_json, showing_progress


@click.command("demo")
@click.argument("folder", metavar="[DIR]", type=PATH, default="hivetone-demo")
@json_option
def command(folder: Path, as_json: bool) -> None:
    """Run the whole job on synthetic bees, with no board.

    Synthesises flights, trains, generates firmware, verifies it on the simulator and reports a
    simulated season, all in DIR (by default hivetone-demo).
    """
    with showing_progress() as progress:
        progress.advance("Loading the training libraries")
        from hivetone.demonstration import demo
        from hivetone.formats.headlines import headline

        result = demo(folder, progress=progress)
    accuracy, hives = result.training.scores.balanced_accuracy, result.season.hives
    if as_json:
        paths = {"flights": result.flights, "model": result.model, "project": result.project}
        paths["report"] = result.season.page
        facts = {"synthetic": True, "balanced_accuracy": accuracy and accuracy.value}
        print_json(result.verification.to_json() | paths | facts)
    else:
        click.echo(f"\nTrained {result.model} on the synthetic flights in {result.flights}.")
        if accuracy:
            click.echo(
                f"Balanced accuracy on held-out files: {accuracy.value:.1%}, on no real bee."
            )
        click.echo(f"Generated the firmware project {result.project}.\n")
        print_verification(result.verification)
        click.echo(f"\nThe firmware then ran a simulated season at {len(hives)} invented hives:")
        for hive in hives:
            click.echo(f"  {hive.name}: {headline(hive.now)}")
        click.echo(f"Open {result.season.page} in a browser.")
    if not result.verification.passed:
        raise click.exceptions.Exit(1)
