from pathlib import Path

import click

from hivetone.cli.output import PATH, json_option, print_json, showing_progress


@click.command("build")
@click.argument("folder", metavar="DIR", type=PATH)
@click.option(
    "--bundle",
    type=PATH,
    metavar="FILE",
    help="Also write the firmware as one ZIP file, which `hivetone flash FILE` puts on boards "
    "from any computer, with no build and no network.",
)
@json_option
def command(folder: Path, bundle: Path | None, as_json: bool) -> None:
    """Compile the project in DIR with PlatformIO.

    The first build for a chip downloads ESP-IDF and its compiler.
    """
    from hivetone.device.platformio import build

    with showing_progress() as progress:
        built = build(folder, bundle=bundle, progress=progress)
    if as_json:
        print_json(built.to_json())
        return
    board = built.project.hardware.board.name
    click.echo(f"Built {built.image} ({built.image_bytes:,} bytes) for the {board}.")
    if bundle:
        click.echo(f"Wrote {bundle}, for `hivetone flash`.")
