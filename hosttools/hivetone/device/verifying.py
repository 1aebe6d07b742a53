"""Proves that a device computes what the reference computes, on the user's own audio."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from itertools import cycle, starmap
from pathlib import Path
from typing import Any

import numpy as np

from hivetone.audio.finding import find_audio
from hivetone.audio.reading import UnusableAudio, probe, read_clips
from hivetone.audio.samples import Samples, to_samples
from hivetone.classifying.worker_pitch import check_worker_hz
from hivetone.codegen.project import open_project
from hivetone.codegen.source_hash import source_hash
from hivetone.defaults import SLEEPER_WAIT_S
from hivetone.device.comparing import Agreement, ClipComparer
from hivetone.device.resources import ResourceLimits, ResourceUse
from hivetone.errors import Cancelled, HivetoneError
from hivetone.formats.messages import Checksums, Hello, Message, Resources
from hivetone.link.clips import DeviceClip, classify_on_device
from hivetone.link.connection import Connection, connect
from hivetone.model.definition import FULL_SCALE, FrontEnd
from hivetone.model.file import Model
from hivetone.model.frontend import Extractor
from hivetone.model.pitch import evidence, worker_pitch
from hivetone.model.wingbeat import PITCHES_HZ
from hivetone.paths import StrPath, StrPaths, as_paths
from hivetone.progress import QUIET, Progress
from hivetone.results import Result, plain
from hivetone.simulator.counting import instructions_per_clip
from hivetone.simulator.server import simulate

CLIPS_ON_A_PORT = 60
_COUNTED_CLIPS = 2
_CLIPS_FOR_THE_PITCH = 600
_MOST_SIMULATORS = 4
_CLIPS_PER_SIMULATOR = 40
_REAL_TIME = ResourceLimits()

_Plan = dict[Path, Sequence[int]]


@dataclass(frozen=True)
class Verification(Result):
    model_id: str
    port: str | None
    """None for the simulator."""
    device: Hello
    worker_hz: float | None
    """None for a model whose decisions do not depend on it."""
    agreement: Agreement
    source_hash: str
    """Of the sources that the device's firmware was built from, apart from the model."""
    use: ResourceUse
    checks: dict[str, str | None]
    """Why each check of the sources and of a limit failed, or None for one that passed."""
    skipped: list[UnusableAudio]
    instructions_per_clip: int | None
    """RV32IMC instructions from I2S slots to the decision, on the simulator."""

    @property
    def passed(self) -> bool:
        return self.agreement.passed and not any(self.checks.values())

    @property
    def complete(self) -> bool:
        """Passed, with no file skipped."""
        return self.passed and not self.skipped

    def device_facts(self) -> dict[str, str | int | float]:
        """Return what was tested and what it cost, as both JSON and JUnit give it."""
        facts = {
            "model_id": self.model_id,
            "board": self.device.board,
            "chip_id": self.device.sensor,
            "firmware": self.device.firmware,
            "worker_hz": self.worker_hz,
            "source_hash": self.source_hash,
            "instructions_per_clip": self.instructions_per_clip,
            **plain(self.use),
        }
        return {name: value for name, value in facts.items() if value is not None}

    def to_json(self) -> dict[str, Any]:
        agreement = self.agreement
        return {
            "passed": self.passed,
            "clips": agreement.clips,
            "agreed": agreement.agreed,
            "borderline": agreement.borderline,
            "first_bad_stage": agreement.first_bad_stage,
            **self.device_facts(),
            "bands_rms_db": agreement.bands_rms_db,
            "stages": plain(agreement.stages),
            "checks": self.checks,
            "skipped": [each.as_json() for each in self.skipped],
            "microphone_tested": False,
        }


def verify(
    project: StrPath,
    audio: StrPaths,
    *,
    port: str | None = None,
    every_clip: bool = False,
    peak_dbfs: float | None = None,
    worker_hz: float | None = None,
    limits: ResourceLimits = _REAL_TIME,
    wait_s: float = SLEEPER_WAIT_S,
    progress: Progress = QUIET,
) -> Verification:
    """Stream audio to the sensor on `port`, or to a simulator built from the project's sources.

    A port gets `CLIPS_ON_A_PORT` clips, spread over the files, unless `every_clip` is set. With
    `peak_dbfs`, each clip is first scaled to that peak. The microphone is not tested. Both sides
    decide with `worker_hz` as the workers' pitch, which is otherwise measured from the audio.

    A sensor must run the project's model, be built from its sources, and keep to `limits`.
    """
    project = Path(project)
    model = open_project(project).model
    skipped: list[UnusableAudio] = []
    plan = _plan(find_audio(as_paths(audio)), model.front_end, skipped)
    if port and not every_clip:
        plan = _spread(plan, CLIPS_ON_A_PORT)
    worker_hz = _worker_hz(model, plan, worker_hz, progress)
    total = sum(map(len, plan.values()))
    counted: list[Samples] = []
    cycles: list[int] = []
    comparison = None
    try:
        with ExitStack() as stack:
            urls = [port] if port else _start_simulators(stack, project, total, progress)
            connections = [
                stack.enter_context(connect(url, wait_s=wait_s, progress=progress)) for url in urls
            ]
            connection = connections[0]
            if connection.hello.model_id != model.id:
                raise _other_model(project, port, connection.hello.model_id, model.id)
            board = connection.ask(Message.RESOURCES, Resources)
            checksums = connection.ask(Message.CHECKSUMS, Checksums).stages
            comparison = ClipComparer(model, checksums, worker_hz)
            connection.speed_up()
            clips = _clips(plan, model.front_end, peak_dbfs, skipped)
            classify = partial(classify_on_device, model=model, worker_hz=worker_hz)
            results = stack.enter_context(closing(_on_devices(connections, classify, clips)))
            for name, samples, result in results:
                comparison.add(name, samples, result)
                progress.advance("Comparing clips", comparison.agreement.clips, total)
                if len(counted) < _COUNTED_CLIPS:
                    counted.append(samples)
                cycles.append(result.result.cycles)
            # Again, now that the clips have taken their stack and heap.
            board = connection.ask(Message.RESOURCES, Resources)
    except Cancelled:
        raise
    except HivetoneError:
        # An altered table can crash or hang the device, and is then the cause to name.
        if comparison is None or all(stage.tables_match for stage in comparison.agreement.stages):
            raise
    for unusable in skipped:
        progress.note(f"Skipped {unusable}")
    use = ResourceUse.measured(cycles, board)
    checks = {"sources": _other_sources(project, board.source_hash)} if port else {}
    checks |= limits.problems(use)
    instructions = instructions_per_clip(project, counted) if counted and not port else None
    return Verification(
        model.id,
        port,
        connection.hello,
        worker_hz,
        comparison.agreement,
        board.source_hash,
        use,
        checks,
        skipped,
        instructions,
    )


