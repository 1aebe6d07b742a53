"""The MFCC of the recorded clips as they might sound at other places, and of other sounds."""

import numpy as np
from numpy.typing import NDArray

from hivetone.audio.splits import Indices
from hivetone.model.classes import DRONE, OTHER, WORKER
from hivetone.model.frontend import Extractor, floored_db
from hivetone.training.corpus import Corpus
from hivetone.training.sounds import Power, Sounds, at_level, from_db

BLOCK = 128
"""Examples of one class made at a time, few enough to stay in the processor's cache."""

SNR_DB = (6.0, 32.0)
HUM_SNR_DB = (8.0, 25.0)
COLOURING_DB = 6.0
STRETCH = 0.25

SPLICED_SHARE = 0.7
BACKGROUND_SHARE = 0.06
PASSING_SHARE = 0.03
HUM_SHARE = 0.03
RECORDED_SHARE = 0.25
NOISY_SHARE = 0.55
DISGUISED_SHARE = 0.15

_SMOOTH_COEFFICIENTS = 6


def _loudest_frame(clips: Power) -> Indices:
    return np.asarray(clips.sum(axis=2).argmax(axis=1)[:, None])


class Augmenter:
    def __init__(self, corpus: Corpus, rng: np.random.Generator) -> None:
        self._corpus = corpus
        self._rng = rng
        self._sounds = Sounds(corpus.front_end, rng)
        self._extractor = Extractor(corpus.front_end, corpus.recipe.offered)
        smooth = corpus.front_end.dct_rows()[:_SMOOTH_COEFFICIENTS].astype(np.float32)
        self._smoothing = smooth.T @ smooth
        self._frames = np.arange(corpus.front_end.frames)

    def mfcc(self, of_class: list[Indices], own: list[int], blocks: int) -> NDArray[np.float32]:
        """Return `blocks` times a block of workers, drones and each of `own`, and two of others.

        `of_class` has the rows of each class.
        """
        workers, drones, others = of_class[WORKER], of_class[DRONE], of_class[OTHER]
        flights = np.concatenate([workers, drones, *(of_class[label] for label in own)])
        offered = len(self._corpus.recipe.offered)
        features = np.empty((blocks, 4 + len(own), BLOCK, offered), np.float32)
        for block in features:
            noises = self._others(others), self._others(others)
            made = (
                self._outdoors(self._with_backgrounds(self._spliced(workers)), workers, noises[0]),
                self._outdoors(self._spliced(drones), workers, noises[1]),
                *(self._outdoors(self._spliced(of_class[n]), workers, noises[0]) for n in own),
                *(self._disguised(noise, flights) for noise in noises),
            )
            for part, power in zip(block, made, strict=True):
                power *= self._sounds.colouring(BLOCK, COLOURING_DB)
                part[:] = self._extractor.pool(floored_db(power))
            block[-1, 0] = 0  # Digital silence.
        return features.reshape(-1, offered)

    def _some(self, share: float) -> Indices:
        return self._rng.choice(BLOCK, max(1, round(BLOCK * share)), replace=False)

    def _recorded(self, rows: Indices, count: int) -> Power:
        return at_level(from_db(self._corpus.log_mel(self._rng.choice(rows, count))))

    def _others(self, rows: Indices) -> Power:
        # A few recorded seconds must not crowd out the variety of the synthetic ones.
        count = min(round(BLOCK * RECORDED_SHARE), (len(rows) + 7) // 8)
        scenes = self._sounds.scenes(BLOCK - count)
        if not count:
            return scenes
        recorded = self._sounds.varied(self._recorded(rows, count), STRETCH)
        return self._rng.permutation(np.concatenate([scenes, recorded]))

    def _spliced(self, rows: Indices) -> Power:
        """Return clips of which most begin as one recorded second and end as another.

        Each keeps the part with its loudest frame, or the hum around a short pass would be taught
        as that bee.
        """
        clips, some = self._recorded(rows, BLOCK), self._some(SPLICED_SHARE)
        cut = self._rng.uniform(1 / 6, 5 / 6, (len(some), 1)) * len(self._frames)
        kept = (self._frames < cut) == (_loudest_frame(clips[some]) < cut)
        clips[some] = np.where(kept[:, :, None], clips[some], self._recorded(rows, len(some)))
        return clips

    def _with_backgrounds(self, workers: Power) -> Power:
        """Reduce some clips to their quietest frames: what lies between flights is no drone."""
        some = self._some(BACKGROUND_SHARE)
        by_loudness = workers[some].sum(axis=2).argsort(axis=1)
        quiet = self._rng.integers(len(self._frames) // 2, size=by_loudness.shape)
        frames = np.take_along_axis(by_loudness, quiet, axis=1)
        workers[some] = at_level(workers[some[:, None], frames])
        return workers

    def _outdoors(self, bees: Power, workers: Indices, noises: Power) -> Power:
        """Cut some flights to a short pass, and put the colony's hum or a noise behind them."""
        rng, mix = self._rng, self._sounds.mix
        some = self._some(PASSING_SHARE + HUM_SHARE)
        passing = some[: round(BLOCK * PASSING_SHARE)]
        width = rng.uniform(0.02, 0.08, (len(passing), 1)) * len(self._frames)
        fade_db = np.minimum(((self._frames - _loudest_frame(bees[passing])) / width) ** 2, 60)
        bees[passing] *= from_db(-fade_db)[:, :, None]
        hum = self._recorded(workers, 3 * len(some)).reshape(3, len(some), *bees.shape[1:])
        hum = at_level(hum.sum(axis=0), -rng.uniform(*HUM_SNR_DB, len(some)))
        bees[some] = mix(at_level(bees[some]), hum)
        some = self._some(NOISY_SHARE)
        bees[some] = mix(bees[some], at_level(noises[some], -rng.uniform(*SNR_DB, len(some))))
        return bees

    def _disguised(self, noises: Power, bees: Indices) -> Power:
        """Give some noises the broad spectrum of a flight, so that it is no sign of a bee."""
        some = self._some(DISGUISED_SHARE)
        wanted = self._corpus.log_mel(self._rng.choice(bees, len(some))).mean(axis=1)
        gains_db = (wanted - floored_db(noises[some]).mean(axis=1)) @ self._smoothing
        noises[some] *= from_db(gains_db - gains_db.mean(axis=1, keepdims=True))[:, None]
        return noises
