"""The shipped parts, described for someone who is choosing what to buy."""

from dataclasses import dataclass

from hivetone.hardware.profiles import (
    DEFAULT_BOARD,
    board_names,
    default_mic,
    load_board,
    load_mic,
    mic_names,
)
from hivetone.paths import StrPath


@dataclass(frozen=True)
class Offer:
    name: str
    """What `generate` takes."""
    title: str
    summary: str
    is_default: bool


def boards() -> list[Offer]:
    """List the boards, the default first."""
    parts = {name: load_board(name).part for name in board_names()}
    offers = [Offer(key, it.name, it.summary, key == DEFAULT_BOARD) for key, it in parts.items()]
    return sorted(offers, key=lambda offer: not offer.is_default)


def microphones(board: StrPath = DEFAULT_BOARD) -> list[Offer]:
    """List the microphones that can be bought for a board, its default first."""
    chosen = load_board(board).part
    default = default_mic(chosen)
    soldered = {load_board(name).part.own_microphone for name in board_names()} - {default}
    parts = {name: load_mic(name).part for name in mic_names() if name not in soldered}
    offers = [
        Offer(key, it.name, it.summary, key == default)
        for key, it in parts.items()
        if not it.objection_to(chosen)
    ]
    return sorted(offers, key=lambda offer: not offer.is_default)
