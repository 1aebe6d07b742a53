import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from hivetone.cli.options import audio_argument
from hivetone.cli.output import PATH, counted, json_option, print_json, showing_progress

if TYPE_CHECKING:
    from datetime import tzinfo

    from hivetone.classifying.results import Classified


def _zone(context: click.Context, option: click.Parameter, text: str | None) -> "tzinfo | None":
    from hivetone.audio.start_times import parse_zone

    return parse_zone(text) if text else None


@click.command("classify")
@click.argument("model", type=PATH)
@audio_argument
@click.option(
    "-o", "--output", type=PATH, metavar="FILE", help="Write here, not to standard output."
)
@click.option(
    "--format",
    type=click.Choice(["csv", "audacity", "raven"], case_sensitive=False),
    default="csv",
    show_default=True,
)
@click.option(
    "--review",
    type=PATH,
    metavar="DIR",
    help="Cut out likely drones and doubtful seconds, with a page on which to label them.",
)
@click.option(
    "--review-clips", default=200, show_default=True, metavar="N", help="How many to cut out."
)
@click.option(
    "--log", type=PATH, metavar="FILE", help="Add the counts to a season's log, for `report`."
)
@click.option("--hive", metavar="NAME", help="The hive's name in that log.")
@click.option("--apiary", default="", metavar="NAME", help="Hives of one apiary are compared.")
@click.option(
    "--timezone",
    "zone",
    callback=_zone,
    metavar="ZONE",
    help="The hive's time zone, such as Europe/Berlin or UTC-3.",
)
@click.option(
    "--clock-zone",
    callback=_zone,
    metavar="ZONE",
    help="The zone of the recorder's clock, where its files give none.  [default: --timezone]",
)
@click.option(
    "-j", "--jobs", type=click.IntRange(1, 256), metavar="N", help="Cores to use.  [default: all]"
)
@json_option
def command(
    model: Path,
    audio: tuple[Path, ...],
    output: Path | None,
    format: str,
    review: Path | None,
    review_clips: int,
    log: Path | None,
    hive: str | None,
    apiary: str,
    zone: "tzinfo | None",
    clock_zone: "tzinfo | None",
    jobs: int | None,
    as_json: bool,
) -> None:
    """Label recordings second by second.

    AUDIO is files or folders. After an interruption, repeat the command: one that writes a file
    goes on where it stopped.
    """
    from hivetone.classifying.classify import classify
    from hivetone.classifying.formats import rows

    listed: list[dict[str, object]] = []

    def list_rows(recording: "Classified") -> None:
        listed.extend(row._asdict() for row in rows(recording, zone))

    # Someone at a terminal who asks for another result does not want every second on the screen.
    prints_rows = not (output or as_json or ((review or log) and sys.stdout.isatty()))
    lists_rows = as_json and not output
    with showing_progress() as progress:
        result = classify(
            model,
            audio,
            sys.stdout if prints_rows else output,
            format=format,
            review=review,
            review_clips=review_clips,
            log=log,
            hive=hive,
            apiary=apiary,
            zone=zone,
            clock_zone=clock_zone,
            jobs=jobs or 0,
            on_recording=list_rows if lists_rows else None,
            progress=progress,
        )
    if as_json:
        summary = {
            "model_id": result.model_id,
            "files": result.files,
            "clips": result.seconds,
            "counts": result.counts,
            "skipped": [each.as_json() for each in result.skipped],
            "output": output,
            "review": result.review_page,
            "log": log,
            "unlogged": [each.path for each in result.unlogged],
        }
        print_json(summary | ({"rows": listed} if lists_rows else {}))
    else:
        counts = ", ".join(f"{count:,} {label}" for label, count in result.counts.items())
        lines = [f"{result.seconds:,} s in {counted(result.files, 'file')}: {counts}."]
        if result.skipped:
            lines[0] += f" Skipped: {len(result.skipped):,}."
        lines += [f"Wrote {path}." for path in (output, log) if path]
        if result.review_page:
            lines.append(f"Open {result.review_page} in a browser.")
        click.echo("\n".join(lines), err=prints_rows)
    if result.skipped or result.unlogged:
        raise click.exceptions.Exit(1)
