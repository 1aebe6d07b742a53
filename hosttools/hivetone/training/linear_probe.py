"""The held-out worth of each feature count on a LASSO path, without a network for each."""

import numpy as np
from numpy.typing import NDArray

from hivetone.audio.splits import Indices, Split
from hivetone.evaluation.metrics import confusion_matrix
from hivetone.model.classes import DRONE, OTHER, WORKER

_RIDGE = 1e-3


def probe_masks(
    features: NDArray[np.float64], labels: Indices, split: Split, masks: NDArray[np.bool_]
) -> Indices:
    """Return the test's confusion matrix, of bees alone, for a linear discriminant on each mask."""
    workers, drones = (features[split.train[labels[split.train] == bee]] for bee in (WORKER, DRONE))
    covariance = np.cov(workers, rowvar=False, bias=True) + np.cov(drones, rowvar=False, bias=True)
    covariance += np.diag(_RIDGE * covariance.diagonal() + 1e-9)
    gap = drones.mean(axis=0) - workers.mean(axis=0)
    weights = np.zeros(masks.shape)
    for row, mask in zip(weights, masks, strict=True):
        row[mask] = np.linalg.solve(covariance[np.ix_(mask, mask)], gap[mask])
    test = split.test[labels[split.test] < OTHER]
    leaning = weights @ (features[test] - workers.mean(axis=0) - gap / 2).T
    called = np.where(leaning > 0, DRONE, WORKER)
    return np.array([confusion_matrix(labels[test], row) for row in called])
