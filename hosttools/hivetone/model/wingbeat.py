"""The wingbeat profile: for each of 62 pitches, how likely it is that a flight had that pitch.

A small network reads the spectrum at the harmonics of each pitch, with the same weights at every
pitch. It is part of the front end, so all models share it.
docs/internals/arithmetic.md gives the reasons for its inputs.
"""

import hashlib
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Final, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import model_validator

from hivetone.model.definition import WINGBEAT_OUTPUTS, FrontEnd, Frozen
from hivetone.model.network import Activation, Layer

Floats = NDArray[np.floating[Any]]

NETWORK_FILE: Final = Path(__file__).with_name("wingbeat.json")

LOWEST_HZ: Final = 84.0
STEPS_PER_OCTAVE: Final = 31
PITCHES_HZ: Final = LOWEST_HZ * 2 ** (np.arange(2 * STEPS_PER_OCTAVE) / STEPS_PER_OCTAVE)
PITCHES: Final = len(PITCHES_HZ)

BINS: Final = range(2, 212)
BIN_HZ: Final = 16000 / 1024
PAIRS: Final = 15
"""The 30 frames of a second are added up in pairs."""
FLOOR_RISE_DB: Final = 10.0
"""One bin holds more rounding than a band, so its floor lies this far above the bands' floor."""
CONTRAST_BINS: Final = 17
CAP_DB: Final = 24.0
UNIT_DB: Final = 6.0
"""An input of 1 to the network."""

HARMONICS: Final = (1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 0.5, 1.5, 2.5, 3.5, 4.5, 5.5)
NOVELTY_HARMONICS: Final = (1, 2, 3, 4, 5, 6, 1.5, 2.5)
GRID_POINTS: Final = 196
"""Frequencies in the pitches' steps, from half the lowest pitch to ten times the highest."""

ACTIVATION_LIMIT: Final = 31.0
"""A ReLU's output is clipped to this, so that the device can hold it in 16 bits."""
MAX_WEIGHT_SCALE: Final = 0.124
MAX_CHANNELS: Final = 16


def has_wingbeat(front_end: FrontEnd) -> bool:
    """Whether the front end's frames and spectrum are those that the profile is made from."""
    framing = (front_end.sample_rate, front_end.frame_length, front_end.hop)
    return framing == (16000, 1024, 512) and front_end.high_hz >= 3300


def grid_offset(harmonic: float) -> int:
    """Harmonic h of pitch p lies at the grid's point p + grid_offset(h)."""
    return round(STEPS_PER_OCTAVE * (1 + float(np.log2(harmonic))))


@cache
def grid_weights() -> NDArray[np.float64]:
    """Return (bins, grid points): triangles one step or one bin wide, each adding up to 1."""
    centres = LOWEST_HZ / 2 * 2 ** (np.arange(GRID_POINTS) / STEPS_PER_OCTAVE) / BIN_HZ
    widths = np.maximum(1, centres * (2 ** (1 / STEPS_PER_OCTAVE) - 1))
    weights = np.maximum(0, 1 - np.abs(np.array(BINS)[:, None] - centres) / widths)
    return np.asarray(weights / weights.sum(axis=0))


@cache
def _matrices(dtype: np.dtype[Any]) -> tuple[Floats, Floats]:
    """Return the one that takes the moving mean from a spectrum, and the one onto the grid."""
    near = np.abs(np.subtract.outer(BINS, BINS)) <= CONTRAST_BINS // 2
    contrast = np.eye(len(BINS)) - near / near.sum(axis=0)
    return contrast.astype(dtype), (grid_weights() / UNIT_DB).astype(dtype)


@dataclass(frozen=True)
class SpectralMaps:
    """What the network reads, along the grid. None depends on the gain or is negative."""

    contrast: Floats
    """(clips, pairs, grid): how far the spectrum stands above its neighbouring bins; 0 to 4."""
    novelty: Floats
    """(clips, pairs, grid): how far it stands above its own mean over the second; 0 to 4."""
    steady: Floats
    """(clips, grid): the contrast of that mean spectrum, plus 4; 0 to 8."""


def spectral_maps(spectra_db: Floats) -> SpectralMaps:
    """Take (clips, pairs, bins), as `Extractor.log_mel_and_spectra` gives them."""
    less_moving_mean, onto_grid = _matrices(spectra_db.dtype)

    def capped_on_grid(decibels: Floats, cap_db: float) -> Floats:
        rows = np.clip(decibels, 0, cap_db, out=decibels).reshape(-1, len(BINS)) @ onto_grid
        return rows.reshape(*decibels.shape[:-1], GRID_POINTS)

    contrast = (spectra_db.reshape(-1, len(BINS)) @ less_moving_mean).reshape(spectra_db.shape)
    steady = capped_on_grid(contrast.mean(axis=1) + CAP_DB, 2 * CAP_DB)
    novelty = spectra_db - spectra_db.mean(axis=1, keepdims=True)
    return SpectralMaps(capped_on_grid(contrast, CAP_DB), capped_on_grid(novelty, CAP_DB), steady)


