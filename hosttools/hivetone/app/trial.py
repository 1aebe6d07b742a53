"""What "Try it" starts: simulated sensors, an invented season and invented recordings."""

from contextlib import ExitStack
from datetime import UTC, datetime, time, timedelta
from pathlib import Path
from shutil import rmtree
from tempfile import TemporaryDirectory

from hivetone.app.jobs import Job
from hivetone.app.workspace import Workspace
from hivetone.audio.synthesis.day import write_hive_day
from hivetone.codegen.project import generate
from hivetone.device.configuring import configure
from hivetone.model.file import STARTER_FILE
from hivetone.progress import Progress
from hivetone.season import example
from hivetone.simulator.program import build_emulated
from hivetone.simulator.server import Server, simulate

LANE = "trial"
_HEARD = "entrance"
_SENSORS = ("Practice hive 1", "Practice hive 2")


class Trial(Workspace):
    """It lives in a temporary folder, which is deleted when the app ends."""

    def __init__(self) -> None:
        self._resources = ExitStack()
        self._boards: dict[str, Server] = {}
        folder = self._resources.enter_context(TemporaryDirectory(prefix="hivetone-try-"))
        super().__init__(Path(folder), lambda: list(self._boards))

    @property
    def is_ready(self) -> bool:
        job = self.jobs.latest(LANE)
        return job is not None and job.succeeded

    def start(self) -> None:
        if not (self.is_ready or self.jobs.is_busy(LANE)):
            self.jobs.start(LANE, "Inventing an apiary", self._invent)

    def replace_firmware(self, port: str, project: Path, progress: Progress) -> None:
        """Stand in for flashing: a new simulated sensor takes the old one's port."""
        progress.advance("Building the simulated sensor")
        build_emulated(project)
        progress.stop_if_cancelled()
        self._boards[port].close()
        self._boards[port] = self._simulate(project, int(port.rpartition(":")[2]))

    def close(self) -> None:
        super().close()
        self._resources.close()

    def _invent(self, job: Job) -> None:
        job.advance("Inventing recordings")
        # A start that was cancelled may have left this behind.
        rmtree(self.path(_HEARD), ignore_errors=True)
        # The labelled afternoon is what the sensors hear, and is kept from training.
        write_hive_day(self.path("recordings")).test.replace(self.path(_HEARD))
        project = generate(STARTER_FILE, self.path("practice"), uplink="mqtt", progress=job).folder
        today = datetime.combine(datetime.now().date(), time(), UTC)
        example.write_example_season(project, self.log, job, today - timedelta(example.DAYS))
        # This is the last chance to cancel, so that no sensor runs while the files are made again.
        job.advance("Starting simulated sensors")
        for hive in _SENSORS[len(self._boards) :]:
            board = self._simulate(project)
            configure(board.url, hive=hive, apiary="Practice")
            self._boards[board.url] = board

    def _simulate(self, project: Path, tcp_port: int = 0) -> Server:
        # Out of every network's range, it cannot send invented counts to a real broker.
        audio = self.path(_HEARD)
        running = simulate(project, audio=audio, tcp_port=tcp_port, wifi_in_range=False)
        return self._resources.enter_context(running)
