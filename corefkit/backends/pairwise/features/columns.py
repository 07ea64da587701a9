"""A feature's values for many pairs, with what kind of thing they are."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from corefkit._util.arrays import Floats, Ints


class Kind(NamedTuple):
    # A word is a category with too many values for any classifier but trees.
    scale: Literal["flag", "rate", "count", "odds", "category", "word"]
    labels: Sequence[str] = ()  # of a category's or a word's codes

    def show(self, value: float) -> str:
        if self.labels:
            return self.labels[int(value)]
        return ("yes" if value else "no") if self.scale == "flag" else f"{round(value, 2):g}"


FLAG, RATE, COUNT, ODDS = Kind("flag"), Kind("rate"), Kind("count"), Kind("odds")


class Column(NamedTuple):
    values: NDArray[Any]
    kind: Kind


Columns = dict[str, Column]


def of_both(columns: Mapping[str, Column], m1: Ints, m2: Ints) -> Columns:
    """Turn each column of mentions into two columns of pairs: `m1_NAME` and `m2_NAME`."""
    return {
        f"{side}_{name}": Column(values[rows], kind)
        for side, rows in (("m1", m1), ("m2", m2))
        for name, (values, kind) in columns.items()
    }


def matrix(columns: Mapping[str, Column], names: Sequence[str]) -> Floats:
    """Stack the named columns as an array (pairs, features)."""
    return np.array([columns[name].values for name in names], dtype=np.float32).T


def scaled(features: Floats, kinds: Sequence[Kind]) -> Floats:
    """Bring features to about one size (pairs, columns): categories one-hot, counts logged."""
    rows = []
    for values, kind in zip(features.T, kinds, strict=True):
        if kind.scale == "category":
            rows += [values == code for code in range(len(kind.labels))]
        elif kind.scale == "count":
            rows.append(np.log1p(values) / 2)
        elif kind.scale == "odds":
            rows.append(values / 2)
        elif kind.scale != "word":
            rows.append(2 * values)  # as heavy as the columns of a category together
    return np.array(rows, dtype=np.float32).T
