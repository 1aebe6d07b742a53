from pathlib import Path

import click

from hivetone.cli.output import PATH, json_option, print_json, showing_progress


@click.command("export")
@click.argument("models", metavar="MODEL...", type=PATH, nargs=-1, required=True)
@click.option("-o", "--output", type=PATH, metavar="DIR", required=True, help="Its folder.")
@click.option("--force", is_flag=True, help="Export even a model that did no better than chance.")
@json_option
def command(models: tuple[Path, ...], output: Path, force: bool, as_json: bool) -> None:
    """Write the classifier alone, for firmware of your own.

    DIR is at once a plain C library, an Arduino and PlatformIO library, and an ESP-IDF component.
    Several models of one recipe can run side by side in it.
    """
    from hivetone.codegen.library import export

    with showing_progress() as progress:
        result = export(models, output, force=force, progress=progress)
    if as_json:
        print_json(result.to_json())
    else:
        click.echo(
            f"Wrote model {' and '.join(result.model_ids)} to {result.folder}, for mono audio at "
            f"{result.sample_rate} Hz.\nStart with {result.folder / 'README.md'}."
        )
