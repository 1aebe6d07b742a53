"""The paper's experiment on any recordings, over several seeds and under two splits."""

import signal
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import joblib
import numpy as np
from numpy.typing import NDArray

from hivetone.audio.splits import Indices, Origins, Split, hold_out
from hivetone.dataset.labels import load_labelled
from hivetone.errors import InputError
from hivetone.evaluation.leaks import without_leaks
from hivetone.evaluation.metrics import confusion_matrix
from hivetone.model.classes import DRONE, WORKER
from hivetone.paths import StrPath, StrPaths, as_paths
from hivetone.progress import QUIET, Progress
from hivetone.training import published
from hivetone.training.corpus import Corpus, extract
from hivetone.training.fit import fit
from hivetone.training.recipes import PAPER
from hivetone.training.selection import ALPHAS, LassoPath, lasso_path
from hivetone.training.study_page import check_study_page, write_study_page
from hivetone.training.study_results import (
    METRICS,
    WAYS,
    ScoreRow,
    SelectionRow,
    Spread,
    Study,
    Way,
)

MOST_SEEDS = 100

_TESTED_WORKERS = 0.4
_ALPHAS = np.union1d(ALPHAS.round(12), list(published.BY_ALPHA))


@dataclass(frozen=True)
class _Trial:
    path: LassoPath
    confusions: Indices
    """Shaped (rows of Table 2 and then of Table 3, true, called)."""


def study(
    data: StrPaths,
    output: StrPath,
    *,
    seeds: int = 5,
    group_by: str | None = None,
    labels: Mapping[str, str] | None = None,
    progress: Progress = QUIET,
) -> Study:
    """Run the experiment with seeds 0 to `seeds` - 1, and write its page to `output`."""
    if not 1 <= seeds <= MOST_SEEDS:
        raise InputError(f"{seeds} seeds were asked for. Use 1 to {MOST_SEEDS}.")
    output = Path(output)
    check_study_page(output)
    dataset = load_labelled(as_paths(data), group_by=group_by, labels=labels)
    bees = [labelled for labelled in dataset.recordings if labelled.label != "other"]
    if missing := sorted({"worker", "drone"} - {labelled.label for labelled in bees}):
        raise InputError(
            f"There is no {' or '.join(missing)} audio, and the study needs both. "
            "Add worker and drone recordings."
        )
    if len(bees) < len(dataset.recordings):
        progress.note("The `other` audio is left out: the paper knows only workers and drones.")
    for note in dataset.left_out_notes():
        progress.note(note)
    corpus = extract(replace(dataset, recordings=bees), PAPER, progress=progress)
    workers, drones = np.bincount(corpus.labels, minlength=2)
    progress.note(f"Seconds of audio: {workers:,} worker, {drones:,} drone")
    corpus.note_muted(progress)
    checked = [
        without_leaks(corpus.origins, corpus.descriptors, hold_out(corpus.origins, seed=seed))
        for seed in range(seeds)
    ]
    splits = [split for split, _ in checked]
    trials = _run_trials(corpus, splits, progress)

    progress.advance("Drawing the page")
    sets = [(str(count), count, row) for count, row in published.BY_COUNT.items()]
    sets += [(name, *entry) for name, entry in published.WITHOUT_SELECTION.items()]
    scored = [_score_row(trials, number, *entry) for number, entry in enumerate(sets)]
    result = Study(
        page=output,
        corpus=corpus,
        seeds=seeds,
        split=splits[0],
        leaks=max(
            (leaks for _, leaks in checked),
            key=lambda each: (bool(each.pairs) and not each.left_out, each.clips),
        ),
        path=trials["held_out"][0].path,
        selection=[_selection_row(trials, alpha) for alpha in published.BY_ALPHA],
        by_count=scored[: len(published.BY_COUNT)],
        without_selection=scored[len(published.BY_COUNT) :],
        unlabelled=dataset.unlabelled,
    )
    write_study_page(output, result)
    return result


def random_split(origins: Origins, seed: int) -> tuple[Indices, Indices]:
    """Return the rows to select and train on, and those to test, as the paper seems to have.

    It states no split. Its tables fit a test on 40 % of the workers and on every drone, so the
    LASSO must have seen the drones that are tested; the autoencoder never learns from drones.
    """
    workers = np.random.default_rng(seed).permutation(np.flatnonzero(origins.labels == WORKER))
    drones = np.flatnonzero(origins.labels == DRONE)
    tested = round(len(workers) * _TESTED_WORKERS)
    return np.union1d(workers[tested:], drones), np.union1d(workers[:tested], drones)


