import time
import webbrowser
from contextlib import suppress
from pathlib import Path

import click

from hivetone.cli.options import tcp_port_option
from hivetone.cli.output import PATH, json_option, print_json


@click.command("app")
@click.argument("folder", metavar="[DIR]", type=PATH, default=".")
@tcp_port_option
@click.option("--no-browser", is_flag=True, help="Only print the address.")
@json_option
def command(folder: Path, tcp_port: int, no_browser: bool, as_json: bool) -> None:
    """Open the app in a browser, on the log, diary, models and recordings in DIR.

    DIR is the present folder unless it is given. Only this computer can reach the app.
    """
    from hivetone.app.server import serve_app

    with serve_app(folder, tcp_port=tcp_port) as app, suppress(KeyboardInterrupt):
        if as_json:
            print_json(app.to_json())
        else:
            click.echo(app.url)
        click.echo(f"Its files are in {app.folder}. Keep this window open; Ctrl-C stops.", err=True)
        if not no_browser:
            webbrowser.open(app.url)
        while True:
            time.sleep(1)
