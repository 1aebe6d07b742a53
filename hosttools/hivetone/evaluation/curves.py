"""Drones found against false drones, as the bar for saying `drone` is moved."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hivetone.audio.splits import Indices
from hivetone.evaluation.metrics import CLIPS_PER_HOUR
from hivetone.model.classes import DRONE
from hivetone.model.network import Decisions, Network

_BUDGETS_PER_HOUR = (0, 1, 10, 30, 100, 300)


@dataclass(frozen=True)
class OperatingPoint:
    false_drones_per_hour: float
    drone_recall: float


@dataclass(frozen=True)
class Curve:
    """Every bar that makes a difference, from the strictest to the loosest."""

    false_drones_per_hour: NDArray[np.float64]
    drone_recall: NDArray[np.float64]

    def corners(self) -> "Curve":
        """Return the points that no other beats, which are all that a plot needs."""
        last = np.diff(self.false_drones_per_hour, append=np.inf) > 0
        false, found = self.false_drones_per_hour[last], self.drone_recall[last]
        rises = np.diff(found, prepend=-1) > 0
        return Curve(false[rises], found[rises])

    def landmarks(self) -> list[OperatingPoint]:
        """Return the most drones to be had within a few round budgets of false drones."""
        best = self.corners()
        within = np.searchsorted(best.false_drones_per_hour, _BUDGETS_PER_HOUR, side="right") - 1
        return [
            OperatingPoint(float(best.false_drones_per_hour[at]), float(best.drone_recall[at]))
            for at in np.unique(within)
        ]


def trade_off(network: Network, decisions: Decisions, labels: Indices) -> Curve | None:
    """Return the curve; None unless there are both drones and other clips."""
    is_drone = labels == DRONE
    if is_drone.all() or not is_drone.any():
        return None
    evidence, candidates = decisions.errors, is_drone
    if network.head:
        rivals = np.delete(decisions.scores, DRONE, axis=1).max(axis=1)
        accepted = decisions.errors <= network.threshold
        evidence, candidates = (decisions.scores[:, DRONE] - rivals)[accepted], is_drone[accepted]
    bars, bar = np.unique(-evidence, return_inverse=True)
    false, found = (
        np.bincount(bar[rows] + 1, minlength=len(bars) + 1).cumsum()
        for rows in (~candidates, candidates)
    )
    return Curve(false * CLIPS_PER_HOUR / (~is_drone).sum(), found / is_drone.sum())
