"""The states' names in words, which the report shows and the sensor publishes."""

from typing import Final

from hivetone.formats.states import Cause, State, Verdict

STATE_NAMES: Final = {
    State.LEARNING: "Learning",
    State.NORMAL: "Normal",
    State.RAISED: "Drone activity raised",
    State.TOO_LITTLE_DATA: "Too little data",
    State.CHECK_MICROPHONE: "Check the microphone",
    State.SEASON_BEGUN: "Drone season begun",
    State.FLIGHT_FELL: "Flight fell",
    State.WINTER: "Winter",
    State.LOW_BATTERY: "Low battery",
    State.STOPPED: "Stopped",
}
CHECK_MODEL: Final = "Check the model"


def headline(verdict: Verdict) -> str:
    return CHECK_MODEL if verdict.cause == Cause.UNRECOGNISED else STATE_NAMES[verdict.state]
