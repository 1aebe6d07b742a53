"""What a sensor is, and what it is doing."""

from dataclasses import dataclass

from hivetone.defaults import SLEEPER_WAIT_S
from hivetone.device.crashes import Crash, fetch_crash
from hivetone.device.uploading import UplinkReport, read_uplink
from hivetone.formats.headlines import headline
from hivetone.formats.messages import Message, MicFault, Status
from hivetone.formats.records import Event, TimeQuality, utc_text
from hivetone.formats.settings import LOW_BATTERY_MV, NO_BATTERY_MV, Settings
from hivetone.formats.states import Verdict
from hivetone.link.connection import Connection, connect
from hivetone.link.models import running_model
from hivetone.model.classes import STANDARD
from hivetone.progress import QUIET, Progress
from hivetone.results import Result
from hivetone.season.wording import advice

_FIRST_REAL_TIME_S = 1_000_000_000
"""A sensor that has never been given the time counts from 1970."""


@dataclass(frozen=True)
class StatusReply:
    status: Status
    settings: Settings
    verdict: Verdict


@dataclass(frozen=True)
class SensorStatus(Result):
    port: str
    sensor: str
    """The chip's unique id."""
    firmware: str
    board: str
    microphone: str
    model_id: str
    sample_rate: int
    uptime_s: int
    counts: dict[str, int]
    """Seconds heard since the sensor woke, whether they were logged or not."""
    dropped_seconds: int
    """Seconds that were not counted because the microphone had a fault."""
    slot: str
    faults: list[str]
    settings: Settings
    calibrated: bool
    today: dict[str, int]
    """Seconds logged since local midnight."""
    state: str
    """The sensor's own, after the last whole day and without its neighbours."""
    alert: bool
    headline: str
    advice: str
    records: int
    """Places in the log that are in use."""
    battery_mv: int | None
    battery_low: bool
    clock_error_s: float | None
    """How far the sensor's clock was ahead before this contact; None if it had no time."""
    clock_set: bool
    drift_percent: float
    """What the sleep clock gains, as far as that is learned."""
    next_burst_utc: str | None
    uplink: UplinkReport | None
    classes: list[str]
    """Those of the model that runs."""
    own_today: dict[str, int]
    """The part of today's `other` seconds that each of the model's own classes got."""
    model_built_in: bool
    worker_hz: float | None
    """The workers' pitch; None until the sensor has found it."""
    last_failure: str | None
    """`crash`, `watchdog` or `brown_out`, if the log holds one."""
    last_failure_utc: str | None
    """None too where the sensor had no time then."""
    crash: Crash | None
    """The latest since the sensor was flashed, as its core dump tells it."""


def fault_names(faults: MicFault) -> list[str]:
    return [str(fault.name).lower().replace("_", " ") for fault in faults]


def read_report(connection: Connection) -> StatusReply:
    reply = connection.request(Message.STATUS)
    status = connection.parse(Status, reply)
    if status.flash_unreadable:
        raise connection.flash_failed()
    return StatusReply(
        status,
        connection.parse(Settings, reply[Status.size() :]),
        connection.parse(Verdict, reply[Status.size() + Settings.size() :]),
    )


def read_status(
    port: str | None = None, *, wait_s: float = SLEEPER_WAIT_S, progress: Progress = QUIET
) -> SensorStatus:
    with connect(port, wait_s=wait_s, progress=progress) as connection:
        report = read_report(connection)
        uplink = read_uplink(connection)
        model = None if connection.is_outdated else running_model(connection)
        crash = None if connection.is_outdated else fetch_crash(connection, progress)
    hello, status = connection.hello, report.status
    classes = model.class_names if model else STANDARD.names
    own = [name for name in classes if name not in STANDARD.names]
    had_time = connection.first_status.time_quality != TimeQuality.LOST
    failure_is_dated = status.failure_events and status.failed_s >= _FIRST_REAL_TIME_S
    return SensorStatus(
        port=connection.link.name,
        sensor=hello.sensor,
        firmware=hello.firmware,
        board=hello.board,
        microphone=hello.microphone,
        model_id=hello.model_id,
        sample_rate=hello.sample_rate,
        uptime_s=status.uptime_ms // 1000,
        counts=dict(zip(STANDARD.names, status.counts, strict=True)),
        dropped_seconds=status.dropped_seconds,
        slot=status.slot.name.lower(),
        faults=fault_names(status.faults),
        settings=report.settings,
        calibrated=status.calibrated,
        today=dict(zip(STANDARD.names, status.today, strict=True)),
        state=report.verdict.state.name.lower().replace("_", " "),
        alert=report.verdict.alert,
        headline=headline(report.verdict),
        advice=advice(report.verdict),
        records=status.log_end - status.log_start,
        battery_mv=status.battery_mv if status.battery_mv >= NO_BATTERY_MV else None,
        battery_low=NO_BATTERY_MV <= status.battery_mv < LOW_BATTERY_MV,
        clock_error_s=round(connection.clock_error_s, 1) if had_time else None,
        clock_set=connection.clock_problem is None,
        drift_percent=round(100 / (1 + status.slow_ppm / 1e6) - 100, 3),
        next_burst_utc=None if report.settings.always_on else utc_text(status.due_s),
        uplink=uplink,
        classes=list(classes),
        own_today=dict(zip(own, status.own_today, strict=False)),
        model_built_in=model is None or model.info.built_in,
        worker_hz=round(status.worker_hz_q4 / 16, 1) or None,
        last_failure=" ".join(str(each.name).lower() for each in Event(status.failure_events))
        or None,
        crash=crash,
        last_failure_utc=utc_text(status.failed_s) if failure_is_dated else None,
    )
