"""Learning from taps, which come late, miss some drones and are sometimes wrong.

The taps show at which pitch the drones fly. That pitch labels the seconds, and the usual pipeline
learns from those labels.
"""

from dataclasses import dataclass, replace

import numpy as np
import scipy.stats
from numpy.typing import NDArray
from scipy.special import expit

from hivetone.audio.splits import HELD_OUT_SHARE, Indices, Split
from hivetone.errors import InputError
from hivetone.evaluation.curves import drone_evidence
from hivetone.model.classes import DRONE, OTHER, WORKER
from hivetone.model.definition import WingbeatFeature
from hivetone.model.frontend import Floats
from hivetone.model.network import Decisions
from hivetone.model.pitch import wingbeat_features
from hivetone.progress import Progress
from hivetone.training.corpus import Corpus
from hivetone.training.fit import FEWEST_CLIPS, Fit, fit
from hivetone.training.selection import Mask
from hivetone.training.tapped_audio import UNKNOWN, USUAL_DELAY_S, TappedAudio

DELAYS_S = (USUAL_DELAY_S, 0.0, 1.8, 2.7)
"""Those that are tried. Taps set in a paused video are not late, and some people are slow."""
DELAY_SPREAD_S = 0.7
CLEAR_QUANTILE = 0.94
"""Of the morning's drone scores. Over it a tapped second is a drone; under it no other one is."""
MISSED_QUANTILE = 0.97
"""Over this, a second of the watched time is a drone even without a tap."""
FALSE_DRONES_IN_MORNING = 0.019
"""An afternoon is busier, and has about a third more."""
FALSE_DRONES_WITHOUT_MORNING = 0.04
"""The bar's share of the untapped seconds, some of which hold drones that were missed."""

_STEPS = np.arange(-19, 9)
_PASSES = tuple(WingbeatFeature(output="passing", step=step, centred=True) for step in _STEPS)
_CENTRES = np.arange(-16, -3.9, 0.25)
"""In steps from the workers' pitch: 0.70 to 0.91 of it."""
_OTHER_DELAY_MUST_GAIN = 1.25
_LEAST_SCORE = 0.02
_AUDIBLE = 0.35


@dataclass(frozen=True)
class DronePitch:
    """What the taps show."""

    step: float
    """From the workers' pitch."""
    delay_s: float


@dataclass(frozen=True)
class TapFit:
    fit: Fit
    corpus: Corpus
    """With the labels that were learned at `rows`."""
    rows: Indices
    pitch: DronePitch


@dataclass(frozen=True)
class TapTest:
    corpus: Corpus
    """At `split.test`, a tap's second is labelled drone, and a second without drones worker."""
    split: Split
    decisions: Decisions
    """Any answer but drone is given as worker."""
    beats_chance: bool
    """More drones were called at the taps than at other times of the same recordings."""


def fit_taps(audio: TappedAudio, learning: Mask, seed: int, progress: Progress) -> TapFit:
    """Label the seconds that `learning` marks, and train on those whose label is clear."""
    corpus = audio.corpus
    worker_hz = corpus.worker_pitches(np.flatnonzero(learning))[1]
    passes = wingbeat_features(corpus.profiles, _PASSES, worker_hz)
    taps = learning[audio.tap_rows]
    # Powers of the profile favour one clear flight over many doubtful ones.
    pitch = _find_pitch(passes**3, audio, taps, learning)
    windows, shares = _windows(audio, pitch.delay_s, taps)
    # Slow workers crowd the band from above, so it reaches further down than up.
    scores = passes**2 @ (expit(1.5 * (pitch.step + 3 - _STEPS)) * expit(_STEPS - pitch.step + 4))

    untapped = _untapped(audio, pitch.delay_s)
    has_morning = (audio.morning & learning).any()
    between_taps = audio.watched & untapped & (audio.known == UNKNOWN)
    control = learning & (audio.morning if has_morning else between_taps)
    if control.sum() < FEWEST_CLIPS:
        raise InputError(
            "Nearly every second lies at a tap, so nothing shows the hive without drones. Add a "
            "recording of a morning, named by its start time."
        )
    bar = max(np.quantile(scores[control], CLEAR_QUANTILE), _LEAST_SCORE)
    flies = passes[:, np.abs(_STEPS) <= 6].max(axis=1) > _AUDIBLE
    # A morning's slow take-offs would be learned by heart, and its rate would then be too kind.
    no_drone = (audio.morning | untapped) & (scores <= bar)
    labels = np.where(no_drone, np.where(flies, WORKER, OTHER), UNKNOWN)
    likeliest = windows[np.arange(len(windows)), (scores[windows] * np.sqrt(shares)).argmax(axis=1)]
    likeliest = likeliest[np.argsort(-scores[likeliest], kind="stable")]
    # Taps that show nothing still give a model, which its test then finds to be useless.
    labels[likeliest[: max(np.sum(scores[likeliest] > bar), 2 * FEWEST_CLIPS)]] = DRONE
    missed = scores > max(np.quantile(scores[control], MISSED_QUANTILE), bar)
    labels[missed & audio.watched & has_morning] = DRONE
    given = (audio.known != UNKNOWN) & ~(audio.morning & (audio.known == WORKER))
    labels[given] = audio.known[given]

    rows = np.flatnonzero(learning & (labels != UNKNOWN))
    labelled = corpus.relabelled(np.where(labels == UNKNOWN, WORKER, labels))
    fitted = fit(
        labelled,
        rows,
        seed=seed,
        control=np.flatnonzero(control),
        false_drones=FALSE_DRONES_IN_MORNING if has_morning else FALSE_DRONES_WITHOUT_MORNING,
        progress=progress,
    )
    return TapFit(fitted, labelled, rows, pitch)


