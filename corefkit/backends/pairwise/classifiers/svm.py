"""Support vector machines: linear in the features, or in a pair's likeness to some landmarks."""

import numpy as np
from numpy.typing import ArrayLike

from corefkit._util.arrays import Floats
from corefkit.backends.pairwise.classifiers.base import Classifier, Examples, Options
from corefkit.backends.pairwise.features.columns import scaled
from corefkit.backends.pairwise.options import OneClassOptions, SvmOptions

_ROWS_AT_ONCE = 2000  # whose likenesses stay in the processor's cache
_LEAST_VARIANCE = 0.02


class _Machine(Classifier[Options]):
    def scores(self, features: Floats) -> Floats:
        arrays = self.arrays
        points = scaled(features, self.kinds) * arrays.get("stretch", np.float32(1))
        landmarks, weights, gamma = arrays["landmarks"], arrays["weights"], arrays["gamma"]
        if not len(landmarks):
            return np.asarray(points @ weights + arrays["bias"])
        scores, squares = np.empty(len(points), np.float32), gamma * (landmarks**2).sum(axis=1)
        doubled = 2 * gamma * landmarks.T
        for start in range(0, len(points), _ROWS_AT_ONCE):
            part = points[start : start + _ROWS_AT_ONCE]
            exponents = part @ doubled
            exponents -= squares
            exponents -= gamma * (part**2).sum(axis=1, keepdims=True)
            scores[start : start + _ROWS_AT_ONCE] = np.exp(exponents, out=exponents) @ weights
        return np.asarray(scores + arrays["bias"])

    def _keep(self, **parts: ArrayLike) -> None:
        self.arrays = {name: np.ascontiguousarray(part, np.float32) for name, part in parts.items()}


class Svm(_Machine[SvmOptions]):
    def fit(self, examples: Examples, seed: int) -> None:
        from sklearn.kernel_approximation import Nystroem
        from sklearn.svm import LinearSVC

        options, points = self.options, scaled(examples.features, self.kinds).astype(float)
        svm = LinearSVC(C=options.cost, dual=False, tol=1e-3)
        if options.kernel == "linear":
            svm.fit(points, examples.corefer, examples.weights)
            self._keep(landmarks=points[:0], gamma=0, weights=svm.coef_[0], bias=svm.intercept_)
            return
        gamma = options.gamma / _spread(points)
        kernel = Nystroem(
            gamma=gamma, n_components=min(options.components, len(points)), random_state=seed
        )
        svm.fit(kernel.fit_transform(points), examples.corefer, examples.weights)
        weights = kernel.normalization_.T @ svm.coef_[0]
        self._keep(landmarks=kernel.components_, gamma=gamma, weights=weights, bias=svm.intercept_)


class OneClassSvm(_Machine[OneClassOptions]):
    """Learns where the pairs that corefer lie, and never sees one that does not."""

    def fit(self, examples: Examples, seed: int) -> None:
        from sklearn.svm import OneClassSVM

        options, positives = self.options, examples.features[examples.corefer]
        # The support vectors are about `nu` of the pairs, and each one slows prediction.
        drawn = np.random.default_rng(seed).permutation(positives)[
            : int(options.components / options.nu)
        ]
        points = scaled(drawn, self.kinds).astype(float)
        # With no negatives to say what matters, that is what coreferent pairs have in common.
        stretch = (points.var(axis=0) + _LEAST_VARIANCE) ** (-0.5 if options.standardise else 0)
        points *= stretch
        gamma = options.gamma / _spread(points)
        svm = OneClassSVM(gamma=gamma, nu=options.nu).fit(points)
        total = svm.dual_coef_.sum()
        weights, bias = svm.dual_coef_[0] / total, svm.intercept_ / total
        self._keep(
            landmarks=svm.support_vectors_, stretch=stretch, gamma=gamma, weights=weights, bias=bias
        )


def _spread(points: Floats) -> float:
    """The mean squared distance between two points."""
    return 2 * float(points.var(axis=0).sum()) or 1.0
