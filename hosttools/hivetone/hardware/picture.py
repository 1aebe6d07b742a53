"""The wiring as a picture: microphone on the left, board in the middle, cell on the right."""

import textwrap
from collections.abc import Iterator
from html import escape
from typing import Final

from hivetone.hardware.wiring import Hardware

_WIDTH: Final = 860
_MIC_LEFT, _MIC_RIGHT, _BOARD_LEFT, _BOARD_RIGHT, _CELL_LEFT = 20, 170, 340, 610, 760
_TOP, _FIRST_ROW, _ROW, _BOTTOM = 60, 110, 36, 340
_RED, _BLACK = "#c62828", "#222"
_SIGNAL_COLOURS: Final = {"sck": "#b26a00", "ws": "#2e7d32", "sd": "#1565c0"}


def wiring_svg(hardware: Hardware) -> str:
    """Return an SVG element that can be a file or stand in a page. It has no script or style."""
    lines = [line for note in _notes(hardware) for line in textwrap.wrap(note, 130)]
    height = _BOTTOM + 30 + 20 * len(lines)
    title = f"Wiring of the {hardware.board.name} with the {hardware.mic.name}"
    shapes = [
        f'<rect width="{_WIDTH}" height="{height}" fill="#fff"/>',
        *_board(hardware),
        *_microphone(hardware),
        *_cell(hardware),
        *(_text(_MIC_LEFT, _BOTTOM + 30 + 20 * row, line) for row, line in enumerate(lines)),
    ]
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {height}" role="img" '
        f'font-family="sans-serif" font-size="13" fill="{_BLACK}">\n'
        f"<title>{escape(title)}</title>\n" + "\n".join(shapes) + "\n</svg>\n"
    )


def _notes(hardware: Hardware) -> list[str]:
    optional = hardware.offers_divider and hardware.board.cell and not hardware.senses_battery
    return [
        "Go by the labels: on the real parts, the pins lie in another order.",
        hardware.board.cell or "This board takes no cell. Power it through USB.",
        hardware.board.antenna,
        "The dashed resistors are optional, for battery sensing." if optional else "",
    ]


def _board(hardware: Hardware) -> Iterator[str]:
    middle = (_BOARD_LEFT + _BOARD_RIGHT) // 2
    yield _box(_BOARD_LEFT, _TOP, _BOARD_RIGHT, _BOTTOM, "#e8eef4")
    yield _text(middle, _TOP + 24, hardware.board.name, "middle", 16)
    if hardware.board.antenna:
        yield _line(f"M{middle} {_TOP}V12m-14 0l14 20l14 -20", _BLACK)
        yield _text(middle + 22, 32, "plug-in antenna")


def _microphone(hardware: Hardware) -> Iterator[str]:
    labels, middle = hardware.mic.labels, (_MIC_LEFT + _MIC_RIGHT) // 2
    if hardware.board.own_microphone:
        yield _text(_MIC_LEFT, _FIRST_ROW, "The microphone is on the board, and needs no wires.")
        return
    yield _box(_MIC_LEFT, _TOP, _MIC_RIGHT, _BOTTOM, "#fdf3d8")
    yield _text(middle, _TOP + 24, hardware.mic.name, "middle", 16)
    roles = ("power", *hardware.signal_roles)
    for row, role in enumerate(roles):
        y = _FIRST_ROW + _ROW * row
        colour = _SIGNAL_COLOURS.get(role, _RED)
        yield from _wire(y, getattr(labels, role), hardware.pin_label(role), colour)
    data_y, ground_y, select_y = y, y + 2 * _ROW, y + 3 * _ROW - 8
    yield from _wire(ground_y, labels.ground, "GND", _BLACK)
    yield _text(_MIC_RIGHT - 8, select_y + 4, labels.select, "end")
    yield _line(f"M{_MIC_RIGHT} {select_y}h30V{ground_y}", _BLACK)
    yield _dot(_MIC_RIGHT + 30, ground_y)
    yield from _resistor(_MIC_RIGHT + 70, data_y, ground_y, 100)


def _wire(y: int, at_microphone: str, at_board: str, colour: str) -> Iterator[str]:
    yield _text(_MIC_RIGHT - 8, y + 4, at_microphone, "end")
    yield _line(f"M{_MIC_RIGHT} {y}H{_BOARD_LEFT}", colour)
    yield _text(_BOARD_LEFT + 8, y + 4, at_board)


def _cell(hardware: Hardware) -> Iterator[str]:
    if not hardware.board.cell:
        return
    plus_y, sense_y, minus_y = (_FIRST_ROW + 2 * _ROW * row + 10 for row in range(3))
    yield _box(_CELL_LEFT, plus_y - 25, _WIDTH - 20, minus_y + 25, "#eee")
    yield _text(_CELL_LEFT + 40, sense_y + 4, "3.7 V cell", "middle")
    for y, sign, lead, colour in ((plus_y, "+", "red", _RED), (minus_y, "-", "black", _BLACK)):
        yield _line(f"M{_BOARD_RIGHT} {y}H{_CELL_LEFT}", colour)
        yield _text(_BOARD_RIGHT - 8, y + 4, f"BAT {sign}", "end")
        yield _text(_CELL_LEFT + 8, y + 4, f"{sign} {lead}")
    if hardware.offers_divider:
        x, divider = _BOARD_RIGHT + 50, hardware.board.divider
        yield _text(_BOARD_RIGHT - 8, sense_y + 4, hardware.pin_label("battery"), "end")
        yield "<g>" if hardware.senses_battery else '<g stroke-dasharray="4 3">'
        yield _line(f"M{_BOARD_RIGHT} {sense_y}H{x}", _BLACK)
        yield from _resistor(x, plus_y, sense_y, divider.top_kohm)
        yield from _resistor(x, sense_y, minus_y, divider.bottom_kohm)
        yield "</g>"


def _resistor(x: int, top: int, bottom: int, kohm: float) -> Iterator[str]:
    middle = (top + bottom) // 2
    yield _line(f"M{x} {top}V{bottom}", _BLACK)
    yield _box(x - 7, middle - 16, x + 7, middle + 16, "#fff")
    yield _text(x + 14, middle + 4, f"{kohm:g} kΩ")
    yield _dot(x, top) + _dot(x, bottom)


def _box(left: int, top: int, right: int, bottom: int, fill: str) -> str:
    size = f'width="{right - left}" height="{bottom - top}"'
    return f'<rect x="{left}" y="{top}" {size} rx="4" fill="{fill}" stroke="{_BLACK}"/>'


def _line(path: str, colour: str) -> str:
    return f'<path d="{path}" fill="none" stroke="{colour}" stroke-width="2.5"/>'


def _dot(x: int, y: int) -> str:
    return f'<circle cx="{x}" cy="{y}" r="4"/>'


def _text(x: int, y: int, words: str, anchor: str = "start", size: int = 13) -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}" font-size="{size}">{escape(words)}</text>'
