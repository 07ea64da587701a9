"""The best one-to-one choice among the cells of a sparse table."""

import numpy as np
from numpy.typing import NDArray

from corefkit._util.arrays import Ints

Floats = NDArray[np.float64]

_CELLS_AT_ONCE = 2000


def assign(rows: Ints, columns: Ints, weights: Floats) -> Ints:
    """The cells of greatest total weight that share no row or column. Weights are positive.

    Most cells are settled by looking at their own row and column. The rest compete only within a
    connected component, so time and memory follow the cells and not the table.
    """
    chosen, cells = [], np.arange(len(rows))
    while len(cells) and len(sure := cells[_dominant(rows[cells], columns[cells], weights[cells])]):
        chosen.append(sure)
        before = len(cells)
        cells = cells[~np.isin(rows[cells], rows[sure]) & ~np.isin(columns[cells], columns[sure])]
        if len(cells) > 0.9 * before:  # a long chain would be settled a link at a time
            break
    for part in _components(rows[cells], columns[cells]) if len(cells) else ():
        batch = cells[part]
        chosen.append(batch[_solve(rows[batch], columns[batch], weights[batch])])
    return np.concatenate(chosen) if chosen else cells


def _dominant(rows: Ints, columns: Ints, weights: Floats) -> NDArray[np.bool_]:
    """The cells that are worth at least their best rivals in row and column together."""
    (first_in_row, row_rival), (first_in_column, column_rival) = (
        _standing(line, weights) for line in (rows, columns)
    )
    return first_in_row & first_in_column & (weights >= row_rival + column_rival)


def _standing(lines: Ints, weights: Floats) -> tuple[NDArray[np.bool_], Floats]:
    """Whether each cell comes first by weight in its line, and the weight of the next."""
    order = np.lexsort((-weights, lines))
    follows = lines[order][1:] == lines[order][:-1]
    first, rival = np.empty(len(lines), dtype=bool), np.empty(len(lines))
    first[order] = np.append(True, ~follows)
    rival[order] = np.append(np.where(follows, weights[order][1:], 0), 0)
    return first, rival


def _components(rows: Ints, columns: Ints) -> list[Ints]:
    """The cells by connected component. Small ones go together, since each call has its cost."""
    # SciPy takes longer to import than most files take to score, so that waits until it is needed.
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    height = rows.max() + 1
    size = height + columns.max() + 1
    graph = coo_array((np.ones(len(rows)), (rows, height + columns)), shape=(size, size))
    component = connected_components(graph, directed=False)[1][rows]
    batch = (np.cumsum(np.bincount(component)) // _CELLS_AT_ONCE)[component]
    return [np.flatnonzero(batch == number) for number in np.unique(batch)]


def _solve(rows: Ints, columns: Ints, weights: Floats) -> NDArray[np.bool_]:
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    rows, columns = (np.unique(side, return_inverse=True)[1] for side in (rows, columns))
    # Every row must be matched, so each gets a spare column that is worth nothing. A cost of 0
    # would be taken for an absent cell.
    every_row, ceiling = np.arange(rows.max() + 1), weights.max() + 1
    costs = np.append(ceiling - weights, np.full(len(every_row), ceiling))
    places = np.append(rows, every_row), np.append(columns, columns.max() + 1 + every_row)
    graph = csr_array((costs, tuple(side.astype(np.int32) for side in places)))
    return np.asarray(min_weight_full_bipartite_matching(graph)[1][rows] == columns)
