"""Left-to-right decoding of many passages at once, each in its own lane.

A lane is a row of slots: the states recalled from earlier passages, then one for each span, which
becomes a state if the span is added. Every step is the same few tensor operations, whatever is
decided, so nothing waits for the device until the end.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from corefkit.backends.numbering import Flags, Floats, Ints
from corefkit.backends.ranker.decoding.memory import Recalled
from corefkit.backends.ranker.inputs import relations
from corefkit.backends.ranker.network.devices import on_device_of
from corefkit.backends.ranker.network.head import FIRST_TYPE, NEW_ENTITY, Head, ScoredSpans


class Lane(NamedTuple):
    scored: ScoredSpans
    recalled: Recalled


class Decided(NamedTuple):
    """For each span of a lane."""

    extended: Ints  # the state that it extends, among the recalled and then the spans; or -1
    added: Flags  # whether it is now in a cluster, perhaps its own
    choices: Ints  # its best choice that involves no cluster
    probabilities: Floats  # of what it did
    margins: Floats  # how far its best cluster scored above that choice
    saliences: Floats
    vectors: Tensor  # the state that it makes
    masses: Tensor


class Lockstep:
    def __init__(self, head: Head, lanes: Sequence[Lane]) -> None:
        """The lanes come longest first."""
        self.head, self.lanes = head, lanes
        link, scored_passages = head.link, [lane.scored for lane in lanes]
        self.like = like = scored_passages[0].vectors
        self.first = max(1, *(len(lane.recalled.latest) for lane in lanes))  # the first span's slot
        self.steps = max(len(scored.spans) for scored in scored_passages)
        self.live = [
            sum(len(r.spans) > step for r in scored_passages) for step in range(self.steps)
        ]
        slots = self.first + self.steps

        def by_span(part: Callable[[ScoredSpans], Tensor]) -> Tensor:
            return pad_sequence(list(map(part, scored_passages)))  # (spans, lanes, ...)

        # What no decision changes. A lane's padding spans choose to be no mention.
        self.vectors = by_span(lambda scored: scored.vectors)
        queries = by_span(lambda scored: link.queries(scored.vectors))
        self.own_parts = by_span(link.own_parts)
        self.saliences_by_size = by_span(lambda scored: head.saliences_by_size(scored.vectors))
        solo = by_span(lambda scored: scored.solo - scored.scores[:, None])
        self.solo_totals, (self.solo_scores, self.choices) = solo.logsumexp(2), solo.max(2)
        self.starts_entity, self.new_scores = self.choices == NEW_ENTITY, solo[..., NEW_ENTITY]
        self.is_typed = self.choices >= FIRST_TYPE
        self.fixed, self.moving = link.fixed(), link.moving()
        self.size_codes = on_device_of(
            like, relations.size_codes(np.arange(relations.SIZE_BUCKETS[-1] + 1))
        )
        newer = np.arange(slots).clip(max=head.options.candidates)
        self.recency_codes = on_device_of(like, relations.recency_codes(newer))
        self.row_starts = torch.arange(len(lanes), device=like.device)[:, None] * slots

        # The slots, each (lanes, slots, ...). A span's starts as a cluster with no member.
        self.states = link.no_state().repeat(len(lanes), slots, 1)
        self.masses = like.new_full((len(lanes), slots), -torch.inf)
        for row, (scored, recalled) in enumerate(lanes):
            used = self._used(row)
            self.states[row, used] = torch.cat([recalled.states.vectors, link.members(scored)])
            self.masses[row, used.start : self.first] = recalled.states.masses
        # The cheap score is linear in a state, so it too is a weighted sum of its members'.
        self.affinities = self.states[..., : queries.shape[2]] @ queries.permute(1, 2, 0)
        self._lay_out(slots)

    def _used(self, row: int) -> slice:
        scored, recalled = self.lanes[row]
        return slice(self.first - len(recalled.latest), self.first + len(scored.spans))

    def _lay_out(self, slots: int) -> None:
        count, first = len(self.lanes), self.first
        sizes, latest_slots = (
            np.zeros((count, slots), np.int64),
            np.tile(np.arange(slots), (count, 1)),
        )
        latest, shared = (
            np.zeros((count, slots), bool),
            np.zeros((count, slots, self.steps), np.uint8),
        )
        fixed, anchors = (np.zeros((self.steps, count, slots), kind) for kind in (np.int16, bool))
        for row, (scored, (states, is_latest, keys, anchored)) in enumerate(self.lanes):
            facts, used = scored.spans.facts, self._used(row)
            old, spans = slice(used.start, first), slice(len(facts))
            sizes[row, old], latest[row, old], anchors[spans, row, old] = (
                states.sizes,
                is_latest,
                anchored,
            )
            latest_of = dict(zip(states.owners.tolist(), range(used.start, first), strict=True))
            latest_slots[row, old] = [latest_of[owner] for owner in states.owners.tolist()]
            shared[row, used, spans] = np.vstack(
                [keys, relations.shared_keys(facts[:, None], facts)]
            )
            newest = np.concatenate([states.facts, facts])
            fixed[spans, row, used] = relations.fixed_codes(facts[:, None], newest)
        arrays: list[NDArray[Any]] = [sizes, latest_slots, latest, shared, fixed, anchors]
        self.sizes, self.latest_slots, self.latest, self.shared, self.fixed_codes, self.anchors = (
            on_device_of(self.like, array) for array in arrays
        )  # a head is the slot of the cluster's latest state
        self.fixed_priors = self.fixed.prior[self.fixed_codes.int()]
        self.open = self.sizes > 0 if self.head.options.history else self.latest
        self.own_size_codes = on_device_of(self.like, relations.size_codes(sizes))

    def links(self, step: int) -> tuple[Tensor, Tensor]:
        """The slots (lanes, shortlist) that this step's spans may join, and the score of each."""
        options, before = self.head.options, slice(self.first + step)
        is_open, latest = self.open[:, before], self.latest[:, before]
        counts = is_open.cumsum(1)
        newer = counts[:, -1:] - counts  # (lanes, slots)
        allowed = is_open & (
            (newer < options.candidates) | (self.anchors[step, :, before] & latest)
        )
        moving = self.recency_codes.take(newer) + self.own_size_codes[:, before]
        moving.add_(self.shared[:, before, step]).add_(latest, alpha=relations.LATEST)
        cheap = self.moving.prior.take(moving).add_(self.fixed_priors[step, :, before])
        cheap.add_(self.affinities[:, before, step])
        cheap, best = cheap.where(allowed, -torch.inf).topk(min(options.shortlist, before.stop))
        live = slice(self.live[step])  # the rest is padding, and not worth the costly part
        own = best[live]
        known = functional.embedding(self.fixed_codes[step].gather(1, own).int(), self.fixed.hidden)
        known.add_(functional.embedding(moving.gather(1, own), self.moving.hidden))
        known.add_(self.own_parts[step, live, None])
        states = functional.embedding(own + self.row_starts[live], self.states.flatten(0, 1))
        cheap[live].add_(self.head.link.refinement(self.vectors[step, live], states, known))
        return best, cheap

    def add(self, step: int, extended: Tensor, added: Tensor) -> Tensor:
        """Each span extends the state in a slot, or its own empty one. Returns its salience."""
        slot, places = self.first + step, extended + self.row_starts[:, 0]

        def old(table: Tensor) -> Tensor:
            return table.flatten(0, 1).index_select(0, places)  # faster than by row and slot

        sizes = old(self.sizes).add_(1)
        size_codes = self.size_codes.take(sizes.clamp(max=len(self.size_codes) - 1))
        buckets = size_codes[:, None] // relations.SIZE_STEP
        salience = self.saliences_by_size[step].gather(1, buckets)[:, 0]
        mass = torch.logaddexp(old(self.masses), salience)
        share = (salience - mass).exp_()[:, None]
        for table in self.states, self.affinities:
            torch.lerp(old(table), own := table[:, slot], share, out=own)
        self.masses[:, slot] = mass
        self.sizes[:, slot], self.own_size_codes[:, slot] = sizes, size_codes
        self.shared[:, slot].bitwise_or_(old(self.shared))
        self.latest_slots.masked_fill_(self.latest_slots == extended[:, None], slot)
        self.latest.scatter_(1, extended[:, None], False)
        self.latest[:, slot] = self.open[:, slot] = added
        return salience

    def decode(self) -> list[Decided]:
        records = []
        for step in range(self.steps):
            best, scores = self.links(step)
            # Training shares a cluster's probability among its states, so here they are summed.
            latest_slots = self.latest_slots.gather(1, best)
            top = scores.amax(1, keepdim=True).clamp_(min=-1e9)
            same = latest_slots[:, :, None] == latest_slots[:, None]
            total, chosen = ((scores - top).exp_()[:, None] * same).sum(2).max(1)
            total = total.log_().add_(top[:, 0])
            joins, added = self._choose(step, total, scores)
            extended = latest_slots.gather(1, chosen[:, None])[:, 0].where(joins, self.first + step)
            records.append((extended, added, total, self.add(step, extended, added), scores))
        return self._decided(*zip(*records, strict=True))

    def _choose(self, step: int, total: Tensor, scores: Tensor) -> tuple[Tensor, Tensor]:
        """Whether each span joins its best cluster, and whether it is in any afterwards."""
        options, joins = self.head.options, total > self.solo_scores[step]
        if options.filtering == "prefilter":
            return joins, joins | self.starts_entity[step]
        everything = scores.logsumexp(1).logaddexp(self.solo_totals[step])
        is_unsure = (self.solo_scores[step] - everything).exp() <= options.certainty
        doubted = self.is_typed[step] & is_unsure
        joins |= doubted & (total > self.new_scores[step])
        return joins, joins | doubted | self.starts_entity[step]

    def _decided(self, *records: Sequence[Tensor]) -> list[Decided]:
        extended, added, totals, saliences = (torch.stack(list(each)) for each in records[:4])
        scores = pad_sequence([each.T for each in records[4]], padding_value=-torch.inf)
        everything = scores.logsumexp(0).logaddexp(self.solo_totals)  # (spans, lanes)
        own = torch.arange(self.steps, device=extended.device)[:, None] + self.first
        probabilities = (self.solo_scores.where(extended == own, totals) - everything).exp()
        extended = extended.where(extended != own, -1)
        columns = extended, added, self.choices, probabilities, totals - self.solo_scores, saliences
        decided = []
        for row, arrays in enumerate(zip(*(each.T.cpu().numpy() for each in columns), strict=True)):
            used = self._used(row)
            slots, *others = (each[: used.stop - self.first] for each in arrays)
            made = (each[row, self.first : used.stop] for each in (self.states, self.masses))
            decided.append(Decided._make([(slots - used.start).clip(-1), *others, *made]))
        return decided
