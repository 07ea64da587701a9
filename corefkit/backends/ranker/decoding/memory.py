"""What is kept of a document between its passages: the entities, and the states still in play.

Beside the most recent states, a span may join the largest entities, and those that have its name,
as they all stood when its passage began. No other state can be reached again, so none is kept.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from corefkit._util.arrays import Flags, Ints
from corefkit.backends.ranker.decoding.arrays import Array, beside, filled, namespace
from corefkit.backends.ranker.inputs import FACTS, Facts, Spans, relations
from corefkit.backends.ranker.options import RankerOptions
from corefkit.document import EmptyNode, Mention


class Group(NamedTuple):
    """The earlier entities that one stands for together."""

    parts: tuple[Mention, ...]
    probability: float


@dataclass(slots=True)
class GrowingEntity:
    mentions: list[Mention] = field(default_factory=list)
    saliences: list[float] = field(default_factory=list)
    probabilities: list[float] = field(default_factory=list)  # of each one's link
    keys: dict[int, int] = field(default_factory=dict)  # its size when it first had each
    kinds: dict[int, int] = field(default_factory=dict)  # likewise
    doubted_type: str | None = None  # if it stays alone, it is non-referring after all
    group: Group | None = None


class States(NamedTuple):
    """Oldest first."""

    vectors: Array  # (states, state width)
    masses: Array  # (states,) the log of the sum of the members' unnormalised attention
    owners: Ints
    sizes: Ints
    facts: Facts  # of the newest member

    def at(self, rows: Ints) -> "States":
        index = beside(self.vectors, rows)
        return States(
            self.vectors[index],
            self.masses[index],
            self.owners[rows],
            self.sizes[rows],
            self.facts[rows],
        )


class Recalled(NamedTuple):
    """The earlier states that a passage's spans may join."""

    states: States
    latest: Flags  # (states,) whether it is its entity's
    shared: NDArray[np.uint8]  # (states, spans) the keys that its members share with the span
    anchors: Flags  # (spans, states) a candidate however old, while it is its entity's latest


class Memory:
    def __init__(self, options: RankerOptions, like: Array) -> None:
        """`like` is any of the head's arrays."""
        self.options = options
        self.entities: list[GrowingEntity] = []
        self.non_referring: list[Mention] = []
        self.empty_nodes: list[EmptyNode] = []  # of the zeros that were considered
        self._named: dict[str, set[int]] = defaultdict(set)
        none = np.zeros(0, dtype=np.int64)
        self._states = States(
            filled(like, [0, options.state_width]),
            filled(like, [0]),
            none,
            none,
            np.zeros(0, FACTS),
        )

    def recall(self, spans: Spans) -> Recalled:
        states, (latest, recent, largest) = self._states, self._standing()
        anchors = np.tile(largest, (len(spans), 1))
        state_of = dict(
            zip(states.owners[latest].tolist(), np.flatnonzero(latest).tolist(), strict=True)
        )
        for span, end in enumerate(spans.ends.tolist()):
            if namesakes := self._named.get(spans.passage.token(end - 1)):
                ranked = sorted(
                    (state_of[each] for each in namesakes), key=lambda s: (-states.sizes[s], -s)
                )
                anchors[span, ranked[: self.options.namesakes]] = True
        rows = np.flatnonzero(recent | anchors.any(axis=0))
        states = states.at(rows)
        return Recalled(states, latest[rows], self._shared(states, spans.facts), anchors[:, rows])

    def add(self, entity: int, mention: Mention, salience: float, spans: Spans, span: int) -> None:
        """The entity after the last is a new one."""
        if entity == len(self.entities):
            self.entities.append(GrowingEntity())
        own, last = self.entities[entity], int(spans.ends[span]) - 1
        own.mentions.append(mention)
        own.saliences.append(salience)
        for key in spans.keys[span]:
            own.keys.setdefault(key, len(own.mentions))
        if kind := int(spans.facts["kind"][span]):
            own.kinds.setdefault(kind, len(own.mentions))
        if spans.passage.is_name(last) and span not in spans.zeros:
            self._named[spans.passage.token(last)].add(entity)

    def keep(self, new: States) -> None:
        """Take up a passage's states, once its mentions are added. Forget what is out of play."""
        old, xp = self._states, namespace(new.vectors)
        self._states = States(
            xp.concatenate([old.vectors, new.vectors]),
            xp.concatenate([old.masses, new.masses]),
            np.concatenate([old.owners, new.owners]),
            np.concatenate([old.sizes, new.sizes]),
            np.concatenate([old.facts, new.facts]),
        )
        latest, recent, largest = self._standing()
        named = np.isin(self._states.owners, list(set().union(*self._named.values())))
        self._states = self._states.at(np.flatnonzero(recent | largest | (latest & named)))

    def _standing(self) -> tuple[Flags, Flags, Flags]:
        """Which states are their entity's latest, are recent, and are the largest entities'."""
        options, states = self.options, self._states
        sizes = [len(self.entities[owner].mentions) for owner in states.owners.tolist()]
        latest = states.sizes == np.array(sizes, dtype=np.int64)
        recent, largest = np.zeros((2, len(latest)), dtype=bool)
        recent[np.flatnonzero(latest | options.history)[-options.candidates :]] = True
        newest_first = np.flatnonzero(latest)[::-1]
        by_size = newest_first[np.argsort(-states.sizes[newest_first], kind="stable")]
        largest[by_size[: options.largest]] = True
        return latest, recent, largest

    def _shared(self, states: States, facts: Facts) -> NDArray[np.uint8]:
        entities, owners = np.unique(states.owners, return_inverse=True)
        shared = np.zeros((len(owners), len(facts)), dtype=np.uint8)
        for key, bit in relations.KEYS.items():
            distinct, columns = np.unique(facts[key], return_inverse=True)
            column_of = {each: column for column, each in enumerate(distinct.tolist())}
            since = np.full((len(entities), len(distinct)), np.inf, dtype=np.float32)
            for row, entity in enumerate(entities.tolist()):
                keys = self.entities[entity].keys
                for each in keys.keys() & column_of.keys():
                    since[row, column_of[each]] = keys[each]
            shared += (since[owners] <= states.sizes[:, None])[:, columns] * np.uint8(bit)
        kinds = np.arange(len(relations.KINDS))
        since = np.full((len(entities), len(kinds)), np.inf, dtype=np.float32)
        for row, entity in enumerate(entities.tolist()):
            for kind, size in self.entities[entity].kinds.items():
                since[row, kind] = size
        clashes = (since[owners] <= states.sizes[:, None]) @ relations.clash(kinds[:, None], kinds)
        shared += clashes[:, facts["kind"]] * np.uint8(relations.CLASH)
        return shared
