"""The `classify` job."""

from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass
from datetime import tzinfo
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

import numpy as np

from hivetone.audio.finding import find_audio, is_review_clip
from hivetone.audio.reading import UnusableAudio
from hivetone.audio.start_times import as_zone, read_starts
from hivetone.classifying.deciding import decided
from hivetone.classifying.formats import WRITERS, check_unedited, row_dicts, writing
from hivetone.classifying.journal import journal_beside
from hivetone.classifying.results import Classified, Scorer
from hivetone.classifying.scanning import scan
from hivetone.classifying.shortlist import Shortlist
from hivetone.classifying.worker_pitch import check_worker_hz
from hivetone.defaults import FORMATS, REVIEW_CLIPS
from hivetone.errors import InputError, setting
from hivetone.files import real_path
from hivetone.model.file import STARTER, load_model
from hivetone.model.readiness import caution_of, readiness_of
from hivetone.paths import StrPath, StrPaths, as_paths, optional_path
from hivetone.progress import QUIET, Progress
from hivetone.results import Result, plain

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True)
class Classification(Result):
    model_id: str
    files: int
    counts: dict[str, int]
    """Seconds of each class."""
    worker_hz: float | None
    """The mean of the workers' pitch, where it was measured or given."""
    skipped: list[UnusableAudio]
    output: Path | None
    review_page: Path | None
    log: Path | None
    unlogged: list[UnusableAudio]
    """Recordings that were classified, but have no start time for the log."""
    rows: list[dict[str, object]] | None
    """Each second under the CSV's headings, if they were to be kept."""

    @property
    def seconds(self) -> int:
        return sum(self.counts.values())

    def to_frame(self) -> "pl.DataFrame":
        """Return `rows` as a Polars data frame."""
        import polars as pl

        if self.rows is None:
            raise InputError("The rows were not kept. Classify again with keep_rows=True.")
        # A time or a pitch may first appear after hours without one.
        return pl.DataFrame(self.rows, infer_schema_length=None)

    def to_json(self) -> dict[str, Any]:
        summary = {
            "model_id": self.model_id,
            "files": self.files,
            "clips": self.seconds,
            "counts": self.counts,
            "worker_hz": self.worker_hz,
            "skipped": [each.as_json() for each in self.skipped],
            "output": self.output,
            "review": self.review_page,
            "log": self.log,
            "unlogged": [each.path for each in self.unlogged],
        }
        return dict(plain(summary)) | ({} if self.rows is None else {"rows": self.rows})


