"""One pass over labelled audio, keeping what training needs of each clip but not its samples."""

import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import groupby, pairwise
from typing import TYPE_CHECKING, Any, Self

import joblib
import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from hivetone.audio.reading import BLOCK_SECONDS, AudioInfo, Clips, UnusableAudio, probe, read_clips
from hivetone.audio.splits import Indices, Origins
from hivetone.dataset.groups import origins_of
from hivetone.dataset.labels import Dataset, Labelled, load_labelled
from hivetone.errors import InputError
from hivetone.evaluation.descriptors import DESCRIPTORS, Descriptors, measure_descriptors
from hivetone.model.classes import OTHER, Classes
from hivetone.model.definition import FrontEnd
from hivetone.model.frontend import Extractor
from hivetone.paths import StrPath, StrPaths, as_paths
from hivetone.progress import QUIET, Progress
from hivetone.training.recipe_files import find_recipe
from hivetone.training.recipes import Recipe

if TYPE_CHECKING:
    import polars as pl

_STEPS_PER_DB = 64
_MOST_THREADS = 8
_SILENCE_DB = -180
"""Per hertz; far under the noise of any microphone."""


@dataclass(frozen=True)
class Corpus:
    """Labelled seconds of audio, as arrays with one row for each.

    Like an array, it can be indexed by rows, and numpy and scikit-learn take it as its `features`.
    """

    recipe: Recipe
    front_end: FrontEnd
    recordings: list[Labelled]
    recording: Indices
    """An index into `recordings`."""
    second: NDArray[np.float64]
    """Where the clip starts in its file."""
    origins: Origins
    features: NDArray[np.float64]
    """All that the recipe offers."""
    descriptors: Descriptors
    bands_q6: NDArray[np.int16]
    """Band energies, shaped (clips, frames, bands); no frames unless the recipe mixes clips."""
    skipped: list[UnusableAudio]

    def __len__(self) -> int:
        return len(self.features)

    def __getitem__(self, rows: Any) -> Self:
        # scikit-learn asks for `corpus[rows, ...]`.
        rows = rows[0] if isinstance(rows, tuple) and rows[1:] == (...,) else rows
        arrays = ("recording", "second", "origins", "features", "descriptors", "bands_q6")
        return replace(self, **{name: getattr(self, name)[rows] for name in arrays})

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.features, dtype, copy=copy)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.features.shape

    @property
    def classes(self) -> Classes:
        return self.origins.classes

    @property
    def labels(self) -> Indices:
        """Each clip's class, as its place in `classes.names`."""
        return self.origins.labels

    @property
    def label_names(self) -> NDArray[np.str_]:
        return np.array(self.classes.names)[self.labels]

    @property
    def groups(self) -> Indices:
        """Clips with one number are too alike to lie on both sides of a split."""
        return self.origins.unit

    @property
    def feature_names(self) -> list[str]:
        return [f"mfcc_{each.pooling}_{each.coefficient}" for each in self.recipe.offered]

    def to_frame(self) -> "pl.DataFrame":
        """Return a row for each clip: its file, second, label and group, and then its features."""
        import polars as pl

        origins = self.origins
        clips = {
            "file": pl.Series(map(str, origins.files)).gather(origins.file),
            "second": self.second,
            "label": self.label_names,
            "group": pl.Series(unit.name for unit in origins.units).gather(origins.unit),
        }
        return pl.DataFrame(clips | dict(zip(self.feature_names, self.features.T, strict=True)))

    def seconds_by_class(self) -> dict[str, int]:
        counts = np.bincount(self.labels, minlength=len(self.classes))
        return dict(zip(self.classes.names, counts.tolist(), strict=True))

    @cached_property
    def muted(self) -> NDArray[np.bool_]:
        """Digital silence that has a flight's label from its file."""
        silent = self.descriptors["spectrum_db"].max(axis=1) <= _SILENCE_DB
        return np.asarray(silent & (self.labels != OTHER))

    def note_muted(self, progress: Progress) -> None:
        if self.muted.any():
            most = self.origins.files[np.bincount(self.origins.file[self.muted]).argmax()]
            progress.note(
                f"Seconds of digital silence labelled worker or drone: {self.muted.sum():,}, such "
                f"as in {most}. No model learns from them, but a test counts them. Cut them out."
            )

    def log_mel(self, rows: Indices) -> NDArray[np.float32]:
        return self.bands_q6[rows] * np.float32(1 / _STEPS_PER_DB)


def extract(
    dataset: Dataset | StrPaths,
    recipe: Recipe | StrPath = "field",
    *,
    top_hz: float = 0.0,
    progress: Progress = QUIET,
) -> Corpus:
    """Read every labelled second once. Files that cannot be used are named and left out.

    A file whose sample rate cannot hold `top_hz` is one of those. Otherwise it lowers the bands.
    """
    recipe = find_recipe(recipe)
    if not isinstance(dataset, Dataset):
        dataset = load_labelled(as_paths(dataset))
    usable, skipped = _probe_all(dataset.recordings, top_hz, progress)
    while True:
        corpus = _blank_corpus(usable, skipped, recipe, dataset.classes, progress)
        damaged = {error.path: error for error in _fill(corpus, progress)}
        if not damaged:
            return corpus
        for error in damaged.values():
            progress.note(f"Skipped {error}")
        skipped += damaged.values()
        usable = [(labelled, info) for labelled, info in usable if labelled.path not in damaged]
        # The bands must not stay lowered for the sake of a file that is left out.
        if usable and recipe.front_end_for(min(i.rate for _, i in usable)) == corpus.front_end:
            sound = np.array([labelled.path not in damaged for labelled in corpus.recordings])
            corpus = corpus[sound[corpus.recording]]
            return replace(
                corpus, origins=origins_of(corpus.recordings, corpus.recording, corpus.classes)
            )


