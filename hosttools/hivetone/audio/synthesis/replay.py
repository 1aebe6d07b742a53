"""Stretches of a real insect's flight, played slower so that they have a chosen pitch."""

import itertools
from dataclasses import dataclass

import numpy as np
import scipy.ndimage
import soxr
from numpy.typing import ArrayLike, NDArray

from hivetone.audio.synthesis.sound import RATE, Sound, Tone, normalised

_PITCHES_HZ = np.geomspace(280, 760, 250)
"""Where mosquitoes beat their wings."""
_FRAME, _HOP, _PADDED = 320, 80, 2048
_HARMONICS = np.arange(1, 5)
_LARGEST_BEND = 0.06
_STRETCH_FRAMES = 26
_LARGEST_DEPARTURE = 0.25


@dataclass(frozen=True)
class Stretch:
    samples: Sound
    pitch_hz: Sound
    """At each sample."""


@dataclass(frozen=True)
class Clarity:
    """How well a flight must be heard."""

    contrast_db: float
    """Of its harmonics over the spectrum between them."""
    followed: float
    """The share of the time in which its pitch can be followed."""


CLEAR, FAINT = Clarity(9, 0.75), Clarity(6, 0.6)


def find_stretches(samples: Sound, least: Clarity = CLEAR) -> list[Stretch]:
    """Return the quarter seconds in which one mosquito is heard. They may overlap."""
    frames = np.lib.stride_tricks.sliding_window_view(samples, _FRAME)[::_HOP]
    power = np.abs(np.fft.rfft(frames * np.hanning(_FRAME), _PADDED)) ** 2
    level_db = 10 * np.log10(scipy.ndimage.uniform_filter1d(power, 3, axis=0).clip(1e-14))

    def comb(orders: ArrayLike) -> NDArray[np.float64]:
        bins = np.rint(np.outer(_PITCHES_HZ, np.asarray(orders)) * _PADDED / RATE).astype(int)
        return np.asarray(level_db[:, bins])

    contrast = comb(_HARMONICS) - (comb(_HARMONICS - 0.4) + comb(_HARMONICS + 0.4)) / 2
    # Odd and even harmonics must both stand out, or the pitch could be an octave off.
    score = contrast.mean(axis=2) - np.abs(contrast @ (-1.0) ** _HARMONICS) / 8
    pitch_hz, clarity = _PITCHES_HZ[score.argmax(axis=1)], score.max(axis=1)
    stretches = []
    for first in range(0, len(frames) - _STRETCH_FRAMES, _STRETCH_FRAMES // 2):
        span = slice(first, first + _STRETCH_FRAMES)
        usual_hz = np.median(pitch_hz[span])
        is_followed = np.abs(np.log(pitch_hz[span] / usual_hz)) < _LARGEST_BEND
        if is_followed.mean() > least.followed and clarity[span].mean() > least.contrast_db:
            start = first * _HOP + (_FRAME - _HOP) // 2
            heard = samples[start : start + _STRETCH_FRAMES * _HOP]
            followed_hz = np.where(is_followed, pitch_hz[span], usual_hz).astype(np.float32)
            stretches.append(Stretch(heard, np.repeat(followed_hz, _HOP)))
    # A stretch far from the rest of its recording was followed an octave off.
    usual = np.log([np.median(stretch.pitch_hz) for stretch in stretches] or [np.float32(1)])
    is_typical = np.abs(usual - np.median(usual)) < _LARGEST_DEPARTURE
    return list(itertools.compress(stretches, is_typical))


def slowed(stretch: Stretch, pitch_hz: float) -> Tone:
    """Return a second with the stretch in its middle, continued by its mirror image if short."""
    factor = float(np.median(stretch.pitch_hz)) / pitch_hz
    samples = soxr.resample(stretch.samples, RATE, RATE * factor)
    pitches = np.interp(
        np.arange(len(samples)) / factor, np.arange(len(stretch.samples)), stretch.pitch_hz
    )
    middle = slice(RATE + (len(samples) - RATE) // 2, 2 * RATE + (len(samples) - RATE) // 2)
    return Tone(
        normalised(np.pad(samples, RATE, "reflect")[middle]),
        (np.pad(pitches, RATE, "reflect")[middle] / factor).astype(np.float32),
    )
