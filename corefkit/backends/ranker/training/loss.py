"""The training loss. Once spans are grouped, by the gold or the system, every state is known."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from corefkit._util.arrays import Ints
from corefkit.backends.ranker.decoding.lanes import Lane
from corefkit.backends.ranker.decoding.lockstep import Lockstep
from corefkit.backends.ranker.decoding.memory import Memory
from corefkit.backends.ranker.inputs import KnownClusters, Passage, Spans, type_of
from corefkit.backends.ranker.network import (
    FIRST_TYPE,
    NEW_ENTITY,
    NOT_A_MENTION,
    Head,
    Links,
    ScoredSpans,
    on_device_of,
)
from corefkit.backends.ranker.options import RankerOptions
from corefkit.document import Document, Mention, Span

Words = tuple[Span, ...]


class Gold(NamedTuple):
    """A document's labels, by the words of each markable."""

    entities: dict[Words, int]
    types: dict[Words, int]  # of the non-referring ones

    @classmethod
    def of(cls, document: Document, types: Sequence[str], options: RankerOptions) -> "Gold":
        entities = [each for each in document.entities if len(each) > 1 or options.singletons]
        typed = ((m.spans, type_of(m, options)) for m in document.non_referring)
        return cls(
            {m.spans: number for number, entity in enumerate(entities) for m in entity},
            {words: types.index(kind) for words, kind in typed if kind and kind in types},
        )


def with_expletives(document: Document) -> Document:
    """With a label on each word that its parse calls an expletive, and its annotation skips."""
    marked = {markable.hull for markable in document.markables}
    found = [
        Mention((span,), non_referring_type="expletive")
        for index, word in enumerate(document.syntax)
        if word.deprel == "expl" and (span := Span(index, index + 1)) not in marked
    ]
    return replace(document, non_referring=(*document.non_referring, *found))


def passage_loss(head: Head, passage: Passage, features: Tensor, gold: Gold) -> Tensor:
    """The negative log-likelihood of all right choices, plus a binary loss on mention scores."""
    scored = head.score(passage, features)
    total = _mention_loss(scored.grid, passage, gold)
    if not len(scored.spans):
        return total
    clusters, fallback = gold_clusters(scored.spans, gold)
    # (spans, states): a state is right if it holds a mention of the span's gold entity.
    holds = (clusters.owners[:, None] == clusters.owners) & (clusters.owners >= 0)
    if head.options.clusters == "system":
        clusters = _system_clusters(head, scored)
        holds = holds.astype(np.float32) @ clusters.members.T.astype(np.float32) > 0
    links = oracle_links(head, scored, clusters)
    right_links = (
        on_device_of(links.states, holds).gather(1, links.states) & links.scores.isfinite()
    )
    right_solo = functional.one_hot(
        on_device_of(links.states, fallback), scored.solo.shape[1]
    ).bool()
    right = torch.cat([right_solo & ~right_links.any(1, keepdim=True), right_links], dim=1)
    scores = torch.cat([scored.solo, links.scores], dim=1)  # (spans, choices)
    return total + (scores.logsumexp(1) - scores.masked_fill(~right, -torch.inf).logsumexp(1)).sum()


def gold_clusters(spans: Spans, gold: Gold) -> tuple[KnownClusters, Ints]:
    """The spans by gold entity, and each one's right choice where it has no cluster to join."""
    unlabelled = NOT_A_MENTION if spans.passage.given is None else NEW_ENTITY
    owners, fallback = np.full(len(spans), -1), np.full(len(spans), unlabelled)
    firsts: dict[int, int] = {}
    for index, mention in enumerate(spans.mentions()):
        if mention.spans in gold.types:
            fallback[index] = FIRST_TYPE + gold.types[mention.spans]
        elif mention.spans in gold.entities:
            owners[index] = firsts.setdefault(gold.entities[mention.spans], index)
            fallback[index] = NEW_ENTITY
        elif unlabelled == NEW_ENTITY:
            owners[index] = index
    return KnownClusters(spans.facts, owners), fallback


@torch.no_grad()
def _system_clusters(head: Head, scored: ScoredSpans) -> KnownClusters:
    """What the head itself decides, one span at a time."""
    nothing = Memory(head.options, head.link.no_state()).recall(scored.spans)
    [decided] = Lockstep(head, [Lane(scored, nothing)]).decode()
    owners = np.full(len(scored.spans), -1)
    for span in np.flatnonzero(decided.added):
        owners[span] = span if decided.extended[span] < 0 else owners[decided.extended[span]]
    return KnownClusters(scored.spans.facts, owners)


def oracle_links(head: Head, scored: ScoredSpans, clusters: KnownClusters) -> Links:
    """Every span's candidates, scored at once."""
    members = clusters.members | np.eye(len(clusters.owners), dtype=bool)
    saliences = head.saliences(scored.vectors, clusters.sizes)
    # (states, spans): each state attends to its members.
    weights = torch.where(on_device_of(saliences, members), saliences, -torch.inf).softmax(-1)
    return head.links(scored, clusters, weights @ head.link.members(scored))


def _mention_loss(grid: Tensor, passage: Passage, gold: Gold) -> Tensor:
    targets = np.zeros(grid.shape, dtype=np.float32)
    for (start, end), *others in (*gold.entities, *gold.types):
        row, column = start - passage.offset, end - start - 1
        if not others and 0 <= row < grid.shape[0] and 0 <= column < grid.shape[1]:
            targets[row, column] = 1
    possible = grid.isfinite()
    return functional.binary_cross_entropy_with_logits(
        grid.masked_fill(~possible, 0),
        on_device_of(grid, targets),
        possible.float(),
        reduction="sum",
    )
