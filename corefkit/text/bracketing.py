"""A text cut at the edges of its linked mentions, to be drawn on a terminal or in a notebook."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from corefkit.document import Document, Entity
from corefkit.text.standoff import characters, with_text


class Piece(NamedTuple):
    text: str
    entity: int | None  # of the innermost mention that it is in, from 1
    is_mark: bool = False  # a bracket or a speaker's name, and not the user's text


def linked(document: Document) -> list[Entity]:
    """The entities with several mentions. Singletons would crowd out the rest."""
    return [entity for entity in document.entities if len(entity) > 1]


def bracketed(document: Document) -> Iterator[Piece]:
    """Yield the pieces of `[Ann]1 parked [her]1 van`, whose numbers tell crossing mentions."""
    has_text, document = document.text is not None, with_text(document)
    text = document.text or ""
    opening = defaultdict[int, list[tuple[int, int]]](list)  # each mention's end and entity
    for number, entity in enumerate(linked(document), 1):
        for start, end in (r for m in entity if not m.is_zero for r in characters(document, m)):
            opening[start].append((end, number))
    labels = _labels(document) if not has_text or "turns" in document.fields else {}
    closing = {end for mentions in opening.values() for end, _ in mentions}
    within: list[tuple[int, int]] = []
    for start, end in pairwise(sorted({0, len(text), *opening, *closing, *labels})):
        if start in labels:
            yield Piece(labels[start], None, is_mark=True)
        for each in sorted(opening.get(start, ()), reverse=True):
            within.append(each)
            yield Piece("[", each[1], is_mark=True)
        yield Piece(text[start:end], within[-1][1] if within else None)
        yield from (Piece(f"]{n}", n, is_mark=True) for at, n in reversed(within) if at == end)
        within = [each for each in within if each[0] != end]


def _labels(document: Document) -> dict[int, str]:
    starts = (turn.start for turn in document.turns if document.speakers)
    return {
        document.offsets[n].start: f"{name}: " for n in starts if (name := document.speakers[n])
    }
