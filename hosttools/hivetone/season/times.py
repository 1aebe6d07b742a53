"""Correcting the times of a log, from the records that each setting of the clock leaves in it.

A record's result depends only on the settings just before and after it, so it is the same in every
pull.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from hivetone.formats.records import Record, RecordKind, TimeQuality
from hivetone.formats.settings import DOUBTFUL_S, LARGEST_DRIFT_PPM, LONGEST_SILENCE_S, Drift

_ROUNDING_S = 3


def corrected(records: Sequence[Record]) -> list[Record]:
    """Take and return one sensor's records, in the order of its log."""
    result: list[Record] = []
    opening: Record | None = None
    between: list[Record] = []
    for record in records:
        if record.kind != RecordKind.CLOCK_SET:
            between.append(record)
            continue
        if between:
            result += _correct(opening, between, record)
        result.append(record)
        opening, between = record, []
    return result + between


def _correct(
    opening: Record | None, records: Sequence[Record], closing: Record
) -> Iterator[Record]:
    if not opening or opening.boot != closing.boot:
        return _across_resets(opening, records, closing)
    own_s, true_s = closing.clock_s - opening.clock_s, closing.time_s - opening.time_s
    if abs(true_s - own_s) > own_s * LARGEST_DRIFT_PPM / 1e6 + _ROUNDING_S:
        # One of the two computers had the wrong time, and nothing says which.
        return (replace(each, time_quality=TimeQuality.DOUBTFUL) for each in records)
    pace = true_s / max(own_s, 1)
    return (
        _timed(each, opening.time_s + (each.clock_s - opening.clock_s) * pace) for each in records
    )


def _across_resets(
    opening: Record | None, records: Sequence[Record], closing: Record
) -> Iterator[Record]:
    """Each reset hides a stop of unknown length, so only runs that touch a setting are placed.

    This goes by the sensor's times, which hold the drift that it knew and leave the stops out.
    """
    last = records[-1]
    doubt = Drift.unpack((opening or closing).spare).uncertainty_ppm / 1e6
    shown_at_closing_s = last.time_s + closing.clock_s - last.clock_s * (last.boot == closing.boot)
    fitted = None
    if opening:
        resets = len({each.boot for each in (opening, *records, closing)}) - 1
        shown_s, true_s = shown_at_closing_s - opening.time_s, closing.time_s - opening.time_s
        fitted = _pace_without_stops(shown_s, true_s, resets, doubt)
    pace = fitted or 1
    doubt += abs(pace - 1)
    # With no record after the reset, it is the one that came with plugging in.
    only_at_the_end = opening is not None and last.boot == opening.boot
    unsure = TimeQuality.ESTIMATED if only_at_the_end else TimeQuality.DOUBTFUL
    for record in records:
        if record.boot == closing.boot:
            anchor_s, away_s = closing.time_s, record.time_s - shown_at_closing_s
        elif opening and fitted and record.boot == opening.boot:
            anchor_s, away_s = opening.time_s, record.time_s - opening.time_s
        else:
            yield record
            continue
        sure = abs(away_s) * doubt <= DOUBTFUL_S
        quality = TimeQuality.CORRECTED if sure else unsure
        # A sensor that never slept has kept better time than this can.
        keep = not sure and record.time_quality == TimeQuality.GOOD
        yield record if keep else _timed(record, anchor_s + away_s * pace, quality)


def _pace_without_stops(shown_s: int, true_s: int, resets: int, doubt: float) -> float | None:
    """Return true seconds for each that the sensor showed, if drift can explain the difference,
    and may well be more than a reset usually loses."""
    usual_stop_s = resets * LONGEST_SILENCE_S / 2
    drift_s = true_s - usual_stop_s - shown_s
    possible_s = shown_s * doubt
    if usual_stop_s < possible_s and abs(drift_s) <= possible_s + usual_stop_s:
        return 1 + drift_s / shown_s
    return None


def _timed(record: Record, time_s: float, quality: TimeQuality = TimeQuality.CORRECTED) -> Record:
    return replace(record, time_s=round(time_s), time_quality=quality)
