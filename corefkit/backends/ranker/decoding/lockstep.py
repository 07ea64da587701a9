"""Left-to-right decoding of many passages at once, each in its own lane.

Every step is the same few operations on arrays, whatever is decided, so nothing waits for a GPU
until the end.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from corefkit._util.arrays import Flags, Floats, Ints
from corefkit.backends.ranker.decoding.arrays import (
    Array,
    beside,
    largest,
    log_sum_exp,
    namespace,
    on_host,
    side_by_side,
)
from corefkit.backends.ranker.decoding.lanes import Lane, Slots, SpanTables, first_slot, used_slots
from corefkit.backends.ranker.decoding.scored import Stages
from corefkit.backends.ranker.inputs import relations


class Decided(NamedTuple):
    """For each span of a lane."""

    extended: Ints  # the state that it extends, among the recalled and then the spans; or -1
    added: Flags  # whether it is now in a cluster, perhaps its own
    choices: Ints  # its best choice that involves no cluster
    probabilities: Floats  # of what it did
    margins: Floats  # how far its best cluster scored above that choice
    saliences: Floats
    vectors: Array  # the state that it makes
    masses: Array


class Lockstep:
    def __init__(self, head: Stages, lanes: Sequence[Lane]) -> None:
        """The lanes come longest first."""
        self.head, self.lanes, self.first = head, lanes, first_slot(lanes)
        self.spans = SpanTables.of(head, lanes)
        self.slots, self.effects = Slots.of(head, lanes, self.spans), head.effects()
        like, width = self.spans.vectors, self.slots.sizes.shape[1]
        self.xp, self.rows = namespace(like), beside(like, np.arange(len(lanes)))
        # Codes by a cluster's size, and by the number of states since one.
        sizes, newer = np.arange(relations.SIZE_BUCKETS[-1] + 1), np.arange(width)
        self.size_codes = beside(like, relations.size_codes(sizes))
        newer = newer.clip(max=head.options.candidates)
        self.recency_codes = beside(like, relations.recency_codes(newer))

    def links(self, step: int) -> tuple[Array, Array]:
        """The slots (lanes, shortlist) that this step's spans may join, and the score of each."""
        options, spans, slots, effects = self.head.options, self.spans, self.slots, self.effects
        before = slice(self.first + step)
        is_open, latest = slots.open[:, before], slots.latest[:, before]
        counts = is_open.cumsum(1)
        newer = counts[:, -1:] - counts  # (lanes, slots)
        is_anchor = slots.anchors[step, :, before] & latest
        allowed = is_open & ((newer < options.candidates) | is_anchor)
        fixed, moving = slots.fixed_codes[step, :, before], self.recency_codes.take(newer)
        moving += slots.size_codes[:, before] + slots.shared[:, before, step]
        moving += latest * relations.LATEST
        cheap = effects.moving_prior.take(moving) + effects.fixed_prior[fixed]
        cheap = self.xp.where(allowed, cheap + slots.affinities[:, before, step], -np.inf)
        best = largest(cheap, min(options.shortlist, before.stop))
        scores = cheap[self.rows[:, None], best]
        # The other lanes have only padding left, which is not worth the costly part.
        live = slice(spans.live_lanes[step])
        own = self.rows[live, None], best[live]
        known = effects.fixed_hidden[fixed[own]] + effects.moving_hidden[moving[own]]
        known += spans.own_parts[step, live, None]
        inputs = spans.vectors[step, live], slots.states[own], known
        scores[live] += self.head.stage("refinement", *inputs)
        return best, scores

    def add(self, step: int, extended: Array, added: Array) -> Array:
        """Each span extends the state in a slot, or its own empty one. Returns its salience."""
        spans, slots, xp = self.spans, self.slots, self.xp
        slot, old = self.first + step, (self.rows, extended)
        sizes = slots.sizes[old] + 1
        size_codes = self.size_codes.take(sizes.clip(max=len(self.size_codes) - 1))
        salience = spans.saliences_by_size[step][self.rows, size_codes // relations.SIZE_STEP]
        mass = xp.logaddexp(slots.masses[old], salience)
        share = xp.exp(salience - mass)[:, None]
        for table in slots.states, slots.affinities:
            earlier = table[old]
            table[:, slot] = earlier + share * (table[:, slot] - earlier)
        slots.masses[:, slot] = mass
        slots.sizes[:, slot], slots.size_codes[:, slot] = sizes, size_codes
        slots.shared[:, slot] |= slots.shared[old]
        replaced = slots.latest_slots[:, :slot] == extended[:, None]
        slots.latest_slots[:, :slot] = xp.where(replaced, slot, slots.latest_slots[:, :slot])
        slots.latest[:, :slot] &= ~replaced
        slots.latest[:, slot] = slots.open[:, slot] = added
        return salience

    @np.errstate(divide="ignore")  # a span with no candidate has a total of -inf
    def decode(self) -> list[Decided]:
        records, xp = [], self.xp
        for step in range(len(self.spans.vectors)):
            best, scores = self.links(step)
            # Training shares a cluster's probability among its states, so here they are summed.
            latest_slots = self.slots.latest_slots[self.rows[:, None], best]
            top = xp.amax(scores, 1).clip(min=-1e9)
            same = latest_slots[:, :, None] == latest_slots[:, None]
            sums = (xp.exp(scores - top[:, None])[:, None] * same).sum(2)
            chosen = self.rows, sums.argmax(1)
            total = xp.log(sums[chosen]) + top
            joins, added = self._choose(step, total, scores)
            extended = xp.where(joins, latest_slots[chosen], self.first + step)
            records.append((extended, added, total, self.add(step, extended, added), scores.T))
        return self._decided(*zip(*records, strict=True))

    def _choose(self, step: int, total: Array, scores: Array) -> tuple[Array, Array]:
        """Whether each span joins its best cluster, and whether it is in any afterwards."""
        options, spans = self.head.options, self.spans
        joins = total > spans.solo_scores[step]
        if options.filtering == "prefilter":
            return joins, joins | spans.starts_entity[step]
        everything = self.xp.logaddexp(log_sum_exp(scores, 1), spans.solo_totals[step])
        is_unsure = self.xp.exp(spans.solo_scores[step] - everything) <= options.certainty
        doubted = spans.is_typed[step] & is_unsure
        joins |= doubted & (total > spans.new_scores[step])
        return joins, joins | doubted | spans.starts_entity[step]

    def _decided(self, *records: Sequence[Array]) -> list[Decided]:
        spans, slots, xp = self.spans, self.slots, self.xp
        extended, added, totals, saliences = map(xp.stack, records[:4])  # (spans, lanes) each
        everything = xp.logaddexp(
            log_sum_exp(side_by_side(records[4], -np.inf), 0), spans.solo_totals
        )
        joins = extended != beside(extended, np.arange(len(extended))[:, None] + self.first)
        probabilities = xp.exp(xp.where(joins, totals, spans.solo_scores) - everything)
        extended, margins = xp.where(joins, extended, -1), totals - spans.solo_scores
        columns = extended, added, spans.choices, probabilities, margins, saliences
        decided = []
        for row, arrays in enumerate(zip(*(on_host(each).T for each in columns), strict=True)):
            used = used_slots(self.lanes[row], self.first)
            joined, *others = (each[: used.stop - self.first] for each in arrays)
            made = (each[row, self.first : used.stop] for each in (slots.states, slots.masses))
            decided.append(Decided._make([(joined - used.start).clip(-1), *others, *made]))
        return decided
