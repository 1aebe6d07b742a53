"""Whole seasons in virtual time: the real core, built for this computer, on the virtual board."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hivetone.codegen.project import open_project
from hivetone.codegen.sources import CORE_FOLDER
from hivetone.errors import HivetoneError
from hivetone.formats.messages import FrameHeader, Message, MicFault, Outcome, Status, Time
from hivetone.formats.models import ModelAnswer, ModelCommitted, ModelPosition
from hivetone.formats.records import Record
from hivetone.formats.settings import Calibration, Key, Settings
from hivetone.formats.states import Verdict
from hivetone.hardware.wiring import Hardware
from hivetone.link.framing import decode_reply, encode_frame
from hivetone.link.networks import NetworkChanges, store_network
from hivetone.link.storage import put_value, records_backwards
from hivetone.model.binary import to_binary
from hivetone.model.file import Model
from hivetone.resources import FIRMWARE, read_sources
from hivetone.season.times import corrected
from hivetone.simulator.board import VirtualBoard
from hivetone.simulator.calls import CERTAIN, BoardSetup, Restart, Usage
from hivetone.simulator.compiling import Sources, build_for_host
from hivetone.simulator.microphone import Sound
from hivetone.simulator.program import NativeProgram, native_sources
from hivetone.simulator.radio import Surroundings

DAY_MS = 86_400_000
APRIL_FIRST = datetime(2026, 4, 1, tzinfo=UTC)
_PIECE_BYTES = 512


@dataclass(frozen=True)
class Hours:
    """Stands in for audio. Each field is one value, or one for each hour from the start."""

    worker: ArrayLike
    drone: ArrayLike
    """The chance that a second is called so. The rest are `other`."""
    level_db: ArrayLike = -40.0
    tilt_db: ArrayLike = -15.0
    other_level_db: ArrayLike = -55.0
    other_tilt_db: ArrayLike = -8.0
    fault: ArrayLike = 0.0
    """The chance that a second is dropped, with `faults`."""
    faults: ArrayLike = int(MicFault.DEAD)
    seed: int = 0
    own: ArrayLike = 0.0
    """The chance that a second is given to the last of the model's own classes."""
    worker_hz: ArrayLike = 0.0
    """The workers' pitch, or 0 for no wingbeat profile. The drones fly a fifth lower."""

    def __call__(self, _now_ms: int) -> NDArray[np.int32]:
        chances = (self.worker, self.drone, self.fault)
        decibels = (self.level_db, self.tilt_db, self.other_level_db, self.other_tilt_db)
        columns = np.broadcast_arrays(
            *(np.multiply(each, CERTAIN) for each in chances),
            self.faults,
            *(np.multiply(each, 1 << 16) for each in decibels),
            np.multiply(self.own, CERTAIN),
            np.multiply(self.worker_hz, 256),
        )
        return np.append(self.seed % (1 << 31), np.stack(columns, axis=-1)).astype(np.int32)


@dataclass(frozen=True)
class Visit:
    """A host sets the clock, and stores what it is given."""

    day: float
    reset: bool = False
    """Press RESET, and do not wait for the next wake."""
    settings: Settings | None = None
    calibration_db: tuple[float, float, float] | None = None
    """The noise floor, and the workers' level and colour."""
    network: NetworkChanges | None = None
    model: Model | None = None


@dataclass(frozen=True)
class Change:
    """Something happens to the board, with no host there."""

    day: float
    setup: Mapping[str, Any] = field(default_factory=dict)
    """Fields of `BoardSetup`, such as `battery_mv`, `fast_ppm` or `powered`."""
    restart: Restart | None = None
    action: Callable[[VirtualBoard], object] | None = None
    """Anything else, such as a change to its surroundings."""


def battery_swap(day: float, hours_off: float = 0.1) -> list[Change]:
    back = Change(day + hours_off / 24, {"powered": True}, Restart.BUTTON)
    return [Change(day, {"powered": False}), back]


def with_another_id(model: Model) -> Model:
    """Return a model for a `Visit` to bring. With `Hours`, only its id matters."""
    fields = model.model_dump()
    fields["network"]["threshold"] += 1
    return Model(**fields)


@dataclass(frozen=True)
class Season:
    records: list[Record]
    """As `sensor pull` gives them, of every kind."""
    stored: list[Record]
    """The same with the sensor's own times, which its own index went by."""
    verdict: Verdict
    """The sensor's own, at the end."""
    usage: Usage
    charge_mah: float
    """Drawn by the board and the microphone. The cell's self-discharge is not in it."""


def decided_sources(project: Path) -> Sources:
    """Return a native build's sources with chance in the place of microphone and classifier."""
    sources = dict(native_sources(project))
    del sources[f"{CORE_FOLDER}/audio/hvt_listener.c"], sources["sim/hvt_virtual_mic.c"]
    return sources | read_sources(FIRMWARE / "sim" / "decided", "decided")


