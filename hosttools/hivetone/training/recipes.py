"""The two ways to train, as data."""

import math
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from typing import Any, Final, Self

from pydantic import ValidationError

from hivetone.errors import InputError
from hivetone.model.definition import (
    USABLE_BAND,
    AnyFeature,
    Feature,
    FrontEnd,
    Pooling,
    WingbeatFeature,
)
from hivetone.model.limits import check_device_can_run
from hivetone.model.network import Activation

Shape = tuple[tuple[int, Activation], ...]
"""The width and activation of each layer."""


@dataclass(frozen=True)
class Recipe:
    name: str
    front_end: FrontEnd
    offered: tuple[Feature, ...]
    """The MFCC that the LASSO chooses from."""
    most_features: int
    """The most that BIC may keep."""
    encoder: Shape
    decoder: Shape
    """The hidden layers; the output layer is as wide as the features."""
    output: Activation
    head: Shape
    """Empty where the error alone decides. The last layer grows with the user's own classes."""
    wingbeat: tuple[WingbeatFeature, ...] = ()
    """The wingbeat features that it chooses from too."""
    alpha: float | None = None
    features: int | None = None
    """This or `alpha` fixes the selection, in place of BIC."""

    @property
    def inputs(self) -> tuple[AnyFeature, ...]:
        """All that is offered, in the order of a corpus's columns."""
        return self.offered + self.wingbeat

    def front_end_for(self, lowest_rate: int) -> FrontEnd:
        """Return the front end without the bands that a recording at `lowest_rate` lacks."""
        high_hz = min(self.front_end.high_hz, math.floor(USABLE_BAND * lowest_rate + 1e-6))
        try:
            return FrontEnd.model_validate(self.front_end.model_dump() | {"high_hz": high_hz})
        except ValidationError:
            raise InputError(
                f"A recording at {lowest_rate} Hz holds too little of the sound for "
                f"{self.front_end.bands} bands. Use recordings made at a higher rate."
            ) from None

    def selecting(self, alpha: float | None = None, features: int | None = None) -> Self:
        """Return the recipe with its selection fixed, after checking that the device can run it."""
        if alpha is not None and features is not None:
            raise InputError("Both an alpha and a number of features are given. Give one of them.")
        if alpha is not None and not 0 < alpha < 1:
            raise InputError(f"Alpha is {alpha:g}, and must lie between 0 and 1, such as 0.0065.")
        if features is not None and not 1 <= features <= len(self.inputs):
            raise InputError(
                f"{features} features are asked for, and the {self.name} recipe offers "
                f"{len(self.inputs)}. Ask for 1 to {len(self.inputs)}."
            )
        unchanged = alpha is None and features is None
        recipe = self if unchanged else replace(self, alpha=alpha, features=features)
        most = len(self.inputs) if recipe.alpha else min(self.most_features, len(self.inputs))
        check_device_can_run(
            self.front_end,
            recipe.features or most,
            encoder=widths(self.encoder),
            decoder=widths(self.decoder),
            head=widths(self.head),
        )
        return recipe

    def settings(self) -> dict[str, Any]:
        """Return the keys of a recipe file that gives this recipe again."""
        coefficients = [feature.coefficient for feature in self.offered]
        settings = {
            "base": "field" if self.head else "paper",
            "name": self.name,
            **self.front_end.model_dump(),
            "poolings": list(dict.fromkeys(feature.pooling for feature in self.offered)),
            "first_mfcc": min(coefficients, default=None),
            "last_mfcc": max(coefficients, default=None),
            "wingbeat": bool(self.wingbeat),
            "most_features": self.most_features,
            "alpha": self.alpha,
            "features": self.features,
            "encoder": widths(self.encoder),
            "decoder": widths(self.decoder),
            "head": widths(self.head[:-1]) if self.head else None,
        }
        return {key: value for key, value in settings.items() if value is not None}


def widths(shape: Shape) -> list[int]:
    return [width for width, _ in shape]


def mfcc(poolings: Iterable[Pooling], coefficients: range) -> tuple[Feature, ...]:
    return tuple(
        Feature(pooling=pooling, coefficient=n) for pooling in poolings for n in coefficients
    )


FIELD: Final = Recipe(
    name="field",
    front_end=FrontEnd(
        sample_rate=16000, frame_length=1024, hop=512, bands=40, low_hz=100, high_hz=3300
    ),
    # MFCC 0 is the loudness. Leaving it out makes the answers the same at any gain.
    offered=mfcc(("mean", "max"), range(1, 40)),
    most_features=68,
    encoder=((76, "relu"), (40, "relu"), (8, "linear")),
    decoder=((16, "relu"),),
    output="linear",
    head=((3, "linear"),),
    # Passes from 0.65 to 1.2 of the workers' pitch, fanning among them, and hovering below 162 Hz.
    wingbeat=(
        *(WingbeatFeature(output="passing", step=step, centred=True) for step in range(-19, 9)),
        *(WingbeatFeature(output="steady", step=step, centred=True) for step in range(-16, -3, 2)),
        *(WingbeatFeature(output="steady", step=step, centred=False) for step in range(0, 30, 2)),
    ),
)

PAPER: Final = Recipe(
    name="paper",
    front_end=FrontEnd(
        sample_rate=44100, frame_length=2048, hop=1024, bands=40, low_hz=50, high_hz=18522
    ),
    offered=mfcc(("mean", "delta", "delta2"), range(40)),
    most_features=120,
    encoder=((64, "relu"), (32, "relu"), (8, "relu")),
    decoder=(),
    output="sigmoid",
    head=(),
)

RECIPES: Final = {recipe.name: recipe for recipe in (FIELD, PAPER)}


def only_features(front_end: FrontEnd, features: Collection[AnyFeature]) -> Recipe:
    """Return a recipe for scoring. It has no head, so its corpus keeps nothing for mixing."""
    return replace(
        PAPER,
        front_end=front_end,
        offered=tuple(each for each in features if isinstance(each, Feature)),
        wingbeat=tuple(each for each in features if isinstance(each, WingbeatFeature)),
    )
