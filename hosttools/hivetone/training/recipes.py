"""The two ways to train, as data."""

import math
from dataclasses import dataclass
from typing import Final

from pydantic import ValidationError

from hivetone.errors import InputError, did_you_mean
from hivetone.model.definition import USABLE_BAND, Feature, FrontEnd
from hivetone.model.network import Activation

Shape = tuple[tuple[int, Activation], ...]
"""The width and activation of each layer."""


@dataclass(frozen=True)
class Recipe:
    name: str
    front_end: FrontEnd
    offered: tuple[Feature, ...]
    """What the LASSO chooses from."""
    most_features: int
    encoder: Shape
    decoder: Shape
    """The hidden layers; the output layer is as wide as the features."""
    output: Activation
    head: Shape
    """Empty where the autoencoder's error alone decides."""

    def front_end_for(self, lowest_rate: int) -> FrontEnd:
        """Return the front end without the bands that a recording at `lowest_rate` lacks."""
        high_hz = min(self.front_end.high_hz, math.floor(USABLE_BAND * lowest_rate + 1e-6))
        try:
            return FrontEnd.model_validate(self.front_end.model_dump() | {"high_hz": high_hz})
        except ValidationError:
            raise InputError(
                f"A recording at {lowest_rate} Hz holds too little of the sound for "
                f"{self.front_end.bands} bands. Use recordings made at 8000 Hz or more."
            ) from None


FIELD: Final = Recipe(
    name="field",
    front_end=FrontEnd(
        sample_rate=16000, frame_length=1024, hop=512, bands=40, low_hz=100, high_hz=3300
    ),
    # MFCC 0 is the loudness. Leaving it out makes the answers the same at any gain.
    offered=tuple(
        Feature(pooling=pooling, coefficient=coefficient)
        for pooling in ("mean", "max")
        for coefficient in range(1, 40)
    ),
    most_features=68,
    encoder=((76, "relu"), (40, "relu"), (8, "linear")),
    decoder=((16, "relu"),),
    output="linear",
    head=((3, "linear"),),
)

PAPER: Final = Recipe(
    name="paper",
    front_end=FrontEnd(
        sample_rate=44100, frame_length=2048, hop=1024, bands=40, low_hz=50, high_hz=18522
    ),
    offered=tuple(
        Feature(pooling=pooling, coefficient=coefficient)
        for pooling in ("mean", "delta", "delta2")
        for coefficient in range(40)
    ),
    most_features=120,
    encoder=((64, "relu"), (32, "relu"), (8, "relu")),
    decoder=(),
    output="sigmoid",
    head=(),
)

RECIPES: Final = {recipe.name: recipe for recipe in (FIELD, PAPER)}


def find_recipe(name: str) -> Recipe:
    if name not in RECIPES:
        raise InputError(
            f"There is no recipe {name!r}. Use {' or '.join(RECIPES)}.{did_you_mean(name, RECIPES)}"
        )
    return RECIPES[name]
