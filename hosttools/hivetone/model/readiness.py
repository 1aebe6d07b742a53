"""Whether a model may go on a sensor: the verdict that `train` stores in the model file."""

from typing import Final, Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from hivetone.errors import InputError, setting
from hivetone.model.file import Model

KEY: Final = "verdict"

CHANCE = 0.55
"""A balanced accuracy up to this counts as guessing, which scores 0.5 give or take."""

ReadinessState = Literal["ready", "not proven yet", "do not use"]


class Readiness(BaseModel):
    """Stored under `KEY` in the model's `training`."""

    model_config = ConfigDict(frozen=True)

    state: ReadinessState
    reason: str
    advice: tuple[str, ...] = ()
    """What to record or check next, a sentence each."""

    @property
    def headline(self) -> str:
        return f"{self.state.capitalize()}. {self.reason}"


_NO_VERDICT = Readiness(state="not proven yet", reason="The model file holds no verdict.")


class UnfitModel(InputError):
    """The model did no better than chance in its test, and its use was not forced."""


def readiness_of(model: Model) -> Readiness:
    """Return the stored verdict. A model without one is judged by its balanced accuracy."""
    try:
        return Readiness.model_validate(model.training.get(KEY))
    except ValidationError:
        figure: object = model.training
    for key in ("held_out", "balanced_accuracy", "value"):
        figure = figure.get(key) if isinstance(figure, dict) else None
    if isinstance(figure, int | float) and figure <= CHANCE:
        return Readiness(state="do not use", reason=no_better_than_chance(figure))
    return _NO_VERDICT


def caution_of(model: Model) -> str | None:
    """Return what to say where a model is put to use: its verdict and advice, unless it is ready.

    Models of release 0.1 hold no verdict, which is no reason for a warning.
    """
    verdict = readiness_of(model)
    if verdict.state == "ready" or verdict is _NO_VERDICT:
        return None
    # The file may come from anybody, and these words go to a terminal and into Markdown.
    words = " ".join([verdict.headline, *verdict.advice])
    return "".join(each if each.isprintable() and each not in "<[|" else " " for each in words)


def no_better_than_chance(balanced_accuracy: float) -> str:
    return (
        "In its test the model did no better than chance: its balanced accuracy was "
        f"{balanced_accuracy * 100:.0f} %, and guessing gives 50 %."
    )


def check_usable(model: Model, *, force: bool = False) -> Readiness:
    """Raise `UnfitModel` where the verdict is "do not use", unless forced."""
    verdict = readiness_of(model)
    if verdict.state == "do not use" and not force:
        raise UnfitModel(
            " ".join(
                [f"Model {model.id} is not fit for a sensor.", verdict.reason, *verdict.advice]
            )
            + f" Train a better one, or force the use of this one {setting('force')}."
        )
    return verdict
