"""A stock of synthesised and recorded sounds, from which seconds are mixed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import soxr

from hivetone.audio.synthesis import voices
from hivetone.audio.synthesis.replay import Stretch, slowed
from hivetone.audio.synthesis.voices import RATE, Sound, Tone, amplitude, log_uniform, normalised

_PITCH_RANGE_HZ = (80.0, 345.0)
_CROWD_RANGE_HZ = (170.0, 310.0)
_REAL_NOISES = 0.6
"""The share of disturbances that are recorded ones, where there are any."""
_TIME = np.arange(RATE, dtype=np.float32) / RATE
_COARSE = slice(None, None, 100)


@dataclass(frozen=True)
class Flight:
    pitch_hz: float
    level_db: float
    """Over the hum, at its loudest."""
    is_steady: bool = False
    """Hovering or fanning, and not passing by."""


class Mixer:
    """Makes `stock` passing flights and fewer of each other sound. Mixing is then cheap."""

    def __init__(
        self,
        rng: np.random.Generator,
        stock: int,
        noises: Sequence[Sound] = (),
        insects: Sequence[Sequence[Stretch]] = (),
        real_flights: float = 0.4,
    ) -> None:
        """`insects` holds the stretches of each recording. Each recording is used as often, and
        together they make the share `real_flights` of the passes."""
        self.rng = rng
        self._noises = noises

        def passing(pitch_hz: float) -> Tone:
            if insects and rng.random() < real_flights:
                stretches = insects[int(rng.integers(len(insects)))]
                return slowed(stretches[int(rng.integers(len(stretches)))], pitch_hz)
            return voices.flight(rng, pitch_hz)

        def several(make: Callable[[np.random.Generator], Sound]) -> list[Sound]:
            return [make(rng) for _ in range(stock // 4)]

        pitches_hz = np.geomspace(*_PITCH_RANGE_HZ, stock)
        self._passing = [passing(hz) for hz in pitches_hz]
        self._steady = [voices.hovering(rng, hz) for hz in pitches_hz[::2]]
        self._hiss, self._machines = several(voices.noise), several(voices.machine)
        self._calls, self._knocks = several(voices.call), several(voices.knocks)
        self._crowd_hz = np.geomspace(*_CROWD_RANGE_HZ, stock // 8)
        self._crowds = [self._crowd(hz) for hz in self._crowd_hz]

    def hum(self, crowd_hz: float | None = None) -> Sound:
        """Return a background, perhaps with a crowd of distant workers in it."""
        hum = self._any(self._hiss)
        if crowd_hz is None:
            return hum
        nearest = np.searchsorted(self._crowd_hz, crowd_hz * self.rng.lognormal(0, 0.01))
        crowd = self._crowds[min(int(nearest), len(self._crowds) - 1)]
        return normalised(hum + amplitude(self.rng.uniform(-8, 12)) * crowd)

    def disturbance(self) -> Sound:
        """Return a sound that is no insect."""
        if self._noises and self.rng.random() < _REAL_NOISES:
            return self._recorded()
        return self._any((self._machines, self._calls, self._knocks)[self.rng.integers(3)])

    def play(self, flight: Flight, middle_s: float | None = None) -> tuple[Sound, Flight]:
        """Return a flight's sound, and the pitch and level that it has within the second."""
        rng = self.rng
        # A pass may be at its loudest just outside the second.
        middle_s = rng.uniform(-0.15, 1.15) if middle_s is None else middle_s
        if flight.is_steady:
            tone, half_width_s = _nearest(self._steady, flight.pitch_hz), log_uniform(rng, 0.8, 6)
        else:
            tone = _nearest(self._passing, flight.pitch_hz)
            half_width_s = log_uniform(rng, *((0.06, 0.3) if rng.random() < 0.92 else (0.3, 0.8)))
        swell = self._swell(middle_s, half_width_s)
        weights = np.square(swell[_COARSE])
        pitch_hz = float(weights @ tone.pitch_hz[_COARSE] / weights.sum())
        level_db = flight.level_db + 10 * float(np.log10(weights.max()))
        samples = tone.samples * swell * amplitude(flight.level_db)
        return samples, Flight(pitch_hz, level_db, flight.is_steady)

    def _any(self, sounds: Sequence[Sound]) -> Sound:
        return sounds[int(self.rng.integers(len(sounds)))]

    def _swell(self, middle_s: float, half_width_s: float) -> Sound:
        away = np.square((_TIME - middle_s) / half_width_s)
        # In the open, loudness falls with distance. Behind an edge of the hive it falls faster.
        swell = 1 / (1 + away) if self.rng.random() < 0.4 else np.exp(-np.minimum(away, 60) / 2)
        return np.asarray(swell, np.float32)

    def _crowd(self, worker_hz: float) -> Sound:
        rng = self.rng
        crowd = np.zeros(RATE, np.float32)
        for hz in worker_hz * rng.lognormal(0, rng.uniform(0.03, 0.09), rng.integers(8, 40)):
            swell = self._swell(rng.random(), log_uniform(rng, 0.25, 1.5))
            crowd += _nearest(self._passing, hz).samples * swell
        return normalised(crowd)

    def _recorded(self) -> Sound:
        """Return a second of a recording, at a changed speed so that it is never the same."""
        recording = self._any(self._noises)
        speed = log_uniform(self.rng, 0.65, 1.5)
        length = int(RATE * speed) + 2
        first = self.rng.integers(max(1, len(recording) - length))
        played = soxr.resample(recording[first : first + length], RATE * speed, RATE, "LQ")[:RATE]
        return normalised(np.pad(played, (0, RATE - len(played))))


def _nearest(tones: list[Tone], pitch_hz: float) -> Tone:
    lowest, highest = _PITCH_RANGE_HZ
    place = np.log(pitch_hz / lowest) / np.log(highest / lowest)
    return tones[min(max(int(place * len(tones)), 0), len(tones) - 1)]
