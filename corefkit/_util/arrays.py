"""Strings and other values as numbers, so that arrays of them can be compared at once."""

from collections.abc import Hashable, Iterable

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float32]
Flags = NDArray[np.bool_]


def numbered(items: Iterable[Hashable]) -> Ints:
    """Equal items get equal numbers, counted from 0 in order of first appearance."""
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(item, len(numbers)) for item in items], dtype=np.int64)
