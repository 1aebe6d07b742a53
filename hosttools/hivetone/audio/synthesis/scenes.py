"""Seconds at invented hive entrances, each with the truth about who flew in it."""

from collections.abc import Callable
from dataclasses import dataclass

from hivetone.audio.synthesis.mixer import Flight, Heard, Manner, Mixer
from hivetone.audio.synthesis.sound import Sound, amplitude, log_uniform

DRONE_RATIOS = (0.74, 0.84)
"""A hive's drones against its workers, in pitch. This is an assumption that nobody has measured."""
HORNET_HZ = (88.0, 146.0)
"""Vespa velutina hovers at 106 to 140 Hz, and larger hornets at 86 to 104."""
FANNING_HZ = (156.0, 215.0)

_KINDS = {
    "no flight": 0.26,
    "engine": 0.03,
    "drone": 0.25,
    "hornet": 0.07,
    "lingering": 0.06,
    "workers": 0.33,
}
_MANNERS: dict[str, dict[Manner, float]] = {
    "drone": {"passing": 0.93, "circling": 0.07},
    "hornet": {"steady": 0.7, "passing": 0.1, "circling": 0.2},
    "lingering": {"steady": 0.85, "circling": 0.15},
}
_ENGINES, _CIRCLING = 0.1, 0.1
"""Their shares of `engines_and_flights`."""
_NEIGHBOURS = 0.3
_NEIGHBOUR_DB = (-8.0, -3.0, 1.0)
_CLEAR_DB = 6.0
_AUDIBLE_DB = -3.0


@dataclass(frozen=True)
class Scene:
    samples: Sound
    flights: list[Heard]
    worker_hz: float


def any_flights(mixer: Mixer) -> Scene:
    """Return flights of every pitch, so that no pitch is learned as likelier than it sounds."""
    rng = mixer.rng
    worker_hz = log_uniform(rng, 175, 305)
    if rng.random() < 0.22:
        return _without_flights(mixer, worker_hz, mixer.disturbance)
    loudest_db = _loudest_db(mixer)
    flights = _workers(mixer, worker_hz, loudest_db, taking_off=0.025)
    for _ in range(rng.poisson(1.0)):
        hz = (
            log_uniform(rng, 84, 330)
            if rng.random() < 0.45
            else worker_hz * rng.uniform(0.68, 0.95)
        )
        flights.append(Flight(hz, rng.uniform(-2, loudest_db)))
    # Distant insects, which are there to be ignored.
    for _ in range(rng.poisson(0.5)):
        flights.append(Flight(log_uniform(rng, 120, 320), rng.uniform(-18, -2)))
    if rng.random() < 0.4:
        hz = log_uniform(rng, 84, 220) if rng.random() < 0.85 else worker_hz
        flights.append(Flight(hz, rng.triangular(-10, -3, 22), "steady"))
    return _over_hum(mixer, worker_hz, flights)


def engines_and_flights(mixer: Mixer) -> Scene:
    """Return `any_flights`, or at times an engine, or an insect that sounds much like one.

    Without those insects, a real bee that stays near is learned to be an engine.
    """
    rng = mixer.rng
    kind, worker_hz = rng.random(), log_uniform(rng, 175, 305)
    if kind < _ENGINES:
        return _without_flights(mixer, worker_hz, mixer.engine)
    if kind < _ENGINES + _CIRCLING:
        loudest_db = _loudest_db(mixer)
        insect = Flight(log_uniform(rng, 84, 330), rng.uniform(0, loudest_db), "circling")
        return _over_hum(mixer, worker_hz, _workers(mixer, worker_hz, loudest_db, 0), insect)
    return any_flights(mixer)


