"""Scoring a model on labelled audio, alone or against an older one. Needs no torch."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hivetone.audio.reading import UnusableAudio
from hivetone.audio.splits import Indices, Origins
from hivetone.dataset.labels import Dataset, load_labelled
from hivetone.evaluation.assessment import Assessment, answers_of, assess
from hivetone.evaluation.baselines import fit_pitch_rule
from hivetone.evaluation.comparison import ComparisonVerdict, ModelComparison, compare
from hivetone.evaluation.leaks import find_copies
from hivetone.evaluation.metrics import Scores, score
from hivetone.evaluation.provenance import TrainingAudio, training_audio_of
from hivetone.model.classes import STANDARD
from hivetone.model.file import STARTER, Model, load_model
from hivetone.model.readiness import readiness_of
from hivetone.paths import StrPath, StrPaths, as_paths
from hivetone.progress import QUIET, Progress
from hivetone.results import Result, plain
from hivetone.training.corpus import Corpus, extract
from hivetone.training.recipes import only_features


@dataclass(frozen=True)
class TrainingOverlap:
    """The part of the audio that a model learned from."""

    clips: int
    files: list[Path]
    complete: bool
    """False where the model remembers only a sample of its training clips, or none."""


@dataclass(frozen=True)
class OldModel:
    model_id: str
    scores: Scores
    trained_on: TrainingOverlap
    comparison: ModelComparison
    """Over all the audio, training audio included."""


@dataclass(frozen=True)
class Unheard:
    """Figures for the recordings alone of which neither model learned a second."""

    scores: Scores
    comparison: ModelComparison | None


@dataclass(frozen=True)
class Evaluation(Result):
    model_id: str
    assessment: Assessment
    pitch_rule_saw_this_audio: bool
    """The model holds no pitch rule from its training, so the baseline had the best one here."""
    trained_on: TrainingOverlap
    against: OldModel | None
    unheard: Unheard | None
    """Given where some recordings are training audio, and some are known not to be."""
    skipped: list[UnusableAudio]
    unlabelled: list[Path]

    @property
    def fair_comparison(self) -> ModelComparison | None:
        """The comparison without either model's training audio; None where nothing is left."""
        if self.against and not (self.trained_on.clips or self.against.trained_on.clips):
            return self.against.comparison
        return self.unheard.comparison if self.unheard else None

    @property
    def verdict(self) -> ComparisonVerdict | None:
        if not self.against:
            return None
        return self.fair_comparison.verdict if self.fair_comparison else "not distinguishable"

    def to_json(self) -> dict[str, Any]:
        return {
            "model_id": self.model_id,
            **self.assessment.to_json(),
            "trained_on": plain(self.trained_on),
            "verdict": self.verdict,
            "against": plain(self.against),
            "unheard": plain(self.unheard),
            "skipped": plain([each.as_json() for each in self.skipped]),
            "unlabelled": plain(self.unlabelled),
        }


def evaluate(
    model: StrPath,
    data: StrPaths,
    *,
    against: StrPath | None = None,
    group_by: str | None = None,
    labels: Mapping[str, str] | None = None,
    worker_hz: float | None = None,
    progress: Progress = QUIET,
) -> Evaluation:
    """Score every labelled second. With `against`, on the seconds that both models can use."""
    models = [load_model(Path(path)) for path in (model, against) if path]
    if models[0].recipe == STARTER:
        progress.note(readiness_of(models[0]).reason)
    classes = STANDARD.with_own(name for each in models for name in each.classes.own)
    dataset = load_labelled(as_paths(data), group_by=group_by, labels=labels, classes=classes)
    for note in dataset.left_out_notes():
        progress.note(note)
    corpus, features = _read(dataset, models, worker_hz, progress)
    corpus.note_muted(progress)
    progress.advance("Scoring")
    origins, descriptors = corpus.origins, corpus.descriptors
    decisions = [each.network.decide(own) for each, own in zip(models, features, strict=True)]
    answers = [
        answers_of(each.network, own, origins) for each, own in zip(models, decisions, strict=True)
    ]
    remembered = [training_audio_of(each) for each in models]
    heard = [_heard(corpus, memory) for memory in remembered]
    overlap = [_overlap(origins, *pair) for pair in zip(heard, remembered, strict=True)]

    own_rule = remembered[0].pitch_rule if remembered[0] else None
    rule = own_rule or fit_pitch_rule(descriptors["pitch_hz"], origins.labels)
    old_model = None
    if against:
        old_model = OldModel(
            models[1].id, score(origins, answers[1]), overlap[1], compare(origins, *answers)
        )
    return Evaluation(
        model_id=models[0].id,
        assessment=assess(models[0].network, decisions[0], origins, descriptors, rule),
        pitch_rule_saw_this_audio=rule is not own_rule,
        trained_on=overlap[0],
        against=old_model,
        unheard=_unheard(origins, np.logical_or.reduce(heard), remembered, answers),
        skipped=corpus.skipped,
        unlabelled=dataset.unlabelled,
    )


def _read(
    dataset: Dataset, models: list[Model], worker_hz: float | None, progress: Progress
) -> tuple[Corpus, list[NDArray[np.float64]]]:
    """Return each model's features for the same clips. Models of one front end share a pass."""
    top_hz = max(model.front_end.high_hz for model in models)
    features: dict[str, NDArray[np.float64]] = {}
    corpora: list[Corpus] = []
    for front_end in dict.fromkeys(model.front_end for model in models):
        alike = [model for model in models if model.front_end == front_end]
        wanted = dict.fromkeys(feature for model in alike for feature in model.features)
        corpus = extract(
            dataset,
            only_features(front_end, wanted),
            worker_hz=worker_hz,
            top_hz=top_hz,
            progress=progress,
        )
        for model in alike:
            features[model.id] = corpus.inputs_of(model, np.arange(len(corpus)))
        corpora.append(corpus)
        unusable = {error.path for error in corpus.skipped}
        usable = [labelled for labelled in dataset.recordings if labelled.path not in unusable]
        dataset = replace(dataset, recordings=usable)
    return corpora[0], [features[model.id] for model in models]


def _heard(corpus: Corpus, memory: TrainingAudio | None) -> NDArray[np.bool_]:
    if memory is None:
        return np.zeros(len(corpus.descriptors), bool)
    return find_copies(corpus.descriptors, memory.unpacked()) >= 0


def _overlap(
    origins: Origins, heard: NDArray[np.bool_], memory: TrainingAudio | None
) -> TrainingOverlap:
    return TrainingOverlap(
        clips=int(heard.sum()),
        files=[origins.files[file] for file in np.unique(origins.file[heard])],
        complete=memory is not None and memory.complete,
    )


def _unheard(
    origins: Origins,
    heard: NDArray[np.bool_],
    remembered: list[TrainingAudio | None],
    answers: list[Indices],
) -> Unheard | None:
    shortest = max(memory.shortest_noticed if memory else np.inf for memory in remembered)
    rows = ~np.isin(origins.unit, origins.unit[heard])
    rows &= np.bincount(origins.unit)[origins.unit] >= shortest
    if not heard.any() or not rows.any():
        return None
    new, *old = (each[rows] for each in answers)
    return Unheard(score(origins[rows], new), compare(origins[rows], new, *old) if old else None)
