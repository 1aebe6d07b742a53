"""Records labelled training audio through a sensor's own microphone."""

import secrets
import time
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import soundfile

from hivetone.audio.finding import is_audio_name, walk
from hivetone.audio.samples import Samples, unpack_samples
from hivetone.errors import HivetoneError, InputError
from hivetone.files import check_output, replacing, write_output
from hivetone.formats.messages import (
    MAX_PIECE_BYTES,
    SAMPLE_BYTES,
    Message,
    RecordPosition,
    TakeMark,
)
from hivetone.link.connection import Connection, DeviceForgot, connect
from hivetone.link.ports import SLEEPER_WAIT_S
from hivetone.model.classes import LABELS
from hivetone.progress import QUIET, Progress

LONGEST_S = 12 * 3600
SECONDS_PER_FILE = 60

_LABELS_HEADER = b"file,label,group,sensor"
_SPOILED_IN_A_ROW = 5
_NO_SOUND_LIMIT_S = 5


@dataclass(frozen=True)
class Recorded:
    files: list[Path]
    labels: Path
    group: str
    seconds: int
    spoiled_seconds: int
    """Left out because the microphone had a fault."""


def record(
    folder: Path,
    label: str,
    *,
    seconds: int = 60,
    port: str | None = None,
    wait_s: float = SLEEPER_WAIT_S,
    progress: Progress = QUIET,
) -> Recorded:
    """Add 24-bit WAVs to a folder and its `labels.csv`, as one group. No file spans a gap."""
    if label not in LABELS:
        raise InputError(f"{label!r} is not a class. Use one of {', '.join(LABELS)}.")
    if not 1 <= seconds <= LONGEST_S:
        raise InputError(f"{seconds} s cannot be recorded. Use 1 to {LONGEST_S} s.")
    _check_folder(folder)
    spoiled = 0
    with connect(port, wait_s=wait_s, progress=progress) as connection:
        connection.speed_up()
        run = _Run(folder, label, connection.hello.sensor, connection.hello.sample_rate)
        try:
            for samples, mark in _takes(connection):
                if mark:
                    run.save()
                if mark & TakeMark.SPOILED:
                    spoiled += 1
                    continue
                run.add(samples)
                progress.advance("Recording", run.seconds, seconds)
                if run.seconds == seconds:
                    break
        finally:
            run.save()
    return Recorded(run.files, run.labels, run.group, run.seconds, spoiled)


def _is_our_table(head: bytes) -> bool:
    return head.startswith(_LABELS_HEADER)


def _check_folder(folder: Path) -> None:
    if not folder.exists():
        return
    if not folder.is_dir():
        raise InputError(f"{folder} is a file, and a folder is needed. Use another name.")
    check_output(folder / "labels.csv", _is_our_table)
    if not (folder / "labels.csv").exists() and any(
        is_audio_name(name) for _, names in walk(folder) for name in names
    ):
        raise InputError(
            f"{folder} holds other recordings, which a new labels.csv would hide from `train`. "
            "Record into a folder of its own; `train` takes several."
        )


def _takes(connection: Connection) -> Iterator[tuple[Samples, TakeMark]]:
    take_bytes = (connection.hello.sample_rate + 1) * SAMPLE_BYTES
    run, offset, data = secrets.randbits(32), 0, bytearray()
    gap, spoiled_in_a_row = TakeMark(0), 0
    heard_at = time.monotonic()
    while spoiled_in_a_row < _SPOILED_IN_A_ROW:
        try:
            piece = connection.request(Message.RECORD, RecordPosition(run, offset).pack())
        except DeviceForgot:
            run, offset, data = secrets.randbits(32), 0, bytearray()
            gap, spoiled_in_a_row = TakeMark.AFTER_GAP, spoiled_in_a_row + 1
            heard_at = time.monotonic()
            continue
        data += piece
        offset = (offset + len(piece)) % 2**32
        if piece:
            heard_at = time.monotonic()
        elif time.monotonic() - heard_at > _NO_SOUND_LIMIT_S:
            break
        if len(data) >= take_bytes:
            take = unpack_samples(bytes(data[:take_bytes]))
            del data[:take_bytes]
            mark, gap = TakeMark(int(take[-1])) | gap, TakeMark(0)
            spoiled_in_a_row = spoiled_in_a_row + 1 if mark & TakeMark.SPOILED else 0
            yield take[:-1], mark
        elif len(piece) < MAX_PIECE_BYTES:
            time.sleep(0.01)
    raise HivetoneError(
        f"The microphone of the sensor on {connection.link.name} gives no usable sound. What was "
        "recorded until now is saved. `hivetone sensor mic-test` finds the fault."
    )


class _Run:
    """One recording's files. Each is listed in the table as soon as it is whole."""

    def __init__(self, folder: Path, label: str, sensor: str, rate: int) -> None:
        self.labels = folder / "labels.csv"
        self.group = f"{label}-{datetime.now(UTC):%Y%m%d}-{secrets.token_hex(4)}"
        self.files: list[Path] = []
        self.seconds = 0
        self._label, self._sensor, self._rate = label, sensor, rate
        self._unsaved: list[Samples] = []

    def add(self, second: Samples) -> None:
        self._unsaved.append(second)
        self.seconds += 1
        if len(self._unsaved) == SECONDS_PER_FILE:
            self.save()

    def save(self) -> None:
        if not self._unsaved:
            return
        samples, self._unsaved = np.concatenate(self._unsaved), []
        path = self.labels.with_name(f"{self.group}-{len(self.files) + 1:05}.wav")
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as scratch, scratch.open("wb") as file:
            soundfile.write(file, samples << 8, self._rate, "PCM_24", format="WAV")
        self.files.append(path)
        table = self.labels.read_bytes().rstrip() if self.labels.exists() else b""
        row = f"\n{path.name},{self._label},{self.group},{self._sensor}\n"
        write_output(self.labels, (table or _LABELS_HEADER) + row.encode(), _is_our_table)
