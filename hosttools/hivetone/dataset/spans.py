"""One recording's labels, made consistent: no second counts twice, or for two classes."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from math import inf
from pathlib import Path
from typing import TypeVar

from hivetone.audio.reading import Span, duration_of
from hivetone.errors import InputError

T = TypeVar("T")

WHOLE_FILE = Span(0, inf)

# Spans that were drawn end to end with a mouse overlap by a little.
_OVERLAP_TOLERANCE_S = 0.05
_NEIGHBOURS = 8
_BACKDROPS = ("other", "worker")
"""Sounds that go on for minutes. A class marked inside their span stands out from them."""


@dataclass(frozen=True, slots=True)
class Labelled:
    """A recording, or one span of it. The spans of one file share an equal `path`."""

    path: Path
    label: str
    group: str | None = None
    span: Span | None = None
    columns: Mapping[str, str] = field(default_factory=dict, compare=False)
    """The table's other columns, by `tables.column_name`."""
    where: str = field(default="", compare=False)
    """The row or the name that gave the label."""

    @property
    def extent(self) -> Span:
        return self.span or WHOLE_FILE


def reconcile(items: list[Labelled], unsure: list[Span]) -> tuple[list[Labelled], list[str]]:
    """Return one file's labels in order of time, and the rows that lost time to a contradiction."""
    if len(items) == 1 and not (items[0].span or unsure):
        return items, []
    duration_s = inf
    if unsure or any(item.span for item in items):
        duration_s = duration_of(items[0].path)
        _check_inside_file(items, duration_s)
    _check_whole_files_agree(items)
    by_class = {
        label: _joined(item for item in items if item.label == label)
        for label in dict.fromkeys(item.label for item in items)
    }
    doubts = _union(_around(span) if span.start_s == span.end_s else span for span in unsure)
    kept, contradicted = [], []
    for label, own in by_class.items():
        for item in own:
            holes = doubts[_overlapping(doubts, item.extent, lambda span: span)]
            for others in (each for name, each in by_class.items() if name != label):
                for rival in others[_overlapping(others, item.extent, lambda each: each.extent)]:
                    if not _stands_out(item, rival):
                        holes.append(_around(rival.extent))
                        if not _stands_out(rival, item):
                            contradicted.append(item.where)
            kept += _without(_union(holes), item, duration_s)
    return sorted(kept, key=lambda item: item.extent), list(dict.fromkeys(contradicted))


def _check_whole_files_agree(items: list[Labelled]) -> None:
    whole = list({item.label: item for item in items if not item.span}.values())
    if len(whole) > 1:
        first, second, *_ = whole
        raise InputError(
            f"All of {first.path.name} is {first.label} in {first.where}, and {second.label} in "
            f"{second.where}. Correct or remove one of them."
        )


def _joined(items: Iterable[Labelled]) -> list[Labelled]:
    """Join the repeats and overlaps of one class."""
    kept: list[Labelled] = []
    for item in sorted(items, key=lambda item: item.extent):
        last = kept[-1] if kept else None
        if last is None or (
            last.extent.end_s - item.extent.start_s <= _OVERLAP_TOLERANCE_S
            and item.extent.end_s > last.extent.end_s
        ):
            kept.append(item)
        else:
            both = Span(last.extent.start_s, max(last.extent.end_s, item.extent.end_s))
            span = last.span and item.span and both
            kept[-1] = replace(last, span=span, group=last.group or item.group)
    return kept


def _overlapping(ordered: list[T], span: Span, extent: Callable[[T], Span]) -> slice:
    """Return the part of a list, in order of time, that shares more than a slip with `span`."""
    first = bisect_right(
        ordered, span.start_s + _OVERLAP_TOLERANCE_S, key=lambda each: extent(each).end_s
    )
    end = bisect_left(
        ordered, span.end_s - _OVERLAP_TOLERANCE_S, key=lambda each: extent(each).start_s
    )
    return slice(first, end)


def _stands_out(item: Labelled, rival: Labelled) -> bool:
    """Tell a bee marked inside a span of noise, or a drone or hornet inside one of workers."""
    ranks = [(*_BACKDROPS, each.label).index(each.label) for each in (item, rival)]
    inner, outer = item.extent, rival.extent
    return (
        ranks[0] > ranks[1]
        and inner != outer
        and inner.start_s >= outer.start_s - _OVERLAP_TOLERANCE_S
        and inner.end_s <= outer.end_s + _OVERLAP_TOLERANCE_S
    )


def _around(span: Span) -> Span:
    """Widen a short span to the second that stands for it."""
    if span.end_s - span.start_s >= 1:
        return span
    start_s = max(0, (span.start_s + span.end_s - 1) / 2)
    return Span(start_s, start_s + 1)


def _union(spans: Iterable[Span]) -> list[Span]:
    joined: list[Span] = []
    for span in sorted(spans):
        if joined and span.start_s <= joined[-1].end_s:
            joined[-1] = Span(joined[-1].start_s, max(joined[-1].end_s, span.end_s))
        else:
            joined.append(span)
    return joined


def _without(holes: list[Span], item: Labelled, duration_s: float) -> list[Labelled]:
    """Cut the holes out of a label, and keep what is left of a second or more."""
    if not holes:
        return [item]
    starts = [item.extent.start_s, *(hole.end_s for hole in holes)]
    ends = [*(hole.start_s for hole in holes), min(item.extent.end_s, duration_s)]
    pieces = (piece for piece in map(Span, starts, ends) if piece.end_s - piece.start_s >= 1)
    return [replace(item, span=piece) for piece in pieces]


def kept_apart(items: list[Labelled]) -> Iterator[Labelled]:
    """Move the second around a short span off its neighbours of another class, or drop it."""
    for index, item in enumerate(items):
        if item.span is None or item.span.end_s - item.span.start_s >= 1 - _OVERLAP_TOLERANCE_S:
            yield item
            continue
        rivals = [
            other.span
            for other in items[max(0, index - _NEIGHBOURS) : index + _NEIGHBOURS + 1]
            if other.span and other.label != item.label
        ]
        earliest = max((span.end_s for span in rivals if span < item.span), default=-inf)
        latest = min((span.start_s - 1 for span in rivals if span > item.span), default=inf)
        centred = (item.span.start_s + item.span.end_s - 1) / 2
        if earliest <= centred <= latest:
            yield item
        elif (start_s := max(0, min(max(earliest, centred), latest))) >= earliest and latest >= 0:
            yield replace(item, span=Span(start_s, start_s + 1))


def _check_inside_file(items: list[Labelled], duration_s: float) -> None:
    for item in items:
        if item.span and (item.span.start_s > duration_s or item.span.end_s > duration_s + 1):
            raise InputError(
                f"{item.where} runs from {item.span.start_s:g} to {item.span.end_s:g} s, and "
                f"{item.path.name} lasts {duration_s:g} s. Give seconds from the file's start."
            )
