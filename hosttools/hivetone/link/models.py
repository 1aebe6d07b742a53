"""Asks a sensor which model it runs, and sends it another."""

import secrets
from contextlib import suppress
from dataclasses import dataclass

from hivetone.formats.messages import Message
from hivetone.formats.models import (
    ModelAnswer,
    ModelClass,
    ModelCommitted,
    ModelInfo,
    ModelPosition,
)
from hivetone.link.connection import RECOVERIES, Connection, DeviceForgot
from hivetone.progress import QUIET, Progress


@dataclass(frozen=True)
class RunningModel:
    info: ModelInfo
    class_names: tuple[str, ...]
    """In the order of the model's outputs."""

    @property
    def id(self) -> str:
        return f"{self.info.id_bits:016x}"


def running_model(connection: Connection) -> RunningModel:
    payload = connection.request(Message.MODEL_INFO)
    places = range(ModelInfo.size(), len(payload), ModelClass.size())
    names = tuple(connection.parse(ModelClass, payload[at:]).name for at in places)
    return RunningModel(connection.parse(ModelInfo, payload), names)


def transfer_model(
    connection: Connection, binary: bytes, progress: Progress = QUIET
) -> ModelAnswer:
    """Send a model's binary form, starting again if the sensor restarts on the way."""
    for _ in range(RECOVERIES):
        with suppress(DeviceForgot):
            return _transfer(connection, binary, progress)
    raise connection.unreliable()


def _transfer(connection: Connection, binary: bytes, progress: Progress) -> ModelAnswer:
    # One piece at a time, since a sensor may miss bytes that arrive while it writes its flash.
    transfer = secrets.randbits(32)
    piece_bytes = connection.largest_payload - ModelPosition.size()
    for offset in range(0, len(binary), piece_bytes):
        progress.advance("Sending the model", offset, len(binary))
        piece = binary[offset : offset + piece_bytes]
        reply = connection.request(
            Message.MODEL_DATA, ModelPosition(transfer, offset).pack() + piece
        )
        if connection.parse(ModelPosition, reply).offset != offset + len(piece):
            raise DeviceForgot("The sensor restarted while it took the model.")
    end = ModelPosition(transfer, len(binary))
    return connection.ask(Message.MODEL_COMMIT, ModelCommitted, end).answer
