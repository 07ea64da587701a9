"""The trained head: from the encoder's output to the score of every choice that a span has.

A span's choices are, in order: not a mention, a new entity, each type of non-referring mention,
and then joining each of its candidate cluster states.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, cast

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from corefkit._util.arrays import Ints
from corefkit.backends.ranker.inputs import (
    SIZE_BUCKETS,
    KnownClusters,
    Labels,
    Passage,
    Spans,
    relations,
    within_sentences,
)
from corefkit.backends.ranker.network.devices import on_device_of
from corefkit.backends.ranker.network.group_layer import GroupLayer
from corefkit.backends.ranker.network.head_word_layer import HeadWordLayer
from corefkit.backends.ranker.network.layers import (
    FEATURE_WIDTH,
    Dropout,
    RelationLayer,
    scorer,
    scorer_top,
    take,
)
from corefkit.backends.ranker.network.token_layer import TokenLayer, TokenSources
from corefkit.backends.ranker.network.zero_layer import ZeroLayer
from corefkit.backends.ranker.options import RankerOptions

NOT_A_MENTION, NEW_ENTITY, FIRST_TYPE = 0, 1, 2

_SPAN_HIDDEN = 128
_LEAST_IN_TRAINING = 0.03  # probability of being a mention, for a span to be kept
_GENRE_DROPOUT = 0.3  # so that it also learns to do without


class ScoredSpans(NamedTuple):
    """All that the head makes of a passage before it decides anything."""

    spans: Spans
    grid: Tensor  # (tokens, widths) every span's mention score
    vectors: Tensor  # (spans, width)
    scores: Tensor  # (spans,)
    solo: Tensor  # (spans, choices) the choices that involve no cluster
    zero_grid: Tensor | None = None  # (tokens, relations) every zero's mention score
    head_words: Tensor | None = None  # (spans, widths)


class Links(NamedTuple):
    states: Tensor  # (rows, shortlist)
    scores: Tensor  # (rows, shortlist), -inf for padding


class SpanLayer(nn.Module):
    """Mention scores that need no span vector, and vectors for the spans that are kept."""

    def __init__(self, options: RankerOptions) -> None:
        super().__init__()
        self.max_span = options.max_span
        self.edges = nn.Linear(options.width, 2 * _SPAN_HIDDEN)
        self.width_bias = nn.Parameter(torch.zeros(options.max_span, _SPAN_HIDDEN))
        self.mention = nn.Linear(_SPAN_HIDDEN, 1)
        self.attention = nn.Linear(options.width, 1)
        self.width_embedding = nn.Embedding(options.max_span, FEATURE_WIDTH)
        self.project = nn.Linear(3 * options.width + FEATURE_WIDTH, options.width)
        self.dropout = Dropout(options.dropout)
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
        possible = on_device_of(tokens, within_sentences(passage, widths))
        return torch.cat(columns, dim=1).masked_fill(~possible, -torch.inf)

    def forward(self, tokens: Tensor, spans: Spans) -> Tensor:
        starts, lasts = on_device_of(tokens, spans.starts), on_device_of(tokens, spans.ends - 1)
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


class LinkLayer(nn.Module):
    """A cheap bilinear score shortlists a span's candidates; a feed-forward one refines them."""

    def __init__(self, genres: int, options: RankerOptions) -> None:
        super().__init__()
        self.width, self.knows_genre = options.width, options.genre_feature
        # The paper adds a cluster's mention score whole. Here that score is a calibrated log-odds,
        # large enough to drown the rest, so its weight is learned.
        self.cluster_weight = nn.Parameter(torch.zeros(1))
        self.bilinear = nn.Linear(options.width, options.width, bias=False)
        self.fixed = RelationLayer(relations.FIXED, options)
        self.moving = RelationLayer(relations.MOVING, options)
        # One layer over [span, state, their product, relations], split so as to repeat no part.
        self.from_span = nn.Linear(options.width, options.hidden)
        self.from_state = nn.Linear(options.width, options.hidden, bias=False)
        self.from_product = nn.Linear(options.width, options.hidden, bias=False)
        self.genre = nn.Parameter(torch.zeros(genres, options.hidden))
        self.output = scorer_top(1, options)
        self.dropout = Dropout(options.dropout)
        nn.init.zeros_(self.bilinear.weight)

    def members(self, scored: ScoredSpans) -> Tensor:
        """Each span's vector, mention score and share of the hidden layer (spans, state width).

        All three are linear in a cluster's members, so a state is a weighted sum of these rows.
        """
        vectors = scored.vectors
        return torch.cat([vectors, scored.scores[:, None], self.from_state(vectors)], dim=1)

    def own_parts(self, scored: ScoredSpans) -> Tensor:
        """Each span's share of the hidden layer, as the one that joins (spans, hidden)."""
        parts: Tensor = self.from_span(scored.vectors)
        if not self.knows_genre or not (genre := scored.spans.passage.genre):
            return parts
        known = torch.rand((), device=parts.device) >= _GENRE_DROPOUT if self.training else 1
        return parts + self.genre[genre - 1] * known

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
        refinement: Tensor = self.output(hidden)[..., 0]
        return refinement


