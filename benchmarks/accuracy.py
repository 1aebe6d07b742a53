"""Accuracy of the quantised models over five folds by file, clean and under harder conditions."""

import argparse
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from benchmarks import accuracy_cases as cases
from benchmarks.audibility import is_audible
from benchmarks.support import real_audio
from hivetone.audio.finding import find_audio
from hivetone.audio.reading import Clips
from hivetone.audio.splits import Indices, folds
from hivetone.cli.output import print_table
from hivetone.dataset.labels import load_labelled
from hivetone.evaluation.baselines import fit_pitch_rule
from hivetone.evaluation.metrics import balanced_accuracy, confusion_matrix
from hivetone.model.classes import DRONE, LABELS, OTHER, WORKER
from hivetone.model.definition import FULL_SCALE
from hivetone.model.frontend import Extractor
from hivetone.training.corpus import Corpus, extract
from hivetone.training.fit import Fit, fit
from hivetone.training.recipes import RECIPES, Recipe

FOLDS = 5
FLIGHT_RATE = 8000
MIXES = 3
SILENT_RMS = 1e-3
"""ESC-10 pads its clips with silence, which would flatter the share of noise called drone."""

TARGETS = {
    "clean": "at least 98",
    "20 dB quieter, less clean": "within 0.5",
    "20 dB louder, less the same seconds clean": "within 0.5",
    "unseen noise mixed in at 10 dB SNR": "at least 93",
    "noise alone called drone, no `other` audio": "at most 3",
    "noise alone called drone, other kinds as `other`": "at most 1",
    "silence, hiss or mains hum called drone": "0",
    "trained at one site, tested at the other": "70 would match pitch",
    "cost of quantising": "at most 0.5",
    "synthetic bees": "at least 90",
    "spread of clean over the seeds": "at most 1",
}

Figures = dict[str, float]


