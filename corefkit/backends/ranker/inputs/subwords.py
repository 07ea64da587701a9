"""Tokens to the encoder's windows of subwords, and its output back to tokens.

A text's windows follow from that text alone. So its batch changes nothing.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, chain, pairwise
from typing import NamedTuple

import numpy as np

from corefkit._util.arrays import Ints

Text = Sequence[str]  # tokens

_SUBWORDS_PER_TOKEN = 16  # beyond this a token is a URL or noise, and its start will do


class Layout(NamedTuple):
    windows: list[list[int]]  # of one length, each between the special subwords
    kept: Ints  # where each of the text's subwords is in the windows, laid end to end
    starts: Ints  # each token's first, among those


class Specials(NamedTuple):
    unknown: int
    padding: int
    opening: list[int]  # of a window
    closing: list[int]


class Subwords:
    def __init__(self, split: Callable[[list[str]], list[list[int]]], specials: Specials) -> None:
        """`split` gives each word's subwords."""
        self._split, self.specials, self._splitting = split, specials, threading.Lock()

    def framed(self, window: Sequence[int]) -> list[int]:
        return [*self.specials.opening, *window, *self.specials.closing]

    def layouts(self, texts: Sequence[Text], window: int, overlap: int) -> list[Layout]:
        distinct = list(dict.fromkeys(chain(*texts)))
        # The space makes byte-level tokenisers see a word's start. They refuse lone surrogates.
        words = [" " + token[:200].encode(errors="replace").decode() for token in distinct]
        with self._splitting:
            encoded = self._split(words) if words else []
        pieces = {
            token: ids[:_SUBWORDS_PER_TOKEN] or [self.specials.unknown]
            for token, ids in zip(distinct, encoded, strict=True)
        }
        return [self._layout([pieces[token] for token in text], window, overlap) for text in texts]

    def _layout(self, pieces: Sequence[list[int]], window: int, overlap: int) -> Layout:
        ids = list(chain(*pieces))
        plan = list(windows(len(ids), window, overlap))
        framed = [self.framed(ids[read]) for read, _ in plan]
        opening = len(self.specials.opening)
        kept = [
            np.arange(own.start, own.stop) - read.start + opening + n * len(framed[n])
            for n, (read, own) in enumerate(plan)
        ]
        starts = list(accumulate(map(len, pieces[:-1]), initial=0))
        return Layout(framed, np.concatenate(kept), np.array(starts))


def windows(length: int, size: int, overlap: int) -> Iterator[tuple[slice, slice]]:
    """Windows of one length, so that none is padded: what each reads, and what it keeps."""
    if not length:
        return
    count = max(1, -(-(length - overlap) // (size - overlap)))
    size = min(length, -(-(length + (count - 1) * overlap) // count))
    starts = np.linspace(0, length - size, count).round().astype(int).tolist()
    edges = [0, *((a + size + b) // 2 for a, b in pairwise(starts)), length]
    for number, start in enumerate(starts):
        yield slice(start, start + size), slice(edges[number], edges[number + 1])
