"""What evaluation keeps of each clip besides the model's answer, from one FFT of the second."""

from functools import cache

import numpy as np
import scipy.fft
from numpy.typing import NDArray
from scipy.ndimage import uniform_filter1d

FINGERPRINT_BITS = 256
SPECTRUM_STEP_HZ = 16
SPECTRUM_BANDS = 128

DESCRIPTORS = np.dtype(
    [
        ("pitch_hz", np.float32),
        ("fingerprint", np.uint8, FINGERPRINT_BITS // 8),
        ("spectrum_db", np.float16, SPECTRUM_BANDS),
    ]
)
Descriptors = NDArray[np.void]
"""One `DESCRIPTORS` record for each clip."""

_TOP_HZ = 3000
_PITCHES_HZ = np.arange(120, 901)
_HARMONIC_WEIGHTS = (1.0, 0.7, 0.5)
_FINGERPRINT_HZ = 200 + 4 * np.arange(FINGERPRINT_BITS)
_SILENCE = np.float32(1e-20)


def measure_descriptors(clips: NDArray[np.float32], rate: int) -> Descriptors:
    """Return the descriptors of seconds of audio shaped (clips, rate).

    The bins of a whole second are 1 Hz apart at any rate, so descriptors do not depend on the rate.
    """
    centred = clips - clips.mean(axis=1, keepdims=True)
    spectrum = scipy.fft.rfft(centred * _window(rate))[:, :_TOP_HZ]
    power = spectrum.real**2 + spectrum.imag**2 + _SILENCE
    descriptors = np.empty(len(clips), DESCRIPTORS)
    descriptors["pitch_hz"] = _pitch_hz(power)
    # Which of two close bins is the stronger is an accident of that very second, and survives
    # a change of gain, rate, colouring or format. Model files store these bits: do not alter them.
    rises = power[:, _FINGERPRINT_HZ + 2] > power[:, _FINGERPRINT_HZ]
    descriptors["fingerprint"] = np.packbits(rises, axis=1)
    bands = power[:, : SPECTRUM_BANDS * SPECTRUM_STEP_HZ]
    descriptors["spectrum_db"] = 10 * np.log10(
        bands.reshape(-1, SPECTRUM_BANDS, SPECTRUM_STEP_HZ).mean(axis=2)
    )
    return descriptors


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
