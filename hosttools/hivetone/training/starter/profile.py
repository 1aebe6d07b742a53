"""Teaching the wingbeat network, on scenes that are mixed afresh for each round."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray

from hivetone.audio.synthesis.mixer import Mixer
from hivetone.audio.synthesis.scenes import Scene, any_flights, engines_and_flights
from hivetone.audio.synthesis.sound import RATE
from hivetone.model import wingbeat
from hivetone.model.definition import WINGBEAT_OUTPUTS
from hivetone.model.frontend import Extractor
from hivetone.progress import Progress
from hivetone.training.recipes import FIELD
from hivetone.training.starter.profile_network import Maps, ProfileNetwork
from hivetone.training.starter.recordings import Recordings

BLOCK = 50
"""Scenes that are analysed together."""


@dataclass(frozen=True)
class _Stage:
    name: str
    scene: Callable[[Mixer], Scene]
    rounds: int
    learning_rate: float


_FLIGHTS = _Stage("flights", any_flights, 12, 0.01)
_ENGINES = _Stage("engines", engines_and_flights, 2, 0.001)
"""Taught from the start, or beside the true profiles of flights, engines cost two to four points
of recall on real insects."""

_BLOCKS, _STOCK, _STEPS = 500, 3000, 3000
"""Of each round."""

_WIDTH_STEPS = {"passing": 1.3, "steady": 0.9}
"""A real pass wavers in pitch. With a narrow target it would score less than a smooth one."""
_FADING_DB = {"passing": (-3.0, 7.0), "steady": (-9.0, -1.0)}
"""Levels over the hum between which a flight comes to count. A distant pass counts less, so that
the insects of the neighbourhood weigh less than those at the entrance."""
_EDGE_S = 0.08
_LINGERING_S = (0.3, 0.6)
"""Half-widths between which a pass comes to count in the neighbouring seconds too."""

# Half the rate and half the frame give the sensor's bins for half the work.
_FRONT_END = FIELD.front_end.model_copy(
    update={"sample_rate": RATE, "frame_length": 512, "hop": 256}
)
_EXTRACTOR = Extractor(_FRONT_END, FIELD.offered[:1])


def maps_of(scenes: Sequence[Scene]) -> wingbeat.SpectralMaps:
    clips = np.array([scene.samples for scene in scenes], np.float32)
    return wingbeat.spectral_maps(_EXTRACTOR.log_mel_and_spectra(clips)[1])


def true_profile(scene: Scene) -> NDArray[np.float32]:
    profile = np.zeros((len(WINGBEAT_OUTPUTS), wingbeat.PITCHES), np.float32)
    for flight in scene.flights:
        output = WINGBEAT_OUTPUTS[flight.is_steady]
        steps = wingbeat.STEPS_PER_OCTAVE * np.log2(wingbeat.PITCHES_HZ / flight.pitch_hz)
        height = np.interp(flight.level_db, _FADING_DB[output], (0, 1))
        # A short pass counts only in the second in which it is nearest, so it is counted once.
        inside = np.interp(0.5 - abs(flight.middle_s - 0.5), (-_EDGE_S, _EDGE_S), (0, 1))
        height *= max(inside, np.interp(flight.half_width_s, _LINGERING_S, (0, 1)))
        row = profile[WINGBEAT_OUTPUTS.index(output)]
        np.maximum(row, height * np.exp(-((steps / _WIDTH_STEPS[output]) ** 2) / 2), out=row)
    return profile


def learn_profile(
    recordings: Recordings, rng: np.random.Generator, effort: float, progress: Progress
) -> wingbeat.WingbeatNetwork:
    """`effort` scales the number of scenes and of steps."""
    first = _learn(_FLIGHTS, None, recordings, rng, effort, progress)
    return _learn(_ENGINES, first, recordings, rng.spawn(1)[0], effort, progress)


def _learn(
    stage: _Stage,
    start: wingbeat.WingbeatNetwork | None,
    recordings: Recordings,
    rng: np.random.Generator,
    effort: float,
    progress: Progress,
) -> wingbeat.WingbeatNetwork:
    torch.manual_seed(int(rng.integers(1 << 31)))
    network = ProfileNetwork()
    if start:
        network.load(start)
    rounds = max(1, round(stage.rounds * effort))
    share = stage.rounds * effort / rounds
    steps = round(_STEPS * share)
    for first in range(0, rounds * steps, steps):
        mixer = Mixer(rng, max(64, round(_STOCK * share)), recordings.noises, recordings.insects)
        blocks = []
        for _ in range(max(1, round(_BLOCKS * share))):
            progress.stop_if_cancelled()
            blocks.append(_examples([stage.scene(mixer) for _ in range(BLOCK)], start))
        moving, steady, targets = (torch.cat(part) for part in zip(*blocks, strict=True))
        for step in range(first, first + steps):
            done = (step + 0.5) / (rounds * steps)
            network.learn(Maps(moving, steady), targets, stage.learning_rate, done)
            progress.advance(
                f"Teaching the wingbeat network about {stage.name}", step, rounds * steps
            )
    return network.quantised()


def _examples(
    scenes: Sequence[Scene], start: wingbeat.WingbeatNetwork | None
) -> tuple[torch.Tensor, ...]:
    """Return maps and targets.

    A network that has learned before is to keep its answers where something flies, and to give
    zero where nothing does.
    """
    maps = maps_of(scenes)
    if start:
        has_flights = np.array([bool(scene.flights) for scene in scenes])
        targets = start.profiles(maps) * has_flights[:, np.newaxis, np.newaxis]
    else:
        targets = np.array([true_profile(scene) for scene in scenes])
    return *Maps.of(maps), torch.from_numpy(targets)
