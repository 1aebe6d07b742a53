"""Fitting a mounted sensor to its hive, from some minutes of listening while workers fly."""

import json
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, quantiles

from hivetone.defaults import CALIBRATION_S, SLEEPER_WAIT_S
from hivetone.device.status import fault_names, read_report
from hivetone.errors import HivetoneError, InputError
from hivetone.files import check_output, write_output
from hivetone.formats.messages import Checksums, Message, MicFault, Status
from hivetone.formats.records import utc_text
from hivetone.formats.settings import Calibration, Key
from hivetone.link.connection import Connection, connect
from hivetone.link.storage import put_value
from hivetone.model.classes import STANDARD
from hivetone.paths import StrPath, optional_path
from hivetone.progress import QUIET, Progress
from hivetone.results import Result

SHORTEST_S, LONGEST_S = 30, 3600
FEWEST_WORKER_S = 20
LARGEST_FAULTY_SHARE = 0.1
LARGEST_DRONE_SHARE = 0.25
"""Of bee seconds. More means that the model takes workers for drones, or that drones are many."""
SMALLEST_RECOGNISED_SHARE = 0.5
"""Of the louder half of the seconds, which at a busy entrance are flights."""
FLOOR_UNDER_WORKERS_DB = 20
"""Nearer than this, the floor would hide a fading microphone from the check of its health."""
RETRAINING = (
    "Record this hive with `hivetone sensor record`, train on that with `hivetone train`, send the "
    "model with `hivetone sensor model`, and calibrate again."
)

_FORMAT = "hivetone calibration"
_POLL_S = 0.2
_STEADY_DB = 1.5
_MACHINE_STEADY_DB = 0.5
"""From the first decile to the last. Four recordings of real entrances gave 2.5 to 5 dB."""
_FLOOR_OVER_BACKGROUND_DB = 3


class UnfitSound(HivetoneError):
    def __init__(self, cause: str) -> None:
        super().__init__(f"Nothing was stored. {cause}")


@dataclass(frozen=True)
class Calibrated(Result):
    sensor: str
    hive: str
    model_id: str
    time_utc: str
    counts: dict[str, int]
    background_db: float
    """The level that a tenth of the seconds stayed under."""
    floor_db: float
    """From now on, a second that is fainter is logged as `other`."""
    level_db: float
    colour_db: float
    """The workers' spectral tilt."""
    recognises_workers: bool
    advice: str | None
    file: Path


@dataclass(frozen=True)
class _Second:
    label: str
    level_db: float
    tilt_db: float


def calibrate(
    port: str | None = None,
    *,
    output: StrPath | None = None,
    seconds: int = CALIBRATION_S,
    wait_s: float = SLEEPER_WAIT_S,
    progress: Progress = QUIET,
) -> Calibrated:
    """Store the result on the sensor, and in `output` or else `calibration-<sensor>.json`."""
    if not SHORTEST_S <= seconds <= LONGEST_S:
        raise InputError(f"{seconds} s cannot be used. Listen for {SHORTEST_S} to {LONGEST_S} s.")
    output = optional_path(output)
    if output:
        check_output(output, _is_calibration)
    with connect(port, wait_s=wait_s, progress=progress) as connection:
        sensor = connection.hello.unique_id.hex()
        output = output or Path(f"calibration-{sensor}.json")
        check_output(output, _is_calibration)
        heard = _listen(connection, seconds, progress)
        result = _fit(heard, connection, output)
        levels = (result.floor_db, result.level_db, result.colour_db)
        bands_checksum = connection.ask(Message.CHECKSUMS, Checksums).stages[0]
        stored = Calibration(bands_checksum, *(round(each * 256) for each in levels))
        put_value(connection, Key.CALIBRATION, stored.pack())
    facts = {"format": _FORMAT, "version": 1, **result.to_json()}
    del facts["file"]
    write_output(output, json.dumps(facts, indent=2) + "\n", _is_calibration)
    return result


