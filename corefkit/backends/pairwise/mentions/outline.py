"""What can be read off a document's mentions by rule: heads, nesting, person and recurrence."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from corefkit._util.arrays import Ints, numbered
from corefkit.document import Document, Mention
from corefkit.languages import language_of, plain
from corefkit.text.heads import Tree, head_tokens


class Recurrence(NamedTuple):
    """Where each mention's key, such as its head word, occurs again."""

    back: Ints  # mentions since the last, or 0
    ahead: Ints  # mentions until the next, or 0
    earlier: Ints  # how many came before
    later: Ints

    @classmethod
    def of(cls, keys: Ints) -> "Recurrence":
        order = np.argsort(keys, kind="stable")
        gaps = np.where(np.diff(keys[order]) == 0, np.diff(order), 0)
        back, ahead, earlier = np.zeros((3, len(keys)), dtype=np.int64)
        back[order[1:]], ahead[order[:-1]] = gaps, gaps
        earlier[order] = np.arange(len(keys)) - np.searchsorted(keys[order], keys[order])
        return cls(back, ahead, earlier, np.bincount(keys)[keys] - earlier - 1)


class Outline:
    """Facts about a document's mentions, as arrays in text order."""

    def __init__(self, document: Document, mentions: Sequence[Mention], language: str) -> None:
        self.words = words = list(map(plain, document.tokens))
        hulls = np.array([m.hull for m in mentions], dtype=np.int64).reshape(-1, 2)
        self.starts, self.ends = hulls.T
        texts = [words[start:end] for start, end in hulls.tolist()]
        self.tree = Tree(document) if document.syntax else None
        self.heads = head_tokens(hulls, words, self.tree, language)
        kind_of = language_of(language).pronoun_kind
        self.pronouns = np.array([kind_of(t[0]) if len(t) == 1 else 0 for t in texts], np.int64)
        self.head_keys = numbered(stem(words[head]) for head in self.heads.tolist())
        self.head_recurrence = Recurrence.of(self.head_keys)
        self.form_recurrence = Recurrence.of(numbered(map(tuple, texts)))
        self.depths, self.outermost = _nesting(self.ends.tolist())


def stem(word: str) -> str:
    """Remove an English or French plural ending. Short words may be pronouns, and keep it."""
    return word[:-1] if len(word) > 5 and word[-1] in "sx" else word


def _nesting(ends: Sequence[int]) -> tuple[Ints, Ints]:
    """Count the mentions that enclose each one, and find the outermost (itself, if none)."""
    enclosing: list[int] = []
    depths, outermost = np.zeros((2, len(ends)), dtype=np.int64)
    for index, end in enumerate(ends):
        while enclosing and ends[enclosing[-1]] < end:
            enclosing.pop()
        depths[index] = len(enclosing)
        enclosing.append(index)
        outermost[index] = enclosing[0]
    return depths, outermost
