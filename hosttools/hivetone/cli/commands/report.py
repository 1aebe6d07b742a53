from pathlib import Path
from typing import TYPE_CHECKING

import click

from hivetone.cli.output import PATH, json_option, print_json, showing_progress

if TYPE_CHECKING:
    from hivetone.season.summary import HiveSeason


@click.command("report")
@click.argument("logs", metavar="LOG...", nargs=-1, required=True, type=PATH)
@click.option("-o", "--output", type=PATH, required=True, metavar="FILE", help="The HTML page.")
@json_option
def command(logs: tuple[Path, ...], output: Path, as_json: bool) -> None:
    """Show the season, hive by hive, on one page.

    Each LOG is a CSV from `sensor pull` or `classify`. A record that is in several counts once.
    With --json, each hive's daily index is printed too.
    """
    from hivetone.formats.headlines import headline
    from hivetone.reports.season import report
    from hivetone.season.wording import advice, date_of

    with showing_progress() as progress:
        result = report(logs, output, progress=progress)
    if as_json:
        print_json({"page": result.page, "hives": [_facts(hive) for hive in result.hives]})
        return
    for hive in result.hives:
        now = hive.now
        click.echo(f"{hive.name}, {date_of(now.day)}: {headline(now)}. {advice(now)}")
    click.echo(f"Wrote {result.page}.")


def _facts(hive: "HiveSeason") -> dict[str, object]:
    from hivetone.season.wording import advice, date_of, verdict_facts

    return {
        "hive": hive.name,
        "sensors": hive.sensors,
        **verdict_facts(hive.now),
        "since": date_of(hive.since),
        "advice": advice(hive.now),
        "battery_mv": hive.battery_mv,
        "gaps": [[date_of(first), date_of(last)] for first, last in hive.gaps],
        "days": [verdict_facts(day) for day in hive.days],
    }
