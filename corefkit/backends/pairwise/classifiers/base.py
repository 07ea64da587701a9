"""What every pair classifier is."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

from numpy.typing import NDArray

from corefkit._util.arrays import Flags, Floats
from corefkit.backends.pairwise.features.columns import Kind
from corefkit.backends.pairwise.options import PairOptions

Options = TypeVar("Options", bound=PairOptions)
Arrays = dict[str, NDArray[Any]]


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
        """One for each pair. Above 0 is the classifier's own yes."""

    def save(self, folder: Path) -> Arrays:
        """Return the arrays to keep, and write anything else."""
        return self.arrays

    def load(self, folder: Path, arrays: Mapping[str, NDArray[Any]]) -> None:
        self.arrays = dict(arrays)