def _probe_all(
    recordings: list[Labelled], top_hz: float, progress: Progress
) -> tuple[list[tuple[Labelled, AudioInfo]], list[UnusableAudio]]:
    usable, skipped = [], {}
    probe_once = cache(probe)
    for done, labelled in enumerate(recordings):
        progress.advance("Checking the recordings", done, len(recordings))
        try:
            usable.append((labelled, probe_once(labelled.path, top_hz=top_hz)))
        except UnusableAudio as error:
            if labelled.path not in skipped:
                skipped[labelled.path] = error
                progress.note(f"Skipped {error}")
    return usable, list(skipped.values())


def _blank_corpus(
    usable: list[tuple[Labelled, AudioInfo]],
    skipped: list[UnusableAudio],
    recipe: Recipe,
    classes: Classes,
    progress: Progress,
) -> Corpus:
    if not usable:
        raise InputError(f"None of the labelled recordings can be used. The first is {skipped[0]}")
    slowest, info = min(usable, key=lambda pair: pair[1].rate)
    try:
        front_end = recipe.front_end_for(info.rate)
    except InputError as error:
        raise InputError(f"{slowest.path}: {error}") from None
    if front_end != recipe.front_end:
        progress.note(
            f"The bands end at {front_end.high_hz:.0f} Hz instead of "
            f"{recipe.front_end.high_hz:.0f} Hz, since {slowest.path} is sampled at {info.rate} Hz."
        )
    starts = [
        labelled.span.clip_starts(info) if labelled.span else range(info.seconds)
        for labelled, info in usable
    ]
    recording = np.repeat(np.arange(len(usable)), [len(own) for own in starts])
    clips, frames = len(recording), front_end.frames if recipe.head else 0
    recordings = [labelled for labelled, _ in usable]
    return Corpus(
        recipe=recipe,
        front_end=front_end,
        recordings=recordings,
        recording=recording,
        second=np.array([start for own in starts for start in own], np.float64),
        origins=origins_of(recordings, recording, classes),
        features=np.empty((clips, len(recipe.offered))),
        descriptors=np.empty(clips, DESCRIPTORS),
        bands_q6=np.empty((clips, frames, front_end.bands), np.int16),
        skipped=skipped,
    )


def _fill(corpus: Corpus, progress: Progress) -> list[UnusableAudio]:
    """Decode on several threads, each into rows of its own. Return the damage that was found."""
    extractor = Extractor(corpus.front_end, corpus.recipe.offered)
    rate = corpus.front_end.sample_rate
    # A file is opened once for all its spans, since an MP3 is searched from its start each time.
    runs = [(path, len(list(run))) for path, run in groupby(r.path for r in corpus.recordings)]
    file_of_row = np.repeat(np.arange(len(runs)), [count for _, count in runs])[corpus.recording]
    first_row = np.searchsorted(file_of_row, np.arange(len(runs) + 1))
    stopping = threading.Event()

    def store(rows: Indices, clips: Clips) -> None:
        log_mel = extractor.log_mel(clips)
        corpus.features[rows] = extractor.pool(log_mel)
        follows = np.diff(corpus.second[rows], prepend=np.nan) == 1
        follows &= np.diff(file_of_row[rows], prepend=-1) == 0
        corpus.descriptors[rows] = measure_descriptors(clips, rate, follows)
        if corpus.recipe.head:
            corpus.bands_q6[rows] = np.round(log_mel * _STEPS_PER_DB)

    def blocks(numbers: range, damage: list[UnusableAudio]) -> Iterator[tuple[Indices, Clips]]:
        for number in numbers:
            row = first_row[number]
            starts = corpus.second[row : first_row[number + 1]].tolist()
            try:
                for clips in read_clips(runs[number][0], rate, starts=starts):
                    yield np.arange(row, row + len(clips)), clips
                    row += len(clips)
            except UnusableAudio as error:
                damage.append(error)

    def read(numbers: range) -> tuple[int, list[UnusableAudio]]:
        damage: list[UnusableAudio] = []
        waiting: list[tuple[Indices, Clips]] = []
        for block in blocks(numbers, damage):
            if stopping.is_set():
                break
            waiting.append(block)
            if sum(len(rows) for rows, _ in waiting) >= BLOCK_SECONDS:
                store(*map(np.concatenate, zip(*waiting, strict=True)))
                waiting = []
        if waiting:
            store(*map(np.concatenate, zip(*waiting, strict=True)))
        return first_row[numbers.stop], damage

    # Short files share a task, because a call on one clip costs more than its arithmetic.
    cuts = [*np.unique(file_of_row[::BLOCK_SECONDS]), len(runs)]
    threads = min(joblib.cpu_count(), _MOST_THREADS)
    damaged = []
    progress.advance("Reading the audio", 0, len(corpus.recording))
    with threadpool_limits(1), ThreadPoolExecutor(threads) as pool:
        try:
            for done, damage in pool.map(read, (range(*ends) for ends in pairwise(cuts))):
                damaged += damage
                progress.advance("Reading the audio", done, len(corpus.recording))
        finally:
            # After Ctrl-C, a thread that is still inside the FFT when Python exits aborts it.
            stopping.set()
            pool.shutdown(cancel_futures=True)
    return damaged
