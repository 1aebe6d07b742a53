"""A model's figures as tables and sentences, the same in a terminal and on a page."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from hivetone.model.classes import LABELS

if TYPE_CHECKING:
    from hivetone.evaluation.assessment import Assessment
    from hivetone.evaluation.leaks import SharedAudio
    from hivetone.evaluation.metrics import Estimate, Scores

MISSING = "-"
MOST_NAMED = 10


@dataclass(frozen=True)
class Table:
    header: list[str]
    rows: list[list[str]]


def confusion_table(scores: "Scores") -> Table:
    return Table(
        ["true \\ called", *LABELS],
        [
            [label, *(f"{count:,}" for count in scores.confusion[label].values())]
            for label in LABELS
            if scores.clips_of(label)
        ],
    )


def class_table(scores: "Scores") -> Table:
    return Table(
        ["class", "clips", "units", "recall", "precision"],
        [
            [
                label,
                f"{scores.clips_of(label):,}",
                f"{scores.units_by_class[label]:,}",
                percent(scores.recall[label]),
                percent(scores.precision[label]),
            ]
            for label in LABELS
            if scores.clips_of(label)
        ],
    )


def rules_table(rules: Mapping[str, "Scores"]) -> Table:
    """Set models and baselines one under the other."""
    return Table(
        ["rule", "balanced accuracy", "accuracy", "false drones an hour"],
        [
            [
                name,
                percent(scores.balanced_accuracy),
                f"{scores.accuracy.value * 100:.1f} %",
                scores.false_drones_per_hour.amount() if scores.false_drones_per_hour else MISSING,
            ]
            for name, scores in rules.items()
        ],
    )


def trade_off_table(assessment: "Assessment") -> Table | None:
    curve, scores = assessment.curve, assessment.scores
    false_drones, recall = scores.false_drones_per_hour, scores.recall["drone"]
    if not (curve and false_drones and recall):
        return None
    own = (false_drones.value, recall.value)
    points = {(point.false_drones_per_hour, point.drone_recall) for point in curve.landmarks()}
    rows = [
        [
            "this model" if point == own else "stricter" if point < own else "looser",
            f"{point[1] * 100:.1f} %",
            f"{point[0]:,.1f}",
        ]
        for point in sorted(points | {own})
    ]
    return Table(["bar for drone", "drones found", "false drones an hour"], rows)


def interval_note(scores: "Scores") -> str:
    note = (
        f"The ranges are 95 % intervals over whole units ({scores.units}), since seconds of one "
        "recording are alike. More units narrow them; longer ones do not."
    )
    if (balanced := scores.balanced_accuracy) and balanced.low <= 0.5 < balanced.value:
        note += " Chance, a balanced accuracy of 50 %, is not ruled out."
    return note


def baseline_warning(assessment: "Assessment") -> str | None:
    own = assessment.scores.balanced_accuracy
    rivals = {
        name: scores.balanced_accuracy.value
        for name, scores in assessment.baselines.named().items()
        if scores.balanced_accuracy
    }
    if own is None or own.value > max(rivals.values()):
        return None
    best = max(rivals, key=rivals.__getitem__)
    return f'On this audio the model\'s balanced accuracy is no better than that of "{best}".'


def shared_audio_warning(pairs: Sequence["SharedAudio"], tested: int) -> list[str]:
    """Return a sentence and then one line for each pair of files; nothing if none is shared."""
    if not pairs:
        return []
    shared = sum(pair.clips for pair in pairs)
    return [
        f"The same audio is on both sides of the split: {shared:,} of "
        f"{tested:,} held-out clips are duplicates of training clips, so these "
        "figures are not those of new audio. Remove the copies, or put them in one group.",
        *shortened(
            [f"{pair.held_out} repeats {pair.clips:,} s of {pair.training}" for pair in pairs]
        ),
    ]


def shortened(lines: list[str]) -> list[str]:
    more = len(lines) - MOST_NAMED
    return [*lines[:MOST_NAMED], f"and {more:,} more"] if more > 1 else lines


def percent(estimate: "Estimate | None") -> str:
    return estimate.percent() if estimate else MISSING
