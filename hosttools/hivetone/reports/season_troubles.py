"""A hive's faults and gaps, in words."""

from collections.abc import Sequence

import polars as pl

from hivetone.formats.messages import MicFault
from hivetone.formats.records import Event
from hivetone.formats.states import State
from hivetone.reports.season_days import day_text
from hivetone.season.logs.columns import LOCAL_TIME_S
from hivetone.season.overview import HiveOverview
from hivetone.season.summary import Span, spans
from hivetone.season.wording import date_of

_MOST_SPANS = 5
_FAULTS = {
    MicFault.NO_DATA: "no data from the microphone",
    MicFault.DEAD: "a dead signal",
    MicFault.CLIPPING: "clipping",
    MicFault.WRONG_RATE: "a wrong sample rate",
    MicFault.OVERRUN: "lost samples",
}
_EVENTS = {
    Event.RESET: "Restarted",
    Event.BROWN_OUT: "The supply dipped",
    Event.LOW_BATTERY: "Low battery",
    Event.CRASH: "The firmware crashed",
    Event.WATCHDOG: "The firmware hung",
}


def troubles(hive: HiveOverview) -> list[str]:
    season = hive.season
    log = season.log.select(
        "kind", "faults", "events", "time_quality", "model", "setup", day=LOCAL_TIME_S // 86_400
    )
    bursts = log.filter(kind="listened")

    def flagged(rows: pl.DataFrame, column: str, flag: MicFault | Event) -> list[Span]:
        word = str(flag.name).lower()
        cells = [cell for cell in rows[column].unique() if word in cell.split()]
        return spans(rows["day"].filter(rows[column].is_in(cells))) if cells else []

    def changed(column: str) -> list[Span]:
        return spans(bursts["day"].filter(bursts[column] != bursts[column].shift()))

    in_doubt = bursts["time_quality"].is_in(["lost", "doubtful"])
    found = {
        "Microphone in doubt": spans(
            day.day for day in season.days if day.state == State.CHECK_MICROPHONE
        ),
        "No listening": season.gaps,
        **{f"Seconds dropped for {b}": flagged(bursts, "faults", a) for a, b in _FAULTS.items()},
        # The first record is the mounting, which is no trouble.
        **{words: flagged(log[1:], "events", event) for event, words in _EVENTS.items()},
        "Times in doubt": spans(bursts["day"].filter(in_doubt).unique()),
        "New model": changed("model"),
        "New calibration or hours": changed("setup"),
    }
    first, last = hive.span
    with_year = date_of(first).year != date_of(last).year
    shown = {name: [span for span in days if span[1] >= first] for name, days in found.items()}
    lines = [f"{name}: {_listed(days, with_year)}." for name, days in shown.items() if days]
    if season.undated:
        lines.append(f"Left out, because the clock had never been set: {season.undated:,} records.")
    return lines


def _listed(found: Sequence[Span], with_year: bool) -> str:
    texts = [
        " to ".join(dict.fromkeys(day_text(day, year=with_year) for day in span))
        for span in found[-_MOST_SPANS:]
    ]
    earlier = len(found) - len(texts)
    return ", ".join(texts) + (f", and {earlier} more before" if earlier else "")
