"""Features for many clips on one core, beside librosa given batches."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import cv2
import librosa
import numpy as np
from librosa.filters import get_window, mel
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from benchmarks.support import real_audio
from hivetone.audio.finding import find_audio
from hivetone.audio.reading import read_clips
from hivetone.model.definition import DELTA_FRAMES, Feature, FrontEnd
from hivetone.model.frontend import Extractor
from hivetone.model.wingbeat import has_wingbeat
from hivetone.training.recipes import RECIPES

CLIPS = 512
BATCHES = (8, 16, 32, 64, 128)
ROUNDS = 7

Array = NDArray[Any]


class Librosa:
    """The same features from librosa at its fastest, which skips our floors.

    The filters and a window of the clips' own precision are made once, which `melspectrogram` would
    not do, and the DCT comes after the pooling.
    """

    def __init__(self, front_end: FrontEnd, features: Sequence[Feature], dtype: type) -> None:
        self._front_end = front_end
        self._window = get_window("hann", front_end.frame_length).astype(dtype)
        self._filters = mel(
            sr=front_end.sample_rate,
            n_fft=front_end.frame_length,
            n_mels=front_end.bands,
            fmin=front_end.low_hz,
            fmax=front_end.high_hz,
            htk=True,
            norm=None,
            dtype=dtype,
        )
        self._poolings = list(dict.fromkeys(feature.pooling for feature in features))
        self._rows = [feature.coefficient for feature in features]
        self._columns = [self._poolings.index(feature.pooling) for feature in features]

    def log_mel(self, clips: Array) -> Array:
        spectrum = librosa.stft(
            clips,
            n_fft=self._front_end.frame_length,
            hop_length=self._front_end.hop,
            window=self._window,
            center=False,
        )
        power = self._filters @ np.abs(spectrum) ** 2
        return np.asarray(librosa.power_to_db(power, amin=1e-30, top_db=None))

    def __call__(self, clips: Array) -> Array:
        bands = self.log_mel(clips)
        pooled = np.stack([self._pool(bands, pooling) for pooling in self._poolings], axis=2)
        mfcc = librosa.feature.mfcc(S=pooled, n_mfcc=self._front_end.bands)
        return np.asarray(mfcc[:, self._rows, self._columns])

    @staticmethod
    def _pool(bands: Array, pooling: str) -> Any:
        if pooling in ("mean", "max"):
            return getattr(bands, pooling)(axis=2)
        order, edge = (1 if pooling == "delta" else 2), DELTA_FRAMES // 2
        deltas = librosa.feature.delta(bands, width=DELTA_FRAMES, order=order, mode="nearest")
        return deltas[..., edge:-edge].mean(axis=2)


def in_batches(extract: Callable[[Array], Array], clips: Array, size: int) -> Array:
    return np.concatenate([extract(clips[at : at + size]) for at in range(0, len(clips), size)])


def least_cpu_s(jobs: Sequence[Callable[[], object]]) -> list[float]:
    """Run the jobs in turn, so that all meet the same noise."""
    times = np.empty((ROUNDS, len(jobs)))
    for round_, index in np.ndindex(ROUNDS, len(jobs)):
        started = time.process_time()
        jobs[index]()
        times[round_, index] = time.process_time() - started
    return list(times.min(axis=0))


def main() -> None:
    cv2.setNumThreads(1)
    paths = find_audio([real_audio() / "hive-entrance"])
    for recipe in RECIPES.values():
        rate = recipe.front_end.sample_rate
        recorded = np.concatenate([block for path in paths for block in read_clips(path, rate)])
        clips = np.resize(recorded, (CLIPS, rate))
        mfcc = [feature for feature in recipe.offered if isinstance(feature, Feature)]
        ours = Extractor(recipe.front_end, mfcc)
        theirs = Librosa(recipe.front_end, mfcc, np.float32)
        jobs = [partial(in_batches, theirs, clips, size) for size in BATCHES]
        with threadpool_limits(1):
            ours_s, *theirs_s = least_cpu_s([partial(ours, clips), *jobs])
        best_s, batch = min(zip(theirs_s, BATCHES, strict=True))
        print(
            f"{recipe.name}: {ours_s / CLIPS * 1e6:.0f} us a clip; librosa in batches of {batch}: "
            f"{best_s / CLIPS * 1e6:.0f} us, {best_s / ours_s:.2f} times ours"
        )
        if has_wingbeat(recipe.front_end):
            with threadpool_limits(1):
                (both_s,) = least_cpu_s([partial(ours.analyse, clips, profiles=True)])
            print(f"  bands and wingbeat profile together: {both_s / CLIPS * 1e6:.0f} us a clip")


if __name__ == "__main__":
    main()
