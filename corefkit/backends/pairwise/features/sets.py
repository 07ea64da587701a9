"""Many small sets of words, compared in pairs without a loop."""

from collections.abc import Hashable, Iterable
from itertools import chain

import numpy as np
from scipy.sparse import csr_array

from corefkit._util.arrays import Floats, Ints, numbered


class Sets:
    def __init__(self, sets: Iterable[Iterable[Hashable]]) -> None:
        members = [dict.fromkeys(each) for each in sets]
        self._sizes = np.array(list(map(len, members)), dtype=np.int64)
        rows, items = np.repeat(np.arange(len(members)), self._sizes), numbered(chain(*members))
        shape = (len(members), len(items))
        self._table = csr_array((np.ones(len(rows), dtype=np.int8), (rows, items)), shape=shape)
        # Most pairs share nothing, and a bit for each member shows that at once.
        self._bits = np.zeros(len(members), dtype=np.uint64)
        np.bitwise_or.at(self._bits, rows, np.uint64(1) << (items % 64).astype(np.uint64))

    def rates(self, first: Ints, second: Ints) -> tuple[Floats, Floats]:
        """Measure what each two sets share, as a part of the smaller and of their union."""
        of_smaller, of_union = np.zeros((2, len(first)), dtype=np.float32)
        rows = np.flatnonzero(self._bits[first] & self._bits[second])
        first, second = first[rows], second[rows]
        shared = np.diff(self._table[first].multiply(self._table[second]).indptr)
        of_smaller[rows] = shared / np.minimum(self._sizes[first], self._sizes[second])
        of_union[rows] = shared / (self._sizes[first] + self._sizes[second] - shared)
        return of_smaller, of_union
