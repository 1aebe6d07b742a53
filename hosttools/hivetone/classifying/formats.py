"""Each second as a row of CSV, of Audacity's labels or of a Raven selection table."""

import csv
import math
import re
import shutil
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import tzinfo
from pathlib import Path
from typing import Any, NamedTuple, TextIO

import numpy as np

from hivetone.audio.start_times import later
from hivetone.classifying.results import Classified
from hivetone.dataset.own_answers import Fingerprint, is_remembered_file, remember_file
from hivetone.errors import InputError
from hivetone.files import check_writable, replacing
from hivetone.model.classes import STANDARD
from hivetone.model.file import Model
from hivetone.tables import text_cell

_CHUNK_SECONDS = 4096
_COLUMNS = ("label", "margin", "score_worker", "score_drone", "score_other", "error_ratio", "time")


class _Second(NamedTuple):
    start_s: int
    label: str
    margin: float
    more: list[float | str | None]
    """The cells under the headings after `margin`."""


def _headings(model: Model) -> list[str]:
    """What only some models have comes last, so that every other column keeps its place."""
    pitches = ("wingbeat_hz", "worker_hz") if model.uses_wingbeat else ()
    return [*_COLUMNS, *(f"score_{name}" for name in model.classes.own), *pitches]


def _chunks(recording: Classified, model: Model, zone: tzinfo | None) -> Iterator[list[_Second]]:
    """Yield the seconds, with times shown in `zone` or else in the recorder's."""
    classes, start = model.classes, recording.start
    order = [classes.index(name) for name in (*STANDARD.names, *classes.own)]
    for first in range(0, len(recording.seconds), _CHUNK_SECONDS):
        chunk = recording.seconds[first : first + _CHUNK_SECONDS]
        columns = [chunk[name].tolist() for name in ("label", "margin", "error_ratio")]
        used_hz = np.nan_to_num(chunk["worker_hz"], nan=model.worker_hz)
        pitches = np.column_stack([chunk["wingbeats_hz"][:, 0], used_hz])
        if not model.uses_wingbeat:
            pitches = pitches[:, :0]
        rows = zip(*columns, chunk["scores"][:, order].tolist(), pitches.tolist(), strict=True)
        seconds = []
        for second, (label, margin, ratio, scores, hertz) in enumerate(rows, first):
            scores = [None if math.isnan(score) else round(score, 3) for score in scores]
            time = later(start, second, zone).isoformat(timespec="seconds") if start else None
            more = [*scores[:3], round(ratio, 3), time, *scores[3:]]
            more += [None if math.isnan(hz) else round(hz, 1) for hz in hertz]
            seconds.append(_Second(second, classes.names[label], round(margin, 3), more))
        yield seconds


def row_dicts(
    recording: Classified, model: Model, zone: tzinfo | None
) -> Iterator[dict[str, object]]:
    headings = ["file", "start_s", "end_s", *_headings(model)]
    for chunk in _chunks(recording, model, zone):
        for start_s, label, margin, more in chunk:
            cells = (str(recording.path), start_s, start_s + 1, label, margin, *more)
            yield dict(zip(headings, cells, strict=True))


class Writer(ABC):
    MARGIN_DIGITS = 3

    def __init__(self, stream: TextIO, model: Model, zone: tzinfo | None) -> None:
        self._stream, self._model, self._zone = stream, model, zone
        self._written = 0
        self.fingerprint = Fingerprint()

    def write(self, recording: Classified) -> None:
        for chunk in _chunks(recording, self._model, self._zone):
            self._write_rows(recording, chunk)
            self._written += len(chunk)
            answers = ((each.label, round(each.margin, self.MARGIN_DIGITS)) for each in chunk)
            self.fingerprint.add(recording.path.name, answers)

    @abstractmethod
    def _write_rows(self, recording: Classified, seconds: list[_Second]) -> None: ...


