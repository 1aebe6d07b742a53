"""Hivetone's synthesiser: wingbeats, and the sounds that could be taken for them.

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
_CONTROL_STEP = 16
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


def _wander(rng: np.random.Generator, corner_hz: float, curves: int = 1) -> Sound:
    """Return random curves of about unit size, which change little faster than `corner_hz`."""
    points = RATE // _CONTROL_STEP
    weights = 1 / (1 + (np.arange(points + 1) / 2 / corner_hz) ** 2)
    weights *= points / np.sqrt(np.sum(weights**2))
    spectrum = rng.standard_normal((curves, points + 1, 2)).view(complex)[..., 0] * weights
    return np.asarray(scipy.fft.irfft(spectrum)[:, :points], np.float32)


def _resonances_db(rng: np.random.Generator, hz: NDArray[np.floating], size_db: float) -> Sound:
    """Return a random smooth response, such as a hive's front or a housing gives."""
    knots = np.geomspace(40, 4000, rng.integers(5, 22))
    return np.interp(np.log(hz + 1), np.log(knots), rng.normal(0, size_db, len(knots))).astype(
        np.float32
    )


def _harmonics(
    rng: np.random.Generator, pitch_hz: Sound, levels_db: NDArray[np.floating], flutter_db: float
) -> Tone:
    """Sound a curve of pitch. Each harmonic flutters by itself, as echoes come and go."""
    orders = np.arange(1, len(levels_db) + 1, dtype=np.float32)[:, None]
    flutter = flutter_db * _wander(rng, log_uniform(rng, 1, 8), len(orders))
    gains = np.exp((levels_db[:, None] + flutter) * (np.log(10) / 20)).astype(np.float32)
    gains *= orders * pitch_hz < _TOP_HZ
    each_sample = np.repeat(pitch_hz, _CONTROL_STEP)
    turns = (np.cumsum(each_sample, dtype=np.float64) / RATE % 1).astype(np.float32)
    waves = np.sin(np.float32(2 * np.pi) * (orders * turns + rng.random(orders.shape, np.float32)))
    samples = np.einsum("hp,hps->ps", gains, waves.reshape(len(orders), -1, _CONTROL_STEP))
    return Tone(normalised(samples.ravel()), each_sample)


def _orders(pitch_hz: float, most: int = 18) -> NDArray[np.float64]:
    return np.arange(1.0, max(2, min(most, int(_TOP_HZ / pitch_hz))) + 1)


