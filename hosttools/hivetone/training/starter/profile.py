"""Teaching the wingbeat network, on scenes that are mixed afresh for each round."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from numpy.typing import NDArray

from hivetone.audio.synthesis.mixer import Mixer
from hivetone.audio.synthesis.scenes import Scene, any_flights
from hivetone.audio.synthesis.voices import RATE
from hivetone.model import wingbeat
from hivetone.model.definition import WINGBEAT_OUTPUTS
from hivetone.model.frontend import Extractor
from hivetone.progress import Progress
from hivetone.training.recipes import FIELD
from hivetone.training.starter.profile_network import Maps, ProfileNetwork
from hivetone.training.starter.recordings import Recordings

BLOCK = 50
"""Scenes that are analysed together."""

_ROUNDS = 12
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
    torch.manual_seed(int(rng.integers(1 << 31)))
    network = ProfileNetwork()
    rounds = max(1, round(_ROUNDS * effort))
    share = _ROUNDS * effort / rounds
    steps = round(_STEPS * share)
    for first in range(0, rounds * steps, steps):
        mixer = Mixer(rng, max(64, round(_STOCK * share)), recordings.noises, recordings.insects)
        blocks = _blocks(mixer, max(1, round(_BLOCKS * share)), progress)
        moving, steady, targets = (torch.cat(part) for part in zip(*blocks, strict=True))
        for step in range(first, first + steps):
            network.learn(Maps(moving, steady), targets, (step + 0.5) / (rounds * steps))
            progress.advance("Teaching the wingbeat network", step, rounds * steps)
    return network.quantised()


def _blocks(mixer: Mixer, count: int, progress: Progress) -> Iterator[tuple[torch.Tensor, ...]]:
    for _ in range(count):
        progress.stop_if_cancelled()
        scenes = [any_flights(mixer) for _ in range(BLOCK)]
        targets = np.array([true_profile(scene) for scene in scenes])
        yield (*Maps.of(maps_of(scenes)), torch.from_numpy(targets))