class CsvWriter(Writer):
    def _write_rows(self, recording: Classified, seconds: list[_Second]) -> None:
        name, classes = text_cell(str(recording.path)), "".join(self._model.classes.own)
        if not self._written:
            self._csv(classes).writerow(["file", "start_s", "end_s", *_headings(self._model)])
        self._csv(name + classes).writerows(
            (name, start_s, start_s + 1, text_cell(label), margin, *more)
            for start_s, label, margin, more in seconds
        )

    def _csv(self, text: str) -> Any:
        # A spreadsheet that splits at semicolons or tabs must not find a formula inside a name.
        risky = any(character in text for character in ";\t\r")
        quoting: Any = csv.QUOTE_NONNUMERIC if risky else csv.QUOTE_MINIMAL
        return csv.writer(self._stream, lineterminator="\n", quoting=quoting)


class AudacityWriter(Writer):
    MARGIN_DIGITS = 2

    def _write_rows(self, recording: Classified, seconds: list[_Second]) -> None:
        offset = recording.offset_s
        self._stream.writelines(
            f"{offset + start_s:.3f}\t{offset + start_s + 1:.3f}\t"
            f"{_tab_cell(label)} ({margin:.2f})\n"
            for start_s, label, margin, _ in seconds
        )


class RavenWriter(Writer):
    _HEADER = (
        "Selection\tView\tChannel\tBegin Time (s)\tEnd Time (s)\tLow Freq (Hz)\tHigh Freq (Hz)\t"
        "Begin File\tBegin Path\tFile Offset (s)\tAnnotation\t"
    )

    def _write_rows(self, recording: Classified, seconds: list[_Second]) -> None:
        if not self._written:
            titles = (name.replace("_", " ").title() for name in _headings(self._model)[1:])
            self._stream.write(self._HEADER + "\t".join(titles) + "\n")
        path, front_end = recording.path, self._model.front_end
        names = f"{_tab_cell(path.name)}\t{_tab_cell(str(path.absolute()))}"
        band = f"{front_end.low_hz:.1f}\t{front_end.high_hz:.1f}"
        for selection, (start_s, label, margin, more) in enumerate(seconds, self._written + 1):
            begin_s = recording.offset_s + start_s
            scores = "\t".join("" if cell is None else str(cell) for cell in more)
            self._stream.write(
                f"{selection}\tSpectrogram 1\t1\t{begin_s:.6f}\t{begin_s + 1:.6f}\t{band}\t"
                f"{names}\t{start_s}\t{_tab_cell(label)}\t{margin}\t{scores}\n"
            )


WRITERS: dict[str, type[Writer]] = {
    "csv": CsvWriter,
    "audacity": AudacityWriter,
    "raven": RavenWriter,
}


def check_unedited(path: Path) -> None:
    """Refuse a path that holds anything but earlier output, exactly as it was written."""
    check_writable(path)
    if path.exists() and not (
        path.is_file() and (not path.stat().st_size or is_remembered_file(path))
    ):
        raise InputError(
            f"{path} exists, and has been edited or was not written by classifying on this "
            "computer. Replacing it could lose corrections. Move it away or use another name."
        )


@contextmanager
def writing(
    output: Path | TextIO, format: str, model: Model, zone: tzinfo | None
) -> Iterator[Writer]:
    """Yield a writer. A file appears only when the block succeeds."""
    if not isinstance(output, Path):
        yield (writer := WRITERS[format](output, model, zone))
    else:
        # The rows wait in a file without a name, of which even a killed run leaves nothing.
        folder = output.resolve().parent
        with tempfile.TemporaryFile(
            "w+", encoding="utf-8", errors="backslashreplace", newline="", dir=folder
        ) as spool:
            yield (writer := WRITERS[format](spool, model, zone))
            spool.seek(0)
            with (
                replacing(output) as scratch,
                scratch.open("w", encoding="utf-8", newline="") as file,
            ):
                # Somebody may have corrected the old file while this run worked.
                check_unedited(output)
                shutil.copyfileobj(spool, file)
        remember_file(output)
    writer.fingerprint.remember()


def _tab_cell(text: str) -> str:
    """Raven and Audacity know no quoting, so a name cannot keep a tab or a line break."""
    return text_cell(re.sub(r'[\t\r\n]|^"', " ", text).lstrip())
