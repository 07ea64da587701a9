"""The interface of a pair classifier, and the explanations that all of them share."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from corefkit._util.arrays import Flags, Floats
from corefkit.backends.pairwise.features.columns import Kind
from corefkit.backends.pairwise.options import PairOptions
from corefkit.document import Reason

Options = TypeVar("Options", bound=PairOptions)
Arrays = dict[str, NDArray[Any]]

_REASONS = 5


class Examples(NamedTuple):
    features: Floats  # (pairs, features)
    corefer: Flags
    weights: Floats


class Classifier(ABC, Generic[Options]):
    arrays: Arrays  # what it has learned

    def __init__(self, options: Options, kinds: Sequence[Kind]) -> None:
        self.options, self.kinds = options, kinds

    @abstractmethod
    def fit(self, examples: Examples, seed: int) -> None: ...

    @abstractmethod
    def scores(self, features: Floats) -> Floats:
        """Score each pair. Above 0 is the classifier's own yes."""

    def reasons(self, pair: Floats, typical: Floats, names: Sequence[str]) -> tuple[Reason, ...]:
        """Weigh each feature by what the score loses when it takes the `typical` pairs' values."""
        swapped = np.eye(len(names), dtype=bool)[:, None]  # (features, 1, features)
        variants = np.where(swapped, typical, pair).reshape(-1, len(names))
        own, *others = self.scores(np.vstack([pair, variants]))
        weights = (own - np.reshape(others, (len(names), -1))).mean(axis=1)
        return tuple(
            Reason(names[n], self.kinds[n].show(float(pair[n])), float(f"{weights[n]:.3g}"))
            for n in np.argsort(-np.abs(weights), kind="stable")[:_REASONS]
            if weights[n]
        )

    def save(self, folder: Path) -> Arrays:
        """Return the arrays to keep, and write anything else."""
        return self.arrays

    def load(self, folder: Path, arrays: Arrays) -> None:
        self.arrays = arrays
