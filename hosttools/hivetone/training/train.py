"""Labelled recordings to a model file, with figures from audio that was held out."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np

from hivetone import __version__
from hivetone.audio.splits import hold_out
from hivetone.dataset.labels import Dataset, load_labelled
from hivetone.errors import InputError
from hivetone.evaluation.assessment import HeldOut, assess_held_out
from hivetone.evaluation.leaks import without_leaks
from hivetone.evaluation.metrics import balanced_accuracy
from hivetone.evaluation.provenance import data_digest, library_versions, remember
from hivetone.evaluation.verdict import judge
from hivetone.files import check_output
from hivetone.model.classes import STANDARD
from hivetone.model.file import is_model_file, save_model
from hivetone.paths import StrPath, StrPaths, as_paths, optional_path
from hivetone.progress import QUIET, Progress
from hivetone.training.corpus import extract
from hivetone.training.fit import FEWEST_CLIPS, fit
from hivetone.training.recipe_files import find_recipe
from hivetone.training.recipes import Recipe
from hivetone.training.result import TrainingResult

__all__ = ["TrainingResult", "train"]


def train(
    data: StrPaths,
    output: StrPath,
    *,
    recipe: Recipe | StrPath = "field",
    alpha: float | None = None,
    features: int | None = None,
    classes: Iterable[str] = (),
    seed: int = 0,
    report: StrPath | None = None,
    group_by: str | None = None,
    labels: Mapping[str, str] | None = None,
    progress: Progress = QUIET,
) -> TrainingResult:
    """Train on most of the audio and test on the rest. Then train on all, and write that model."""
    output, report = Path(output), optional_path(report)
    chosen = find_recipe(recipe).selecting(alpha, features)
    declared = STANDARD.with_own([classes] if isinstance(classes, str) else classes)
    if declared.own and not chosen.head:
        raise InputError(
            f"The {chosen.name} recipe tells only drones from workers, so it cannot learn "
            f"{declared.own[0]!r}. Use the field recipe."
        )
    if seed < 0:
        raise InputError(f"The seed is {seed}, and must be 0 or more.")
    check_output(output, is_model_file)
    if report:
        # Only a report needs matplotlib, which is slow to import.
        from hivetone.training.train_page import check_report, write_training_report

        if report.resolve() == output.resolve():
            raise InputError(f"The model and the report are both {output}. Give each its own name.")
        check_report(report)
    dataset = load_labelled(as_paths(data), group_by=group_by, labels=labels, classes=declared)
    for note in dataset.left_out_notes():
        progress.note(note)
    _check_classes(dataset)
    corpus = extract(dataset, chosen, progress=progress)
    counts = corpus.seconds_by_class()
    progress.note("Seconds of audio: " + ", ".join(f"{n:,} {name}" for name, n in counts.items()))
    corpus.note_muted(progress)
    if scarce := [name for name in declared.own if counts[name] < FEWEST_CLIPS]:
        raise InputError(
            f"Only {counts[scarce[0]]} seconds are labelled {scarce[0]!r}, and a class needs at "
            f"least {FEWEST_CLIPS}. Add recordings of it, or leave the class out."
        )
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
        "arguments": {
            "recipe": chosen.settings(),
            "classes": list(declared.own),
            "seed": seed,
            "group_by": group_by,
            "labels": dict(labels or {}),
        },
        "libraries": library_versions(),
        "data_sha256": data_digest(origins, corpus.second, progress),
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
    if missing := [bee for bee in ("worker", "drone", *dataset.classes.own) if bee not in present]:
        raise InputError(
            f"There is no {' or '.join(missing)} audio, only {' and '.join(sorted(present))}, and "
            "every class but other needs some. Add recordings, or map your own word for them "
            f"to {missing[0]}."
        )
