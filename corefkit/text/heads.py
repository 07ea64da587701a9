"""Mentions' head words as models' features: from the parse, or else by the language's rule."""

from collections.abc import Sequence

import numpy as np

from corefkit._util.arrays import Ints
from corefkit.document import Document
from corefkit.languages import language_of

_DEEPEST = 60  # a file's heads may go round in a circle


class Tree:
    """A dependency parse as arrays, with an item for each token."""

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


def head_tokens(spans: Ints, words: Sequence[str], tree: Tree | None, language: str) -> Ints:
    """Find the head token of each span (spans, 2) of a document's plain words."""
    if tree:
        return tree.heads(spans)
    rule = language_of(language).head
    return np.array([a + rule(words[a:b]) for a, b in spans.tolist()], dtype=np.int64)
