"""Clusters that are known in advance, as in training: all of every span's candidates at once."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from corefkit._util.arrays import Flags, Ints
from corefkit.backends.ranker.inputs import relations
from corefkit.backends.ranker.inputs.relations import Facts


class Candidates(NamedTuple):
    """Each is (spans, candidates), newest state first."""

    states: Ints
    fixed_codes: Ints
    moving_codes: Ints
    real: Flags  # not padding


class KnownClusters:
    """A state is named by its newest span, and a cluster by its first. -1 owns a span in none."""

    def __init__(self, facts: Facts, owners: Ints) -> None:
        self.facts, self.owners = facts, owners
        self.members = np.tril((owners[:, None] == owners) & (owners >= 0))  # (states, spans)
        self.sizes = self.members.sum(axis=1)
        later = np.tril(self.members, -1)
        self._successors = np.where(later.any(axis=0), later.argmax(axis=0), len(owners))

    def candidates(self, limit: int, *, history: bool) -> Candidates:
        rows = np.arange(len(self.owners))[:, None]
        states = np.flatnonzero(self.owners >= 0)[::-1]
        open_to = states < rows  # (spans, states)
        if not history:
            open_to &= self._successors[states] >= rows
        order = np.argsort(~open_to, axis=1, kind="stable")[:, : min(limit, open_to.sum(1).max())]
        states = states[order]
        moving = (
            relations.size_codes(self.sizes)[states]
            + relations.recency_codes(np.arange(states.shape[1]))
            + relations.LATEST * (self._successors[states] >= rows)
            + np.take_along_axis(self._shared(), states, axis=1).astype(int)
        )
        fixed = relations.fixed_codes(self.facts[:, None], self.facts)[rows, states].astype(int)
        return Candidates(states, fixed, moving, np.take_along_axis(open_to, order, axis=1))

    def _shared(self) -> NDArray[np.uint8]:
        """What each span shares with any member of each state (spans, states)."""
        shared = relations.shared_keys(self.facts[:, None], self.facts)  # (states, spans) for now
        for state in np.flatnonzero(self._successors < len(self.owners)):
            shared[self._successors[state]] |= shared[state]
        return shared.T
