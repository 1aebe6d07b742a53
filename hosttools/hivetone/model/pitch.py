"""The workers' pitch, and the features that are read from a wingbeat profile around it."""

from collections.abc import Sequence
from typing import Final

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hivetone.model.definition import WINGBEAT_OUTPUTS, WingbeatFeature
from hivetone.model.wingbeat import PITCHES, PITCHES_HZ, Floats

USUAL_WORKER_HZ: Final = 230.0
"""Taken where nothing is known of the hive."""

WORKER_RANGE_HZ: Final = (170.0, 310.0)
"""Where the workers' pitch is looked for."""


def place_of(hz: ArrayLike) -> NDArray[np.float64]:
    """Return where a pitch lies among `PITCHES_HZ`, once it is rounded as the device gets it."""
    return np.asarray(np.interp(np.rint(np.multiply(hz, 16)) / 16, PITCHES_HZ, range(PITCHES)))


def wingbeat_features(
    profiles: Floats, features: Sequence[WingbeatFeature], worker_hz: ArrayLike
) -> NDArray[np.float64]:
    """Return (clips, features). `worker_hz` is one pitch, or one for each clip."""
    centred = np.array([each.centred for each in features])
    outputs = [WINGBEAT_OUTPUTS.index(each.output) for each in features]
    places = [each.step for each in features] + centred * place_of(worker_hz).reshape(-1, 1)
    # With a zero on either side, a feature fades out smoothly as it leaves the profile.
    padded = np.pad(profiles.astype(np.float64), ((0, 0), (0, 0), (1, 2)))
    below, share = np.divmod(np.clip(places + 1, 0, PITCHES + 1), 1)
    clips, below = np.arange(len(profiles))[:, np.newaxis], below.astype(np.intp)
    low, high = padded[clips, outputs, below], padded[clips, outputs, below + 1]
    return np.asarray(low + share * (high - low))


def worker_pitch_hz(passing: Floats) -> float | None:
    """Find the workers' pitch in the sum of many seconds' `passing` profiles.

    It is the middle of the highest peak. Return None if hardly a flight was heard.
    """
    smooth = np.convolve(passing, (1, 2, 3, 2, 1), "same") / 9
    low, high = np.searchsorted(PITCHES_HZ, WORKER_RANGE_HZ)
    peak = low + int(smooth[low:high].argmax())
    if smooth[peak] < 1:
        return None
    near = np.arange(peak - 3, min(peak + 4, PITCHES))
    weights = np.maximum(smooth[near] - smooth[peak] / 2, 0)
    return float(np.interp(near @ weights / weights.sum(), range(PITCHES), PITCHES_HZ))
