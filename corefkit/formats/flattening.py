"""Mentions as the formats that cannot hold all their shapes write them."""

from dataclasses import replace

from corefkit.document import Document, Extent, Mention, Span, text_order, with_mentions


def flattened(document: Document, *, gaps: bool) -> Document:
    """Remove the empty nodes and, unless `gaps`, make each mention its hull.

    A zero is left out, and so is a mention that would become the same as another.
    """

    def flat(mention: Mention) -> Mention:
        if not mention.empty_nodes and (gaps or len(mention.spans) == 1):
            return mention
        return replace(mention, spans=mention.spans if gaps else (mention.hull,), empty_nodes=())

    surface = [(m, flat(m)) for m in document.markables if not m.is_zero]
    keepers: dict[Extent, tuple[Extent, Mention]] = {}
    for mention, result in sorted(surface, key=lambda pair: pair[0] is not pair[1]):
        keepers.setdefault(result.extent, (mention.extent, result))
    bare = replace(document, entities=(), non_referring=(), empty_nodes=())
    return with_mentions(bare, document, dict(keepers.values()))


def labelled(document: Document) -> list[tuple[int, Mention]]:
    """Each markable in text order, after its entity's number. A non-referring one has its own."""
    groups = (*document.entities, *((mention,) for mention in document.non_referring))
    pairs = [(number, mention) for number, group in enumerate(groups, 1) for mention in group]
    return sorted(pairs, key=lambda pair: text_order(pair[1]))


def minimal_hull(mention: Mention) -> Span | None:
    """The minimal span, or else the head, as one stretch."""
    if mention.minimal:
        return Span(mention.minimal[0].start, mention.minimal[-1].end)
    return Span(mention.head, mention.head + 1) if isinstance(mention.head, int) else None
