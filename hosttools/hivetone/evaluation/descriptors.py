"""What evaluation keeps of each clip besides the model's answer, from one FFT of the second."""

from functools import cache

import numpy as np
import scipy.fft
import soxr
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy.ndimage import uniform_filter1d

FINGERPRINT_BITS = 256
SHIFTS = np.array([-2, -1, 1, 2, 3]) / 6
"""In seconds. A fingerprint survives a shift of 0.1 s, so these catch a copy cut at any point."""
SPECTRUM_STEP_HZ = 16
SPECTRUM_BANDS = 128

DESCRIPTORS = np.dtype(
    [
        ("pitch_hz", np.float32),
        ("fingerprint", np.uint8, FINGERPRINT_BITS // 8),
        ("shifted_fingerprints", np.uint8, (len(SHIFTS), FINGERPRINT_BITS // 8)),
        ("spectrum_db", np.float16, SPECTRUM_BANDS),
    ]
)
Descriptors = NDArray[np.void]
"""One `DESCRIPTORS` record for each clip."""

_TOP_HZ = 3000
_SHIFTING_RATE = 3600
_PITCHES_HZ = np.arange(120, 901)
_HARMONIC_WEIGHTS = (1.0, 0.7, 0.5)
_FINGERPRINT_HZ = 200 + 4 * np.arange(FINGERPRINT_BITS)
_SILENCE = np.float32(1e-20)


def measure_descriptors(
    clips: NDArray[np.float32], rate: int, follows: NDArray[np.bool_] | None = None
) -> Descriptors:
    """Return the descriptors of seconds of audio shaped (clips, rate).

    `follows` marks the clips that carry straight on from the one before. The bins of a whole second
    are 1 Hz apart at any rate, so descriptors do not depend on the rate.
    """
    centred = clips - clips.mean(axis=1, keepdims=True)
    power = _power(centred)
    descriptors = np.empty(len(clips), DESCRIPTORS)
    descriptors["pitch_hz"] = _pitch_hz(power)
    descriptors["fingerprint"] = _fingerprints(power)
    descriptors["shifted_fingerprints"] = _fingerprints(_power(_shifted(centred, follows)))
    bands = power[:, : SPECTRUM_BANDS * SPECTRUM_STEP_HZ]
    descriptors["spectrum_db"] = 10 * np.log10(
        bands.reshape(-1, SPECTRUM_BANDS, SPECTRUM_STEP_HZ).mean(axis=2)
    )
    return descriptors


def _power(seconds: NDArray[np.float32]) -> NDArray[np.float32]:
    spectrum = scipy.fft.rfft(seconds * _window(seconds.shape[-1]))[..., :_TOP_HZ]
    return np.asarray(spectrum.real**2 + spectrum.imag**2 + _SILENCE)


def _fingerprints(power: NDArray[np.float32]) -> NDArray[np.uint8]:
    # Which of two close bins is the stronger is an accident of that very second, and survives
    # a change of gain, rate, colouring or format. Model files store these bits: do not alter them.
    return np.packbits(power[..., _FINGERPRINT_HZ + 2] > power[..., _FINGERPRINT_HZ], axis=-1)


def _shifted(clips: NDArray[np.float32], follows: NDArray[np.bool_] | None) -> NDArray[np.float32]:
    """Return each clip at each of `SHIFTS`, at a low rate. Where no neighbour joins, it is zero."""
    rate = _SHIFTING_RATE
    own = soxr.resample(clips.ravel(), clips.shape[1], rate, "LQ").reshape(-1, rate)
    around = np.zeros((len(own), 3, rate), np.float32)
    around[:, 1] = own
    if follows is not None:
        later = np.flatnonzero(follows[1:]) + 1
        around[later, 0], around[later - 1, 2] = own[later - 1], own[later]
    windows = sliding_window_view(around.reshape(len(own), -1), rate, axis=1)
    return np.asarray(windows[:, np.round((1 + SHIFTS) * rate).astype(int)])


@cache
def _window(rate: int) -> NDArray[np.float32]:
    """Return a Hann window scaled so that squared bins are a power density in full scale per Hz."""
    window = np.hanning(rate + 1)[:-1]
    return np.asarray(window * np.sqrt(2 / (rate * (window**2).sum())), np.float32)


def _pitch_hz(power: NDArray[np.float32]) -> NDArray[np.intp]:
    """Return the pitch whose first harmonics stand highest above their surroundings."""
    # The running sum can round to below zero after a peak.
    level = np.log(np.maximum(uniform_filter1d(power, 11, axis=1), _SILENCE))
    prominence = level - uniform_filter1d(level, 201, axis=1)
    salience = sum(
        weight * prominence[:, _PITCHES_HZ * harmonic]
        for harmonic, weight in enumerate(_HARMONIC_WEIGHTS, start=1)
    )
    return np.asarray(_PITCHES_HZ[np.argmax(salience, axis=1)])