def pitch_positions() -> NDArray[np.float64]:
    """Return (2, pitches): the two inputs that tell the network which pitch it is at."""
    along = np.linspace(0, 1, PITCHES)
    return np.stack([along, np.abs(2 * along - 1)])


class WingbeatNetwork(Frozen):
    """Each layer runs at every pitch. Beyond the first and last pitch all values are zero."""

    harmonics: Layer
    """For each pair of frames. Inputs: `contrast` at `HARMONICS`, then `novelty` at its own."""
    motion: Layer
    """Inputs: the outputs of `harmonics` for [this pair, the next][pitch -1, 0, +1][channel]."""
    steady: Layer
    """Inputs: `steady` at `HARMONICS`."""
    context: Layer
    """A pitch's summary is the maximum of `motion` over time, its mean, and `steady`. Inputs: the
    summaries at pitch -1, 0 and +1, their mean over all pitches, their maximum, and
    `pitch_positions`."""
    output: Layer
    """One sigmoid for each of `WINGBEAT_OUTPUTS`."""

    @model_validator(mode="after")
    def _check_shapes(self) -> Self:
        summary = 2 * self.motion.outputs + self.steady.outputs
        needed = (
            len(HARMONICS) + len(NOVELTY_HARMONICS),
            6 * self.harmonics.outputs,
            len(HARMONICS),
            5 * summary + 2,
            self.context.outputs,
        )
        for (name, layer), inputs in zip(self, needed, strict=True):
            activation = "sigmoid" if name == "output" else "relu"
            if (layer.inputs, layer.activation) != (inputs, activation):
                raise ValueError(f"{name} needs {inputs} inputs and a {activation}")
            if layer.outputs > MAX_CHANNELS or max(layer.scales) > MAX_WEIGHT_SCALE:
                raise ValueError(f"{name} has too many outputs or too large weights for the device")
        if self.output.outputs != len(WINGBEAT_OUTPUTS):
            raise ValueError(f"output needs {len(WINGBEAT_OUTPUTS)} outputs")
        return self

    @cached_property
    def id(self) -> str:
        """Eight hexadecimal digits. A model with wingbeat features names the network it needs."""
        return hashlib.sha256(self.model_dump_json().encode()).hexdigest()[:8]

    def profiles(self, maps: SpectralMaps) -> Floats:
        """Return (clips, outputs, pitches), each from 0 to 1."""
        # Channels come first throughout, so that each layer is one matrix product.
        readings = _at(maps.contrast, HARMONICS) + _at(maps.novelty, NOVELTY_HARMONICS)
        around = _neighbours(_apply(self.harmonics, np.stack(readings)))
        steps = [each[:, :, :-1] for each in around] + [each[:, :, 1:] for each in around]
        motion = _apply(self.motion, np.concatenate(steps))
        steady = _apply(self.steady, np.stack(_at(maps.steady, HARMONICS)))
        summary = np.concatenate([motion.max(axis=2), motion.mean(axis=2), steady])
        overall = np.concatenate([summary.mean(axis=2), summary.max(axis=2)])[..., np.newaxis]
        positions = pitch_positions()[:, np.newaxis].astype(summary.dtype)
        shared = [np.broadcast_to(x, (len(x), *summary.shape[1:])) for x in (overall, positions)]
        context = _apply(self.context, np.concatenate(_neighbours(summary) + shared))
        return _apply(self.output, context).swapaxes(0, 1)


def _at(values: Floats, harmonics: tuple[float, ...]) -> list[Floats]:
    return [values[..., first : first + PITCHES] for first in map(grid_offset, harmonics)]


def _neighbours(values: Floats) -> list[Floats]:
    padded = np.zeros((*values.shape[:-1], PITCHES + 2), values.dtype)
    padded[..., 1:-1] = values
    return [padded[..., first : first + PITCHES] for first in range(3)]


def _apply(layer: Layer, values: Floats) -> Floats:
    sums: Floats = layer.matrix.T.astype(values.dtype) @ values.reshape(len(values), -1)
    sums += np.array(layer.biases, values.dtype)[:, np.newaxis]
    if layer.activation == "sigmoid":
        sums = 0.5 + 0.5 * np.tanh(sums / 2)
    else:
        np.clip(sums, 0, ACTIVATION_LIMIT, out=sums)
    return sums.reshape(layer.outputs, *values.shape[1:])


def quantised_layer(weights: ArrayLike, biases: ArrayLike, activation: Activation) -> Layer:
    """Round trained weights, shaped (outputs, inputs), to what the device can hold."""
    matrix = np.asarray(weights, np.float64)
    scales = np.clip(np.abs(matrix).max(axis=1) / 127, 1e-6, MAX_WEIGHT_SCALE).round(9)
    return Layer(
        weights=np.rint(matrix / scales[:, np.newaxis]).clip(-127, 127).astype(int).tolist(),
        scales=scales.tolist(),
        biases=np.asarray(biases, np.float64).round(6).tolist(),
        activation=activation,
    )


@cache
def wingbeat_network() -> WingbeatNetwork:
    """Return the network that ships with hivetone."""
    return WingbeatNetwork.model_validate_json(NETWORK_FILE.read_bytes())
