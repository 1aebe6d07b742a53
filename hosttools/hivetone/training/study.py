"""The paper's experiment on any recordings, over several seeds and under two splits."""

import signal
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import joblib
import numpy as np
from numpy.typing import NDArray

from hivetone import defaults
from hivetone.audio.splits import Indices, Origins, Split, hold_out
from hivetone.dataset.labels import Dataset, load_labelled
from hivetone.errors import InputError
from hivetone.evaluation.leaks import without_leaks
from hivetone.evaluation.metrics import confusion_matrix
from hivetone.model.classes import DRONE, WORKER
from hivetone.model.file import STARTER, load_model
from hivetone.paths import StrPath, StrPaths, as_paths
from hivetone.progress import QUIET, Progress
from hivetone.training import published
from hivetone.training.corpus import Corpus, extract
from hivetone.training.fit import fit
from hivetone.training.recipes import FIELD, PAPER, only_features
from hivetone.training.selection import ALPHAS, LassoPath, lasso_path, strongest
from hivetone.training.study_page import check_study_page, write_study_page
from hivetone.training.study_results import (
    METRICS,
    WAYS,
    FindingRow,
    ModelRow,
    ScoreRow,
    SelectionRow,
    Spread,
    Study,
    Way,
)

MOST_SEEDS = 100

_TESTED_WORKERS = 0.4
_ALPHAS = np.union1d(ALPHAS.round(12), np.outer((1, 0.5), list(published.BY_ALPHA)))
_SETS = [(str(count), count, row) for count, row in published.BY_COUNT.items()]
_SETS += [(name, *entry) for name, entry in published.WITHOUT_SELECTION.items()]
"""The rows of Tables 2 and 3: a name, the number of features, and the published figures."""


@dataclass(frozen=True)
class _Trial:
    path: LassoPath
    confusions: Indices
    """Shaped (rows of `_SETS`, true, called)."""


