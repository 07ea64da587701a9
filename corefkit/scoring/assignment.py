"""The best one-to-one choice among the cells of a sparse table."""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

Ints = NDArray[np.int64]


def assign(rows: Ints, columns: Ints, weights: NDArray[np.float64]) -> Ints:
    """The cells of greatest total weight that share no row or column. Weights are positive.

    Cells compete only within a connected component, so no table is larger than one of those.
    """
    if not len(rows):
        return rows
    height = rows.max() + 1
    graph = coo_array((weights, (rows, height + columns)), shape=(height + columns.max() + 1,) * 2)
    component = connected_components(graph, directed=False)[1][rows]
    alone = np.bincount(component)[component] == 1
    contested = np.flatnonzero(~alone)
    contested = contested[np.argsort(component[contested], kind="stable")]
    chosen = [np.flatnonzero(alone)]
    for cells in np.split(contested, np.flatnonzero(np.diff(component[contested])) + 1):
        if len(cells):
            chosen.append(cells[_assign_densely(rows[cells], columns[cells], weights[cells])])
    return np.concatenate(chosen)


def _assign_densely(rows: Ints, columns: Ints, weights: NDArray[np.float64]) -> NDArray[np.bool_]:
    rows, columns = (np.unique(side, return_inverse=True)[1] for side in (rows, columns))
    table = np.zeros((rows.max() + 1, columns.max() + 1))
    table[rows, columns] = weights
    picked = np.zeros(table.shape, dtype=bool)
    picked[linear_sum_assignment(table, maximize=True)] = True
    return picked[rows, columns]
