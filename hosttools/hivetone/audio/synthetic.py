"""Synthetic bee flights, for the demo, tests and benchmarks. They are no model of a real hive."""

import io
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import soundfile
from numpy.typing import NDArray

from hivetone.files import write_output
from hivetone.model.classes import Label

WINGBEAT_HZ: dict[Label, float] = {"worker": 230.0, "drone": 190.0}

_HARMONICS = 14
_SIGNATURE = "hivetone synthetic flights"


def buzz(
    rng: np.random.Generator, pitch_hz: float, rate: int, pass_s: float | None = None
) -> NDArray[np.float32]:
    """Return one second of wingbeats with an RMS of 1 while they last.

    With `pass_s` the bee swells and fades within that time, its pitch falling as it goes by.
    """
    time = np.arange(rate) / rate
    bend = 0.01 * np.sin(2 * np.pi * (rng.uniform(1, 4) * time + rng.random()))
    if pass_s is None:
        envelope = 1 + 0.4 * np.sin(2 * np.pi * (rng.uniform(0.3, 2) * time + rng.random()))
    else:
        along = np.clip((time - rng.uniform(0, 1 - pass_s)) / pass_s, 0, 1)
        envelope = np.sin(np.pi * along) ** 2
        bend += 0.01 * np.cos(np.pi * along)
    phase = (2 * np.pi * pitch_hz / rate * np.cumsum(1 + bend)).astype(np.float32)
    orders = np.arange(1, min(_HARMONICS, int(0.45 * rate / pitch_hz)) + 1)
    gains = orders ** -rng.uniform(0.8, 1.4) * 10 ** (rng.normal(0, 2, len(orders)) / 20)
    starts = rng.uniform(0, 2 * np.pi, (len(orders), 1)).astype(np.float32)
    sound = envelope * (gains @ np.sin(np.outer(orders.astype(np.float32), phase) + starts))
    return np.asarray(sound / np.sqrt(np.mean(sound**2) / (pass_s or 1)), np.float32)


def flight(
    rng: np.random.Generator, label: Label, rate: int, spread_hz: float = 5.0
) -> NDArray[np.float32]:
    """Return one second of a bee in a light breeze; for `other`, of the breeze alone."""
    spectrum = np.fft.rfft(rng.standard_normal(rate))
    breeze = np.fft.irfft(spectrum / (50 + np.arange(len(spectrum))) ** rng.uniform(0.3, 0.8), rate)
    sound = breeze / breeze.std() * 10 ** (-rng.uniform(15, 30) / 20)
    if label in WINGBEAT_HZ:
        pass_s = rng.uniform(0.4, 1) if rng.random() < 0.5 else None
        sound += buzz(rng, rng.normal(WINGBEAT_HZ[label], spread_hz), rate, pass_s)
    return np.asarray(sound * 10 ** (rng.uniform(-40, -26) / 20), np.float32)


def write_flights(
    folder: Path,
    seed: int = 0,
    *,
    labels: Sequence[Label] = ("worker", "drone"),
    files: int = 6,
    seconds: int = 10,
    rate: int = 16000,
) -> list[Path]:
    """Write `files` recordings of each label, named like `drone_1.wav`, and return their paths."""
    rng = np.random.default_rng(seed)
    folder.mkdir(parents=True, exist_ok=True)
    paths = []
    for label in labels:
        for number in range(1, files + 1):
            content = io.BytesIO()
            with soundfile.SoundFile(content, "w", rate, 1, "PCM_24", format="WAV") as sound:
                sound.comment = _SIGNATURE
                for _ in range(seconds):
                    sound.write(flight(rng, label, rate))
            paths.append(folder / f"{label}_{number}.wav")
            write_output(paths[-1], content.getvalue(), lambda head: _SIGNATURE.encode() in head)
    return paths
