"""What a feature is: framing, mel bands, pooling over the clip and the DCT."""

from typing import Annotated, Final, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, model_validator

Pooling = Literal["mean", "delta", "delta2", "max"]
POOLINGS: Final[tuple[Pooling, ...]] = ("mean", "delta", "delta2", "max")

WingbeatOutput = Literal["passing", "steady"]
WINGBEAT_OUTPUTS: Final[tuple[WingbeatOutput, ...]] = ("passing", "steady")
"""A flight that goes by within the second; and one that stays, as in hovering or fanning."""

FULL_SCALE = 1 << 23
"""A sample of 1.0 in counts of the device's 24 bits."""

USABLE_BAND = 0.42
"""The share of a sample rate that microphones and resamplers pass unharmed."""

RELATIVE_FLOOR_DB = 70.0
"""No band is taken as weaker than this under its frame's strongest: integers lose it there."""

SWING_FLOOR_DB = 100.0
"""Nor as weaker than this under a sine that would span the frame's lowest and highest samples,
since a loud sound outside the bands uses up the FFT's precision too."""

ABSOLUTE_FLOOR_DB = -110.0
"""Keeps the logarithm of silence finite; under the noise of any 24-bit microphone."""

DELTA_FRAMES = 9

MAX_FRAMES = 250
"""The device sums a band over the clip's frames in 32 bits."""

# A band whose only bins lie at its very corners would be all rounding error.
_LEAST_WEIGHT = 0.01


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Feature(Frozen):
    """An MFCC: one DCT row applied to one pooling of the log-mel bands."""

    pooling: Pooling
    coefficient: Annotated[int, Field(ge=0)]


class WingbeatFeature(Frozen):
    """One value of the wingbeat profile, from 0 to 1."""

    output: WingbeatOutput
    step: Annotated[int, Field(ge=-61, le=61)]
    """In steps of 1/31 octave: from the workers' pitch if `centred`, and otherwise from 84 Hz."""
    centred: bool


AnyFeature = Feature | WingbeatFeature


class FrontEnd(Frozen):
    """How one second of audio becomes log-mel bands. Frames lie wholly inside the second."""

    sample_rate: Annotated[int, Field(ge=8000, le=48000)]
    frame_length: Literal[512, 1024, 2048]
    hop: Annotated[int, Field(ge=128)]
    bands: Annotated[int, Field(ge=8, le=64)]
    low_hz: float
    high_hz: float

    @model_validator(mode="after")
    def _check_geometry(self) -> Self:
        if self.hop * 2 not in (self.frame_length, self.frame_length // 2):
            raise ValueError("the hop must be a half or a quarter of the frame")
        if not DELTA_FRAMES <= self.frames <= MAX_FRAMES:
            raise ValueError(f"a second must hold {DELTA_FRAMES} to {MAX_FRAMES} frames")
        # A periodic Hann window confines a frame's DC to bins 0 and 1, which no band may then use.
        if not self.bin_hz <= self.low_hz < self.high_hz <= self.sample_rate / 2:
            raise ValueError(
                f"the bands must lie between {self.bin_hz:g} and {self.sample_rate / 2:g} Hz"
            )
        if self.mel_filters().max(axis=1).min() < _LEAST_WEIGHT:
            raise ValueError("some bands are too narrow to hold an FFT bin")
        return self

    @property
    def frames(self) -> int:
        return (self.sample_rate - self.frame_length) // self.hop + 1

    @property
    def bin_hz(self) -> float:
        return self.sample_rate / self.frame_length

    @property
    def swing_floor(self) -> float:
        """The least energy of a band, in a frame whose samples swing by 1 either way."""
        return float((self.frame_length / 4) ** 2 * 10 ** (-SWING_FLOOR_DB / 10))

    def window(self) -> NDArray[np.float64]:
        return np.hanning(self.frame_length + 1)[:-1]

    def band_edges_hz(self) -> NDArray[np.float64]:
        """Return `bands + 2` corners, evenly spaced in mel = 2595 log10(1 + Hz / 700)."""
        return np.geomspace(self.low_hz + 700, self.high_hz + 700, self.bands + 2) - 700

    def mel_filters(self) -> NDArray[np.float64]:
        """Return triangles of height 1, shaped (bands, frame_length / 2 + 1)."""
        bins_hz = np.arange(self.frame_length // 2 + 1) * self.bin_hz
        edges = self.band_edges_hz()
        return np.array(
            [np.interp(bins_hz, edges[band : band + 3], (0, 1, 0)) for band in range(self.bands)]
        )

    def dct_rows(self) -> NDArray[np.float64]:
        """Return the orthonormal DCT-II, shaped (coefficients, bands)."""
        index = np.arange(self.bands)
        rows = np.cos(np.pi / self.bands * np.outer(index, index + 0.5))
        return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True))

    def frame_weights(self, pooling: Literal["mean", "delta", "delta2"]) -> NDArray[np.float64]:
        """Return each frame's weight in a linear pooling.

        A delta is the derivative of a polynomial fitted to `DELTA_FRAMES` frames. Its mean over
        the clip telescopes, so only the frames at either end keep a weight.
        """
        if pooling == "mean":
            return np.full(self.frames, 1 / self.frames)
        order = 1 if pooling == "delta" else 2
        offsets = np.arange(DELTA_FRAMES) - DELTA_FRAMES // 2
        derivative = order * np.linalg.pinv(np.vander(offsets, order + 1))[0]
        positions = self.frames - DELTA_FRAMES + 1
        return np.convolve(derivative, np.full(positions, 1 / positions)).round(12)
