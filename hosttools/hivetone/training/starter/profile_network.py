"""The wingbeat network in torch, for learning the weights that `model.wingbeat` runs."""

from typing import NamedTuple, Self

import numpy as np
import torch
from torch.nn import functional

from hivetone.model import wingbeat
from hivetone.model.network import Activation
from hivetone.model.wingbeat import HARMONICS, NOVELTY_HARMONICS, PITCHES, WingbeatNetwork

_COMBS, _MOTIONS, _STEADY, _CONTEXT = 8, 12, 8, 16
_SHAPES = {
    "harmonics": (len(HARMONICS) + len(NOVELTY_HARMONICS), _COMBS),
    "motion": (6 * _COMBS, _MOTIONS),
    "steady": (len(HARMONICS), _STEADY),
    "context": (5 * (2 * _MOTIONS + _STEADY) + 2, _CONTEXT),
    "output": (_CONTEXT, 2),
}
_USUAL_INPUT = {"harmonics": 0.3, "steady": wingbeat.CAP_DB / wingbeat.UNIT_DB}
"""Learning is quicker on inputs around zero. The stored biases take these up."""
_RARE_LOGIT = -3.0
_BATCH = 32
_ACTIVITY_COST = 0.003
"""The sensor skips inputs that are zero, so a quiet first layer saves it instructions."""
_ROUNDED_FROM = 0.9
"""The last of the learning uses rounded weights, so that eight bits lose nothing afterwards."""


class Maps(NamedTuple):
    """`SpectralMaps` in half the memory."""

    moving: torch.Tensor
    """Contrast and novelty, side by side."""
    steady: torch.Tensor

    @classmethod
    def of(cls, maps: wingbeat.SpectralMaps) -> Self:
        moving = torch.from_numpy(np.concatenate([maps.contrast, maps.novelty], axis=2))
        return cls(moving.half(), torch.from_numpy(maps.steady))


class ProfileNetwork(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.layers = torch.nn.ModuleDict({n: torch.nn.Linear(*s) for n, s in _SHAPES.items()})
        torch.nn.init.constant_(self.layers["output"].get_parameter("bias"), _RARE_LOGIT)
        contrast = [wingbeat.grid_offset(each) for each in HARMONICS]
        novelty = [wingbeat.GRID_POINTS + wingbeat.grid_offset(each) for each in NOVELTY_HARMONICS]
        self._steady_points, self._moving_points = (
            (torch.arange(PITCHES)[:, None] + torch.tensor(offsets)).ravel()
            for offsets in (contrast, contrast + novelty)
        )
        self._positions = torch.tensor(wingbeat.pitch_positions().T, dtype=torch.float32)
        weights, biases = zip(*(each.parameters() for each in self.layers.values()), strict=True)
        # Muon needs about half of AdamW's steps here, but takes only matrices.
        self._optimisers: tuple[torch.optim.Optimizer, ...] = (
            torch.optim.Muon(weights, weight_decay=0.01, adjust_lr_fn="match_rms_adamw"),
            torch.optim.AdamW(biases, fused=True),
        )
        self._is_rounded = False

    def load(self, network: WingbeatNetwork) -> None:
        """The inverse of `quantised`."""
        for name in _SHAPES:
            layer = getattr(network, name)
            weights = torch.tensor(layer.matrix.T, dtype=torch.float32)
            biases = torch.tensor(layer.biases) + _USUAL_INPUT.get(name, 0) * weights.sum(1)
            self.layers[name].load_state_dict({"weight": weights, "bias": biases})

    def forward(
        self, moving: torch.Tensor, steady: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """Return logits shaped (clips, outputs, pitches), and the first layer's mean output."""
        clips, pairs, _ = moving.shape
        readings = moving.flatten(0, 1).float().index_select(1, self._moving_points)
        combs = self._relu_layer("harmonics", readings.view(clips, pairs, PITCHES, -1))
        weights, biases = self._weights("motion")
        kernel = weights.view(_MOTIONS, 2, 3, _COMBS).permute(0, 3, 1, 2)
        motion = _relu(functional.conv2d(combs.permute(0, 3, 1, 2), kernel, biases, padding=(0, 1)))
        highest = functional.max_pool2d(motion, (pairs - 1, 1))[:, :, 0]
        readings = steady.index_select(1, self._steady_points).view(clips, PITCHES, -1)
        summary = torch.cat(
            [highest.mT, motion.mean(2).mT, self._relu_layer("steady", readings)], 2
        )
        padded = functional.pad(summary, (0, 0, 1, 1))
        overall = torch.cat([summary.mean(1), summary.amax(1)], 1)[:, None].expand(-1, PITCHES, -1)
        known = [
            padded[:, :-2],
            summary,
            padded[:, 2:],
            overall,
            self._positions.expand(clips, -1, -1),
        ]
        context = self._relu_layer("context", torch.cat(known, 2))
        return functional.linear(context, *self._weights("output")).mT, combs.mean()

    def learn(self, maps: Maps, targets: torch.Tensor, rate: float, done: float) -> None:
        """Take one step on a random batch. `done` runs from 0 to 1 over a stage of training."""
        self._is_rounded = done > _ROUNDED_FROM
        # The scenes lie in random order, so a run of them is a random batch and needs no copy.
        first = int(torch.randint(max(1, len(targets) - _BATCH), ()))
        rows = slice(first, first + _BATCH)
        logits, activity = self(maps.moving[rows], maps.steady[rows])
        loss = functional.binary_cross_entropy_with_logits(logits, targets[rows])
        self.zero_grad()
        torch.autograd.backward(loss + _ACTIVITY_COST * activity)
        for optimiser in self._optimisers:
            optimiser.param_groups[0]["lr"] = rate * min(50 * done, 1 - done)
            optimiser.step()

    def quantised(self) -> WingbeatNetwork:
        layers = {}
        for name in _SHAPES:
            weights, biases = (part.detach().numpy() for part in self._weights(name))
            activation: Activation = "sigmoid" if name == "output" else "relu"
            layers[name] = wingbeat.quantised_layer(weights, biases, activation)
        return WingbeatNetwork(**layers)

    def _weights(self, name: str) -> tuple[torch.Tensor, torch.Tensor]:
        weights: torch.Tensor
        weights, biases = self.layers[name].parameters()
        if self._is_rounded:
            scales = weights.abs().amax(1, keepdim=True) / 127
            weights = weights + ((weights / scales).round() * scales - weights).detach()
        return weights, biases - _USUAL_INPUT.get(name, 0) * weights.sum(1)

    def _relu_layer(self, name: str, values: torch.Tensor) -> torch.Tensor:
        return _relu(functional.linear(values, *self._weights(name)))


def _relu(values: torch.Tensor) -> torch.Tensor:
    return functional.hardtanh(values, 0, wingbeat.ACTIVATION_LIMIT)
