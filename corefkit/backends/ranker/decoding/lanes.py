"""Passages laid side by side as tensors, each in a lane.

A lane is a row of slots: the cluster states recalled from earlier passages, then one for each
span, which becomes a state if the span is added to a cluster.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from corefkit.backends.ranker.decoding.memory import Recalled
from corefkit.backends.ranker.inputs import relations
from corefkit.backends.ranker.network import FIRST_TYPE, NEW_ENTITY, Head, ScoredSpans, on_device_of


class Lane(NamedTuple):
    scored: ScoredSpans
    recalled: Recalled


def first_slot(lanes: Sequence[Lane]) -> int:
    """That of each lane's first span."""
    return max(1, *(len(lane.recalled.latest) for lane in lanes))


def used_slots(lane: Lane, first: int) -> slice:
    return slice(first - len(lane.recalled.latest), first + len(lane.scored.spans))


class SpanTables(NamedTuple):
    """What is known of each span before decoding begins. Padding chooses to be no mention."""

    vectors: Tensor  # (spans, lanes, width)
    own_parts: Tensor  # (spans, lanes, hidden)
    saliences_by_size: Tensor  # (spans, lanes, size buckets)
    solo_totals: Tensor  # (spans, lanes) the log of the sum over choices that involve no cluster
    solo_scores: Tensor  # (spans, lanes) the best of those choices' scores
    choices: Tensor  # (spans, lanes) that best choice
    starts_entity: Tensor  # (spans, lanes) whether it is to start an entity
    is_typed: Tensor  # (spans, lanes) whether it is to be non-referring
    new_scores: Tensor  # (spans, lanes) the score of starting an entity
    queries: Tensor  # (spans, lanes, width + 1)
    live_lanes: list[int]  # (spans,) how many lanes are that long

    @classmethod
    def of(cls, head: Head, lanes: Sequence[Lane]) -> "SpanTables":
        def by_span(part: Callable[[ScoredSpans], Tensor]) -> Tensor:
            return pad_sequence([part(lane.scored) for lane in lanes])

        queries = by_span(lambda scored: head.link.queries(scored.vectors))
        vectors, own_parts = by_span(lambda scored: scored.vectors), by_span(head.link.own_parts)
        saliences = by_span(lambda scored: head.saliences_by_size(scored.vectors))
        solo = by_span(lambda scored: scored.solo - scored.scores[:, None])
        scores, choices = solo.max(2)
        live = [sum(len(lane.scored.spans) > n for lane in lanes) for n in range(len(solo))]
        return cls(
            vectors, own_parts, saliences, solo.logsumexp(2), scores, choices,
            choices == NEW_ENTITY, choices >= FIRST_TYPE, solo[..., NEW_ENTITY], queries, live,
        )  # fmt: skip


class Slots(NamedTuple):
    """Changed in place as spans are decided. A span's slot starts as a cluster with no member."""

    states: Tensor  # (lanes, slots, state width)
    masses: Tensor  # (lanes, slots) the log of the sum of the members' unnormalised attention
    affinities: Tensor  # (lanes, slots, spans) the cheap score, which is linear in a state
    open: Tensor  # (lanes, slots) whether a span may join it
    sizes: Tensor  # (lanes, slots)
    latest: Tensor  # (lanes, slots) whether it is its cluster's latest state
    latest_slots: Tensor  # (lanes, slots) where that state is
    size_codes: Tensor  # (lanes, slots)
    shared: Tensor  # (lanes, slots, spans) the keys that its members share with the span
    fixed_codes: Tensor  # (spans, lanes, slots)
    anchors: Tensor  # (spans, lanes, slots) whether it is a candidate however old

    @classmethod
    def of(cls, head: Head, lanes: Sequence[Lane], tables: SpanTables) -> "Slots":
        first, steps, like = first_slot(lanes), len(tables.vectors), tables.vectors
        shape = len(lanes), first + steps
        vectors, masses = head.link.no_state().repeat(*shape, 1), like.new_full(shape, -torch.inf)
        sizes, latest = np.zeros(shape, np.int64), np.zeros(shape, bool)
        latest_slots, shared = np.indices(shape)[1], np.zeros((*shape, steps), np.uint8)
        fixed, anchors = np.zeros((steps, *shape), np.int16), np.zeros((steps, *shape), bool)
        for row, lane in enumerate(lanes):
            states, is_latest, keys, anchored = lane.recalled
            facts, used = lane.scored.spans.facts, used_slots(lane, first)
            old, spans = slice(used.start, first), slice(len(facts))
            vectors[row, used] = torch.cat([states.vectors, head.link.members(lane.scored)])
            masses[row, old], sizes[row, old] = states.masses, states.sizes
            latest[row, old], anchors[spans, row, old] = is_latest, anchored
            latest_of = dict(zip(states.owners.tolist(), range(used.start, first), strict=True))
            latest_slots[row, old] = [latest_of[owner] for owner in states.owners.tolist()]
            own_keys = relations.shared_keys(facts[:, None], facts)
            shared[row, used, spans] = np.vstack([keys, own_keys])
            newest = np.concatenate([states.facts, facts])
            fixed[spans, row, used] = relations.fixed_codes(facts[:, None], newest)
        affinities = vectors[..., : tables.queries.shape[2]] @ tables.queries.permute(1, 2, 0)
        arrays = sizes, latest, latest_slots, relations.size_codes(sizes), shared, fixed, anchors
        moved = [on_device_of(like, array) for array in arrays]
        is_open = moved[0] > 0 if head.options.history else moved[1]
        return cls(vectors, masses, affinities, is_open, *moved)
