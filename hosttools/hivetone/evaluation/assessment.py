"""Everything that is said about a model's answers on labelled audio."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from hivetone.audio.splits import Indices, Origins, Split
from hivetone.evaluation.baselines import Baselines, PitchRule, fit_pitch_rule, score_baselines
from hivetone.evaluation.curves import Curve, drone_evidence, trade_off
from hivetone.evaluation.descriptors import Descriptors
from hivetone.evaluation.leaks import Leaks
from hivetone.evaluation.metrics import Scores, score
from hivetone.model.network import Decisions, Network
from hivetone.results import plain


@dataclass(frozen=True)
class Assessment:
    scores: Scores
    baselines: Baselines
    curve: Curve | None

    def to_json(self) -> dict[str, Any]:
        return self.scores.to_json() | {
            "baselines": self.baselines.to_json(),
            "trade_off": plain(self.curve.landmarks if self.curve else []),
        }


@dataclass(frozen=True)
class HeldOut:
    """The test that ends a training run."""

    split: Split
    assessment: Assessment
    leaks: Leaks

    def summary(self) -> dict[str, Any]:
        """Return the figures without any path, for a model file."""
        return {
            # A group may be named after a recording's path, which a model file must not hold.
            "split": re.sub(r" \(.*[/\\].*\), with", ", with", self.split.description),
            "clips_on_both_sides": self.leaks.clips,
            "copies_left_out": self.leaks.left_out,
        } | self.assessment.to_json()

    def to_json(self) -> dict[str, Any]:
        return self.summary() | {
            "split": self.split.description,
            "shared_audio": plain(self.leaks.pairs),
        }


def answers_of(network: Network, decisions: Decisions, origins: Origins) -> Indices:
    """Return the decisions as numbers among the audio's classes, whose order may be another."""
    numbers = np.array([origins.classes.index(name) for name in network.classes.names])
    return np.asarray(numbers[decisions.labels])


def assess(
    network: Network,
    decisions: Decisions,
    origins: Origins,
    descriptors: Descriptors,
    rule: PitchRule | None,
) -> Assessment:
    """`decisions`, `origins` and `descriptors` have one row for each clip that is scored."""
    return Assessment(
        scores=score(origins, answers_of(network, decisions, origins)),
        baselines=score_baselines(origins, descriptors["pitch_hz"], rule),
        curve=trade_off(drone_evidence(network, decisions), origins),
    )


def assess_held_out(
    network: Network, decisions: Decisions, origins: Origins, descriptors: Descriptors, split: Split
) -> Assessment:
    """`decisions` are for `split.test`; `origins` and `descriptors` cover both sides."""
    rule = fit_pitch_rule(descriptors["pitch_hz"][split.train], origins.labels[split.train])
    return assess(network, decisions, origins[split.test], descriptors[split.test], rule)
