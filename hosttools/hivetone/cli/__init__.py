"""The `hivetone` command: parsing and printing, no logic."""

import atexit
import gc
import importlib
import io
import os
import pkgutil
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from hivetone import __version__
from hivetone.cli.output import with_options
from hivetone.errors import HivetoneError, InputError, describe


class PackageGroup(click.Group):
    """Takes its commands from the modules of a package, importing only the one that runs."""

    def __init__(self, *arguments: Any, package: str, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._package = package

    def list_commands(self, ctx: click.Context) -> list[str]:
        modules = pkgutil.iter_modules(importlib.import_module(self._package).__path__)
        return sorted(module.name.replace("_", "-") for module in modules)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        module = importlib.import_module(f"{self._package}.{cmd_name.replace('-', '_')}")
        command: click.Command = module.command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with _unwinding_on_signals():
                return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (HivetoneError, OSError) as error:
            message = describe(error)
            status = (error if isinstance(error, HivetoneError) else InputError).exit_status
        click.echo(f"Error: {with_options(message)}", err=True)
        ctx.exit(status)


@contextmanager
def _unwinding_on_signals() -> Iterator[None]:
    """Let `kill` and a closed terminal end a job as Ctrl-C does: work saved, scratch removed."""
    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    # A signal that is ignored, as under `nohup`, stays ignored.
    numbers = [number for number in numbers if signal.getsignal(number) == signal.SIG_DFL]
    if threading.current_thread() is not threading.main_thread():
        numbers = []

    def stop(received: int, frame: object) -> None:
        # A closing terminal sends its signal twice, and the second must not break off the saving.
        for number in numbers:
            signal.signal(number, signal.SIG_IGN)
        sys.exit(128 + received)

    for number in numbers:
        signal.signal(number, stop)
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)


@click.group(
    "hivetone",
    cls=PackageGroup,
    package="hivetone.cli.commands",
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__)
def main() -> None:
    """Train a drone-bee sound classifier, put it on an ESP32, and prove that the two agree."""
    # The libraries make many objects that live to the end. Searching them for garbage, while they
    # load and again at exit, takes a tenth of a short command's time.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    # Polars' allocator would keep freed memory for over a second, which adds a fifth to the peak
    # of reading a big log. It reads this setting when it is imported.
    os.environ["_RJEM_MALLOC_CONF"] = "dirty_decay_ms:100,muzzy_decay_ms:0"
    # Python has no standard input at all if the caller closed it. That is treated as an empty one.
    sys.stdin = sys.stdin or open(os.devnull, encoding="utf-8")  # noqa: SIM115, PTH123
    # Windows gives redirected output a legacy code page, which cannot hold every file name.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