class Head(nn.Module):
    def __init__(self, inputs: TokenSources, labels: Labels, options: RankerOptions) -> None:
        super().__init__()
        self.options, self.labels = options, labels
        self.tokens = TokenLayer(inputs, len(labels.schemes), options)
        self.spans = SpanLayer(options)
        self.solo = scorer(options.width, FIRST_TYPE + len(labels.types), options)
        self.position = nn.Embedding(len(SIZE_BUCKETS) + 1, FEATURE_WIDTH)
        self.salience = scorer(options.width + FEATURE_WIDTH, 1, options)
        self.link = LinkLayer(len(labels.genres), options)
        self.groups = GroupLayer(options) if labels.split_antecedents else None
        self.head_words = HeadWordLayer(options) if labels.heads else None
        self.zeros = ZeroLayer(labels.zeros, options) if labels.zeros else None

    def inherit(self, weights: Mapping[str, Tensor], labels: Labels, scheme: str) -> None:
        """Start from another network's weights. A new scheme starts as that one's `scheme`."""
        own, new, last = self.state_dict(), self.labels, len(self.solo) - 1
        own["tokens.scheme.weight"][:] = weights["tokens.scheme.weight"][labels.scheme_row(scheme)]
        own[f"solo.{last}.bias"][FIRST_TYPE:] = -3.0  # and a new type as a rare one
        choices = [NOT_A_MENTION, NEW_ENTITY]
        rows: dict[str, tuple[Sequence[object], Sequence[object]]] = {
            "tokens.scheme.weight": (new.schemes, labels.schemes),
            "link.genre": (new.genres, labels.genres),
            "zeros.relation.weight": (new.zeros, labels.zeros),
        }
        for part in f"{last}.weight", f"{last}.bias":
            rows[f"solo.{part}"] = [*choices, *new.types], [*choices, *labels.types]
            rows[f"zeros.mention.{part}"] = new.zeros, labels.zeros
        for name, value in weights.items():
            if name not in rows:
                own[name].copy_(value)
                continue
            names, earlier = rows[name]
            for label in set(names).intersection(earlier):
                own[name][names.index(label)] = value[earlier.index(label)]

    def score(self, passage: Passage, features: Tensor) -> ScoredSpans:
        return self.score_all([passage], [features])[0]

    def score_all(
        self, passages: Sequence[Passage], features: Iterable[Tensor]
    ) -> list[ScoredSpans]:
        return list(map(self._scored, passages, self.tokens(passages, features)))

    def _scored(self, passage: Passage, tokens: Tensor) -> ScoredSpans:
        least = _LEAST_IN_TRAINING if self.training else self.options.least_probability
        if passage.given is None:
            grid = self.spans.grid(tokens, passage)
            spans = Spans.pruned(
                passage, grid.detach().cpu().numpy(), self.options.spans_per_token, least
            )
            cells = spans.starts * grid.shape[1] + spans.ends - spans.starts - 1
            scores = take(grid.flatten(), on_device_of(grid, cells))
            rejection = torch.zeros_like(scores)
        else:
            grid, spans = tokens[:, :0], Spans.given(passage, passage.given)
            scores = tokens.new_zeros(len(spans))
            rejection = torch.full_like(scores, -torch.inf)
        vectors, zero_grid = self.spans(tokens, spans), None
        if self.zeros:
            zero_grid = self.zeros.grid(tokens)
            if zeros := self.zeros.kept(zero_grid, passage, least):
                spans, order = spans.with_zeros(zeros)
                added = *self.zeros(tokens, zero_grid, passage, zeros), scores.new_zeros(len(zeros))
                vectors, scores, rejection = (
                    take(torch.cat(pair), on_device_of(tokens, order))
                    for pair in zip((vectors, scores, rejection), added, strict=True)
                )
        solo = self.solo(vectors)
        solo = solo + torch.stack([rejection, *[scores] * (solo.shape[1] - 1)], dim=1)
        head_words = self.head_words(tokens, vectors, spans) if self.head_words else None
        return ScoredSpans(spans, grid, vectors, scores, solo, zero_grid, head_words)

    def saliences(self, vectors: Tensor, positions: Ints) -> Tensor:
        """How much each span counts in its cluster, where it is member number `positions`."""
        buckets = np.digitize(positions, SIZE_BUCKETS) * self.options.position_feature
        embedded = self.position(on_device_of(vectors, buckets))
        saliences: Tensor = self.salience(torch.cat([vectors, embedded], dim=-1))[:, 0]
        return saliences

    def saliences_by_size(self, vectors: Tensor) -> Tensor:
        """The same for every position at once (spans, size buckets)."""
        first = cast(nn.Linear, self.salience[0])
        own, positional = first.weight.split([vectors.shape[1], FEATURE_WIDTH], dim=1)
        buckets = np.arange(len(SIZE_BUCKETS) + 1) * self.options.position_feature
        positions = functional.linear(
            self.position(on_device_of(vectors, buckets)), positional, first.bias
        )
        saliences: Tensor = self.salience[1:]((vectors @ own.T)[:, None] + positions)[..., 0]
        return saliences

    def links(self, scored: ScoredSpans, clusters: KnownClusters, states: Tensor) -> Links:
        """For every span at once, its best candidate states and the score of joining each."""
        options, link, vectors = self.options, self.link, scored.vectors
        *listed, real = clusters.candidates(options.candidates, history=options.history)
        candidates, fixed_codes, moving_codes = (on_device_of(vectors, each) for each in listed)
        fixed, moving, queries = link.fixed(), link.moving(), link.queries(vectors)
        cheap = (queries @ states[:, : queries.shape[1]].T).gather(1, candidates)
        cheap = cheap + take(fixed.prior, fixed_codes) + take(moving.prior, moving_codes)
        count = min(options.shortlist, candidates.shape[1])
        cheap, best = cheap.masked_fill(~on_device_of(cheap, real), -torch.inf).topk(count)
        chosen = candidates.gather(1, best)  # (spans, shortlist)
        known = (
            link.own_parts(scored)[:, None]
            + take(fixed.hidden, fixed_codes.gather(1, best))
            + take(moving.hidden, moving_codes.gather(1, best))
        )
        refinement = link.refinement(vectors, take(states, chosen), known)
        return Links(chosen, cheap + refinement + scored.scores[:, None])
