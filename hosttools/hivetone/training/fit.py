"""From some clips of a corpus to a quantised model. Nothing here sees any other clip."""

from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

from hivetone.audio.splits import Indices, hold_out
from hivetone.errors import InputError
from hivetone.model.classes import DRONE, OTHER, WORKER
from hivetone.model.file import Model
from hivetone.model.frontend import Floats
from hivetone.model.network import MAX_SCALE, Decisions, Network
from hivetone.progress import QUIET, Progress
from hivetone.training.augmentation import Augmenter
from hivetone.training.autoencoder import Autoencoder, LearningSchedule
from hivetone.training.corpus import Corpus
from hivetone.training.operating_point import (
    TradeOff,
    error_threshold,
    trade_off,
    with_operating_point,
)
from hivetone.training.selection import LEAST_SPREAD_DB, Mask, Selection, lasso_path, select

DRONE_AGAINST_WORKER = "drone against worker"
BEE_AGAINST_OTHER = "bee against other"

FEWEST_CLIPS = 5

_VALIDATION_SHARE = 0.2
_BLOCKS = 140
_ROUNDS = ((400, 1.5e-2), (1200, 1.2e-2))
"""Steps and peak learning rate, before and after the validation recordings join."""
_DECAY = 0.6
_JITTER = {"mean": 0.2, "max": 0.8}
"""Noise on the scaled features. A maximum gets more, because a single frame decides it."""
_OTHER_LEAD = 1.5
_LEAD_WITH_RECORDED_OTHER = 4.0
"""A user who recorded noise has a noisy site, so the model is made stricter there."""
_CLIPS_FOR_FULL_EFFORT = 600
_LEAST_EFFORT = 0.2
_LASSO_EXAMPLES = 10_000


@dataclass(frozen=True)
class Fit:
    model: Model
    selection: Selection
    tradeoff: TradeOff | None
    autoencoder: Autoencoder

    @property
    def mask(self) -> Mask:
        """Which of the recipe's offered features the model uses."""
        return self.selection.mask

    def decide(self, corpus: Corpus, rows: Indices) -> Decisions:
        return self.model.network.decide(corpus.features[rows][:, self.mask])

    def unquantised_labels(self, corpus: Corpus, rows: Indices) -> Indices:
        errors, scores = self.autoencoder.unquantised(corpus.features[rows][:, self.mask])
        if self.tradeoff:
            scores[:, DRONE] -= self.tradeoff.margins[self.tradeoff.chosen]
        return self.model.network.labels_for(errors, scores)


def fit(
    corpus: Corpus,
    rows: Indices,
    *,
    seed: int = 0,
    mask: Mask | None = None,
    progress: Progress = QUIET,
) -> Fit:
    """Train on the clips at `rows`. Without a `mask`, the LASSO chooses the features."""
    rng = np.random.default_rng(seed)
    rows = rows[~corpus.muted[rows]]
    needed = (WORKER,) if mask is not None and not corpus.recipe.head else (WORKER, DRONE)
    for label in needed:
        if (count := np.count_nonzero(corpus.labels[rows] == label)) < FEWEST_CLIPS:
            raise InputError(
                f"Only {count} seconds of {corpus.classes.names[label]} sound are left to learn "
                f"from, without silence and what is held out, and at least {FEWEST_CLIPS} are "
                "needed. Add recordings: a model to trust takes minutes of each bee."
            )
    with threadpool_limits(1):
        progress.advance("Selecting features")
        if mask is not None:
            given: Selection | None = Selection(mask, {}, {})
        else:
            bees = rows[corpus.labels[rows] < OTHER]
            recorded = corpus.features[bees], corpus.labels[bees] == DRONE
            path = lasso_path(*recorded)
            if not (path.kept[path.best()] or corpus.recipe.alpha or corpus.recipe.features):
                raise InputError(
                    "The LASSO kept no feature: nothing in the training audio tells the drones "
                    "from the workers. Check that the labels are right, and that the recordings "
                    "are not silent or copies of each other."
                )
            given = (
                None if corpus.recipe.head else _selected(corpus, {DRONE_AGAINST_WORKER: recorded})
            )
        if given and not corpus.recipe.head:
            return _fit_on_workers(corpus, rows, given, rng, progress)
        return _fit_with_head(corpus, rows, given, rng, progress)


def _selected(corpus: Corpus, problems: dict[str, tuple[Floats, Mask]]) -> Selection:
    selection = select(corpus.recipe, problems)
    if not selection.mask.any():
        raise InputError("The LASSO kept no feature. Give a smaller alpha, or allow more features.")
    return selection


def _model(corpus: Corpus, mask: Mask, network: Network) -> Model:
    features = tuple(corpus.recipe.offered[index] for index in np.flatnonzero(mask))
    return Model(
        recipe=corpus.recipe.name, front_end=corpus.front_end, features=features, network=network
    )


