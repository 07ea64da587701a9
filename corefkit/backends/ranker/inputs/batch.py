"""Documents cut into passages, and passages laid end to end in a batch, with no padding."""

import math
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from corefkit.backends.batching import batches
from corefkit.backends.ranker.arrays import Array, beside
from corefkit.backends.ranker.inputs.subwords import Text
from corefkit.backends.ranker.inputs.tokens import Setting, Tokens, token_table
from corefkit.document import Document, Mention, NodeId
from corefkit.given import Given

OVERT = -1  # the relation of a mention that has words, and so is no zero

_CPU_TOKENS = 8_000  # in a batch


class Listed(NamedTuple):
    """A mention that is ranked whatever its score, since it is given, or is gold in training.

    A zero, such as a dropped subject, has the span of the word that it depends on.
    """

    start: int
    end: int
    relation: int  # a zero's place among the model's labels, or OVERT
    mention: Mention


class Passage(NamedTuple):
    """A stretch of a document, which the network reads as one."""

    document: Document
    language: str
    start: int
    end: int
    context: int  # tokens before it that the encoder reads too
    table: NDArray[np.int32]  # (columns of Tokens, its tokens)
    listed: Sequence[Listed]  # those that start in it, in order

    @property
    def length(self) -> int:
        return self.end - self.start

    @property
    def text(self) -> Text:
        """The tokens that the encoder reads."""
        return self.document.tokens[self.start - self.context : self.end]

    def part(self, start: int, end: int, context: int) -> "Passage":
        """Cut out the tokens between two positions in the document."""
        first, last = (bisect_left(self.listed, (each,)) for each in (start, end))
        table = self.table[:, start - self.start : end - self.start]
        listed = self.listed[first:last]
        return Passage(self.document, self.language, start, end, min(start, context), table, listed)


def passages(
    document: Document, setting: Setting, listed: Iterable[Listed], size: int, context: int
) -> list[Passage]:
    """Cut a document into parts of about equal length, where a sentence begins if one is near."""
    if not (length := len(document.tokens)):
        return []
    table, in_order = token_table(document, setting), sorted(listed, key=lambda each: each.start)
    whole = Passage(document, setting.language, 0, length, 0, table, in_order)
    beginnings, count, cuts = np.flatnonzero(Tokens(*table).boundary), math.ceil(length / size), [0]
    for part in range(1, count):
        ideal = part * length // count
        nearest = int(beginnings[np.abs(beginnings - ideal).argmin()])
        cuts.append(nearest if abs(nearest - ideal) < size / 8 else ideal)
    return [whole.part(start, end, context) for start, end in pairwise([*cuts, length])]


def given_mentions(document: Document, given: Given, deprels: Sequence[str]) -> Iterator[Listed]:
    """List the mentions and zeros that a stripped document gives."""
    for mention in document.markables if given.mentions else ():
        yield Listed(*mention.hull, OVERT, Mention(mention.spans))
    for (word, relation), node in dict(zeros_of(document) if given.zeros else ()).items():
        if relation in deprels:
            yield Listed(word, word + 1, deprels.index(relation), Mention((), (node,)))


def zeros_of(document: Document) -> Iterator[tuple[tuple[int, str], NodeId]]:
    """Yield each empty node that depends on a word, after that word's position and the relation."""
    for node in document.empty_nodes:
        start, end = document.sentences[node.id.sentence]
        parent, _, relation = node.word.deps.split("|")[0].partition(":")
        if parent.isdecimal() and 0 < int(parent) <= end - start:
            yield (start + int(parent) - 1, relation), node.id


class Batch(NamedTuple):
    """Passages end to end. Its spans are counted from its own first token."""

    passages: Sequence[Passage]
    given: Given
    edges: Sequence[int]  # where each passage starts, and where the last one ends
    longest_sentence: int
    tokens: Tokens  # from here on, all is on the network's device
    passage: Array  # (tokens,) the number of each one's
    listed: Array  # (3, listed mentions): starts, ends and deprels

    @classmethod
    def of(cls, parts: Sequence[Passage], given: Given, like: Array) -> "Batch":
        """`like` is any of the network's arrays."""
        lengths = [part.length for part in parts]
        edges = [0, *accumulate(lengths)]
        table = np.concatenate([part.table for part in parts], axis=1, dtype=np.int64)
        listed = [
            (start + shift, min(end, part.end) + shift, relation)
            for part, edge in zip(parts, edges, strict=False)
            for shift in [edge - part.start]
            for start, end, relation, _ in part.listed
        ]
        numbers = np.repeat(np.arange(len(parts)), lengths)
        sentences = np.unique_counts(numbers * 2**32 + Tokens(*table).sentence)
        arrays = numbers, np.array(listed, np.int64).reshape(-1, 3).T
        moved = Tokens(*beside(like, table)), *(beside(like, each) for each in arrays)
        return cls(parts, given, edges, int(sentences.counts.max()), *moved)

    def for_tokens(self, values: Sequence[float]) -> Array:
        """Spread a value for each passage over its tokens."""
        return beside(self.passage, np.array(values))[self.passage]

    def marks(self, with_quotations: bool) -> Array:
        """Join each token's kind of boundary, and whether it is quoted, in one number."""
        return 2 * self.tokens.boundary + ((self.tokens.quotation > 0) & with_quotations)


def batched(parts: Iterable[Passage], given: Given, like: Array) -> Iterator[Batch]:
    """Fill batches in order. A long document runs over several."""

    def room(part: Passage) -> int:
        # A book is decoded a passage at a time, so a large batch of it would only take memory.
        return part.length * (4 if len(part.document.tokens) > _CPU_TOKENS else 1)

    gathered = batches(parts, room, lambda: str(like.device), _CPU_TOKENS)
    return (Batch.of(each, given, like) for each in gathered)
