"""The sounds around a hive that could be taken for wingbeats, and what colours them."""

import numpy as np
import scipy.fft

from hivetone.audio.synthesis.sound import (
    CONTROL_STEP,
    RATE,
    Sound,
    amplitude,
    harmonic_orders,
    harmonic_tone,
    log_uniform,
    noise,
    normalised,
    resonances_db,
    wander,
)


def machine(rng: np.random.Generator) -> Sound:
    """Return mains hum, an engine or a whine."""
    kind = rng.random()
    if kind < 0.35:
        pitch_hz, drift = rng.choice([50, 60, 100, 120]) * rng.uniform(0.997, 1.003), 0.0
    elif kind < 0.8:
        pitch_hz, drift = log_uniform(rng, 25, 220), log_uniform(rng, 0.0003, 0.004)
    else:
        pitch_hz, drift = log_uniform(rng, 150, 1500), log_uniform(rng, 0.0003, 0.003)
    orders = harmonic_orders(pitch_hz, int(log_uniform(rng, 3, 60)))
    levels_db = -rng.uniform(0, 25) * np.log10(orders)
    levels_db += rng.normal(0, rng.uniform(2, 9), len(orders))
    levels_db += rng.choice([-20, 0, 0, 0, 20]) * (orders % 2 - 0.5)
    bend = drift * wander(rng, 1)[0]
    return harmonic_tone(
        rng, pitch_hz * np.exp(bend), levels_db, 500 * drift * rng.random()
    ).samples


def _revolutions(rng: np.random.Generator) -> Sound:
    """Return a curve of an engine's speed, from 0 when it idles to 1 at full throttle."""
    points = RATE // CONTROL_STEP
    rise_s, fall_s = log_uniform(rng, 0.07, 0.3), log_uniform(rng, 0.15, 0.6)
    speed, is_open = [0.0], True
    while len(speed) < 5 * points:
        held_s = log_uniform(rng, 0.25, 5) if is_open else log_uniform(rng, 0.1, 0.8)
        left = np.exp(-np.arange(held_s * points) / points / (rise_s if is_open else fall_s))
        speed.extend(is_open + (speed[-1] - is_open) * left)
        is_open = not is_open
    first = rng.integers(4 * points)
    return np.array(speed[first : first + points], np.float32)


def _echoing(rng: np.random.Generator, samples: Sound) -> Sound:
    """Return a sound as it is heard from afar, among trees or buildings."""
    time = np.arange(RATE) / RATE
    echoes = rng.standard_normal(RATE) * np.exp(-time / log_uniform(rng, 0.01, 0.25))
    response = scipy.fft.rfft(echoes / np.linalg.norm(echoes)) * amplitude(rng.uniform(-15, 15))
    return normalised(scipy.fft.irfft(scipy.fft.rfft(samples) * (1 + response)))


def revving(rng: np.random.Generator) -> Sound:
    """Return a chainsaw, a strimmer or a moped. At full throttle it may have a drone's pitch."""
    idle_hz, full_hz = rng.uniform(40, 110), log_uniform(rng, 135, 270)
    load = log_uniform(rng, 0.012, 0.09) * wander(rng, log_uniform(rng, 0.5, 2.5))[0]
    load += log_uniform(rng, 0.002, 0.012) * wander(rng, 30)[0]
    speed = _revolutions(rng)
    pitch_hz = (idle_hz + (full_hz - idle_hz) * speed) * np.exp(load)
    orders = harmonic_orders(float(pitch_hz.min()), 28)[:, None]
    # The exhaust rings at its own frequencies, through which the harmonics sweep.
    exhaust_db = resonances_db(rng, orders * pitch_hz, rng.uniform(1, 7))
    levels_db = exhaust_db - rng.uniform(4, 36) * np.log10(orders)
    levels_db += rng.normal(0, rng.uniform(1, 4), orders.shape)
    firing = harmonic_tone(rng, pitch_hz, levels_db, rng.uniform(1, 5)).samples
    rattle = noise(rng) if rng.random() < 0.5 else normalised(np.diff(noise(rng), prepend=0))
    loudness = np.repeat(10 ** (rng.uniform(3, 22) * speed / 20), CONTROL_STEP)
    engine = (firing + rattle * amplitude(rng.uniform(-20, 3))) * loudness
    return normalised(_echoing(rng, engine) + noise(rng) * amplitude(rng.uniform(-30, 0)))


def call(rng: np.random.Generator) -> Sound:
    """Return syllables of a person or an animal, or the nearly pure notes of a bird."""
    is_bird = rng.random() < 0.35
    pitch_hz = log_uniform(rng, 380, 1800) if is_bird else log_uniform(rng, 85, 600)
    bend = rng.uniform(0.01 if is_bird else 0.05, 0.16) * wander(rng, log_uniform(rng, 1, 4))[0]
    orders = harmonic_orders(pitch_hz, 36)
    levels_db = -rng.uniform(*((40, 90) if is_bird else (10, 25))) * np.log10(orders)
    if not is_bird:
        for low_hz, high_hz in ((300, 850), (900, 2200), (2300, 3200)):
            away = (orders * pitch_hz - rng.uniform(low_hz, high_hz)) / rng.uniform(70, 200)
            levels_db += rng.uniform(12, 25) / (1 + away**2)
    samples = harmonic_tone(rng, pitch_hz * np.exp(bend), levels_db, 2).samples
    syllables = np.clip(4 * wander(rng, rng.uniform(2, 5))[0] + rng.uniform(0, 2), 0, 1)
    return normalised(samples * np.repeat(syllables, CONTROL_STEP))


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
    levels_db = log_uniform(rng, 0.3, 4) * wander(rng, log_uniform(rng, 0.5, 8))[0]
    return normalised(np.repeat(10 ** (levels_db / 20), CONTROL_STEP))
