"""Passages laid side by side, each in a lane.

A lane is a row of slots: the cluster states recalled from earlier passages, then one for each
span, which becomes a state if the span is added to a cluster.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from corefkit.backends.ranker.decoding.arrays import (
    Array,
    beside,
    filled,
    log_sum_exp,
    namespace,
    side_by_side,
)
from corefkit.backends.ranker.decoding.memory import Recalled
from corefkit.backends.ranker.decoding.scored import FIRST_TYPE, NEW_ENTITY, ScoredSpans, Stages
from corefkit.backends.ranker.inputs import relations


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

    vectors: Array  # (spans, lanes, width)
    members: Array  # (spans, lanes, state width) each as a cluster of its own
    own_parts: Array  # (spans, lanes, hidden)
    saliences_by_size: Array  # (spans, lanes, size buckets)
    solo_totals: Array  # (spans, lanes) the log of the sum over choices that involve no cluster
    solo_scores: Array  # (spans, lanes) the best of those choices' scores
    choices: Array  # (spans, lanes) that best choice
    starts_entity: Array  # (spans, lanes) whether it is to start an entity
    is_typed: Array  # (spans, lanes) whether it is to be non-referring
    new_scores: Array  # (spans, lanes) the score of starting an entity
    queries: Array  # (spans, lanes, width + 1)
    live_lanes: list[int]  # (spans,) how many lanes are that long

    @classmethod
    def of(cls, head: Stages, lanes: Sequence[Lane]) -> "SpanTables":
        scored = [lane.scored for lane in lanes]
        genres = (beside(s.vectors, np.array([s.spans.passage.genre])) for s in scored)
        parts = (
            head.stage("link_parts", each.vectors, each.scores, genre)
            for each, genre in zip(scored, genres, strict=True)
        )
        members, own_parts, queries, saliences = map(side_by_side, zip(*parts, strict=True))
        solo = side_by_side([each.solo - each.scores[:, None] for each in scored])
        scores, choices = namespace(solo).amax(solo, 2), solo.argmax(2)
        live = [sum(len(each.spans) > n for each in scored) for n in range(len(solo))]
        return cls(
            side_by_side([each.vectors for each in scored]), members, own_parts, saliences,
            log_sum_exp(solo, 2), scores, choices, choices == NEW_ENTITY, choices >= FIRST_TYPE,
            solo[..., NEW_ENTITY], queries, live,
        )  # fmt: skip


class Slots(NamedTuple):
    """Changed in place as spans are decided. A span's slot starts as a cluster with no member."""

    states: Array  # (lanes, slots, state width)
    masses: Array  # (lanes, slots) the log of the sum of the members' unnormalised attention
    affinities: Array  # (lanes, slots, spans) the cheap score, which is linear in a state
    open: Array  # (lanes, slots) whether a span may join it
    sizes: Array  # (lanes, slots)
    latest: Array  # (lanes, slots) whether it is its cluster's latest state
    latest_slots: Array  # (lanes, slots) where that state is
    size_codes: Array  # (lanes, slots)
    shared: Array  # (lanes, slots, spans) the keys that its members share with the span
    fixed_codes: Array  # (spans, lanes, slots)
    anchors: Array  # (spans, lanes, slots) whether it is a candidate however old

    @classmethod
    def of(cls, head: Stages, lanes: Sequence[Lane], tables: SpanTables) -> "Slots":
        first, steps, like = first_slot(lanes), len(tables.vectors), tables.vectors
        shape = len(lanes), first + steps
        vectors, masses = (
            filled(like, [*shape, tables.members.shape[2]]),
            filled(like, shape, -np.inf),
        )
        vectors[:, first:] = tables.members.swapaxes(0, 1)
        sizes, latest = np.zeros(shape, np.int64), np.zeros(shape, bool)
        latest_slots, shared = np.indices(shape)[1], np.zeros((*shape, steps), np.uint8)
        fixed, anchors = np.zeros((steps, *shape), np.int32), np.zeros((steps, *shape), bool)
        for row, lane in enumerate(lanes):
            states, is_latest, keys, anchored = lane.recalled
            facts, used = lane.scored.spans.facts, used_slots(lane, first)
            old, spans = slice(used.start, first), slice(len(facts))
            vectors[row, old], masses[row, old] = states.vectors, states.masses
            sizes[row, old] = states.sizes
            latest[row, old], anchors[spans, row, old] = is_latest, anchored
            latest_of = dict(zip(states.owners.tolist(), range(used.start, first), strict=True))
            latest_slots[row, old] = [latest_of[owner] for owner in states.owners.tolist()]
            own_keys = relations.shared_keys(facts[:, None], facts)
            shared[row, used, spans] = np.vstack([keys, own_keys])
            newest = np.concatenate([states.facts, facts])
            fixed[spans, row, used] = relations.fixed_codes(facts[:, None], newest)
        queries = namespace(like).moveaxis(tables.queries, 0, 2)
        affinities = vectors[..., : queries.shape[1]] @ queries
        arrays = sizes, latest, latest_slots, relations.size_codes(sizes), shared, fixed, anchors
        moved = [beside(like, array) for array in arrays]
        is_open = moved[0] > 0 if head.options.history else moved[1]
        return cls(vectors, masses, affinities, is_open, *moved)
