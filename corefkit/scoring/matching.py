"""Which response mention stands for which key mention, one to one, in three steps.

1. Zeros, by what they depend on, since where an empty node stands in its sentence is arbitrary.
2. Mentions of exactly the same words, of which an empty node within a span is one.
3. Unless the match is exact, the rest, so as to cover as much of each key mention as can be.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np

from corefkit.document import Document, Extent, Mention, NodeId, Span
from corefkit.scoring.assignment import assign

Match = Literal["exact", "min", "partial", "head"]
Dependencies = set[tuple[str, str]]  # (parent, relation)
Position = int | NodeId

# Far less than any real difference in weight, and enough to send a tie to the earlier mention.
_TIE_BREAK = 1e-7


class Side(NamedTuple):
    """The key's mentions, or the response's."""

    document: Document
    mentions: Sequence[Mention]


def match_mentions(key: Side, response: Side, match: Match) -> dict[Extent, Extent]:
    """Map each response mention that has a partner in the key to that partner."""
    partners = _match_zeros(_zeros(key), _zeros(response))
    free = {m.extent: m for m in key.mentions}
    for extent in partners.values():
        del free[extent]
    key_nodes, response_nodes = ({n.id for n in s.document.empty_nodes} for s in (key, response))
    unshared = sorted(node.position for node in key_nodes ^ response_nodes)
    rest = []
    for mention in response.mentions:
        if (extent := mention.extent) not in partners:
            if (
                extent in free
                and (match != "head" or marked_head(free[extent]) == marked_head(mention))
                and not (unshared and any(unshared[_within(s, unshared)] for s in mention.spans))
            ):
                partners[extent] = extent
                del free[extent]
            else:
                rest.append(mention)
    if match == "exact":
        return partners
    keys, rest = (sorted(side, key=lambda m: (m.hull, m.extent)) for side in (free.values(), rest))
    cells = np.array(list(fits(Side(key.document, keys), Side(response.document, rest), match)))
    rows, columns, weights = cells.reshape(-1, 3).T
    rows, columns = rows.astype(np.int64), columns.astype(np.int64)
    lateness = rows / max(len(keys), 1) + columns / max(len(rest), 1)
    chosen = assign(rows, columns, weights - _TIE_BREAK * lateness)
    return partners | {rest[columns[cell]].extent: keys[rows[cell]].extent for cell in chosen}


def fits(key: Side, response: Side, match: Match) -> Iterator[tuple[int, int, float]]:
    """Yield each key and response mention that may be partners, and the key's share covered.

    Keys are looked up by a word that a partner must have, so far-apart mentions are never compared.
    """
    key_words, response_words = (list(_words(side)) for side in (key, response))
    cores = [_core(m, words, match) for m, words in zip(key.mentions, key_words, strict=True)]
    by_word: dict[Position | None, list[int]] = defaultdict(list)
    for row, core in enumerate(cores):
        by_word[next(iter(core))].append(row)
    for column, (mention, words) in enumerate(zip(response.mentions, response_words, strict=True)):
        for word in [marked_head(mention)] if match == "head" else words:
            for row in by_word.get(word, ()):
                if (
                    match == "head"
                    or words == key_words[row]
                    or cores[row] <= words <= key_words[row]
                ):
                    yield row, column, len(words & key_words[row]) / len(key_words[row])


def marked_head(mention: Mention) -> Position | None:
    """The mention's marked head, or else its only word, or else None."""
    if mention.head is not None:
        return mention.head
    words: list[Position] = [*mention.empty_nodes, *range(mention.start, mention.end)[:2]]
    return words[0] if len(words) == 1 else None


def _core(mention: Mention, words: frozenset[Position], match: Match) -> frozenset[Position]:
    """The words that a partner must have. A head and a minimal span stand in for each other."""
    own = marked_head(mention)
    if mention.minimal and (match == "min" or own is None):
        size = mention.end  # a minimal span may reach beyond its mention, and then fits nothing
        return frozenset(
            word for a, b in mention.minimal for word in range(a, min(b, max(a, size) + 1))
        )
    return words if own is None else frozenset([own])


def _words(side: Side) -> Iterator[frozenset[Position]]:
    nodes = [node.id for node in side.document.empty_nodes]
    positions = [node.position for node in nodes]
    for mention in side.mentions:
        inside = (nodes[_within(span, positions)] for span in mention.spans)
        yield frozenset[Position]().union(mention.indices, mention.empty_nodes, *inside)


def _within(span: Span, positions: Sequence[int]) -> slice:
    """Find which of the empty nodes at these sorted positions lie between the span's words."""
    return slice(bisect_right(positions, span.start), bisect_left(positions, span.end))


def _zeros(side: Side) -> dict[int, dict[Extent, Dependencies]]:
    """Find the mentions whose head is an empty node that has dependencies, by sentence."""
    deps = {node.id: node.word.deps for node in side.document.empty_nodes if node.word.deps != "_"}
    zeros: dict[int, dict[Extent, Dependencies]] = defaultdict(dict)
    for mention in sorted(side.mentions, key=lambda each: each.extent) if deps else ():
        if isinstance(node := marked_head(mention), NodeId) and node in deps:
            pairs = (dep.partition(":") for dep in deps[node].split("|"))
            zeros[node.sentence][mention.extent] = {(parent, kind) for parent, _, kind in pairs}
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
