"""How often any rule could tell a swarm from a cool spell at a lone hive, by its flight.

A classifier learns the difference from the generator's own hives. It is given what no log holds:
each day's true flight, without the chance in counting, against the hive's true usual level.
"""

from collections.abc import Callable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from sklearn.ensemble import HistGradientBoostingClassifier

from hivetone.season.synthetic import Floats, Hive

_HIVES = 2000
_LEARNING_DAYS = 12
_SWARM = np.log([1, 0.5, 0.5, 0.5])
"""The flying day before it, and the three after."""


def best_at_a_lone_hive(new_hive: Callable[[int], Hive], first_seed: int) -> float:
    """Return the share of swarms that are found if 5 % of the seasons may have a false alarm."""
    hives = [new_hive(seed) for seed in range(first_seed, first_seed + _HIVES)]
    flight = np.log([hive.workers for hive in hives])
    # This takes out the colonies' growth, and then each one's size.
    flight -= flight.mean(axis=0)
    flight -= flight.mean(axis=1, keepdims=True)
    seasons: list[Floats] = [
        sliding_window_view(days[~hive.rainy][_LEARNING_DAYS:], len(_SWARM))
        for days, hive in zip(flight, hives, strict=True)
    ]
    taught, tested = np.concatenate(seasons[::2]), seasons[1::2]
    detector = HistGradientBoostingClassifier(random_state=0).fit(
        np.concatenate([taught, taught + _SWARM]), np.repeat([False, True], len(taught))
    )
    limit = np.quantile([detector.decision_function(each).max() for each in tested], 0.95)
    return float(np.mean(detector.decision_function(np.concatenate(tested) + _SWARM) > limit))
