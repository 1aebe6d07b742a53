"""A hive day's test afternoon again, with a real insect in the place of every flight."""

import shutil
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import soundfile

from hivetone.audio.reading import probe
from hivetone.audio.synthesis.replay import Stretch, slowed
from hivetone.audio.synthesis.sound import RATE, Sound, amplitude
from hivetone.tables import read_table

_HUM_DBFS = -50


def replay_afternoon(
    site: Path, folder: Path, hum: Sound, insects: Sequence[Sequence[Stretch]], seed: int
) -> None:
    """Write `site`/test into `folder`, with the times, pitches and levels of its passes.csv."""
    rng = np.random.default_rng(seed)
    stretches = [stretch for recording in insects for stretch in recording]
    files = sorted((site / "test").glob("*.flac"))
    lengths = [round(probe(path).duration_s) * RATE for path in files]
    usual_level = np.median(hum.reshape(-1, RATE).std(axis=1))
    # Two spare seconds at each end take the passes that lie across the edge.
    samples = np.resize(hum / usual_level, sum(lengths) + 4 * RATE)
    time = np.linspace(-0.5, 0.5, RATE)
    columns = ["middle_s", "half_width_s", "pitch_hz", "snr_db"]
    for row in read_table(site / "passes.csv", columns).rows:
        middle_s, half_width_s, pitch_hz, snr_db = (float(row.cells[name]) for name in columns)
        tone = slowed(stretches[rng.integers(len(stretches))], pitch_hz)
        swell = amplitude(snr_db) * np.exp(-np.square(time / half_width_s) / 2)
        start = round((middle_s + 1.5) * RATE)
        samples[start : start + RATE] += tone.samples * swell
    folder.mkdir(parents=True)
    parts = np.split(samples[2 * RATE :] * amplitude(_HUM_DBFS), np.cumsum(lengths))
    for path, part in zip(files, parts[:-1], strict=True):
        soundfile.write(folder / path.name, part, RATE, "PCM_24")
    shutil.copy(site / "test" / "labels.csv", folder)
