"""The `download` job: the paper's recordings, and what they offer for training."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from hivetone.audio import download as fetching
from hivetone.dataset.labels import load_labelled
from hivetone.paths import StrPath
from hivetone.progress import QUIET, Progress


@dataclass(frozen=True)
class DownloadedData(fetching.Download):
    files_by_class: dict[str, int]
    unlabelled: list[Path]

    @property
    def can_train(self) -> bool:
        return bool(self.files_by_class["worker"] and self.files_by_class["drone"])


def download(
    folder: StrPath, *, server: str | None = None, progress: Progress = QUIET
) -> DownloadedData:
    """Fetch and unpack what `folder` lacks, from Zenodo or a mirror. Nothing is replaced."""
    fetched = fetching.download(folder, server=server, progress=progress)
    dataset = load_labelled([fetched.folder], allow_none=True)
    counts = Counter(label for _, label in {(each.path, each.label) for each in dataset.recordings})
    files_by_class = {label: counts[label] for label in dataset.classes.names}
    return DownloadedData(
        **vars(fetched), files_by_class=files_by_class, unlabelled=dataset.unlabelled
    )
