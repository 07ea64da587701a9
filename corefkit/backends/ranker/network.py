"""The trained head: from the encoder's output to the score of every choice that a span has.

A span's choices are, in order: not a mention, a new entity, each type of non-referring mention,
and then joining each of its candidate cluster states.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from corefkit.backends.numbering import Ints
from corefkit.backends.ranker import relations
from corefkit.backends.ranker.clusters import Clusters
from corefkit.backends.ranker.devices import beside
from corefkit.backends.ranker.options import RankerOptions
from corefkit.backends.ranker.passage import Passage
from corefkit.backends.ranker.relations import SIZE_BUCKETS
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


class Effects(NamedTuple):
    prior: Tensor  # (codes,)
    hidden: Tensor  # (codes, hidden)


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

    def forward(self, passage: Passage, features: Tensor) -> Tensor:
        layers = features[-len(passage) :].to(self.mix.device).float()  # (tokens, layers, encoder)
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
        widths = min(self.max_span, int(np.unique_counts(passage.sentences).counts.max()))
        lasts = functional.pad(lasts, (0, 0, 0, widths - 1))
        columns = [
            self.mention((firsts + lasts[width : width + len(tokens)]).add_(bias).relu_())
            for width, bias in enumerate(self.width_bias[:widths])
        ]
        possible = beside(tokens, within_sentences(passage, widths))
        return torch.cat(columns, dim=1).masked_fill(~possible, -torch.inf)

    def forward(self, tokens: Tensor, spans: Spans) -> Tensor:
        starts, lasts = beside(tokens, spans.starts), beside(tokens, spans.ends - 1)
        inside = starts[:, None] + torch.arange(self.max_span, device=tokens.device)
        outside = inside > lasts[:, None]  # (spans, widths)
        inside = inside.clamp(max=len(tokens) - 1)
        weights = take(self.attention(tokens)[:, 0], inside).masked_fill(outside, -torch.inf)
        pooled = functional.embedding_bag(
            inside, tokens, mode="sum", per_sample_weights=weights.softmax(-1)
        )  # (spans, width)
        widths = self.width_embedding((lasts - starts).clamp(max=self.max_span - 1))
        parts = [take(tokens, starts), take(tokens, lasts), pooled, widths]
        vectors = self.project(self.dropout(torch.cat(parts, dim=-1)))
        return functional.layer_norm(vectors, vectors.shape[1:])


class RelationLayer(nn.Module):
    """What each of the `relations` codes adds to the cheap score and to the hidden layer."""

    indicators: Tensor

    def __init__(self, groups: Sequence[int], hidden: int) -> None:
        super().__init__()
        self.prior = nn.Linear(sum(groups), 1, bias=False)
        self.hidden = nn.Linear(sum(groups), hidden, bias=False)
        nn.init.normal_(self.hidden.weight, std=0.3)
        indicators = beside(self.prior.weight, relations.indicators(groups))
        self.register_buffer("indicators", indicators, persistent=False)

    def forward(self) -> Effects:
        return Effects(self.prior(self.indicators)[:, 0], self.hidden(self.indicators))


class LinkLayer(nn.Module):
    """A cheap bilinear score shortlists a span's candidates; a feed-forward one refines them."""

    def __init__(self, options: RankerOptions) -> None:
        super().__init__()
        self.width = options.width
        # The paper adds a cluster's mention score whole. Here that score is a calibrated log-odds,
        # large enough to drown the rest, so its weight is learned.
        self.cluster_weight = nn.Parameter(torch.zeros(1))
        self.bilinear = nn.Linear(options.width, options.width, bias=False)
        self.fixed = RelationLayer(relations.FIXED_GROUPS, options.hidden)
        self.moving = RelationLayer(relations.MOVING_GROUPS, options.hidden)
        # One layer over [span, state, their product, relations], split so as to repeat no part.
        self.from_span = nn.Linear(options.width, options.hidden)
        self.from_state = nn.Linear(options.width, options.hidden, bias=False)
        self.from_product = nn.Linear(options.width, options.hidden, bias=False)
        self.output = nn.Linear(options.hidden, 1)
        self.dropout = nn.Dropout(options.dropout)
        nn.init.zeros_(self.bilinear.weight)

    def members(self, reading: Reading) -> Tensor:
        """Each span's vector, mention score and share of the hidden layer (spans, state width).

        All three are linear in a cluster's members, so a state is a weighted sum of these rows.
        """
        vectors = reading.vectors
        return torch.cat([vectors, reading.scores[:, None], self.from_state(vectors)], dim=1)

    def no_state(self) -> Tensor:
        return self.cluster_weight.new_zeros(self.width + 1 + self.from_state.out_features)

    def queries(self, vectors: Tensor) -> Tensor:
        """What gives a span's cheap score when multiplied by the start of a state."""
        affinity = self.dropout(self.bilinear(vectors)) / self.width**0.5
        return torch.cat([affinity, self.cluster_weight.expand(len(vectors), 1)], dim=1)

    def refinement(self, vectors: Tensor, states: Tensor, known: Tensor) -> Tensor:
        """For spans (rows, width) and their states (rows, shortlist, state width).

        `known` is the hidden layer's parts from the span and the relations.
        """
        products = self.from_product(vectors[:, None] * states[..., : self.width])
        hidden = products + states[..., self.width + 1 :] + known  # (rows, shortlist, hidden)
        refinement: Tensor = self.output(self.dropout(hidden.relu()))[..., 0]
        return refinement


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

    def read(self, passage: Passage, features: Tensor) -> Reading:
        tokens = self.tokens(passage, features)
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

    def links(self, reading: Reading, clusters: Clusters, states: Tensor) -> Links:
        """For every span at once, its best candidate states and the score of joining each."""
        options, link, vectors = self.options, self.link, reading.vectors
        *listed, real = clusters.candidates(options.candidates, history=options.history)
        candidates, fixed_codes, moving_codes = (beside(vectors, each) for each in listed)
        fixed, moving, queries = link.fixed(), link.moving(), link.queries(vectors)
        cheap = (queries @ states[:, : queries.shape[1]].T).gather(1, candidates)
        cheap = cheap + take(fixed.prior, fixed_codes) + take(moving.prior, moving_codes)
        count = min(options.shortlist, candidates.shape[1])
        cheap, best = cheap.masked_fill(~beside(cheap, real), -torch.inf).topk(count)
        chosen = candidates.gather(1, best)  # (spans, shortlist)
        known = (
            link.from_span(vectors)[:, None]
            + take(fixed.hidden, fixed_codes.gather(1, best))
            + take(moving.hidden, moving_codes.gather(1, best))
        )
        refinement = link.refinement(vectors, take(states, chosen), known)
        return Links(chosen, cheap + refinement + reading.scores[:, None])
