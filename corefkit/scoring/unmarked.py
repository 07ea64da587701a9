"""A partly annotated key says nothing of what it leaves unmarked, so that is not scored."""

from collections.abc import Sequence
from dataclasses import replace

from corefkit.document import Document, Entity, Mention, Unmarked
from corefkit.scoring.alignment import pair_documents
from corefkit.scoring.matching import Match, Side, match_mentions


def is_open(key: Document, mention: Mention) -> bool:
    """Whether it may refer to anything, if the key does not mark it."""
    return key.unmarked.others or " ".join(key.words(mention)).lower() in key.unmarked.words


def without_unmarked(key: Document, response: Document, match: Match = "exact") -> Document:
    """Drop the response's mentions that the key lacks only because it is partly annotated.

    Both are on the same tokens.
    """
    if (unmarked := key.unmarked) == Unmarked():
        return response
    marked = match_mentions(Side(key, key.markables), Side(response, response.markables), match)

    def judged(group: Sequence[Mention]) -> Entity:
        kept = [each for each in group if each.extent in marked or not is_open(key, each)]
        is_stray = unmarked.singletons and len(kept) == 1 and kept[0].extent not in marked
        return Entity(() if is_stray else kept)

    return replace(
        response,
        entities=tuple(map(judged, response.entities)),
        non_referring=tuple(mention for mention in response.non_referring if judged([mention])),
    )


def judged_pairs(
    key: Sequence[Document], response: Sequence[Document]
) -> list[tuple[Document, Document]]:
    """Pair each key document with as much of its response as is scored by exact match."""
    pairs = pair_documents(key, response)
    return [(gold, without_unmarked(gold, answer)) for gold, answer in pairs]
