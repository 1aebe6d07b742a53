"""What a folder offers for training, before any audio is read."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from hivetone.dataset.labels import load_labelled
from hivetone.model.classes import LABELS, Label
from hivetone.results import Result


@dataclass(frozen=True)
class Survey(Result):
    files_by_class: dict[Label, int]
    unlabelled: list[Path]


def survey(folder: Path) -> Survey:
    dataset = load_labelled([folder], allow_none=True)
    counts = Counter(label for _, label in {(each.path, each.label) for each in dataset.recordings})
    return Survey({label: counts[label] for label in LABELS}, dataset.unlabelled)
