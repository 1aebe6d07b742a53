"""Samples to features in floating point, straight from the definition."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Self

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike, NDArray

from hivetone.model import wingbeat
from hivetone.model.definition import (
    ABSOLUTE_FLOOR_DB,
    RELATIVE_FLOOR_DB,
    AnyFeature,
    Feature,
    FrontEnd,
    WingbeatFeature,
)
from hivetone.model.file import Model
from hivetone.model.pitch import USUAL_WORKER_HZ, wingbeat_features
from hivetone.model.wingbeat import Floats as Floats

# Samples in a block of clips whose frames and spectra still fit the processor's cache.
_BLOCK_SAMPLES = 6 << 16
_PROFILE_CLIPS = 8
_GROUP_BANDS = 8


@dataclass(frozen=True)
class Analysis:
    """All that the features are made from. None of it depends on the workers' pitch."""

    log_mel: Floats
    """(clips, frames, bands), in dB."""
    profiles: Floats | None
    """(clips, outputs, pitches), where they were asked for."""


class Extractor:
    """Computes features at the precision of its input: float32 for speed, float64 as an oracle."""

    def __init__(
        self,
        front_end: FrontEnd,
        features: Sequence[AnyFeature],
        worker_hz: float = USUAL_WORKER_HZ,
    ) -> None:
        self.front_end = front_end
        self._worker_hz = worker_hz
        self._window = front_end.window()
        self._filter_groups = list(_filter_groups(front_end.mel_filters()))
        mfcc = {at: each for at, each in enumerate(features) if isinstance(each, Feature)}
        self._wingbeat_features = {
            at: each for at, each in enumerate(features) if isinstance(each, WingbeatFeature)
        }
        poolings = list(dict.fromkeys(feature.pooling for feature in mfcc.values())) or ["mean"]
        self._frame_weights = [
            None if pooling == "max" else front_end.frame_weights(pooling) for pooling in poolings
        ]
        dct = front_end.dct_rows()
        projection = np.zeros((len(poolings), front_end.bands, len(features)))
        for column, feature in mfcc.items():
            projection[poolings.index(feature.pooling), :, column] = dct[feature.coefficient]
        self._projection = projection.reshape(len(poolings) * front_end.bands, len(features))

    @classmethod
    def of(cls, model: Model) -> Self:
        return cls(model.front_end, model.features, model.worker_hz)

    def __call__(self, clips: Floats, worker_hz: ArrayLike | None = None) -> NDArray[np.float64]:
        """Return (clips, features) for seconds of audio shaped (clips, sample_rate)."""
        analysis = self.analyse(clips)
        return self.pool(analysis.log_mel, analysis.profiles, worker_hz)

    def analyse(self, clips: Floats, *, profiles: bool = False) -> Analysis:
        """The profiles come with `profiles`, which needs `has_wingbeat`, or if a feature asks."""
        if not (profiles or self._wingbeat_features):
            return Analysis(self.log_mel(clips), None)
        log_mel, spectra_db = self.log_mel_and_spectra(clips)
        network = wingbeat.wingbeat_network()
        found = np.empty((len(clips), network.output.outputs, wingbeat.PITCHES), clips.dtype)
        for first in range(0, len(clips), _PROFILE_CLIPS):
            block = slice(first, first + _PROFILE_CLIPS)
            found[block] = network.profiles(wingbeat.spectral_maps(spectra_db[block]))
        return Analysis(log_mel, found)

    def log_mel(self, clips: Floats) -> Floats:
        """Return band energies in dB, shaped (clips, frames, bands)."""
        return floored_db(self.mel_power(clips))

    def mel_power(self, clips: Floats) -> Floats:
        """Return band energies, with the one floor that depends on the samples."""
        return self._powers(clips, None)[0]

    def log_mel_and_spectra(self, clips: Floats) -> tuple[Floats, Floats]:
        """Return `log_mel`, and the wingbeat profile's spectra in dB: (clips, pairs, bins)."""
        spectra = np.empty((len(clips), wingbeat.PAIRS, len(wingbeat.BINS)), clips.dtype)
        power, swing_floors = self._powers(clips, spectra)
        floors = np.maximum(_floors(power), swing_floors) * 10 ** (wingbeat.FLOOR_RISE_DB / 10)
        return floored_db(power), _db(spectra, np.maximum(floors[:, ::2], floors[:, 1::2]))

    def _powers(self, clips: Floats, spectra: Floats | None) -> tuple[Floats, Floats]:
        """Return the bands and each frame's swing floor. Fill `spectra` from the same FFT."""
        front_end = self.front_end
        frames = sliding_window_view(clips, front_end.frame_length, axis=1)[:, :: front_end.hop]
        window = self._window.astype(clips.dtype)
        groups = [(r, c, weights.astype(clips.dtype)) for r, c, weights in self._filter_groups]
        power = np.empty((len(clips), front_end.frames, front_end.bands), clips.dtype)
        floors = np.empty((len(clips), front_end.frames, 1), clips.dtype)
        step = max(1, _BLOCK_SAMPLES // front_end.sample_rate)
        scratch = np.empty(frames[:step].shape, clips.dtype)
        for first in range(0, len(clips), step):
            block = slice(first, first + step)
            middle, swing = self._middle_and_swing(clips[block])
            # No band holds DC, but a large offset would cost float32 the digits of a quiet sound.
            is_offset = np.abs(middle) > swing
            centred = frames[block] - middle * is_offset if is_offset.any() else frames[block]
            windowed = np.einsum("cfn,n->cfn", centred, window, out=scratch[: len(centred)])
            # OpenCV's FFT is as exact as SciPy's and about three times as fast. It works in place,
            # and leaves [X0, re X1, im X1, re X2, ...] in each row.
            parts = windowed.reshape(-1, len(window))
            cv2.dft(parts, parts, cv2.DFT_ROWS)
            squares = np.square(parts, out=parts)
            bands = power[block].reshape(-1, front_end.bands)
            for rows, columns, weights in groups:
                np.matmul(squares[:, rows], weights, out=bands[:, columns])
            floors[block] = swing**2 * front_end.swing_floor
            np.maximum(power[block], floors[block], out=power[block])
            if spectra is not None:
                used = squares[:, 2 * wingbeat.BINS.start - 1 : 2 * wingbeat.BINS.stop - 1]
                pairs = (used[::2] + used[1::2]).reshape(len(centred), wingbeat.PAIRS, -1)
                np.add(pairs[..., ::2], pairs[..., 1::2], out=spectra[block])
        return power, floors

    def _middle_and_swing(self, clips: Floats) -> tuple[Floats, Floats]:
        """Return the centre and half the width of each frame's range, shaped (clips, frames, 1)."""
        hop, frames = self.front_end.hop, self.front_end.frames
        hops = self.front_end.frame_length // hop
        covered = (frames + hops - 1) * hop

        def of_frames(extreme: np.ufunc) -> Floats:
            of_hops = extreme.reduceat(clips[:, :covered], np.arange(0, covered, hop), axis=1)
            return reduce(extreme, (of_hops[:, at : at + frames, None] for at in range(hops)))

        lowest, highest = of_frames(np.minimum), of_frames(np.maximum)
        return (highest + lowest) / 2, (highest - lowest) / 2

    def pool(
        self, log_mel: Floats, profiles: Floats | None = None, worker_hz: ArrayLike | None = None
    ) -> NDArray[np.float64]:
        """Return (clips, features) for an `Analysis`. `worker_hz` may differ from clip to clip."""
        pooled = [
            log_mel.max(axis=1) if weights is None else weights @ log_mel
            for weights in self._frame_weights
        ]
        features: NDArray[np.float64] = np.concatenate(pooled, axis=1) @ self._projection
        if wanted := self._wingbeat_features:
            if profiles is None:
                raise TypeError("wingbeat features need the profiles of `analyse`")
            pitch = self._worker_hz if worker_hz is None else worker_hz
            features[:, list(wanted)] = wingbeat_features(profiles, list(wanted.values()), pitch)
        return features


def _filter_groups(filters: Floats) -> Iterator[tuple[slice, slice, Floats]]:
    """Cover the filters with small dense matrices: yield their rows, columns and weights.

    Each bin but the first and last has two rows: for its real and its imaginary part.
    """
    matrix = np.repeat(filters.T, 2, axis=0)[1:-1]
    for first in range(0, len(filters), _GROUP_BANDS):
        columns = slice(first, first + _GROUP_BANDS)
        used = np.flatnonzero(matrix[:, columns].any(axis=1))
        rows = slice(used[0], used[-1] + 1)
        yield rows, columns, np.ascontiguousarray(matrix[rows, columns])


def floored_db(mel_power: Floats) -> Floats:
    """Return energies in dB, no lower than the two floors that Python and C share."""
    return _db(mel_power, _floors(mel_power))


def _floors(mel_power: Floats) -> Floats:
    relative = mel_power.max(axis=-1, keepdims=True) * 10 ** (-RELATIVE_FLOOR_DB / 10)
    floors: Floats = np.maximum(relative, 10 ** (ABSOLUTE_FLOOR_DB / 10))
    return floors


def _db(power: Floats, floors: Floats) -> Floats:
    decibels: Floats = np.maximum(power, floors)
    np.log(decibels, out=decibels)
    decibels *= 10 / math.log(10)
    return decibels
