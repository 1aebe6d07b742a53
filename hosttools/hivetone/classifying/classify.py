"""The `classify` job."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from datetime import tzinfo
from pathlib import Path
from typing import TextIO

import numpy as np

from hivetone.audio.finding import find_audio, is_review_clip
from hivetone.audio.reading import UnusableAudio
from hivetone.audio.start_times import start_time
from hivetone.classifying import review as reviewing
from hivetone.classifying.formats import WRITERS
from hivetone.classifying.journal import journal_beside
from hivetone.classifying.log import RecorderLog
from hivetone.classifying.results import Classified
from hivetone.classifying.scanning import Scanned, scan
from hivetone.classifying.shortlist import Shortlist
from hivetone.errors import InputError
from hivetone.files import replacing
from hivetone.model.classes import LABELS, Label
from hivetone.model.file import load_model
from hivetone.progress import QUIET, Progress


@dataclass(frozen=True)
class Classification:
    model_id: str
    files: int
    counts: dict[Label, int]
    """Seconds of each class."""
    skipped: list[UnusableAudio]
    review_page: Path | None
    unlogged: list[UnusableAudio]
    """Recordings that were classified, but have no start time for the log."""

    @property
    def seconds(self) -> int:
        return sum(self.counts.values())


def classify(
    model: Path,
    audio: Sequence[Path],
    output: Path | TextIO | None = None,
    *,
    format: str = "csv",
    review: Path | None = None,
    review_clips: int = 200,
    log: Path | None = None,
    hive: str | None = None,
    apiary: str = "",
    zone: tzinfo | None = None,
    clock_zone: tzinfo | None = None,
    jobs: int = 0,
    on_recording: Callable[[Classified], None] | None = None,
    progress: Progress = QUIET,
) -> Classification:
    """Label every whole second of the recordings.

    `log` is a season's log, to which the counts are added under the name `hive`. `zone` is the
    hive's, in which times are shown. `clock_zone` is that of a recorder that does not state its
    own, if it is not `zone`. `jobs` is the number of cores, 0 for all. A run that writes a file
    goes on, when repeated after an interruption, where it stopped.
    """
    if format not in WRITERS:
        raise InputError(f"There is no format {format!r}. Choose from {', '.join(WRITERS)}.")
    targets = [path for path in (output, log, review) if isinstance(path, Path)]
    if len({path.resolve() for path in targets}) < len(targets):
        raise InputError("The rows, the log and the review each need a path of their own.")
    loaded = load_model(model)
    paths = _recordings(audio, progress)
    clock_zone = clock_zone or zone
    sinks = [on_recording] if on_recording else []
    if isinstance(output, Path):
        WRITERS[format].check(output)
    if review:
        reviewing.check_request(review, review_clips)
        shortlist = Shortlist(review_clips)
        sinks.append(shortlist.add)
    if log:
        recorder_log = RecorderLog(log, hive, loaded, zone, apiary)
        recorder_log.check({path: start_time(path, clock_zone) for path in paths}, progress)
        sinks.append(recorder_log.add)
    if format == "audacity" and len(paths) > 1:
        progress.note("Audacity's labels name no file, so times run on from one file to the next.")

    counts = np.zeros(len(LABELS), np.int64)
    skipped: list[UnusableAudio] = []
    with ExitStack() as stack:
        journal = stack.enter_context(journal_beside(targets[0])) if targets else None
        if output is not None:
            stream = stack.enter_context(_opened(output))
            sinks.append(WRITERS[format](stream, loaded.front_end, zone).write)
        outcomes = stack.enter_context(closing(scan(loaded, paths, journal, jobs, progress)))
        for recording in _placed(outcomes, clock_zone, skipped, progress):
            counts += np.bincount(recording.seconds["label"], minlength=len(LABELS))
            for sink in sinks:
                sink(recording)
        if len(skipped) == len(paths):
            raise InputError(f"No recording can be used. The first is {skipped[0]}")
        page = None
        if review:
            page = reviewing.write_review(review, shortlist.chosen(), loaded.id, zone, progress)
        unlogged = recorder_log.write(progress) if log else []
    by_label = dict(zip(LABELS, counts.tolist(), strict=True))
    return Classification(loaded.id, len(paths) - len(skipped), by_label, skipped, page, unlogged)


def _recordings(audio: Sequence[Path], progress: Progress) -> list[Path]:
    found = find_audio(audio)
    # A review folder among the recordings holds copies of their seconds, which would count twice.
    paths = [path for path in found if not is_review_clip(path)] or found
    if len(paths) < len(found):
        progress.note(f"Left out {len(found) - len(paths)} clips that a review had cut out.")
    return paths


def _placed(
    outcomes: Iterable[Scanned | UnusableAudio],
    clock_zone: tzinfo | None,
    skipped: list[UnusableAudio],
    progress: Progress,
) -> Iterator[Classified]:
    """Give each recording its place in time, and put the unusable ones into `skipped`."""
    offset_s = 0.0
    for outcome in outcomes:
        if isinstance(outcome, UnusableAudio):
            progress.note(f"Skipped {outcome}")
            skipped.append(outcome)
        else:
            path, info, seconds = outcome
            if info.fault:
                progress.note(f"{path} {info.fault}")
            yield Classified(path, info, start_time(path, clock_zone), offset_s, seconds)
        # Raven lays a file that is too short end to end with the others all the same.
        offset_s += outcome.info.duration_s if outcome.info else 0


@contextmanager
def _opened(output: Path | TextIO) -> Iterator[TextIO]:
    if not isinstance(output, Path):
        yield output
        return
    with (
        replacing(output) as scratch,
        scratch.open("w", encoding="utf-8", errors="backslashreplace", newline="") as stream,
    ):
        yield stream
