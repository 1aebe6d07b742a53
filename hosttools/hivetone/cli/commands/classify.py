import sys
from pathlib import Path
from typing import Any

import click

from hivetone.cli.options import audio_argument, clock_zone_option, worker_hz_option
from hivetone.cli.output import PATH, counted, json_option, print_json, showing_progress
from hivetone.defaults import FORMATS, REVIEW_CLIPS


@click.command("classify")
@click.argument("model", type=PATH)
@audio_argument
@click.option(
    "-o", "--output", type=PATH, metavar="FILE", help="Write here, not to standard output."
)
@click.option(
    "--format",
    type=click.Choice(FORMATS, case_sensitive=False),
    default=FORMATS[0],
    show_default=True,
)
@click.option(
    "--review",
    type=PATH,
    metavar="DIR",
    help="Cut out likely drones and doubtful seconds, with a page on which to label them.",
)
@click.option(
    "--review-clips",
    default=REVIEW_CLIPS,
    show_default=True,
    metavar="N",
    help="How many to cut out.",
)
@click.option(
    "--log", type=PATH, metavar="FILE", help="Add the counts to a season's log, for `report`."
)
@click.option("--hive", metavar="NAME", help="The hive's name in that log.")
@click.option("--apiary", default="", metavar="NAME", help="The apiary that the hive stands in.")
@click.option(
    "--timezone",
    "zone",
    metavar="ZONE",
    help="The hive's time zone, such as Europe/Berlin or UTC-3.",
)
@clock_zone_option
@worker_hz_option
@click.option(
    "-j", "--jobs", type=click.IntRange(1, 256), metavar="N", help="Cores to use.  [default: all]"
)
@json_option
def command(
    model: Path,
    audio: tuple[Path, ...],
    output: Path | None,
    review: Path | None,
    log: Path | None,
    jobs: int | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Label recordings second by second.

    AUDIO is files or folders. MODEL is a model file, or `starter`, which takes a flight about a
    fifth lower than the workers' for a drone. No real drone has confirmed that.

    After an interruption, repeat the command: one that writes a file
    goes on where it stopped.
    """
    from hivetone.classifying.classify import classify

    # Someone at a terminal who asks for another result does not want every second on the screen.
    prints_rows = not (output or as_json or ((review or log) and sys.stdout.isatty()))
    with showing_progress() as progress:
        result = classify(
            model,
            audio,
            sys.stdout if prints_rows else output,
            keep_rows=as_json and not output,
            review=review,
            log=log,
            jobs=jobs or 0,
            progress=progress,
            **options,
        )
    if as_json:
        print_json(result.to_json())
    else:
        counts = ", ".join(f"{count:,} {label}" for label, count in result.counts.items())
        lines = [f"{result.seconds:,} s in {counted(result.files, 'file')}: {counts}."]
        if result.skipped:
            lines[0] += f" Skipped: {len(result.skipped):,}."
        if result.worker_hz:
            lines.append(f"The workers' pitch is about {result.worker_hz:.0f} Hz.")
        lines += [f"Wrote {path}." for path in (output, log) if path]
        if result.review_page:
            lines.append(f"Open {result.review_page} in a browser.")
        click.echo("\n".join(lines), err=prints_rows)
    if result.skipped or result.unlogged:
        raise click.exceptions.Exit(1)
