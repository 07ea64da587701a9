"""Where a chapter's quoted speech is."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from corefkit.document import Document, Span
from corefkit.text.quotations import quotations

_BLANK_LINE = re.compile(r"\n[^\S\n]*\n")
_WRAPPED_PARAGRAPH = re.compile(r"\S(?:[^\n]|\n(?![^\S\n]*\n))*")
_LINE = re.compile(r"\S[^\n]*")
_LONG_LINE = re.compile(r"^.{200,}", re.MULTILINE)
# A speech of several paragraphs closes only the last, so a paragraph's end closes any quotation.
_QUOTATION = re.compile(
    r"""\A(?:[—–]|--?\s).* | “[^”]*”? | «[^»]*»? | „[^“”]*[“”]? | "[^"]*"?
    | (?<![\w.,!?])['‘](?=[^\W\d]|_)
      (?: [a-z][\w\s-]{0,30}\w['’](?!\w)
        | (?![Tt]is\b|[Tt]was\b|em\b) .*? (?:(?<=[^\w\s])['’](?!\w)|\Z) )""",
    re.VERBOSE | re.DOTALL,
)


class Quotation(NamedTuple):
    span: Span  # with its marks
    paragraph: int


def paragraphs(text: str) -> Iterator[re.Match[str]]:
    """What blank lines part. Where there are none, or the lines are long, each line is one."""
    in_long_lines = sum(map(len, _LONG_LINE.findall(text)))
    is_wrapped = _BLANK_LINE.search(text.strip()) and 4 * in_long_lines < len(text)
    return (_WRAPPED_PARAGRAPH if is_wrapped else _LINE).finditer(text)


def find_quotations(document: Document) -> list[Quotation]:
    """In order. In a dialogue with speakers, each turn is one."""
    if document.speakers:
        turns = [turn for turn in document.turns if document.speakers[turn.start]]
        return [Quotation(turn, number) for number, turn in enumerate(turns)]
    if document.text and document.offsets:
        return list(_in_text(document.text, document.offsets))
    return list(_in_tokens(document))


def _in_text(text: str, offsets: tuple[Span, ...]) -> Iterator[Quotation]:
    """Spaces tell an opening mark from a closing one, and from an apostrophe."""
    starts = [start for start, _ in offsets]
    for number, paragraph in enumerate(paragraphs(text)):
        for found in _QUOTATION.finditer(paragraph[0]):
            start, end = (bisect_left(starts, paragraph.start() + edge) for edge in found.span())
            if start < end:
                yield Quotation(Span(start, end), number)


def _in_tokens(document: Document) -> Iterator[Quotation]:
    """Tokens have no paragraphs. A speech goes on after its tag, unless it has another."""
    starts = [sentence.start for sentence in document.sentences]
    begins_sentence = np.zeros(len(document.tokens) + 1, dtype=bool)
    begins_sentence[[*starts, -1]] = True
    numbers = quotations(document.tokens, begins_sentence[:-1])
    edges = [0, *(np.flatnonzero(np.diff(numbers)) + 1).tolist(), len(numbers)]
    paragraph, last_end = 0, 0
    for start, end in pairwise(edges):
        if numbers[start:end].any():
            sentences = bisect_right(starts, start) - bisect_right(starts, last_end - 1)
            resumes = sentences == 1 and last_end < start and begins_sentence[[start, end]].all()
            paragraph += bool(sentences) and not resumes
            last_end = end
            yield Quotation(Span(start, end), paragraph)
