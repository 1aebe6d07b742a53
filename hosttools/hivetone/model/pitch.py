"""The workers' pitch, and the features that are read from a wingbeat profile around it."""

from collections.abc import Sequence
from typing import Final

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hivetone.formats.records import WINGBEAT_BINS, wingbeat_edges_hz
from hivetone.model.definition import WINGBEAT_OUTPUTS, WingbeatFeature
from hivetone.model.wingbeat import PITCHES, PITCHES_HZ, Floats

USUAL_WORKER_HZ: Final = 230.0
"""Taken where nothing is known of the hive."""

WORKER_STEPS: Final = range(32, 59)
"""Where the workers' pitch is looked for: 172 to 307 Hz. Recordings of many workers peak from 203
to 278 Hz."""

WEATHER_STEPS: Final = 5
"""How far from a hive's known pitch it is looked for: 12 %, which stops short of the drones."""

LEAST_EVIDENCE: Final = 12.0
"""In the smoothed evidence. Several clear passes give this."""

LIKELY: Final = 0.5
_PASSING: Final = WINGBEAT_OUTPUTS.index("passing")
_SMOOTHING: Final = (1, 2, 3, 2, 1)
_CENTROID_STEPS: Final = 3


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


def pitch_at(place: ArrayLike) -> NDArray[np.float64]:
    """The inverse of `place_of`."""
    return np.asarray(np.interp(np.asarray(place, float), range(PITCHES), PITCHES_HZ))


def evidence(profiles: Floats) -> NDArray[np.float64]:
    """Return how much passed at each pitch. The results for several stretches of audio add up.

    The cube keeps many doubtful seconds from outweighing a few clear flights.
    """
    return np.asarray(np.sum(profiles[:, _PASSING] ** 3, axis=0, dtype=np.float64))


def traffic_by_second(profiles: Floats) -> NDArray[np.float64]:
    """Return how much passed in each second, at any pitch."""
    return np.asarray(np.sum(profiles[:, _PASSING] ** 3, axis=1, dtype=np.float64))


def worker_pitch(heard: Floats, near_hz: float | None = None) -> float | None:
    """Return the commonest pitch in some `evidence`, or None if too few flights were heard.

    The firmware's `hvt_pitch.c` has the same rule.
    """
    steps = np.array(WORKER_STEPS)
    if near_hz is not None:
        steps = steps[np.abs(steps - np.rint(place_of(near_hz))) <= WEATHER_STEPS]
    if not len(steps):
        return None
    smooth = np.convolve(heard, _SMOOTHING, "same")
    peak = steps[smooth[steps].argmax()]
    # At the edge of the range, the highest point may be only the flank of other insects.
    if smooth[peak] < max(LEAST_EVIDENCE, smooth[peak - 1], smooth[peak + 1]):
        return None
    around = np.arange(peak - _CENTROID_STEPS, peak + _CENTROID_STEPS + 1)
    return float(np.average(PITCHES_HZ[around], weights=heard[around]))


def likeliest_pitches(profiles: Floats, count: int) -> NDArray[np.float64]:
    """Return (clips, count): the pitches of each second's flights, passing or steady.

    The likeliest comes first. NaN fills the row of a second that has fewer.
    """
    either = profiles.max(axis=1)
    peaks_hz = _peaks_hz(either)
    order = np.argsort(np.where(np.isnan(peaks_hz), np.inf, -either), axis=1, kind="stable")
    return np.take_along_axis(peaks_hz, order[:, :count], axis=1)


def histogram_bins(profiles: Floats) -> NDArray[np.bool_]:
    """Return (clips, bins): in which of the log's bins each second had a passing flight.

    Steady sound is left out, or an afternoon's fanning would look like a lower voice.
    """
    peaks_hz = _peaks_hz(profiles[:, _PASSING])
    clips, steps = np.nonzero(np.isfinite(peaks_hz))
    found = np.zeros((len(profiles), WINGBEAT_BINS + 2), bool)
    found[clips, np.digitize(peaks_hz[clips, steps], wingbeat_edges_hz())] = True
    return found[:, 1:-1]


def _peaks_hz(rows: Floats) -> NDArray[np.float64]:
    """Return, at each likely peak, the top of the parabola through it. Elsewhere it is NaN."""
    padded = np.pad(rows, ((0, 0), (1, 1)))
    rise, fall = rows - padded[:, :-2], rows - padded[:, 2:]
    is_peak = (rows > LIKELY) & (rise > 0) & (fall >= 0)
    shifts = (rise - fall) / np.where(is_peak, 2 * (rise + fall), 1)
    return np.where(is_peak, pitch_at(np.arange(PITCHES) + shifts), np.nan)
