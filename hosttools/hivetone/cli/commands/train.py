from pathlib import Path
from typing import Any

import click

from hivetone.cli.options import (
    clock_zone_option,
    data_argument,
    group_by_option,
    label_option,
    worker_hz_option,
)
from hivetone.cli.output import PATH, json_option, print_json, showing_progress
from hivetone.cli.scores import print_held_out, print_verdict
from hivetone.defaults import RECIPE


@click.command("train")
@data_argument
@click.option("-o", "--output", required=True, type=PATH, metavar="MODEL", help="The model file.")
@click.option(
    "--recipe",
    metavar="field|paper|FILE.toml",
    default=RECIPE,
    show_default=True,
    help="`paper` is the published method, which calls every strange sound a drone.",
)
@click.option(
    "--taps",
    type=PATH,
    metavar="FILE",
    help="A CSV of when drones were seen. DATA then needs no labels.",
)
@click.option(
    "--timezone",
    "zone",
    metavar="ZONE",
    help="The hive's time zone, such as Europe/Berlin, by which mornings are found.",
)
@clock_zone_option
@worker_hz_option
@click.option("--alpha", type=float, metavar="X", help="Fix the LASSO's penalty, in place of BIC.")
@click.option("--features", type=int, metavar="N", help="Keep exactly the N strongest features.")
@click.option(
    "--class",
    "classes",
    multiple=True,
    metavar="NAME",
    help="One more class beside worker, drone and other, such as hornet. Up to five times.",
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
def command(data: tuple[Path, ...], output: Path, as_json: bool, **options: Any) -> None:
    """Train a model on labelled or tapped recordings, and test it on some that were held out.

    DATA is a folder whose files or subfolders are named worker, drone or other, or a CSV with the
    columns file and label. With --taps it is a morning and an afternoon without labels.
    """
    with showing_progress() as progress:
        from hivetone.training.train import train

        result = train(data, output, progress=progress, **options)
    if as_json:
        print_json(result.to_json())
    else:
        print_verdict(result.verdict)
        print_held_out(result.held_out)
        model = result.model
        click.echo(
            f"\nWrote {output}: {model.recipe} model {model.id}, with {result.fit.mask.sum()} of "
            f"{len(result.fit.mask)} features."
        )
        if model.uses_wingbeat:
            click.echo(f"The workers fly at about {model.worker_hz:.0f} Hz.")
        if model.uses_wingbeat and result.taps:
            tapped_hz = model.worker_hz * result.taps.drone_pitch_ratio
            click.echo(f"The flights before the taps were at about {tapped_hz:.0f} Hz.")
        if result.report:
            click.echo(f"Wrote {result.report}.")
    if result.skipped:
        raise click.exceptions.Exit(1)
