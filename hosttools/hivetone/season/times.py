"""Correcting the times of a log, from the record that each contact with a computer leaves in it.

While the contacts agree with the sensor's own clock, a record's time depends only on the contacts
just before and after it, so it is the same in every pull.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from hivetone.formats.records import Record, RecordKind, TimeQuality
from hivetone.formats.settings import (
    DOUBTFUL_S,
    LARGEST_DRIFT_PPM,
    LEARNED_DRIFT_PPM,
    LONGEST_SILENCE_S,
    UNKNOWN_DRIFT_PPM,
)
from hivetone.season.contacts import (
    ClockFit,
    disputed_fit,
    drift_of,
    own_times_s,
    shown_time_s,
)

_ROUNDING_S = 3
_LATEST_TIME_S = 0xFFFF_FFFF


@dataclass(frozen=True)
class _Stretch:
    """The records between two contacts. The log's first stretch has no opening."""

    opening: Record | None
    records: Sequence[Record]
    closing: Record
    uncertainty: float
    """How wrong the drift that the sensor's times allow for may be, as a share."""


def corrected(records: Sequence[Record]) -> list[Record]:
    """Take and return one sensor's records, in the order of its log.

    A contact that is outvoted gets a corrected time like any other record.
    """
    fit = disputed_fit(records)
    if fit:
        records = list(_replayed(records, fit))
    result: list[Record] = []
    opening: Record | None = None
    for place, closing in enumerate(records):
        if closing.kind != RecordKind.CLOCK_SET or (fit and place not in fit.trusted):
            continue
        timed = [closing]
        if between := records[len(result) : place]:
            ppm = _uncertainty_ppm(fit) if fit else drift_of(opening or closing).uncertainty_ppm
            timed[:0] = _correct(_Stretch(opening, between, closing, ppm / 1e6))
        result += map(_doubted, timed) if fit and place in fit.unsure else timed
        opening = closing
    tail = records[len(result) :]
    return [*result, *(map(_doubted, tail) if fit and max(fit.trusted) in fit.unsure else tail)]


def _uncertainty_ppm(fit: ClockFit) -> int:
    return UNKNOWN_DRIFT_PPM if fit.pace == 1 and not fit.proven else LEARNED_DRIFT_PPM


def _replayed(records: Sequence[Record], fit: ClockFit) -> Iterator[Record]:
    """Yield the records as a sensor would have timed them that met only the trusted contacts."""
    own_s, anchor = own_times_s(records), min(fit.trusted)
    for place, record in enumerate(records):
        if place in fit.trusted:
            anchor = place
        away_s = (own_s[place] - own_s[anchor]) * fit.pace
        if record.boot != records[anchor].boot:
            quality = TimeQuality.LOST
        elif anchor in fit.unconfirmed or abs(away_s) * _uncertainty_ppm(fit) / 1e6 > DOUBTFUL_S:
            quality = TimeQuality.DOUBTFUL
        elif record.kind == RecordKind.CLOCK_SET and place != anchor:
            quality = TimeQuality.ESTIMATED
        else:
            quality = TimeQuality.GOOD
        yield _timed(record, records[anchor].time_s + away_s, quality)


def _correct(stretch: _Stretch) -> Iterator[Record]:
    opening, closing = stretch.opening, stretch.closing
    if not opening or opening.boot != closing.boot:
        return _across_resets(stretch)
    own_s, true_s = closing.clock_s - opening.clock_s, closing.time_s - opening.time_s
    if abs(true_s - own_s) > own_s * LARGEST_DRIFT_PPM / 1e6 + _ROUNDING_S:
        # One of the two computers had the wrong time, and nothing says which.
        return map(_doubted, stretch.records)
    pace = true_s / max(own_s, 1)
    return (
        _timed(each, opening.time_s + (each.clock_s - opening.clock_s) * pace)
        for each in stretch.records
    )


def _across_resets(stretch: _Stretch) -> Iterator[Record]:
    """Place the records that share a boot with a contact. A reset hides a stop of unknown length.

    This goes by the sensor's times, which allow for the drift that it knew and leave the stops out.
    """
    opening, records, closing = stretch.opening, stretch.records, stretch.closing
    shown_at_closing_s = shown_time_s(records[-1], closing)
    fitted = None
    if opening:
        resets = len({each.boot for each in (opening, *records, closing)}) - 1
        shown_s, true_s = shown_at_closing_s - opening.time_s, closing.time_s - opening.time_s
        fitted = _pace_without_stops(shown_s, true_s, resets, stretch.uncertainty)
    pace = fitted or 1
    uncertainty = stretch.uncertainty + abs(pace - 1)
    # If no record follows the reset, it was the reset that came with plugging in.
    only_at_the_end = opening is not None and records[-1].boot == opening.boot
    unsure = TimeQuality.ESTIMATED if only_at_the_end else TimeQuality.DOUBTFUL
    for record in records:
        if record.boot == closing.boot:
            anchor_s, away_s = closing.time_s, record.time_s - shown_at_closing_s
        elif opening and fitted and record.boot == opening.boot:
            anchor_s, away_s = opening.time_s, record.time_s - opening.time_s
        else:
            yield record
            continue
        sure = abs(away_s) * uncertainty <= DOUBTFUL_S
        quality = TimeQuality.CORRECTED if sure else unsure
        # A sensor that never slept has kept better time than this estimate.
        keep = not sure and record.time_quality == TimeQuality.GOOD
        yield record if keep else _timed(record, anchor_s + away_s * pace, quality)


def _pace_without_stops(shown_s: int, true_s: int, resets: int, uncertainty: float) -> float | None:
    """Return the true seconds for each second that the sensor showed.

    None if drift cannot explain the difference, or is too small to tell from what a reset loses.
    """
    usual_stop_s = resets * LONGEST_SILENCE_S / 2
    drift_s = true_s - usual_stop_s - shown_s
    possible_s = shown_s * uncertainty
    if usual_stop_s < possible_s and abs(drift_s) <= possible_s + usual_stop_s:
        return 1 + drift_s / shown_s
    return None


def _doubted(record: Record) -> Record:
    is_lost = record.time_quality == TimeQuality.LOST
    return record if is_lost else replace(record, time_quality=TimeQuality.DOUBTFUL)


def _timed(record: Record, time_s: float, quality: TimeQuality = TimeQuality.CORRECTED) -> Record:
    return replace(record, time_s=min(max(round(time_s), 0), _LATEST_TIME_S), time_quality=quality)