def hold_out_stretches(audio: TappedAudio, seed: int) -> Mask:
    """Mark a stretch with a quarter of the taps, and a quarter of the morning."""
    position = np.random.default_rng(seed).random()
    held = np.zeros(len(audio.corpus), bool)
    for rows in (audio.tap_rows, np.flatnonzero(audio.morning)):
        if count := round(len(rows) * HELD_OUT_SHARE):
            first = int(position * (len(rows) - count + 1))
            stretch = rows[first : first + count]
            if rows is audio.tap_rows:
                # It begins early enough to hold the flight that its first tap is for.
                start = max(stretch[0] - 3, 0)
                held[start : stretch[-1] + 1] = ~audio.morning[start : stretch[-1] + 1]
            else:
                held[stretch] = True
    return held


def assess_taps(audio: TappedAudio, tested: TapFit, held: Mask) -> TapTest:
    """A held-out tap is found if a second that it may be for is called drone."""
    corpus, delay_s = audio.corpus, tested.pitch.delay_s
    decisions = tested.fit.decide(corpus, np.arange(len(corpus)))
    evidence = drone_evidence(tested.fit.model.network, decisions)
    windows, shares = _windows(audio, delay_s, held[audio.tap_rows])
    best = np.where(shares > 0, evidence[windows], -np.inf).argmax(axis=1)
    taps = windows[np.arange(len(windows)), best]
    called = decisions.labels == DRONE

    rest = held & audio.morning
    source = "the morning"
    if not rest.any():
        rest = held & _untapped(audio, delay_s) & (audio.known != DRONE)
        source = "the time between taps, which may hold drones that were missed"
    rest[taps] = False
    if not rest.any():
        raise InputError(
            "The taps lie so close that no second without a drone is left to test on. Add a "
            "recording of a morning, named by its start time."
        )
    by_chance = np.mean(1 - (1 - called[audio.watched].mean()) ** np.count_nonzero(shares, axis=1))
    luck = scipy.stats.binom.sf(called[taps].sum() - 1, len(taps), by_chance)

    test = np.concatenate([taps, np.flatnonzero(rest)])
    labels = tested.corpus.labels.copy()
    labels[rest], labels[taps] = WORKER, DRONE
    description = (
        f"Held out {len(taps):,} of the {len(audio.tap_rows):,} taps, and {rest.sum():,} seconds "
        f"of {source}. Below, `drone` stands for those taps and `worker` for those seconds, and "
        "any answer but drone counts as worker. Some taps are wrong, so not all can be found."
    )
    answers = np.where(called[test], DRONE, WORKER)
    return TapTest(
        corpus.relabelled(labels),
        Split(tested.rows, test, description),
        replace(
            decisions, labels=answers, errors=decisions.errors[test], scores=decisions.scores[test]
        ),
        beats_chance=bool(luck < 0.05),
    )


def _find_pitch(clear: Floats, audio: TappedAudio, taps: Mask, learning: Mask) -> DronePitch:
    """Return where, and how long before the taps, flights most exceed those of other times."""
    bands = clear @ np.exp(-0.5 * ((_STEPS[:, None] - _CENTRES) / 2) ** 2)
    usual = bands[audio.watched & learning]
    contrasts = []
    for delay_s in DELAYS_S:
        windows, shares = _windows(audio, delay_s, taps)
        tapped = np.einsum("twc,tw->c", bands[windows], shares) / len(windows)
        contrasts.append((tapped - usual.mean(axis=0)) / (usual.std(axis=0) + _LEAST_SCORE))
    contrasts[0] *= _OTHER_DELAY_MUST_GAIN
    delay, centre = np.unravel_index(np.argmax(contrasts), np.shape(contrasts))
    return DronePitch(float(_CENTRES[centre]), DELAYS_S[delay])


def _windows(
    audio: TappedAudio, delay_s: float, taps: Mask | slice = slice(None)
) -> tuple[Indices, NDArray[np.float64]]:
    """Return the three seconds that each tap may be for, and each one's share of the chance."""
    earliest = audio.tap_s[:, None] - delay_s - DELAY_SPREAD_S
    offsets = np.floor(earliest).astype(np.intp) + np.arange(3)
    overlaps = np.minimum(offsets + 1, earliest + 2 * DELAY_SPREAD_S) - np.maximum(
        offsets, earliest
    )
    files = audio.corpus.origins.file
    own = files[audio.tap_rows, None]
    first, last = np.searchsorted(files, own), np.searchsorted(files, own, side="right") - 1
    rows = np.clip(audio.tap_rows[:, None] + offsets, first, last)
    return rows[taps], overlaps[taps].clip(0) / (2 * DELAY_SPREAD_S)


def _untapped(audio: TappedAudio, delay_s: float) -> Mask:
    windows, shares = _windows(audio, delay_s)
    return ~np.isin(np.arange(len(audio.corpus)), windows[shares > 0])
