from contextlib import suppress
from functools import partial
from pathlib import Path

import click

from hivetone.cli.agreement import print_verification, verdict
from hivetone.cli.options import audio_argument, worker_hz_option
from hivetone.cli.output import PATH, Lines, json_option, print_json, showing_progress
from hivetone.cli.sensors import ports_option, print_attempts, wait_option
from hivetone.errors import HivetoneError

_SIMULATOR = "simulator"
_COUNT = click.IntRange(min=1)


class _Verify(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """A mistyped command fails its report too, or a build server would show the last one."""
        try:
            return super().parse_args(ctx, [*args])
        except click.UsageError as error:
            from hivetone.device.junit import write_unfinished_junit

            given = self.make_context(
                None, args, resilient_parsing=True, ignore_unknown_options=True
            ).params
            if given["junit"]:
                with suppress(HivetoneError, OSError):
                    write_unfinished_junit([_SIMULATOR], given["junit"])
            if given["as_json"]:
                print_json({"passed": False, "error": error.format_message()})
            raise


@click.command("verify", cls=_Verify)
@click.argument("project", metavar="DIR", type=PATH)
@audio_argument
@ports_option
@click.option("--all", "every_clip", is_flag=True, help="On a port, send every clip and not 60.")
@click.option(
    "--peak-dbfs", type=click.FloatRange(-140, 0), help="First scale each clip to this peak."
)
@worker_hz_option
@click.option("--max-cycles", type=_COUNT, metavar="N", help="Fail if a second takes more.")
@click.option("--max-ms", type=_COUNT, metavar="MS", help="The same in time.  [default: 1000]")
@click.option("--min-stack-free", type=_COUNT, metavar="BYTES", help="Fail if less stays free.")
@click.option("--min-heap-free", type=_COUNT, metavar="BYTES", help="Fail if less stays free.")
@click.option("--junit", type=PATH, metavar="FILE", help="Also write the result as JUnit XML.")
@wait_option
@json_option
def command(
    project: Path,
    audio: tuple[Path, ...],
    ports: tuple[str, ...],
    every_clip: bool,
    peak_dbfs: float | None,
    worker_hz: float | None,
    junit: Path | None,
    wait_s: float,
    as_json: bool,
    **limits: int | None,
) -> None:
    """Prove that the firmware agrees with the Python reference.

    Streams AUDIO to the sensor on --port or, without one, to a simulator built from DIR's sources.
    Only a board can measure cycles, time, stack and heap.
    """
    from hivetone.device.junit import write_junit, write_unfinished_junit
    from hivetone.device.resources import ResourceLimits
    from hivetone.device.verifying import Verification, verify
    from hivetone.link.fleet import Attempt, on_each

    if junit:
        write_unfinished_junit(ports or [_SIMULATOR], junit)
    job = partial(
        verify,
        project,
        audio,
        every_clip=every_clip,
        peak_dbfs=peak_dbfs,
        worker_hz=worker_hz,
        limits=ResourceLimits(**limits),
        wait_s=wait_s,
    )
    if len(ports) > 1:
        attempts = list(on_each(ports, lambda port: job(port=port, progress=Lines(f"{port}: "))))
        if junit:
            write_junit(attempts, junit)
        print_attempts(attempts, as_json, verdict, Verification.to_json, lambda each: each.complete)
        return
    port = ports[0] if ports else None
    try:
        with showing_progress() as progress:
            result = job(port=port, progress=progress)
    except (HivetoneError, OSError) as error:
        if junit:
            write_junit([Attempt(port or _SIMULATOR, error=HivetoneError(str(error)))], junit)
        if as_json:
            print_json({"passed": False, "error": str(error)})
        raise
    if junit:
        write_junit([Attempt(port or _SIMULATOR, result)], junit)
    if as_json:
        print_json(result.to_json())
    else:
        print_verification(result)
    if not result.complete:
        raise click.exceptions.Exit(1)
