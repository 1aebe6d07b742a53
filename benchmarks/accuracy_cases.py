"""Test audio for the accuracy benchmark, made from samples and with none of training's code."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import scipy.signal
import soundfile
import soxr

from hivetone.audio.reading import Clips, read_clips
from hivetone.audio.synthetic import WINGBEAT_HZ, buzz
from hivetone.model.classes import Label

BEE_RATE = 16000
BEE_SPREAD_HZ = 12
BEE_PASS_S = 1 / 3
BEE_OVER_HUM_DB = (5, 15)


def read_all(paths: Iterable[Path], rate: int) -> Clips:
    return np.concatenate([block for path in paths for block in read_clips(path, rate)])


def resampled(clips: Clips, rate: int) -> Clips:
    return np.array([soxr.resample(clip, clips.shape[1], rate) for clip in clips])


def rms(clips: Clips) -> Clips:
    return np.asarray(clips.std(axis=1, keepdims=True))


def mixed(sounds: Clips, noises: Clips, snr_db: float, rng: np.random.Generator) -> Clips:
    """Add a random noise to each sound. The SNR counts all frequencies, heard or not."""
    noise = noises[rng.integers(len(noises), size=len(sounds))]
    together = sounds + noise * rms(sounds) / rms(noise) * 10 ** (-snr_db / 20)
    return np.asarray(together / np.maximum(1, np.abs(together).max(axis=1, keepdims=True)))


def lifeless(rate: int, rng: np.random.Generator) -> Clips:
    """Return silence, then white, pink and brown hiss, then mains hum with and without hiss."""
    clips = [np.zeros(rate)]

    def hiss(slope: float) -> Clips:
        spectrum = np.fft.rfft(rng.standard_normal(rate))
        noise = np.fft.irfft(spectrum / (20 + np.arange(len(spectrum))) ** slope, rate)
        return np.asarray(noise / noise.std(), np.float32)

    for level_db in np.linspace(-135, -20, 40):
        clips += [hiss(slope) * 10 ** (level_db / 20) for slope in (0, 0.5, 1)]
    order = np.arange(1, 61)
    odd, even = order % 2, 1 - order % 2
    # A sine, a transformer, a square, a sawtooth, a rectifier, and the buzz of a dimmer.
    shapes = (order == 1, odd / order**2, odd / order, 1 / order, even / order**2, order**-0.3)
    for mains_hz in (50, 60):
        for shape in shapes:
            for hiss_db in np.linspace(-70, 0, 15):
                turns = np.outer(order * rng.normal(mains_hz, 0.05), np.arange(rate) / rate)
                hum = shape @ np.sin(2 * np.pi * (turns + rng.random((len(order), 1))))
                hum = hum / hum.std() + hiss(rng.choice([0, 0.5])) * 10 ** (hiss_db / 20)
                clips.append(hum * 10 ** (rng.uniform(-70, -20) / 20))
    return np.array(clips, np.float32)


def passing_bees(label: Label, count: int, hums: Clips, rng: np.random.Generator) -> Clips:
    """Return short passes of synthetic bees, each over a second of real hum."""
    hum = hums[rng.integers(len(hums), size=count)]
    without_rumble = scipy.signal.sosfilt(_butter(100, "highpass"), hum)
    pitches = rng.normal(WINGBEAT_HZ[label], BEE_SPREAD_HZ, count)
    bees = np.array([buzz(rng, pitch, BEE_RATE, BEE_PASS_S) for pitch in pitches])
    gains = rms(without_rumble) * 10 ** (rng.uniform(*BEE_OVER_HUM_DB, (count, 1)) / 20)
    together = hum + bees * gains
    return np.asarray(together / rms(together) * 0.01, np.float32)


def write_passing_bees(folder: Path, hums: Clips, rng: np.random.Generator) -> None:
    for label in WINGBEAT_HZ:
        for number, own in enumerate(np.array_split(hums, 10)):
            samples = passing_bees(label, 50, own, rng).ravel()
            soundfile.write(folder / f"{label}_{number}.wav", samples, BEE_RATE, "PCM_24")


def through_another_microphone(clips: Clips) -> Clips:
    """Cut the bass below 300 Hz and the treble above 2.5 kHz, and add 10 dB at 1.2 kHz."""
    band = np.concatenate([_butter(300, "highpass"), _butter(2500, "lowpass")])
    clips = scipy.signal.sosfilt(band, clips)
    resonance = scipy.signal.lfilter(*scipy.signal.iirpeak(1200, 2, BEE_RATE), clips)
    return np.asarray(clips + (10 ** (10 / 20) - 1) * resonance, np.float32)


def _butter(corner_hz: float, kind: str) -> Clips:
    return np.asarray(scipy.signal.butter(2, corner_hz, kind, fs=BEE_RATE, output="sos"))
