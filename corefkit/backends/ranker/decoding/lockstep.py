"""Left-to-right decoding of many passages at once, each in its own lane.

Every step is the same few tensor operations, whatever is decided, so nothing waits for the device
until the end.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from corefkit._util.arrays import Flags, Floats, Ints
from corefkit.backends.ranker.decoding.lanes import Lane, Slots, SpanTables, first_slot, used_slots
from corefkit.backends.ranker.inputs import relations
from corefkit.backends.ranker.network import Head, on_device_of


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
        self.head, self.lanes, self.first = head, lanes, first_slot(lanes)
        self.spans = SpanTables.of(head, lanes)
        self.slots = Slots.of(head, lanes, self.spans)
        self.fixed, self.moving = head.link.fixed(), head.link.moving()
        self.fixed_priors = self.fixed.prior[self.slots.fixed_codes.int()]  # (spans, lanes, slots)
        like, width = self.spans.vectors, self.slots.sizes.shape[1]
        # Codes by a cluster's size, and by the number of states since one.
        sizes, newer = np.arange(relations.SIZE_BUCKETS[-1] + 1), np.arange(width)
        self.size_codes = on_device_of(like, relations.size_codes(sizes))
        newer = newer.clip(max=head.options.candidates)
        self.recency_codes = on_device_of(like, relations.recency_codes(newer))
        self.row_starts = torch.arange(len(lanes), device=like.device)[:, None] * width

    def links(self, step: int) -> tuple[Tensor, Tensor]:
        """The slots (lanes, shortlist) that this step's spans may join, and the score of each."""
        options, spans, slots = self.head.options, self.spans, self.slots
        before = slice(self.first + step)
        is_open, latest = slots.open[:, before], slots.latest[:, before]
        counts = is_open.cumsum(1)
        newer = counts[:, -1:] - counts  # (lanes, slots)
        allowed = is_open & (
            (newer < options.candidates) | (slots.anchors[step, :, before] & latest)
        )
        moving = self.recency_codes.take(newer) + slots.size_codes[:, before]
        moving.add_(slots.shared[:, before, step]).add_(latest, alpha=relations.LATEST)
        cheap = self.moving.prior.take(moving).add_(self.fixed_priors[step, :, before])
        cheap.add_(slots.affinities[:, before, step])
        cheap, best = cheap.where(allowed, -torch.inf).topk(min(options.shortlist, before.stop))
        # The other lanes have only padding left, which is not worth the costly part.
        live = slice(spans.live_lanes[step])
        own = best[live]
        known = functional.embedding(
            slots.fixed_codes[step].gather(1, own).int(), self.fixed.hidden
        )
        known.add_(functional.embedding(moving.gather(1, own), self.moving.hidden))
        known.add_(spans.own_parts[step, live, None])
        states = functional.embedding(own + self.row_starts[live], slots.states.flatten(0, 1))
        cheap[live].add_(self.head.link.refinement(spans.vectors[step, live], states, known))
        return best, cheap

    def add(self, step: int, extended: Tensor, added: Tensor) -> Tensor:
        """Each span extends the state in a slot, or its own empty one. Returns its salience."""
        spans, slots = self.spans, self.slots
        slot, places = self.first + step, extended + self.row_starts[:, 0]

        def old(table: Tensor) -> Tensor:
            return table.flatten(0, 1).index_select(0, places)  # faster than by row and slot

        sizes = old(slots.sizes).add_(1)
        size_codes = self.size_codes.take(sizes.clamp(max=len(self.size_codes) - 1))
        buckets = size_codes[:, None] // relations.SIZE_STEP
        salience = spans.saliences_by_size[step].gather(1, buckets)[:, 0]
        mass = torch.logaddexp(old(slots.masses), salience)
        share = (salience - mass).exp_()[:, None]
        for table in slots.states, slots.affinities:
            torch.lerp(old(table), own := table[:, slot], share, out=own)
        slots.masses[:, slot] = mass
        slots.sizes[:, slot], slots.size_codes[:, slot] = sizes, size_codes
        slots.shared[:, slot].bitwise_or_(old(slots.shared))
        slots.latest_slots.masked_fill_(slots.latest_slots == extended[:, None], slot)
        slots.latest.scatter_(1, extended[:, None], False)
        slots.latest[:, slot] = slots.open[:, slot] = added
        return salience

    def decode(self) -> list[Decided]:
        records = []
        for step in range(len(self.spans.vectors)):
            best, scores = self.links(step)
            # Training shares a cluster's probability among its states, so here they are summed.
            latest_slots = self.slots.latest_slots.gather(1, best)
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
        options, spans = self.head.options, self.spans
        joins = total > spans.solo_scores[step]
        if options.filtering == "prefilter":
            return joins, joins | spans.starts_entity[step]
        everything = scores.logsumexp(1).logaddexp(spans.solo_totals[step])
        is_unsure = (spans.solo_scores[step] - everything).exp() <= options.certainty
        doubted = spans.is_typed[step] & is_unsure
        joins |= doubted & (total > spans.new_scores[step])
        return joins, joins | doubted | spans.starts_entity[step]

    def _decided(self, *records: Sequence[Tensor]) -> list[Decided]:
        spans, slots = self.spans, self.slots
        extended, added, totals, saliences = (torch.stack(list(each)) for each in records[:4])
        scores = pad_sequence([each.T for each in records[4]], padding_value=-torch.inf)
        everything = scores.logsumexp(0).logaddexp(spans.solo_totals)  # (spans, lanes)
        own = torch.arange(len(spans.vectors), device=extended.device)[:, None] + self.first
        probabilities = (spans.solo_scores.where(extended == own, totals) - everything).exp()
        extended = extended.where(extended != own, -1)
        columns = (
            extended,
            added,
            spans.choices,
            probabilities,
            totals - spans.solo_scores,
            saliences,
        )
        decided = []
        for row, arrays in enumerate(zip(*(each.T.cpu().numpy() for each in columns), strict=True)):
            used = used_slots(self.lanes[row], self.first)
            joined, *others = (each[: used.stop - self.first] for each in arrays)
            made = (each[row, self.first : used.stop] for each in (slots.states, slots.masses))
            decided.append(Decided._make([(joined - used.start).clip(-1), *others, *made]))
        return decided
