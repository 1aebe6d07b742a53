from pathlib import Path
from typing import TYPE_CHECKING

import click

from hivetone.cli.options import data_argument, group_by_option, label_option
from hivetone.cli.output import PATH, json_option, print_json, print_table, showing_progress
from hivetone.cli.scores import print_warning
from hivetone.defaults import STUDY_SEEDS
from hivetone.reports.tables import shared_audio_warning

if TYPE_CHECKING:
    from hivetone.training.study_results import Study


@click.command("study")
@data_argument
@click.option("-o", "--output", required=True, type=PATH, metavar="FILE", help="The HTML page.")
@click.option(
    "--seeds",
    type=int,
    default=STUDY_SEEDS,
    show_default=True,
    help="How many times to split and train. Each trains 25 networks.",
)
@group_by_option
@label_option
@json_option
def command(
    data: tuple[Path, ...],
    output: Path,
    seeds: int,
    group_by: str | None,
    labels: dict[str, str],
    as_json: bool,
) -> None:
    """Rerun the paper's tables and figures on your recordings, beside the published ones.

    DATA is as for `train`.
    """
    with showing_progress() as progress:
        from hivetone.training.study import study

        result = study(
            data, output, seeds=seeds, group_by=group_by, labels=labels, progress=progress
        )
    if as_json:
        print_json(result.to_json())
    else:
        _print_study(result)
        click.echo(
            f"\nWrote {output}, with AIC, BIC, accuracy, recall, precision, F1 and the figures."
        )
    if result.corpus.skipped:
        raise click.exceptions.Exit(1)


def _print_study(result: "Study") -> None:
    from hivetone.training.study_page import (
        finding_table,
        model_table,
        score_table,
        selection_table,
    )

    click.echo(f"Seeds: {result.seeds}. The first: {result.split.description}")
    for title, table in (
        ("Table 1: features kept", selection_table(result, "features")),
        ("Table 2: balanced accuracy in %", score_table(result.by_count, "balanced_accuracy")),
        ("Table 3: the same", score_table(result.without_selection, "balanced_accuracy")),
        ("Which features are kept", finding_table(result.kept_features, "features", 0)),
        ("80 selected against the first 80", finding_table(result.eighty_features, "gain", 1)),
        ("On the held-out tests, in %", model_table(result)),
    ):
        click.echo(f"\n{title}")
        text = table.text()
        print_table(text.header, text.rows)
    print_warning(shared_audio_warning(result.leaks))
