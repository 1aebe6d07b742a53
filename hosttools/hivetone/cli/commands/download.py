from pathlib import Path

import click

from hivetone.cli.output import PATH, json_option, print_json, showing_progress
from hivetone.cli.scores import print_warning
from hivetone.reports.tables import shortened


@click.command("download")
@click.argument("folder", metavar="DIR", type=PATH)
@click.option(
    "--server",
    metavar="URL",
    envvar="HIVETONE_ZENODO_URL",
    show_envvar=True,
    help="A mirror that answers as zenodo.org does.",
)
@json_option
def command(folder: Path, server: str | None, as_json: bool) -> None:
    """Get the paper's worker and drone recordings from Zenodo (record 10359686)."""
    with showing_progress() as progress:
        from hivetone.audio.download import CREDIT_FILE
        from hivetone.dataset.published import download

        result = download(folder, server=server, progress=progress)
    counts = result.files_by_class
    if as_json:
        print_json(result.to_json())
    else:
        click.echo(f"Credit: {result.credit}\nLicence: {result.licence or 'none is named'}")
        click.echo(f"Both are kept in {folder / CREDIT_FILE}.\n")
        if not result.fetched:
            click.echo("Everything was there already.")
        click.echo("Labelled files: " + ", ".join(f"{n:,} {name}" for name, n in counts.items()))
        _list(
            "These files have no label. Start their names with worker or drone, or list them in a "
            "labels.csv (--json names them all):",
            result.unlabelled,
        )
        _list("These archives need unpacking with another tool:", result.still_packed)
        if result.can_train:
            click.echo(f'\nNext: hivetone train "{folder}" -o model.json')
        else:
            print_warning(["Training needs both worker and drone files."])
    if not result.can_train or result.unlabelled or result.still_packed:
        raise click.exceptions.Exit(1)


def _list(sentence: str, paths: list[Path]) -> None:
    if paths:
        print_warning([sentence, *shortened([str(path) for path in paths])])