def _scales(spread: Floats) -> Floats:
    return np.where(spread > LEAST_SPREAD_DB, 1 / np.maximum(spread, 1 / MAX_SCALE), 0)


def _fit_on_workers(
    corpus: Corpus,
    rows: Indices,
    selection: Selection,
    rng: np.random.Generator,
    progress: Progress,
) -> Fit:
    mask = selection.mask
    workers = corpus.features[rows[corpus.labels[rows] == WORKER]][:, mask]
    autoencoder = Autoencoder(
        corpus.recipe, workers.min(axis=0), _scales(np.ptp(workers, axis=0)), rng
    )
    schedule = LearningSchedule(int(np.clip(2 * len(workers), 300, 3000)), 64, 5e-3)
    autoencoder.learn(
        workers,
        np.full(len(workers), WORKER),
        schedule,
        lambda step: progress.advance("Training", step, schedule.steps),
    )
    network = autoencoder.quantised()
    errors = network.decide(workers).errors
    network = with_operating_point(network, errors.mean() + errors.std())
    return Fit(_model(corpus, mask, network), selection, None, autoencoder)


def _fit_with_head(
    corpus: Corpus,
    rows: Indices,
    selection: Selection | None,
    rng: np.random.Generator,
    progress: Progress,
) -> Fit:
    """Learn without the validation audio, choose the operating point on it, then learn it too."""
    effort = float(np.clip(len(rows) / _CLIPS_FOR_FULL_EFFORT, _LEAST_EFFORT, 1))
    learning, validation = _set_aside_validation(corpus, rows, rng)
    progress.advance("Mixing the recordings with noise")
    augmenter = Augmenter(corpus, rng)
    examples = augmenter.examples(learning, round(_BLOCKS * effort * (1 - _VALIDATION_SHARE)))
    checks = augmenter.examples(validation, round(_BLOCKS * effort * _VALIDATION_SHARE))
    jitter = np.array([_JITTER[feature.pooling] for feature in corpus.recipe.offered])
    if selection is None:
        # The LASSO sees the same noise as the network, so it skips features that the noise hides.
        sample: Floats = examples.features[:_LASSO_EXAMPLES]
        sample = sample + rng.normal(0, jitter * sample.std(axis=0), sample.shape)
        selection = _selected(corpus, _problems(sample, examples.labels[:_LASSO_EXAMPLES], corpus))

    mask = selection.mask
    features = examples.features[:, mask]
    autoencoder = Autoencoder(
        corpus.recipe, features.mean(axis=0), _scales(features.std(axis=0)), rng, corpus.classes
    )
    lead = _LEAD_WITH_RECORDED_OTHER if OTHER in corpus.labels[rows] else _OTHER_LEAD
    first, second = (
        LearningSchedule(round(steps * effort), 512, rate, _DECAY, jitter[mask], lead)
        for steps, rate in _ROUNDS
    )
    total = first.steps + second.steps
    autoencoder.learn(
        features, examples.labels, first, lambda step: progress.advance("Training", step, total)
    )
    decisions = autoencoder.quantised().decide(checks.features[:, mask].astype(np.float64))
    threshold = error_threshold(decisions, checks.labels)
    tradeoff = trade_off(decisions, checks.labels, threshold)
    autoencoder.learn(
        np.concatenate([features, checks.features[:, mask]]),
        np.concatenate([examples.labels, checks.labels]),
        second,
        lambda step: progress.advance("Training", first.steps + step, total),
    )
    margin = tradeoff.margins[tradeoff.chosen]
    network = with_operating_point(autoencoder.quantised(), threshold, margin)
    return Fit(_model(corpus, mask, network), selection, tradeoff, autoencoder)


def _problems(features: Floats, labels: Indices, corpus: Corpus) -> dict[str, tuple[Floats, Mask]]:
    """Return what the features must tell apart, each with its examples and their positives."""
    bees, flights = labels < OTHER, labels != OTHER
    problems = {
        DRONE_AGAINST_WORKER: (features[bees], labels[bees] == DRONE),
        BEE_AGAINST_OTHER: (features, flights),
    }
    for label in np.unique(labels[labels > OTHER]):
        problems[f"{corpus.classes.names[label]} against the rest"] = features, labels == label
    return problems


def _set_aside_validation(
    corpus: Corpus, rows: Indices, rng: np.random.Generator
) -> tuple[Indices, Indices]:
    """Set whole recordings aside or, where a bee has only one, the end of each class."""
    try:
        split = hold_out(
            corpus.origins[rows], share=_VALIDATION_SHARE, seed=int(rng.integers(1 << 31))
        )
    except InputError:
        late = np.zeros(len(rows), bool)
        for label in range(len(corpus.classes)):
            own = np.flatnonzero(corpus.labels[rows] == label)
            late[own[len(own) * 4 // 5 :]] = True
        return rows[~late], rows[late]
    return rows[split.train], rows[split.test]
