"""From the encoder's output to scored spans, by a head in torch or a compiled one.

A span's choices are, in order: not a mention, a new entity, each type of non-referring mention,
and then joining each of its candidate cluster states.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from corefkit.backends.ranker.decoding.arrays import (
    Array,
    beside,
    filled,
    namespace,
    on_host,
    probabilities,
)
from corefkit.backends.ranker.inputs import Labels, Passage, Spans, within_sentences
from corefkit.backends.ranker.inputs.zeros import Zero
from corefkit.backends.ranker.options import RankerOptions

NOT_A_MENTION, NEW_ENTITY, FIRST_TYPE = 0, 1, 2

_GIVEN_ZERO = 2.0  # the least log-odds that one is a mention


class Read(NamedTuple):
    tokens: Array  # (tokens, width)
    grid: Array  # (tokens, widths) every span's mention score
    zero_grid: Array  # (tokens, relations) every zero's


class Effects(NamedTuple):
    """What each of the `relations` codes adds to the cheap score and to the hidden layer."""

    fixed_prior: Array  # (codes,)
    fixed_hidden: Array  # (codes, hidden)
    moving_prior: Array
    moving_hidden: Array


class Stages(Protocol):
    """What decoding asks of a head. `network.Head` says what each stage does."""

    options: RankerOptions
    labels: Labels

    def read(self, passages: Sequence[Passage], features: Iterable[Array]) -> Iterable[Read]: ...
    def effects(self) -> Effects: ...
    def stage(self, name: str, *arrays: Array) -> Array: ...


class ScoredSpans(NamedTuple):
    """All that the head makes of a passage before it decides anything."""

    spans: Spans
    grid: Array  # as in Read, but -inf for a span that leaves its sentence
    zero_grid: Array
    vectors: Array  # (spans, width)
    scores: Array  # (spans,)
    solo: Array  # (spans, choices) the choices that involve no cluster
    as_group: Array  # (spans,) the log-odds that an entity which it starts has split antecedents
    head_words: Array | None  # (spans, widths)


def scored_spans(head: Stages, passage: Passage, read: Read, least: float) -> ScoredSpans:
    """Spans less likely than `least` to be mentions are left out."""
    (tokens, grid, zero_grid), xp = read, namespace(read.tokens)
    if passage.given is None:
        grid = xp.where(beside(grid, within_sentences(passage, grid.shape[1])), grid, -np.inf)
        spans = Spans.pruned(passage, on_host(grid), head.options.spans_per_token, least)
        scores = grid[beside(grid, spans.starts), beside(grid, spans.ends - spans.starts - 1)]
    else:
        grid, spans = grid[:, :0], Spans.given(passage, passage.given)
        scores = filled(tokens, [len(spans)])
    rejection = filled(scores, scores.shape, 0 if passage.given is None else -np.inf)
    vectors = head.stage("span_vectors", tokens, *_edges(tokens, spans))
    if zeros := _zeros(passage, zero_grid, head.labels.zeros, least):
        cells = [(word - passage.offset, head.labels.zeros.index(kind)) for word, kind in zeros]
        words, columns = (beside(tokens, np.array(each)) for each in zip(*cells, strict=True))
        own = zero_grid[words, columns]
        own = own if passage.zeros is None else own.clip(min=_GIVEN_ZERO)
        added = head.stage("zero_vectors", tokens, words, columns), own, xp.zeros_like(own)
        spans, order = spans.with_zeros(zeros)
        vectors, scores, rejection = (
            xp.concatenate(pair)[beside(tokens, order)]
            for pair in zip((vectors, scores, rejection), added, strict=True)
        )
    solo, as_group = head.stage("choices", vectors)
    solo = solo + xp.stack([rejection, *[scores] * (solo.shape[1] - 1)], 1)
    head_words = None
    if head.labels.finds_heads(passage.scheme):
        head_words = head.stage("head_word_scores", tokens, vectors, *_edges(tokens, spans))
    return ScoredSpans(spans, grid, zero_grid, vectors, scores, solo, as_group, head_words)


def leaned(scored: ScoredSpans, labels: Labels) -> ScoredSpans:
    """With its scheme's leaning, which is fitted from text, and so not for given mentions."""
    passage = scored.spans.passage
    leaning = labels.leanings.get(labels.schemes[passage.scheme])
    if not leaning or passage.given is not None:
        return scored
    solo = scored.solo - leaning.link
    solo[:, NOT_A_MENTION] -= leaning.mention
    return scored._replace(solo=solo)


def _edges(like: Array, spans: Spans) -> tuple[Array, Array]:
    return beside(like, spans.starts), beside(like, spans.ends)


def _zeros(passage: Passage, grid: Array, relations: Sequence[str], least: float) -> list[Zero]:
    if passage.zeros is not None or not relations:
        return [zero for zero in passage.zeros or () if zero.relation in relations]
    cells = np.argwhere(probabilities(grid) > least).tolist()
    return [Zero(passage.offset + word, relations[column]) for word, column in cells]
