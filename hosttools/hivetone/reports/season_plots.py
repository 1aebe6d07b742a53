"""The season page's plots. They share one axis of days, so that they can be read together."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from markupsafe import Markup
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from hivetone.formats.headlines import headline
from hivetone.formats.settings import LOW_BATTERY_MV
from hivetone.formats.states import INDEX_SCALE, NO_INDEX, State, Verdict
from hivetone.model.classes import DRONE, OTHER
from hivetone.reports.page import COLOURS, embed, new_figure
from hivetone.season.summary import HiveSeason, Span, day_of, local_time_s, spans

STATE_COLOURS = {
    State.NORMAL: "#4f9a80",
    State.RAISED: "#b3261e",
    State.CHECK_MICROPHONE: "#7a4fa3",
    State.LEARNING: "#9db8d6",
    State.TOO_LITTLE_DATA: "#c9c5bb",
    State.SEASON_BEGUN: "#e08a2e",
    State.FLIGHT_FELL: "#c2457d",
    State.WINTER: "#dfe6ee",
    State.LOW_BATTERY: "#8a6d1f",
    State.STOPPED: "#444444",
}
_DOUBT_COLOUR = "#e4d9ef"
_FEWEST_DAYS = 7
_LEFT, _RIGHT = 0.115, 0.97
"""Fixed margins keep the days of one plot above those of the next, and draw twice as fast."""


@dataclass(frozen=True)
class Scale:
    span: Span
    top_percent: float
    top_drone_s: float

    @classmethod
    def of(cls, hives: Sequence[HiveSeason]) -> Self:
        indices = [day.index_bp for hive in hives for day in hive.days if day.flying]
        rates = np.concatenate([_drone_s_a_minute(hive).ravel() for hive in hives])
        rates = rates[rates > 0]
        return cls(
            (min(hive.span[0] for hive in hives), max(hive.span[1] for hive in hives)),
            max(5, 105 * max(indices, default=0) / INDEX_SCALE),
            max(1, float(np.ceil(np.quantile(rates, 0.99)))) if rates.size else 1,
        )


def state_colour(verdict: Verdict) -> str:
    return STATE_COLOURS[verdict.state]


def state_legend(hives: Sequence[HiveSeason]) -> dict[str, str]:
    """Return the colour of each state that occurs."""
    days = sorted((day for hive in hives for day in hive.days), key=lambda day: day.state)
    return {headline(day): state_colour(day) for day in days}


def daily_index(hive: HiveSeason, scale: Scale) -> Markup:
    figure, axes = _day_axes(scale, 2.5, "Drone seconds per 100 bee seconds")
    _shade_doubt(axes, hive)
    for alert, colour in ((False, COLOURS["drone"]), (True, STATE_COLOURS[State.RAISED])):
        days = [day for day in hive.days if day.flying and day.alert == alert]
        _bars(axes, {day.day: 100 * day.index_bp / INDEX_SCALE for day in days}, colour)
    baseline = [np.nan if day.baseline_bp == NO_INDEX else day.baseline_bp for day in hive.days]
    middles = [day.day + 0.5 for day in hive.days]
    axes.plot(middles, np.multiply(baseline, 100 / INDEX_SCALE), color="black", linewidth=1.2)
    axes.set_ylim(0, scale.top_percent)
    keys: dict[str, Line2D | Patch] = {}
    if not np.isnan(baseline).all():
        keys["baseline"] = Line2D([], [], color="black", linewidth=1.2)
    if any(day.alert for day in hive.days):
        keys["raised"] = Patch(color=STATE_COLOURS[State.RAISED])
    if _doubted(hive):
        keys["microphone in doubt"] = Patch(color=_DOUBT_COLOUR)
    if keys:
        _legend(figure, keys)
    return embed(figure, f"The daily drone index of {hive.name}")


def heat_map(hive: HiveSeason, scale: Scale) -> Markup:
    figure, axes = _day_axes(scale, 2.5, "Drone seconds per minute, by local hour")
    rates = _drone_s_a_minute(hive)
    heard = np.flatnonzero(~np.isnan(rates).all(axis=1))
    first, end = (int(heard[0]), int(heard[-1]) + 1) if heard.size else (0, 24)
    _shade_doubt(axes, hive)
    image = axes.imshow(
        rates,
        cmap="YlGnBu",
        vmin=0,
        vmax=scale.top_drone_s,
        aspect="auto",
        origin="lower",
        interpolation="none",
        extent=(hive.span[0], hive.span[1] + 1, 0, 24),
    )
    _limit_days(axes, scale)
    axes.set_ylim(first, end)
    axes.yaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 3, 6, 10]))
    axes.yaxis.set_major_formatter("{x:.0f} h")
    bar = figure.add_axes((_LEFT, 0.085, 0.4, 0.035))
    figure.colorbar(image, bar, orientation="horizontal", ticks=MaxNLocator(5, integer=True))
    bar.tick_params(labelsize=9, length=2, pad=1)
    return embed(figure, f"Drones at {hive.name}, hour by day")


def upkeep(hive: HiveSeason, scale: Scale) -> list[Markup]:
    """Return the listening of each day, and the battery where it is known."""
    figure, axes = _day_axes(scale, 1.9, "Minutes heard")
    minutes: dict[int, NDArray[np.float64]] = {}
    for record in hive.bursts:
        other_s = record.counts[OTHER]
        parts = np.array([sum(record.counts) - other_s, other_s, record.dropped_s]) / 60
        minutes[day_of(record)] = minutes.get(day_of(record), 0) + parts
    layers = {"bees": COLOURS["worker"], "other": "#c9c5bb", "faults": "#7a4fa3"}
    for count, colour in reversed(list(enumerate(layers.values(), 1))):
        _bars(axes, {day: float(parts[:count].sum()) for day, parts in minutes.items()}, colour)
    axes.set_ylim(bottom=0)
    _legend(figure, {name: Patch(color=colour) for name, colour in layers.items()})
    plots = [embed(figure, f"Minutes heard each day at {hive.name}")]

    if volts := {day_of(each): each.battery_mv / 1000 for each in hive.records if each.battery_mv}:
        figure, axes = _day_axes(scale, 1.9, "Battery, in volts")
        days = np.arange(hive.span[0], hive.span[1] + 1)
        line = [volts.get(day, np.nan) for day in days.tolist()]
        axes.plot(days + 0.5, line, color="black", marker="." if len(volts) < 30 else "")
        low = axes.axhline(LOW_BATTERY_MV / 1000, color=STATE_COLOURS[State.RAISED], linestyle=":")
        axes.set_ylim(min(3.3, *volts.values()), max(4.3, *volts.values()))
        _legend(figure, {"the sensor stops": low})
        plots.append(embed(figure, f"The battery's voltage at {hive.name}"))
    return plots


def state_strip(hive: HiveSeason, scale: Scale) -> list[tuple[float, float, str]]:
    """Return the runs of one state: start and width in per cent of all the days, and colour."""
    first, days = scale.span[0], scale.span[1] + 1 - scale.span[0]
    return [
        (round(100 * (a - first) / days, 2), round(100 * (b + 1 - a) / days, 2), colour)
        for colour in dict.fromkeys(map(state_colour, hive.days))
        for a, b in spans(day.day for day in hive.days if state_colour(day) == colour)
    ]


def _drone_s_a_minute(hive: HiveSeason) -> NDArray[np.float64]:
    """Return (hours, days), with NaN where nothing was heard that can be trusted."""
    first, last = hive.span
    hours = np.array([local_time_s(each) // 3600 - 24 * first for each in hive.bursts], np.intp)
    counts = np.array([each.counts for each in hive.bursts]).reshape(-1, 3)
    drone_s, counted_s = (
        np.bincount(hours, seconds, 24 * (last + 1 - first))
        for seconds in (counts[:, DRONE], counts.sum(axis=1))
    )
    rates = (60 * drone_s / np.where(counted_s > 0, counted_s, np.nan)).reshape(-1, 24).T
    for a, b in _doubted(hive):
        rates[:, a - first : b + 1 - first] = np.nan
    return rates


def _doubted(hive: HiveSeason) -> list[Span]:
    return spans(day.day for day in hive.days if day.state == State.CHECK_MICROPHONE)


def _shade_doubt(axes: Axes, hive: HiveSeason) -> None:
    for first, last in _doubted(hive):
        axes.axvspan(first, last + 1, color=_DOUBT_COLOUR, linewidth=0, zorder=-1)


def _bars(axes: Axes, heights: dict[int, float], colour: str) -> None:
    """One outline for all the bars, which is many times faster than a patch for each."""
    if heights:
        days = sorted(heights)
        edges = np.add.outer(days, (0.08, 0.92)).ravel()
        values = np.ravel([(heights[day], 0) for day in days])[:-1]
        axes.fill_between(edges, [*values, 0], step="post", color=colour, linewidth=0)


def _day_axes(scale: Scale, height: float, title: str) -> tuple[Figure, Axes]:
    figure = new_figure(height)
    figure.set_layout_engine("none")
    bottom, top = 0.6 / height, 1 - 0.3 / height
    axes = figure.add_axes((_LEFT, bottom, _RIGHT - _LEFT, top - bottom))
    figure.text(0, 1 - 0.04 / height, title, va="top", fontsize=10)
    axes.tick_params(labelsize=9)
    axes.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    # matplotlib, too, counts days from 1970.
    locator = dates.AutoDateLocator(minticks=3, maxticks=6, tz="UTC")  # type: ignore[no-untyped-call]
    axes.xaxis.set_major_locator(locator)
    months = dates.ConciseDateFormatter(locator, "UTC", show_offset=False)  # type: ignore[no-untyped-call]
    axes.xaxis.set_major_formatter(months)
    _limit_days(axes, scale)
    return figure, axes


def _limit_days(axes: Axes, scale: Scale) -> None:
    first, last = scale.span
    axes.set_xlim(first, max(last + 1, first + _FEWEST_DAYS))


def _legend(figure: Figure, keys: "dict[str, Line2D | Patch]") -> None:
    figure.legend(
        list(keys.values()),
        list(keys),
        loc="lower left",
        bbox_to_anchor=(_LEFT - 0.025, 0),
        ncols=len(keys),
        frameon=False,
        fontsize=9,
        handlelength=1.2,
        columnspacing=1.2,
    )
