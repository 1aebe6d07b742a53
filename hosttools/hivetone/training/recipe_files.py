"""Recipes of the user's own: a TOML file that changes some settings of a named recipe."""

import math
import tomllib
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from hivetone.errors import InputError, did_you_mean, first_problem
from hivetone.model.definition import USABLE_BAND, FrontEnd, Pooling
from hivetone.model.limits import check_device_can_run
from hivetone.model.wingbeat import has_wingbeat
from hivetone.paths import StrPath
from hivetone.tables import read_text
from hivetone.training.recipes import RECIPES, Recipe, Shape, mfcc

MAX_RECIPE_BYTES = 64 << 10


class _Settings(BaseModel):
    """The keys of a recipe file. One that is left out keeps the base recipe's value."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    base: Literal["field", "paper"] = "field"
    name: Annotated[str, Field(pattern=r"^[a-z][a-z0-9_-]{0,31}$")] | None = None
    sample_rate: int | None = None
    frame_length: int | None = None
    hop: int | None = None
    bands: int | None = None
    low_hz: float | None = None
    high_hz: float | None = None
    poolings: list[Pooling] | None = None
    first_mfcc: Annotated[int, Field(ge=0)] | None = None
    last_mfcc: Annotated[int, Field(ge=0)] | None = None
    wingbeat: bool | None = None
    most_features: Annotated[int, Field(ge=1)] | None = None
    alpha: float | None = None
    features: int | None = None
    encoder: list[int] | None = None
    decoder: list[int] | None = None
    head: list[int] | None = None


def find_recipe(given: Recipe | StrPath) -> Recipe:
    """Return the recipe of that name, or the one that a TOML file describes."""
    if isinstance(given, Recipe):
        return given
    path = Path(given)
    if isinstance(given, str) and given.lower() in RECIPES:
        return RECIPES[given.lower()]
    if not path.is_file():
        raise InputError(
            f"There is no recipe {str(given)!r}. Use {', '.join(RECIPES)} or the path of a TOML "
            f"file.{did_you_mean(str(given), RECIPES)}"
        )
    if path.stat().st_size > MAX_RECIPE_BYTES:
        raise InputError(f"{path} is over {MAX_RECIPE_BYTES >> 10} KB, so it is not a recipe.")
    text = read_text(path)
    try:
        return _changed(_settings(text))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _settings(text: str) -> _Settings:
    try:
        content = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"This is not valid TOML ({error}).") from None
    known = _Settings.model_fields
    if not content:
        raise InputError('It has no settings. Begin it with base = "field" or base = "paper".')
    if isinstance(base := content.get("base"), str):
        content["base"] = base.lower()
    for key in content:
        if key not in known:
            raise InputError(
                f"{key!r} is not a setting.{did_you_mean(key, known)} A recipe has no sections, "
                f"and these keys: {', '.join(known)}."
            )
    try:
        return _Settings.model_validate(content)
    except ValidationError as error:
        raise InputError(f"{first_problem(error)}.") from None


def _changed(settings: _Settings) -> Recipe:
    base = RECIPES[settings.base]
    if settings.head is not None and not base.head:
        raise InputError(
            f"The {base.name} recipe has no head. Remove that key, or start from field."
        )
    given = base.settings() | settings.model_dump(exclude_none=True)
    front_end = check_device_can_run(
        _front_end(base.front_end, settings), 1, encoder=given["encoder"]
    )
    first = given["first_mfcc"]
    last = front_end.bands - 1 if settings.last_mfcc is None else settings.last_mfcc
    if not first <= last < front_end.bands:
        raise InputError(
            f"MFCC {first} to {last} are asked for, and {front_end.bands} bands give 0 to "
            f"{front_end.bands - 1}. Change first_mfcc or last_mfcc."
        )
    offered = mfcc(dict.fromkeys(given["poolings"]), range(first, last + 1))
    if settings.wingbeat and not (base.head and has_wingbeat(front_end)):
        raise InputError(
            "Wingbeat features need the field recipe, with its rate of 16000 Hz, frames of 1024 "
            "samples and hop of 512."
        )
    wingbeat = base.wingbeat if given["wingbeat"] and has_wingbeat(front_end) else ()
    if not (offered or wingbeat):
        raise InputError("No features are offered. Name at least one pooling.")
    *hidden, code = given["encoder"]
    recipe = replace(
        base,
        name=settings.name or f"{base.name}-custom",
        front_end=front_end,
        offered=offered,
        wingbeat=wingbeat,
        most_features=given["most_features"],
        encoder=(*_hidden(hidden), (code, base.encoder[-1][1])),
        decoder=_hidden(given["decoder"]),
        head=_hidden(settings.head or []) + base.head,
    )
    return recipe.selecting(settings.alpha, settings.features)


def _hidden(widths: list[int]) -> Shape:
    return tuple((width, "relu") for width in widths)


def _front_end(base: FrontEnd, settings: _Settings) -> dict[str, Any]:
    """The hop and the limits of the bands follow the rate and the frame, unless they are given."""
    given = settings.model_dump(include=set(FrontEnd.model_fields), exclude_none=True)
    rate = given.get("sample_rate", base.sample_rate)
    frame_length = given.get("frame_length", base.frame_length)
    following = {
        "hop": frame_length // 2,
        "low_hz": max(base.low_hz, rate / max(frame_length, 1)),
        "high_hz": min(base.high_hz, math.floor(USABLE_BAND * rate + 1e-6)),
    }
    return base.model_dump() | following | given
