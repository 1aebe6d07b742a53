"""Fitting the network with torch, and rounding its weights to eight bits."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch.optim.adamw import adamw

from hivetone.model.classes import DRONE, OTHER, STANDARD, Classes
from hivetone.model.frontend import Floats
from hivetone.model.network import INPUT_LIMIT, Activation, Layer, Network
from hivetone.training.recipes import Recipe, Shape

RECONSTRUCTION_WEIGHT = 0.2


@dataclass(frozen=True)
class LearningSchedule:
    steps: int
    batch: int
    learning_rate: float
    weight_decay: float = 0.0
    jitter: Floats | float = 0.0
    """Noise on each scaled feature, so that the network cannot learn clips by heart."""
    other_lead: float = 0.0
    """How much further the drone's score must stay down on a sound that is no bee.

    Unlike a lower bias for `drone`, this costs no drones along the border with the workers.
    """


@dataclass(frozen=True)
class _Dense:
    weights: torch.Tensor
    biases: torch.Tensor
    activation: Activation

    def __call__(self, values: torch.Tensor) -> torch.Tensor:
        sums = torch.nn.functional.linear(values, self.weights, self.biases)
        if self.activation == "linear":
            return sums
        return sums.relu_() if self.activation == "relu" else sums.sigmoid_()

    def quantised(self) -> Layer:
        weights = self.weights.detach().double().numpy()
        scales = np.abs(weights).max(axis=1) / 127
        integers = np.round(weights / np.maximum(scales, 1e-30)[:, None]).astype(int)
        return Layer(
            weights=integers.tolist(),
            scales=shortened(scales),
            biases=shortened(self.biases.detach().numpy()),
            activation=self.activation,
        )


def shortened(values: Floats) -> tuple[float, ...]:
    """Drop the digits that float32 training never had, which would only swell the model file."""
    return tuple(float(f"{value:.7g}") for value in values)


def _through(layers: list[_Dense], values: torch.Tensor) -> torch.Tensor:
    for layer in layers:
        values = layer(values)
    return values


@contextmanager
def _one_thread() -> Iterator[None]:
    """Layers this small gain nothing from more, and sums would depend on the number of cores."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


class Autoencoder:
    """The network in floating point, on (feature - offset) * scale."""

    def __init__(
        self,
        recipe: Recipe,
        offsets: Floats,
        scales: Floats,
        rng: np.random.Generator,
        classes: Classes = STANDARD,
    ) -> None:
        self._rng, self._classes = rng, classes
        self._offsets, self._scales = shortened(offsets), shortened(scales)
        code = recipe.encoder[-1][0]
        self._encoder = self._layers(len(offsets), recipe.encoder)
        self._decoder = self._layers(code, (*recipe.decoder, (len(offsets), recipe.output)))
        scores: Shape = ((len(classes), "linear"),) if recipe.head else ()
        self._head = self._layers(code, recipe.head[:-1] + scores)

    def _layers(self, inputs: int, shape: Shape) -> list[_Dense]:
        layers = []
        for outputs, activation in shape:
            weights = self._rng.normal(0, (3 * inputs) ** -0.5, (outputs, inputs))
            # A ReLU that starts below zero for every clip never learns, and the code has only 8.
            biases = np.full(outputs, 0.2 if activation == "relu" else 0.0)
            weight_tensor, bias_tensor = (
                torch.tensor(values, dtype=torch.float32, requires_grad=True)
                for values in (weights, biases)
            )
            layers.append(_Dense(weight_tensor, bias_tensor, activation))
            inputs = outputs
        return layers

    def _inputs(self, features: Floats) -> torch.Tensor:
        inputs = features.astype(np.float32)
        inputs -= np.array(self._offsets, np.float32)
        inputs *= np.array(self._scales, np.float32)
        return torch.from_numpy(inputs).clamp_(-INPUT_LIMIT, INPUT_LIMIT)

    def _loss(
        self, inputs: torch.Tensor, noise: torch.Tensor, labels: torch.Tensor, other_lead: float
    ) -> torch.Tensor:
        code = _through(self._encoder, inputs + noise)
        errors = (_through(self._decoder, code) - inputs).square().mean(dim=1)
        if not self._head:
            return errors.mean()
        handicaps = torch.zeros(len(self._classes), len(self._classes))
        handicaps[OTHER, DRONE] = other_lead
        scores = _through(self._head, code) + handicaps[labels]
        naming = torch.nn.functional.cross_entropy(scores, labels)
        return naming + RECONSTRUCTION_WEIGHT * (errors * (labels != OTHER)).mean()

    def learn(
        self,
        features: Floats,
        labels: NDArray[np.intp],
        schedule: LearningSchedule,
        on_step: Callable[[int], None],
    ) -> None:
        """Run AdamW with a rate that rises briefly and then falls to nothing."""
        inputs, targets = self._inputs(features), torch.from_numpy(labels.astype(np.int64))
        layers = self._encoder + self._decoder + self._head
        parameters = [tensor for layer in layers for tensor in (layer.weights, layer.biases)]
        means, squares = ([torch.zeros_like(p) for p in parameters] for _ in range(2))
        counts = [torch.zeros(()) for _ in parameters]
        noises = self._rng.normal(0, schedule.jitter, (16 * schedule.batch, inputs.shape[1]))
        noise = torch.from_numpy(noises.astype(np.float32))
        with _one_thread():
            for step in range(schedule.steps):
                rows = torch.from_numpy(self._rng.integers(len(inputs), size=schedule.batch))
                first = int(self._rng.integers(len(noise) - schedule.batch))
                loss = self._loss(
                    inputs.index_select(0, rows),
                    noise[first : first + schedule.batch],
                    targets[rows],
                    schedule.other_lead,
                )
                gradients = list(torch.autograd.grad(loss, parameters))
                done = (step + 0.5) / schedule.steps
                # The class torch.optim.AdamW would spend seconds on importing torch's compiler.
                with torch.no_grad():
                    adamw(
                        parameters,
                        gradients,
                        means,
                        squares,
                        [],
                        counts,
                        fused=True,
                        amsgrad=False,
                        beta1=0.9,
                        beta2=0.99,
                        lr=schedule.learning_rate * min(20 * done, 1 - done),
                        weight_decay=schedule.weight_decay,
                        eps=1e-8,
                        maximize=False,
                    )
                on_step(step)

    def unquantised(self, features: Floats) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Return errors and scores before rounding, to measure what the rounding costs."""
        with _one_thread(), torch.no_grad():
            inputs = self._inputs(features)
            code = _through(self._encoder, inputs)
            errors = (_through(self._decoder, code) - inputs).square().mean(dim=1)
            scores = _through(self._head, code) if self._head else code[:, :0]
        return errors.double().numpy(), scores.double().numpy()

    def quantised(self) -> Network:
        """Return the network with int8 weights, and as yet no threshold."""
        return Network(
            offsets=self._offsets,
            scales=self._scales,
            encoder=tuple(layer.quantised() for layer in self._encoder),
            decoder=tuple(layer.quantised() for layer in self._decoder),
            head=tuple(layer.quantised() for layer in self._head),
            threshold=INPUT_LIMIT**2,
            classes=self._classes,
        )
