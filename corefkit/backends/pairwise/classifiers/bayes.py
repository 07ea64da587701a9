"""Naive Bayes, with every number sorted into a few bins."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from corefkit._util.arrays import Floats, Ints
from corefkit.backends.pairwise.classifiers.base import Classifier, Examples
from corefkit.backends.pairwise.features.columns import Kind
from corefkit.backends.pairwise.options import BayesOptions

_BINS = 16


class NaiveBayes(Classifier[BayesOptions]):
    def fit(self, examples: Examples, seed: int) -> None:
        from sklearn.naive_bayes import CategoricalNB

        sizes = [len(kind.labels) or _BINS for kind in self.kinds]
        learner = CategoricalNB(alpha=self.options.smoothing, min_categories=sizes)
        learner.fit(self._codes(examples.features), examples.corefer, examples.weights)
        no, yes = np.concatenate(learner.feature_log_prob_, axis=1)
        self.arrays = {
            "evidence": (yes - no).astype(np.float32),
            "starts": np.cumsum([0, *sizes[:-1]]),
            "prior": np.diff(learner.class_log_prior_).astype(np.float32),
        }

    def scores(self, features: Floats) -> Floats:
        evidence = self.arrays["evidence"][self._codes(features) + self.arrays["starts"]]
        return np.asarray(evidence.sum(axis=1) + self.arrays["prior"])

    def _codes(self, features: Floats) -> Ints:
        return np.array(list(map(_binned, features.T, self.kinds)), dtype=np.int64).T


def _binned(values: Floats, kind: Kind) -> Floats:
    if kind.labels or kind.scale == "flag":
        return values
    if kind.scale == "count":
        bins: NDArray[Any] = np.log2(values + 1) * 1.5
    else:
        bins = np.ceil(values * 5) if kind.scale == "rate" else values + _BINS / 2
    return np.asarray(bins.clip(0, _BINS - 1))