def _is_calibration(head: bytes) -> bool:
    return f'"format": "{_FORMAT}"'.encode() in head


def _listen(connection: Connection, seconds: int, progress: Progress) -> list[_Second]:
    heard: list[_Second] = []
    faults, dropped = MicFault(0), 0
    status = connection.ask(Message.STATUS, Status)
    deadline = time.monotonic() + 2 * seconds
    while len(heard) + dropped < seconds and time.monotonic() < deadline:
        time.sleep(_POLL_S)
        before, status = status, connection.ask(Message.STATUS, Status)
        if sum(status.counts) > sum(before.counts):
            levels = (status.level_db_q8 / 256, status.tilt_db_q8 / 256)
            heard.append(_Second(STANDARD.names[status.label], *levels))
        if status.dropped_seconds > before.dropped_seconds:
            dropped += status.dropped_seconds - before.dropped_seconds
            faults |= status.faults
        if dropped > LARGEST_FAULTY_SHARE * seconds:
            raise UnfitSound(
                f"{dropped} of {len(heard) + dropped} seconds had a fault "
                f"({', '.join(fault_names(faults))}). Run `hivetone sensor mic-test`, and keep "
                "wind and fingers off the microphone."
            )
        progress.advance("Listening to the hive", len(heard) + dropped, seconds)
    if len(heard) + dropped < seconds:
        raise UnfitSound(f"Only {len(heard)} of {seconds} s arrived. Check the cable, and retry.")
    return heard


def _fit(heard: list[_Second], connection: Connection, output: Path) -> Calibrated:
    counts = Counter(second.label for second in heard)
    deciles = quantiles((second.level_db for second in heard), n=10, method="inclusive")
    background_db = deciles[0]
    called = ", ".join(f"{counts[label]} s {label}" for label in STANDARD.names)
    if counts["worker"] < FEWEST_WORKER_S:
        cause = (
            "The sound was steady, as if nothing flew"
            if deciles[-1] - background_db < _STEADY_DB
            else "Too few workers were heard"
        )
        raise UnfitSound(
            f"{cause}: the model found {called}, and {FEWEST_WORKER_S} s of workers are needed. "
            "Try again, or for longer, in calm and dry weather while many fly. If many did, the "
            f"model does not recognise this hive's workers. {RETRAINING}"
        )
    if deciles[-1] - background_db < _MACHINE_STEADY_DB:
        raise UnfitSound(
            "The sound was as steady as a machine's, yet the model took it for workers. Move the "
            "microphone away from any hum, such as a pump's or a fan's, and try again."
        )
    workers = [second for second in heard if second.label == "worker"]
    level_db = fmean(second.level_db for second in workers)
    louder = sorted(heard, key=lambda second: second.level_db)[len(heard) // 2 :]
    recognised = fmean(second.label == "worker" for second in louder)
    drone_share = counts["drone"] / (counts["drone"] + counts["worker"])
    advice = None
    if drone_share > LARGEST_DRONE_SHARE:
        advice = (
            f"It called {drone_share:.0%} of the bee seconds drones. If drones were flying, "
            f"calibrate again in the morning. Otherwise: {RETRAINING}"
        )
    elif recognised < SMALLEST_RECOGNISED_SHARE:
        advice = f"It called only {recognised:.0%} of the louder seconds workers. {RETRAINING}"
    floor_db = min(background_db + _FLOOR_OVER_BACKGROUND_DB, level_db - FLOOR_UNDER_WORKERS_DB)
    return Calibrated(
        sensor=connection.hello.sensor,
        hive=read_report(connection).settings.hive,
        model_id=connection.hello.model_id,
        time_utc=utc_text(time.time()),
        counts={label: counts[label] for label in STANDARD.names},
        background_db=round(background_db, 2),
        floor_db=round(max(floor_db, -127), 2),
        level_db=round(level_db, 2),
        colour_db=round(fmean(second.tilt_db for second in workers), 2),
        recognises_workers=advice is None,
        advice=advice,
        file=output,
    )
