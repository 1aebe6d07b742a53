"""A hive's charts as data, which `templates/charts.js` draws, and the same days as a table."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal

import numpy as np
from markupsafe import Markup, escape

from hivetone.formats.records import wingbeat_edges_hz
from hivetone.formats.settings import LOW_BATTERY_MV
from hivetone.formats.states import State
from hivetone.reports.season_days import Days, Floats, day_text, ratio
from hivetone.season.dates import day_number

_WINGBEAT_DAYS = 14
_DRONE_PITCH = 0.8
"""Of the workers'."""
_OWN_COLOURS = ("own-1", "own-2", "own-3", "own-4", "own-5")

_Values = list[float | None]


@dataclass(frozen=True)
class Series:
    label: str
    shape: Literal["bars", "line", "dots", "limit", "map"]
    colour: str
    """The name of a variable in `season.css`."""
    values: _Values


@dataclass(frozen=True)
class Chart:
    title: str
    unit: str
    series: list[Series]
    limits: tuple[float, float]
    """Of the values. A bar that is cut off there ends in an arrow."""
    first_day: int | None = None
    labels: list[str] = field(default_factory=list)
    """For a chart that is not by day: what each value is of."""
    hours: list[int] = field(default_factory=list)
    """For a map: the hour of each series."""
    marks: list[tuple[float, str, str]] = field(default_factory=list)
    """Upright lines: their place among the values, their kind, and their text."""
    spells: list[tuple[int, int, str, bool]] = field(default_factory=list)
    """The first and last place of each state, its name, and whether to shade it."""
    note: str = ""


def charts(days: Days) -> list[Chart]:
    found = [_drone_share(days), _flight(days), _hours(days), _own_classes(days), _wingbeats(days)]
    return [chart for chart in found if chart]


def upkeep_charts(days: Days) -> Iterator[Chart]:
    minutes = days.sums(days.column("heard_s"), days.bursts) / 60
    faulty = days.sums(days.column("dropped_s"), days.bursts) / 60
    series = [_series("heard", "bars", "heard", minutes)]
    if np.nansum(faulty):
        series.append(_series("with a fault", "bars", "check_microphone", faulty))
    yield _daily(days, "Minutes heard", "min", series, (0, _top(minutes, 1)))
    volts = days.means("battery_mv") / 1000
    if not np.isnan(volts).all():
        stop = np.full(len(days), LOW_BATTERY_MV / 1000)
        series = [
            _series("battery", "line", "ink", volts, 2),
            _series("the sensor stops", "limit", "raised", stop, 2),
        ]
        limits = min(3.3, np.nanmin(volts)), max(4.3, np.nanmax(volts))
        yield _daily(days, "Battery, in volts", "V", series, limits)
    measured = {name: ("", values) for name, values in days.own_values.items()}
    for name, (unit, values) in {
        "Workers' pitch": ("Hz", days.means("worker_hz")),
        **measured,
    }.items():
        if np.isfinite(values).any():
            low, high = np.nanmin(values), np.nanmax(values)
            margin = (high - low) / 10 or 1
            series = [_series(name, "line", "ink", values, 1 if unit else 3)]
            title = f"{name}, in {unit}" if unit else name
            yield _daily(days, title, unit, series, (low - margin, high + margin))


def _drone_share(days: Days) -> Chart:
    share, is_raised = days.percent("index_bp"), days.of_verdicts("alert") == 1
    series = [
        _series("drones", "bars", "drone", np.where(is_raised, np.nan, share)),
        _series("raised", "bars", "raised", np.where(is_raised, share, np.nan)),
        _series("usual", "line", "ink", days.percent("baseline_bp")),
        _series("mornings", "dots", "worker", days.morning_percent),
    ]
    return _daily(days, "Drone seconds per 100 bee seconds", "%", series, (0, _top(share, 5)))


def _flight(days: Days) -> Chart:
    listened = days.is_kind("listened")
    worker_s, drone_s, other_s = (
        days.sums(days.column(f"{name}_s"), listened) for name in ("worker", "drone", "other")
    )
    minutes = (worker_s + drone_s + other_s) / 60
    bees = ratio(worker_s + drone_s, minutes)
    series = [
        _series("all bees", "bars", "worker", bees),
        _series("drones", "bars", "drone", ratio(drone_s, minutes)),
    ]
    return _daily(days, "Seconds of flight per minute", "s", series, (0, _top(bees, 5)))


def _hours(days: Days) -> Chart | None:
    drone_s, counted_s = (
        days.sums(values, days.bursts, 24).reshape(-1, 24).T
        for values in (days.column("drone_s"), days.column("heard_s") - days.column("dropped_s"))
    )
    rates = ratio(60 * drone_s, counted_s)
    rates[:, days.of_verdicts("state") == State.CHECK_MICROPHONE] = np.nan
    hours = np.flatnonzero(~np.isnan(rates).all(axis=1)).tolist()
    if not hours:
        return None
    top = max(1.0, float(np.ceil(np.nanquantile(rates, 0.98))))
    series = [_series(f"{hour}:00", "map", "drone", rates[hour]) for hour in hours]
    title = "Drone seconds per minute, by local hour"
    return Chart(title, "s", series, (0, top), days.span[0], hours=hours, marks=_marks(days))


