"""What hivetone's synthesiser builds from: random curves, harmonic tones and noise.

Every sound has an RMS of 1. Its traits are drawn from ranges wider than any one insect or machine
shows, so that what is learned from them is no single timbre.
"""

from dataclasses import dataclass

import numpy as np
import scipy.fft
from numpy.typing import NDArray

Sound = NDArray[np.float32]

RATE = 8000
"""Holds every harmonic that the wingbeat profile reads."""

_TOP_HZ = 3700
CONTROL_STEP = 16
"""Samples between the points of a curve of pitch or loudness."""


@dataclass(frozen=True)
class Tone:
    """One second of a harmonic sound."""

    samples: Sound
    pitch_hz: Sound
    """At each sample."""


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())


def amplitude(decibels: float) -> float:
    return float(10 ** (decibels / 20))


def normalised(samples: NDArray[np.floating]) -> Sound:
    return np.asarray(samples / (np.sqrt(np.mean(np.square(samples))) + 1e-12), np.float32)


def wander(rng: np.random.Generator, corner_hz: float, curves: int = 1) -> Sound:
    """Return random curves of about unit size, which change little faster than `corner_hz`."""
    points = RATE // CONTROL_STEP
    weights = 1 / (1 + (np.arange(points + 1) / 2 / corner_hz) ** 2)
    weights *= points / np.sqrt(np.sum(weights**2))
    spectrum = rng.standard_normal((curves, points + 1, 2)).view(complex)[..., 0] * weights
    return np.asarray(scipy.fft.irfft(spectrum)[:, :points], np.float32)


def resonances_db(rng: np.random.Generator, hz: NDArray[np.floating], size_db: float) -> Sound:
    """Return a random smooth response, such as a hive's front or a housing gives."""
    knots = np.geomspace(40, 4000, rng.integers(5, 22))
    return np.interp(np.log(hz + 1), np.log(knots), rng.normal(0, size_db, len(knots))).astype(
        np.float32
    )


def harmonic_tone(
    rng: np.random.Generator, pitch_hz: Sound, levels_db: NDArray[np.floating], flutter_db: float
) -> Tone:
    """Sound a curve of pitch. Each harmonic flutters by itself, as echoes come and go.

    `levels_db` holds one level for each harmonic, or a curve for each.
    """
    orders = np.arange(1, len(levels_db) + 1, dtype=np.float32)[:, None]
    flutter = flutter_db * wander(rng, log_uniform(rng, 1, 8), len(orders))
    curves_db = levels_db.reshape(len(orders), -1) + flutter
    gains = np.exp(curves_db * (np.log(10) / 20)).astype(np.float32)
    gains *= orders * pitch_hz < _TOP_HZ
    each_sample = np.repeat(pitch_hz, CONTROL_STEP)
    turns = (np.cumsum(each_sample, dtype=np.float64) / RATE % 1).astype(np.float32)
    waves = np.sin(np.float32(2 * np.pi) * (orders * turns + rng.random(orders.shape, np.float32)))
    samples = np.einsum("hp,hps->ps", gains, waves.reshape(len(orders), -1, CONTROL_STEP))
    return Tone(normalised(samples.ravel()), each_sample)


def harmonic_orders(pitch_hz: float, most: int = 18) -> NDArray[np.float64]:
    return np.arange(1.0, max(2, min(most, int(_TOP_HZ / pitch_hz))) + 1)


def noise(rng: np.random.Generator, seconds: int = 1) -> Sound:
    """Return steady noise of a random colour."""
    hz = np.arange(seconds * RATE // 2 + 1) / seconds
    levels_db = -rng.uniform(0, 36) * np.log10(1 + hz / log_uniform(rng, 100, 900))
    # A housing muffles what comes from afar.
    levels_db -= max(0, rng.uniform(-20, 25)) * np.log10(
        1 + (hz / log_uniform(rng, 400, 1600)) ** 2
    )
    levels_db += resonances_db(rng, hz, rng.uniform(0, 5))
    gains = 10 ** (levels_db / 20) / (1 + (log_uniform(rng, 60, 220) / (hz + 1)) ** 3)
    return normalised(
        scipy.fft.irfft(rng.standard_normal((len(hz), 2)).view(complex)[:, 0] * gains)
    )
