"""Split antecedents, found once a passage's entities are decided."""

from collections.abc import Iterator

import numpy as np

from corefkit._util.arrays import Ints
from corefkit.backends.ranker.decoding.arrays import beside, probabilities
from corefkit.backends.ranker.decoding.memory import Group
from corefkit.backends.ranker.decoding.scored import ScoredSpans, Stages
from corefkit.backends.ranker.inputs import groups

_LEAST_GROUP, _LEAST_PART = 0.3, 0.1  # probabilities, chosen on GUM's dev split


def found_groups(
    head: Stages, scored: ScoredSpans, owners: Ints, firsts: Ints
) -> Iterator[tuple[int, Group]]:
    """Those among the spans that start an entity. `owners` has each span's entity, or -1."""
    as_group = probabilities(scored.as_group)
    if not len(anaphors := firsts[as_group[firsts] > _LEAST_GROUP]):
        return
    parts, mentions = groups.parts(scored.spans.facts, owners, anaphors), scored.spans.mentions()
    arrays = (beside(scored.vectors, each) for each in (anaphors, *parts))
    as_part = probabilities(head.stage("part_scores", scored.vectors, *arrays))
    for anaphor, spans, own in zip(anaphors.tolist(), parts.spans, as_part, strict=True):
        ranked = np.argsort(-own, kind="stable")
        chosen = ranked[: max(2, int((own > 0.5).sum()))]
        if own[chosen].min() > _LEAST_PART:
            agreed = np.where(np.isin(np.arange(len(own)), chosen), own, 1 - own).prod()
            members = tuple(mentions[span] for span in spans[chosen].tolist())
            yield anaphor, Group(members, float(as_group[anaphor] * agreed))
