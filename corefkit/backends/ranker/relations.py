"""What is known of a span and a cluster state without any network, packed into two codes.

A cluster has a *state* for each member: the cluster as it stood once that member had joined. The
*fixed* code compares the span with that newest member. The *moving* code depends on decisions.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corefkit.backends.numbering import Floats, Ints

# Of each span. Strings are hashed, and only ever compared for equality.
FACTS = np.dtype(
    [(name, np.int64) for name in ("sentence", "speaker", "end", "string", "last_word")]
)
Facts = NDArray[np.void]

# The lower edge of every bucket but the first.
SIZE_BUCKETS = (2, 3, 4, 5, 8, 12, 20)
RECENCY_BUCKETS = (1, 2, 3, 4, 5, 8, 16, 32, 64, 128)
_SENTENCE_BUCKETS = (1, 2, 3, 5, 8, 16)
_SENTENCE_BUCKET_OF = np.digitize(np.arange(_SENTENCE_BUCKETS[-1] + 1), _SENTENCE_BUCKETS)

# How many values each part of a code has. Fixed: sentences apart, same speaker, nested, same
# string. Moving: size, states since, whether it is its cluster's latest, and whether any member
# has the span's string, or its last word.
FIXED_GROUPS = (len(_SENTENCE_BUCKETS) + 1, 2, 2, 2)
MOVING_GROUPS = (len(SIZE_BUCKETS) + 1, len(RECENCY_BUCKETS) + 1, 2, 2, 2)
SHARES_LAST_WORD, SHARES_STRING, LATEST, RECENCY_STEP = 1, 2, 4, 8
SIZE_STEP = RECENCY_STEP * MOVING_GROUPS[1]
KEYS = {"string": SHARES_STRING, "last_word": SHARES_LAST_WORD}


def fixed_codes(spans: Facts, newest: Facts) -> Ints:
    """For arrays that broadcast together."""
    apart = (spans["sentence"] - newest["sentence"]).clip(0, _SENTENCE_BUCKETS[-1])
    flags = (spans["speaker"] == newest["speaker"]) * np.uint8(4)
    flags += (spans["end"] <= newest["end"]) * np.uint8(2)
    flags += spans["string"] == newest["string"]
    return np.asarray((8 * _SENTENCE_BUCKET_OF)[apart] + flags)


def size_codes(sizes: NDArray[Any]) -> Ints:
    return SIZE_STEP * np.digitize(sizes, SIZE_BUCKETS)


def recency_codes(newer: NDArray[Any]) -> Ints:
    return RECENCY_STEP * np.digitize(newer, RECENCY_BUCKETS)


def shared_keys(first: Facts, second: Facts) -> NDArray[np.uint8]:
    """The part of the moving code for two single spans. The arrays broadcast together."""
    return np.asarray(sum((first[key] == second[key]) * np.uint8(bit) for key, bit in KEYS.items()))


def indicators(groups: Sequence[int]) -> Floats:
    """Each code's parts, one-hot (codes, all groups' values)."""
    parts = np.unravel_index(np.arange(np.prod(groups)), groups)
    return np.hstack(
        [np.eye(n, dtype=np.float32)[part] for n, part in zip(groups, parts, strict=True)]
    )
