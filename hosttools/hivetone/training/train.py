"""Labelled recordings to a model file, with figures from audio that the model never saw."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from hivetone import __version__
from hivetone.audio.splits import hold_out
from hivetone.dataset.labels import Dataset, load_labelled
from hivetone.errors import InputError
from hivetone.evaluation.assessment import assess_held_out
from hivetone.evaluation.metrics import balanced_accuracy
from hivetone.evaluation.provenance import remember
from hivetone.files import check_output
from hivetone.model.file import is_model_file, save_model
from hivetone.progress import QUIET, Progress
from hivetone.training.corpus import extract
from hivetone.training.fit import fit
from hivetone.training.recipes import find_recipe
from hivetone.training.result import TrainingResult, clips_by_class

__all__ = ["TrainingResult", "train"]


def train(
    data: Sequence[Path],
    output: Path,
    *,
    recipe: str = "field",
    seed: int = 0,
    report: Path | None = None,
    group_by: str | None = None,
    labels: Mapping[str, str] | None = None,
    progress: Progress = QUIET,
) -> TrainingResult:
    """Train on most of the recordings, test on the rest, and write the model that was tested."""
    chosen = find_recipe(recipe)
    if seed < 0:
        raise InputError(f"The seed is {seed}, and must be 0 or more.")
    check_output(output, is_model_file)
    if report:
        # Only a report needs matplotlib, which is slow to import.
        from hivetone.training.train_page import check_report, write_training_report

        if report.resolve() == output.resolve():
            raise InputError(f"The model and the report are both {output}. Give each its own name.")
        check_report(report)
    dataset = load_labelled(data, group_by=group_by, labels=labels)
    for note in dataset.left_out_notes():
        progress.note(note)
    _check_classes(dataset)
    corpus = extract(dataset, chosen, progress=progress)
    counts = clips_by_class(corpus)
    progress.note("Seconds of audio: " + ", ".join(f"{n:,} {name}" for name, n in counts.items()))
    corpus.note_muted(progress)
    split = hold_out(corpus.origins, seed=seed)
    fitted = fit(corpus, split.train, seed=seed, progress=progress)

    progress.advance("Testing on the held-out audio")
    decisions = fitted.decide(corpus, split.test)
    held_out = assess_held_out(
        fitted.model.network, decisions, corpus.origins, corpus.descriptors, split
    )
    record = {
        "hivetone": __version__,
        "seed": seed,
        "clips_by_class": counts,
        "held_out": held_out.summary(),
    } | remember(corpus.descriptors[split.train], corpus.labels[split.train])
    model = fitted.model.model_copy(update={"training": record})
    unquantised = balanced_accuracy(
        corpus.labels[split.test], fitted.unquantised_labels(corpus, split.test)
    )
    save_model(model, output)
    result = TrainingResult(
        model, corpus, fitted, held_out, decisions, unquantised, dataset.unlabelled
    )
    if report:
        progress.advance("Writing the report")
        write_training_report(report, result)
    return result


def _check_classes(dataset: Dataset) -> None:
    """Refuse a missing class before hours of audio are read for nothing."""
    present = {labelled.label for labelled in dataset.recordings}
    if missing := [bee for bee in ("worker", "drone") if bee not in present]:
        raise InputError(
            f"There is no {' or '.join(missing)} audio, only {' and '.join(sorted(present))}, and "
            "both workers and drones are needed. Add recordings, or map your own word for them "
            f"with --label NAME={missing[0]}."
        )
