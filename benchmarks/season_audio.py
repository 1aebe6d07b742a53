"""One season of synthetic sound through the real microphone code, classifier, log and index."""

import tempfile
import time
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from benchmarks.season import FIRST_DAY, trained_project
from benchmarks.season_cases import GRACE_FLYING_DAYS
from hivetone.audio.samples import Samples, to_samples
from hivetone.audio.synthetic import flight
from hivetone.formats.states import Notice, State
from hivetone.model.classes import LABELS
from hivetone.season.index import judge
from hivetone.season.simulation import Apiary, Visit
from hivetone.season.synthetic import Hive, Rise
from hivetone.simulator.microphone import SELF_NOISE_DBFS

DAYS = 120
RISE = Rise(start_day=45, days=14)
FADE_START_DAY, FADE_DAYS, FADE_DB = 85, 30, 25
CLIPS_A_CLASS = 300


class Entrance:
    """Plays a synthetic worker, drone or breeze each second, as often as the hive has them."""

    def __init__(self, hive: Hive, rate: int) -> None:
        self.seconds = 0
        self._hive, self._rng = hive, np.random.default_rng(1)
        clips = [[flight(self._rng, label, rate) for _ in range(CLIPS_A_CLASS)] for label in LABELS]
        self._spectra = np.fft.rfft(np.array(clips))
        self._hiss = self._rng.normal(0, 10 ** (SELF_NOISE_DBFS / 20), (CLIPS_A_CLASS, rate))
        self._covered = -1.0
        self._hour = -1

    def __call__(self, now_ms: int) -> Samples:
        if (hour := now_ms // 3_600_000) != self._hour:
            self._hour = hour
            self._limits = self._hive.flights(np.array([(hour + 0.5) * 3600]))[0].cumsum()[:2]
            covered = min(1.0, max(0.0, (hour // 24 - FADE_START_DAY) / FADE_DAYS))
            if covered != self._covered:
                self._covered, self._clips = covered, self._through_propolis(covered)
        self.seconds += 1
        label = int(self._limits.searchsorted(self._rng.random()))
        samples: Samples = self._clips[label, self._rng.integers(CLIPS_A_CLASS)]
        return samples

    def _through_propolis(self, covered: float) -> NDArray[np.int32]:
        """At its thickest it takes `FADE_DB`, and 6 dB more for each octave above 500 Hz."""
        hz = np.arange(self._spectra.shape[-1])
        gain = (10 ** (-FADE_DB / 20) / np.hypot(1, hz / 500)) ** covered
        return to_samples(np.fft.irfft(self._spectra * gain.astype(np.float32)) + self._hiss)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        apiary = Apiary(trained_project(Path(scratch)))
        hive = Hive(0, DAYS, rise=RISE)
        entrance = Entrance(hive, apiary.project.model.front_end.sample_rate)
        apiary.run(0.01, entrance)
        entrance.seconds, started = 0, time.perf_counter()
        visits = [Visit(day + 0.45) for day in range(14, DAYS, 14)]
        season = apiary.run(DAYS, entrance, visits, fast_ppm=10_000)
        wall_s = time.perf_counter() - started
    days = judge(season.records)
    print(
        f"{DAYS} days, {entrance.seconds / 3600:.0f} hours of synthetic sound, in {wall_s:.0f} s "
        "(target: a few minutes)"
    )
    print("Learning, normal (.), Raised, too little data (_), Microphone, Season, Fell:")
    print("".join("L.R_MSFWB"[day.state] for day in days))
    told = next((day.day - FIRST_DAY for day in days if Notice.SEASON_BEGUN in day.notices), None)
    due = hive.flying_day(GRACE_FLYING_DAYS, RISE.complete_day)
    print(f"Drones rise from day {RISE.start_day}; announced on day {told} (target: by day {due})")
    doubted = next((d.day - FIRST_DAY for d in days if d.state == State.CHECK_MICROPHONE), None)
    print(
        f"Propolis from day {FADE_START_DAY}; check the microphone on day {doubted}; "
        f"the sensor ends in {season.verdict.state.name} (target: CHECK_MICROPHONE)"
    )


if __name__ == "__main__":
    main()