def features_of(corpus: Corpus, clips: Clips) -> Corpus:
    """Return the features of the clips as a 24-bit microphone would deliver them."""
    extractor = Extractor(corpus.front_end, corpus.recipe.offered)
    mfcc, profiles = [], []
    for block in np.array_split(clips, len(clips) // 100 + 1):
        samples = np.round(cases.resampled(block, corpus.front_end.sample_rate) * FULL_SCALE)
        analysis = extractor.analyse(samples / FULL_SCALE, profiles=bool(corpus.recipe.wingbeat))
        mfcc.append(extractor.pool(analysis.log_mel))
        profiles.append(np.empty(len(block)) if analysis.profiles is None else analysis.profiles)
    blank = corpus[np.zeros(len(clips), np.intp)]
    return replace(blank, mfcc=np.concatenate(mfcc), profiles=np.concatenate(profiles))


def called(fitted: Fit, clips: Corpus) -> Indices:
    """The seconds stand alone, so the workers' pitch is the one that the model was trained at."""
    at_own_pitch = replace(clips, worker_hz=fitted.model.worker_hz)
    return fitted.decide(at_own_pitch, np.arange(len(clips))).labels


class Flights:
    """The flights and the noises, with the features of every condition, for one recipe."""

    def __init__(self, recipe: Recipe, audio: Path, fold_seed: int) -> None:
        rng = np.random.default_rng(fold_seed)
        corpus = extract(load_labelled([audio / "flight", audio / "outdoor-noise"]), recipe)
        self.corpus = corpus
        self.rows = np.flatnonzero(corpus.labels != OTHER)
        self.labels = corpus.labels[self.rows]
        self.folds = folds(corpus.origins[self.rows], FOLDS, seed=fold_seed)
        sources = [corpus.recordings[number] for number in corpus.recording]
        self.sites = np.array([sources[row].columns["site"] for row in self.rows])
        samples = cases.read_all((labelled.path for labelled in corpus.recordings), FLIGHT_RATE)
        flights = samples[self.rows]
        self.audible = is_audible(flights)
        self.has_headroom = np.abs(flights).max(axis=1) < 0.1
        self.noise_rows = np.flatnonzero(
            (corpus.labels == OTHER) & (cases.rms(samples)[:, 0] > SILENT_RMS)
        )
        self.kinds = np.array([sources[row].path.parent.name for row in self.noise_rows])
        self.clean = corpus[self.rows]
        self.quieter, self.louder = (features_of(corpus, flights * gain) for gain in (0.1, 10))
        self.coloured = features_of(
            corpus, cases.through_another_microphone(cases.resampled(flights, cases.BEE_RATE))
        )
        self.mixed = [
            features_of(corpus, cases.mixed(flights, samples[self.noise_rows], 10, rng))
            for _ in range(MIXES)
        ]
        self.lifeless = features_of(corpus, cases.lifeless(corpus.front_end.sample_rate, rng))

    def held_out(self, fits: Sequence[Fit], features: Corpus) -> Indices:
        """Return each second's answer from the model that did not learn its file."""
        answers = np.empty_like(self.labels)
        for fitted, fold in zip(fits, self.folds, strict=True):
            answers[fold.test] = called(fitted, features[fold.test])
        return answers

    def accuracy(self, answers: Indices, among: NDArray[np.bool_] | bool = True) -> float:
        """Return the mean over the folds of the balanced accuracy on audible seconds, in %."""
        counted = self.audible & among
        tests = (fold.test[counted[fold.test]] for fold in self.folds)
        return 100 * float(np.mean([balanced_accuracy(self.labels[t], answers[t]) for t in tests]))

    def mistakes(self, name: str, answers: Indices) -> Figures:
        matrix = confusion_matrix(self.labels[self.audible], answers[self.audible])
        return {
            f"{name}: {LABELS[true]} called {LABELS[said]}": 100
            * (matrix[true, said] / matrix[true].sum())
            for true in (WORKER, DRONE)
            for said in range(len(LABELS))
            if said != true
        }

    def false_drones(self, name: str, is_drone: NDArray[np.bool_]) -> Figures:
        """`is_drone` has one column for each second of noise."""
        figures = {f"noise alone called drone, {name}": 100 * float(is_drone.mean())}
        for kind in np.unique(self.kinds):
            figures[f"{name}: {kind}"] = 100 * float(is_drone[..., self.kinds == kind].mean())
        return figures

    def by_default(self, seed: int) -> Figures:
        corpus = self.corpus
        fits = [fit(corpus, self.rows[fold.train], seed=seed) for fold in self.folds]
        answers = self.held_out(fits, self.clean)
        clean, unquantised = self.accuracy(answers), np.empty_like(answers)
        for fitted, fold in zip(fits, self.folds, strict=True):
            unquantised[fold.test] = fitted.unquantised_labels(corpus, self.rows[fold.test])
        mixed = [self.held_out(fits, features) for features in self.mixed]
        louder = self.accuracy(self.held_out(fits, self.louder), self.has_headroom)
        noise = np.array([called(fitted, corpus[self.noise_rows]) for fitted in fits])
        lifeless = np.array([called(fitted, self.lifeless) for fitted in fits])
        return {
            "clean": clean,
            "20 dB quieter, less clean": self.accuracy(self.held_out(fits, self.quieter)) - clean,
            "20 dB louder, less the same seconds clean": louder
            - self.accuracy(answers, self.has_headroom),
            "unseen noise mixed in at 10 dB SNR": float(np.mean([*map(self.accuracy, mixed)])),
            "silence, hiss or mains hum called drone": 100 * float(np.mean(lifeless == DRONE)),
            "cost of quantising": self.accuracy(unquantised) - clean,
            "through another microphone": self.accuracy(self.held_out(fits, self.coloured)),
            "seconds with no audible flight": 100
            * balanced_accuracy(self.labels[~self.audible], answers[~self.audible]),
            **self.false_drones("no `other` audio", noise == DRONE),
            **self.mistakes("clean", answers),
            **self.mistakes("mixed", mixed[0]),
        }

    def with_other(self, seed: int) -> Figures:
        """Each fold learns eight kinds of noise, and is tested on the remaining two."""
        fits, is_drone = [], np.empty(len(self.noise_rows), bool)
        for number, fold in enumerate(self.folds):
            unseen = np.isin(self.kinds, np.unique(self.kinds)[number::FOLDS])
            rows = np.union1d(self.rows[fold.train], self.noise_rows[~unseen])
            fits.append(fit(self.corpus, rows, seed=seed))
            is_drone[unseen] = called(fits[-1], self.corpus[self.noise_rows[unseen]]) == DRONE
        return {
            "clean, other kinds as `other`": self.accuracy(self.held_out(fits, self.clean)),
            "any noise mixed in, other kinds as `other`": self.accuracy(
                self.held_out(fits, self.mixed[0])
            ),
            **self.false_drones("other kinds as `other`", is_drone),
        }

    def across_sites(self) -> Figures:
        pitch_hz = self.corpus.descriptors["pitch_hz"][self.rows]
        model, pitch = [], []
        for site in np.unique(self.sites):
            train, test = self.sites == site, (self.sites != site) & self.audible
            fitted = fit(self.corpus, self.rows[train])
            model.append(balanced_accuracy(self.labels[test], called(fitted, self.clean[test])))
            if rule := fit_pitch_rule(pitch_hz[train], self.labels[train]):
                pitch.append(balanced_accuracy(self.labels[test], rule.predict(pitch_hz[test])))
        return {
            "trained at one site, tested at the other": 100 * float(np.mean(model)),
            "a pitch threshold across the sites": 100 * float(np.mean(pitch)),
        }


def synthetic_bees(recipe: Recipe, audio: Path, seed: int) -> Figures:
    """Train over the hum of half of the hive recordings, and test over that of the rest."""
    rng = np.random.default_rng(seed)
    hives = find_audio([audio / "hive-entrance"])
    known, unknown = (cases.read_all(hives[half::2], cases.BEE_RATE) for half in (0, 1))
    with tempfile.TemporaryDirectory() as folder:
        cases.write_passing_bees(Path(folder), known, rng)
        corpus = extract(load_labelled([Path(folder)]), recipe)
    fitted = fit(corpus, np.arange(len(corpus.labels)))
    labels = np.repeat([WORKER, DRONE], 600)
    bees = np.concatenate([cases.passing_bees(bee, 600, unknown, rng) for bee in LABELS[:OTHER]])
    answers, hum = (
        called(fitted, features_of(corpus, cases.through_another_microphone(clips)))
        for clips in (bees, unknown)
    )
    return {
        "synthetic bees": 100 * balanced_accuracy(labels, answers),
        "synthetic bees: their hum alone called drone": 100 * float(np.mean(hum == DRONE)),
    }


def measure(recipe: Recipe, audio: Path, seeds: int, fold_seed: int) -> Figures:
    flights = Flights(recipe, audio, fold_seed)
    print(
        f"{recipe.name}: {flights.audible.sum()} of {len(flights.audible)} seconds are audible, "
        f"{(flights.audible & flights.has_headroom).sum()} of them with 20 dB of headroom; "
        f"{len(flights.noise_rows)} seconds of noise; {len(flights.lifeless)} of hiss and hum"
    )
    runs = []
    for seed in range(seeds):
        runs.append(flights.by_default(seed) | flights.with_other(seed))
        shown = ", ".join(f"{runs[-1][name]:.2f}" for name in TARGETS if name in runs[-1])
        print(f"  seed {seed}, in the table's order: {shown}", flush=True)
    figures = {name: float(np.mean([run[name] for run in runs])) for name in runs[0]}
    figures["spread of clean over the seeds"] = float(np.ptp([run["clean"] for run in runs]))
    return figures | flights.across_sites() | synthetic_bees(recipe, audio, fold_seed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5, help="training runs for each fold")
    parser.add_argument("--fold-seed", type=int, default=0, help="deals the files and the noises")
    parser.add_argument("--recipe", choices=RECIPES, help="measure only this one")
    options = parser.parse_args()
    measured = {
        name: measure(RECIPES[name], real_audio(), options.seeds, options.fold_seed)
        for name in ([options.recipe] if options.recipe else RECIPES)
    }
    print("\nIn per cent or points. Mosquitoes stand in for bees: none of this is a bee figure.")
    print_table(
        ["case", *measured, "target for field"],
        [
            [name, *(f"{own[name]:.2f}" for own in measured.values()), TARGETS.get(name, "")]
            for name in TARGETS | next(iter(measured.values()))
        ],
    )


if __name__ == "__main__":
    main()
