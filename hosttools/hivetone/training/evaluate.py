"""Scoring a model on labelled audio, alone or against an older one. Needs no torch."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hivetone.audio.reading import UnusableAudio
from hivetone.audio.splits import Indices, Origins
from hivetone.dataset.labels import Dataset, load_labelled
from hivetone.evaluation.assessment import Assessment, assess
from hivetone.evaluation.baselines import fit_pitch_rule
from hivetone.evaluation.comparison import Comparison, Verdict, compare
from hivetone.evaluation.leaks import find_duplicates
from hivetone.evaluation.metrics import Scores, score
from hivetone.evaluation.provenance import Memory, recall
from hivetone.model.file import Model, load_model
from hivetone.progress import QUIET, Progress
from hivetone.training.corpus import Corpus, extract
from hivetone.training.recipes import PAPER


@dataclass(frozen=True)
class Familiar:
    """The part of the audio that a model learned from."""

    clips: int
    files: list[Path]
    complete: bool
    """False where the model remembers only a sample of its training clips, or none."""


@dataclass(frozen=True)
class Rival:
    model_id: str
    scores: Scores
    trained_on: Familiar
    comparison: Comparison
    """Over all the audio, training audio included."""


@dataclass(frozen=True)
class Unheard:
    """Figures for the recordings alone of which neither model learned a second."""

    scores: Scores
    comparison: Comparison | None


@dataclass(frozen=True)
class Evaluation:
    model_id: str
    assessment: Assessment
    pitch_rule_saw_this_audio: bool
    """The model holds no pitch rule from its training, so the baseline had the best one here."""
    trained_on: Familiar
    against: Rival | None
    unheard: Unheard | None
    """Given where some recordings are training audio, and some are known not to be."""
    skipped: list[UnusableAudio]
    unlabelled: list[Path]

    @property
    def fair_comparison(self) -> Comparison | None:
        """The comparison without either model's training audio; None where nothing is left."""
        if self.against and not (self.trained_on.clips or self.against.trained_on.clips):
            return self.against.comparison
        return self.unheard.comparison if self.unheard else None

    @property
    def verdict(self) -> Verdict | None:
        if not self.against:
            return None
        return self.fair_comparison.verdict if self.fair_comparison else "not distinguishable"

    def to_json(self) -> dict[str, Any]:
        return {
            "model_id": self.model_id,
            **self.assessment.to_json(),
            "trained_on": asdict(self.trained_on),
            "verdict": self.verdict,
            "against": self.against and asdict(self.against),
            "unheard": self.unheard and asdict(self.unheard),
            "skipped": [each.as_json() for each in self.skipped],
            "unlabelled": self.unlabelled,
        }


def evaluate(
    model: Path,
    data: Sequence[Path],
    *,
    against: Path | None = None,
    group_by: str | None = None,
    labels: Mapping[str, str] | None = None,
    progress: Progress = QUIET,
) -> Evaluation:
    """Score every labelled second. With `against`, on the seconds that both models can use."""
    models = [load_model(path) for path in (model, against) if path]
    dataset = load_labelled(data, group_by=group_by, labels=labels)
    for note in dataset.left_out_notes():
        progress.note(note)
    corpus, features = _read(dataset, models, progress)
    corpus.note_muted(progress)
    progress.advance("Scoring")
    origins, descriptors = corpus.origins, corpus.descriptors
    decisions = [each.network.decide(own) for each, own in zip(models, features, strict=True)]
    answers = [each.labels for each in decisions]
    memories = [recall(each) for each in models]
    heard = [_heard(corpus, memory) for memory in memories]
    familiar = [_familiar(origins, *pair) for pair in zip(heard, memories, strict=True)]

    own_rule = memories[0].pitch_rule if memories[0] else None
    rule = own_rule or fit_pitch_rule(descriptors["pitch_hz"], origins.labels)
    rival = None
    if against:
        rival = Rival(
            models[1].id, score(origins, answers[1]), familiar[1], compare(origins, *answers)
        )
    return Evaluation(
        model_id=models[0].id,
        assessment=assess(models[0].network, decisions[0], origins, descriptors, rule),
        pitch_rule_saw_this_audio=rule is not own_rule,
        trained_on=familiar[0],
        against=rival,
        unheard=_unheard(origins, np.logical_or.reduce(heard), memories, answers),
        skipped=corpus.skipped,
        unlabelled=dataset.unlabelled,
    )


def _read(
    dataset: Dataset, models: list[Model], progress: Progress
) -> tuple[Corpus, list[NDArray[np.float64]]]:
    """Return each model's features for the same clips. Models of one front end share a pass."""
    top_hz = max(model.front_end.high_hz for model in models)
    features: dict[str, NDArray[np.float64]] = {}
    corpora: list[Corpus] = []
    for front_end in dict.fromkeys(model.front_end for model in models):
        alike = [model for model in models if model.front_end == front_end]
        offered = tuple(dict.fromkeys(feature for model in alike for feature in model.features))
        # With no head, the corpus keeps the features alone.
        recipe = replace(PAPER, front_end=front_end, offered=offered)
        corpus = extract(dataset, recipe, top_hz=top_hz, progress=progress)
        for model in alike:
            features[model.id] = corpus.features[:, [offered.index(f) for f in model.features]]
        corpora.append(corpus)
        unusable = {error.path for error in corpus.skipped}
        usable = [labelled for labelled in dataset.recordings if labelled.path not in unusable]
        dataset = replace(dataset, recordings=usable)
    return corpora[0], [features[model.id] for model in models]


def _heard(corpus: Corpus, memory: Memory | None) -> NDArray[np.bool_]:
    if memory is None:
        return np.zeros(len(corpus.descriptors), bool)
    return find_duplicates(corpus.descriptors["fingerprint"], memory.unpacked()) >= 0


def _familiar(origins: Origins, heard: NDArray[np.bool_], memory: Memory | None) -> Familiar:
    return Familiar(
        clips=int(heard.sum()),
        files=[origins.files[file] for file in np.unique(origins.file[heard])],
        complete=memory is not None and memory.complete,
    )


def _unheard(
    origins: Origins,
    heard: NDArray[np.bool_],
    memories: list[Memory | None],
    answers: list[Indices],
) -> Unheard | None:
    shortest = max(memory.shortest_noticed if memory else np.inf for memory in memories)
    rows = ~np.isin(origins.unit, origins.unit[heard])
    rows &= np.bincount(origins.unit)[origins.unit] >= shortest
    if not heard.any() or not rows.any():
        return None
    new, *old = (each[rows] for each in answers)
    return Unheard(score(origins[rows], new), compare(origins[rows], new, *old) if old else None)
