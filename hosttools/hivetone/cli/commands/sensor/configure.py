from typing import TYPE_CHECKING, Any

import click

from hivetone.cli.output import json_option
from hivetone.cli.schedules import parse_offset, schedule_options, schedule_text
from hivetone.cli.sensors import ports_option, run_on_sensors, wait_option
from hivetone.cli.uplinks import (
    network_options,
    take_network_options,
    uplink_text,
    upload_text,
    with_passwords,
)

if TYPE_CHECKING:
    from hivetone.device.configuring import Configured


def _line(result: "Configured") -> str:
    name = result.settings.hive or f"Sensor {result.sensor}"
    name += f" ({result.settings.apiary})" if result.settings.apiary else ""
    line = f"{name}: {schedule_text(result.settings)}. The clock is set."
    uplink = result.uplink
    return f"{line}\n{uplink_text(uplink)}: {upload_text(uplink)}" if uplink else line


def _is_good(result: "Configured") -> bool:
    return not (result.uplink and result.uplink.failed)


# Click would repeat a stray argument in its error, and here that may be a password.
@click.command("configure", context_settings={"allow_extra_args": True})
@ports_option
@click.option(
    "--name", "--hive", "names", multiple=True, help="The hive's name; one for each --port."
)
@click.option("--apiary", help="Hives with the same one are compared as neighbours.")
@click.option(
    "--trust-clock", is_flag=True, help="Set the clock even where the sensor's own contradicts it."
)
@click.option(
    "--utc-offset",
    "utc_offset_min",
    metavar="HOURS",
    callback=parse_offset,
    help="Such as +2 or -3:30. A new sensor takes this computer's.",
)
@schedule_options
@network_options
@click.option(
    "--upload/--no-upload",
    default=None,
    help="Try the uplink now.  [default: after a change to the network]",
)
@wait_option
@json_option
def command(
    ports: tuple[str, ...], names: tuple[str, ...], wait_s: float, as_json: bool, **changes: Any
) -> None:
    """Set the clock, the hive's name, the schedule and the network.

    What is not given stays as it is.
    """
    from hivetone.device.configuring import configure
    from hivetone.season.schedule import checked_changes

    if click.get_current_context().args:
        raise click.UsageError(
            "An argument belongs to no option. Put a name with spaces in quotes, and leave "
            "passwords out: they are asked for."
        )
    if names and len(names) != max(1, len(ports)):
        raise click.UsageError("Give one --name for each --port, in the same order.")
    upload, network = changes.pop("upload"), take_network_options(changes)
    trust_clock = changes.pop("trust_clock")
    for name in names or [None]:
        checked_changes(hive=name, **changes)
    changes |= {"network": with_passwords(network), "upload": upload, "trust_clock": trust_clock}
    hives: dict[str | None, str] = dict(zip(ports or [None], names, strict=False))
    run_on_sensors(
        ports,
        lambda port, progress: configure(
            port, hive=hives.get(port), wait_s=wait_s, progress=progress, **changes
        ),
        as_json,
        _line,
        lambda result: result.to_json(),
        _is_good,
    )
