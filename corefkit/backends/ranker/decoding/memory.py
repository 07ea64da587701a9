"""What is kept of a document between its passages: the entities, and the states still in play.

Beside the most recent states, a span may join the largest entities, and those that have its name,
as they all stood when its passage began. No other state can be reached again, so none is kept.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from corefkit._util.arrays import Flags, Ints
from corefkit.backends.ranker.arrays import Array, beside, namespace
from corefkit.backends.ranker.options import RankerOptions
from corefkit.backends.ranker.spans import relations
from corefkit.backends.ranker.spans.relations import Facts
from corefkit.document import EmptyNode, Mention

_TRAITS = (*relations.KEYS, "kind", "voice")  # the facts that a cluster has if any member does


class Member(NamedTuple):
    """A span that was taken for a mention, and what was decided of it."""

    start: int
    end: int
    listed: Mention | None  # where it is given, or a zero
    head: int | None
    probability: float  # of the decision
    margin: float  # how far its best cluster scored above its best choice without one
    salience: float
    type_scores: Array  # None if the model has no types


class Group(NamedTuple):
    """The earlier entities that one stands for together, each by a mention."""

    parts: Sequence[Member]
    probability: float


@dataclass(slots=True)
class GrowingEntity:
    """An entity while its document is read."""

    members: list[Member] = field(default_factory=list)
    traits: dict[tuple[str, int], int] = field(default_factory=dict)  # its size on gaining each
    doubted_type: str | None = None  # if it stays alone, it is non-referring after all
    group: Group | None = None


class States(NamedTuple):
    """Cluster states. The first three fields are on the network's device."""

    vectors: Array  # (states, state width)
    masses: Array  # (states,) the log of the sum of the members' unnormalised attention
    keys: Array  # (states, newest members, pair width)
    owners: Ints
    sizes: Ints
    facts: NDArray[np.int32]  # (states, facts) of the newest member

    def at(self, rows: Ints) -> "States":
        index = beside(self.vectors, rows)
        return States._make([*(a[index] for a in self[:3]), *(a[rows] for a in self[3:])])


class Recalled(NamedTuple):
    """The earlier states that a passage's spans may join, oldest first."""

    states: States
    latest: Flags  # (states,) whether it is its entity's
    shared: NDArray[np.uint8]  # (states, spans) the bits that its members share with the span
    anchors: Flags  # (spans, states) a candidate however old, while it is its entity's latest


class Memory:
    """One document's decisions so far."""

    def __init__(self, tokens: Sequence[str], options: RankerOptions) -> None:
        self.tokens, self.options = tokens, options
        self.entities: list[GrowingEntity] = []
        self.non_referring: list[tuple[Member, str]] = []
        self.empty_nodes: list[EmptyNode] = []  # of the zeros that were found
        self._named: dict[str, set[int]] = defaultdict(set)
        self._store: States | None = None
        self._rows = np.zeros(0, np.int64)  # of the store's states that are in play, oldest first

    def recall(self, facts: NDArray[np.int32]) -> Recalled | None:
        """Fetch the states that spans with these facts (facts, spans) may join, if any."""
        if not self._store or not len(self._rows):
            return None
        owners, sizes = self._store.owners[self._rows], self._store.sizes[self._rows]
        spans, (latest, recent, largest) = Facts(*facts), self._standing(owners, sizes)
        anchors = np.tile(largest, (len(spans.end), 1))
        state_of = {int(owners[state]): state for state in np.flatnonzero(latest).tolist()}
        for span, end in enumerate(spans.end.tolist()):
            if namesakes := self._named.get(self.tokens[end - 1]):
                ranked = sorted(map(state_of.__getitem__, namesakes), reverse=True)
                ranked.sort(key=lambda state: -sizes[state])
                anchors[span, ranked[: self.options.namesakes]] = True
        rows = np.flatnonzero(recent | anchors.any(axis=0))
        states = self._store.at(self._rows[rows])
        return Recalled(states, latest[rows], self._shared(states, spans), anchors[:, rows])

    def keep(self, new: States) -> None:
        """Take up a passage's states, once its mentions are added. Forget what is out of play."""
        for owner, size, row in zip(*(each.tolist() for each in new[3:]), strict=True):
            facts, traits = Facts(*row), self.entities[owner].traits
            for name in _TRAITS:
                traits.setdefault((name, getattr(facts, name)), size)
            if facts.is_name:
                self._named[self.tokens[facts.end - 1]].add(owner)
        self._store, added = _stored(new, self._store, self._rows)
        rows = np.concatenate([self._rows, added])
        owners = self._store.owners[rows]
        latest, recent, largest = self._standing(owners, self._store.sizes[rows])
        named = np.isin(owners, list(set().union(*self._named.values())))
        kept = recent | largest | (latest & named)
        self._rows = rows[kept]
        for owner in np.setdiff1d(owners, owners[kept]).tolist():
            self.entities[owner].traits.clear()

    def _standing(self, owners: Ints, sizes: Ints) -> tuple[Flags, Flags, Flags]:
        """Mark the states that are their entity's latest, are recent, and are the largest's."""
        latest = sizes == [len(self.entities[owner].members) for owner in owners.tolist()]
        recent, largest = np.zeros((2, len(latest)), dtype=bool)
        recent[np.flatnonzero(latest | self.options.history)[-self.options.candidates :]] = True
        newest_first = np.flatnonzero(latest)[::-1]
        by_size = newest_first[np.argsort(-sizes[newest_first], kind="stable")]
        largest[by_size[: self.options.largest]] = True
        return latest, recent, largest

    def _shared(self, states: States, spans: Facts) -> NDArray[np.uint8]:
        """Work out what each state's members share with each span (states, spans)."""
        present = {name: set(getattr(spans, name).tolist()) for name in relations.KEYS}
        shared = np.zeros((len(states.owners), len(spans.end)), dtype=np.uint8)
        known: dict[tuple[str, int], NDArray[np.uint8]] = {}
        for row, owner, size in zip(shared, states.owners, states.sizes.tolist(), strict=True):
            for (name, value), since in self.entities[owner].traits.items():
                if since <= size and (value in present[name] if name in present else value):
                    if (name, value) not in known:
                        known[name, value] = _bits(name, value, spans)
                    row |= known[name, value]
        return shared


def _stored(new: States, store: States | None, taken: Ints) -> tuple[States, Ints]:
    """Add states to a store, and return it with their rows.

    They go in rows that are not `taken`, if there are enough, so that the store is seldom copied.
    """
    if not store:
        return new, np.arange(len(new.owners))
    count, size = len(new.owners), len(store.owners)
    free = np.setdiff1d(np.arange(size), taken)[:count]
    pairs: Iterable[tuple[Array, Array]] = zip(store, new, strict=True)
    if len(free) < count:
        grown = States._make(namespace(old).concatenate([old, own]) for old, own in pairs)
        return grown, size + np.arange(count)
    for old, own in pairs:
        old[beside(old, free)] = own
    return store, free


def _bits(name: str, value: int, spans: Facts) -> NDArray[np.uint8]:
    """Compare one trait of a cluster with each span."""
    if name == "kind":
        flags, bit = relations.clash(value, spans.kind), relations.CLASH
    elif name == "voice":
        flags, bit = relations.forbidden(value, spans.voice), relations.FORBIDDEN
    else:
        flags, bit = getattr(spans, name) == value, relations.KEYS[name]
    return np.asarray(flags * np.uint8(bit))
