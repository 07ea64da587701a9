"""Left-to-right decoding of many passages at once, each in its own lane.

A lane is a row of slots: the cluster states recalled from earlier passages, then one for each span,
which becomes a state if the span is added to a cluster. Every step is the same few operations on
arrays, whatever is decided, so nothing waits for a GPU until the end.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from corefkit._util.arrays import Flags, Floats, Ints
from corefkit.backends.ranker.arrays import (
    Array,
    beside,
    cast,
    count_up,
    filled,
    largest,
    log_sum_exp,
    namespace,
    on_host,
)
from corefkit.backends.ranker.decoding.memory import Recalled
from corefkit.backends.ranker.options import RankerOptions
from corefkit.backends.ranker.spans import relations
from corefkit.backends.ranker.spans.relations import FORBIDDEN, Facts, looked_up
from corefkit.backends.ranker.spans.scoring import LinkParts, Scored
from corefkit.backends.ranker.spans.stages import (
    FIRST_NON_REFERRING,
    NEW_ENTITY,
    NEWEST_MEMBERS,
    Effects,
    Stages,
)

# A group's most lanes × spans × slots, which bounds its memory, and how unlike its lanes may be.
_CPU_GROUPS, _GPU_GROUPS = (2**23, 8), (2**26, 10_000)


class Lane(NamedTuple):
    """One or more consecutive spans of a batch, and the earlier states that they may join."""

    spans: range
    recalled: Recalled | None = None

    @property
    def old(self) -> int:
        return len(self.recalled.latest) if self.recalled else 0


class Decided(NamedTuple):
    """What became of each span of a lane. The last three fields are on the network's device."""

    extended: Ints  # the state that it extends, among the recalled and then the spans; or -1
    added: Flags  # whether it is now in a cluster, perhaps its own
    choices: Ints  # its best choice that involves no cluster
    probabilities: Floats  # of what it did
    margins: Floats  # how far its best cluster scored above that choice
    saliences: Floats
    vectors: Array  # the state that it makes
    masses: Array
    keys: Array


class Slots(NamedTuple):
    """The lanes' states, changed in place. A span's slot starts as a cluster with no member."""

    states: Array  # (lanes, slots, state width)
    masses: Array  # (lanes, slots) the log of the sum of the members' unnormalised attention
    keys: Array  # (lanes, slots, newest members, pair width)
    affinities: Array  # (lanes, slots, steps) the cheap score's part that is linear in a state
    shared: Array  # (lanes, slots, steps) the bits that its members share with the span
    fixed_codes: Array  # (steps, lanes, slots)
    sizes: Array  # (lanes, slots)
    size_codes: Array  # (lanes, slots)
    latest: Array  # (lanes, slots) whether it is its cluster's latest state
    latest_slots: Array  # (lanes, slots) where that state is
    anchors: Array  # (steps, lanes, slots) whether it is a candidate however old

    @classmethod
    def of(cls, lanes: Sequence[Lane], first: int, links: LinkParts, facts: Array) -> "Slots":
        """`first` is the slot of each lane's first span. The spans' arrays are (steps, lanes)."""
        like, xp, steps = links.members, namespace(facts), len(links.members)
        shape = len(lanes), first + steps
        states, masses = filled(like, [*shape, like.shape[2]]), filled(like, shape, -np.inf)
        keys = filled(like, [*shape, NEWEST_MEMBERS, links.pair_keys.shape[2]])
        states[:, first:], keys[:, first:, 0] = like.swapaxes(0, 1), links.pair_keys.swapaxes(0, 1)
        sizes, latest = np.zeros(shape, np.int64), np.zeros(shape, bool)
        latest_slots, anchors = np.indices(shape)[1], np.zeros((steps, *shape), bool)
        old_facts = np.zeros((len(facts), len(lanes), first), np.int32)
        old_bits = np.zeros((len(lanes), first, steps), np.uint8)
        for row, lane in enumerate(lanes):
            if recalled := lane.recalled:
                old, spans = slice(first - lane.old, first), slice(len(lane.spans))
                states[row, old], masses[row, old], keys[row, old] = recalled.states[:3]
                sizes[row, old], latest[row, old] = recalled.states.sizes, recalled.latest
                old_facts[:, row, old] = recalled.states.facts.T
                old_bits[row, old, spans] = recalled.shared
                anchors[spans, row, old] = recalled.anchors
                owners = recalled.states.owners.tolist()
                latest_of = dict(zip(owners, range(old.start, first), strict=True))
                latest_slots[row, old] = [latest_of[owner] for owner in owners]
        own = xp.stack([each.T for each in facts])  # (facts, lanes, steps)
        bits, voices = relations.shared_bits(own[..., None], own[:, :, None]), Facts(*own).voice
        bits += cast(relations.forbidden(voices[..., None], voices[:, None]), "uint8") * FORBIDDEN
        newest = xp.concatenate([beside(like, old_facts), own], 2)
        queries = xp.moveaxis(links.queries, 0, 2)  # (lanes, width + 1, steps)
        made = sizes, looked_up(relations.SIZE_CODES, sizes), latest, latest_slots, anchors
        return cls(
            states, masses, keys, states[..., : queries.shape[1]] @ queries,
            xp.concatenate([beside(like, old_bits), bits], 1),
            relations.fixed_codes(facts[..., None], newest[:, None]),
            *(beside(like, each) for each in made),
        )  # fmt: skip


