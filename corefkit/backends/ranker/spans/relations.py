"""What is known of a span and a cluster state without any network, packed into two codes.

A cluster has a *state* for each member: the cluster as it stood once that member had joined. The
*fixed* code compares the span with that newest member. The *moving* code depends on decisions.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from corefkit._util.arrays import Floats, Ints
from corefkit.backends.ranker.arrays import Array, beside, cast, namespace
from corefkit.backends.ranker.inputs import OVERT, Tokens
from corefkit.backends.ranker.options import FeatureOptions

# The bits that say what a span has in common with a cluster's members.
KEYS = {"string": 1, "head": 2, "last_word": 4, "first_content": 8}
CLASH = 16
FORBIDDEN = 128  # no feature, but a rule of decoding

# The lower edge of every bucket but the first.
SIZE_BUCKETS = (2, 3, 4, 5, 8, 12, 20)
_RECENCY_BUCKETS = (1, 2, 3, 4, 5, 8, 16, 32, 64, 128)
_SENTENCE_BUCKETS = (1, 2, 3, 5, 8, 16)


class Facts(NamedTuple):
    """The rows of a table of facts, which is (facts, spans...) in int32."""

    sentence: Array
    speaker: Array
    turn: Array
    quotation: Array
    end: Array  # in the document
    kind: Array
    voice: Array
    is_name: Array  # whether its last word is
    head_place: Array  # in the batch, by its language's rule
    string: Array  # this and the other KEYS are numbers that are only ever compared
    head: Array
    last_word: Array
    first_content: Array


def facts_of(tokens: Tokens, starts: Array, ends: Array, deprels: Array) -> Array:
    """Make the table of facts for spans. All that a zero has for words is its relation."""
    xp, lasts, is_overt = namespace(starts), ends - 1, deprels == OVERT
    head = xp.minimum(starts + tokens.to_head[starts], lasts)
    head = xp.where((head == lasts) & (lasts > starts), lasts - tokens.heads_pair[lasts - 1], head)
    content = xp.minimum(starts + tokens.to_content[starts], lasts)
    string = (tokens.hash_through[lasts] - tokens.hash_before[starts]) * tokens.hash_shift[starts]
    keys = string, tokens.word[head], tokens.word[lasts], tokens.word[content]
    is_word, is_one = lasts == starts, starts + tokens.to_conjunction[starts] > lasts
    facts = Facts(
        tokens.sentence[starts],
        tokens.speaker[starts],
        tokens.turn[starts],
        tokens.quotation[starts],
        tokens.position[lasts] + 1,
        xp.where(is_word, tokens.kind[starts], tokens.title_kind[starts] * is_one) * is_overt,
        tokens.voice[starts] * (is_word & is_overt),
        tokens.is_name[lasts] * is_overt,
        head,
        *(xp.where(is_overt, key, -1 - deprels) for key in keys),
    )
    return cast(xp.stack(facts), "int32")  # which takes the string's hash modulo 2**32


class Feature(NamedTuple):
    """One digit of a code."""

    values: int
    switch: str  # the option that lets the network see it


FIXED = (
    Feature(len(_SENTENCE_BUCKETS) + 1, "distance_feature"),
    Feature(7, "voice_features"),  # neither is quoted, one is, the other, or quotations apart
    Feature(3, "voice_features"),  # turns apart
    Feature(2, "speaker_feature"),
    Feature(2, "string_features"),  # nested
    Feature(2, "string_features"),  # the same string
)
MOVING = (
    Feature(len(SIZE_BUCKETS) + 1, "size_feature"),
    Feature(len(_RECENCY_BUCKETS) + 1, "distance_feature"),  # states since
    Feature(2, "history"),  # whether it is its cluster's latest
    Feature(2, "agreement_feature"),  # whether any member clashes
    *[Feature(2, "string_features")] * len(KEYS),  # whether any member has the span's key
)
LATEST = 2 * CLASH
_RECENCY_STEP = 2 * LATEST
SIZE_STEP = _RECENCY_STEP * MOVING[1].values


def _buckets(edges: Sequence[int]) -> Ints:
    """Tabulate the bucket of each number up to the last edge."""
    return np.digitize(np.arange(edges[-1] + 1), edges)


SIZE_CODES = _buckets(SIZE_BUCKETS) * SIZE_STEP
RECENCY_CODES = _buckets(_RECENCY_BUCKETS) * _RECENCY_STEP
_SENTENCE_CODES = _buckets(_SENTENCE_BUCKETS).astype(np.int16)


def looked_up(codes: Array, numbers: Array) -> Array:
    """Find each number's code in one of those tables, whose last entry stands for all above."""
    table = beside(numbers, codes) if isinstance(codes, np.ndarray) else codes
    return table[numbers.clip(0, len(codes) - 1)]


def fixed_codes(spans: Array, newest: Array) -> Array:
    """Compare spans with states' newest members. The two tables of facts broadcast together."""
    own, other = Facts(*spans), Facts(*newest)
    quoted = cast((own.quotation > 0) * 2, "int16") + (other.quotation > 0)
    digits = (
        quoted + (quoted == 3) * cast((own.quotation - other.quotation).clip(0, 3), "int16"),
        cast((own.turn - other.turn).clip(0, 2), "int16"),
        own.speaker == other.speaker,
        own.end <= other.end,
        own.string == other.string,
    )
    codes = looked_up(_SENTENCE_CODES, own.sentence - other.sentence)
    for feature, digit in zip(FIXED[1:], digits, strict=True):
        codes *= feature.values
        codes += digit
    return cast(codes, "int32")


def shared_bits(first: Array, second: Array) -> Array:
    """Find what single spans have in common. The two tables of facts broadcast together."""
    own, other = Facts(*first), Facts(*second)
    bits = cast(clash(own.kind, other.kind), "uint8") * CLASH
    for key, bit in KEYS.items():
        bits += cast(getattr(own, key) == getattr(other, key), "uint8") * bit
    return bits


def clash(first: Array, second: Array) -> Array:
    """Whether two kinds of pronoun or title disagree."""
    return (first != second) & (first > 0) & (second > 0)


def forbidden(first: Array, second: Array) -> Array:
    """Whether two voices are different speakers' "I", or one speaker's "I" and "you"."""
    return clash(first, second) | (first == -second) & (first != 0)


def indicators(features: Sequence[Feature], options: FeatureOptions) -> Floats:
    """Spell each code's digits one-hot (codes, all features' values), or as zeros if off."""
    sizes = [feature.values for feature in features]
    digits = np.unravel_index(np.arange(np.prod(sizes)), sizes)
    return np.hstack(
        [
            np.eye(feature.values, dtype=np.float32)[digit] * getattr(options, feature.switch)
            for feature, digit in zip(features, digits, strict=True)
        ]
    )
