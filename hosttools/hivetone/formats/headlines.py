"""The states' names in words, which the report shows and the sensor publishes."""

from typing import Final

from hivetone.formats.states import Cause, State, Verdict

STATE_NAMES: Final = {
    State.LEARNING: "Learning",
    State.NORMAL: "Normal",
    State.RAISED: "Drone activity raised",
    State.TOO_LITTLE_DATA: "Too little data",
    State.CHECK_MICROPHONE: "Check the microphone",
}


def headline(verdict: Verdict) -> str:
    many = verdict.cause == Cause.MANY_DRONES
    return STATE_NAMES[verdict.state] + (": many drones" if many else "")
