"""The training loss. Once spans are grouped, by the gold or the system, every state is known."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from corefkit._util.arrays import Ints
from corefkit.backends.ranker.decoding.lanes import Lane
from corefkit.backends.ranker.decoding.lockstep import Lockstep
from corefkit.backends.ranker.decoding.memory import Memory
from corefkit.backends.ranker.decoding.scored import ScoredSpans
from corefkit.backends.ranker.inputs import KnownClusters, Passage, Spans, groups
from corefkit.backends.ranker.network import Head, Links, on_device_of
from corefkit.backends.ranker.network.group_layer import GroupLayer
from corefkit.backends.ranker.network.layers import take
from corefkit.backends.ranker.training.gold import ANY_CHOICE, Gold

_binary_loss = functional.binary_cross_entropy_with_logits


def passage_loss(head: Head, passage: Passage, features: Tensor, gold: Gold) -> Tensor:
    """The negative log-likelihood of all right choices, plus a binary loss on mention scores.

    A link that a partial annotation leaves open is never a mistake, and never preferred to a link
    that it marks.
    """
    scored = head.score(passage, features)
    total = _mention_loss(scored.grid, passage, gold)
    if head.zeros and not gold.unmarked.is_sparse:
        targets = on_device_of(total, gold.zero_grid(passage, head.labels.zeros))
        total = total + _binary_loss(scored.zero_grid, targets, reduction="sum")
    if not len(scored.spans):
        return total
    if scored.head_words is not None:
        total = total + _head_word_loss(scored.head_words, scored.spans, gold)
    owners, alone, unknown = gold.answers(scored.spans, (scored.scores > 0).cpu().numpy())
    if head.groups and gold.groups is not None:
        total = total + _group_loss(head.groups, scored, owners, gold)
    clusters = KnownClusters(scored.spans.facts, owners)
    # (spans, states): a state is right if it holds a mention of the span's gold entity.
    holds, open_states = (owners[:, None] == owners) & (owners >= 0), unknown
    if head.options.clusters == "system":
        clusters = _system_clusters(head, scored)
        holds = holds.astype(np.float32) @ clusters.members.T.astype(np.float32) > 0
        open_states = ~(clusters.members & ~unknown).any(1)
    states, link_scores = oracle_links(head, scored, clusters)  # (spans, shortlist) each
    right_links = on_device_of(states, holds).gather(1, states) & link_scores.isfinite()
    must_link = right_links.any(1, keepdim=True)
    is_open = on_device_of(states, open_states)[states] & ~right_links
    choices = np.arange(scored.solo.shape[1])
    right_solo = on_device_of(states, (alone[:, None] == choices) | (alone[:, None] == ANY_CHOICE))
    right = torch.cat([right_solo & ~must_link, right_links | is_open], dim=1)
    link_scores = link_scores.masked_fill(is_open & must_link, -torch.inf)
    scores = torch.cat([scored.solo, link_scores], dim=1)  # (spans, choices)
    losses = scores.logsumexp(1) - scores.masked_fill(~right, -torch.inf).logsumexp(1)
    return total + losses.masked_fill(on_device_of(states, unknown), 0).sum()


@torch.no_grad()
def _system_clusters(head: Head, scored: ScoredSpans) -> KnownClusters:
    """What the head itself decides, one span at a time."""
    nothing = Memory(head.options, scored.vectors).recall(scored.spans)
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
    return head.links(scored, clusters, weights @ head.link.members(scored.vectors, scored.scores))


def _mention_loss(grid: Tensor, passage: Passage, gold: Gold) -> Tensor:
    targets, known = (on_device_of(grid, each) for each in gold.grid(passage, grid.shape[1]))
    counted = grid.isfinite() & known
    return _binary_loss(grid.masked_fill(~counted, 0), targets, counted.float(), reduction="sum")


def _head_word_loss(scores: Tensor, spans: Spans, gold: Gold) -> Tensor:
    heads = np.array([gold.heads.get(each, -1) for each in spans.identities()])
    places = heads - spans.passage.offset - spans.starts
    is_known = (places >= 0) & (places < np.minimum(spans.ends - spans.starts, scores.shape[1]))
    targets = on_device_of(scores, np.where(is_known, places, -1))
    return functional.cross_entropy(scores, targets, ignore_index=-1, reduction="sum")


def _group_loss(layer: GroupLayer, scored: ScoredSpans, owners: Ints, gold: Gold) -> Tensor:
    """Binary: on whether each entity is a group, and on the candidates of those that are."""
    vectors, known = scored.vectors, gold.groups or {}
    entities = np.array([gold.entities.get(each, -1) for each in scored.spans.identities()])
    firsts = np.flatnonzero(owners == np.arange(len(owners)))
    anaphors = firsts[np.isin(entities[firsts], list(known))]
    parts = groups.parts(scored.spans.facts, owners, anaphors)
    right = parts.real.copy()
    for row, anaphor in enumerate(anaphors):
        right[row] &= np.isin(entities[parts.spans[row]], list(known[entities[anaphor]]))
    is_whole = right.sum(1) > 1  # a group whose parts are out of reach teaches nothing
    judged = np.setdiff1d(firsts, anaphors[~is_whole])
    counted = on_device_of(vectors, parts.real & is_whole[:, None])
    odds = [
        take(scored.as_group, on_device_of(vectors, judged)),
        layer.is_part(vectors, *(on_device_of(vectors, each) for each in (anaphors, *parts)))[
            counted
        ],
    ]
    targets = np.concatenate([np.isin(judged, anaphors), right[parts.real & is_whole[:, None]]])
    return _binary_loss(torch.cat(odds), on_device_of(vectors, targets).float(), reduction="sum")
