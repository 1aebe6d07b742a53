"""What the LASSO and the network learn from: varied MFCC beside varied wingbeat features."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from hivetone.audio.splits import Indices
from hivetone.model.classes import DRONE, OTHER, WORKER
from hivetone.model.frontend import Floats
from hivetone.model.pitch import wingbeat_features
from hivetone.model.wingbeat import PITCHES, STEPS_PER_OCTAVE
from hivetone.training.augmentation import BLOCK, Augmenter
from hivetone.training.corpus import Corpus
from hivetone.training.reliability import Trust, blur, clear_flights, measure_trust

DETUNING_STEPS = 0.6
"""The standard deviation of a shift in pitch. A step is 2.3 %."""
OWN_DETUNING_STEPS = 2.5
"""The same for the user's classes, whose recordings may hold only a few insects."""
OVERLAPPED_SHARE = 0.3
FLIGHTLIKE_SHARE = 0.2
"""Of other sounds, where MFCC can unmask them: a voice or an engine may pass for a wingbeat."""
MISSED_SHARE = 0.15
"""Of bees, where MFCC can stand in: the profile does not hear every flight."""
FAINTEST = 0.2

_MOST_AT_ONCE = 8192


@dataclass(frozen=True)
class Examples:
    features: NDArray[np.float32]
    labels: Indices


class ExampleMaker:
    def __init__(
        self, corpus: Corpus, rows: Indices, worker_hz: Floats, rng: np.random.Generator
    ) -> None:
        """`worker_hz` has the workers' pitch for each clip of the corpus."""
        self._corpus, self._worker_hz, self._rng = corpus, worker_hz, rng
        labels, units = corpus.labels[rows], corpus.origins.unit[rows]
        mfcc, wingbeat = np.hsplit(corpus.inputs(rows, worker_hz), [len(corpus.recipe.offered)])
        self.trust: dict[int, Trust] = {}
        self._labels = corpus.labels.copy()
        # Recorded noise is so easy to tell from a drone that it would hide the real task.
        flies = labels != OTHER
        self.trust[DRONE] = measure_trust(
            mfcc[flies], wingbeat[flies], labels[flies] == DRONE, units[flies]
        )
        steady = np.array([each.output == "steady" for each in corpus.recipe.wingbeat], bool)
        for label in np.unique(labels[labels > OTHER]).tolist():
            own = labels == label
            recorded_apart = not np.isin(units[own], units[~own]).any()
            if recorded_apart and (heard := clear_flights(wingbeat, steady, own)) is not None:
                # Its MFCC may describe the place and not the insect, and no fold could show that.
                # Its seconds without the insect show what that place sounds like.
                self.trust[label] = Trust(mfcc=0, wingbeat=1)
                self._labels[rows[own & ~heard]] = OTHER
            elif own.sum() > 1:
                self.trust[label] = measure_trust(mfcc, wingbeat, own, units)
        self.uses_mfcc = any(trust.mfcc for trust in self.trust.values())
        self.uses_wingbeat = any(trust.wingbeat for trust in self.trust.values())

    @cached_property
    def _augmenter(self) -> Augmenter:
        return Augmenter(self._corpus, self._rng)

    def examples(self, rows: Indices, blocks: int) -> Examples:
        """Return `blocks` times a block of each class that `rows` hold, and two of other sounds.

        The features of a kind that is not trusted are all zero.
        """
        corpus = self._corpus
        of_class = [rows[self._labels[rows] == n] for n in range(len(corpus.classes))]
        own = [label for label in range(OTHER + 1, len(of_class)) if len(of_class[label])]
        labels = np.tile(np.repeat([WORKER, DRONE, *own, OTHER, OTHER], BLOCK), blocks)
        features = np.zeros((len(labels), len(corpus.recipe.inputs)), np.float32)
        mfcc, wingbeat = np.hsplit(features, [len(corpus.recipe.offered)])
        if self.uses_mfcc:
            mfcc[:] = self._augmenter.mfcc(of_class, own, blocks)
        if self.uses_wingbeat:
            for first in range(0, len(labels), _MOST_AT_ONCE):
                part = slice(first, first + _MOST_AT_ONCE)
                wingbeat[part] = self._wingbeat(of_class, labels[part])
        if self.uses_mfcc and self.uses_wingbeat:
            for label, trust in self.trust.items():
                its = labels == label
                blur(wingbeat, its, labels == WORKER, trust.wingbeat, self._rng)
                if trust.mfcc or label == DRONE:
                    blur(mfcc, its, labels == WORKER, trust.mfcc, self._rng)
                else:
                    # It may be heard over any background, also one that MFCC take for noise.
                    mfcc[its] = self._rng.choice(mfcc[~its], its.sum())
        return Examples(features, labels)

    def _wingbeat(self, of_class: list[Indices], labels: Indices) -> Floats:
        """Return recorded seconds a little out of tune, some with another second's flights too."""
        rng, workers = self._rng, of_class[WORKER]
        rows, steps = rng.choice(workers, len(labels)), rng.normal(0, DETUNING_STEPS, len(labels))
        for label, own in enumerate(of_class):
            if len(own):
                rows[labels == label] = rng.choice(own, np.count_nonzero(labels == label))
        steps[labels > OTHER] *= OWN_DETUNING_STEPS / DETUNING_STEPS
        others = labels == OTHER
        # With little recorded noise, faint workers stand in for sounds that hold no flight.
        faint = others & (rng.random(len(labels)) > len(of_class[OTHER]) / BLOCK)
        flightlike = others & (rng.random(len(labels)) < FLIGHTLIKE_SHARE * self.uses_mfcc)
        rows[faint | flightlike] = rng.choice(workers, np.count_nonzero(faint | flightlike))
        steps[flightlike] = rng.uniform(-STEPS_PER_OCTAVE, 8, flightlike.sum())
        values = self._detuned(rows, steps)
        faint &= ~flightlike
        values[faint] *= rng.uniform(0, FAINTEST, (faint.sum(), 1))

        if self.uses_mfcc:
            missed = (labels < OTHER) & (rng.random(len(labels)) < MISSED_SHARE)
            values[missed] *= rng.uniform(0, FAINTEST, (missed.sum(), 1))

        overlapped = np.flatnonzero(~others & (rng.random(len(labels)) < OVERLAPPED_SHARE))
        behind = rng.choice(np.concatenate([workers, of_class[OTHER]]), len(overlapped))
        values[overlapped] = np.maximum(values[overlapped], self._detuned(behind, 0))
        return values

    def _detuned(self, rows: Indices, steps: Floats | float) -> Floats:
        """Return the features as if all in those seconds had flown so many steps higher."""
        # With a zero on either side, a flight fades out as it leaves the profile.
        padded = np.pad(self._corpus.profiles[rows], ((0, 0), (0, 0), (1, 2)))
        places = np.clip(np.arange(PITCHES) - np.reshape(steps, (-1, 1, 1)) + 1, 0, PITCHES + 1)
        below = places.astype(np.intp)
        low, high = (np.take_along_axis(padded, at, axis=2) for at in (below, below + 1))
        moved = low + (places - below).astype(np.float32) * (high - low)
        return wingbeat_features(moved, self._corpus.recipe.wingbeat, self._worker_hz[rows])
