"""The two figures of a second's sound that the log keeps, for judging the microphone."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.floating[Any]]


def level_and_tilt_db(log_mel: _Floats) -> tuple[_Floats, _Floats]:
    """Return each clip's mean band, and its top third of the bands less its bottom third.

    `log_mel` is shaped (clips, frames, bands). A third is rounded up, as on the device.
    """
    bands = log_mel.mean(axis=1)
    third = math.ceil(bands.shape[1] / 3)
    return bands.mean(axis=1), (bands[:, -third:] - bands[:, :third]).mean(axis=1)