class Apiary:
    """Runs any number of seasons on a project, building it once for each kind of sound."""

    def __init__(self, project: Path, build: Callable[[Sources], Path] = build_for_host) -> None:
        self._build = build
        self.project = open_project(project)
        self._folder = project
        self._programs: dict[bool, Path] = {}

    def run(
        self,
        days: float,
        sound: Hours | Sound,
        events: Sequence[Visit | Change] = (),
        *,
        settings: Settings | None = None,
        fast_ppm: int = 0,
        battery_mv: int = 0,
        start: datetime = APRIL_FIRST,
        reset_to_pull: bool = False,
        network: NetworkChanges | None = None,
        surroundings: Surroundings | None = None,
    ) -> Season:
        """Mount a sensor at `start` with its clock set, and pull its log after `days`."""
        setup = BoardSetup(plugged_in=False, fast_ppm=fast_ppm, battery_mv=battery_mv)
        during = sorted((each for each in events if each.day < days), key=lambda each: each.day)
        with closing(NativeProgram([self._program(isinstance(sound, Hours))])) as program:
            board = VirtualBoard(program, sound, setup, surroundings)
            host = _Host(board, round(start.timestamp() * 1000))
            for event in (Visit(0, settings=settings, network=network), *during):
                board.run(round(event.day * DAY_MS))
                if isinstance(event, Visit):
                    host.arrive(event)
                    host.leave()
                    continue
                board.change(**event.setup)
                if event.restart is not None:
                    board.reset(event.restart)
                if event.action:
                    event.action(board)
            board.run(round(days * DAY_MS))
            usage = board.usage()
            host.arrive(Visit(days, reset_to_pull))
            reply = host.request(Message.STATUS)
            status = Status.unpack(reply)
            stored = list(records_backwards(host, status.log_start, status.log_end))[::-1]
        verdict = Verdict.unpack(reply, Status.size() + Settings.size())
        charge = charge_mah(usage, self.project.hardware)
        return Season(corrected(stored), stored, verdict, usage, charge)

    def _program(self, decided: bool) -> Path:
        if decided not in self._programs:
            sources = (decided_sources if decided else native_sources)(self._folder)
            self._programs[decided] = self._build(sources)
        return self._programs[decided]


def charge_mah(usage: Usage, hardware: Hardware) -> float:
    power = hardware.board.power
    total_ms = usage.asleep_ms + usage.awake_ms
    microamp_ms = (
        (usage.awake_ms + usage.boots * power.boot_ms.value) * power.awake_ma.value * 1000
        + usage.asleep_ms * power.asleep_ua.value
        + usage.radio_ms * (hardware.radio_ma - power.awake_ma.value) * 1000
        + usage.microphone_ms * hardware.mic.awake_ua.value
        + (total_ms - usage.microphone_ms) * hardware.mic_asleep_ua
        + total_ms * hardware.divider_ua
    )
    return microamp_ms / 1000 / 3_600_000


class _Host:
    """Speaks the protocol straight into the board's serial port."""

    def __init__(self, board: VirtualBoard, start_ms: int) -> None:
        self._board, self._start_ms = board, start_ms

    def arrive(self, visit: Visit) -> None:
        board = self._board
        was_off = not board.setup.powered
        board.change(plugged_in=True, powered=True)
        if visit.reset or was_off:
            board.reset()
        while not board.state.awake:
            board.run(board.now_ms + 30_000)
        self.request(Message.SET_CLOCK, Time(self._start_ms + board.now_ms).pack())
        if visit.settings:
            put_value(self, Key.SETTINGS, visit.settings.pack())
        if visit.network:
            store_network(self, visit.network)
        if visit.calibration_db:
            bands_checksum = int.from_bytes(self.request(Message.CHECKSUMS)[:4], "little")
            levels = (round(each * 256) for each in visit.calibration_db)
            put_value(self, Key.CALIBRATION, Calibration(bands_checksum, *levels).pack())
        if visit.model:
            self._send_model(to_binary(visit.model))

    def _send_model(self, binary: bytes) -> None:
        for offset in range(0, len(binary), _PIECE_BYTES):
            piece = binary[offset : offset + _PIECE_BYTES]
            self.request(Message.MODEL_DATA, ModelPosition(0, offset).pack() + piece)
        reply = self.request(Message.MODEL_COMMIT, ModelPosition(0, len(binary)).pack())
        if (answer := ModelCommitted.unpack(reply).answer) != ModelAnswer.RUNNING:
            raise HivetoneError(f"The simulated sensor refused the model: {answer.name}.")

    def leave(self) -> None:
        self.request(Message.GOODBYE)
        self._board.change(plugged_in=False)

    def request(self, message: Message, payload: bytes = b"") -> bytes:
        frame = encode_frame(FrameHeader(message, Outcome.REQUEST, 0), payload)
        sent = b""
        # Where chance stands in for sound, a step can end before the request is read.
        for _ in range(3):
            sent, frame = sent + self._board.run(received=frame), b""
            if reply := sent and decode_reply(sent.strip(b"\0")):
                if reply.outcome == Outcome.DONE:
                    return reply.payload
                break
        raise HivetoneError(f"The simulated sensor did not carry out {message.name}.")
