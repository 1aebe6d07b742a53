"""The LASSO path, judged by AIC and BIC."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import sklearn.linear_model
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning

from hivetone.model.frontend import Floats
from hivetone.training.recipes import Recipe

Mask = NDArray[np.bool_]

ALPHAS = np.geomspace(1, 1e-4, 81)
"""No standardised feature correlates with labels of -1 and +1 by more than the first."""

LEAST_SPREAD_DB = 1e-3
"""A feature that varies less than this shows rounding, not sound."""


@dataclass(frozen=True)
class LassoPath:
    """One row for each alpha, from the strongest penalty to the weakest."""

    alphas: NDArray[np.float64]
    coefficients: NDArray[np.float64]
    """Shaped (alphas, features), for standardised features."""
    aic: NDArray[np.float64]
    bic: NDArray[np.float64]
    clips: int

    @property
    def kept(self) -> NDArray[np.intp]:
        return np.asarray(np.count_nonzero(self.coefficients, axis=1))

    def mask(self, index: int) -> NDArray[np.bool_]:
        return np.asarray(self.coefficients[index] != 0)

    def best(self, allowed: NDArray[np.bool_] | bool = True) -> int:
        """Return the row with the lowest BIC among those allowed."""
        # With nearly as many features as clips any labels fit, and the likelihood means nothing.
        return int(np.where(allowed & (self.kept <= self.clips // 2), self.bic, np.inf).argmin())


@dataclass(frozen=True)
class Selection:
    mask: Mask
    paths: dict[str, LassoPath]
    """By what each tells apart. Empty where the mask was given."""
    chosen: dict[str, int]
    """The row of each path that went into the mask."""


def select(recipe: Recipe, problems: Mapping[str, tuple[Floats, Mask]]) -> Selection:
    """Run a LASSO on each pair of features and positives, and keep what any of them keeps."""
    alphas = ALPHAS if recipe.alpha is None else np.union1d(ALPHAS, [recipe.alpha])
    paths = {name: lasso_path(*problem, alphas) for name, problem in problems.items()}
    sizes = np.max([np.abs(path.coefficients) for path in paths.values()], axis=0)
    if recipe.features is not None:
        row, mask = strongest(sizes, recipe.features)
        return Selection(mask, paths, dict.fromkeys(paths, row))
    if recipe.alpha is not None:
        chosen = dict.fromkeys(paths, int(np.count_nonzero(alphas > recipe.alpha)))
    else:
        fits = np.maximum.accumulate(np.count_nonzero(sizes, axis=1)) <= recipe.most_features
        chosen = {name: path.best(fits) for name, path in paths.items()}
    mask = np.logical_or.reduce([paths[name].mask(row) for name, row in chosen.items()])
    return Selection(mask, paths, chosen)


def strongest(coefficients: NDArray[np.float64], count: int) -> tuple[int, Mask]:
    """Return the first row of a path that keeps `count` features, and exactly that many of them."""
    enough = np.flatnonzero(np.count_nonzero(coefficients, axis=1) >= count)
    row = int(enough[0]) if len(enough) else len(coefficients) - 1
    mask = np.zeros(coefficients.shape[1], bool)
    mask[np.argsort(-np.abs(coefficients[row]), kind="stable")[:count]] = True
    return row, mask


def lasso_path(
    features: Floats,
    positive: NDArray[np.bool_],
    alphas: Sequence[float] | NDArray[np.float64] | None = None,
) -> LassoPath:
    """Regress labels of -1 and +1 on the standardised features, minimising RSS / 2n + alpha L1."""
    falling = np.sort(ALPHAS if alphas is None else np.asarray(alphas, np.float64))[::-1]
    clips = len(features)
    inputs = features - features.mean(axis=0, dtype=np.float64)
    spread = np.sqrt(np.einsum("ij,ij->j", inputs, inputs) / clips)
    inputs /= np.where(spread > LEAST_SPREAD_DB, spread, np.inf)
    target = np.where(positive, 1.0, -1.0)
    target -= target.mean()
    gram, correlation = inputs.T @ inputs, inputs.T @ target
    with warnings.catch_warnings():
        # Only the far end of the path is slow to settle, and only with fewer clips than features.
        warnings.simplefilter("ignore", ConvergenceWarning)
        coefficients = sklearn.linear_model.lasso_path(
            inputs, target, alphas=falling, precompute=gram, Xy=correlation, copy_X=False
        )[1].T
    explained = np.sum(coefficients * (2 * correlation - coefficients @ gram), axis=1)
    variance = np.maximum((target @ target - explained) / clips, 1e-12)
    deviance = clips * (np.log(2 * np.pi * variance) + 1)
    kept = np.count_nonzero(coefficients, axis=1)
    return LassoPath(
        falling, coefficients, deviance + 2 * kept, deviance + np.log(clips) * kept, clips
    )
