"""From passages to entities. Documents advance together, a passage of each at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, zip_longest

import numpy as np
import torch
from torch import Tensor

from corefkit.backends.batching import batches
from corefkit.backends.ranker.decoding.lanes import Lane
from corefkit.backends.ranker.decoding.lockstep import Decided, Lockstep
from corefkit.backends.ranker.decoding.memory import GrowingEntity, Memory, States
from corefkit.backends.ranker.inputs import Passage, Text
from corefkit.backends.ranker.network import FIRST_TYPE, Head, ScoredSpans, on_device_of
from corefkit.backends.ranker.options import RankerOptions
from corefkit.document import Mention
from corefkit.given import Prediction

Encode = Callable[[Sequence[Text]], Iterable[Tensor]]

_SLOTS_AT_ONCE = 2**23  # lanes × spans × slots, which bounds the memory of a group of lanes


@torch.inference_mode()
def decode(
    head: Head,
    documents: Sequence[Sequence[Passage]],
    encode: Encode,
    *,
    explain: bool = False,
) -> list[Prediction]:
    memories = [Memory(head.options, head.link.no_state()) for _ in documents]
    turns = [[each for each in turn if each] for turn in zip_longest(*documents)]
    scored_passages = _scored_passages(head, chain(*turns), encode)
    for turn in range(len(turns)):
        active = (m for m, parts in zip(memories, documents, strict=True) if turn < len(parts))
        waiting = [
            (memory, Lane(scored, memory.recall(scored.spans)))
            for memory, scored in zip(active, scored_passages, strict=False)
            if len(scored.spans)
        ]
        waiting.sort(key=lambda each: -len(each[1].scored.spans))
        while waiting:
            count = _group_size([len(lane.scored.spans) for _, lane in waiting], head)
            group, waiting = waiting[:count], waiting[count:]
            decided = Lockstep(head, [lane for _, lane in group]).decode()
            for (memory, lane), each in zip(group, decided, strict=True):
                _record(memory, lane, each, head.labels.types, explain=explain)
    return [_prediction(memory, head.options, explain=explain) for memory in memories]


def _scored_passages(
    head: Head, passages: Iterable[Passage], encode: Encode
) -> Iterator[ScoredSpans]:
    """Scoring spans needs no earlier decision, so one book's passages can share a batch too."""
    for batch in batches(passages, len):
        longest, scored_passages = max(map(len, batch)), dict[int, ScoredSpans]()
        # Those within a factor of two in length go together, so the BiLSTM reads little padding.
        ranks = np.array([(longest // len(passage)).bit_length() for passage in batch])
        for rank in np.unique(ranks):
            numbers = np.flatnonzero(ranks == rank).tolist()
            alike = [batch[number] for number in numbers]
            read = head.score_all(alike, encode([passage.text for passage in alike]))
            scored_passages |= zip(numbers, read, strict=True)
        yield from (scored_passages[number] for number in range(len(batch)))


def _prediction(memory: Memory, options: RankerOptions, *, explain: bool) -> Prediction:
    entities, non_referring = [], memory.non_referring
    for entity in memory.entities:
        if len(entity.mentions) == 1 and entity.doubted_type:
            non_referring.append(
                replace(entity.mentions[0], non_referring_type=entity.doubted_type)
            )
        elif len(entity.mentions) > 1 or options.singletons:
            entities.append(_attending(entity) if explain else entity.mentions)
    return Prediction(entities, non_referring)


def _group_size(spans: Sequence[int], head: Head) -> int:
    """Lanes, longest first, go together as far as they fit and are not mostly padding."""
    room = _SLOTS_AT_ONCE // (spans[0] * (spans[0] + min(head.options.candidates, 1000)))
    return max(1, min(room, sum(8 * each >= spans[0] for each in spans)))


def _record(
    memory: Memory, lane: Lane, decided: Decided, types: Sequence[str], *, explain: bool
) -> None:
    spans, owners = lane.scored.spans, lane.recalled.states.owners.tolist()
    added, sizes = [], []
    columns = decided.extended, decided.choices, decided.added, decided.saliences
    decisions = zip(spans.mentions(), *(each.tolist() for each in columns), strict=True)
    for span, (found, extended, choice, is_added, salience) in enumerate(decisions):
        mention = found if spans.passage.given is None else Mention(found.spans)
        owner = owners[extended] if extended >= 0 else len(memory.entities)
        if explain:
            mention = replace(mention, probability=round(float(decided.probabilities[span]), 4))
        if explain and extended >= 0:
            antecedent = memory.entities[owner].mentions[-1].hull
            mention = replace(
                mention, antecedent=antecedent, score=round(float(decided.margins[span]), 4)
            )
        kind = types[choice - FIRST_TYPE] if choice >= FIRST_TYPE else None
        if is_added:
            memory.add(owner, mention, salience, spans, span)
            memory.entities[owner].doubted_type = kind
            added.append(span)
            sizes.append(len(memory.entities[owner].mentions))
        elif kind:
            memory.non_referring.append(replace(mention, non_referring_type=kind))
        owners.append(owner)
    rows = np.array(added, dtype=np.int64)
    index, own = on_device_of(decided.vectors, rows), np.array(owners[-len(spans) :])[rows]
    sized = np.array(sizes, dtype=np.int64)
    memory.keep(
        States(decided.vectors[index], decided.masses[index], own, sized, spans.facts[rows])
    )


def _attending(entity: GrowingEntity) -> list[Mention]:
    """Its mentions, each with its share of the whole cluster's attention."""
    shares = np.exp(np.array(entity.saliences) - np.logaddexp.reduce(entity.saliences))
    pairs = zip(entity.mentions, shares.round(4).tolist(), strict=True)
    return [replace(mention, attention=share) for mention, share in pairs]
