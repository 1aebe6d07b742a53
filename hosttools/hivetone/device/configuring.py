"""Setting a sensor's name, UTC offset, schedule and network."""

from dataclasses import dataclass, replace

from hivetone.defaults import SLEEPER_WAIT_S
from hivetone.device.status import read_report
from hivetone.device.uploading import UplinkReport, check_uplink, upload_now
from hivetone.errors import HivetoneError
from hivetone.formats.settings import (
    Key,
    Settings,
)
from hivetone.link.connection import connect
from hivetone.link.networks import NetworkChanges, store_network
from hivetone.link.storage import get_value, put_value
from hivetone.progress import QUIET, Progress
from hivetone.results import Result
from hivetone.season.hive_names import retire_name
from hivetone.season.schedule import check_schedule, checked_changes


@dataclass(frozen=True)
class Configured(Result):
    sensor: str
    settings: Settings
    """As the sensor now reports them."""
    uplink: UplinkReport | None = None
    """How the upload went, if one was tried."""


def configure(
    port: str | None = None,
    *,
    hive: str | None = None,
    apiary: str | None = None,
    utc_offset_min: int | None = None,
    hours: tuple[int, int] | None = None,
    burst_s: int | None = None,
    interval_min: int | None = None,
    off_hours_interval_min: int | None = None,
    always_on: bool | None = None,
    morning_control: bool | None = None,
    steady: bool | None = None,
    trust_clock: bool = False,
    network: NetworkChanges | None = None,
    upload: bool | None = None,
    wait_s: float = SLEEPER_WAIT_S,
    progress: Progress = QUIET,
) -> Configured:
    """Change the settings that are given, and keep the others.

    An empty `apiary` takes the hive out of its apiary. `trust_clock` sets the sensor's clock even
    where that contradicts this computer's.

    `network` comes from `networks.network_changes`. An upload is tried after a change to it, or
    as `upload` says.
    """
    network = NetworkChanges() if network is None else network
    upload = bool(network) if upload is None else upload
    changes = checked_changes(
        hive=hive,
        apiary=apiary,
        utc_offset_min=utc_offset_min,
        hours=hours,
        burst_s=burst_s,
        interval_min=interval_min,
        off_hours_interval_min=off_hours_interval_min,
        always_on=always_on,
        morning_control=morning_control,
        steady=steady,
    )
    with connect(port, wait_s=wait_s, trust_clock=trust_clock, progress=progress) as connection:
        connection.need_clock()
        report = read_report(connection)
        old = report.settings
        wanted = replace(old, **changes)
        check_schedule(wanted)
        if network or upload:
            check_uplink(connection, network)
        # Any firmware can forget, since a password outlasts flashing one without an uplink.
        store_network(connection, network)
        if network.forget:
            progress.note("The stored network, broker and passwords are erased.")
        if old.hive and wanted.hive != old.hive:
            retire_name(connection, old.hive, report.status.log_start, report.status.log_end)
            if report.status.calibrated:
                progress.note("If the sensor has moved to another hive, calibrate it again there.")
        if wanted != old:
            # What a later release has stored past the fields known here stays.
            later_fields = get_value(connection, Key.SETTINGS)[Settings.size() :]
            put_value(connection, Key.SETTINGS, wanted.pack() + later_fields)
        if read_report(connection).settings != wanted:
            raise HivetoneError(
                f"The sensor on {connection.link.name} did not keep the settings. "
                "Run `hivetone generate` and `hivetone flash`, and try again."
            )
        uplink = upload_now(connection, progress) if upload else None
    return Configured(connection.hello.sensor, wanted, uplink)
