"""How sure the head must be before it says `drone`, and how odd a sound before it is `other`."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hivetone.evaluation.metrics import FALSE_DRONE_COST
from hivetone.model.classes import DRONE, OTHER
from hivetone.model.network import Decisions, Network

MARGINS = np.linspace(-2, 6, 33)
LEAST_MARGIN = 0.75

FALSE_DRONES = 0.0195
"""The most that may be called `drone` of the recorded seconds that hold none."""

REJECTED_BEES = 0.001
"""The share of validation flights whose reconstruction error lies above the threshold."""


@dataclass(frozen=True)
class TradeOff:
    """Validation figures against the lead that the drone's score needs over all the others."""

    margins: NDArray[np.float64]
    drone_recall: NDArray[np.float64]
    false_drone_rate: NDArray[np.float64]
    """The share of all other seconds that are called `drone`."""
    chosen: int

    @property
    def margin(self) -> float:
        return float(self.margins[self.chosen])


def error_threshold(decisions: Decisions, labels: NDArray[np.intp]) -> float:
    return float(np.quantile(decisions.errors[labels != OTHER], 1 - REJECTED_BEES))


def trade_off(decisions: Decisions, labels: NDArray[np.intp], threshold: float) -> TradeOff:
    called = (_lead(decisions) > MARGINS[:, None]) & (decisions.errors <= threshold)
    recall = called[:, labels == DRONE].mean(axis=1)
    false_rate = called[:, labels != DRONE].mean(axis=1)
    cost = np.where(MARGINS >= LEAST_MARGIN, FALSE_DRONE_COST * false_rate - recall, np.inf)
    return TradeOff(MARGINS, recall, false_rate, int(cost.argmin()))


def capping_margin(decisions: Decisions, share: float) -> float:
    """Return the margin at which `share` of these seconds, none of them drones, are called one."""
    return float(np.quantile(_lead(decisions), 1 - share, method="higher"))


def _lead(decisions: Decisions) -> NDArray[np.float64]:
    rivals = np.delete(decisions.scores, DRONE, axis=1)
    return np.asarray(decisions.scores[:, DRONE] - rivals.max(axis=1))


def with_operating_point(network: Network, threshold: float, margin: float = 0.0) -> Network:
    """Take the margin from the drone's bias, so that the decision stays the highest score."""
    head = network.head
    if head:
        biases = np.array(head[-1].biases)
        biases[DRONE] -= margin
        head = (*head[:-1], type(head[-1])(**head[-1].model_dump() | {"biases": biases.tolist()}))
    return Network(**dict(network) | {"head": head, "threshold": float(f"{threshold:.7g}")})
