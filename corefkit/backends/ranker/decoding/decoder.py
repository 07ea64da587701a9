"""From batches that were read to each document's prediction."""

from collections.abc import Iterable, Iterator
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from corefkit._util.arrays import Ints
from corefkit.backends.ranker.arrays import Array, beside, namespace, on_host, probabilities
from corefkit.backends.ranker.decoding.confidence import (
    Calibration,
    evidence,
    with_name_probabilities,
)
from corefkit.backends.ranker.decoding.lockstep import Decided, Lane, decided_lanes
from corefkit.backends.ranker.decoding.memory import Group, GrowingEntity, Member, Memory, States
from corefkit.backends.ranker.inputs import OVERT, Batch, Labels, Leaning, Passage, Tokens
from corefkit.backends.ranker.options import RankerOptions
from corefkit.backends.ranker.spans import scoring
from corefkit.backends.ranker.spans.groups import Parts
from corefkit.backends.ranker.spans.scoring import Scored, Spans
from corefkit.backends.ranker.spans.stages import FIRST_NON_REFERRING, NOT_A_MENTION, Read, Stages
from corefkit.document import EmptyNode, Mention, NodeId, Span, SplitAntecedent, Word
from corefkit.given import Prediction
from corefkit.languages import language_of

_LEAST_GROUP, _LEAST_PART = 0.3, 0.1  # probabilities, chosen on GUM's dev split


class _Fetched(NamedTuple):
    """What the host needs of a batch's spans, to record their decisions."""

    spans: list[list[int]]  # the fields of Spans, for each
    passages: Ints
    facts: NDArray[np.int32]
    heads: list[int] | None  # each one's place in its span
    type_scores: NDArray[Any] | None
    listed: list[Mention]