class Lockstep:
    """A group of lanes, longest first. A short one is padded with copies of its last span."""

    def __init__(
        self,
        network: Stages,
        effects: Effects,
        options: RankerOptions,
        scored: Scored,
        lanes: Sequence[Lane],
    ) -> None:
        self.network, self.effects, self.options, self.lanes = network, effects, options, lanes
        like, self.first = scored.vectors, max(1, *(lane.old for lane in lanes))
        self.xp, self.rows = namespace(like), count_up(like, len(lanes))
        starts, lengths = np.array([(lane.spans.start, len(lane.spans)) for lane in lanes]).T
        steps = np.arange(lengths[0])[:, None]
        self.live_lanes = (steps < lengths).sum(1).tolist()
        index = beside(like, starts + np.minimum(steps, lengths - 1))  # (steps, lanes)
        self.vectors, self.parts = like[index], LinkParts._make(a[index] for a in scored.links)
        solo = self.solo = (scored.solo - scored.scores[:, None])[index]
        self.solo_scores, self.solo_totals = self.xp.amax(solo, 2), log_sum_exp(solo, 2)
        self.choices = solo.argmax(2)
        self.slots = slots = Slots.of(lanes, self.first, self.parts, scored.facts[:, index])
        self.open = slots.sizes > 0 if options.history else slots.latest  # to a span that joins
        self.size_codes = beside(like, relations.SIZE_CODES)
        newer = np.arange(slots.sizes.shape[1]).clip(max=options.candidates)
        self.recency_codes = beside(like, looked_up(relations.RECENCY_CODES, newer))
        self.comparisons = None  # (lanes, slots, steps) the cheap score's part from single members
        if slots.keys.shape[3]:
            self.pair_queries = self.xp.moveaxis(self.parts.pair_queries, 0, 2)
            self.comparisons = self.xp.zeros_like(slots.affinities)
            self._compare(slice(self.first), 0)

    def _compare(self, own: slice, step: int) -> None:
        """Score the newest members of those slots against the spans from `step` on."""
        keys, sizes = self.slots.keys[:, own], self.slots.sizes[:, own].clip(min=1)
        flat = keys.reshape(len(keys), -1, keys.shape[3]) @ self.pair_queries[..., step:]
        pairs = flat.reshape(*keys.shape[:3], flat.shape[2])  # (lanes, slots, members, steps)
        is_member = count_up(keys, NEWEST_MEMBERS) < sizes[..., None]
        totals = log_sum_exp(self.xp.where(is_member[..., None], pairs, -np.inf), 2)
        assert self.comparisons is not None
        self.comparisons[:, own, step:] = self.effects.members_weight * totals

    def links(self, step: int) -> tuple[Array, Array]:
        """Shortlist the slots (lanes, shortlist) that this step's spans may join, with scores."""
        options, slots, effects, xp = self.options, self.slots, self.effects, self.xp
        before, rows = slice(self.first + step), self.rows[:, None]
        is_open, latest = self.open[:, before], slots.latest[:, before]
        counts = is_open.cumsum(1)
        newer = counts[:, -1:] - counts  # (lanes, slots)
        shared = slots.shared[:, before, step]
        allowed = (newer < options.candidates) | slots.anchors[step, :, before] & latest
        whole = shared[rows, slots.latest_slots[:, before]] if options.history else shared
        allowed &= is_open & (whole < FORBIDDEN)
        fixed, moving = slots.fixed_codes[step, :, before], self.recency_codes.take(newer)
        moving += slots.size_codes[:, before] + (shared & (FORBIDDEN - 1))
        moving += latest * relations.LATEST
        cheap = effects.moving_prior.take(moving) + effects.fixed_prior[fixed]
        cheap += slots.affinities[:, before, step]
        if self.comparisons is not None:
            cheap += self.comparisons[:, before, step]
        cheap = xp.where(allowed, cheap, -np.inf)
        best = largest(cheap, min(options.shortlist, before.stop))
        scores = cheap[rows, best]
        live = slice(self.live_lanes[step])  # the others are not worth the costly part
        own = rows[live], best[live]
        known = effects.fixed_hidden[fixed[own]] + effects.moving_hidden[moving[own]]
        known += self.parts.own_parts[step, live, None]
        scores[live] += self.network.refinement(self.vectors[step, live], slots.states[own], known)
        return best, scores

    def add(self, step: int, extended: Array, added: Array) -> Array:
        """Let each span extend the state in a slot, or its own empty one. Returns its salience."""
        slots, xp, slot, old = self.slots, self.xp, self.first + step, (self.rows, extended)
        sizes = slots.sizes[old] + 1
        size_codes = self.size_codes.take(sizes.clip(max=len(self.size_codes) - 1))
        salience = self.parts.saliences[step][self.rows, size_codes // relations.SIZE_STEP]
        mass = xp.logaddexp(slots.masses[old], salience)
        share = xp.exp(salience - mass)[:, None]
        for table in slots.states, slots.affinities:
            earlier = table[old]
            table[:, slot] = earlier + share * (table[:, slot] - earlier)
        slots.masses[:, slot] = mass
        slots.sizes[:, slot], slots.size_codes[:, slot] = sizes, size_codes
        slots.shared[:, slot] |= slots.shared[old]
        if self.comparisons is not None:
            slots.keys[:, slot, 1:] = slots.keys[old][:, :-1]
            self._compare(slice(slot, slot + 1), step + 1)
        replaced = slots.latest_slots[:, :slot] == extended[:, None]
        slots.latest_slots[:, :slot] = xp.where(replaced, slot, slots.latest_slots[:, :slot])
        slots.latest[:, :slot] &= ~replaced
        slots.latest[:, slot] = self.open[:, slot] = added
        return salience

    @np.errstate(divide="ignore")  # a span with no candidate has a total of -inf
    def decode(self) -> Iterator[Decided]:
        """Decide every span, and return each lane's outcome."""
        records, xp = [], self.xp
        for step in range(len(self.vectors)):
            best, scores = self.links(step)
            # Training shares a cluster's probability among its states, so here they are summed.
            latest_slots = self.slots.latest_slots[self.rows[:, None], best]
            top = xp.amax(scores, 1).clip(min=-1e9)
            shares = sums = xp.exp(scores - top[:, None])
            if self.options.history:
                same = latest_slots[:, :, None] == latest_slots[:, None]
                sums = (shares[:, None] * same).sum(2)
            chosen = self.rows, sums.argmax(1)
            total = xp.log(sums[chosen]) + top
            everything = xp.logaddexp(xp.log(shares.sum(1)) + top, self.solo_totals[step])
            joins, added = self._choose(step, total, everything)
            extended = xp.where(joins, latest_slots[chosen], self.first + step)
            salience = self.add(step, extended, added)
            records.append((joins, extended, added, total, everything, salience))
        return self._decided(*map(xp.stack, zip(*records, strict=True)))

    def _choose(self, step: int, total: Array, everything: Array) -> tuple[Array, Array]:
        """Decide whether each span joins its best cluster, and whether it is in any afterwards."""
        joins, is_new = total > self.solo_scores[step], self.choices[step] == NEW_ENTITY
        if self.options.filtering == "prefilter":
            return joins, joins | is_new
        is_unsure = self.xp.exp(self.solo_scores[step] - everything) <= self.options.certainty
        doubted = (self.choices[step] >= FIRST_NON_REFERRING) & is_unsure
        joins |= doubted & (total > self.solo[step, :, NEW_ENTITY])
        return joins, joins | doubted | is_new

    def _decided(self, *records: Array) -> Iterator[Decided]:
        joins, extended, added, totals, everything, saliences = records  # (steps, lanes) each
        xp, slots = self.xp, self.slots
        probabilities = xp.exp(xp.where(joins, totals, self.solo_scores) - everything)
        extended, margins = xp.where(joins, extended, -1), totals - self.solo_scores
        columns = extended, added, self.choices, probabilities, margins, saliences
        for row, arrays in enumerate(zip(*(on_host(each).T for each in columns), strict=True)):
            count, unused = len(self.lanes[row].spans), self.first - self.lanes[row].old
            joined, *others = (each[:count] for each in arrays)
            made = (each[row, self.first : self.first + count] for each in slots[:3])
            yield Decided._make([(joined - unused).clip(-1), *others, *made])


def decided_lanes(
    network: Stages, effects: Effects, options: RankerOptions, scored: Scored, lanes: Sequence[Lane]
) -> dict[int, Decided]:
    """Decode lanes, by their numbers. Those of like length go together, as far as they fit."""
    waiting = sorted(range(len(lanes)), key=lambda n: -len(lanes[n].spans))
    decided: dict[int, Decided] = {}
    slots, ratio = _CPU_GROUPS if str(scored.vectors.device) == "cpu" else _GPU_GROUPS
    while waiting:
        longest = len(lanes[waiting[0]].spans)
        room = slots // (longest * (longest + min(options.candidates, 1000)))
        count = max(1, min(room, sum(ratio * len(lanes[n].spans) >= longest for n in waiting)))
        group, waiting = waiting[:count], waiting[count:]
        lockstep = Lockstep(network, effects, options, scored, [lanes[n] for n in group])
        decided.update(zip(group, lockstep.decode(), strict=True))
    return decided
