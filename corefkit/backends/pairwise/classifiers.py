"""The SVM. scikit-learn fits it; what is kept is plain arrays, which any later version can load."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from corefkit.backends.pairwise.options import SvmOptions

Floats = NDArray[np.float32]

_GAMMA = 0.05


class Svm(NamedTuple):
    """Linear in the features or, if there are landmarks, in a pair's likeness to each of them."""

    landmarks: Floats  # (landmarks, columns)
    gamma: Floats  # (1,)
    weights: Floats
    bias: Floats  # (1,)

    @classmethod
    def fit(
        cls, matrix: Floats, labels: NDArray[np.bool_], options: SvmOptions, seed: int
    ) -> "Svm":
        from sklearn.kernel_approximation import Nystroem
        from sklearn.svm import LinearSVC

        svm = LinearSVC(C=options.cost, dual=False, tol=1e-3)
        if options.kernel == "linear":
            landmarks, weights = matrix[:0], svm.fit(matrix, labels).coef_[0]
        else:
            count = min(options.components, len(matrix))
            kernel = Nystroem(gamma=_GAMMA, n_components=count, random_state=seed)
            svm.fit(kernel.fit_transform(matrix.astype(float)), labels)
            landmarks, weights = kernel.components_, kernel.normalization_.T @ svm.coef_[0]
        parts = (landmarks, [_GAMMA], weights, svm.intercept_)
        return cls(*(np.ascontiguousarray(part, dtype=np.float32) for part in parts))

    def scores(self, matrix: Floats) -> Floats:
        """Above 0 is the SVM's own yes."""
        if len(self.landmarks):
            squares = (matrix**2).sum(axis=1)[:, None] + (self.landmarks**2).sum(axis=1)
            matrix = np.exp(self.gamma * (2 * matrix @ self.landmarks.T - squares))
        return matrix @ self.weights + self.bias
