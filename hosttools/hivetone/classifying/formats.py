"""Each second as a row of CSV, of Audacity's labels or of a Raven selection table."""

import csv
import math
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from datetime import tzinfo
from pathlib import Path
from typing import NamedTuple, TextIO

from hivetone.audio.start_times import later
from hivetone.classifying.results import Classified
from hivetone.errors import InputError
from hivetone.files import check_output
from hivetone.model.classes import LABELS
from hivetone.model.definition import FrontEnd
from hivetone.tables import text_cell

_CHUNK_SECONDS = 4096


class Row(NamedTuple):
    """The CSV's columns. `results.SECOND` explains the scores."""

    file: str
    start_s: int
    end_s: int
    label: str
    margin: float
    score_worker: float | None
    score_drone: float | None
    score_other: float | None
    error_ratio: float
    time: str | None


def rows(recording: Classified, zone: tzinfo | None = None) -> Iterator[Row]:
    """Yield a row for each second, with times shown in `zone` or else in the recorder's."""
    name, start = str(recording.path), recording.start
    for first in range(0, len(recording.seconds), _CHUNK_SECONDS):
        chunk = recording.seconds[first : first + _CHUNK_SECONDS]
        columns = (chunk[name].tolist() for name in ("label", "margin", "scores", "error_ratio"))
        for second, (label, margin, scores, ratio) in enumerate(zip(*columns, strict=True), first):
            worker, drone, other = (None if math.isnan(s) else round(s, 3) for s in scores)
            time = later(start, second, zone).isoformat(timespec="seconds") if start else None
            yield Row(
                name,
                second,
                second + 1,
                LABELS[label],
                round(margin, 3),
                worker,
                drone,
                other,
                round(ratio, 3),
                time,
            )


class Writer(ABC):
    HEADER = ""
    FIRST_ROW: bytes
    """A pattern for our own first row. Audacity and Raven save times with more decimals."""

    def __init__(self, stream: TextIO, front_end: FrontEnd, zone: tzinfo | None) -> None:
        self._stream, self._front_end, self._zone = stream, front_end, zone
        self._written = 0

    @classmethod
    def recognises(cls, head: bytes) -> bool:
        return re.match(re.escape(cls.HEADER.encode()) + cls.FIRST_ROW, head) is not None

    @classmethod
    def check(cls, path: Path) -> None:
        """Refuse a path that holds anything but earlier output of this format."""
        check_output(path, cls.recognises)

    def write(self, recording: Classified) -> None:
        if not self._written:
            self._stream.write(self.HEADER)
        self._write_rows(recording, rows(recording, self._zone))
        self._written += len(recording.seconds)

    @abstractmethod
    def _write_rows(self, recording: Classified, rows: Iterator[Row]) -> None: ...


class CsvWriter(Writer):
    HEADER = ",".join(Row._fields) + "\n"
    FIRST_ROW = b""

    @classmethod
    def check(cls, path: Path) -> None:
        """Also refuse output that was corrected, since an editor may keep its header as it is."""
        super().check(path)
        if not path.exists():
            return
        with path.open(encoding="utf-8", errors="replace", newline="") as file:
            reader = csv.reader(file)
            try:
                next(reader, None)
                untouched = all(map(_follows_its_scores, filter(None, reader)))
            except (csv.Error, ValueError):
                untouched = False
        if not untouched:
            raise InputError(
                f"{path}, row {reader.line_num} has been edited, and classifying again would "
                "undo that. Move the file away or use another name."
            )

    def _write_rows(self, recording: Classified, rows: Iterator[Row]) -> None:
        name = text_cell(str(recording.path))
        # A spreadsheet that splits at semicolons or tabs must not find a formula inside a name.
        risky = any(character in name for character in ";\t\r")
        writer = csv.writer(
            self._stream,
            lineterminator="\n",
            quoting=csv.QUOTE_NONNUMERIC if risky else csv.QUOTE_MINIMAL,
        )
        writer.writerows((name, *row[1:]) for row in rows)


def _follows_its_scores(cells: list[str]) -> bool:
    """Tell whether a model could have given this row's label. Rounding can leave a tie."""
    _, _, _, label, _, worker, drone, other, ratio, _ = cells
    if not worker:
        familiar, unfamiliar = label == "worker", label == "drone"
    else:
        scores = [float(worker), float(drone), float(other)]
        familiar = dict(zip(map(str, LABELS), scores, strict=True)).get(label) == max(scores)
        unfamiliar = label == "other"
    return (familiar and float(ratio) <= 1) or (unfamiliar and float(ratio) >= 1)


class AudacityWriter(Writer):
    FIRST_ROW = rb"\d+\.\d{3}\t\d+\.\d{3}\t(?:worker|drone|other) \([01]\.\d\d\)\n"

    def _write_rows(self, recording: Classified, rows: Iterator[Row]) -> None:
        offset = recording.offset_s
        self._stream.writelines(
            f"{offset + row.start_s:.3f}\t{offset + row.end_s:.3f}\t"
            f"{row.label} ({row.margin:.2f})\n"
            for row in rows
        )


class RavenWriter(Writer):
    HEADER = (
        "Selection\tView\tChannel\tBegin Time (s)\tEnd Time (s)\tLow Freq (Hz)\tHigh Freq (Hz)\t"
        "Begin File\tBegin Path\tFile Offset (s)\tAnnotation\t"
        "Margin\tScore Worker\tScore Drone\tScore Other\tError Ratio\tTime\n"
    )
    FIRST_ROW = rb"1\tSpectrogram 1\t1\t\d+\.\d{6}\t"

    def _write_rows(self, recording: Classified, rows: Iterator[Row]) -> None:
        # Raven knows no quoting, so a name cannot keep a tab or a line break.
        names = "\t".join(
            text_cell(re.sub(r'[\t\r\n]|^"', " ", name).lstrip())
            for name in (recording.path.name, str(recording.path.absolute()))
        )
        band = f"{self._front_end.low_hz:.1f}\t{self._front_end.high_hz:.1f}"
        offset = recording.offset_s
        for selection, row in enumerate(rows, self._written + 1):
            scores = "\t".join("" if cell is None else str(cell) for cell in row[3:])
            self._stream.write(
                f"{selection}\tSpectrogram 1\t1\t{offset + row.start_s:.6f}\t"
                f"{offset + row.end_s:.6f}\t{band}\t{names}\t{row.start_s}\t{scores}\n"
            )


WRITERS: dict[str, type[Writer]] = {
    "csv": CsvWriter,
    "audacity": AudacityWriter,
    "raven": RavenWriter,
}