class Decoder:
    """Decodes batches in order. Their passages may begin, go on with or end a document."""

    def __init__(
        self,
        network: Stages,
        labels: Labels,
        options: RankerOptions,
        calibration: Calibration | None = None,
        *,
        explain: bool = False,
    ) -> None:
        self.network, self.labels, self.options = network, labels, options
        self.calibration, self.explain, self.effects = calibration, explain, network.effects()
        self.compares_members = bool(self.effects.members_weight)

    def predictions(self, reads: Iterable[Read]) -> Iterator[Prediction]:
        """Yield each document's prediction, once its last passage is decided."""
        memories: list[Memory] = []
        for read in reads:
            memory, memories = memories[-1:], []
            for passage in read.batch.passages:
                memory = (
                    memory if passage.start else [Memory(passage.document.tokens, self.options)]
                )
                memories += memory
            self._decide(read, memories)
            for passage, each in zip(read.batch.passages, memories, strict=True):
                if _is_last(passage):
                    yield self._prediction(each, passage, read.batch)

    def scored(self, read: Read) -> Scored | None:
        """Choose and score a batch's spans, with each scheme's leaning. None if it has none."""
        # Leanings are fitted from text, and so are not for given mentions.
        known = {} if read.batch.given.mentions else self.labels.leanings
        leanings = [known.get(scheme, Leaning()) for scheme in self.labels.schemes]
        table = np.array([(each.mention, each.link) for each in leanings], np.float32)
        to_mention, to_link = beside(read.tokens, table)[read.batch.tokens.scheme].T
        spans = Spans.of(read.batch, scoring.proposed(read, self.options, to_mention))
        if not len(spans.starts):
            return None
        scored = scoring.scored(self.network, read, spans, compares_members=self.compares_members)
        solo = scored.solo - to_link[spans.starts, None]
        solo[:, NOT_A_MENTION] -= to_mention[spans.starts]
        return scored._replace(solo=solo)

    def _decide(self, read: Read, memories: list[Memory]) -> None:
        """Decide every document's first passage in the batch together, then every second, etc."""
        if not (scored := self.scored(read)):
            return
        batch, fetched = read.batch, self._fetched(read, scored)
        bounds = np.searchsorted(fetched.passages, np.arange(len(memories) + 1)).tolist()
        turns: list[list[tuple[int, range]]] = []
        for number, spans in enumerate(range(*each) for each in pairwise(bounds)):
            turn = number - memories.index(memories[number])
            turns += [[] for _ in range(len(turns), turn + 1)]
            turns[turn] += [(number, spans)] if spans else []
        owners, members = np.full(bounds[-1], -1), dict[int, Member]()
        for own in turns:
            lanes = [
                Lane(s, memories[n].recall(fetched.facts[:, s.start : s.stop])) for n, s in own
            ]
            outcomes = decided_lanes(self.network, self.effects, self.options, scored, lanes)
            for place, decided in outcomes.items():
                number, lane = own[place][0], lanes[place]
                found = self._members(batch, number, fetched, lane, decided, memories[number])
                members.update(found)
                owners[lane.spans] = self._record(memories[number], lane, decided, found)
                if not _is_last(batch.passages[number]):
                    _remember(memories[number], lane, decided, owners, fetched)
        if self.labels.split_antecedents:
            self._find_groups(scored, fetched, memories, owners, members)

    def _fetched(self, read: Read, scored: Scored) -> _Fetched:
        (starts, ends, *_), vectors, heads, types = scored.spans, scored.vectors, None, None
        if self.labels.heads:
            heads = self.network.head_word_scores(read.tokens, vectors, starts, ends).argmax(1)
        if self.labels.entity_types:
            types = on_host(self.network.type_scores(vectors))
        return _Fetched(
            namespace(starts).stack(scored.spans, 1).tolist(),
            on_host(read.batch.passage[starts]),
            on_host(scored.facts),
            None if heads is None else heads.tolist(),
            types,
            [each.mention for passage in read.batch.passages for each in passage.listed],
        )

    def _members(
        self,
        batch: Batch,
        number: int,
        fetched: _Fetched,
        lane: Lane,
        decided: Decided,
        memory: Memory,
    ) -> dict[int, Member]:
        """Describe the spans of one passage that were taken for mentions."""
        passage, members = batch.passages[number], {}
        shift = passage.start - batch.edges[number]
        heads = None if self._scheme(passage) in self.labels.headless else fetched.heads
        is_mention = decided.added | (decided.choices >= FIRST_NON_REFERRING)
        figures = np.stack([decided.probabilities, decided.margins, decided.saliences], 1).tolist()
        for place in np.flatnonzero(is_mention).tolist():
            start, end, relation, source = fetched.spans[span := lane.spans[place]]
            start, end = start + shift, end + shift
            listed = fetched.listed[source] if source < len(fetched.listed) else None
            if not listed and relation != OVERT:
                memory.empty_nodes.append(self._new_node(passage, start, relation))
                listed = Mention((), (memory.empty_nodes[-1].id,))
            head = start + heads[span] if heads else None
            types = None if fetched.type_scores is None else fetched.type_scores[span]
            members[span] = Member._make([start, end, listed, head, *figures[place], types])
        return members

    def _scheme(self, passage: Passage) -> str:
        return self.labels.schemes[int(Tokens(*passage.table[:, 0]).scheme)]

    def _new_node(self, passage: Passage, word: int, relation: int) -> EmptyNode:
        """Make a zero's empty node, just before the word that it depends on."""
        sentence = int(Tokens(*passage.table).sentence[word - passage.start])
        parent = word - passage.document.sentences[sentence].start + 1
        own = Word(upos="PRON", deps=f"{parent}:{self.labels.zeros[relation]}")
        return EmptyNode(NodeId(word, sentence, relation + 1), word=own)

    def _record(
        self, memory: Memory, lane: Lane, decided: Decided, members: dict[int, Member]
    ) -> list[int]:
        """Add a lane's mentions to the memory. Returns each span's entity, or -1."""
        owners = lane.recalled.states.owners.tolist() if lane.recalled else []
        classes = [None] * FIRST_NON_REFERRING + [*self.labels.non_referring_types]
        columns = (each.tolist() for each in (decided.extended, decided.added, decided.choices))
        for span, extended, is_added, choice in zip(lane.spans, *columns, strict=True):
            if is_added and extended < 0:
                memory.entities.append(GrowingEntity(doubted_type=classes[choice]))
            owner = owners[extended] if extended >= 0 else len(memory.entities) - 1
            owners.append(owner if is_added else -1)
            if is_added:
                memory.entities[owner].members.append(members[span])
            elif kind := classes[choice]:
                memory.non_referring.append((members[span], kind))
        return owners[lane.old :]

    def _find_groups(
        self,
        scored: Scored,
        fetched: _Fetched,
        memories: list[Memory],
        owners: Ints,
        members: dict[int, Member],
    ) -> None:
        """Find split antecedents, among the spans that start an entity."""
        as_group, entities = probabilities(scored.as_group), dict[int, GrowingEntity]()
        for span in np.flatnonzero((as_group > _LEAST_GROUP) & (owners >= 0)).tolist():
            entity = memories[fetched.passages[span]].entities[owners[span]]
            entities |= {span: entity} if entity.members[0] is members[span] else {}
        if not entities:
            return
        parts = Parts.of(np.array(list(entities)), owners, fetched.passages)
        scores = self.network.part_scores(scored.vectors, *parts.inputs(scored.facts))
        for anaphor, spans, own in zip(entities, parts.spans, probabilities(scores), strict=True):
            chosen = np.argsort(-own, kind="stable")[: max(2, int((own > 0.5).sum()))]
            if own[chosen].min() > _LEAST_PART:
                agreed = np.where(np.isin(np.arange(len(own)), chosen), own, 1 - own).prod()
                found = [members[span] for span in spans[chosen].tolist()]
                entities[anaphor].group = Group(found, float(as_group[anaphor] * agreed))

    def _prediction(self, memory: Memory, last: Passage, batch: Batch) -> Prediction:
        chains_only = self._scheme(last) in self.labels.chains_only and not batch.given.mentions
        language, entities, splits = language_of(last.language), [], []
        for entity in memory.entities:
            members, group = entity.members, entity.group
            entity.members = []  # so that a book's members and mentions are not all held at once
            if len(members) == 1 and entity.doubted_type:
                memory.non_referring.append((members[0], entity.doubted_type))
            elif len(members) > 1 or (self.options.singletons and not chains_only):
                mentions = self._mentions(members)
                if self.calibration and (len(members) > 1 or group):
                    links, sure = [m.probability for m in members], group and group.probability
                    found = evidence(mentions, links, memory.tokens, language, sure)
                    mentions = with_name_probabilities(mentions, found, self.calibration)
                entities.append(mentions)
                if group:
                    parts = tuple(map(self._mention, group.parts))
                    splits.append(SplitAntecedent(mentions[0], parts))
        others = [self._mention(m, non_referring_type=kind) for m, kind in memory.non_referring]
        used = {node for mention in chain(*entities, others) for node in mention.empty_nodes}
        nodes = [node for node in memory.empty_nodes if node.id in used]
        return Prediction(entities, others, splits, empty_nodes=nodes)

    def _mentions(self, members: list[Member]) -> list[Mention]:
        """Make an entity's mentions. Its type is the likeliest for all of them together."""
        details: list[dict[str, Any]] = [{} for _ in members]
        if types := self.labels.entity_types:
            best = types[np.sum([member.type_scores for member in members], axis=0).argmax()]
            details = [{"extra": {"etype": best}} for _ in members]
        if self.explain:
            saliences = np.array([member.salience for member in members])
            shares = np.exp(saliences - np.logaddexp.reduce(saliences)).round(4).tolist()
            for number, (own, member) in enumerate(zip(details, members, strict=True)):
                own["attention"] = shares[number]
                if number:
                    antecedent = self._mention(members[number - 1]).hull
                    own |= {"antecedent": antecedent, "score": round(member.margin, 4)}
        return [self._mention(member, **own) for member, own in zip(members, details, strict=True)]

    def _mention(self, member: Member, **details: Any) -> Mention:
        start, end, listed, head, probability, *_ = member
        if self.explain:
            details["probability"] = round(probability, 4)
        if not listed:
            return Mention((Span(start, end),), head=head, **details)
        head = head if head in listed.indices else None
        return Mention(listed.spans, listed.empty_nodes, head, **details)


def _is_last(passage: Passage) -> bool:
    return passage.end == len(passage.document.tokens)


def _remember(
    memory: Memory, lane: Lane, decided: Decided, owners: Ints, fetched: _Fetched
) -> None:
    """Keep the states that a passage made, for the passages after it."""
    rows = np.flatnonzero(decided.added)
    spans, index = rows + lane.spans.start, beside(decided.vectors, rows)
    made: list[Array] = [each[index] for each in (decided.vectors, decided.masses, decided.keys)]
    sizes, left = [], {owner: len(memory.entities[owner].members) for owner in owners[spans]}
    for owner in owners[spans][::-1]:
        sizes.append(left[owner])
        left[owner] -= 1
    columns = owners[spans], np.array(sizes[::-1], np.int64), fetched.facts.T[spans]
    memory.keep(States._make([*made, *columns]))
