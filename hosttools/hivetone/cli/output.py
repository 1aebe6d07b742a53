"""Results go to standard output, progress to standard error."""

import json
import sys
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from hivetone.errors import SETTING
from hivetone.progress import Progress

if TYPE_CHECKING:
    import rich.progress

PATH = click.Path(path_type=Path)

json_option = click.option(
    "--json", "as_json", is_flag=True, help="Print the result as one JSON object."
)


_OPTIONS = {"labels": "label", "classes": "class", "zone": "timezone", "burst_s": "burst"}
"""The parameters whose option has another name."""


def with_options(message: str) -> str:
    """Show the parameters that a library message points at as command-line options."""
    return SETTING.sub(
        lambda name: f" (--{_OPTIONS.get(name[1], name[1]).replace('_', '-')})", message
    )


def print_json(result: Mapping[str, object]) -> None:
    click.echo(json.dumps(result, indent=2, default=str, allow_nan=False))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def table_text(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [[str(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    click.echo(table_text(header, rows))


_ONE_QUESTION = threading.Lock()


def _ask(question: str) -> bool:
    with _ONE_QUESTION:
        return sys.stdin.isatty() and sys.stderr.isatty() and click.confirm(question, err=True)


class _Bars(Progress):
    def __init__(self, bars: "rich.progress.Progress") -> None:
        self._bars = bars
        self._task = bars.add_task("", visible=False)
        self._step = ""

    def update(self, step: str, done: float = 0, total: float | None = None) -> None:
        if step != self._step:
            self._step = step
            self._bars.remove_task(self._task)
            self._task = self._bars.add_task(step, total=total)
        self._bars.update(self._task, completed=done, total=total)

    def note(self, message: str) -> None:
        self._bars.console.out(with_options(message), highlight=False)

    def confirm(self, question: str) -> bool:
        self._bars.stop()
        answer = _ask(question)
        self._bars.start()
        return answer


class Lines(Progress):
    """A line for each step: for logs, and for jobs that would fight over one bar."""

    def __init__(self, prefix: str = "") -> None:
        self._prefix = prefix
        self._step = ""

    def update(self, step: str, done: float = 0, total: float | None = None) -> None:
        if step != self._step:
            self._step = step
            self.note(f"{step}...")

    def note(self, message: str) -> None:
        click.echo(self._prefix + with_options(message), err=True)

    def confirm(self, question: str) -> bool:
        return _ask(self._prefix + question)


@contextmanager
def showing_progress() -> Iterator[Progress]:
    """Show a bar on a terminal, and one line for each step elsewhere."""
    if not sys.stderr.isatty():
        yield Lines()
        return
    import rich.console
    import rich.progress

    with rich.progress.Progress(
        rich.progress.TextColumn("{task.description}", markup=False),
        rich.progress.BarColumn(),
        rich.progress.TaskProgressColumn(),
        rich.progress.TimeRemainingColumn(),
        console=rich.console.Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    ) as bars:
        yield _Bars(bars)
