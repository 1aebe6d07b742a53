"""One skeleton and style for pages that need no network and no other file.

A page is a template in `templates/` that extends `page.html`. Everything put into it is escaped.
"""

import base64
import io
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import jinja2
from markupsafe import Markup

from hivetone import __version__
from hivetone.files import Recogniser, write_output

if TYPE_CHECKING:
    from matplotlib.figure import Figure

COLOURS: dict[str, str] = {"worker": "#b87400", "drone": "#1f62a8", "other": "#6b6b6b"}
"""One for each class; they stay apart for colour-blind readers."""
OWN_COLOURS = ("#b3261e", "#2a7d62", "#7b4fa3", "#0b8aa0", "#a8527f")

_TEMPLATES = Path(__file__).with_name("templates")
_PLOT_INCHES = 4.4
"""So narrow that a plot's lettering can still be read at the width of a phone."""


def class_colours(names: Sequence[str]) -> dict[str, str]:
    spare = iter(OWN_COLOURS)
    return {name: COLOURS.get(name) or next(spare) for name in names}


def is_page(kind: str) -> Recogniser:
    """Return the recogniser of pages made from `kind`.html, so one kind never replaces another."""
    mark = f'<meta name="hivetone-page" content="{kind}">'.encode()
    return lambda head: mark in head


def render_page(kind: str, /, *, title: str, **data: object) -> str:
    template = _environment().get_template(f"{kind}.html")
    return template.render(kind=kind, title=title, version=__version__, **data)


def render_part(name: str, /, **data: object) -> Markup:
    """Return a piece of a page, from a template that extends nothing."""
    return Markup(_environment().get_template(f"{name}.html").render(**data))


def asset(name: str) -> Markup:
    """Return a script or a style sheet from `templates/`, as it is."""
    return Markup((_TEMPLATES / name).read_text(encoding="utf-8"))


def write_page(path: Path, kind: str, /, *, title: str, **data: object) -> None:
    # A file's name need not be valid Unicode.
    page = render_page(kind, title=title, **data).encode(errors="backslashreplace")
    write_output(path, page, is_page(kind))


def new_figure(height: float = 3.0, width: float = _PLOT_INCHES) -> "Figure":
    """Return a figure, sized in inches, that involves no window and no global state."""
    from matplotlib.figure import Figure

    return Figure(figsize=(width, height), layout="constrained")


def embed(figure: "Figure", description: str) -> Markup:
    """Return an <img> that holds the figure as SVG. The same figure gives the same bytes."""
    import matplotlib

    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
    svg = io.BytesIO()
    with matplotlib.rc_context({"svg.hashsalt": "hivetone", "svg.fonttype": "path"}):
        figure.savefig(svg, format="svg", metadata=dict.fromkeys(("Date", "Creator")))
    return Markup('<img class="plot" alt="{}" src="data:image/svg+xml;base64,{}">').format(
        description, base64.b64encode(svg.getvalue()).decode()
    )


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals["asset"] = asset
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "default": vars}
    return environment
