"""Which entities a plural mention may stand for together, as *they* does for *Ann* and *Bo*."""

from typing import NamedTuple

import numpy as np

from corefkit._util.arrays import Flags, Ints
from corefkit.backends.ranker.inputs import relations
from corefkit.backends.ranker.inputs.relations import Facts

_CANDIDATES = 24  # entities


class Parts(NamedTuple):
    """Each is (anaphors, candidates): the entities mentioned last before it, newest first."""

    spans: Ints  # each one's latest mention
    fixed_codes: Ints
    moving_codes: Ints
    real: Flags  # not padding


def parts(facts: Facts, owners: Ints, anaphors: Ints) -> Parts:
    """`owners` has each span's entity, or -1."""
    spans = np.zeros((len(anaphors), _CANDIDATES), np.int64)
    sizes = np.zeros_like(spans)
    for row, anaphor in enumerate(anaphors.tolist()):
        earlier = np.flatnonzero((owners[:anaphor] >= 0) & (owners[:anaphor] != owners[anaphor]))
        _, latest, counts = np.unique(owners[earlier[::-1]], return_index=True, return_counts=True)
        order = np.argsort(latest)[:_CANDIDATES]
        spans[row, : len(order)] = earlier[::-1][latest[order]]
        sizes[row, : len(order)] = counts[order]
    pairs = facts[anaphors, None], facts[spans]
    moving = relations.size_codes(sizes) + relations.recency_codes(np.arange(_CANDIDATES))
    moving += relations.shared_keys(*pairs)
    return Parts(spans, relations.fixed_codes(*pairs).astype(np.int64), moving, sizes > 0)
