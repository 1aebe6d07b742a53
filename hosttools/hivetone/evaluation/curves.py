"""Drones found against false drones, as the bar for saying `drone` is moved."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hivetone.audio.splits import Origins
from hivetone.evaluation.metrics import CLIPS_PER_HOUR, false_drone_rate
from hivetone.model.classes import DRONE
from hivetone.model.network import Decisions, Network

_BUDGETS_PER_HOUR = (0, 1, 10, 30, 100, 300)


@dataclass(frozen=True)
class OperatingPoint:
    false_drones_per_hour: float
    drone_recall: float
    false_drones_per_hour_low: float
    false_drones_per_hour_high: float
    """A minute without a false drone does not show that an hour has none."""


@dataclass(frozen=True)
class Curve:
    """The bars that no other bar beats, from the strictest to the loosest."""

    false_drones_per_hour: NDArray[np.float64]
    drone_recall: NDArray[np.float64]
    landmarks: list[OperatingPoint]
    """The most drones to be had within a few round budgets of false drones."""


def drone_evidence(network: Network, decisions: Decisions) -> NDArray[np.float64]:
    """Return what the bar is applied to; minus infinity for a clip that the threshold rejects."""
    if not network.head:
        return decisions.errors
    drone = network.classes.drone
    lead = decisions.scores[:, drone] - np.delete(decisions.scores, drone, axis=1).max(axis=1)
    return np.where(decisions.errors <= network.threshold, lead, -np.inf)


def trade_off(evidence: NDArray[np.float64], origins: Origins) -> Curve | None:
    """Return the curve; None unless there are both drones and other clips."""
    is_drone = origins.labels == DRONE
    if is_drone.all() or not is_drone.any():
        return None
    bars = np.append(np.inf, np.unique(evidence[np.isfinite(evidence)])[::-1])
    false, found = (
        np.searchsorted(np.sort(-evidence[rows]), -bars, side="right") / rows.sum()
        for rows in (~is_drone, is_drone)
    )
    corners = np.flatnonzero(np.diff(false, append=np.inf) > 0)
    corners = corners[np.diff(found[corners], prepend=-1) > 0]
    per_hour = np.round(false[corners] * CLIPS_PER_HOUR, 9)
    landmarks = []
    for at in corners[np.unique(np.searchsorted(per_hour, _BUDGETS_PER_HOUR, side="right") - 1)]:
        if rate := false_drone_rate(origins, evidence >= bars[at]):
            landmarks.append(OperatingPoint(rate.value, float(found[at]), rate.low, rate.high))
    return Curve(per_hour, found[corners], landmarks)
