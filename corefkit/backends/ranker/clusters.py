"""The clusters built so far, and what is known of a span and a cluster without any network.

A cluster has a *state* for each member: the cluster as it stood once that member had joined. So a
state is named by the index of its newest span, and a cluster by that of its first.
"""

import numpy as np
from numpy.typing import NDArray

from corefkit.backends.numbering import Ints
from corefkit.backends.ranker.spans import Spans

# The lower edge of every bucket but the first.
SIZE_BUCKETS = (2, 3, 4, 5, 8, 12, 20)
_STATE_DISTANCE_BUCKETS = (1, 2, 3, 4, 5, 8, 16, 32, 64, 128)
_SENTENCE_DISTANCE_BUCKETS = (1, 2, 3, 5, 8, 16)
_BUCKETS = (SIZE_BUCKETS, _STATE_DISTANCE_BUCKETS, _SENTENCE_DISTANCE_BUCKETS)
_FLAG_COUNT = 6
FEATURE_COUNT = sum(len(edges) + 1 for edges in _BUCKETS) + _FLAG_COUNT


class Clusters:
    """Spans are added in text order."""

    def __init__(self, spans: Spans) -> None:
        self.spans = spans
        self.members: dict[int, list[int]] = {}
        self.owners = np.full(len(spans), -1)  # each span's cluster
        self.sizes = np.zeros(len(spans), dtype=np.int64)  # of each state
        self._successors = np.full(len(spans), len(spans))  # the cluster's next state

    def add(self, span: int, cluster: int) -> None:
        members = self.members.setdefault(cluster, [])
        if members:
            self._successors[members[-1]] = span
        members.append(span)
        self.owners[span], self.sizes[span] = cluster, len(members)

    def candidates(
        self, rows: Ints, limit: int, *, history: bool
    ) -> tuple[Ints, NDArray[np.bool_]]:
        """The latest states before each span of `rows`, newest first, and which are not padding."""
        states = np.flatnonzero(self.owners >= 0)[::-1]
        open_to = states < rows[:, None]  # (rows, states)
        if not history:
            open_to &= self._successors[states] >= rows[:, None]
        order = np.argsort(~open_to, axis=1, kind="stable")[:, : min(limit, open_to.sum(1).max())]
        return states[order], np.take_along_axis(open_to, order, axis=1)

    def features(self, rows: Ints, states: Ints) -> NDArray[np.float32]:
        """Indicators (rows, candidates, FEATURE_COUNT) for each span and its candidate states."""
        spans, row = self.spans, rows[:, None]
        quantities = (
            self.sizes[states],
            np.arange(states.shape[1]),
            spans.sentences[row] - spans.sentences[states],
        )
        flags = (
            spans.speakers[row] == spans.speakers[states],
            spans.ends[row] <= spans.ends[states],  # nested in the newest member
            self._successors[states] >= row,  # the cluster's latest state
            spans.strings[row] == spans.strings[states],
            self._shared(spans.strings, rows, states),
            self._shared(spans.last_words, rows, states),
        )
        features = np.zeros((*states.shape, FEATURE_COUNT), dtype=np.float32)
        features[..., -_FLAG_COUNT:] = np.stack(flags, axis=-1)
        first = 0
        for quantity, edges in zip(quantities, _BUCKETS, strict=True):
            bucket = np.broadcast_to(np.digitize(quantity, edges), states.shape)
            np.put_along_axis(features, first + bucket[..., None], 1, axis=-1)
            first += len(edges) + 1
        return features

    def _shared(self, keys: Ints, rows: Ints, states: Ints) -> NDArray[np.bool_]:
        """Whether any member of each state has the span's key."""
        row, member = np.nonzero((keys[rows, None] == keys) & (self.owners >= 0))
        earliest = np.full((len(rows), len(keys)), len(keys))  # (rows, clusters)
        np.minimum.at(earliest, (row, self.owners[member]), member)
        return np.take_along_axis(earliest, self.owners[states], axis=1) <= states
