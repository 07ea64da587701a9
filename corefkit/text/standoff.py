"""Converting between ranges of characters and spans of tokens."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import accumulate

from corefkit.document import Document, Mention, Span, cut_at
from corefkit.text.tokeniser import tokenise


def tokenised(text: str, ranges: Iterable[Span], language: str | None, name: str) -> Document:
    """Tokens that end wherever a range does, in sentences that cut no range."""
    ranges = list(ranges)
    document = tokenise(text, language, name, breaks=[edge for each in ranges for edge in each])
    cuts = [sentence.start for sentence in document.sentences]
    crossed = [0] * (len(cuts) + 1)  # as differences, so that a range of any length costs the same
    for each in ranges:
        start, end = covering(document.offsets, each)
        if start < end:
            crossed[bisect_right(cuts, start)] += 1
            crossed[bisect_left(cuts, end)] -= 1
    kept = [cut for cut, depth in zip(cuts, accumulate(crossed), strict=False) if not depth]
    return replace(document, sentences=tuple(cut_at(kept, len(document.tokens))))


def covering(offsets: Sequence[Span], characters: Span) -> Span:
    """The tokens that overlap the characters. There may be none."""
    start = bisect_right(offsets, characters.start, key=lambda offset: offset.end)
    end = bisect_left(offsets, characters.end, key=lambda offset: offset.start)
    return Span(start, max(start, end) if characters.start < characters.end else start)


def with_text(document: Document) -> Document:
    """The document, with a text made from its tokens if it has none: a sentence a line."""
    if document.text is not None and len(document.offsets) == len(document.tokens):
        return document
    gaps = dict.fromkeys((sentence.end for sentence in document.sentences), "\n")
    gaps |= dict.fromkeys((turn.end for turn in document.turns[:-1]), "\n\n")
    pieces, offsets, position = [], [], 0
    tokens = tuple(token if token.strip() else "_" for token in document.tokens)
    for number, token in enumerate(tokens, 1):
        pieces.append(token + gaps.get(number, " "))
        offsets.append(Span(position, position + len(token)))
        position += len(pieces[-1])
    return replace(document, tokens=tokens, text="".join(pieces), offsets=tuple(offsets))


def characters(document: Document, mention: Mention) -> list[Span]:
    offsets = document.offsets
    return [Span(offsets[a].start, offsets[b - 1].end) for a, b in mention.spans]
