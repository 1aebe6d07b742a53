"""Finding the contacts at which a computer gave the sensor a wrong time.

A sensor's own clock runs at a nearly steady pace, so the true times of its contacts lie on a line.
Where the contacts disagree, the line that explains most of the visits wins.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from statistics import fmean

from hivetone.formats.records import ClockSet, Record, RecordKind, TimeQuality
from hivetone.formats.settings import LARGEST_DRIFT_PPM, LONGEST_SILENCE_S

_LARGEST_DRIFT = LARGEST_DRIFT_PPM / 1e6
_HARMLESS_S = 30 * 60
_WANDER, _LARGEST_WANDER = 0.004, 0.01
"""How far the pace moves with the weather: usually, and at the most."""
_LONGEST_VISIT_S = 3 * 3600
_MOST_WRONG_IN_A_ROW = 6
_VISITS_TO_OUTVOTE = 4

# What each way to explain the contacts costs. One wrong visit is likelier than two changes of pace,
# and less likely than one.
_WRONG_VISIT, _SUSPECTED_VISIT, _CONFIRMED_VISIT = 1.0, 0.5, 3.0
_CLOSE_FIT, _OTHER_PACE, _UNLIKELY_PACE, _IMPOSSIBLE = 0.2, 0.6, 1.1, 2.5


@dataclass(frozen=True)
class ClockFit:
    pace: float
    """True seconds for each of the sensor's own."""
    trusted: set[int]
    """The contacts that are right, by their place among the records."""
    unsure: set[int]
    """Those of them for which the time since the contact before may still be hours wrong."""
    proven: bool
    """The pace was the same between at least two pairs of visits."""
    unconfirmed: set[int]
    """The first visit's contacts, if a stop seems to follow it. A slow computer looks the same."""


@dataclass
class _Visit:
    """Contacts that follow one another closely and agree. Together they have one vote."""

    places: list[int]
    own_s: int
    time_s: int
    resets: int
    cost: float
    """The penalty for a fit that takes this visit's time to be wrong."""


def drift_of(contact: Record) -> ClockSet:
    return contact.body(ClockSet)


def shown_time_s(before: Record, contact: Record) -> int:
    """Return what the sensor's clock showed at a contact, from the record just before it."""
    return before.time_s + contact.clock_s - before.clock_s * (before.boot == contact.boot)


def own_times_s(records: Sequence[Record]) -> list[int]:
    """Return the sensor's own clock at each record, carried on across resets."""
    steps = (b.clock_s - a.clock_s * (a.boot == b.boot) for a, b in pairwise(records))
    return list(accumulate(steps, initial=0))


def disputed_fit(records: Sequence[Record]) -> ClockFit | None:
    """Return the fit if anything speaks against a contact, and None where all can be believed."""
    if _is_contradicted(records):
        return _fit_clock(records)
    visits = _visits(records)
    if not _may_hide_an_error(records) or len(visits) < _VISITS_TO_OUTVOTE:
        return None
    fit = _fit_clock(records)
    outvotes = any(visit.places[0] not in fit.trusted for visit in visits)
    return fit if fit.proven and (outvotes or fit.unconfirmed) else None


def needs_earlier_records(records: Sequence[Record]) -> bool:
    """Tell whether the end of a log is too little to judge its contacts by."""
    return _may_hide_an_error(records) and len(_visits(records)) < _VISITS_TO_OUTVOTE


def _may_hide_an_error(records: Sequence[Record]) -> bool:
    """Tell whether a reset lies between two contacts while the sensor knew little of its drift.

    It then takes a computer that is hours off, and only the other visits can show that.
    """
    contacts = [record for record in records if record.kind == RecordKind.CLOCK_SET]
    return any(
        a.boot != b.boot and drift_of(a).uncertainty_ppm / 1e6 > _LARGEST_WANDER
        for a, b in pairwise(contacts)
    )


def _is_contradicted(records: Sequence[Record]) -> bool:
    """Tell whether the sensor's own clock speaks against any of the contacts."""
    earlier = None
    for place, contact in enumerate(records):
        if contact.kind != RecordKind.CLOCK_SET:
            continue
        if contact.time_quality == TimeQuality.DOUBTFUL:
            return True
        if earlier:
            shown_s = shown_time_s(records[place - 1], contact)
            allowed_s = (
                _HARMLESS_S + (shown_s - earlier.time_s) * drift_of(earlier).uncertainty_ppm / 1e6
            )
            ahead_s = contact.time_s - shown_s
            # A reset hides a stop of any length, so after one the time can only be too early.
            if ahead_s < -allowed_s or (ahead_s > allowed_s and earlier.boot == contact.boot):
                return True
        earlier = contact
    return False