def study(
    data: StrPaths,
    output: StrPath,
    *,
    seeds: int = defaults.STUDY_SEEDS,
    group_by: str | None = None,
    labels: Mapping[str, str] | None = None,
    progress: Progress = QUIET,
) -> Study:
    """Run the experiment with seeds 0 to `seeds` - 1, and write its page to `output`."""
    if not 1 <= seeds <= MOST_SEEDS:
        raise InputError(f"{seeds} seeds were asked for. Use 1 to {MOST_SEEDS}.")
    output = Path(output)
    check_study_page(output)
    data = as_paths(data)
    dataset = load_labelled(data, group_by=group_by, labels=labels)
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
    usable = replace(
        dataset, recordings=[corpus.recordings[n] for n in np.unique(corpus.recording)]
    )
    models = {
        f"paper, {published.BEST_COUNT} features": _matrices(
            trials["held_out"], str(published.BEST_COUNT)
        )
    }
    models["field"] = _test_field(usable, splits, progress)
    models["starter"] = _test_starter(usable, splits, progress)

    progress.advance("Drawing the page")
    scored = [_score_row(trials, *entry) for entry in _SETS]
    result = Study(
        page=output,
        data=data,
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
        kept_features=_kept_features(trials),
        eighty_features=_eighty_features(trials),
        models=[ModelRow(name, _metrics(matrices)) for name, matrices in models.items()],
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
    masks = [strongest(path.coefficients, count)[1] for count in published.BY_COUNT]
    masks += [np.arange(len(PAPER.offered)) < n for n, _ in published.WITHOUT_SELECTION.values()]
    confusions: dict[bytes, Indices] = {}
    for mask in masks:
        if mask.tobytes() not in confusions:
            called = fit(corpus, train, seed=seed, mask=mask).decide(corpus, test).labels
            confusions[mask.tobytes()] = confusion_matrix(corpus.labels[test], called, 2)
    return _Trial(path, np.array([confusions[mask.tobytes()] for mask in masks]))


def _test_field(dataset: Dataset, splits: list[Split], progress: Progress) -> Indices:
    """Return a confusion matrix for each split."""
    corpus, matrices = extract(dataset, FIELD, progress=progress), []
    for seed, split in enumerate(splits):
        called = fit(corpus, split.train, seed=seed, progress=progress).decide(corpus, split.test)
        matrices.append(_drone_or_not(corpus.labels[split.test], called.labels == DRONE))
    return np.array(matrices)


def _test_starter(dataset: Dataset, splits: list[Split], progress: Progress) -> Indices:
    """The starter learns nothing here but the workers' pitch, from the training workers."""
    starter, matrices = load_model(STARTER), []
    corpus = extract(dataset, only_features(starter.front_end, starter.features), progress=progress)
    for split in splits:
        tuned = replace(corpus, worker_hz=corpus.worker_pitches(split.train)[0])
        called = starter.network.decide(tuned.inputs_of(starter, split.test)).labels
        matrices.append(_drone_or_not(corpus.labels[split.test], called == starter.classes.drone))
    return np.array(matrices)


def _drone_or_not(labels: Indices, called_drone: NDArray[np.bool_]) -> Indices:
    """The paper has two answers, so here any answer but `drone` counts as `worker`."""
    return confusion_matrix(labels, np.where(called_drone, DRONE, WORKER), 2)


def _matrices(trials: list[_Trial], name: str) -> Indices:
    number = [entry[0] for entry in _SETS].index(name)
    return np.array([trial.confusions[number] for trial in trials])


def _selection_row(trials: dict[Way, list[_Trial]], alpha: float) -> SelectionRow:
    names = (*published.PublishedRow._fields, "features_at_half_alpha")
    at, half = (_row_of(trials["held_out"][0].path, each) for each in (alpha, alpha / 2))
    measured = {}
    for way, own in trials.items():
        paths = (trial.path for trial in own)
        values = np.array([(p.kept[at], p.aic[at], p.bic[at], p.kept[half]) for p in paths])
        measured[way] = dict(zip(names, map(_spread, values.T), strict=True))
    return SelectionRow(alpha, published.BY_ALPHA[alpha]._asdict(), measured)


def _row_of(path: LassoPath, alpha: float) -> int:
    return int(np.abs(path.alphas - alpha).argmin())


def _kept_features(trials: dict[Way, list[_Trial]]) -> list[FindingRow]:
    indices, alpha = np.array(published.EXAMPLE_INDICES), published.EXAMPLE_ALPHA

    def counts(path: LassoPath) -> dict[str, tuple[float, float]]:
        """Return each finding's published and measured number."""
        kept = path.mask(_row_of(path, alpha))
        by_kind = strongest(path.coefficients, published.BEST_COUNT)[1].reshape(3, -1).sum(axis=1)
        return {
            f"kept at alpha {alpha}": (len(indices), kept.sum()),
            "of those, in the paper's list": (len(indices), kept[indices].sum()),
            "the same, if it counts from 1": (len(indices), kept[indices - 1].sum()),
            "in its list by chance": (len(indices) ** 2 / len(kept), kept.mean() * len(indices)),
        } | {
            f"{kind} among the best {published.BEST_COUNT}": (printed, count)
            for (kind, printed), count in zip(published.BEST_BY_KIND.items(), by_kind, strict=True)
        }

    found = {way: [counts(trial.path) for trial in own] for way, own in trials.items()}
    return [
        FindingRow(
            name,
            round(printed),
            {way: _spread(np.array([run[name][1] for run in runs])) for way, runs in found.items()},
        )
        for name, (printed, _) in found["held_out"][0].items()
    ]


def _eighty_features(trials: dict[Way, list[_Trial]]) -> list[FindingRow]:
    unselected = "MFCC + delta"
    printed = published.BY_COUNT[80].with_derived()
    printed_unselected = published.WITHOUT_SELECTION[unselected][1].with_derived()
    pairs = {
        way: [_percentages(_matrices(own, name)) for name in ("80", unselected)]
        for way, own in trials.items()
    }
    return [
        FindingRow(
            metric,
            round(printed[metric] - printed_unselected[metric], 2),
            {way: _spread(new[metric] - old[metric]) for way, (new, old) in pairs.items()},
        )
        for metric in ("balanced_accuracy", "accuracy", "recall", "false_positive_rate")
    ]


def _score_row(
    trials: dict[Way, list[_Trial]], name: str, features: int, printed: published.Percentages
) -> ScoreRow:
    matrices = {way: _matrices(own, name) for way, own in trials.items()}
    return ScoreRow(
        name,
        features,
        printed.with_derived(),
        measured={way: _metrics(own) for way, own in matrices.items()},
        confusion={way: own.sum(axis=0).tolist() for way, own in matrices.items()},
    )


def _percentages(matrices: Indices) -> dict[str, NDArray[np.float64]]:
    """Return each seed's `METRICS`, with drones as the positives (equations 11 to 14)."""
    (workers_right, false), (missed, found) = matrices.transpose(1, 2, 0)
    recall, false_positives = found / (found + missed), false / (false + workers_right)
    called = found + false
    shares = (
        (recall + 1 - false_positives) / 2,
        (found + workers_right) / matrices.sum(axis=(1, 2)),
        recall,
        false_positives,
        found[called > 0] / called[called > 0],
        2 * found / (2 * found + false + missed),
    )
    return {metric: 100 * values for metric, values in zip(METRICS, shares, strict=True)}


def _metrics(matrices: Indices) -> dict[str, Spread | None]:
    return {
        metric: _spread(values) if len(values) else None
        for metric, values in _percentages(matrices).items()
    }


def _spread(values: NDArray[np.float64]) -> Spread:
    low, high = float(values.min()), float(values.max())
    return Spread(float(np.clip(values.mean(), low, high)), low, high)
