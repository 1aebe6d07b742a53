"""What a beekeeper could record at an invented hive, to try hivetone on."""

import io
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile
from numpy.typing import NDArray

from hivetone.audio.synthesis import voices
from hivetone.audio.synthesis.sound import RATE, Sound, amplitude, noise
from hivetone.files import write_output

WORKER_HZ, DRONE_HZ = 245.0, 198.0

_SIGNATURE = "hivetone synthetic hive day"
_WORKERS_A_SECOND, _DRONES_A_SECOND = 1.2, 0.2
_TAPPED = 0.8
"""The share of drones that the beekeeper notices."""
_TAP_DELAY_S = (0.5, 1.3)
_HUM_DBFS = -50


@dataclass(frozen=True)
class HiveDay:
    day: Path
    """A morning and an afternoon, unlabelled, and named by their local start times."""
    taps: Path
    """When somebody who watched that afternoon tapped for a drone: late, and not always."""
    test: Path
    """A later afternoon, with the true label of each second."""


def write_hive_day(folder: Path, seed: int = 0, seconds: int = 300) -> HiveDay:
    """Write three recordings of `seconds` each. Drones fly in the afternoons only."""
    rng = np.random.default_rng(seed)
    written = HiveDay(folder / "day", folder / "taps.csv", folder / "test")
    hums = np.split(noise(rng, 3 * seconds), 3)
    _record(rng, written.day / "20260510_090000.wav", hums[0], 0)

    name = "20260510_150000.wav"
    _, drones_s = _record(rng, written.day / name, hums[1], _DRONES_A_SECOND)
    seen_s = drones_s[rng.random(len(drones_s)) < _TAPPED]
    taps_s = np.sort(seen_s + rng.uniform(*_TAP_DELAY_S, len(seen_s)))
    rows = [f"day/{name},drone,{tap_s:.2f}" for tap_s in taps_s[taps_s < seconds]]
    _write_table(written.taps, "file,label,tap_s", rows)

    name = "20260517_150000.wav"
    workers_s, drones_s = _record(rng, written.test / name, hums[2], _DRONES_A_SECOND)
    labels = np.full(seconds, "other", object)
    labels[workers_s.astype(int)] = "worker"
    # A drone close to the edge of a second is heard in the next one too.
    labels[np.concatenate([drones_s - 0.3, drones_s + 0.3]).astype(int)] = "unsure"
    labels[drones_s.astype(int)] = "drone"
    rows = [f"{name},{label},{at},{at + 1}" for at, label in enumerate(labels)]
    _write_table(written.test / "labels.csv", "file,label,start_s,end_s", rows)
    return written


def _record(
    rng: np.random.Generator, path: Path, samples: Sound, drones_a_second: float
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Add flights to the hum and write it. Return when workers passed, and when drones did."""
    workers_s = _add_passes(rng, samples, WORKER_HZ, _WORKERS_A_SECOND, least_db=-2)
    drones_s = _add_passes(rng, samples, DRONE_HZ, drones_a_second, least_db=3)
    content = io.BytesIO()
    with soundfile.SoundFile(content, "w", RATE, 1, "PCM_16", format="WAV") as sound:
        sound.comment = _SIGNATURE
        sound.write(samples * amplitude(_HUM_DBFS))
    path.parent.mkdir(parents=True, exist_ok=True)
    write_output(path, content.getvalue(), lambda head: _SIGNATURE.encode() in head)
    return workers_s, drones_s


def _add_passes(
    rng: np.random.Generator, samples: Sound, pitch_hz: float, a_second: float, least_db: float
) -> NDArray[np.float64]:
    starts = rng.integers(len(samples) - RATE, size=round(a_second * len(samples) / RATE))
    time = np.linspace(-0.5, 0.5, RATE)
    for start in starts:
        tone = voices.flight(rng, pitch_hz * rng.lognormal(0, 0.035))
        swell = np.exp(-np.square(time / rng.uniform(0.08, 0.2)) / 2)
        samples[start : start + RATE] += tone.samples * swell * amplitude(rng.uniform(least_db, 18))
    return np.asarray(starts / RATE + 0.5)


def _write_table(path: Path, header: str, rows: list[str]) -> None:
    """The first line tells this table from a user's own, which must never be replaced."""
    title = f"# {_SIGNATURE}"
    text = "\n".join([title, header, *rows, ""])
    write_output(path, text, lambda head: head.startswith(title.encode()))
