"""One pass over labelled audio, keeping what training needs of each clip but not its samples."""

import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache, cached_property
from itertools import groupby, pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import joblib
import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from hivetone import defaults
from hivetone.audio.reading import BLOCK_SECONDS, AudioInfo, Clips, UnusableAudio, probe, read_clips
from hivetone.audio.splits import Indices, Origins
from hivetone.audio.start_times import read_starts
from hivetone.classifying.worker_pitch import check_worker_hz, pitches_of
from hivetone.dataset.groups import origins_of
from hivetone.dataset.labels import Dataset, Labelled, load_labelled
from hivetone.errors import InputError
from hivetone.evaluation.descriptors import DESCRIPTORS, Descriptors, measure_descriptors
from hivetone.model.classes import OTHER, WORKER, Classes
from hivetone.model.definition import WINGBEAT_OUTPUTS, FrontEnd
from hivetone.model.file import Model
from hivetone.model.frontend import Extractor, Floats
from hivetone.model.pitch import USUAL_WORKER_HZ, evidence, wingbeat_features, worker_pitch
from hivetone.model.wingbeat import PITCHES, PITCHES_HZ
from hivetone.paths import StrPath, StrPaths, as_paths
from hivetone.progress import QUIET, Progress
from hivetone.training.recipe_files import find_recipe
from hivetone.training.recipes import Recipe

if TYPE_CHECKING:
    import polars as pl

_STEPS_PER_DB = 64
_MOST_THREADS = 8
_SECONDS_FOR_OWN_PITCH = 60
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
    mfcc: NDArray[np.float64]
    """All that the recipe offers."""
    profiles: NDArray[np.float32]
    """Wingbeat profiles, shaped (clips, outputs, pitches); empty unless the recipe reads them."""
    descriptors: Descriptors
    bands_q6: NDArray[np.int16]
    """Band energies, shaped (clips, frames, bands); no frames unless the recipe mixes clips."""
    skipped: list[UnusableAudio]
    worker_hz: float | None = None
    """The workers' pitch, where it is given and not measured."""

    def __len__(self) -> int:
        return len(self.second)

    def __getitem__(self, rows: Any) -> Self:
        # scikit-learn asks for `corpus[rows, ...]`.
        rows = rows[0] if isinstance(rows, tuple) and rows[1:] == (...,) else rows
        arrays = ("recording", "second", "origins", "mfcc", "profiles", "descriptors", "bands_q6")
        return replace(self, **{name: getattr(self, name)[rows] for name in arrays})

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.features, dtype, copy=copy)

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self), len(self.recipe.inputs)

    @cached_property
    def features(self) -> NDArray[np.float64]:
        """The MFCC, and then the wingbeat features around the pitch of these workers."""
        rows = np.arange(len(self))
        return self.inputs(rows, self.worker_pitches(rows)[1])

    def inputs(self, rows: Indices, pitches_hz: Floats) -> NDArray[np.float64]:
        """Return all offered features of some rows, given the workers' pitch for every row."""
        if not self.recipe.wingbeat:
            return self.mfcc[rows]
        wingbeat = wingbeat_features(self.profiles[rows], self.recipe.wingbeat, pitches_hz[rows])
        return np.hstack([self.mfcc[rows], wingbeat])

    def inputs_of(self, model: Model, rows: Indices) -> NDArray[np.float64]:
        """Return a model's inputs for some rows, at the pitch that `classify` would measure."""
        pitches_hz = np.full(len(self), self.worker_hz or model.worker_hz)
        if model.uses_wingbeat and not self.worker_hz:
            # At a hive the workers are most of the flights. A file of drones alone would be taken
            # for workers, so it gets the pitch of the rest.
            mixed = np.isin(self.labels, (WORKER, OTHER))
            files = {path: own for path, own in self._rows_by_file.items() if mixed[own].any()}
            files = files if WORKER in self.labels else self._rows_by_file
            heard = ((path, self._starts[path], self.profiles[own]) for path, own in files.items())
            measured, known = pitches_of(model, heard), np.concatenate(list(files.values()))
            if (workers := self.labels[known] == WORKER).any():
                pitches_hz[:] = np.median(measured[workers])
            pitches_hz[known] = measured
        columns = [self.recipe.inputs.index(feature) for feature in model.features]
        return self.inputs(rows, pitches_hz)[:, columns]

    def worker_pitches(self, rows: Indices) -> tuple[float, NDArray[np.float64]]:
        """Return the pitch of the workers among `rows`, and for every clip that of its own file.

        The weather moves the pitch, but only a file with a minute of workers can show that.
        """
        if self.worker_hz or not self.recipe.wingbeat:
            hive_hz = self.worker_hz or USUAL_WORKER_HZ
            return hive_hz, np.full(len(self), hive_hz)
        workers = np.isin(np.arange(len(self)), rows) & (self.labels == WORKER)
        hive_hz = round(worker_pitch(evidence(self.profiles[workers])) or USUAL_WORKER_HZ, 1)
        pitches_hz = np.full(len(self), hive_hz)
        for own in self._rows_by_file.values():
            if len(heard := own[workers[own]]) >= _SECONDS_FOR_OWN_PITCH:
                pitches_hz[own] = worker_pitch(evidence(self.profiles[heard]), hive_hz) or hive_hz
        return hive_hz, pitches_hz

    @cached_property
    def _rows_by_file(self) -> dict[Path, Indices]:
        order = np.argsort(self.origins.file, kind="stable")
        files, firsts = np.unique(self.origins.file[order], return_index=True)
        paths = (self.origins.files[file] for file in files)
        return dict(zip(paths, np.split(order, firsts[1:]), strict=True))

    @cached_property
    def _starts(self) -> dict[Path, datetime | None]:
        return read_starts(list(self._rows_by_file))

    def relabelled(self, labels: Indices) -> Self:
        return replace(self, origins=replace(self.origins, labels=labels))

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
        return [f"mfcc_{each.pooling}_{each.coefficient}" for each in self.recipe.offered] + [
            f"wingbeat_{each.output}_{each.step:+}"
            if each.centred
            else f"wingbeat_{each.output}_{PITCHES_HZ[each.step]:.0f}_hz"
            for each in self.recipe.wingbeat
        ]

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
    recipe: Recipe | StrPath = defaults.RECIPE,
    *,
    worker_hz: float | None = None,
    top_hz: float = 0.0,
    progress: Progress = QUIET,
) -> Corpus:
    """Read every labelled second once. Files that cannot be used are named and left out.

    A file whose sample rate cannot hold `top_hz` is one of those. Otherwise it lowers the bands.
    """
    recipe = find_recipe(recipe)
    check_worker_hz(worker_hz)
    if not isinstance(dataset, Dataset):
        dataset = load_labelled(as_paths(dataset))
    usable, skipped = _probe_all(dataset.recordings, top_hz, progress)
    while True:
        corpus = _blank_corpus(usable, skipped, recipe, dataset.classes, progress)
        corpus = replace(corpus, worker_hz=worker_hz)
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
        mfcc=np.empty((clips, len(recipe.offered))),
        profiles=np.empty(
            (clips, len(WINGBEAT_OUTPUTS), PITCHES if recipe.wingbeat else 0), np.float32
        ),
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
        analysis = extractor.analyse(clips, profiles=bool(corpus.recipe.wingbeat))
        log_mel = analysis.log_mel
        corpus.mfcc[rows] = extractor.pool(log_mel)
        if analysis.profiles is not None:
            corpus.profiles[rows] = analysis.profiles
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
