from pathlib import Path

import click

from hivetone.cli.options import data_argument, group_by_option, label_option
from hivetone.cli.output import PATH, json_option, print_json, showing_progress
from hivetone.cli.scores import print_held_out, print_verdict


@click.command("train")
@data_argument
@click.option("-o", "--output", required=True, type=PATH, metavar="MODEL", help="The model file.")
@click.option(
    "--recipe",
    type=click.Choice(["field", "paper"], case_sensitive=False),
    default="field",
    show_default=True,
    help="`paper` is the published method, which calls every strange sound a drone.",
)
@click.option(
    "--seed",
    type=click.IntRange(min=0),
    default=0,
    show_default=True,
    help="Chooses the held-out audio and all else that is random.",
)
@click.option("--report", type=PATH, metavar="FILE", help="Also write the figures as an HTML page.")
@group_by_option
@label_option
@json_option
def command(
    data: tuple[Path, ...],
    output: Path,
    recipe: str,
    seed: int,
    report: Path | None,
    group_by: str | None,
    labels: dict[str, str],
    as_json: bool,
) -> None:
    """Train a model on labelled recordings, and test it on some that were held out.

    DATA is a folder whose files or subfolders are named worker, drone or other, or a CSV with the
    columns file and label.
    """
    with showing_progress() as progress:
        from hivetone.training.train import train

        result = train(
            data,
            output,
            recipe=recipe,
            seed=seed,
            report=report,
            group_by=group_by,
            labels=labels,
            progress=progress,
        )
    if as_json:
        print_json(result.to_json())
    else:
        print_verdict(result.verdict)
        print_held_out(result.held_out)
        model = result.model
        click.echo(
            f"\nWrote {output}: {model.recipe} model {model.id}, with {len(model.features)} of "
            f"{len(result.fit.mask)} features."
        )
        if report:
            click.echo(f"Wrote {report}.")
    if result.skipped:
        raise click.exceptions.Exit(1)
