"""Features to a decision in floating point, with the quantised weights."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from hivetone.model.classes import STANDARD, Classes
from hivetone.model.definition import Frozen

MAX_WIDTH = 256
MAX_LAYERS = 8
MAX_WEIGHTS = 400_000
"""One byte each, which the firmware's partition has room for beside a radio stack."""

INPUT_LIMIT = 32.0
"""Scaled features are clipped to plus or minus this, which bounds the device's integers."""

ACTIVATION_LIMIT = 2048.0
"""So is the sum at each unit."""

MAX_OFFSET = 2048.0

MAX_SCALE = 64.0
"""Keeps a feature that hardly varies from magnifying rounding errors into a signal."""

Activation = Literal["linear", "relu", "sigmoid"]
Int8 = Annotated[int, Field(ge=-127, le=127)]


class Layer(Frozen):
    """output = activation(weights @ input * scales + biases), with one row for each output."""

    weights: Annotated[tuple[tuple[Int8, ...], ...], Field(min_length=1, max_length=MAX_WIDTH)]
    scales: tuple[Annotated[float, Field(ge=0, lt=1)], ...]
    biases: tuple[Annotated[float, Field(ge=-ACTIVATION_LIMIT, le=ACTIVATION_LIMIT)], ...]
    activation: Activation

    @model_validator(mode="after")
    def _check_shape(self) -> Self:
        if not self.outputs == len(self.scales) == len(self.biases):
            raise ValueError("each row of weights needs one scale and one bias")
        if any(len(row) != self.inputs for row in self.weights):
            raise ValueError("the rows of weights differ in length")
        return self

    @property
    def inputs(self) -> int:
        return len(self.weights[0])

    @property
    def outputs(self) -> int:
        return len(self.weights)

    @property
    def matrix(self) -> NDArray[np.float64]:
        """The scaled weights, shaped (inputs, outputs)."""
        return _matrix_of(self)

    def apply(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        sums = np.clip(values @ self.matrix + self.biases, -ACTIVATION_LIMIT, ACTIVATION_LIMIT)
        if self.activation == "relu":
            return np.maximum(sums, 0)
        if self.activation == "sigmoid":
            return 0.5 + 0.5 * np.tanh(sums / 2)
        return sums


# Kept outside the layer, where an array would break `==` and outlive `model_copy`.
@lru_cache(maxsize=4 * MAX_LAYERS)
def _matrix_of(layer: Layer) -> NDArray[np.float64]:
    return np.array(layer.weights, np.float64).T * layer.scales


Layers = Annotated[tuple[Layer, ...], Field(max_length=MAX_LAYERS)]


@dataclass(frozen=True)
class Decisions:
    """One row for each clip."""

    labels: NDArray[np.intp]
    """Each clip's class, as its place in `Classes.names`."""
    errors: NDArray[np.float64]
    """The autoencoder's mean squared error."""
    scores: NDArray[np.float64]
    """The head's logits in the order of the classes; no columns where there is no head."""


class Network(Frozen):
    """An autoencoder on (feature - offset) * scale, and perhaps a head on its code.

    Without a head, an error above the threshold means `drone`, and any other `worker`. With one,
    it means `other`, and below the threshold the highest score wins, the first of equals.
    """

    offsets: Annotated[
        tuple[Annotated[float, Field(ge=-MAX_OFFSET, le=MAX_OFFSET)], ...],
        Field(min_length=1, max_length=MAX_WIDTH),
    ]
    scales: tuple[Annotated[float, Field(ge=0, le=MAX_SCALE)], ...]
    encoder: Annotated[Layers, Field(min_length=1)]
    decoder: Annotated[Layers, Field(min_length=1)]
    head: Layers
    threshold: Annotated[float, Field(ge=0, le=INPUT_LIMIT**2)]
    classes: Classes = STANDARD
    """What the head's outputs stand for."""

    @model_validator(mode="after")
    def _check_widths(self) -> Self:
        if len(self.scales) != len(self.offsets):
            raise ValueError("each feature needs one offset and one scale")
        code = _width_after(self.encoder, len(self.offsets))
        if _width_after(self.decoder, code) != len(self.offsets):
            raise ValueError("the decoder needs one output for each feature")
        if self.head and _width_after(self.head, code) != len(self.classes):
            raise ValueError("the head needs one output for each class")
        if self.classes.own and not self.head:
            raise ValueError("without a head, a network can only tell drones from workers")
        return self

    def decide(self, features: NDArray[np.float64]) -> Decisions:
        inputs = np.clip((features - self.offsets) * self.scales, -INPUT_LIMIT, INPUT_LIMIT)
        code = _through(self.encoder, inputs)
        errors = np.mean((_through(self.decoder, code) - inputs) ** 2, axis=1)
        scores = _through(self.head, code) if self.head else np.empty((len(inputs), 0))
        return Decisions(self.labels_for(errors, scores), errors, scores)

    def labels_for(
        self, errors: NDArray[np.float64], scores: NDArray[np.float64]
    ) -> NDArray[np.intp]:
        unfamiliar = errors > self.threshold
        if self.head:
            return np.where(unfamiliar, self.classes.background, scores.argmax(axis=1))
        return np.where(unfamiliar, self.classes.drone, self.classes.worker)


def _width_after(layers: tuple[Layer, ...], width: int) -> int:
    for layer in layers:
        if layer.inputs != width:
            raise ValueError(f"a layer takes {layer.inputs} inputs but is given {width}")
        width = layer.outputs
    return width


def _through(layers: tuple[Layer, ...], values: NDArray[np.float64]) -> NDArray[np.float64]:
    for layer in layers:
        values = layer.apply(values)
    return values
