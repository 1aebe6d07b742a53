"""The training pipeline as a scikit-learn classifier."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from hivetone.errors import InputError
from hivetone.training.corpus import Corpus
from hivetone.training.fit import fit


class BeeClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Selects features, trains the network and quantises it, as `train` does.

    X is a corpus from `extract`, or rows of one, and brings the recipe. y holds the classes' names
    or numbers. The fitted model is `model_`.
    """

    def __init__(self, alpha: float | None = None, features: int | None = None, seed: int = 0):
        self.alpha = alpha
        self.features = features
        self.seed = seed

    def fit(self, X: Corpus, y: ArrayLike | None = None) -> Self:
        corpus = _as_corpus(X)
        given = corpus.label_names if y is None else np.asarray(y)
        names = corpus.classes.names
        self.classes_ = np.arange(len(names)) if given.dtype.kind in "iu" else np.array(names)
        matches = given.reshape(-1, 1) == self.classes_
        if given.shape != (len(corpus),) or not matches.any(axis=1).all():
            raise InputError(
                f"y must give each of the {len(corpus):,} clips one of {', '.join(names)}, or its "
                "number from 0. Pass the corpus's label_names."
            )
        corpus = replace(
            corpus.relabelled(matches.argmax(axis=1)),
            recipe=corpus.recipe.selecting(self.alpha, self.features),
        )
        self.fit_ = fit(corpus, np.arange(len(corpus)), seed=self.seed)
        self.model_ = self.fit_.model
        self.feature_names_ = corpus.feature_names
        return self

    def predict(self, X: Corpus) -> NDArray[Any]:
        check_is_fitted(self)
        corpus = _as_corpus(X)
        if (corpus.front_end, corpus.feature_names) != (self.model_.front_end, self.feature_names_):
            raise InputError(
                "These features come from another recipe or other bands than those of training. "
                "Extract both sets with one recipe, from recordings of one sample rate."
            )
        return np.asarray(self.classes_[self.fit_.decide(corpus, np.arange(len(corpus))).labels])


def _as_corpus(given: object) -> Corpus:
    if not isinstance(given, Corpus):
        raise InputError(
            f"X is a {type(given).__name__}, and training mixes the clips' sound, which an array "
            "of features lacks. Pass the corpus that hivetone.extract returns."
        )
    return given
