"""The starter's autoencoder and head, fitted to the profiles of invented seconds at a hive."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from hivetone.audio.synthesis.mixer import Mixer
from hivetone.audio.synthesis.scenes import at_entrance
from hivetone.model.classes import DRONE, OTHER, STANDARD
from hivetone.model.definition import WingbeatFeature
from hivetone.model.network import Network
from hivetone.model.pitch import wingbeat_features
from hivetone.model.wingbeat import WingbeatNetwork
from hivetone.progress import Progress
from hivetone.training.autoencoder import Autoencoder, LearningSchedule, shortened
from hivetone.training.recipes import FIELD
from hivetone.training.selection import select
from hivetone.training.starter.profile import BLOCK, maps_of
from hivetone.training.starter.recordings import Recordings

CLASSES = STANDARD.with_own(["hornet"])
HORNET = CLASSES.index("hornet")

# MFCC are not offered: those of invented sound say little about real sound.
_OFFERED = (
    *(WingbeatFeature(output="passing", step=step, centred=True) for step in range(-20, 8)),
    *(WingbeatFeature(output="steady", step=step, centred=True) for step in range(-16, 1, 2)),
    *(WingbeatFeature(output="steady", step=step, centred=False) for step in range(31)),
    # A hornet that comes close swells as a pass does.
    *(WingbeatFeature(output="passing", step=step, centred=False) for step in range(1, 28, 2)),
)
# With the cap of `field`, the LASSO would drop pitches at the edges of the hornets' range.
_RECIPE = replace(
    FIELD, encoder=((48, "relu"), (24, "relu"), (8, "linear")), most_features=len(_OFFERED)
)

_BLOCKS, _STOCK, _STEPS = 1600, 2400, 3000
_PITCH_ERROR = 0.012
"""The measured workers' pitch is off by about this share."""
_DECAY, _JITTER = 0.6, 0.7
"""Strong noise on the features keeps the network from details that only invented sound has."""
_FEATURE_SCALE = 4.0
"""All features are probabilities, so one scale suits them, and rare ones are not magnified."""
_OTHER_LEAD = 1.5

_MARGINS = {"drone": 1.6, "hornet": -0.9}
"""The lead needed over the other classes. The drone's keeps false drones under 2.5 % at the tuning
sites. A hornet may trail a little, because real hornets score less than invented ones."""


def invented_seconds(
    profiler: WingbeatNetwork, mixers: Sequence[Mixer], blocks: int, progress: Progress
) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
    """Return the offered features of some seconds, and their classes."""
    features = []
    labels: list[int] = []
    for block in range(blocks):
        progress.advance("Mixing seconds at a hive", block, blocks)
        mixer = mixers[block % len(mixers)]
        scenes, names = zip(*(at_entrance(mixer) for _ in range(BLOCK)), strict=True)
        worker_hz = [scene.worker_hz * mixer.rng.lognormal(0, _PITCH_ERROR) for scene in scenes]
        features.append(wingbeat_features(profiler.profiles(maps_of(scenes)), _OFFERED, worker_hz))
        labels += map(CLASSES.index, names)
    return np.concatenate(features), np.array(labels)


def learn_classifier(
    profiler: WingbeatNetwork,
    recordings: Recordings,
    rng: np.random.Generator,
    effort: float,
    progress: Progress,
) -> tuple[tuple[WingbeatFeature, ...], Network]:
    stock = max(64, round(_STOCK * effort))
    # A second's passes are all invented or all real, since one hive's flights are alike.
    mixers = [Mixer(rng, stock, recordings.noises, recordings.insects, real) for real in (0, 1)]
    offered, labels = invented_seconds(profiler, mixers, max(4, round(_BLOCKS * effort)), progress)
    problems = {CLASSES.names[each]: (offered, labels == each) for each in (DRONE, OTHER, HORNET)}
    mask = select(_RECIPE, problems).mask
    features = offered[:, mask]
    scales = np.full(features.shape[1], _FEATURE_SCALE)
    autoencoder = Autoencoder(_RECIPE, features.mean(axis=0), scales, rng, CLASSES)
    schedule = LearningSchedule(round(_STEPS * effort), 512, 1e-2, _DECAY, _JITTER, _OTHER_LEAD)
    autoencoder.learn(
        features, labels, schedule, lambda step: progress.advance("Training", step, schedule.steps)
    )
    network = _with_margins(autoencoder.quantised())
    return tuple(_OFFERED[index] for index in np.flatnonzero(mask)), network


def _with_margins(network: Network) -> Network:
    """The error's threshold stays wide open: invented flights cannot say how odd real ones are."""
    (head,) = network.head
    margins = [_MARGINS.get(name, 0) for name in CLASSES.names]
    biases = shortened(np.subtract(head.biases, margins))
    return network.model_copy(update={"head": (head.model_copy(update={"biases": biases}),)})
