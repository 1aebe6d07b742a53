"""Serving the app on this computer alone."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from cheroot import wsgi
from flask import Flask
from werkzeug.middleware.dispatcher import DispatcherMiddleware

from hivetone.app import frame
from hivetone.app.guard import guard
from hivetone.app.screens import hives, new_sensor, sensors, teach
from hivetone.app.trial import Trial
from hivetone.app.uploads import MAX_FORM_BYTES
from hivetone.app.workspace import Workspace
from hivetone.errors import InputError
from hivetone.files import check_folder
from hivetone.link.ports import sensor_ports
from hivetone.paths import StrPath
from hivetone.results import Result


@dataclass(frozen=True)
class RunningApp(Result):
    url: str
    folder: Path


@contextmanager
def serve_app(folder: StrPath = ".", *, tcp_port: int = 0) -> Iterator[RunningApp]:
    """Run the app on a folder, which is made if need be, until the block ends."""
    check_folder(Path(folder))
    Path(folder).mkdir(parents=True, exist_ok=True)
    with ExitStack() as resources:
        real = resources.enter_context(closing(Workspace(Path(folder), sensor_ports)))
        trial = resources.enter_context(closing(Trial()))
        site = DispatcherMiddleware(_screens_of(real), {frame.TRIAL_ROOT: _screens_of(trial)})
        server = wsgi.Server(("127.0.0.1", tcp_port), site)
        try:
            server.prepare()
        except OSError:
            raise InputError(
                f"TCP port {tcp_port} is in use, or not allowed. Choose another."
            ) from None
        threading.Thread(target=server.serve, daemon=True).start()
        resources.callback(server.stop)
        yield RunningApp(f"http://127.0.0.1:{server.bind_addr[1]}", real.folder)


def _screens_of(space: Workspace) -> Flask:
    app = Flask("hivetone.app")
    app.extensions["workspace"] = space
    app.config["MAX_CONTENT_LENGTH"] = MAX_FORM_BYTES
    app.jinja_options = {"trim_blocks": True, "lstrip_blocks": True}
    guard(app)
    for screen in (frame, hives, sensors, new_sensor, teach):
        app.register_blueprint(screen.pages)
    return app
