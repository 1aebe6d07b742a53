"""Labelled or tapped recordings to a model file, with figures from audio that was held out."""

from collections.abc import Iterable, Mapping
from datetime import tzinfo
from functools import partial
from pathlib import Path

import numpy as np

from hivetone import __version__, defaults
from hivetone.audio.splits import hold_out
from hivetone.audio.start_times import as_zone
from hivetone.dataset.labels import Dataset, load_labelled
from hivetone.dataset.taps import read_taps
from hivetone.errors import InputError, setting
from hivetone.evaluation.assessment import HeldOut, assess_held_out
from hivetone.evaluation.leaks import Leaks, without_leaks
from hivetone.evaluation.metrics import balanced_accuracy
from hivetone.evaluation.provenance import data_digest, library_versions, remember
from hivetone.evaluation.verdict import judge, judge_taps
from hivetone.files import check_output
from hivetone.model.classes import DRONE, STANDARD, WORKER, Classes
from hivetone.model.file import is_model_file, save_model
from hivetone.model.wingbeat import STEPS_PER_OCTAVE
from hivetone.paths import StrPath, StrPaths, as_paths, optional_path
from hivetone.progress import QUIET, Progress
from hivetone.training.corpus import Corpus, extract
from hivetone.training.fit import FEWEST_CLIPS, fit
from hivetone.training.recipe_files import find_recipe
from hivetone.training.recipes import Recipe
from hivetone.training.result import TapSummary, TrainingResult, TrainingRun
from hivetone.training.tapped_audio import UNKNOWN, TappedAudio, read_tapped
from hivetone.training.taps import assess_taps, fit_taps, hold_out_stretches

__all__ = ["TrainingResult", "train"]


def train(
    data: StrPaths,
    output: StrPath,
    *,
    recipe: Recipe | StrPath = defaults.RECIPE,
    alpha: float | None = None,
    features: int | None = None,
    classes: Iterable[str] = (),
    taps: StrPath | None = None,
    zone: tzinfo | str | None = None,
    clock_zone: tzinfo | str | None = None,
    worker_hz: float | None = None,
    seed: int = 0,
    report: StrPath | None = None,
    group_by: str | None = None,
    labels: Mapping[str, str] | None = None,
    progress: Progress = QUIET,
) -> TrainingResult:
    """Train on most of the audio and test on the rest. Then train on all, and write that model.

    With `taps`, a table of when drones were seen, `data` needs no labels. Its mornings are found by
    the hive's `zone`, and by `clock_zone` if the recorder's clock shows another.
    """
    output, report, data = Path(output), optional_path(report), as_paths(data)
    chosen = find_recipe(recipe).selecting(alpha, features)
    declared = STANDARD.with_own([classes] if isinstance(classes, str) else classes)
    zones = as_zone(zone), as_zone(clock_zone)
    _check_options(chosen, declared, seed, has_taps=taps is not None)
    check_output(output, is_model_file)
    if report:
        # Only a report needs matplotlib, which is slow to import.
        from hivetone.training.train_page import check_report, write_training_report

        if report.resolve() == output.resolve():
            raise InputError(f"The model and the report are both {output}. Give each its own name.")
        check_report(report)
    dataset = load_labelled(
        data, group_by=group_by, labels=labels, classes=declared, allow_none=taps is not None
    )
    read = partial(extract, recipe=chosen, worker_hz=worker_hz, progress=progress)
    if taps is None:
        _check_classes(dataset, progress)
        run = _learn_from_labels(read(dataset), seed, progress)
    else:
        noted = read_taps(taps, data, labels=labels, classes=declared)
        for note in dataset.missed_labels():
            progress.note(note)
        run = _learn_from_taps(read_tapped(dataset, noted, read, *zones, progress), seed, progress)

    corpus = run.corpus
    record = {
        "hivetone": __version__,
        "verdict": run.verdict.model_dump(mode="json"),
        "seed": seed,
        "arguments": {
            "recipe": chosen.settings(),
            "classes": list(declared.own),
            "taps": taps is not None,
            "zone": zones[0] and str(zones[0]),
            "clock_zone": zones[1] and str(zones[1]),
            "worker_hz": worker_hz,
            "seed": seed,
            "group_by": group_by,
            "labels": dict(labels or {}),
        },
        "libraries": library_versions(),
        "data_sha256": run.data_sha256,
        "clips_by_class": run.clips_by_class,
        "held_out": run.held_out.summary(),
    } | remember(corpus.descriptors, corpus.labels)
    model = run.fit.model.model_copy(update={"training": record})
    unlabelled = dataset.unlabelled if taps is None else []
    result = TrainingResult(
        **vars(run), path=output, report=report, model=model, unlabelled=unlabelled
    )
    progress.advance("Writing the model and its report" if report else "Writing the model")
    save_model(model, output)
    if report:
        write_training_report(report, result)
    return result


