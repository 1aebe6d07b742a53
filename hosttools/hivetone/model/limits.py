"""Whether the device can run a model of some shape, answered before any training."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

from pydantic import ValidationError

from hivetone.errors import InputError, first_problem
from hivetone.model.definition import FrontEnd
from hivetone.model.network import MAX_LAYERS, MAX_WEIGHTS, MAX_WIDTH


def check_device_can_run(
    front_end: FrontEnd | Mapping[str, Any],
    features: int,
    *,
    encoder: Sequence[int],
    decoder: Sequence[int] = (),
    head: Sequence[int] = (),
) -> FrontEnd:
    """Return the checked front end, or raise an `InputError` that names the limit.

    The three stacks give each layer's width. `decoder` leaves out the output layer, which is as
    wide as the features.
    """
    try:
        checked = FrontEnd.model_validate(front_end)
    except ValidationError as error:
        raise _beyond_the_device(first_problem(error)) from None
    if not 1 <= features <= MAX_WIDTH:
        raise _beyond_the_device(f"it takes 1 to {MAX_WIDTH} features, not {features}")
    if not encoder:
        raise _beyond_the_device("the encoder needs at least one layer")
    stacks = {
        "encoder": [features, *encoder],
        "decoder": [encoder[-1], *decoder, features],
        "head": [encoder[-1], *head],
    }
    for name, (_, *widths) in stacks.items():
        if len(widths) > MAX_LAYERS:
            raise _beyond_the_device(
                f"the {name} has {len(widths)} layers in all, and the limit is {MAX_LAYERS}"
            )
        for width in widths:
            if not 1 <= width <= MAX_WIDTH:
                raise _beyond_the_device(
                    f"a layer of the {name} has {width} units, and may have 1 to {MAX_WIDTH}"
                )
    weights = sum(a * b for widths in stacks.values() for a, b in pairwise(widths))
    if weights > MAX_WEIGHTS:
        raise _beyond_the_device(
            f"the layers hold {weights:,} weights, and the limit is {MAX_WEIGHTS:,}"
        )
    return checked


def _beyond_the_device(cause: str) -> InputError:
    return InputError(f"The device cannot run this model: {cause}. Change the recipe.")