def _fit_clock(records: Sequence[Record]) -> ClockFit:
    visits = _visits(records)
    pairs = [pair for step in (1, 2) for pair in zip(visits, visits[step:], strict=False)]
    measured = [pace for a, b in pairs if (pace := _pace(a, b))]
    # A long log has many pairs, and paces that are nearly the same need only one try.
    paces = {round(pace, 3): pace for pace in (1.0, *measured)}.values()
    _, pace, chain = min((_best_chain(visits, pace) for pace in paces), key=lambda found: found[0])
    fitting = [
        (own_pace, b.own_s - a.own_s)
        for a, b in pairwise(chain)
        if _link_cost(a, b, pace) <= _CLOSE_FIT and (own_pace := _pace(a, b))
    ]
    proven = len(fitting) >= 2
    # With only three visits, any of them may be the wrong one.
    has_rival = not proven and any(abs(other - pace) > _WANDER for other in measured)
    unsure = [
        b
        for a, b in pairwise(chain)
        if _link_cost(a, b, pace) > _CLOSE_FIT and a.resets == b.resets
    ]
    if chain[1:2] and chain[1] in unsure:
        unsure.append(chain[0])
    begins_with_stop = (
        chain[1:2]
        and chain[0].resets != chain[1].resets
        and _link_cost(chain[0], chain[1], pace) > _CLOSE_FIT
    )
    return ClockFit(
        # A reset loses up to two hours, which spoils the pace over one short stretch.
        fmean(*zip(*fitting, strict=True)) if proven else pace,
        {place for visit in chain for place in visit.places},
        {place for visit in (chain if has_rival else unsure) for place in visit.places},
        proven,
        set(chain[0].places if begins_with_stop else ()),
    )


def _visits(records: Sequence[Record]) -> list[_Visit]:
    visits: list[_Visit] = []
    resets = accumulate((a.boot != b.boot for a, b in pairwise(records)), initial=0)
    for place, (contact, own_s, reset_count) in enumerate(
        zip(records, own_times_s(records), resets, strict=True)
    ):
        if contact.kind != RecordKind.CLOCK_SET:
            continue
        doubted = contact.time_quality == TimeQuality.DOUBTFUL
        cost = _SUSPECTED_VISIT if doubted else _WRONG_VISIT
        visit = _Visit([place], own_s, contact.time_s, reset_count, cost)
        if visits and _is_same_visit(visits[-1], visit):
            visits[-1].places.append(place)
        else:
            visits.append(visit)
        if _is_confirmed(contact):
            visits[-1].cost = _CONFIRMED_VISIT
            if len(visits) > 1:
                visits[-2].cost = _SUSPECTED_VISIT
    return visits


def _is_confirmed(contact: Record) -> bool:
    return contact.body(ClockSet).confirmed


def _is_same_visit(a: _Visit, b: _Visit) -> bool:
    own_s = b.own_s - a.own_s
    return own_s < _LONGEST_VISIT_S and abs(b.time_s - a.time_s - own_s) < _HARMLESS_S


def _pace(a: _Visit, b: _Visit) -> float | None:
    """Return the pace between two visits, if they are far enough apart and a clock can have it."""
    own_s = b.own_s - a.own_s
    usual_stop_s = (b.resets - a.resets) * LONGEST_SILENCE_S / 2
    pace = (b.time_s - a.time_s - usual_stop_s) / max(own_s, 1)
    return pace if own_s >= _LONGEST_VISIT_S and abs(pace - 1) <= _LARGEST_DRIFT else None


def _link_cost(a: _Visit, b: _Visit, pace: float) -> float:
    own_s, resets = b.own_s - a.own_s, b.resets - a.resets
    ahead_s = b.time_s - a.time_s - own_s * pace
    allowed_s = _HARMLESS_S + own_s * _WANDER
    if -allowed_s <= ahead_s <= allowed_s + resets * LONGEST_SILENCE_S:
        return _CLOSE_FIT * min(1, abs(ahead_s) / allowed_s)
    if abs(ahead_s) <= own_s * _LARGEST_WANDER or (resets and ahead_s > 0):
        return _OTHER_PACE
    return _UNLIKELY_PACE if _pace(a, b) else _IMPOSSIBLE


def _best_chain(visits: Sequence[_Visit], pace: float) -> tuple[float, float, list[_Visit]]:
    """Return the cost of the cheapest choice of visits to trust, the pace, and those visits."""
    skipped = list(accumulate((visit.cost for visit in visits), initial=0.0))
    best: list[tuple[float, int]] = []
    for end, visit in enumerate(visits):
        ways = [
            (best[at][0] + skipped[end] - skipped[at + 1] + _link_cost(visits[at], visit, pace), at)
            for at in range(max(0, end - 1 - _MOST_WRONG_IN_A_ROW), end)
        ]
        best.append(min((skipped[end], -1), *ways) if ways else (0.0, -1))
    # Where two visits contradict each other and nothing else decides, the later one is trusted.
    cost, at = min(
        ((best[at][0] + skipped[-1] - skipped[at + 1], at) for at in reversed(range(len(visits)))),
        key=lambda way: way[0],
    )
    chain = []
    while at >= 0:
        chain.append(visits[at])
        at = best[at][1]
    # Of equally good paces, the one nearest to a perfect clock wins.
    return cost + abs(pace - 1), pace, chain[::-1]
