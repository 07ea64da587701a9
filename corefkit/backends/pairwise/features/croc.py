"""CROC's 30 features, for whole arrays of pairs at once.

Python loops over a document's mentions, once, to fill a table. Pairs only index into it.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from corefkit._util.arrays import Flags, Ints, numbered
from corefkit.backends.pairwise.features.columns import (
    COUNT,
    FLAG,
    RATE,
    Column,
    Columns,
    Kind,
    of_both,
)
from corefkit.backends.pairwise.features.sets import Sets
from corefkit.backends.pairwise.mentions.attributes import attribute_codes
from corefkit.document import ATTRIBUTE_VALUES, Document, Mention

# CROC's names for the attributes, in the order of ours.
ATTRIBUTES = ("type", "def", "gender", "number", "en", "new")
ORAL = ("distance_turn", "id_spk")

_AGREEMENT = Kind("category", ("unknown", "no", "yes"))
_KINDS = [
    Kind("category", ("unknown", *(("no", "yes") if name == "new" else map(str, values))))
    for name, values in ATTRIBUTE_VALUES.items()
]


class MentionTable:
    """A document's mentions, in text order, as columns."""

    def __init__(self, document: Document, mentions: Sequence[Mention]) -> None:
        tokens = list(map(str.lower, document.tokens))
        words = numbered(tokens)
        self.starts = np.array([m.start for m in mentions], dtype=np.int32)
        self.ends = np.array([m.end for m in mentions], dtype=np.int32)
        codes = attribute_codes([m.attributes for m in mentions]).T.astype(np.int8)
        self.attributes = dict(zip(ATTRIBUTES, map(Column, codes, _KINDS), strict=True))

        texts = [tuple(t for a, b in mention.spans for t in tokens[a:b]) for mention in mentions]
        self.forms = numbered(texts)
        distinct = list(dict.fromkeys(texts))
        self.words = Sets(distinct)
        # Invalid Unicode cannot stand in a NumPy string.
        strings = [" ".join(text).encode(errors="replace").decode() for text in distinct]
        self.strings = np.array(strings, dtype=np.dtypes.StringDType())
        self.spellings = _spellings(strings)[self.forms]

        # The start and end of the document count as one more word.
        self.previous = np.append(-1, words)[self.starts]
        self.next = np.append(words, -1)[self.ends]
        speakers = numbered(document.speakers or [None] * len(tokens))
        self.speakers = speakers[self.starts].astype(np.int32)
        self.turns = np.cumsum(np.diff(speakers, prepend=0) != 0, dtype=np.int32)[self.starts]
        characters = np.cumsum([0, *(len(token) + 1 for token in document.tokens)], dtype=np.int32)
        self.first_characters, self.end_characters = characters[self.starts], characters[self.ends]


def pair_features(table: MentionTable, m1: Ints, m2: Ints) -> Columns:
    """Compute CROC's features for each earlier mention `m1[n]` and later one `m2[n]`."""
    features = of_both(table.attributes, m1, m2)
    for name in ATTRIBUTES:
        first, second = features[f"m1_{name}"].values, features[f"m2_{name}"].values
        agreement = (first * second > 0) * (np.int8(1) + (first == second))
        features[f"id_{name}"] = Column(agreement, _AGREEMENT)
    forms, ends = (table.forms[m1], table.forms[m2]), table.ends[m1]
    inclusion, commonness = table.words.rates(*forms)
    characters = table.first_characters[m2] - table.end_characters[m1]
    return features | {
        "id_form": Column(forms[0] == forms[1], FLAG),
        "id_subform": Column(_one_contains_other(table, m1, m2, *forms), FLAG),
        "incl_rate": Column(inclusion, RATE),
        "com_rate": Column(commonness, RATE),
        "distance_mention": Column(m2 - m1, COUNT),
        "distance_turn": Column(table.turns[m2] - table.turns[m1], COUNT),
        "distance_word": Column(np.maximum(table.starts[m2] - ends, 0), COUNT),
        "distance_char": Column(np.maximum(characters, 0), COUNT),
        "embedded": Column(table.ends[m2] <= ends, FLAG),
        "id_previous": Column(table.previous[m1] == table.previous[m2], FLAG),
        "id_next": Column(table.next[m1] == table.next[m2], FLAG),
        "id_spk": Column(table.speakers[m1] == table.speakers[m2], FLAG),
    }


def _spellings(strings: Sequence[str]) -> NDArray[np.uint64]:
    """Set a bit for each pair of adjacent characters. A string has all its substrings' bits."""
    lengths = np.array(list(map(len, strings)), dtype=np.int64)
    letters = np.frombuffer("".join(strings).encode("utf-32-le"), np.uint32).astype(np.uint64)
    owners = np.repeat(np.arange(len(strings)), lengths)
    inner = owners[1:] == owners[:-1]
    bits = np.uint64(1) << (letters[1:] * np.uint64(11) + letters[:-1])[inner] % np.uint64(64)
    spellings = np.zeros(len(strings), dtype=np.uint64)
    np.bitwise_or.at(spellings, owners[1:][inner], bits)
    return spellings


def _one_contains_other(table: MentionTable, m1: Ints, m2: Ints, form1: Ints, form2: Ints) -> Flags:
    contains: Flags = form1 == form2
    bits1, bits2 = table.spellings[m1], table.spellings[m2]
    shared = bits1 & bits2
    # Searching strings is slow, so it is kept for the few pairs whose bits allow it.
    for part, whole, bits in (form1, form2, bits1), (form2, form1, bits2):
        rows = np.flatnonzero((shared == bits) & ~contains)
        contains[rows] = np.strings.find(table.strings[whole[rows]], table.strings[part[rows]]) >= 0
    return contains