def at_entrance(mixer: Mixer) -> tuple[Scene, str]:
    """Return a second at a hive, and whether it counts as worker, drone, hornet or other."""
    rng = mixer.rng
    worker_hz = log_uniform(rng, 180, 295)
    kind = rng.choice(list(_KINDS), p=list(_KINDS.values()))
    if kind == "no flight":
        return _without_flights(mixer, worker_hz, mixer.disturbance), "other"
    if kind == "engine":
        return _without_flights(mixer, worker_hz, mixer.engine), "other"
    loudest_db = _loudest_db(mixer)
    # A slow take-off sounds just like a drone. Teaching both would flatten the drone's score.
    flights = _workers(mixer, worker_hz, loudest_db, taking_off=0)
    if rng.random() < 0.3:
        flights.append(Flight(rng.uniform(*FANNING_HZ), rng.uniform(-8, 14), "steady"))
    # Flies and the bees of other hives pass further off, at any pitch.
    for _ in range(rng.poisson(_NEIGHBOURS)):
        flights.append(Flight(log_uniform(rng, 150, 300), rng.triangular(*_NEIGHBOUR_DB)))
    if kind == "drone":
        hz = worker_hz * rng.uniform(*DRONE_RATIOS) * rng.lognormal(0, 0.035)
        level_db, label = rng.uniform(_CLEAR_DB, loudest_db), "drone"
    elif kind == "hornet":
        hz = rng.uniform(*HORNET_HZ)
        level_db, label = rng.triangular(-6, 0, 22), "hornet"
    elif kind == "lingering":
        hz = worker_hz * rng.lognormal(0, 0.04)
        level_db, label = rng.uniform(_CLEAR_DB, 30), "worker"
    else:
        scene = _over_hum(mixer, worker_hz, flights)
        passed = any(
            not each.is_steady and each.level_db > _AUDIBLE_DB and 0 <= each.middle_s < 1
            for each in scene.flights
        )
        return scene, "worker" if passed else "other"
    manners = _MANNERS[kind]
    manner = list(manners)[rng.choice(len(manners), p=list(manners.values()))]
    return _over_hum(mixer, worker_hz, flights, Flight(hz, level_db, manner)), label


def _loudest_db(mixer: Mixer) -> float:
    """At some hives the background is quiet, and the bees fly right past the microphone."""
    return mixer.rng.uniform(*((24, 50) if mixer.rng.random() < 0.18 else (8, 24)))


def _workers(mixer: Mixer, worker_hz: float, loudest_db: float, taking_off: float) -> list[Flight]:
    rng = mixer.rng
    spread = rng.uniform(0.028, 0.045)
    flights = []
    for _ in range(rng.poisson(rng.uniform(0, 3.6))):
        # A worker that has just taken off beats her wings more slowly.
        slowness = rng.uniform(0.8, 0.97) if rng.random() < taking_off else 1
        hz = worker_hz * slowness * rng.lognormal(0, spread)
        flights.append(Flight(hz, rng.uniform(-4, loudest_db)))
    return flights


def _without_flights(mixer: Mixer, worker_hz: float, sound: Callable[[], Sound]) -> Scene:
    samples = mixer.hum() * amplitude(mixer.rng.uniform(-45, 0)) + sound()
    return Scene(mixer.in_housing(samples), [], worker_hz)


def _over_hum(
    mixer: Mixer, worker_hz: float, flights: list[Flight], visitor: Flight | None = None
) -> Scene:
    """The visitor is nearest within the second. Another pass may be so just outside it."""
    rng = mixer.rng
    samples = mixer.hum(worker_hz if rng.random() < 0.45 else None)
    if rng.random() < 0.3:
        samples = samples + mixer.disturbance() * amplitude(rng.uniform(-12, 12))
    if rng.random() < 0.25:
        samples = samples + mixer.thump() * amplitude(rng.uniform(-10, 22))
    played = [mixer.play(flight) for flight in flights]
    if visitor:
        played.append(mixer.play(visitor, rng.uniform(0.05, 0.95)))
    for sound, _ in played:
        samples = samples + sound
    return Scene(mixer.in_housing(samples), [heard for _, heard in played], worker_hz)