def classify(
    model: StrPath,
    audio: StrPaths,
    output: StrPath | TextIO | None = None,
    *,
    format: str = FORMATS[0],
    keep_rows: bool | None = None,
    review: StrPath | None = None,
    review_clips: int = REVIEW_CLIPS,
    log: StrPath | None = None,
    hive: str | None = None,
    apiary: str = "",
    zone: tzinfo | str | None = None,
    clock_zone: tzinfo | str | None = None,
    worker_hz: float | None = None,
    jobs: int = 0,
    on_recording: Callable[[Classified], None] | None = None,
    progress: Progress = QUIET,
) -> Classification:
    """Label every whole second of the recordings.

    The result holds the rows if `keep_rows`, which by default is so when they go nowhere else.
    `log` is a season's log, to which the counts are added under the name `hive`. `zone` is the
    hive's, in which times are shown. `clock_zone` is that of a recorder that does not state its
    own, if it is not `zone`. `worker_hz` fixes the workers' pitch, which is otherwise measured.
    `jobs` is the number of cores, 0 for all. A run that writes a file goes on, when repeated after
    an interruption, where it stopped.
    """
    if format not in WRITERS:
        raise InputError(f"There is no format {format!r}. Choose from {', '.join(WRITERS)}.")
    destination = Path(output) if isinstance(output, str | PathLike) else output
    rows_path = destination if isinstance(destination, Path) else None
    review, log = optional_path(review), optional_path(log)
    zone, clock_zone = as_zone(zone), as_zone(clock_zone)
    targets = [path for path in (rows_path, log, review) if path]
    if len(set(map(real_path, targets))) < len(targets):
        raise InputError("The rows, the log and the review each need a path of their own.")
    check_worker_hz(worker_hz)
    loaded = load_model(model)
    is_doubtful = loaded.recipe == STARTER or readiness_of(loaded).state == "do not use"
    if is_doubtful and (caution := caution_of(loaded)):
        progress.note(caution)
    scorer = Scorer(loaded, wingbeats=bool(review or log))
    if worker_hz is not None and not scorer.needs_pitch:
        progress.note("This model's answers do not depend on the workers' pitch.")
    paths = _recordings(as_paths(audio), progress)

    sinks = [on_recording] if on_recording else []
    if keep_rows is None:
        keep_rows = not (targets or destination or on_recording)
    rows: list[dict[str, object]] = []
    if keep_rows:
        sinks.append(lambda recording: rows.extend(row_dicts(recording, loaded, zone)))
    if rows_path:
        check_unedited(rows_path)
    # The review and the log need slow libraries, so each is imported only when it is asked for.
    if review:
        from hivetone.classifying.review import check_request, write_review

        check_request(review, review_clips)
        shortlist = Shortlist(review_clips, loaded.classes)
        sinks.append(shortlist.add)
    if log:
        from hivetone.classifying.log import RecorderLog

        recorder_log = RecorderLog(log, hive, loaded, zone, apiary)
        sinks.append(recorder_log.add)
    starts = read_starts(paths, zone, clock_zone, progress)
    if log:
        recorder_log.check(starts, progress)
    if format == "audacity" and len(paths) > 1:
        progress.note("Audacity's labels name no file, so times run on from one file to the next.")

    counts = np.zeros(len(loaded.classes), np.int64)
    pitches_hz: Counter[float] = Counter()
    skipped: list[UnusableAudio] = []
    with ExitStack() as stack:
        journal = None
        if targets:
            # Several hives may be added to one log at the same time.
            owner = hive if targets[0] == log else None
            journal = stack.enter_context(journal_beside(targets[0], owner))
        if destination is not None:
            sinks.append(stack.enter_context(writing(destination, format, loaded, zone)).write)
        outcomes = stack.enter_context(closing(scan(scorer, paths, journal, jobs, progress)))
        for recording in decided(outcomes, scorer, starts, worker_hz, skipped, progress):
            pitches_hz.update(np.nan_to_num(recording.seconds["worker_hz"]).tolist())
            counts += np.bincount(recording.seconds["label"], minlength=len(counts))
            for sink in sinks:
                sink(recording)
        if len(skipped) == len(paths):
            raise InputError(f"No recording can be used. The first is {skipped[0]}")
        page = write_review(review, shortlist.chosen(), loaded, zone, progress) if review else None
        progress.stop_if_cancelled()
        unlogged = recorder_log.write(progress) if log else []
    if (unmeasured := pitches_hz.pop(0, 0)) and scorer.needs_pitch:
        progress.note(
            f"In {unmeasured:,} s, too few workers flew to measure their pitch, so it is taken to "
            f"be {loaded.worker_hz:.0f} Hz. Give it if you know it {setting('worker_hz')}."
        )
    usual_hz = np.average([*pitches_hz], weights=[*pitches_hz.values()]) if pitches_hz else None
    return Classification(
        model_id=loaded.id,
        files=len(paths) - len(skipped),
        counts=dict(zip(loaded.classes.names, counts.tolist(), strict=True)),
        worker_hz=None if usual_hz is None else round(float(usual_hz), 1),
        skipped=skipped,
        output=rows_path,
        review_page=page,
        log=log,
        unlogged=unlogged,
        rows=rows if keep_rows else None,
    )


def _recordings(audio: list[Path], progress: Progress) -> list[Path]:
    found = find_audio(audio)
    # A review folder among the recordings holds copies of their seconds, which would count twice.
    paths = [path for path in found if not is_review_clip(path)] or found
    if len(paths) < len(found):
        progress.note(f"Left out {len(found) - len(paths)} clips that a review had cut out.")
    return paths
