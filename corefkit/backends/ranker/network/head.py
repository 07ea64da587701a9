"""The trained head: from the encoder's output to the score of every choice that a span has."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, cast

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from corefkit._util.arrays import Ints
from corefkit.backends.ranker.decoding.scored import (
    FIRST_TYPE,
    NEW_ENTITY,
    NOT_A_MENTION,
    Effects,
    Read,
    ScoredSpans,
    scored_spans,
)
from corefkit.backends.ranker.inputs import SIZE_BUCKETS, KnownClusters, Labels, Passage
from corefkit.backends.ranker.network.devices import on_device_of
from corefkit.backends.ranker.network.group_layer import GroupLayer
from corefkit.backends.ranker.network.layers import FEATURE_WIDTH, scorer, take
from corefkit.backends.ranker.network.link_layer import LinkLayer
from corefkit.backends.ranker.network.span_layers import HeadWordLayer, SpanLayer, ZeroLayer
from corefkit.backends.ranker.network.token_layer import TokenLayer, TokenSources
from corefkit.backends.ranker.options import RankerOptions

_LEAST_IN_TRAINING = 0.03  # probability of being a mention, for a span to be kept


class Links(NamedTuple):
    states: Tensor  # (rows, shortlist)
    scores: Tensor  # (rows, shortlist), -inf for padding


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
        self.zeros = ZeroLayer(len(labels.zeros), options) if labels.zeros else None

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
        self.labels = new.leaning_as(labels, scheme)

    def score(self, passage: Passage, features: Tensor) -> ScoredSpans:
        least = _LEAST_IN_TRAINING if self.training else self.options.least_probability
        return scored_spans(self, passage, next(self.read([passage], [features])), least)

    def read(self, passages: Sequence[Passage], features: Iterable[Tensor]) -> Iterator[Read]:
        for passage, tokens in zip(passages, self.tokens(passages, features), strict=True):
            longest = np.unique_counts(passage.sentences).counts.max()
            yield self.grids(tokens, int(longest) if passage.given is None else 1)

    def grids(self, tokens: Tensor, widths: int) -> Read:
        grid = self.spans.grid(tokens, min(widths, self.options.max_span))
        return Read(tokens, grid, self.zeros.grid(tokens) if self.zeros else grid[:, :0])

    def effects(self) -> Effects:
        return Effects(*self.link.fixed(), *self.link.moving())

    def stage(self, name: str, *arrays: Tensor) -> Any:
        """The stages are from tensors to tensors and no more, so that each can be compiled."""
        return getattr(self, name)(*arrays)

    def span_vectors(self, tokens: Tensor, starts: Tensor, ends: Tensor) -> Any:
        return self.spans(tokens, starts, ends)

    def zero_vectors(self, tokens: Tensor, words: Tensor, relations: Tensor) -> Any:
        assert self.zeros
        return self.zeros(tokens, words, relations)

    def choices(self, vectors: Tensor) -> tuple[Tensor, Tensor]:
        """The scores of those that involve no cluster, and the log-odds of being a group."""
        solo = self.solo(vectors)
        return solo, self.groups.is_group(vectors) if self.groups else solo[:, 0] - torch.inf

    def head_word_scores(
        self, tokens: Tensor, vectors: Tensor, starts: Tensor, ends: Tensor
    ) -> Any:
        assert self.head_words
        return self.head_words(tokens, vectors, starts, ends)

    def link_parts(self, vectors: Tensor, scores: Tensor, genre: Tensor) -> tuple[Tensor, ...]:
        """All of a link's score that follows from one span."""
        link = self.link
        parts = link.members(vectors, scores), link.own_parts(vectors, genre), link.queries(vectors)
        return *parts, self._saliences_by_size(vectors)

    def refinement(self, vectors: Tensor, states: Tensor, known: Tensor) -> Tensor:
        return self.link.refinement(vectors, states, known)

    def part_scores(self, vectors: Tensor, anaphors: Tensor, *parts: Tensor) -> Tensor:
        assert self.groups
        return self.groups.is_part(vectors, anaphors, *parts)

    def saliences(self, vectors: Tensor, positions: Ints) -> Tensor:
        """How much each span counts in its cluster, where it is member number `positions`."""
        buckets = np.digitize(positions, SIZE_BUCKETS) * self.options.position_feature
        embedded = self.position(on_device_of(vectors, buckets))
        saliences: Tensor = self.salience(torch.cat([vectors, embedded], dim=-1))[:, 0]
        return saliences

    def _saliences_by_size(self, vectors: Tensor) -> Tensor:
        """The same for every position at once (spans, size buckets)."""
        first = cast(nn.Linear, self.salience[0])
        own, positional = first.weight.split([vectors.shape[1], FEATURE_WIDTH], dim=1)
        buckets = torch.arange(len(SIZE_BUCKETS) + 1, device=vectors.device)
        positions = functional.linear(
            self.position(buckets * int(self.options.position_feature)), positional, first.bias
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
        genre = on_device_of(vectors, np.array([scored.spans.passage.genre]))
        known = (
            link.own_parts(vectors, genre)[:, None]
            + take(fixed.hidden, fixed_codes.gather(1, best))
            + take(moving.hidden, moving_codes.gather(1, best))
        )
        refinement = link.refinement(vectors, take(states, chosen), known)
        return Links(chosen, cheap + refinement + scored.scores[:, None])
