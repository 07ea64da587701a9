"""What is known of a span and a cluster state without any network, packed into two codes.

A cluster has a *state* for each member: the cluster as it stood once that member had joined. The
*fixed* code compares the span with that newest member. The *moving* code depends on decisions.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from corefkit._util.arrays import Flags, Floats, Ints
from corefkit.backends.ranker.options import FeatureOptions

# A span's strings, each with its bit in the moving code. They are hashed, and only ever compared.
KEYS = {"string": 1, "head": 2, "last_word": 4, "first_content": 8}
# What a pronoun or title says of its referent. Two kinds clash, which is one more bit.
KINDS = ("none", "masculine", "feminine", "neuter", "plural", "speaker or hearer", "we")
CLASH = 16
_SMALL = ("sentence", "speaker", "turn", "quotation", "end", "kind")
FACTS = np.dtype([*((name, np.int32) for name in _SMALL), *((key, np.int64) for key in KEYS)])
Facts = NDArray[np.void]

# The lower edge of every bucket but the first.
SIZE_BUCKETS = (2, 3, 4, 5, 8, 12, 20)
RECENCY_BUCKETS = (1, 2, 3, 4, 5, 8, 16, 32, 64, 128)
_SENTENCE_BUCKETS = (1, 2, 3, 5, 8, 16)
_SENTENCE_BUCKET_OF = np.digitize(np.arange(_SENTENCE_BUCKETS[-1] + 1), _SENTENCE_BUCKETS)


class Digit(NamedTuple):
    """One digit of a code."""

    values: int
    switch: str  # the option that lets the network see it
    always_weighted: bool = True  # even while it is off. Models from before it have no weights


FIXED = (
    Digit(len(_SENTENCE_BUCKETS) + 1, "distance_feature"),
    Digit(7, "voice_features"),  # neither is quoted, one is, the other, or quotations apart
    Digit(3, "voice_features"),  # turns apart
    Digit(2, "speaker_feature"),
    Digit(2, "string_features"),  # nested
    Digit(2, "string_features"),  # the same string
)
MOVING = (
    Digit(len(SIZE_BUCKETS) + 1, "size_feature"),
    Digit(len(RECENCY_BUCKETS) + 1, "distance_feature"),  # states since
    Digit(2, "history"),  # whether it is its cluster's latest
    Digit(2, "agreement_feature", always_weighted=False),  # whether any member clashes
    *[Digit(2, "string_features")] * len(KEYS),  # whether any member has the span's key
)
LATEST = 2 * CLASH
RECENCY_STEP = 2 * LATEST
SIZE_STEP = RECENCY_STEP * MOVING[1].values


def fixed_codes(spans: Facts, newest: Facts) -> NDArray[np.int16]:
    """For arrays that broadcast together."""

    def apart(name: str, most: int) -> NDArray[np.int16]:
        return np.asarray((spans[name] - newest[name]).clip(0, most), dtype=np.int16)

    quoted = (spans["quotation"] > 0) * np.int16(2) + (newest["quotation"] > 0)
    digits: tuple[NDArray[Any], ...] = (
        quoted + (quoted == 3) * apart("quotation", 3),
        apart("turn", 2),
        spans["speaker"] == newest["speaker"],
        spans["end"] <= newest["end"],
        spans["string"] == newest["string"],
    )
    codes = _SENTENCE_BUCKET_OF.astype(np.int16).take(apart("sentence", _SENTENCE_BUCKETS[-1]))
    for part, digit in zip(FIXED[1:], digits, strict=True):
        codes *= part.values
        codes += digit
    return codes


def size_codes(sizes: NDArray[Any]) -> Ints:
    return np.digitize(sizes, SIZE_BUCKETS) * SIZE_STEP


def recency_codes(newer: NDArray[Any]) -> Ints:
    return np.digitize(newer, RECENCY_BUCKETS) * RECENCY_STEP


def shared_keys(first: Facts, second: Facts) -> NDArray[np.uint8]:
    """The part of the moving code for two single spans. The arrays broadcast together."""
    shared = sum((first[key] == second[key]) * np.uint8(bit) for key, bit in KEYS.items())
    return np.asarray(shared + clash(first["kind"], second["kind"]) * np.uint8(CLASH))


def clash(first: NDArray[Any], second: NDArray[Any]) -> Flags:
    """For places in KINDS."""
    return np.asarray((first != second) & (first > 0) & (second > 0))


def indicators(parts: Sequence[Digit], options: FeatureOptions) -> Floats:
    """Each code's digits, one-hot (codes, all parts' values). Zeros for a part that is off."""
    sizes = [part.values for part in parts]
    digits = np.unravel_index(np.arange(np.prod(sizes)), sizes)
    return np.hstack(
        [
            np.eye(part.values, dtype=np.float32)[digit] * getattr(options, part.switch)
            for part, digit in zip(parts, digits, strict=True)
            if part.always_weighted or getattr(options, part.switch)
        ]
    )