def _learn_from_labels(corpus: Corpus, seed: int, progress: Progress) -> TrainingRun:
    counts = corpus.seconds_by_class()
    progress.note("Seconds of audio: " + ", ".join(f"{n:,} {name}" for name, n in counts.items()))
    corpus.note_muted(progress)
    _check_own_classes(corpus, counts)
    origins, descriptors = corpus.origins, corpus.descriptors
    split, leaks = without_leaks(origins, descriptors, hold_out(origins, seed=seed))
    tested = fit(corpus, split.train, seed=seed, progress=progress)

    progress.advance("Testing on the held-out audio")
    decisions = tested.decide(corpus, split.test)
    assessment = assess_held_out(tested.model.network, decisions, origins, descriptors, split)
    held_out = HeldOut(split, assessment, leaks)
    unquantised = tested.unquantised_labels(corpus, split.test)
    given = zip(origins.file, corpus.second, corpus.label_names, strict=True)
    return TrainingRun(
        verdict=judge(held_out, rejects_noise=bool(corpus.recipe.head)),
        corpus=corpus,
        fit=fit(corpus, np.arange(len(corpus)), seed=seed, progress=progress),
        tested=tested,
        held_out=held_out,
        decisions=decisions,
        unquantised_balanced_accuracy=balanced_accuracy(corpus.labels[split.test], unquantised),
        clips_by_class=counts,
        data_sha256=data_digest(origins.files, given, progress),
    )


def _learn_from_taps(audio: TappedAudio, seed: int, progress: Progress) -> TrainingRun:
    progress.note(
        f"Seconds of audio: {len(audio.corpus):,}, of which {audio.morning.sum():,} are a morning "
        f"without drones. Taps: {len(audio.tap_rows):,}."
    )
    given = np.bincount(audio.known[audio.known != UNKNOWN], minlength=len(audio.corpus.classes))
    _check_own_classes(audio.corpus, dict(zip(audio.corpus.classes.names, given, strict=True)))
    held = hold_out_stretches(audio, seed)
    tested = fit_taps(audio, ~held, seed, progress)
    progress.advance("Testing on the held-out audio")
    test = assess_taps(audio, tested, held)
    corpus, split = test.corpus, test.split
    assessment = assess_held_out(
        tested.fit.model.network, test.decisions, corpus.origins, corpus.descriptors, split
    )
    held_out = HeldOut(split, assessment, Leaks([], left_out=False))
    unquantised = np.where(
        tested.fit.unquantised_labels(corpus, split.test) == DRONE, DRONE, WORKER
    )
    final = fit_taps(audio, np.ones(len(held), bool), seed, progress)
    return TrainingRun(
        verdict=judge_taps(
            held_out, beats_chance=test.beats_chance, has_morning=bool(audio.morning.any())
        ),
        corpus=corpus,
        fit=final.fit,
        tested=tested.fit,
        held_out=held_out,
        decisions=test.decisions,
        unquantised_balanced_accuracy=balanced_accuracy(corpus.labels[split.test], unquantised),
        clips_by_class=final.corpus[final.rows].seconds_by_class(),
        data_sha256=data_digest(corpus.origins.files, audio.seconds_and_taps(), progress),
        taps=TapSummary(
            count=len(audio.tap_rows),
            morning_s=int(audio.morning.sum()),
            delay_s=final.pitch.delay_s,
            drone_pitch_ratio=round(2 ** (final.pitch.step / STEPS_PER_OCTAVE), 3),
        ),
    )


def _check_options(recipe: Recipe, classes: Classes, seed: int, *, has_taps: bool) -> None:
    if classes.own and not recipe.head:
        raise InputError(
            f"The {recipe.name} recipe tells only drones from workers, so it cannot learn "
            f"{classes.own[0]!r}. Use the field recipe."
        )
    if has_taps and not recipe.wingbeat:
        raise InputError(
            f"Taps are matched to flights by their wingbeat, and the {recipe.name} recipe has no "
            "wingbeat features. Use the field recipe."
        )
    if seed < 0:
        raise InputError(f"The seed is {seed}, and must be 0 or more.")


def _check_classes(dataset: Dataset, progress: Progress) -> None:
    """Refuse a missing class before hours of audio are read for nothing."""
    for note in dataset.left_out_notes():
        progress.note(note)
    present = {labelled.label for labelled in dataset.recordings}
    needed = ("worker", "drone", *dataset.classes.own)
    if missing := [name for name in needed if name not in present]:
        raise InputError(
            f"There is no {' or '.join(missing)} audio, only {' and '.join(sorted(present))}, and "
            "every class but other needs some. Add recordings, or say which of your own words "
            f"means {missing[0]} {setting('labels')}."
        )


def _check_own_classes(corpus: Corpus, seconds: Mapping[str, int]) -> None:
    for name in corpus.classes.own:
        if seconds[name] < FEWEST_CLIPS:
            raise InputError(
                f"Only {seconds[name]} seconds are labelled {name!r}, and a class needs at least "
                f"{FEWEST_CLIPS}. Add recordings of it, or leave the class out."
            )
