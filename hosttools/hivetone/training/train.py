"""Labelled recordings to a model file, with figures from audio that was held out."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from hivetone import __version__
from hivetone.audio.splits import hold_out
from hivetone.dataset.labels import Dataset, load_labelled
from hivetone.errors import InputError
from hivetone.evaluation.assessment import HeldOut, assess_held_out
from hivetone.evaluation.leaks import without_leaks
from hivetone.evaluation.metrics import balanced_accuracy
from hivetone.evaluation.provenance import remember
from hivetone.evaluation.verdict import judge
from hivetone.files import check_output
from hivetone.model.file import is_model_file, save_model
from hivetone.paths import StrPath, StrPaths, as_paths, optional_path
from hivetone.progress import QUIET, Progress
from hivetone.training.corpus import extract
from hivetone.training.fit import fit
from hivetone.training.recipes import find_recipe
from hivetone.training.result import TrainingResult, clips_by_class

__all__ = ["TrainingResult", "train"]


def train(
    data: StrPaths,
    output: StrPath,
    *,
    recipe: str = "field",
    seed: int = 0,
    report: StrPath | None = None,
    group_by: str | None = None,
    labels: Mapping[str, str] | None = None,
    progress: Progress = QUIET,
) -> TrainingResult:
    """Train on most of the audio and test on the rest. Then train on all, and write that model."""
    output, report = Path(output), optional_path(report)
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
    dataset = load_labelled(as_paths(data), group_by=group_by, labels=labels)
    for note in dataset.left_out_notes():
        progress.note(note)
    _check_classes(dataset)
    corpus = extract(dataset, chosen, progress=progress)
    counts = clips_by_class(corpus)
    progress.note("Seconds of audio: " + ", ".join(f"{n:,} {name}" for name, n in counts.items()))
    corpus.note_muted(progress)
    origins, descriptors = corpus.origins, corpus.descriptors
    split, leaks = without_leaks(origins, descriptors, hold_out(origins, seed=seed))
    tested = fit(corpus, split.train, seed=seed, progress=progress)

    progress.advance("Testing on the held-out audio")
    decisions = tested.decide(corpus, split.test)
    assessment = assess_held_out(tested.model.network, decisions, origins, descriptors, split)
    held_out = HeldOut(split, assessment, leaks)
    unquantised = tested.unquantised_labels(corpus, split.test)
    verdict = judge(held_out, rejects_noise=bool(chosen.head))

    final = fit(corpus, np.arange(len(origins)), seed=seed, progress=progress)
    record = {
        "hivetone": __version__,
        "verdict": verdict.model_dump(mode="json"),
        "seed": seed,
        "clips_by_class": counts,
        "held_out": held_out.summary(),
    } | remember(descriptors, corpus.labels)
    result = TrainingResult(
        path=output,
        report=report,
        model=final.model.model_copy(update={"training": record}),
        verdict=verdict,
        corpus=corpus,
        fit=final,
        tested=tested,
        held_out=held_out,
        decisions=decisions,
        unquantised_balanced_accuracy=balanced_accuracy(corpus.labels[split.test], unquantised),
        unlabelled=dataset.unlabelled,
    )
    progress.advance("Writing the model and its report" if report else "Writing the model")
    save_model(result.model, output)
    if report:
        write_training_report(report, result)
    return result


def _check_classes(dataset: Dataset) -> None:
    """Refuse a missing class before hours of audio are read for nothing."""
    present = {labelled.label for labelled in dataset.recordings}
    if missing := [bee for bee in ("worker", "drone") if bee not in present]:
        raise InputError(
            f"There is no {' or '.join(missing)} audio, only {' and '.join(sorted(present))}, and "
            "both workers and drones are needed. Add recordings, or map your own word for them "
            f"to {missing[0]}."
        )
