"""Long work runs in threads of the server, so a reload or a second tab finds it still going."""

import logging
import secrets
import threading
from collections.abc import Callable
from queue import SimpleQueue
from typing import Any

from hivetone.app.wording import explain
from hivetone.device.recording import RecordingControls
from hivetone.errors import Cancelled, HivetoneError, InputError
from hivetone.progress import Progress

_MOST_NOTES = 20


class Job(Progress):
    """One call of a library function, and all that a page shows of it."""

    def __init__(self, title: str, work: "Callable[[Job], Any]") -> None:
        self.id = secrets.token_hex(8)
        self.title = title
        self.step = ""
        self.share: float | None = None
        self.notes: list[str] = []
        self.result: Any = None
        self.level_dbfs: float | None = None
        self.controls = RecordingControls()
        self.error: str | None = None
        self.question: str | None = None
        self.running = True
        self._answers: SimpleQueue[bool] = SimpleQueue()
        self.thread = threading.Thread(target=self._run, args=(work,), daemon=True)

    def update(self, step: str, done: float = 0, total: float | None = None) -> None:
        self.step, self.share = step, done / total if total else None

    def note(self, message: str) -> None:
        self.notes = [*self.notes, message][-_MOST_NOTES:]

    def show_level(self, level_dbfs: float) -> None:
        self.level_dbfs = level_dbfs

    def confirm(self, question: str) -> bool:
        self.question = question
        agreed = self._answers.get()
        self.stop_if_cancelled()
        return agreed

    def answer(self, agreed: bool) -> None:
        if self.question:
            self.question = None
            self._answers.put(agreed)

    def cancel(self) -> None:
        super().cancel()
        self._answers.put(False)

    @property
    def succeeded(self) -> bool:
        return not self.running and self.error is None

    def _run(self, work: "Callable[[Job], Any]") -> None:
        try:
            self.result = work(self)
        except Cancelled:
            self.error = "Cancelled."
        except (HivetoneError, OSError) as error:
            self.error = explain(error)
        except Exception:
            logging.exception("%s failed", self.title)
            self.error = (
                "This failed through a fault in hivetone. The window in which you started it has "
                "the details. Please report them."
            )
        finally:
            self.running = False


class Jobs:
    """The latest job in each lane. A lane, such as one sensor's port, runs one job at a time."""

    def __init__(self) -> None:
        self._latest: dict[str, Job] = {}
        self._lock = threading.Lock()

    def start(self, lane: str, title: str, work: Callable[[Job], Any]) -> Job:
        with self._lock:
            if (busy := self._latest.get(lane)) and busy.running:
                raise InputError(f"“{busy.title}” is still under way. Wait for it, or cancel it.")
            job = self._latest[lane] = Job(title, work)
            job.thread.start()
        return job

    def latest(self, lane: str) -> Job | None:
        return self._latest.get(lane)

    def is_busy(self, lane: str) -> bool:
        job = self.latest(lane)
        return job is not None and job.running

    def find(self, job_id: str) -> Job | None:
        return next((job for job in list(self._latest.values()) if job.id == job_id), None)

    def running(self) -> list[Job]:
        return [job for job in list(self._latest.values()) if job.running]

    def close(self) -> None:
        """Cancel everything and wait, so that a recording under way is saved."""
        jobs = self.running()
        for job in jobs:
            job.cancel()
        for job in jobs:
            job.thread.join()
