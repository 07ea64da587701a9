"""Which response mention stands for which key mention, one to one.

Zeros go first, paired by what they depend on, since where an empty node stands in its sentence is
arbitrary. The rest match when they cover exactly the same words.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from corefkit.document import Document, Extent, Mention, NodeId
from corefkit.scoring.assignment import assign

Dependencies = set[tuple[str, str]]  # (parent, relation)


def match_mentions(
    key: Document, keys: Sequence[Mention], response: Document, responses: Sequence[Mention]
) -> dict[Extent, Extent]:
    """For each response mention that has a partner among `keys`, the partner."""
    partners = _match_zeros(_zeros(key, keys), _zeros(response, responses))
    free = {mention.extent for mention in keys}.difference(partners.values())
    identical = free.intersection(mention.extent for mention in responses).difference(partners)
    return partners | {extent: extent for extent in identical}


def _zeros(
    document: Document, mentions: Sequence[Mention]
) -> dict[int, dict[Extent, Dependencies]]:
    """The mentions whose head is an empty node that has dependencies, by sentence."""
    deps = {node.id: node.word.deps for node in document.empty_nodes if node.word.deps != "_"}
    zeros: dict[int, dict[Extent, Dependencies]] = defaultdict(dict)
    for mention in sorted(mentions, key=lambda each: each.extent) if deps else ():
        head = mention.empty_nodes[0] if mention.head is None and mention.is_zero else mention.head
        if isinstance(head, NodeId) and head in deps:
            pairs = (dep.partition(":") for dep in deps[head].split("|"))
            zeros[head.sentence][mention.extent] = {(parent, kind) for parent, _, kind in pairs}
    return zeros


def _match_zeros(
    keys: Mapping[int, Mapping[Extent, Dependencies]],
    responses: Mapping[int, Mapping[Extent, Dependencies]],
) -> dict[Extent, Extent]:
    partners = {}
    for sentence in keys.keys() & responses.keys():
        rows, columns = keys[sentence], responses[sentence]
        table = np.array([[_likeness(a, b) for b in columns.values()] for a in rows.values()])
        row, column = np.nonzero(table)
        for cell in assign(row, column, table[row, column]):
            partners[list(columns)[column[cell]]] = list(rows)[row[cell]]
    return partners


def _likeness(key: Dependencies, response: Dependencies) -> float:
    key_parents, response_parents = ({parent for parent, _ in side} for side in (key, response))
    labelled = 2 * len(key & response) / (len(key) + len(response))
    unlabelled = (
        2 * len(key_parents & response_parents) / (len(key_parents) + len(response_parents))
    )
    return 10 * labelled + unlabelled