def _own_classes(days: Days) -> Chart | None:
    if not days.own_classes:
        return None
    shape: Literal["bars", "dots"] = "bars" if len(days.own_classes) == 1 else "dots"
    series = [
        _series(name, shape, _OWN_COLOURS[place % len(_OWN_COLOURS)], seconds, 0)
        for place, (name, seconds) in enumerate(days.own_classes.items())
    ]
    top = max(_top(seconds, 10) for seconds in days.own_classes.values())
    return _daily(days, f"Seconds called {', '.join(days.own_classes)}", "s", series, (0, top))


def _wingbeats(days: Days) -> Chart | None:
    """Compare the last fortnight's mornings, when no drone flies, with its afternoons."""
    rows = (days.log["wingbeats"].list.sum().fill_null(0) > 0).to_numpy()
    if not rows.any():
        return None
    last = int(days.hours[rows].max()) // 24
    rows = rows & (days.hours // 24 > last - _WINGBEAT_DAYS)
    seconds = np.array(days.log["wingbeats"].filter(rows).to_list(), np.float64)
    is_morning = days.hours[rows] % 24 < 12
    morning, afternoon = (
        ratio(100 * part.sum(axis=0), part.sum())
        for part in (seconds[is_morning], seconds[~is_morning])
    )
    edges = wingbeat_edges_hz()
    marks = []
    if (pitches := days.column("worker_hz")[rows])[~np.isnan(pitches)].size:
        pitch_hz = float(np.nanmedian(pitches))
        for side, name, share in (("above", "workers", 1), ("below", "drones?", _DRONE_PITCH)):
            marks.append(
                (round(float(12 * np.log2(share * pitch_hz / edges[0])) - 0.5, 2), side, name)
            )
    first = days.span[0] + int(days.hours[rows].min()) // 24
    return Chart(
        "Share of flights by wingbeat, in Hz",
        "%",
        [
            _series("afternoon", "bars", "drone", afternoon),
            _series("morning", "line", "worker", morning),
        ],
        (0, 1.15 * float(np.nanmax([morning, afternoon]))),
        labels=[f"{(low * high) ** 0.5:.0f}" for low, high in pairwise(edges)],
        marks=marks,
        note=(
            f"{day_text(first)} to {day_text(days.span[0] + last)}. Drones would add a second, "
            "lower peak in the afternoon only." + " No morning was heard." * (not is_morning.any())
        ),
    )


def _daily(
    days: Days, title: str, unit: str, series: list[Series], limits: tuple[float, float]
) -> Chart:
    first = days.span[0]
    shown = [each for each in series if any(value is not None for value in each.values)]
    low, high = (round(float(limit), 3) for limit in limits)
    return Chart(
        title, unit, shown or series[:1], (low, high), first, marks=_marks(days), spells=days.spells
    )


def _marks(days: Days) -> list[tuple[float, str, str]]:
    return [
        (day_number(entry.date) - days.span[0], entry.finding.value, entry.text)
        for entry in days.entries
    ]


def _series(
    label: str,
    shape: Literal["bars", "line", "dots", "limit", "map"],
    colour: str,
    values: Floats,
    decimals: int = 1,
) -> Series:
    rounded = np.where(np.isfinite(values), values.round(decimals), None)  # type: ignore[call-overload]
    return Series(label, shape, colour, rounded.tolist())


def _top(values: Floats, least: float) -> float:
    """Return an upper limit that one or two wild days do not set."""
    highest = np.sort(values[~np.isnan(values)])[::-1]
    if not highest.size:
        return least
    usual_highest = highest[min(2, (highest.size + 1) // 5)]
    return max(least, 1.08 * float(highest[highest <= 2 * usual_highest][0]))


def table(days: Days) -> dict[str, object]:
    """Return the headings, and the rows as HTML with the newest day first."""
    numbers = {
        "Drones, %": (days.percent("index_bp"), ".1f"),
        "Usual, %": (days.percent("baseline_bp"), ".1f"),
        "Mornings, %": (days.morning_percent, ".1f"),
        "Drone, s": (days.of_verdicts("drone_s"), ".0f"),
        "Bee, s": (days.of_verdicts("bee_s"), ".0f"),
        **{f"{name}, s": (seconds, ".0f") for name, seconds in days.own_classes.items()},
        "Heard, min": (days.sums(days.column("heard_s"), days.bursts) / 60, ".0f"),
        "Battery, V": (days.means("battery_mv") / 1000, ".2f"),
    }
    columns = {"State": [""] * len(days)}
    for first, last, name, _ in days.spells:
        columns["State"][first : last + 1] = [name] * (last + 1 - first)
    for heading, (values, form) in numbers.items():
        if not np.isnan(values).all():
            columns[heading] = [
                "" if each != each else format(each, form) for each in values.tolist()
            ]
    if days.entries:
        columns["Diary"] = diary = [""] * len(days)
        for place, _, text in _marks(days):
            diary[int(place)] = "; ".join(filter(None, (diary[int(place)], escape(text))))
    rows = [
        f"<tr><th>{day_text(day)}<td>{'<td>'.join(cells)}"
        for day, cells in enumerate(zip(*columns.values(), strict=True), days.span[0])
        if any(cells)
    ]
    return {"header": ["Day", *columns], "rows": Markup("\n".join(reversed(rows)))}
