"""From some clips of a corpus to a quantised model. Nothing here sees any other clip."""

from dataclasses import dataclass
from itertools import compress

import numpy as np
from threadpoolctl import threadpool_limits

from hivetone.audio.splits import Indices, hold_out
from hivetone.errors import InputError
from hivetone.model.classes import DRONE, OTHER, WORKER
from hivetone.model.file import Model
from hivetone.model.frontend import Floats
from hivetone.model.network import MAX_SCALE, Decisions, Network
from hivetone.model.pitch import USUAL_WORKER_HZ
from hivetone.model.wingbeat import wingbeat_network
from hivetone.progress import QUIET, Progress
from hivetone.training.autoencoder import Autoencoder, LearningSchedule
from hivetone.training.corpus import Corpus
from hivetone.training.examples import ExampleMaker
from hivetone.training.operating_point import (
    FALSE_DRONES,
    TradeOff,
    capping_margin,
    error_threshold,
    trade_off,
    with_operating_point,
)
from hivetone.training.recipes import Recipe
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
_WINGBEAT_JITTER = 0.4
_LEAST_WINGBEAT_SPREAD = 0.15
"""A pitch at which little flew in training must not be magnified into a signal."""
_EFFORT_WITHOUT_MFCC = 0.5
_DRONES_AT_A_HIVE = 0.25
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
    autoencoder: Autoencoder
    tradeoff: TradeOff | None = None
    """On validation examples, where those helped to choose the margin."""
    margin: float = 0.0
    """The lead that the drone's score needs."""

    @property
    def mask(self) -> Mask:
        """Which of the recipe's offered features the model uses."""
        return self.selection.mask

    def decide(self, corpus: Corpus, rows: Indices) -> Decisions:
        return self.model.network.decide(corpus.inputs_of(self.model, rows))

    def unquantised_labels(self, corpus: Corpus, rows: Indices) -> Indices:
        errors, scores = self.autoencoder.unquantised(corpus.inputs_of(self.model, rows))
        if self.margin:
            scores[:, DRONE] -= self.margin
        return self.model.network.labels_for(errors, scores)


def fit(
    corpus: Corpus,
    rows: Indices,
    *,
    seed: int = 0,
    mask: Mask | None = None,
    control: Indices | None = None,
    false_drones: float = FALSE_DRONES,
    progress: Progress = QUIET,
) -> Fit:
    """Train on the clips at `rows`. Without a `mask`, the LASSO chooses the features.

    A model with a head calls at most the share `false_drones` of the `control` clips drone. Those
    are by default all that have another label.
    """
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
        hive_hz, pitches_hz = corpus.worker_pitches(rows)
        selection = None if mask is None else Selection(mask, {}, {})
        if selection is None:
            bees = rows[corpus.labels[rows] < OTHER]
            recorded = corpus.inputs(bees, pitches_hz), corpus.labels[bees] == DRONE
            _check_bees_differ(corpus, *recorded)
            if not corpus.recipe.head:
                selection = _selected(corpus, {DRONE_AGAINST_WORKER: recorded})
        if selection and not corpus.recipe.head:
            return _fit_on_workers(corpus, rows, selection, rng, progress)
        maker = ExampleMaker(corpus, rows, pitches_hz, rng)
        selection, autoencoder, threshold, tradeoff = _fit_with_head(
            corpus, rows, maker, selection, rng, progress
        )
        network = autoencoder.quantised()
        control = rows[corpus.labels[rows] != DRONE] if control is None else control
        heard = network.decide(corpus.inputs(control, pitches_hz)[:, selection.mask])
    # MFCC can be learned by heart, and then only validation shows how often they will be wrong.
    validated = tradeoff if maker.trust[DRONE].mfcc else None
    margin = validated.margin if validated else 0.0
    # Audio with many drones was picked by hand, so its other seconds give no rate for a hive.
    if not validated or np.mean(corpus.labels[rows] == DRONE) < _DRONES_AT_A_HIVE:
        margin = max(margin, capping_margin(heard, false_drones))
    network = with_operating_point(network, threshold, margin)
    model = _model(corpus, selection.mask, network, hive_hz)
    return Fit(model, selection, autoencoder, validated, margin)