def _worker_hz(model: Model, plan: _Plan, given: float | None, progress: Progress) -> float | None:
    check_worker_hz(given)
    if not model.uses_wingbeat:
        return None
    if given is not None:
        return given
    extractor, heard = Extractor.of(model), np.zeros(len(PITCHES_HZ))
    for _, samples in _clips(_spread(plan, _CLIPS_FOR_THE_PITCH), model.front_end, None, []):
        progress.advance("Measuring the workers' pitch")
        profiles = extractor.analyse(samples[np.newaxis] / FULL_SCALE).profiles
        heard += 0 if profiles is None else evidence(profiles)
    return round(worker_pitch(heard) or model.worker_hz, 1)


def _start_simulators(stack: ExitStack, project: Path, clips: int, progress: Progress) -> list[str]:
    progress.advance("Building the simulator")
    count = min(os.cpu_count() or 1, _MOST_SIMULATORS, 1 + clips // _CLIPS_PER_SIMULATOR)
    return [stack.enter_context(simulate(project)).url for _ in range(count)]


def _on_devices(
    connections: Sequence[Connection],
    classify: Callable[..., DeviceClip],
    clips: Iterator[tuple[str, Samples]],
) -> Generator[tuple[str, Samples, DeviceClip]]:
    """Deal the clips out to the devices in turn, and yield the results in the same order."""
    if len(connections) == 1:
        yield from ((*clip, classify(connections[0], samples=clip[1])) for clip in clips)
        return
    under_way: deque[tuple[str, Samples, Future[DeviceClip]]] = deque()
    with ThreadPoolExecutor(len(connections)) as threads:
        for connection, (name, samples) in zip(cycle(connections), clips):
            if len(under_way) == len(connections):
                yield _finished(*under_way.popleft())
            result = threads.submit(classify, connection, samples=samples)
            under_way.append((name, samples, result))
        yield from starmap(_finished, under_way)


def _finished(
    name: str, samples: Samples, result: Future[DeviceClip]
) -> tuple[str, Samples, DeviceClip]:
    return name, samples, result.result()


def _other_model(project: Path, port: str | None, found: str, needed: str) -> HivetoneError:
    if port:
        return HivetoneError(
            f"The sensor on {port} runs model {found}, and {project} holds model {needed}. "
            f"Put this one on it with `hivetone flash {project}`, or verify against a "
            "project that was generated from the model it runs."
        )
    return HivetoneError(
        f"The sources in {project} are for model {found}, and its model file is {needed}. "
        "Run `hivetone generate` on it again."
    )


def _other_sources(project: Path, found: str) -> str | None:
    if found == (needed := source_hash(project)):
        return None
    return (
        f"the sensor was built from other sources ({found}) than {project} holds ({needed}), or "
        f"for another board, wiring or uplink. Run `hivetone flash {project}`"
    )


def _plan(files: Sequence[Path], front_end: FrontEnd, skipped: list[UnusableAudio]) -> _Plan:
    plan: _Plan = {}
    for file in files:
        try:
            plan[file] = range(probe(file, top_hz=front_end.high_hz).seconds)
        except UnusableAudio as unusable:
            skipped.append(unusable)
    return plan


def _spread(plan: _Plan, count: int) -> _Plan:
    """Give the files equal shares of `count` seconds, as far as each is long enough."""
    files = list(plan)
    files = [files[index] for index in _evenly(len(files), count)]
    shares = {}
    for done, file in enumerate(sorted(files, key=lambda file: len(plan[file]))):
        shares[file] = _evenly(len(plan[file]), count // (len(files) - done))
        count -= len(shares[file])
    return {file: shares[file] for file in files}


def _evenly(available: int, wanted: int) -> list[int]:
    count = min(available, wanted)
    return [(2 * index + 1) * available // (2 * count) for index in range(count)]


def _clips(
    plan: _Plan, front_end: FrontEnd, peak_dbfs: float | None, skipped: list[UnusableAudio]
) -> Iterator[tuple[str, Samples]]:
    for file, starts in plan.items():
        blocks = read_clips(file, front_end.sample_rate, starts=starts)
        try:
            for start, clip in zip(starts, (c for block in blocks for c in block), strict=True):
                if peak_dbfs is not None and clip.any():
                    clip = clip / np.abs(clip).max() * 10 ** (peak_dbfs / 20)
                yield f"{file} at {start} s", to_samples(clip)
        except UnusableAudio as unusable:
            skipped.append(unusable)
