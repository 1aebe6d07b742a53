"""Options and printing for the commands that talk to sensors."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, TypeVar

import click

from hivetone.cli.output import Lines, print_json, showing_progress
from hivetone.defaults import SLEEPER_WAIT_S
from hivetone.progress import Progress

if TYPE_CHECKING:
    from hivetone.link.fleet import Attempt

_Result = TypeVar("_Result")
_PORT_HELP = "A serial port, or the address that `simulate` printed."


def _only_port(context: click.Context, option: click.Parameter, ports: Sequence[str]) -> str | None:
    if len(set(ports)) > 1:
        raise click.BadParameter("this command takes one sensor. Run it once for each.")
    return ports[0] if ports else None


# Left to itself, click would take the last of several ports and drop the others.
port_option = click.option(
    "--port",
    "-p",
    multiple=True,
    callback=_only_port,
    help=f"{_PORT_HELP}  [default: the only board]",
)

ports_option = click.option(
    "--port", "-p", "ports", multiple=True, help=f"{_PORT_HELP} Repeat it for several sensors."
)

wait_option = click.option(
    "--wait",
    "wait_s",
    type=click.FloatRange(0, 24 * 60),
    default=SLEEPER_WAIT_S // 60,
    show_default=True,
    metavar="MINUTES",
    callback=lambda context, option, minutes: minutes * 60,
    help="How long to wait for a sleeping sensor.",
)


def print_attempts(
    attempts: "Iterable[Attempt[_Result]]",
    as_json: bool,
    line: Callable[[_Result], str],
    facts: Callable[[_Result], Mapping[str, object]],
    is_good: Callable[[_Result], bool] = lambda result: True,
) -> None:
    """Print a line for each sensor, or one JSON object, and exit with 1 if any failed."""
    sensors: list[Mapping[str, object]] = []
    passed = True
    for attempt in attempts:
        if attempt.result is None:
            sensors.append({"port": attempt.port, "error": str(attempt.error)})
        else:
            sensors.append({"port": attempt.port, **facts(attempt.result)})
        passed &= attempt.result is not None and is_good(attempt.result)
        if not as_json:
            said = f"FAILED. {attempt.error}" if attempt.result is None else line(attempt.result)
            click.echo(f"{attempt.port}: {said}")
    if as_json:
        print_json({"passed": passed, "sensors": sensors})
    if not passed:
        raise click.exceptions.Exit(1)


def run_on_sensors(
    ports: Sequence[str],
    job: Callable[[str | None, Progress], _Result],
    as_json: bool,
    line: Callable[[_Result], str],
    facts: Callable[[_Result], Mapping[str, object]],
    is_good: Callable[[_Result], bool] = lambda result: True,
) -> None:
    """Run a job on the only sensor, or on several at once with a line for each."""
    if len(ports) > 1:
        from hivetone.link.fleet import on_each

        attempts = on_each(ports, lambda port: job(port, Lines(f"{port}: ")))
        print_attempts(attempts, as_json, line, facts, is_good)
        return
    with showing_progress() as progress:
        result = job(ports[0] if ports else None, progress)
    if as_json:
        print_json(facts(result))
    else:
        click.echo(line(result))
    if not is_good(result):
        raise click.exceptions.Exit(1)
