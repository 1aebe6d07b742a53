from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hivetone.cli.options import data_argument, group_by_option, label_option, worker_hz_option
from hivetone.cli.output import PATH, json_option, print_json, showing_progress
from hivetone.cli.scores import print_assessment, print_warning, show_table
from hivetone.reports import tables

if TYPE_CHECKING:
    from hivetone.evaluation.comparison import FigureChange, ModelComparison
    from hivetone.training.evaluate import Evaluation, TrainingOverlap


@click.command("evaluate")
@click.argument("model", type=PATH)
@data_argument
@click.option(
    "--against",
    type=PATH,
    metavar="OLD_MODEL",
    help="Say whether MODEL is better than this one on the same audio, worse, or neither.",
)
@group_by_option
@label_option
@worker_hz_option
@json_option
def command(model: Path, data: tuple[Path, ...], as_json: bool, **options: Any) -> None:
    """Score a model on labelled recordings, beside two simple baselines.

    DATA is as for `train`. Recordings that the model was not trained on give the honest figures.
    """
    with showing_progress() as progress:
        from hivetone.training.evaluate import evaluate

        result = evaluate(model, data, progress=progress, **options)
    if as_json:
        print_json(result.to_json())
    else:
        _print_evaluation(result)
    if result.skipped:
        raise click.exceptions.Exit(1)


def _print_evaluation(result: "Evaluation") -> None:
    scores, rival = result.assessment.scores, result.against
    click.echo(f"Model {result.model_id} on {scores.clips:,} clips from {scores.units}.")
    print_assessment(result.assessment, {"old model": rival.scores} if rival else None)
    if result.pitch_rule_saw_this_audio:
        click.echo("The pitch threshold was chosen on this same audio, which flatters it.")
    _warn_of_training_audio("The model", result.trained_on, scores.clips)
    if rival:
        _warn_of_training_audio("The old model", rival.trained_on, scores.clips)
    if unheard := result.unheard:
        click.echo(f"\nOn the {unheard.scores.units} in which no training audio was found:")
        show_table(tables.rules_table({"this model": unheard.scores}))
    if comparison := result.fair_comparison:
        click.echo()
        _print_comparison(comparison)
    elif rival:
        click.echo(
            f"\nVerdict: {result.verdict} from the old model, since no file or group is known to "
            "be new to both. Use recordings that neither was trained on."
        )


def _print_comparison(comparison: "ModelComparison") -> None:
    from hivetone.evaluation.comparison import FEWEST_UNITS

    link = "from" if comparison.verdict == "not distinguishable" else "than"
    click.echo(f"Verdict: {comparison.verdict} {link} the old model, over {comparison.units}.")
    if not comparison.differing_clips:
        click.echo("  The two give the same answer for every clip.")
        return
    shares = {
        "Drones found": comparison.drone_recall,
        "Drone score (found, less five times the false share)": comparison.drone_score,
        "Balanced accuracy": comparison.balanced_accuracy,
        "Mean recall of the classes": comparison.mean_recall,
    }
    for name, share in shares.items():
        if share:
            click.echo(
                f"  {name}: {share.old * 100:.1f} % to {share.new * 100:.1f} % "
                f"({_evidence(share)})."
            )
    if false := comparison.false_drones_per_hour:
        click.echo(
            f"  False drones an hour: {false.old:,.1f} to {false.new:,.1f} ({_evidence(false)})."
        )
    deciding = (comparison.drone_score, comparison.mean_recall)
    if max(each.units_better + each.units_worse for each in deciding) < FEWEST_UNITS:
        click.echo(
            f"  The models must differ on at least {FEWEST_UNITS} files or groups to rule out "
            "luck. Add recordings."
        )


def _evidence(change: "FigureChange") -> str:
    chance = "p < 0.001" if change.p_value < 0.001 else f"p = {change.p_value:.3f}"
    return f"gains on {change.units_better}, loses on {change.units_worse}; {chance}"


def _warn_of_training_audio(who: str, overlap: "TrainingOverlap", clips: int) -> None:
    if overlap.clips:
        least = "" if overlap.complete else "at least "
        sentence = (
            f"{who} was trained on {least}{overlap.clips:,} of these {clips:,} clips, which "
            "flatters it. Use recordings that it has not heard. The clips are in:"
        )
        print_warning([sentence, *tables.shortened([str(path) for path in overlap.files])])
