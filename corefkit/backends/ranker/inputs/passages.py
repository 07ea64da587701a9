"""A document in stretches, each as the arrays that the ranker reads."""

import math
import random
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from corefkit._util.arrays import Ints, numbered
from corefkit.backends.ranker.inputs.zeros import Zero, zeros_of
from corefkit.document import Document, Mention, NodeId
from corefkit.given import Given
from corefkit.languages import plain
from corefkit.text.quotations import quotations

_EXCERPT_TOKENS = (10, 120)  # at least this many, before the sentence is finished


class Setting(NamedTuple):
    language: str
    genre: int  # rows in the model's labels
    scheme: int


@dataclass(frozen=True)
class Passage:
    text: tuple[str, ...]  # for the encoder: its tokens, after a few of those before
    words: tuple[str, ...]  # its own tokens, lower-cased
    sentences: Ints  # (tokens,) each token's sentence in the document
    speakers: Ints  # (tokens,)
    turns: Ints  # (tokens,)
    quotations: Ints  # (tokens,) from 1, and 0 outside them
    boundaries: Ints  # (tokens,) 0 within a sentence, 1 where one begins, 2 where a turn does
    given: list[Mention] | None  # those that start here. None where the ranker finds them itself
    offset: int  # of its first token in the document
    sentence_starts: Ints  # (tokens,) where in the document each one's sentence begins
    zeros: dict[Zero, NodeId] | None  # those that depend on its words. None unless they are given
    language: str
    genre: int
    scheme: int

    def __len__(self) -> int:
        return len(self.words)

    def token(self, index: int) -> str:
        return self.text[index - len(self)]

    def marks(self, with_quotations: bool) -> Ints:
        """Each token's kind of boundary, and whether it is quoted, as one number."""
        return np.asarray(2 * self.boundaries + ((self.quotations > 0) & with_quotations))

    def is_name(self, index: int) -> bool:
        """Whether the token has a capital that no sentence or quotation accounts for."""
        token, before = self.token(index), self.token(index - 1) if index else ""
        follows_word = before[:1].isalnum() or before == ","
        return len(token) > 1 and token[0].isupper() and follows_word and not self.boundaries[index]


def passages(
    document: Document, setting: Setting, size: int, context: int, given: Given
) -> list[Passage]:
    """Parts of about equal length, cut where a sentence begins if one does nearby."""
    tokens, markables = document.tokens, document.markables
    lengths = [end - start for start, end in document.sentences]
    sentences = np.repeat(np.arange(len(lengths)), lengths)
    speakers = numbered(document.speakers or [None] * len(tokens))
    turns = np.diff(speakers, prepend=speakers[:1]) != 0
    boundaries = np.where(turns, 2, np.diff(sentences, prepend=-1) != 0)
    turn_numbers, quoted = turns.cumsum(), quotations(tokens, boundaries > 0)
    starts, zeros = [mention.start for mention in markables], list(zeros_of(document))
    sentence_starts = np.repeat([start for start, _ in document.sentences], lengths)
    return [
        Passage(
            text=tokens[max(0, start - context) : end],
            words=tuple(map(plain, tokens[start:end])),
            sentences=sentences[start:end],
            speakers=speakers[start:end],
            turns=turn_numbers[start:end],
            quotations=quoted[start:end],
            boundaries=boundaries[start:end],
            given=markables[bisect_left(starts, start) : bisect_left(starts, end)]
            if given.mentions
            else None,
            offset=start,
            sentence_starts=sentence_starts[start:end],
            zeros={z: node for z, node in zeros if start <= z.word < end} if given.zeros else None,
            **setting._asdict(),
        )
        for start, end in pairwise(_cuts(boundaries, size))
    ]


def excerpts(passage: Passage, draws: random.Random) -> Iterator[Passage]:
    """A long passage as short ones of whole sentences, each read with nothing before it."""
    if len(passage) < 2 * _EXCERPT_TOKENS[1]:
        return
    start, least = 0, draws.randint(*_EXCERPT_TOKENS)
    for end in [*np.flatnonzero(passage.boundaries).tolist(), len(passage)]:
        if end - start < least:
            continue
        layers = (
            "words",
            "sentences",
            "speakers",
            "turns",
            "quotations",
            "boundaries",
            "sentence_starts",
        )
        within = range(passage.offset + start, passage.offset + end)
        yield replace(
            passage,
            text=passage.text[-len(passage) :][start:end],
            given=passage.given and [each for each in passage.given if each.start in within],
            offset=within.start,
            zeros=passage.zeros and {z: n for z, n in passage.zeros.items() if z.word in within},
            **{name: getattr(passage, name)[start:end] for name in layers},
        )
        start, least = end, draws.randint(*_EXCERPT_TOKENS)


def _cuts(boundaries: Ints, size: int) -> list[int]:
    length, beginnings = len(boundaries), np.flatnonzero(boundaries)
    count = math.ceil(length / size)
    cuts = [0]
    for part in range(1, count):
        ideal = part * length // count
        nearest = int(beginnings[np.abs(beginnings - ideal).argmin()])
        cuts.append(nearest if abs(nearest - ideal) < size / 8 else ideal)
    return [*cuts, length] if count else []
