"""A document's dependency parse, as arrays."""

import numpy as np

from corefkit.backends.numbering import Ints
from corefkit.document import Document

UPOS = (
    "other", "NOUN", "PROPN", "PRON", "DET", "NUM", "ADJ", "ADV", "VERB",
)  # fmt: skip
RELATIONS = (
    "other", "nsubj", "obj", "iobj", "obl", "nmod", "nmod:poss", "appos", "conj", "compound",
    "root", "expl", "vocative", "ccomp", "xcomp", "advcl", "det",
)  # fmt: skip

_DEEPEST = 60  # a file's heads may go round in a circle


class Tree:
    def __init__(self, document: Document) -> None:
        size = len(document.tokens)
        own = np.arange(size)
        heads = np.array([-1 if w.head is None else w.head for w in document.syntax], np.int64)
        self.parents = np.where((heads < 0) | (heads >= size), own, heads)  # a root's is itself
        self.depths = np.zeros(size, dtype=np.int64)
        self.yields = np.stack([own, own], axis=1)  # the first and last token under each
        tokens, above = own, own
        for _ in range(_DEEPEST):
            rising = self.parents[above] != above
            tokens, above = tokens[rising], self.parents[above[rising]]
            self.depths[tokens] += 1
            np.minimum.at(self.yields[:, 0], above, tokens)
            np.maximum.at(self.yields[:, 1], above, tokens)

    def heads(self, spans: Ints) -> Ints:
        """The first of the tokens nearest the root, in each span (spans, 2)."""
        heads, (starts, ends) = spans[:, 0].copy(), spans.T
        rows = np.arange(len(spans))
        for step in range(1, int((ends - starts).max(initial=0))):
            rows = rows[starts[rows] + step < ends[rows]]
            higher = rows[self.depths[starts[rows] + step] < self.depths[heads[rows]]]
            heads[higher] = starts[higher] + step
        return heads


def coded(label: str, labels: tuple[str, ...]) -> int:
    """A label's place among `labels`, with or without its subtype, or 0."""
    return next((labels.index(e) for e in (label, label.partition(":")[0]) if e in labels), 0)
