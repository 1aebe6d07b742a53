"""From a held-out test to plain words: ready, not proven yet, or do not use."""

import math

from hivetone.evaluation.assessment import HeldOut
from hivetone.evaluation.metrics import CLIPS_PER_HOUR, Scores
from hivetone.model.readiness import CHANCE, Readiness, ReadinessState, no_better_than_chance

LEAST_DRONES_FOUND = 0.6
MOST_FALSE_DRONES = 0.04
FEWEST_DRONE_SECONDS = 20
FEWEST_TESTED_TAPS = 15
FEWEST_OTHER_SECONDS = 120

CHECK_THE_LABELS = "Check the labels, and record both bees with one microphone at one hive."


def judge(held_out: HeldOut, *, rejects_noise: bool) -> Readiness:
    """`rejects_noise` is false for a model that has no `other` to call strange sounds."""
    scores = held_out.assessment.scores
    balanced, recall = scores.balanced_accuracy, scores.recall["drone"]
    if not (balanced and recall and scores.false_drones_per_hour):
        raise ValueError("a held-out test holds both bees")
    false_rate = scores.false_drones_per_hour.value / CLIPS_PER_HOUR
    found = (
        f"On held-out audio it found {recall.value * 100:.0f} % of the drone seconds, and called "
        f"{false_rate * 100:.1f} % of the rest drone."
    )
    if balanced.value <= max(CHANCE, _luck(scores)):
        reason = no_better_than_chance(balanced.value)
        return Readiness(state="do not use", reason=reason, advice=(CHECK_THE_LABELS,))
    if recall.value - false_rate <= 2 * (CHANCE - 0.5):
        reason = f"The model finds drones no better than chance. {found}"
        return Readiness(state="do not use", reason=reason, advice=(CHECK_THE_LABELS,))
    drones = scores.clips_of("drone")
    advice = _shortfalls(recall.value, false_rate, drones, scores.clips - drones)
    if balanced.low <= 0.5:
        advice.append(
            f"A test on {scores.units} cannot rule out luck. Make more, separate recordings of "
            "both bees: about twenty of each."
        )
    if held_out.leaks.pairs and not held_out.leaks.left_out:
        advice.append("The test repeats training audio. Replace the copies with new recordings.")
    if not rejects_noise:
        advice.append("This recipe calls every strange sound a drone. For a sensor, use field.")
    state: ReadinessState = "not proven yet" if advice else "ready"
    return Readiness(state=state, reason=found, advice=tuple(advice))


def judge_taps(held_out: HeldOut, *, beats_chance: bool, has_morning: bool) -> Readiness:
    """In this test a drone is a tap, which is found if a drone is called shortly before it."""
    scores = held_out.assessment.scores
    taps, rest = scores.clips_of("drone"), scores.clips_of("worker")
    found = scores.confusion["drone"]["drone"] / taps
    false_rate = scores.confusion["worker"]["drone"] / rest
    reason = (
        f"On held-out audio it called a drone at {found * 100:.0f} % of {taps} taps, and in "
        f"{false_rate * 100:.1f} % of the {'morning' if has_morning else 'time between taps'}."
    )
    # A handful of taps cannot beat chance even when most are found.
    if not beats_chance and found < LEAST_DRONES_FOUND:
        advice = [
            "Check that the taps belong to these recordings, and put the microphone within a "
            "hand's width of the entrance. Then watch and tap for longer."
        ]
        reason = f"The model finds the taps no better than chance. {reason}"
        return Readiness(state="do not use", reason=reason, advice=tuple(advice))
    advice = _shortfalls(found, false_rate if has_morning else 0, FEWEST_DRONE_SECONDS, rest)
    if taps < FEWEST_TESTED_TAPS or not beats_chance:
        advice.append(
            f"{taps} held-out taps cannot rule out luck. Watch and tap for longer: aim for a "
            "hundred taps in all."
        )
    if not has_morning:
        advice.append(
            "Without a morning, the rate of false drones is a guess. Record twenty minutes before "
            "11 o'clock while the workers fly well, in files that are named by their start time, "
            "such as 20270510_090000.wav."
        )
    state: ReadinessState = "not proven yet" if advice else "ready"
    return Readiness(state=state, reason=reason, advice=tuple(advice))


def _shortfalls(found: float, false_rate: float, drones: int, others: int) -> list[str]:
    """Return what to record, given two shares and the seconds that each was measured on."""
    advice = []
    if found < LEAST_DRONES_FOUND:
        advice.append("It misses many drones. Record more of them, close to the microphone.")
    if false_rate > MOST_FALSE_DRONES:
        advice.append(
            "It calls too much else a drone. Record a morning at the same hive, when no drones "
            "fly, with the site's usual noises."
        )
    if drones < FEWEST_DRONE_SECONDS:
        advice.append(
            f"The test held {drones} drone seconds, and needs {FEWEST_DRONE_SECONDS}. Record more "
            "drones, on a warm afternoon."
        )
    if others < FEWEST_OTHER_SECONDS:
        advice.append(
            f"The test held {others} seconds without drones, and needs {FEWEST_OTHER_SECONDS}. "
            "Record twenty minutes of a morning."
        )
    return advice


def _luck(scores: Scores) -> float:
    """Return the balanced accuracy that tossing a coin for each clip reaches one time in 20."""
    variance = sum(1 / scores.clips_of(bee) for bee in ("worker", "drone")) / 16
    return min(0.5 + 1.645 * math.sqrt(variance), 0.75)
