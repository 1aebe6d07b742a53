"""A stock of synthesised and recorded sounds, from which seconds are mixed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import scipy.fft
import soxr

from hivetone.audio.synthesis import surroundings, voices
from hivetone.audio.synthesis.replay import Stretch, slowed
from hivetone.audio.synthesis.sound import (
    RATE,
    Sound,
    Tone,
    amplitude,
    log_uniform,
    noise,
    normalised,
)

_PITCH_RANGE_HZ = (80.0, 345.0)
_CROWD_RANGE_HZ = (170.0, 310.0)
_REAL_NOISES = 0.6
"""The share of disturbances that are recorded ones, where there are any."""
_TIME = np.arange(RATE, dtype=np.float32) / RATE
_BLOCK = RATE // 16


Manner = Literal["passing", "circling", "steady"]
"""Steady flight is hovering or fanning."""


@dataclass(frozen=True)
class Flight:
    pitch_hz: float
    level_db: float
    """Over the hum, at its loudest."""
    manner: Manner = "passing"

    @property
    def is_steady(self) -> bool:
        return self.manner == "steady"


@dataclass(frozen=True, kw_only=True)
class Heard(Flight):
    """A flight with the pitch and level that it has within one second."""

    middle_s: float
    """When it is nearest, from the start of that second."""
    half_width_s: float


class Mixer:
    """Makes `stock` passing flights and fewer of each other sound. Mixing is then cheap."""

    def __init__(
        self,
        rng: np.random.Generator,
        stock: int,
        noises: Sequence[Sound] = (),
        insects: Sequence[Sequence[Stretch]] = (),
        real_flights: float = 0.6,
    ) -> None:
        """`insects` holds the stretches of each recording. Each recording is used as often, and
        together they make the share `real_flights` of the passes."""
        self.rng = rng
        self._stock, self._noises = stock, noises

        def passing(pitch_hz: float) -> Tone:
            if insects and rng.random() < real_flights:
                stretches = insects[int(rng.integers(len(insects)))]
                tone = slowed(stretches[int(rng.integers(len(stretches)))], pitch_hz)
                return voices.coloured(rng, tone)
            return voices.flight(rng, pitch_hz)

        def several(make: Callable[[np.random.Generator], Sound]) -> list[Sound]:
            return [make(rng) for _ in range(stock // 4)]

        pitches_hz = np.geomspace(*_PITCH_RANGE_HZ, stock)
        self._passing = [passing(hz) for hz in pitches_hz]
        self._steady = [voices.hovering(rng, hz) for hz in pitches_hz[::2]]
        self._hiss, self._machines = several(noise), several(surroundings.machine)
        self._calls, self._knocks = several(surroundings.call), several(surroundings.knocks)
        self._thumps, self._gusts = several(surroundings.thumps), several(surroundings.gusts)
        self._housings = several(surroundings.housing)
        self._crowd_hz = np.geomspace(*_CROWD_RANGE_HZ, stock // 8)
        self._crowds = [self._crowd(hz) for hz in self._crowd_hz]

    def hum(self, crowd_hz: float | None = None) -> Sound:
        """Return a background, perhaps with a crowd of distant workers in it."""
        hum = self._any(self._hiss) * self._any(self._gusts)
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

    def engine(self) -> Sound:
        return self._any(self._engines)

    def thump(self) -> Sound:
        return np.roll(self._any(self._thumps), self.rng.integers(RATE))

    def in_housing(self, samples: Sound) -> Sound:
        """Return a second as a microphone in a box hears it."""
        return np.asarray(scipy.fft.irfft(scipy.fft.rfft(samples) * self._any(self._housings)))

    def play(self, flight: Flight, middle_s: float | None = None) -> tuple[Sound, Heard]:
        rng = self.rng
        # A pass may be at its loudest just outside the second.
        middle_s = rng.uniform(-0.3, 1.3) if middle_s is None else middle_s
        if flight.is_steady:
            tone, half_width_s = _nearest(self._steady, flight.pitch_hz), log_uniform(rng, 0.8, 6)
        elif flight.manner == "circling":
            tone, half_width_s = _nearest(self._circling, flight.pitch_hz), log_uniform(rng, 0.3, 3)
        else:
            tone = _nearest(self._passing, flight.pitch_hz)
            half_width_s = log_uniform(rng, *((0.06, 0.3) if rng.random() < 0.88 else (0.3, 1.0)))
        samples = tone.samples * self._swell(middle_s, half_width_s) * amplitude(flight.level_db)
        # A recorded flight swells and fades by itself too, so its level is measured.
        powers = np.square(samples).reshape(-1, _BLOCK).mean(axis=1) + 1e-12
        pitch_hz = float(powers @ tone.pitch_hz[_BLOCK // 2 :: _BLOCK] / powers.sum())
        level_db = 10 * float(np.log10((powers[1:] + powers[:-1]).max() / 2))
        return samples, Heard(
            pitch_hz, level_db, flight.manner, middle_s=middle_s, half_width_s=half_width_s
        )

    # Only some kinds of scene need these two, so they are made when first asked for.
    @cached_property
    def _engines(self) -> list[Sound]:
        return [surroundings.revving(self.rng) for _ in range(self._stock)]

    @cached_property
    def _circling(self) -> list[Tone]:
        pitches_hz = np.geomspace(*_PITCH_RANGE_HZ, self._stock // 2)
        return [voices.circling(self.rng, hz) for hz in pitches_hz]

    def _any(self, sounds: Sequence[Sound]) -> Sound:
        return sounds[int(self.rng.integers(len(sounds)))]

    def _swell(self, middle_s: float, half_width_s: float) -> Sound:
        away = np.square((_TIME - middle_s) / half_width_s)
        # In the open, loudness falls with distance. Behind an edge of the hive it falls faster.
        steepness = self.rng.choice([1, 1, 1.5]).item()
        if self.rng.random() < 0.4:
            return np.asarray(1 / (1 + away), np.float32)
        return np.asarray(np.exp(-np.minimum(away**steepness, 60) / 2), np.float32)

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
