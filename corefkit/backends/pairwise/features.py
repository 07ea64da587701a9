"""CROC's 30 features, for whole arrays of pairs at once.

Python loops over a document's mentions, once, to fill a table. Pairs only index into it.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from corefkit.backends.numbering import Ints, numbered
from corefkit.document import (
    ATTRIBUTE_VALUES,
    Attributes,
    Document,
    Mention,
)

Features = dict[str, NDArray[Any]]

UNKNOWN = 0
NOT_APPLICABLE, NO, YES = 0, 1, 2

# CROC's name for each attribute, ours, and its values, which are coded from 1.
ATTRIBUTES = {
    name: (field, ATTRIBUTE_VALUES[field])
    for name, field in zip(
        ("type", "def", "gender", "number", "en", "new"), Attributes._fields, strict=True
    )
}
# How many codes each categorical feature has.
_CODES = {
    **{
        f"{side}_{name}": len(values) + 1
        for side in ("m1", "m2")
        for name, (_, values) in ATTRIBUTES.items()
    },
    **{f"id_{name}": 3 for name in ATTRIBUTES},
}


class MentionTable:
    """A document's mentions, in text order, as columns."""

    def __init__(self, document: Document, mentions: Sequence[Mention]) -> None:
        tokens = [token.lower() for token in document.tokens]
        self.starts, self.ends = (
            np.array([m.hull for m in mentions], dtype=np.int64).reshape(-1, 2).T
        )
        self.attributes = {
            name: np.array(
                [(None, *values).index(getattr(m.attributes, field)) for m in mentions],
                dtype=np.int64,
            )
            for name, (field, values) in ATTRIBUTES.items()
        }
        indices = [mention.indices for mention in mentions]
        strings = [" ".join(tokens[index] for index in each) for each in indices]
        self.forms = numbered(strings)
        # Invalid Unicode cannot stand in a NumPy string.
        distinct = [each.encode(errors="replace").decode() for each in dict.fromkeys(strings)]
        self.strings = np.array(distinct, dtype=np.dtypes.StringDType())

        words = numbered(tokens)
        rows = np.repeat(np.arange(len(mentions)), [len(each) for each in indices])
        columns = words[[index for each in indices for index in each]]
        shape = (len(mentions), len(tokens))
        self.bags = csr_array((np.ones(len(rows), dtype=bool), (rows, columns)), shape=shape)
        self.bag_sizes = np.diff(self.bags.indptr)
        # The start and end of the document count as one more word.
        self.previous, self.next = (
            np.append(-1, words)[self.starts],
            np.append(words, -1)[self.ends],
        )

        self.speakers = numbered(document.speakers or [None] * len(tokens))[self.starts]
        self.turns = np.digitize(self.starts, [turn.start for turn in document.turns])
        self.characters = np.cumsum([0, *(len(token) + 1 for token in document.tokens)])

    def __len__(self) -> int:
        return len(self.starts)


def pair_features(table: MentionTable, m1: Ints, m2: Ints) -> Features:
    """The features by CROC's names, for each earlier mention `m1[n]` and later one `m2[n]`."""
    features: Features = {}
    for name, codes in table.attributes.items():
        first, second = codes[m1], codes[m2]
        features[f"m1_{name}"], features[f"m2_{name}"] = first, second
        known = (first != UNKNOWN) & (second != UNKNOWN)
        features[f"id_{name}"] = np.where(known, np.where(first == second, YES, NO), NOT_APPLICABLE)
    shared = table.bags[m1].multiply(table.bags[m2]).sum(axis=1)
    sizes = table.bag_sizes[m1], table.bag_sizes[m2]
    gap_start = np.minimum(table.ends[m1], table.starts[m2])
    return features | {
        "id_form": table.forms[m1] == table.forms[m2],
        "id_subform": _one_contains_other(table, m1, m2),
        "incl_rate": shared / np.minimum(*sizes),
        "com_rate": shared / (sizes[0] + sizes[1] - shared),
        "distance_mention": m2 - m1,
        "distance_turn": table.turns[m2] - table.turns[m1],
        "distance_word": table.starts[m2] - gap_start,
        "distance_char": table.characters[table.starts[m2]] - table.characters[gap_start],
        "embedded": table.ends[m2] <= table.ends[m1],
        "id_previous": table.previous[m1] == table.previous[m2],
        "id_next": table.next[m1] == table.next[m2],
        "id_spk": table.speakers[m1] == table.speakers[m2],
    }


def design_matrix(features: Features) -> NDArray[np.float32]:
    """Numbers of about one size (pairs, columns): categories one-hot, and distances logged."""
    columns = []
    for name, values in sorted(features.items()):
        if name in _CODES:
            columns.append(values[:, None] == np.arange(_CODES[name]))
        elif name.startswith("distance_"):
            columns.append(np.log1p(values)[:, None] / 2)
        else:
            columns.append(2 * values[:, None])  # as heavy as the columns of a category together
    return np.concatenate(columns, axis=1, dtype=np.float32)


def _one_contains_other(table: MentionTable, m1: Ints, m2: Ints) -> NDArray[np.bool_]:
    first, second = table.strings[table.forms[m1]], table.strings[table.forms[m2]]
    return (np.strings.find(first, second) >= 0) | (np.strings.find(second, first) >= 0)
