"""The app's folder, and what is going on in it. All that lasts is an ordinary file."""

import threading
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import cast

from flask import current_app

from hivetone.app.jobs import Job, Jobs
from hivetone.device.pulling import DEFAULT_LOG, pull
from hivetone.device.status import SensorStatus, read_status
from hivetone.device.updating import send_model
from hivetone.errors import HivetoneError, InputError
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
        self._find_ports = find_ports
        self._judged: tuple[object, list[HiveSeason] | HivetoneError] = (None, [])
        self._judging = threading.Lock()
        self._closing = threading.Event()
        self._watcher = threading.Thread(target=self._watch, daemon=True)
        self._watcher.start()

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
        return self.path(DEFAULT_LOG)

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
            raise InputError("That sensor is not plugged in now. Plug it in, and press its RESET.")

        def work_and_read(job: Job) -> object:
            result = work(job)
            if not job.cancelled:
                with suppress(HivetoneError):
                    self._read_status(port, job)
            return result

        self.jobs.start(port, title, work_and_read)

    def read(self, port: str) -> None:
        """Do what a visit needs: pull the log, and bring the model up to date."""

        def visit(job: Job) -> object:
            status = self._read_status(port, job)
            pulled = pull(self.log, port, wait_s=0, progress=job)
            if self.chosen_model.exists():
                model = load_model(self.chosen_model)
                if model.id != status.model_id:
                    send_model(model, port, wait_s=0, progress=job)
                    job.note("It now runs the model that you chose.")
            return pulled

        self.on_sensor(port, READ, visit)

    def close(self) -> None:
        self._closing.set()
        self._watcher.join()
        self.jobs.close()

    def _read_status(self, port: str, job: Job) -> SensorStatus:
        status = read_status(port, wait_s=0, progress=job)
        self.sensors = {key: status if key == port else old for key, old in self.sensors.items()}
        return status

    def _watch(self) -> None:
        while not self._closing.wait(_LOOK_EVERY_S):
            with suppress(HivetoneError, OSError):
                self._look_at_ports()
            # Judging ahead keeps the first page after a pull quick. The page shows any error.
            with suppress(HivetoneError, OSError):
                self.hives()

    def _look_at_ports(self) -> None:
        before = self.sensors
        # A port goes away while its board restarts, which a job on it may have caused.
        ports = dict.fromkeys([*self._find_ports(), *filter(self.jobs.is_busy, before)])
        if ports.keys() != before.keys():
            self.sensors = {port: self.sensors.get(port) for port in ports}
            for port in ports.keys() - before.keys():
                self.read(port)


def workspace() -> Workspace:
    """Return the one that the present request is for."""
    return cast(Workspace, current_app.extensions["workspace"])
