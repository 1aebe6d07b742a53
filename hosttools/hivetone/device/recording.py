"""Records training audio through a sensor's own microphone, with the taps of somebody watching."""

import io
import itertools
import secrets
import time
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta, timezone
from pathlib import Path

import numpy as np
import soundfile

from hivetone.audio.samples import Samples, unpack_samples
from hivetone.dataset.class_names import UNSURE, Vocabulary
from hivetone.dataset.labels import LABELS_FILE, load_labelled
from hivetone.dataset.taps import TAPS_FILE, Tap, append_taps
from hivetone.defaults import SLEEPER_WAIT_S
from hivetone.errors import HivetoneError, InputError
from hivetone.files import check_folder, check_output, locked, replacing
from hivetone.formats.messages import (
    MAX_PIECE_BYTES,
    SAMPLE_BYTES,
    Message,
    RecordPosition,
    TakeMark,
)
from hivetone.link.connection import Connection, DeviceForgot, connect
from hivetone.model.classes import STANDARD
from hivetone.paths import StrPath
from hivetone.progress import QUIET, Progress
from hivetone.results import Result
from hivetone.tables import append_rows

LONGEST_S = 12 * 3600
SECONDS_PER_FILE = 60

_LABEL_COLUMNS = ("file", "label", "group", "sensor")
_SPOILED_IN_A_ROW = 5
_NO_SOUND_LIMIT_S = 5
# A tap comes after the sight, so one that just misses a file's end is still about its sound.
_LATE_TAP_S = 1.5


class RecordingControls:
    """Give one to `record`, and then tap or stop from any thread."""

    def __init__(self) -> None:
        self.stopped = False
        self.waiting: deque[tuple[float, str]] = deque()
        """The times and labels of the taps that are not in the table yet."""

    def tap(self, label: str = "drone") -> None:
        self.waiting.append((time.time(), label))

    def stop(self) -> None:
        """End the recording after the second under way, and keep it."""
        self.stopped = True


@dataclass
class Recorded(Result):
    files: list[Path] = field(default_factory=list)
    labels: Path | None = None
    """The table that lists the files, if they have a label."""
    group: str | None = None
    seconds: int = 0
    spoiled_seconds: int = 0
    """Left out because the microphone had a fault."""
    taps_file: Path | None = None
    taps: int = 0
    missed_taps: int = 0
    """Taps at moments of which there is no audio."""


def record(
    folder: StrPath,
    label: str | None = None,
    *,
    seconds: int = SECONDS_PER_FILE,
    classes: Iterable[str] = (),
    controls: RecordingControls | None = None,
    port: str | None = None,
    wait_s: float = SLEEPER_WAIT_S,
    progress: Progress = QUIET,
) -> Recorded:
    """Add 24-bit WAVs to a folder, named by their start in local time. No file spans a gap.

    With a `label`, which may be one of the user's own `classes`, the files are listed in the
    folder's `labels.csv` as one group. Taps go into its `taps.csv`. However the recording ends,
    what has arrived is kept.
    """
    folder = Path(folder)
    if label is not None:
        vocabulary = Vocabulary(classes=STANDARD.with_own(classes))
        if (meaning := vocabulary.meaning(label)) in (None, UNSURE):
            raise vocabulary.unknown(label, "The recording")
        label = meaning
    if not 1 <= seconds <= LONGEST_S:
        raise InputError(f"{seconds} s cannot be recorded. Use 1 to {LONGEST_S} s.")
    _check_folder(folder, label, controls)
    controls = controls or RecordingControls()
    with connect(port, wait_s=wait_s, progress=progress) as connection:
        connection.speed_up()
        run = _Run(folder, label, connection, controls)
        try:
            for samples, mark, began_at in _takes(connection):
                if mark:
                    run.save()
                if mark & TakeMark.SPOILED:
                    run.result.spoiled_seconds += 1
                else:
                    run.add(samples, began_at)
                progress.advance("Recording", run.result.seconds, seconds)
                if run.result.seconds == seconds or controls.stopped:
                    break
        finally:
            run.save()
            run.save_taps(until=time.time() + 1)
    return run.result


def _check_folder(folder: Path, label: str | None, controls: RecordingControls | None) -> None:
    check_folder(folder)
    if controls and (folder / TAPS_FILE).exists():
        # Adding nothing shows whether the table can take taps.
        append_taps(folder / TAPS_FILE, [])
    if label is None or not folder.exists():
        return
    table = folder / LABELS_FILE
    check_output(table, lambda head: ",".join(_LABEL_COLUMNS).encode() in head[:64])
    if table.exists():
        append_rows(table, [], _LABEL_COLUMNS)
    elif load_labelled([folder], allow_none=True).recordings:
        raise InputError(
            f"{folder} holds other labelled recordings, which a new {LABELS_FILE} would hide from "
            "training. Record into a folder of its own; training takes several."
        )


