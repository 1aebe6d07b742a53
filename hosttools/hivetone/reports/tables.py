"""A model's figures as tables and sentences, the same in a terminal and on a page."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hivetone.evaluation.assessment import Assessment
    from hivetone.evaluation.leaks import Leaks
    from hivetone.evaluation.metrics import Interval, Scores

MISSING = "-"
MOST_NAMED = 10
WHAT_WAS_TESTED = (
    "The figures are those of a model that learned from the rest alone. The model in the file was "
    "then trained the same way on all the audio."
)


@dataclass(frozen=True)
class TextTable:
    header: list[str]
    rows: list[list[str]]


def confusion_table(scores: "Scores") -> TextTable:
    return TextTable(
        ["true \\ called", *scores.confusion],
        [
            [label, *(f"{count:,}" for count in scores.confusion[label].values())]
            for label in scores.confusion
            if scores.clips_of(label)
        ],
    )


def class_table(scores: "Scores") -> TextTable:
    return TextTable(
        ["class", "clips", "units", "recall", "precision"],
        [
            [
                label,
                f"{scores.clips_of(label):,}",
                f"{scores.units_by_class[label]:,}",
                percent(scores.recall[label]),
                percent(scores.precision[label]),
            ]
            for label in scores.confusion
            if scores.clips_of(label)
        ],
    )


def rules_table(rules: Mapping[str, "Scores"]) -> TextTable:
    """Set models and baselines one under the other."""
    return TextTable(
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


def trade_off_table(assessment: "Assessment") -> TextTable | None:
    curve, scores = assessment.curve, assessment.scores
    false_drones, recall = scores.false_drones_per_hour, scores.recall["drone"]
    if not (curve and false_drones and recall):
        return None
    own = (false_drones.value, recall.value)
    rows = {
        (point.false_drones_per_hour, point.drone_recall): replace(
            false_drones,
            value=point.false_drones_per_hour,
            low=point.false_drones_per_hour_low,
            high=point.false_drones_per_hour_high,
        )
        for point in curve.landmarks
    } | {own: false_drones}
    return TextTable(
        ["bar for drone", "drones found", "false drones an hour"],
        [
            [
                "this model" if point == own else "stricter" if point < own else "looser",
                f"{point[1] * 100:.1f} %",
                rows[point].amount(),
            ]
            for point in sorted(rows)
        ],
    )


def interval_note(scores: "Scores") -> str:
    note = (
        f"The ranges are 95 % intervals over whole units ({scores.units}), since seconds of one "
        "recording are alike. More units narrow them."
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


def shared_audio_warning(leaks: "Leaks") -> list[str]:
    """Return a sentence and then one line for each pair of files; nothing if none is shared."""
    if not (pairs := leaks.pairs):
        return []
    effect = (
        "They were left out of the test."
        if leaks.left_out
        else "Nothing else was left to test, so these figures are not those of new audio."
    )
    return [
        f"The same audio is on both sides of the split: {leaks.clips:,} held-out clips are "
        f"duplicates of training clips. {effect} Remove the copies, or put them in one group.",
        *shortened(
            [f"{pair.held_out} repeats {pair.clips:,} s of {pair.training}" for pair in pairs]
        ),
    ]


def shortened(lines: list[str]) -> list[str]:
    more = len(lines) - MOST_NAMED
    return [*lines[:MOST_NAMED], f"and {more:,} more"] if more > 1 else lines


def percent(estimate: "Interval | None") -> str:
    return estimate.percent() if estimate else MISSING
