"""How far each kind of feature can be trusted, judged on recordings that it was not fitted to.

A hundred drone seconds can be learned by heart from their MFCC. The LASSO and the network see only
training examples, so to them such features look better than they are.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from hivetone.audio.splits import Indices
from hivetone.model.frontend import Floats
from hivetone.training.selection import LEAST_SPREAD_DB, Mask

_FOLDS = 4
_MOST_CLIPS = 3000
"""Of the class, and of the rest."""
_CLEAR_LEAD = 0.6
"""Of a rule's share of the class over its share of the rest."""
_MUCH_WORSE = 1.5
_SLIGHT_LOSS = 0.05
_WORTHWHILE_GAIN = 0.2
_LEAST_EXCESS = 0.01
_CLEAR_FLIGHT = 0.25
_FAINT_SHARE = 0.25


@dataclass(frozen=True)
class Trust:
    """From 0, for a kind that is to say nothing about a class, to 1."""

    mfcc: float
    wingbeat: float


def measure_trust(mfcc: Floats, wingbeat: Floats, positive: Mask, units: Indices) -> Trust:
    """Cross-validate a linear rule on each kind. Drop one that is worse and adds little."""
    if not (mfcc.size and wingbeat.size):
        return Trust(float(mfcc.size > 0), float(wingbeat.size > 0))
    sides = (np.flatnonzero(positive), np.flatnonzero(~positive))
    rows = np.concatenate([side[:: len(side) // _MOST_CLIPS + 1] for side in sides])
    positive, folds = positive[rows], _folds(positive[rows], units[rows])
    standardised = (mfcc[rows] - mfcc.mean(axis=0)) / np.maximum(mfcc.std(axis=0), LEAST_SPREAD_DB)
    scores = np.column_stack(
        [
            _cross_validated(standardised, positive, folds, strength=0.02),
            _cross_validated(wingbeat[rows], positive, folds, strength=1.0),
        ]
    )
    leads = (scores[positive] > 0).mean(axis=0) - (scores[~positive] > 0).mean(axis=0)
    if leads.max() < _CLEAR_LEAD:
        # Neither carries over to other recordings, so there is nothing to prefer.
        return Trust(1.0, 1.0)
    scores[:, leads <= 0] = 0
    mfcc_loss, wingbeat_loss = (_loss(scores[:, [kind]], positive) for kind in range(2))
    to_beat = (1 - _WORTHWHILE_GAIN) * min(mfcc_loss, wingbeat_loss) - _SLIGHT_LOSS / 5
    helps = _loss(scores, positive) < to_beat
    # The folds share one day's weather, which flatters MFCC: they do not follow the workers' pitch.
    if not helps and mfcc_loss > wingbeat_loss + _SLIGHT_LOSS:
        return Trust(mfcc=0.0, wingbeat=1.0)
    if not helps and wingbeat_loss > _MUCH_WORSE * mfcc_loss + _SLIGHT_LOSS:
        return Trust(mfcc=1.0, wingbeat=0.0)
    return Trust(max(float(leads[0]), 0) if leads[1] >= _CLEAR_LEAD else 1.0, 1.0)


def clear_flights(wingbeat: Floats, steady: Mask, positive: Mask) -> Mask | None:
    """Return the seconds of a class in which its own wingbeat is heard; None if it has none.

    The `steady` features are tried first, since bees pass in any recording of a hive.
    """
    excess = wingbeat[positive].mean(axis=0) - wingbeat[~positive].mean(axis=0)
    for kind in (steady, ~steady):
        strength = wingbeat[:, kind & (excess > _LEAST_EXCESS)].max(axis=1, initial=0)
        # The insect may be missing from half of the seconds that bear its name.
        usual = np.quantile(strength[positive], 0.75)
        if usual > max(_CLEAR_FLIGHT, np.quantile(strength[~positive], 0.95)):
            return np.asarray(positive & (strength > _FAINT_SHARE * usual))
    return None


def blur(features: Floats, one: Mask, other: Mask, trust: float, rng: np.random.Generator) -> None:
    """Exchange rows between two classes, so that the features tell them apart only that well."""
    sides = [rng.permutation(np.flatnonzero(side)) for side in (one, other)]
    count = round(min(map(len, sides)) * (1 - trust) / 2)
    first, second = (side[:count] for side in sides)
    features[first], features[second] = features[second], features[first]


def _folds(positive: Mask, units: Indices) -> Indices:
    """Deal whole units out in turn or, where a side has only one, stretches of its clips."""
    folds = np.zeros(len(units), np.intp)
    shared = np.isin(units, units[positive])
    for side in (shared, ~shared):
        folds[side] = np.unique(units[side], return_inverse=True)[1] % _FOLDS
    for side in (positive, ~positive):
        if len(np.unique(folds[side])) < 2:
            folds[side] = np.arange(side.sum()) * _FOLDS // side.sum()
    return folds


def _cross_validated(
    features: Floats, positive: Mask, folds: Indices, strength: float
) -> NDArray[np.float64]:
    scores = np.zeros(len(features))
    for fold in np.unique(folds):
        rule = _rule(strength).fit(features[folds != fold], positive[folds != fold])
        scores[folds == fold] = rule.decision_function(features[folds == fold])
    return scores


def _loss(scores: Floats, positive: Mask) -> float:
    """Return the balanced log loss of the best weighing of some scores."""
    weights = np.where(positive, 1 / positive.sum(), 1 / (~positive).sum())
    chances = _rule(1.0).fit(scores, positive).predict_proba(scores)
    return float(log_loss(positive, chances, sample_weight=weights))


def _rule(strength: float) -> LogisticRegression:
    return LogisticRegression(C=strength, class_weight="balanced", solver="newton-cholesky")