def _takes(connection: Connection) -> Iterator[tuple[Samples, TakeMark, float]]:
    """Yield each second, its mark, and the time at which its first sample arrived."""
    take_bytes = (connection.hello.sample_rate + 1) * SAMPLE_BYTES
    run, offset, data = secrets.randbits(32), 0, bytearray()
    gap, spoiled_in_a_row = TakeMark(0), 0
    heard_at, began_at = time.monotonic(), time.time()
    while spoiled_in_a_row < _SPOILED_IN_A_ROW:
        try:
            piece = connection.request(Message.RECORD, RecordPosition(run, offset).pack())
        except DeviceForgot:
            run, offset, data = secrets.randbits(32), 0, bytearray()
            gap, spoiled_in_a_row = TakeMark.AFTER_GAP, spoiled_in_a_row + 1
            heard_at = time.monotonic()
            continue
        if not data:
            began_at = time.time()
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
            next_began_at = time.time()
            yield take[:-1], mark, began_at
            began_at = next_began_at
        elif len(piece) < MAX_PIECE_BYTES:
            time.sleep(0.01)
    raise HivetoneError(
        f"The microphone of the sensor on {connection.link.name} gives no usable sound. What was "
        "recorded until now is saved. `hivetone sensor mic-test` finds the fault."
    )


@dataclass(frozen=True)
class _File:
    path: Path
    began_at: float
    """On this computer's clock, as the taps are."""
    seconds: int
    named_at: int


class _Run:
    """One recording's files. Each is listed, with its taps, as soon as it is whole."""

    def __init__(
        self, folder: Path, label: str | None, connection: Connection, controls: RecordingControls
    ) -> None:
        self.result = Recorded()
        self._folder, self._label, self._controls = folder, label, controls
        self._sensor, self._rate = connection.hello.sensor, connection.hello.sample_rate
        self._unsaved: list[tuple[Samples, float]] = []
        self._written: Path | None = None
        self._saved: list[_File] = []
        if label:
            day = _name_of(int(time.time()))[:8]
            self.result.group = f"{label}-{day}-{secrets.token_hex(4)}"
            self.result.labels = folder / LABELS_FILE

    def add(self, second: Samples, began_at: float) -> None:
        self._unsaved.append((second, began_at))
        self.result.seconds += 1
        if len(self._unsaved) == SECONDS_PER_FILE:
            self.save()

    def save(self) -> None:
        if not self._unsaved:
            return
        # The link only ever delays a second, so the promptest one tells when the file began.
        began_at = min(at - number for number, (_, at) in enumerate(self._unsaved))
        named_at = round(began_at)
        if self._saved:
            last = self._saved[-1]
            follows = began_at - last.began_at - last.seconds < 0.5
            expected = last.named_at + last.seconds
            named_at = expected if follows and named_at <= expected + 1 else max(named_at, expected)
        content = io.BytesIO()
        samples = np.concatenate([second for second, _ in self._unsaved])
        soundfile.write(content, samples << 8, self._rate, "PCM_24", format="WAV")
        path = self._written or self._write(_name_of(named_at), content.getvalue())
        self._written = path
        if self.result.labels:
            cells = (path.name, self._label or "", self.result.group or "", self._sensor)
            row = dict(zip(_LABEL_COLUMNS, cells, strict=True))
            append_rows(self.result.labels, [row], _LABEL_COLUMNS)
        # Only now, so that a signal in the midst of saving leaves the audio to be saved again.
        seconds, self._unsaved, self._written = len(self._unsaved), [], None
        self._saved.append(_File(path, began_at, seconds, named_at))
        self.result.files.append(path)
        self.save_taps(until=began_at + seconds)

    def save_taps(self, until: float) -> None:
        waiting, taps = self._controls.waiting, []
        while waiting and waiting[0][0] < until:
            at, label = waiting.popleft()
            file = next((each for each in self._saved[::-1] if each.began_at <= at), None)
            if file and at - file.began_at <= file.seconds + _LATE_TAP_S:
                taps.append(Tap(file.path, label, at - file.began_at))
            else:
                self.result.missed_taps += 1
        if taps:
            self.result.taps_file = self._folder / TAPS_FILE
            append_taps(self.result.taps_file, taps)
            self.result.taps += len(taps)

    def _write(self, name: str, content: bytes) -> Path:
        """Another sensor may be recording into the same folder, in the same second."""
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            with locked(self._folder / name):
                names = (f"{name}_{n}" if n > 1 else name for n in itertools.count(1))
                paths = (self._folder / f"{each}.wav" for each in names)
                path = next(each for each in paths if not each.exists())
                with replacing(path) as scratch:
                    scratch.write_bytes(content)
        except OSError as error:
            raise InputError(
                f"The recording could not be saved in {self._folder} ({error.strerror}). Its first "
                f"{sum(each.seconds for each in self._saved)} s are there. Make room on the disk, "
                "or use another folder."
            ) from None
        return path


def _name_of(time_s: int) -> str:
    """Return the likes of 20260504T133000+0200, from which the time and its zone are read back."""
    zone = timezone(timedelta(seconds=time.localtime(time_s).tm_gmtoff))
    return f"{datetime.fromtimestamp(time_s, zone):%Y%m%dT%H%M%S%z}"
