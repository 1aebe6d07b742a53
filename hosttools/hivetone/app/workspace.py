"""The app's folder, and what is going on in it. All that lasts is an ordinary file."""

import threading
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import cast

from flask import current_app

from hivetone.app.jobs import Job, Jobs
from hivetone.app.wording import explain
from hivetone.defaults import LOG_FILE
from hivetone.device.pulling import Pulled, pull
from hivetone.device.status import SensorStatus, read_status
from hivetone.device.updating import send_model
from hivetone.errors import Cancelled, HivetoneError, InputError
from hivetone.files import real_path
from hivetone.model.file import load_model
from hivetone.season.overview import judged_hives
from hivetone.season.summary import HiveSeason

READ = "Reading the sensor"
_LOOK_EVERY_S = 0.5


class Workspace:
    """Real and simulated sensors each have one, so neither can reach the other's files."""

    def __init__(self, folder: Path, find_ports: Callable[[], list[str]]) -> None:
        self.folder = real_path(folder)
        self.jobs = Jobs()
        self.sensors: dict[str, SensorStatus | None] = {}
        """By port, each board that is plugged in; None until it has answered."""
        self.interrupted: dict[str, Job] = {}
        """By port, a job that failed on a board which has been unplugged since."""
        self._find_ports = find_ports
        self._due: set[str] = set()
        """The ports whose sensor is to be visited as soon as its present job allows."""
        self._changing = threading.RLock()
        self._judged: tuple[object, list[HiveSeason] | HivetoneError] = (None, [])
        self._judging = threading.Lock()
        self._closing = threading.Event()
        with suppress(HivetoneError, OSError):
            self.hives()
        # Judging ahead keeps the first page after a pull quick. It has a thread of its own, since
        # it takes just the seconds in which the user swaps one sensor for the next.
        self._watchers = [
            threading.Thread(target=self._repeat, args=(task,), daemon=True)
            for task in (self._look_at_ports, self.hives)
        ]
        for watcher in self._watchers:
            watcher.start()

    def path(self, *parts: str) -> Path:
        """Every file is reached through here, so that no name or link leads out of the folder."""
        if "\0" in "".join(parts):
            raise InputError("No file has such a name. Go back, and choose one from the page.")
        path = real_path(self.folder.joinpath(*parts))
        if not path.is_relative_to(self.folder):
            raise InputError(
                f"{'/'.join(parts)} leads out of {self.folder}, and the app reads nothing there. "
                "Copy the file into the folder."
            )
        return path

    def new_path(self, folder: str, suffix: str = "") -> Path:
        """Name a result by the present time, so that the names sort and nothing is replaced."""
        self.path(folder).mkdir(exist_ok=True)
        return self.path(folder, f"{datetime.now():%Y-%m-%d_%H-%M-%S}{suffix}")

    @property
    def log(self) -> Path:
        return self.path(LOG_FILE)

    @property
    def diary(self) -> Path:
        return self.path("diary.csv")

    @property
    def chosen_model(self) -> Path:
        """While this file exists, each sensor gets it as it is plugged in."""
        return self.path("models", "chosen.json")

    def hives(self) -> list[HiveSeason]:
        """Judge the log once for each version of it, whichever program wrote that."""
        with self._judging:
            if not self.log.exists() or not (stat := self.log.stat()).st_size:
                return []
            version = stat.st_ino, stat.st_size, stat.st_mtime_ns
            if self._judged[0] != version:
                try:
                    self._judged = version, judged_hives(self.log)
                except HivetoneError as error:
                    self._judged = version, error
            judged = self._judged[1]
        if isinstance(judged, HivetoneError):
            raise judged.with_traceback(None)
        return judged

    def on_sensor(self, port: str, title: str, work: Callable[[Job], object]) -> None:
        """Start a job on a board that is plugged in, and read its status afterwards."""
        if port not in self.sensors:
            raise InputError("That sensor is not plugged in now. Plug it in, and let it appear.")

        def work_and_read(job: Job) -> object:
            try:
                result = work(job)
            finally:
                self._catch_up(port, job)
            with suppress(HivetoneError):
                self._read_status(port, job)
            return result

        with self._changing:
            self.jobs.start(port, title, work_and_read)

    def read(self, port: str) -> None:
        self.on_sensor(port, READ, lambda job: self._visit(port, job))

    def read_all(self) -> None:
        """Visit each sensor that is plugged in, a busy one when its job ends."""
        with self._changing:
            self._due.update(port for port, status in self.sensors.items() if status)
            self._look_at_ports()

    def close(self) -> None:
        self._closing.set()
        for watcher in self._watchers:
            watcher.join()
        self.jobs.close()

    def _visit(self, port: str, job: Job) -> Pulled:
        """Pull the log, and bring the model up to date."""
        status = self._read_status(port, job)
        pulled = pull(self.log, port, wait_s=0, progress=job)
        try:
            if self.chosen_model.exists():
                model = load_model(self.chosen_model)
                if model.id != status.model_id:
                    send_model(model, port, wait_s=0, progress=job)
                    job.note("It now runs the model that you chose.")
        except Cancelled:
            raise
        except HivetoneError as error:
            raise HivetoneError(
                f"Its counts are in the log, but it did not get the chosen model. {error}"
            ) from None
        return pulled

    def _catch_up(self, port: str, job: Job) -> None:
        """A port that went and came back during a job may hold the next sensor by now.

        It is visited within that job, since a new job would hide this one's outcome.
        """
        if job.cancelled or port not in self._due or port not in self._find_ports():
            return
        try:
            self._visit(port, job)
        except (HivetoneError, OSError) as error:
            job.note(f"{READ}: {explain(error)}")
        if port in self._find_ports():
            self._due.discard(port)

    def _read_status(self, port: str, job: Job) -> SensorStatus:
        job.stop_if_cancelled()
        status = read_status(port, wait_s=0, progress=job)
        with self._changing:
            if port in self.sensors:
                self.sensors = self.sensors | {port: status}
        return status

    def _repeat(self, task: Callable[[], object]) -> None:
        while not self._closing.wait(_LOOK_EVERY_S):
            with suppress(HivetoneError, OSError):
                task()

    def _look_at_ports(self) -> None:
        with self._changing:
            present, before = self._find_ports(), self.sensors
            # A port also goes away while its board restarts, which a job on it may have caused.
            busy = [*filter(self.jobs.is_busy, before)]
            self._due |= set(present) ^ set(before)
            # Pages read these from other threads, so each is replaced and never changed.
            listed = [port for port in (*before, *present) if port in present or port in busy]
            self.sensors = {port: before.get(port) for port in listed}
            ended = {port: self.jobs.latest(port) for port in before if port not in self.sensors}
            self.interrupted = {
                port: job
                for port, job in (self.interrupted | ended).items()
                if job and job.error and not job.cancelled and port not in self.sensors
            }
            for port in present:
                if port in self._due and port not in busy:
                    self._due.discard(port)
                    self.read(port)


def workspace() -> Workspace:
    """Return the one that the present request is for."""
    return cast(Workspace, current_app.extensions["workspace"])
