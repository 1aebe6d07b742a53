"""The season, hive by hive, as one page. Its parts can also be rendered alone."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

from markupsafe import Markup

from hivetone.files import check_output
from hivetone.formats.headlines import STATE_NAMES
from hivetone.paths import StrPath, StrPaths
from hivetone.progress import QUIET, Progress
from hivetone.reports import season_charts
from hivetone.reports.page import is_page, render_part, write_page
from hivetone.reports.season_days import Days, day_text, days_of, years_of
from hivetone.reports.season_troubles import troubles
from hivetone.results import Result
from hivetone.season.dates import day_number
from hivetone.season.diary import Finding
from hivetone.season.overview import HiveOverview, SeasonOverview, read_season
from hivetone.season.summary import URGENCY, HiveSeason, Span, spans
from hivetone.season.wording import share_of

_KIND = "season"
_RECENT_DAYS = 21
_JUST_BEGUN_DAYS = 60
"""Under a year that is this short, the one before stays unfolded."""


@dataclass(frozen=True)
class SeasonReport(Result):
    page: Path
    overview: SeasonOverview

    @property
    def hives(self) -> list[HiveSeason]:
        """Those that need a visit come first."""
        return [hive.season for hive in self.overview.hives]

    def to_json(self) -> dict[str, Any]:
        return {"page": str(self.page), **self.overview.to_json()}


def report(
    logs: StrPaths,
    output: StrPath,
    *,
    diary: StrPath | None = None,
    from_date: date | None = None,
    to_date: date | None = None,
    simulated: bool = False,
    progress: Progress = QUIET,
) -> SeasonReport:
    """Write the page for logs that `pull` or `classify` wrote. They may overlap.

    The hives are judged as they stood on `to_date`. Days before `from_date` count, and are hidden.
    """
    page = Path(output)
    check_output(page, is_page(_KIND))
    overview = read_season(
        logs, diary=diary, from_date=from_date, to_date=to_date, progress=progress
    )
    write_season_page(overview, page, simulated=simulated, progress=progress)
    return SeasonReport(page, overview)


def write_season_page(
    overview: SeasonOverview, page: Path, *, simulated: bool = False, progress: Progress = QUIET
) -> None:
    hives, sections = overview.hives, []
    for done, hive in enumerate(hives):
        progress.advance("Drawing", done, len(hives))
        sections.append(render_hive(hive))
    year = years_of(overview.span, [hive.season for hive in hives])[-1]
    states = {day.state for hive in hives for day in hive.season.days if day.day >= year[0]}
    write_page(
        page,
        _KIND,
        title="A simulated season" if simulated else "Drone activity",
        simulated=simulated,
        span=_span_text(overview.span),
        cards=[render_card(hive, f"#hive-{number}") for number, hive in enumerate(hives, 1)],
        rows=[_facts(hive) | {"strip": _strip(hive, year)} for hive in hives],
        strip_ends=[day_text(day, year=True) for day in year],
        legend={state.name.lower(): STATE_NAMES[state] for state in URGENCY if state in states},
        score=render_score(overview),
        sections=sections,
    )


def render_card(hive: HiveOverview, link: str) -> Markup:
    """Return the hive's state and advice. It needs the styles of `season.css`."""
    return render_part("season_card", hive=_facts(hive), link=link)


def render_hive(hive: HiveOverview) -> Markup:
    """Return the hive's charts, tables and faults. They need `charts.js`, and its library."""
    years = [days_of(hive, span) for span in reversed(years_of(hive.span, [hive.season]))]
    return render_part(
        "season_hive",
        hive=_facts(hive),
        years=[_year(days) for days in years if days.has_records],
        troubles=troubles(hive),
    )


def render_score(overview: SeasonOverview) -> Markup:
    """Return the advice against the diary, and the notes on what could not be used."""
    return render_part("season_score", score=overview.score, notes=overview.notes)


def _year(days: Days) -> dict[str, object]:
    return {
        "title": _span_text(days.span),
        "charts": season_charts.charts(days),
        "upkeep": season_charts.upkeep_charts(days),
        "has_just_begun": len(days) < _JUST_BEGUN_DAYS,
        "has_diary": bool(days.entries),
        "table": season_charts.table(days),
    }


def _facts(hive: HiveOverview) -> dict[str, object]:
    season, now = hive.season, hive.season.now
    cautions = [
        f"Diary, {day_text(day_number(entry.date))}: {entry.text}"
        for entry in hive.entries
        if entry.finding in (Finding.QUEEN_CELLS, Finding.SWARM)
        and day_number(entry.date) > now.day - _RECENT_DAYS
    ][-1:]
    if season.log["time_quality"][-1] in ("lost", "doubtful"):
        cautions.append("The clock was in doubt. A computer with the right time sets it.")
    hornet_s = sum(day.hornet_s for day in season.days[-7:] if day.day > now.day - 7)
    return {
        "name": hive.name,
        "apiary": season.apiary,
        "sensors": [sensor for sensor in season.sensors if sensor],
        "state": now.state.name.lower(),
        "quiet": bool(hive.quieted_by),
        "headline": season.headline,
        "advice": hive.advice,
        "cautions": cautions,
        "as_of": day_text(now.day),
        "since": day_text(season.since) if hive.needs_action and season.since < now.day else "",
        "index": _percent(season.recent_index),
        "baseline": _percent(share_of(now.baseline_bp)),
        "hornet_s": hornet_s,
        "battery": f"{season.battery_mv / 1000:.2f}\u00a0V" if season.battery_mv else "",
    }


def _strip(hive: HiveOverview, year: Span) -> list[tuple[float, float, str]]:
    """Return the runs of one state: start and width in per cent of the year's days, and state."""
    first, count = year[0], year[1] + 1 - year[0]
    days = [day for day in hive.season.days if day.day >= first]
    return [
        (
            round(100 * (a - first) / count, 2),
            round(100 * (b + 1 - a) / count, 2),
            state.name.lower(),
        )
        for state in dict.fromkeys(day.state for day in days)
        for a, b in spans(day.day for day in days if day.state == state)
    ]


def _span_text(span: Span) -> str:
    return " to ".join(dict.fromkeys(day_text(day, year=True) for day in span))


def _percent(share: float | None) -> str:
    return "" if share is None else f"{share * 100:.1f}\u00a0%"
