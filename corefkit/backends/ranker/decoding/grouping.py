"""Split antecedents, found once a passage's entities are decided."""

from collections.abc import Iterator

import numpy as np

from corefkit._util.arrays import Ints
from corefkit.backends.ranker.decoding.memory import Group
from corefkit.backends.ranker.inputs import groups
from corefkit.backends.ranker.network import ScoredSpans
from corefkit.backends.ranker.network.group_layer import GroupLayer

_LEAST_GROUP, _LEAST_PART = 0.3, 0.3  # probabilities, chosen on GUM's dev split


def found_groups(
    layer: GroupLayer, scored: ScoredSpans, owners: Ints, firsts: Ints
) -> Iterator[tuple[int, Group]]:
    """Those among the spans that start an entity. `owners` has each span's entity, or -1."""
    as_group = layer.is_group(scored.vectors).sigmoid().cpu().numpy()
    if not len(anaphors := firsts[as_group[firsts] > _LEAST_GROUP]):
        return
    parts, mentions = groups.parts(scored.spans.facts, owners, anaphors), scored.spans.mentions()
    as_part = layer.is_part(scored.vectors, anaphors, parts).sigmoid().cpu().numpy()
    for anaphor, spans, own in zip(anaphors.tolist(), parts.spans, as_part, strict=True):
        ranked = np.argsort(-own, kind="stable")
        chosen = ranked[: max(2, int((own > 0.5).sum()))]
        if own[chosen].min() > _LEAST_PART:
            agreed = np.where(np.isin(np.arange(len(own)), chosen), own, 1 - own).prod()
            members = tuple(mentions[span] for span in spans[chosen].tolist())
            yield anaphor, Group(members, float(as_group[anaphor] * agreed))
