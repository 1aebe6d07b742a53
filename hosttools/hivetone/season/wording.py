"""The verdicts in plain words, and as JSON."""

from datetime import date, timedelta

from hivetone.formats.states import INDEX_SCALE, NO_INDEX, Cause, Notice, State, Verdict

_INSPECT = "Look for queen cells."
_WEEKLY = "Start weekly inspections."
_CLEAN = "Look for propolis, wax or water on it, and calibrate again if you move it."
_BY_CAUSE = {
    Cause.MANY_DRONES: f"Drones are flying already. {_WEEKLY}",
    Cause.CHANGED: (
        "The model or the microphone's place changed. A new baseline takes seven flying days."
    ),
    Cause.FAULTS: "Most seconds had a fault, so drones cannot be counted. Check its wires.",
    Cause.FADED: f"The bees sound much fainter than at first, so drones are not counted. {_CLEAN}",
    Cause.MUFFLED: f"The sound of the bees has changed, so drones are not counted. {_CLEAN}",
    Cause.SILENT: (
        "No bees have been heard for days. If they are flying, the microphone is blocked or has "
        "moved, or the model does not know them."
    ),
    Cause.UNRECOGNISED: (
        "The entrance has been loud for days, and the model calls none of it a bee. If bees are "
        "flying, the model does not fit this hive: use the starter, or teach one here."
    ),
}
_BY_STATE = {
    State.LEARNING: "A baseline for this hive takes seven flying days.",
    State.NORMAL: "Neither its drones nor its flight stand out.",
    State.TOO_LITTLE_DATA: "Too few bees were heard to judge, as in rain or at the very start.",
    State.SEASON_BEGUN: f"Drones have begun to fly, as in every colony in spring. {_WEEKLY}",
    State.FLIGHT_FELL: (
        "Far fewer bees fly than before, and have for days. It may have swarmed: look for a queen, "
        "eggs and queen cells."
    ),
    State.WINTER: "The bees are not flying. There is nothing to do.",
    State.LOW_BATTERY: "Charge or change the battery.",
    State.STOPPED: (
        "Nothing has been heard since this day. Pull its log, and check its battery and its wires."
    ),
}
_BESIDE_THE_STATE = {
    Notice.RAISED: f"Drone activity was raised when it was last heard. {_INSPECT}",
    Notice.FLIGHT_FELL: "Its flight had fallen too, so it may have swarmed.",
    Notice.SEASON_BEGUN: f"Drones have begun to fly. {_WEEKLY}",
    Notice.LOW_BATTERY: _BY_STATE[State.LOW_BATTERY],
    Notice.HORNETS: (
        "Hornet-like flights came on at least three of the last seven days. Watch the entrance."
    ),
}


def date_of(day: int) -> date:
    return date(1970, 1, 1) + timedelta(day)


def advice(verdict: Verdict, neighbours: int = 0) -> str:
    """Return what the state means and what to do, and then whatever else asks for action."""
    if verdict.state == State.RAISED:
        others = ", and more than its neighbours' rise explains" if neighbours else ""
        first = f"More drones fly than is usual for this hive{others}. Open it first. {_INSPECT}"
    else:
        first = _BY_CAUSE.get(verdict.cause) or _BY_STATE[verdict.state]
    more = [
        text
        for notice, text in _BESIDE_THE_STATE.items()
        if notice in verdict.notices and notice.name != verdict.state.name
    ]
    return " ".join([first, *more])


def share_of(basis_points: int) -> float | None:
    return None if basis_points == NO_INDEX else basis_points / INDEX_SCALE


def verdict_facts(verdict: Verdict) -> dict[str, object]:
    return {
        "date": date_of(verdict.day).isoformat(),
        "state": verdict.state.name.lower(),
        "cause": verdict.cause.name.lower(),
        "alert": verdict.alert,
        "notices": [str(notice.name).lower() for notice in verdict.notices],
        "bee_s": verdict.bee_s,
        "drone_s": verdict.drone_s,
        "index": share_of(verdict.index_bp),
        "baseline": share_of(verdict.baseline_bp),
        "heard_s": verdict.heard_s,
        "morning_bee_s": verdict.morning_bee_s,
        "morning_drone_s": verdict.morning_drone_s,
        "hornet_s": verdict.hornet_s,
    }
