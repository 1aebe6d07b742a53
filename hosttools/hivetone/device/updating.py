"""Gives a running sensor another model, with no compiler and no reflashing."""

from dataclasses import dataclass

from hivetone.defaults import SLEEPER_WAIT_S
from hivetone.errors import HivetoneError, InputError
from hivetone.formats.models import ModelAnswer, ModelInfo
from hivetone.link.connection import connect
from hivetone.link.models import running_model, transfer_model
from hivetone.model.binary import front_end_id, to_binary, wingbeat_id
from hivetone.model.file import Model, load_model
from hivetone.model.readiness import caution_of, check_usable
from hivetone.paths import StrPath
from hivetone.progress import QUIET, Progress
from hivetone.results import Result

_FLASH_IT = (
    "Build the model into the firmware with `hivetone generate` and `hivetone flash`; "
    "the log and settings stay."
)
_REFUSALS = {
    ModelAnswer.DAMAGED: "its flash did not hold the model as it was sent. Try again; if that "
    "fails too, the board is faulty.",
    ModelAnswer.OTHER_FORMAT: f"its firmware is from another version of hivetone. {_FLASH_IT}",
    ModelAnswer.OTHER_FRONT_END: f"its firmware has another front end. {_FLASH_IT}",
    ModelAnswer.OUT_OF_RANGE: f"the model is beyond the limits of its firmware. {_FLASH_IT}",
}


@dataclass(frozen=True)
class ModelUpdate(Result):
    sensor: str
    model_id: str
    previous_model_id: str
    classes: tuple[str, ...]
    """As the sensor names them now."""
    sent_bytes: int


def send_model(
    model: StrPath | Model,
    port: str | None = None,
    *,
    force: bool = False,
    wait_s: float = SLEEPER_WAIT_S,
    progress: Progress = QUIET,
) -> ModelUpdate:
    """Make `model` the one that the sensor runs, until it gets another or is flashed again.

    A model that did no better than chance is refused without `force`. After any failure the sensor
    runs its old model or the new one.
    """
    loaded = model if isinstance(model, Model) else load_model(model)
    check_usable(loaded, force=force)
    if caution := caution_of(loaded):
        progress.note(caution)
    binary = to_binary(loaded)
    with connect(port, wait_s=wait_s, progress=progress) as connection:
        before = running_model(connection)
        kept = f"The sensor on {connection.link.name} keeps model {before.id}, because"
        if obstacle := _obstacle(loaded, len(binary), before.info):
            raise InputError(f"{kept} {obstacle}")
        if refusal := _REFUSALS.get(transfer_model(connection, binary, progress)):
            raise HivetoneError(f"{kept} {refusal}")
        after = running_model(connection)
        if after.id != loaded.id:
            raise HivetoneError(
                f"The sensor on {connection.link.name} took model {loaded.id}, but runs "
                f"{after.id}. Send it again."
            )
        return ModelUpdate(
            connection.hello.sensor, after.id, before.id, after.class_names, len(binary)
        )


def _obstacle(model: Model, size: int, sensor: ModelInfo) -> str | None:
    if not sensor.room_bytes:
        return (
            "its partition table is an old one with no room for models. Run `hivetone generate` "
            "and `hivetone flash` once; the log and settings stay."
        )
    if sensor.front_end_id != front_end_id(model.front_end):
        needed = model.front_end
        return (
            f"model {model.id} needs another front end than the firmware has: "
            f"{needed.sample_rate} Hz, frames of {needed.frame_length} every {needed.hop}, and "
            f"{needed.bands} bands from {needed.low_hz:g} to {needed.high_hz:g} Hz. {_FLASH_IT}"
        )
    if wingbeat_id(model) not in (0, sensor.wingbeat_id):
        return (
            f"its firmware is from another version of hivetone, with another wingbeat network than "
            f"model {model.id} needs. {_FLASH_IT}"
        )
    if size > sensor.room_bytes:
        return (
            f"model {model.id} takes {size:,} bytes and a slot holds {sensor.room_bytes:,}. "
            f"{_FLASH_IT}"
        )
    return None
