"""The trained head: from the encoder's output to the score of every choice that a span has.

A span's choices are, in order: not a mention, a new entity, each type of non-referring mention,
and then joining each of its candidate cluster states.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from corefkit.backends.numbering import Ints
from corefkit.backends.ranker.clusters import FEATURE_COUNT, SIZE_BUCKETS, Clusters
from corefkit.backends.ranker.devices import beside
from corefkit.backends.ranker.options import RankerOptions
from corefkit.backends.ranker.passage import Passage
from corefkit.backends.ranker.spans import Spans, within_sentences

NOT_A_MENTION, NEW_ENTITY, FIRST_TYPE = 0, 1, 2

_SPAN_HIDDEN = 128
_FEATURE_WIDTH = 20


class Reading(NamedTuple):
    """All that the head makes of a passage before it decides anything."""

    spans: Spans
    grid: Tensor  # (tokens, widths) every span's mention score
    vectors: Tensor  # (spans, width)
    scores: Tensor  # (spans,)
    solo: Tensor  # (spans, choices) the choices that involve no cluster


class States(NamedTuple):
    """Cluster states, each in the row of its newest span."""

    vectors: Tensor  # (spans, width)
    scores: Tensor  # (spans,)


class Links(NamedTuple):
    states: Tensor  # (rows, shortlist)
    scores: Tensor  # (rows, shortlist), -inf for padding


def take(table: Tensor, rows: Tensor) -> Tensor:
    """`table[rows]`, but with a gradient that is summed in the same order in every run."""
    if table.dim() == 1:
        return functional.embedding(rows, table[:, None])[..., 0]
    return functional.embedding(rows, table)


def _scorer(inputs: int, outputs: int, options: RankerOptions) -> nn.Module:
    return nn.Sequential(
        nn.Linear(inputs, options.hidden),
        nn.ReLU(),
        nn.Dropout(options.dropout),
        nn.Linear(options.hidden, outputs),
    )


class TokenLayer(nn.Module):
    """A learned mix of the encoder's layers, projected and passed through a BiLSTM."""

    def __init__(self, layers: int, encoder_width: int, options: RankerOptions) -> None:
        super().__init__()
        self.mix = nn.Parameter(torch.zeros(layers))
        self.project = nn.Linear(encoder_width, options.width)
        self.boundary = nn.Embedding(3, options.width)
        self.lstm = nn.LSTM(options.width, -(-options.width // 2), bidirectional=True)
        self.dropout = nn.Dropout(options.dropout)
        nn.init.normal_(self.boundary.weight, std=0.1)

    def forward(self, passage: Passage) -> Tensor:
        layers = beside(self.mix, np.array(passage.features)).float()  # (tokens, layers, encoder)
        tokens: Tensor = self.project(self.dropout(self.mix.softmax(0) @ layers))  # (tokens, width)
        context, _ = self.lstm(tokens + self.boundary(beside(tokens, passage.boundaries)))
        residual: Tensor = self.dropout(context[:, : tokens.shape[1]])
        return tokens + residual


class SpanLayer(nn.Module):
    """Mention scores that need no span vector, and vectors for the spans that are kept."""

    def __init__(self, options: RankerOptions) -> None:
        super().__init__()
        self.max_span = options.max_span
        self.edges = nn.Linear(options.width, 2 * _SPAN_HIDDEN)
        self.width_bias = nn.Parameter(torch.zeros(options.max_span, _SPAN_HIDDEN))
        self.mention = nn.Linear(_SPAN_HIDDEN, 1)
        self.attention = nn.Linear(options.width, 1)
        self.width_embedding = nn.Embedding(options.max_span, _FEATURE_WIDTH)
        self.project = nn.Linear(3 * options.width + _FEATURE_WIDTH, options.width)
        self.dropout = nn.Dropout(options.dropout)
        nn.init.constant_(self.mention.bias, -3.0)  # few spans are mentions

    def grid(self, tokens: Tensor, passage: Passage) -> Tensor:
        """Each span's score (tokens, widths), or -inf if it leaves its sentence."""
        firsts, lasts = self.edges(tokens).chunk(2, dim=-1)  # (tokens, hidden) each
        lasts = functional.pad(lasts, (0, 0, 0, self.max_span - 1))
        columns = [
            self.mention((firsts + lasts[width : width + len(tokens)] + bias).relu())
            for width, bias in enumerate(self.width_bias)
        ]
        possible = beside(tokens, within_sentences(passage, self.max_span))
        return torch.cat(columns, dim=1).masked_fill(~possible, -torch.inf)

    def forward(self, tokens: Tensor, spans: Spans) -> Tensor:
        starts, lasts = beside(tokens, spans.starts), beside(tokens, spans.ends - 1)
        inside = starts[:, None] + torch.arange(self.max_span, device=tokens.device)
        outside = inside > lasts[:, None]  # (spans, widths)
        inside = inside.clamp(max=len(tokens) - 1)
        weights = take(self.attention(tokens)[:, 0], inside).masked_fill(outside, -torch.inf)
        pooled = (weights.softmax(-1)[:, None] @ take(tokens, inside))[:, 0]  # (spans, width)
        widths = self.width_embedding((lasts - starts).clamp(max=self.max_span - 1))
        parts = [take(tokens, starts), take(tokens, lasts), pooled, widths]
        vectors = self.project(self.dropout(torch.cat(parts, dim=-1)))
        return functional.layer_norm(vectors, vectors.shape[1:])


class LinkLayer(nn.Module):
    """A cheap bilinear score shortlists a span's candidates; a feed-forward one refines them."""

    def __init__(self, options: RankerOptions) -> None:
        super().__init__()
        self.shortlist = options.shortlist
        # The paper adds a cluster's mention score whole. Here that score is a calibrated log-odds,
        # large enough to drown the rest, so its weight is learned.
        self.cluster_weight = nn.Parameter(torch.zeros(()))
        self.bilinear = nn.Linear(options.width, options.width, bias=False)
        self.prior = nn.Linear(FEATURE_COUNT, 1, bias=False)
        # One layer over [span, state, their product, features], split so as to repeat no part.
        self.from_span = nn.Linear(options.width, options.hidden)
        self.from_state = nn.Linear(options.width, options.hidden, bias=False)
        self.from_product = nn.Linear(options.width, options.hidden, bias=False)
        self.from_features = nn.Linear(FEATURE_COUNT, options.hidden, bias=False)
        self.output = nn.Linear(options.hidden, 1)
        self.dropout = nn.Dropout(options.dropout)
        nn.init.zeros_(self.bilinear.weight)
        nn.init.normal_(self.from_features.weight, std=0.3)

    def forward(
        self, spans: Tensor, states: States, candidates: Tensor, features: Tensor, real: Tensor
    ) -> Links:
        vectors = states.vectors  # (states, width)
        affinity = self.dropout(self.bilinear(spans)) @ vectors.T / vectors.shape[1] ** 0.5
        coarse = (affinity + self.cluster_weight * states.scores).gather(1, candidates)
        coarse = coarse + self.prior(features)[..., 0]
        count = min(self.shortlist, candidates.shape[1])
        coarse, best = coarse.masked_fill(~real, -torch.inf).topk(count)  # (rows, shortlist)
        chosen = candidates.gather(1, best)
        hidden = (
            self.from_span(spans)[:, None]
            + take(self.from_state(vectors), chosen)
            + self.from_product(spans[:, None] * take(vectors, chosen))
            + self.from_features(features.take_along_dim(best[..., None], dim=1))
        )  # (rows, shortlist, hidden)
        return Links(chosen, coarse + self.output(self.dropout(hidden.relu()))[..., 0])


class Network(nn.Module):
    def __init__(self, layers: int, encoder_width: int, types: int, options: RankerOptions) -> None:
        super().__init__()
        self.options = options
        self.tokens = TokenLayer(layers, encoder_width, options)
        self.spans = SpanLayer(options)
        self.solo = _scorer(options.width, FIRST_TYPE + types, options)
        self.position = nn.Embedding(len(SIZE_BUCKETS) + 1, _FEATURE_WIDTH)
        self.salience = _scorer(options.width + _FEATURE_WIDTH, 1, options)
        self.link = LinkLayer(options)

    def read(self, passage: Passage) -> Reading:
        tokens = self.tokens(passage)
        if passage.given is None:
            grid = self.spans.grid(tokens, passage)
            spans = Spans.pruned(passage, grid.detach().cpu().numpy(), self.options.spans_per_token)
            cells = spans.starts * grid.shape[1] + spans.ends - spans.starts - 1
            scores = take(grid.flatten(), beside(grid, cells))
            rejection = torch.zeros_like(scores)
        else:
            grid, spans = tokens[:, :0], Spans.given(passage, passage.given)
            scores = tokens.new_zeros(len(spans))
            rejection = torch.full_like(scores, -torch.inf)
        vectors = self.spans(tokens, spans)
        solo = self.solo(vectors)
        solo = solo + torch.stack([rejection, *[scores] * (solo.shape[1] - 1)], dim=1)
        return Reading(spans, grid, vectors, scores, solo)

    def saliences(self, vectors: Tensor, positions: Ints) -> Tensor:
        """How much each span counts in its cluster, where it is member number `positions`."""
        embedded = self.position(beside(vectors, np.digitize(positions, SIZE_BUCKETS)))
        saliences: Tensor = self.salience(torch.cat([vectors, embedded], dim=-1))[:, 0]
        return saliences

    def links(self, reading: Reading, rows: Ints, clusters: Clusters, states: States) -> Links:
        """For each span of `rows`, its best candidate states and the score of joining each."""
        options, vectors = self.options, reading.vectors
        candidates, real = clusters.candidates(rows, options.candidates, history=options.history)
        features = clusters.features(rows, candidates)
        used, local = np.unique(candidates, return_inverse=True)
        row, in_use = beside(vectors, rows), beside(vectors, used)
        chosen, scores = self.link(
            take(vectors, row),
            States(take(states.vectors, in_use), take(states.scores, in_use)),
            *(beside(vectors, each) for each in (local.reshape(candidates.shape), features, real)),
        )
        return Links(in_use[chosen], scores + take(reading.scores, row)[:, None])
