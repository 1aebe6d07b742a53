"""The index's verdicts in plain words, and as JSON."""

from datetime import date, timedelta

from hivetone.formats.states import INDEX_SCALE, NO_INDEX, Cause, State, Verdict

_INSPECT = "Look for queen cells."
_CLEAN = "Look for propolis, wax or water on it, and calibrate again if you move it."
_ADVICE = {
    Cause.ROSE: f"More drones fly than is usual for this hive. {_INSPECT}",
    Cause.MANY_DRONES: (
        f"So many drones are counted that this is not taken as normal. {_INSPECT} If you see few "
        "drones, the model mistakes this hive's workers and needs retraining."
    ),
    Cause.CHANGED: (
        "The model, the calibration or the listening hours changed, or the clock needs setting. "
        "A new baseline takes seven flying days."
    ),
    Cause.FEW_BEES: "Too few bees were heard to judge, as in rain or before the first burst.",
    Cause.FAULTS: "Most seconds had a fault, so drones cannot be counted. Check its wires.",
    Cause.FADED: f"The bees sound much fainter than at first, so drones are not counted. {_CLEAN}",
    Cause.MUFFLED: f"The sound of the bees has changed, so drones are not counted. {_CLEAN}",
    Cause.SILENT: (
        "No bees have been heard for days. If they are flying, the microphone is blocked or has "
        "moved."
    ),
}


def date_of(day: int) -> date:
    return date(1970, 1, 1) + timedelta(day)


def advice(verdict: Verdict) -> str:
    if verdict.state == State.NORMAL:
        return "Drone activity has not risen above what is usual for this hive."
    text = _ADVICE.get(verdict.cause, "A baseline for this hive takes at least seven flying days.")
    if verdict.alert and verdict.state != State.RAISED:
        text += f" Drone activity was raised when it was last heard. {_INSPECT}"
    return text


def share_of(basis_points: int) -> float | None:
    return None if basis_points == NO_INDEX else basis_points / INDEX_SCALE


def verdict_facts(verdict: Verdict) -> dict[str, object]:
    return {
        "date": date_of(verdict.day).isoformat(),
        "state": verdict.state.name.lower(),
        "cause": verdict.cause.name.lower(),
        "alert": verdict.alert,
        "bee_s": verdict.bee_s,
        "drone_s": verdict.drone_s,
        "index": share_of(verdict.index_bp),
        "baseline": share_of(verdict.baseline_bp),
    }
