"""The season, hive by hive, as one page."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from hivetone.errors import InputError
from hivetone.files import check_output
from hivetone.formats.headlines import headline
from hivetone.formats.messages import MicFault
from hivetone.formats.records import Event, Record, TimeQuality
from hivetone.formats.states import State
from hivetone.progress import QUIET, Progress
from hivetone.reports import season_plots
from hivetone.reports.page import is_page, write_page
from hivetone.season.logs import read_log
from hivetone.season.summary import HiveSeason, Span, day_of, spans, summarise
from hivetone.season.wording import date_of, share_of

MAX_HIVES = 500

_KIND = "season"
_MOST_SPANS = 5
_FAULT_NAMES = {
    MicFault.NO_DATA: "no data from the microphone",
    MicFault.DEAD: "a dead signal",
    MicFault.CLIPPING: "clipping",
    MicFault.WRONG_RATE: "a wrong sample rate",
    MicFault.OVERRUN: "lost samples",
}
_EVENT_NAMES = {
    Event.RESET: "Restarted",
    Event.BROWN_OUT: "The supply dipped",
    Event.LOW_BATTERY: "Low battery",
}
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")


@dataclass(frozen=True)
class SeasonReport:
    page: Path
    hives: list[HiveSeason]
    """Those that need a visit come first."""


def report(
    logs: Sequence[Path], output: Path, *, simulated: bool = False, progress: Progress = QUIET
) -> SeasonReport:
    """Write the page for logs that `sensor pull` or `classify` wrote. They may overlap."""
    check_output(output, is_page(_KIND))
    progress.advance("Reading logs")
    log = read_log(logs, progress=progress)
    if log.is_empty():
        raise InputError(
            f"There are no records in {', '.join(map(str, logs))}. "
            "Let the sensor listen for an afternoon, and run `hivetone sensor pull` again."
        )
    if (count := len({a or b for a, b in log["hive", "sensor"].unique().rows()})) > MAX_HIVES:
        raise InputError(
            f"The logs name {count:,} hives, and a page holds {MAX_HIVES}. Report fewer at a time."
        )
    progress.advance("Working out the drone index")
    hives = summarise(log, progress)
    scale = season_plots.Scale.of(hives)
    sections = []
    for done, hive in enumerate(hives):
        progress.advance("Drawing", done, len(hives))
        sections.append(_section(hive, scale, len(hives) > 1))
    write_page(
        output,
        _KIND,
        title="A simulated season" if simulated else "Drone activity",
        simulated=simulated,
        first=_date(scale.span[0], year=True),
        last=_date(scale.span[1], year=True),
        hives=sections,
        legend=season_plots.state_legend(hives),
    )
    return SeasonReport(output, hives)


def _section(hive: HiveSeason, scale: season_plots.Scale, several: bool) -> dict[str, object]:
    now, battery_mv = hive.now, hive.battery_mv
    cautions = []
    if hive.bursts and _is_doubtful(hive.bursts[-1]):
        cautions.append("The clock was in doubt; any contact with a computer sets it.")
    return {
        "name": hive.name,
        "sensors": [sensor for sensor in hive.sensors if sensor],
        "colour": season_plots.state_colour(now),
        "headline": headline(now),
        "advice": "" if now.state == State.NORMAL and several else hive.advice,
        "cautions": cautions,
        "as_of": _date(now.day),
        "since": _date(hive.since) if hive.needs_action and hive.since < now.day else "",
        "index": _percent(hive.recent_index),
        "baseline": _percent(share_of(now.baseline_bp)),
        "battery": f"{battery_mv / 1000:.2f} V" if battery_mv else "",
        "flying_days": sum(day.flying for day in hive.days),
        "index_plot": season_plots.daily_index(hive, scale),
        "heat_map": season_plots.heat_map(hive, scale),
        "strip": season_plots.state_strip(hive, scale),
        "upkeep_plots": season_plots.upkeep(hive, scale),
        "troubles": _troubles(hive),
    }


def _is_doubtful(record: Record) -> bool:
    return record.time_quality in (TimeQuality.LOST, TimeQuality.DOUBTFUL)


def _troubles(hive: HiveSeason) -> list[str]:
    changes = list(pairwise(hive.bursts))
    found = {
        "Microphone in doubt": spans(
            day.day for day in hive.days if day.state == State.CHECK_MICROPHONE
        ),
        "No listening": hive.gaps,
        **{
            f"Seconds dropped for {name}": spans(
                day_of(each) for each in hive.bursts if each.faults & fault.value
            )
            for fault, name in _FAULT_NAMES.items()
        },
        **{
            # The first record is the mounting, which is no trouble.
            name: spans(day_of(each) for each in hive.records[1:] if each.events & event.value)
            for event, name in _EVENT_NAMES.items()
        },
        "Times in doubt": spans(day_of(each) for each in hive.bursts if _is_doubtful(each)),
        "New model": spans(day_of(b) for a, b in changes if a.model_id_bits != b.model_id_bits),
        "New calibration or hours": spans(day_of(b) for a, b in changes if a.setup != b.setup),
    }
    lines = [f"{name}: {_listed(days)}." for name, days in found.items() if days]
    if hive.undated:
        lines.append(f"Left out, because the clock had never been set: {hive.undated:,} records.")
    return lines


def _listed(found: Sequence[Span]) -> str:
    texts = [_date(a) if a == b else f"{_date(a)} to {_date(b)}" for a, b in found[-_MOST_SPANS:]]
    earlier = len(found) - len(texts)
    return ", ".join(texts) + (f", and {earlier} more before" if earlier else "")


def _date(day: int, *, year: bool = False) -> str:
    date = date_of(day)
    return f"{date.day}\u00a0{_MONTHS[date.month - 1]}" + (f" {date.year}" if year else "")


def _percent(share: float | None) -> str:
    return "" if share is None else f"{share * 100:.1f}\u00a0%"
