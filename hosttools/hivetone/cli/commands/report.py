from datetime import date
from pathlib import Path

import click

from hivetone.cli.output import PATH, json_option, print_json, showing_progress


def _date(context: click.Context, option: click.Parameter, text: str | None) -> date | None:
    if text is None:
        return None
    from hivetone.season.dates import day_comes_first, parse_time

    day_first = day_comes_first([text])
    if day_first is None or not (time := parse_time(text, day_first)):
        raise click.BadParameter(f"{text!r} is not a clear date. Write it like 2027-05-14.")
    return time.date()


@click.command("report")
@click.argument("logs", metavar="LOG...", nargs=-1, required=True, type=PATH)
@click.option("-o", "--output", type=PATH, required=True, metavar="FILE", help="The HTML page.")
@click.option(
    "--diary",
    type=PATH,
    metavar="FILE",
    help="A CSV of date, hive, event and note. The advice is scored against it.",
)
@click.option("--from", "from_date", callback=_date, metavar="DATE", help="Hide earlier days.")
@click.option(
    "--to", "to_date", callback=_date, metavar="DATE", help="Judge the hives as on this day."
)
@json_option
def command(
    logs: tuple[Path, ...],
    output: Path,
    diary: Path | None,
    from_date: date | None,
    to_date: date | None,
    as_json: bool,
) -> None:
    """Show which hive to open, and the season hive by hive, on one page.

    Each LOG is a CSV from `sensor pull` or `classify`. A record that is in several counts once.
    With --json, each hive's days are printed too.
    """
    from hivetone.reports.season import report
    from hivetone.season.wording import date_of

    with showing_progress() as progress:
        result = report(
            logs, output, diary=diary, from_date=from_date, to_date=to_date, progress=progress
        )
    if as_json:
        print_json(result.to_json())
        return
    for hive in result.overview.hives:
        season = hive.season
        click.echo(f"{hive.name}, {date_of(season.now.day)}: {season.headline}. {hive.advice}")
    if score := result.overview.score:
        click.echo(f"Against the diary. {score.summary}")
    click.echo(f"Wrote {result.page}.")
