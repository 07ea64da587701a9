"""From passages to entities. Documents advance together, a passage of each at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, zip_longest

import numpy as np

from corefkit.backends.batching import batches
from corefkit.backends.ranker.decoding.arrays import Array, beside
from corefkit.backends.ranker.decoding.confidence import (
    Calibration,
    evidence,
    with_name_probabilities,
)
from corefkit.backends.ranker.decoding.grouping import found_groups
from corefkit.backends.ranker.decoding.lanes import Lane
from corefkit.backends.ranker.decoding.lockstep import Decided, Lockstep
from corefkit.backends.ranker.decoding.memory import GrowingEntity, Memory, States
from corefkit.backends.ranker.decoding.scored import (
    FIRST_TYPE,
    ScoredSpans,
    Stages,
    leaned,
    scored_spans,
)
from corefkit.backends.ranker.inputs import Labels, Passage, Text
from corefkit.document import Mention, SplitAntecedent
from corefkit.given import Prediction
from corefkit.languages import language_of

Encode = Callable[[Sequence[Text]], Iterable[Array]]

_SLOTS_AT_ONCE = 2**23  # lanes × spans × slots, which bounds the memory of a group of lanes


def decode(
    head: Stages,
    documents: Sequence[Sequence[Passage]],
    encode: Encode,
    *,
    explain: bool = False,
    calibration: Calibration | None = None,
) -> list[Prediction]:
    scored = scored_in_turn(head, documents, encode)
    return decide(head, documents, scored, explain=explain, calibration=calibration)


def decide(
    head: Stages,
    documents: Sequence[Sequence[Passage]],
    scored_passages: Iterator[ScoredSpans],
    *,
    explain: bool = False,
    calibration: Calibration | None = None,
) -> list[Prediction]:
    """The cheap half of decoding, on what `scored_in_turn` gave."""
    like = head.effects().fixed_prior
    memories = [Memory(head.options, like) for _ in documents]
    for turn in range(max(map(len, documents), default=0)):
        active = (m for m, parts in zip(memories, documents, strict=True) if turn < len(parts))
        waiting = [
            (memory, Lane(leaned(scored, head.labels), memory.recall(scored.spans)))
            for memory, scored in zip(active, scored_passages, strict=False)
            if len(scored.spans)
        ]
        waiting.sort(key=lambda each: -len(each[1].scored.spans))
        while waiting:
            count = _group_size([len(lane.scored.spans) for _, lane in waiting], head)
            group, waiting = waiting[:count], waiting[count:]
            decided = Lockstep(head, [lane for _, lane in group]).decode()
            for (memory, lane), each in zip(group, decided, strict=True):
                _record(memory, lane, each, head, explain=explain)
    return [
        _prediction(memory, parts, head.labels, calibration, explain=explain)
        for memory, parts in zip(memories, documents, strict=True)
    ]


def scored_in_turn(
    head: Stages, documents: Sequence[Sequence[Passage]], encode: Encode
) -> Iterator[ScoredSpans]:
    """Every document's first passage, then every second, and so on.

    Scoring spans needs no earlier decision, so one book's passages can share a batch too.
    """
    passages = (each for turn in zip_longest(*documents) for each in turn if each)
    for batch in batches(passages, len):
        longest, scored_passages = max(map(len, batch)), dict[int, ScoredSpans]()
        # Those within a factor of two in length go together, so the BiLSTM reads little padding.
        ranks = np.array([(longest // len(passage)).bit_length() for passage in batch])
        for rank in np.unique(ranks):
            numbers = np.flatnonzero(ranks == rank).tolist()
            alike = [batch[number] for number in numbers]
            read = head.read(alike, encode([passage.text for passage in alike]))
            for number, each in zip(numbers, read, strict=True):
                least = head.options.least_probability
                scored_passages[number] = scored_spans(head, batch[number], each, least)
        yield from (scored_passages[number] for number in range(len(batch)))


def _prediction(
    memory: Memory,
    passages: Sequence[Passage],
    labels: Labels,
    calibration: Calibration | None,
    *,
    explain: bool,
) -> Prediction:
    entities, non_referring, splits = [], memory.non_referring, []
    tokens = [token for passage in passages for token in passage.text[-len(passage) :]]
    chains_only = (
        p.given is None and labels.schemes[p.scheme] in labels.chains_only for p in passages
    )
    singletons = memory.options.singletons and not any(chains_only)
    for entity in memory.entities:
        mentions, group = _attending(entity) if explain else entity.mentions, entity.group
        if len(mentions) == 1 and entity.doubted_type:
            non_referring.append(
                replace(entity.mentions[0], non_referring_type=entity.doubted_type)
            )
        elif len(mentions) > 1 or singletons:
            if calibration and (len(mentions) > 1 or group):
                language, sure = language_of(passages[0].language), group and group.probability
                found = evidence(mentions, entity.probabilities, tokens, language, sure)
                mentions = with_name_probabilities(mentions, found, calibration)
            entities.append(mentions)
            splits += [SplitAntecedent(mentions[0], group.parts)] if group else []
    listed = chain(*entities, non_referring) if memory.empty_nodes else ()
    used = {node for mention in listed for node in mention.empty_nodes}
    nodes = [node for node in memory.empty_nodes if node.id in used]
    return Prediction(entities, non_referring, splits, empty_nodes=nodes)


def _group_size(spans: Sequence[int], head: Stages) -> int:
    """Lanes, longest first, go together as far as they fit and are not mostly padding."""
    room = _SLOTS_AT_ONCE // (spans[0] * (spans[0] + min(head.options.candidates, 1000)))
    return max(1, min(room, sum(8 * each >= spans[0] for each in spans)))


def _record(memory: Memory, lane: Lane, decided: Decided, head: Stages, *, explain: bool) -> None:
    spans, owners = lane.scored.spans, lane.recalled.states.owners.tolist()
    added, sizes = [], []
    columns = decided.extended, decided.choices, decided.added, decided.saliences
    decisions = zip(_mentions(lane.scored), *(each.tolist() for each in columns), strict=True)
    for span, (mention, extended, choice, is_added, salience) in enumerate(decisions):
        owner = owners[extended] if extended >= 0 else len(memory.entities)
        if explain:
            mention = replace(mention, probability=round(float(decided.probabilities[span]), 4))
        if explain and extended >= 0:
            antecedent = memory.entities[owner].mentions[-1].hull
            mention = replace(
                mention, antecedent=antecedent, score=round(float(decided.margins[span]), 4)
            )
        kind = head.labels.types[choice - FIRST_TYPE] if choice >= FIRST_TYPE else None
        if is_added:
            memory.add(owner, mention, salience, spans, span)
            memory.entities[owner].doubted_type = kind
            memory.entities[owner].probabilities.append(float(decided.probabilities[span]))
            added.append(span)
            sizes.append(len(memory.entities[owner].mentions))
        elif kind:
            memory.non_referring.append(replace(mention, non_referring_type=kind))
        owners.append(owner)
    memory.empty_nodes += spans.new_nodes().values()
    rows = np.array(added, dtype=np.int64)
    if head.labels.split_antecedents:
        entities = np.where(decided.added, owners[-len(spans) :], -1)
        firsts = rows[decided.extended[rows] < 0]
        for span, group in found_groups(head, lane.scored, entities, firsts):
            memory.entities[entities[span]].group = group
    index, own = beside(decided.vectors, rows), np.array(owners[-len(spans) :])[rows]
    sized = np.array(sizes, dtype=np.int64)
    memory.keep(
        States(decided.vectors[index], decided.masses[index], own, sized, spans.facts[rows])
    )


def _mentions(scored: ScoredSpans) -> list[Mention]:
    """With their heads, where those are learned, and nothing else that was given."""
    mentions = scored.spans.mentions()
    if scored.spans.passage.given is not None:
        mentions = [Mention(each.spans, each.empty_nodes) for each in mentions]
    if scored.head_words is None:
        return mentions
    heads = (
        m.start + n for m, n in zip(mentions, scored.head_words.argmax(1).tolist(), strict=True)
    )
    return [
        replace(mention, head=head) if head in mention.indices else mention
        for mention, head in zip(mentions, heads, strict=True)
    ]


def _attending(entity: GrowingEntity) -> list[Mention]:
    """Its mentions, each with its share of the whole cluster's attention."""
    shares = np.exp(np.array(entity.saliences) - np.logaddexp.reduce(entity.saliences))
    pairs = zip(entity.mentions, shares.round(4).tolist(), strict=True)
    return [replace(mention, attention=share) for mention, share in pairs]