def _check_bees_differ(corpus: Corpus, features: Floats, is_drone: Mask) -> None:
    if corpus.recipe.alpha or corpus.recipe.features:
        return
    path = lasso_path(features, is_drone)
    if not path.kept[path.best()]:
        raise InputError(
            "The LASSO kept no feature: nothing in the training audio tells the drones from the "
            "workers. Check that the labels are right, and that the recordings are not silent or "
            "copies of each other."
        )


def _selected(corpus: Corpus, problems: dict[str, tuple[Floats, Mask]]) -> Selection:
    selection = select(corpus.recipe, problems)
    if not selection.mask.any():
        raise InputError("The LASSO kept no feature. Give a smaller alpha, or allow more features.")
    return selection


def _model(corpus: Corpus, mask: Mask, network: Network, hive_hz: float = USUAL_WORKER_HZ) -> Model:
    uses_wingbeat = mask[len(corpus.recipe.offered) :].any()
    return Model(
        recipe=corpus.recipe.name,
        front_end=corpus.front_end,
        features=tuple(compress(corpus.recipe.inputs, mask)),
        network=network,
        wingbeat_id=wingbeat_network().id if uses_wingbeat else None,
        worker_hz=hive_hz if uses_wingbeat else USUAL_WORKER_HZ,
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
    workers = corpus.mfcc[rows[corpus.labels[rows] == WORKER]][:, selection.mask]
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
    return Fit(_model(corpus, selection.mask, network), selection, autoencoder)


def _fit_with_head(
    corpus: Corpus,
    rows: Indices,
    maker: ExampleMaker,
    selection: Selection | None,
    rng: np.random.Generator,
    progress: Progress,
) -> tuple[Selection, Autoencoder, float, TradeOff]:
    """Learn without the validation audio, find the threshold on it, then learn it too."""
    effort = float(np.clip(len(rows) / _CLIPS_FOR_FULL_EFFORT, _LEAST_EFFORT, 1))
    effort = effort if maker.uses_mfcc else _EFFORT_WITHOUT_MFCC
    learning, validation = _set_aside_validation(corpus, rows, rng)
    progress.advance("Mixing the recordings with noise")
    examples = maker.examples(learning, round(_BLOCKS * effort * (1 - _VALIDATION_SHARE)))
    checks = maker.examples(validation, round(_BLOCKS * effort * _VALIDATION_SHARE))
    recipe = corpus.recipe
    jitter = np.array(
        [_JITTER.get(each.pooling, _JITTER["max"]) for each in recipe.offered]
        + [_WINGBEAT_JITTER] * len(recipe.wingbeat)
    )
    spread = _spread(examples.features, recipe)
    if selection is None:
        # The LASSO sees the same noise as the network, so it skips features that the noise hides.
        sample, used = examples.features[:_LASSO_EXAMPLES].astype(np.float64), spread > 0
        noise = jitter * _spread(examples.features[:_LASSO_EXAMPLES], recipe)
        sample[:, used] += rng.normal(0, noise[used], (len(sample), used.sum()))
        selection = _selected(corpus, _problems(sample, examples.labels[:_LASSO_EXAMPLES], corpus))

    mask = selection.mask
    features = examples.features[:, mask]
    autoencoder = Autoencoder(
        recipe, features.mean(axis=0), _scales(spread[mask]), rng, corpus.classes
    )
    lead = _LEAD_WITH_RECORDED_OTHER if OTHER in corpus.labels[rows] else _OTHER_LEAD
    lead = lead if maker.uses_mfcc else 0.0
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
    return selection, autoencoder, threshold, tradeoff


def _spread(features: Floats, recipe: Recipe) -> Floats:
    spread: Floats = features.std(axis=0)
    wingbeat = spread[len(recipe.offered) :]
    wingbeat[wingbeat > 0] = np.maximum(wingbeat[wingbeat > 0], _LEAST_WINGBEAT_SPREAD)
    return spread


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
