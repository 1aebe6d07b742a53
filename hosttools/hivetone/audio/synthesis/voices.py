"""The voices of insects that pass, circle or hover."""

import numpy as np
import scipy.fft
from numpy.typing import NDArray

from hivetone.audio.synthesis.sound import (
    CONTROL_STEP,
    RATE,
    Sound,
    Tone,
    amplitude,
    harmonic_orders,
    harmonic_tone,
    log_uniform,
    noise,
    normalised,
    resonances_db,
    wander,
)


def _time() -> Sound:
    return np.linspace(-0.5, 0.5, RATE // CONTROL_STEP, dtype=np.float32)


def _timbre_db(rng: np.random.Generator, pitch_hz: float) -> NDArray[np.float64]:
    orders = harmonic_orders(pitch_hz)
    levels_db = -rng.uniform(6, 32) * np.log10(orders)
    levels_db += rng.normal(0, rng.uniform(1, 6), len(orders))
    levels_db[0] -= max(0, rng.uniform(-15, 20))
    if rng.random() < 0.25:
        levels_db -= 5 * np.maximum(orders - rng.integers(3, 8), 0)
    return levels_db


def flight(rng: np.random.Generator, pitch_hz: float) -> Tone:
    """Return an insect that steers and changes speed."""
    bend = log_uniform(rng, 0.003, 0.03) * wander(rng, log_uniform(rng, 1, 7))[0]
    bend += log_uniform(rng, 0.001, 0.012) * wander(rng, 40)[0]
    bend += rng.laplace(0, 0.035) * _time()
    # The Doppler shift of a few metres a second.
    bend -= rng.uniform(0, 0.02) * np.tanh(_time() / rng.uniform(0.05, 0.3))
    tone = harmonic_tone(rng, pitch_hz * np.exp(bend), _timbre_db(rng, pitch_hz), rng.uniform(0, 4))
    rush = amplitude(rng.uniform(-45, -5)) * noise(rng)
    return Tone(normalised(tone.samples + rush), tone.pitch_hz)


def circling(rng: np.random.Generator, pitch_hz: float) -> Tone:
    """Return an insect that stays near. Its pitch wavers more quickly than an engine's."""
    turning = wander(rng, rng.uniform(3, 9), 2)
    bend = rng.uniform(0.015, 0.05) * turning[0]
    tone = harmonic_tone(rng, pitch_hz * np.exp(bend), _timbre_db(rng, pitch_hz), rng.uniform(1, 4))
    nearness = np.repeat(10 ** (rng.uniform(1.5, 5) * turning[1] / 20), CONTROL_STEP)
    rush = amplitude(rng.uniform(-30, -6)) * noise(rng)
    return Tone(normalised((tone.samples + rush) * nearness), tone.pitch_hz)


def coloured(rng: np.random.Generator, tone: Tone) -> Tone:
    """Return a recorded flight with another timbre, so that a few insects stand for many."""
    hz = np.arange(RATE // 2 + 1.0)
    levels_db = resonances_db(rng, hz, rng.uniform(0, 5))
    levels_db += rng.triangular(-8, 0, 16) * np.log10(1 + hz / 200)
    samples = scipy.fft.irfft(scipy.fft.rfft(tone.samples) * 10 ** (levels_db / 20))
    step = rng.choice([-1, 1])
    return Tone(normalised(samples[::step]), tone.pitch_hz[::step])


def hovering(rng: np.random.Generator, pitch_hz: float) -> Tone:
    """Return an insect that holds its place, in the air or on the board.

    Both strokes of its wings push air, so the second harmonic is mostly the loudest.
    """
    bend = log_uniform(rng, 0.003, 0.025) * wander(rng, log_uniform(rng, 0.7, 5))[0]
    bend += log_uniform(rng, 0.002, 0.015) * wander(rng, 30)[0]
    orders = harmonic_orders(pitch_hz)
    levels_db = -rng.uniform(14, 75) * np.log10(np.maximum(orders / 2, 1))
    levels_db += rng.normal(0, rng.uniform(1, 4), len(orders))
    levels_db += resonances_db(rng, orders * pitch_hz, rng.uniform(0, 5))
    levels_db[0] -= rng.uniform(-4, 25)
    levels_db[1] += rng.uniform(0, 5)
    return harmonic_tone(rng, pitch_hz * np.exp(bend), levels_db, rng.uniform(1, 4))