def _time() -> Sound:
    return np.linspace(-0.5, 0.5, RATE // _CONTROL_STEP, dtype=np.float32)


def flight(rng: np.random.Generator, pitch_hz: float) -> Tone:
    """Return an insect that steers and changes speed."""
    bend = log_uniform(rng, 0.003, 0.03) * _wander(rng, log_uniform(rng, 1, 7))[0]
    bend += log_uniform(rng, 0.001, 0.012) * _wander(rng, 40)[0]
    bend += rng.laplace(0, 0.035) * _time()
    # The Doppler shift of a few metres a second.
    bend -= rng.uniform(0, 0.02) * np.tanh(_time() / rng.uniform(0.05, 0.3))
    orders = _orders(pitch_hz)
    levels_db = -rng.uniform(6, 32) * np.log10(orders)
    levels_db += rng.normal(0, rng.uniform(1, 6), len(orders))
    levels_db[0] -= max(0, rng.uniform(-15, 20))
    if rng.random() < 0.25:
        levels_db -= 5 * np.maximum(orders - rng.integers(3, 8), 0)
    tone = _harmonics(rng, pitch_hz * np.exp(bend), levels_db, rng.uniform(0, 4))
    rush = amplitude(rng.uniform(-45, -5)) * noise(rng)
    return Tone(normalised(tone.samples + rush), tone.pitch_hz)


def coloured(rng: np.random.Generator, tone: Tone) -> Tone:
    """Return a recorded flight with another timbre, so that a few insects stand for many."""
    hz = np.arange(RATE // 2 + 1.0)
    levels_db = _resonances_db(rng, hz, rng.uniform(0, 5))
    levels_db += rng.triangular(-8, 0, 16) * np.log10(1 + hz / 200)
    samples = scipy.fft.irfft(scipy.fft.rfft(tone.samples) * 10 ** (levels_db / 20))
    step = rng.choice([-1, 1])
    return Tone(normalised(samples[::step]), tone.pitch_hz[::step])


def hovering(rng: np.random.Generator, pitch_hz: float) -> Tone:
    """Return an insect that holds its place, in the air or on the board.

    Both strokes of its wings push air, so the second harmonic is mostly the loudest.
    """
    bend = log_uniform(rng, 0.003, 0.025) * _wander(rng, log_uniform(rng, 0.7, 5))[0]
    bend += log_uniform(rng, 0.002, 0.015) * _wander(rng, 30)[0]
    orders = _orders(pitch_hz)
    levels_db = -rng.uniform(14, 75) * np.log10(np.maximum(orders / 2, 1))
    levels_db += rng.normal(0, rng.uniform(1, 4), len(orders))
    levels_db += _resonances_db(rng, orders * pitch_hz, rng.uniform(0, 5))
    levels_db[0] -= rng.uniform(-4, 25)
    levels_db[1] += rng.uniform(0, 5)
    return _harmonics(rng, pitch_hz * np.exp(bend), levels_db, rng.uniform(1, 4))


def machine(rng: np.random.Generator) -> Sound:
    """Return mains hum, an engine or a whine."""
    kind = rng.random()
    if kind < 0.35:
        pitch_hz, drift = rng.choice([50, 60, 100, 120]) * rng.uniform(0.997, 1.003), 0.0
    elif kind < 0.8:
        pitch_hz, drift = log_uniform(rng, 25, 220), log_uniform(rng, 0.0003, 0.004)
    else:
        pitch_hz, drift = log_uniform(rng, 150, 1500), log_uniform(rng, 0.0003, 0.003)
    orders = _orders(pitch_hz, int(log_uniform(rng, 3, 60)))
    levels_db = -rng.uniform(0, 25) * np.log10(orders)
    levels_db += rng.normal(0, rng.uniform(2, 9), len(orders))
    levels_db += rng.choice([-20, 0, 0, 0, 20]) * (orders % 2 - 0.5)
    bend = drift * _wander(rng, 1)[0]
    return _harmonics(rng, pitch_hz * np.exp(bend), levels_db, 500 * drift * rng.random()).samples


def call(rng: np.random.Generator) -> Sound:
    """Return syllables of a person or an animal, or the nearly pure notes of a bird."""
    is_bird = rng.random() < 0.35
    pitch_hz = log_uniform(rng, 380, 1800) if is_bird else log_uniform(rng, 85, 600)
    bend = rng.uniform(0.01 if is_bird else 0.05, 0.16) * _wander(rng, log_uniform(rng, 1, 4))[0]
    orders = _orders(pitch_hz, 36)
    levels_db = -rng.uniform(*((40, 90) if is_bird else (10, 25))) * np.log10(orders)
    if not is_bird:
        for low_hz, high_hz in ((300, 850), (900, 2200), (2300, 3200)):
            away = (orders * pitch_hz - rng.uniform(low_hz, high_hz)) / rng.uniform(70, 200)
            levels_db += rng.uniform(12, 25) / (1 + away**2)
    samples = _harmonics(rng, pitch_hz * np.exp(bend), levels_db, 2).samples
    syllables = np.clip(4 * _wander(rng, rng.uniform(2, 5))[0] + rng.uniform(0, 2), 0, 1)
    return normalised(samples * np.repeat(syllables, _CONTROL_STEP))


def noise(rng: np.random.Generator, seconds: int = 1) -> Sound:
    """Return steady noise of a random colour."""
    hz = np.arange(seconds * RATE // 2 + 1) / seconds
    levels_db = -rng.uniform(0, 36) * np.log10(1 + hz / log_uniform(rng, 100, 900))
    # A housing muffles what comes from afar.
    levels_db -= max(0, rng.uniform(-20, 25)) * np.log10(
        1 + (hz / log_uniform(rng, 400, 1600)) ** 2
    )
    levels_db += _resonances_db(rng, hz, rng.uniform(0, 5))
    gains = 10 ** (levels_db / 20) / (1 + (log_uniform(rng, 60, 220) / (hz + 1)) ** 3)
    return normalised(
        scipy.fft.irfft(rng.standard_normal((len(hz), 2)).view(complex)[:, 0] * gains)
    )


def knocks(rng: np.random.Generator) -> Sound:
    """Return raindrops, or bees that land on the housing, each ringing briefly."""
    strikes = np.zeros(RATE)
    count = int(log_uniform(rng, 1, 30))
    strikes[rng.integers(RATE, size=count)] = rng.lognormal(0, 1, count)
    time = np.arange(RATE) / RATE
    ring = noise(rng) * np.exp(-time / log_uniform(rng, 0.002, 0.04))
    for _ in range(rng.integers(3)):
        mode = np.sin(2 * np.pi * log_uniform(rng, 100, 1500) * time)
        ring += rng.random() * mode * np.exp(-time / log_uniform(rng, 0.005, 0.08))
    return normalised(scipy.fft.irfft(scipy.fft.rfft(strikes) * scipy.fft.rfft(ring)))


def thumps(rng: np.random.Generator) -> Sound:
    """Return blows, scrapes or gusts on a hive, which booms at about a wingbeat's pitch."""
    time = np.arange(RATE) / RATE
    force = np.zeros(RATE)
    for start_s in rng.random(int(log_uniform(rng, 1, 6))):
        since = (time - start_s) % 1 / log_uniform(rng, 0.001, 0.08)
        force += rng.lognormal(0, 0.8) * np.exp(-since) * since ** rng.integers(3)
    hz = np.arange(RATE // 2 + 1)
    response = amplitude(rng.uniform(-30, 6)) / (1 + (hz / log_uniform(rng, 200, 1500)) ** 2) + 0j
    for rank in range(rng.integers(1, 5)):
        tuning = hz / log_uniform(rng, 90, 600 if rank else 330)
        sharpness = log_uniform(rng, 2, 20)
        response += rng.random() ** rank * tuning / (tuning + 1j * sharpness * (tuning**2 - 1))
    response /= 1 + (hz / log_uniform(rng, 300, 4000)) ** 3
    return normalised(scipy.fft.irfft(scipy.fft.rfft(force * rng.standard_normal(RATE)) * response))


def housing(rng: np.random.Generator) -> Sound:
    """Return a box's gain at each Hz. Its resonances can make any noise look like harmonics."""
    hz = np.arange(RATE // 2 + 1, dtype=np.float32)
    levels_db = np.zeros_like(hz)
    for _ in range(rng.integers(12)):
        away = (hz / log_uniform(rng, 120, 2000) - 1) * log_uniform(rng, 5, 25)
        levels_db += rng.normal(1, 4) / (1 + away**2)
    return np.asarray(10 ** (levels_db / 20), np.float32)


def gusts(rng: np.random.Generator) -> Sound:
    """Return a gain for each sample, which makes a steady background swell and fade."""
    levels_db = log_uniform(rng, 0.3, 4) * _wander(rng, log_uniform(rng, 0.5, 8))[0]
    return normalised(np.repeat(10 ** (levels_db / 20), _CONTROL_STEP))