def strongest(path: LassoPath, count: int) -> NDArray[np.bool_]:
    """Return exactly `count` features: the largest, where the path first holds that many."""
    enough = np.flatnonzero(path.kept >= count)
    sizes = np.abs(path.coefficients[enough[0] if len(enough) else -1])
    mask = np.zeros(len(sizes), bool)
    mask[np.argsort(-sizes, kind="stable")[:count]] = True
    return mask


def _run_trials(corpus: Corpus, splits: list[Split], progress: Progress) -> dict[Way, list[_Trial]]:
    jobs = [
        joblib.delayed(_trial)(corpus, *rows, seed)
        for seed, split in enumerate(splits)
        for rows in (random_split(corpus.origins, seed), (split.train, split.test))
    ]
    trials: list[_Trial] = []
    step = "Training on each set of features"
    progress.advance(step, 0, len(jobs))
    # Each process costs an import of torch, which one seed's two trials do not repay.
    processes = min(joblib.cpu_count(), len(splits), 4)
    # Ctrl-C reaches every process. This one ends the others, which would print tracebacks.
    parallel = joblib.Parallel(
        processes,
        return_as="generator",
        initializer=signal.signal,
        initargs=(signal.SIGINT, signal.SIG_IGN),
    )
    for trial in parallel(jobs):
        trials.append(trial)
        progress.advance(step, len(trials), len(jobs))
    return {way: trials[number :: len(WAYS)] for number, way in enumerate(WAYS)}


def _trial(corpus: Corpus, train: Indices, test: Indices, seed: int) -> _Trial:
    path = lasso_path(corpus.features[train], corpus.labels[train] == DRONE, _ALPHAS)
    if not path.kept.any():
        raise InputError(
            "The LASSO kept no feature at any alpha: the drones and the workers sound the same. "
            "Check the labels, and that the recordings are not silent."
        )
    masks = [strongest(path, count) for count in published.BY_COUNT]
    masks += [np.arange(len(PAPER.offered)) < n for n, _ in published.WITHOUT_SELECTION.values()]
    confusions: dict[bytes, Indices] = {}
    for mask in masks:
        if mask.tobytes() not in confusions:
            called = fit(corpus, train, seed=seed, mask=mask).decide(corpus, test).labels
            confusions[mask.tobytes()] = confusion_matrix(corpus.labels[test], called)[:2, :2]
    return _Trial(path, np.array([confusions[mask.tobytes()] for mask in masks]))


def _selection_row(trials: dict[Way, list[_Trial]], alpha: float) -> SelectionRow:
    measured = {}
    for way, own in trials.items():
        at = np.flatnonzero(own[0].path.alphas == alpha)[0]
        values = np.array([(t.path.kept[at], t.path.aic[at], t.path.bic[at]) for t in own])
        measured[way] = dict(zip(published.Selection._fields, map(_spread, values.T), strict=True))
    return SelectionRow(alpha, published.BY_ALPHA[alpha], measured)


def _score_row(
    trials: dict[Way, list[_Trial]],
    number: int,
    name: str,
    features: int,
    printed: published.Percentages,
) -> ScoreRow:
    matrices = {way: np.array([t.confusions[number] for t in own]) for way, own in trials.items()}
    return ScoreRow(
        name,
        features,
        printed,
        measured={way: _metrics(own) for way, own in matrices.items()},
        confusion={way: own.sum(axis=0).tolist() for way, own in matrices.items()},
    )


def _metrics(matrices: Indices) -> dict[str, Spread | None]:
    """Return the paper's equations 11 to 14, with drones as the positives, over the seeds."""
    (workers_right, false), (missed, found) = matrices.transpose(1, 2, 0)
    recall = found / (found + missed)
    called = found + false
    shares = (
        (found + workers_right) / matrices.sum(axis=(1, 2)),
        recall,
        found[called > 0] / called[called > 0],
        2 * found / (2 * found + false + missed),
        (recall + workers_right / (workers_right + false)) / 2,
    )
    return {
        metric: _spread(100 * values) if len(values) else None
        for metric, values in zip(METRICS, shares, strict=True)
    }


def _spread(values: NDArray[np.float64]) -> Spread:
    low, high = float(values.min()), float(values.max())
    return Spread(float(np.clip(values.mean(), low, high)), low, high)
