"""From ranges of characters, however a tool counted them, to mentions of whole tokens."""

import re
import unicodedata
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import NamedTuple

from corefkit.document import Document, Mention, Span
from corefkit.formats.assembly import Markable, assemble
from corefkit.formats.io.source_text import Source
from corefkit.text import standoff

_ASTRAL = re.compile("[\U00010000-\U0010ffff]")  # such as emoji: two units of UTF-16 each
_WITHIN_A_WORD = re.compile(r"(?<=[A-Za-zÀ-ɏͰ-ԯ])[A-Za-zÀ-ɏͰ-ԯ]")


class Mark(NamedTuple):
    """A mention that is known by its characters."""

    entity: Hashable
    ranges: Sequence[Span]
    line: int
    quoted: str = ""  # its words, if the file repeats them
    details: Mention = Mention.over(0, 1)  # all that is known of it but its spans


def annotated(
    text: str, marks: Sequence[Mark], source: Source, language: str | None = None
) -> Document:
    """The text in tokens, of which none runs across the edge of a mark."""
    source.check_size(len(text))
    marks = _located(marks, text, source)
    ranges = (each for mark in marks for each in _joined(mark.ranges, text))
    document = standoff.tokenised(text, ranges, source.text_language(language), source.name)
    return with_marks(document, marks, source)


def with_marks(document: Document, marks: Iterable[Mark], source: Source) -> Document:
    markables, blank = [], []
    for mark in marks:
        spans = tuple(standoff.covering(document.offsets, each) for each in mark.ranges)
        if any(start < end for start, end in spans):
            markables.append(Markable(mark.entity, replace(mark.details, spans=spans), mark.line))
        else:
            blank.append(mark.line)
    source.warn_of(blank, "mention", "with no word left out")
    entities, non_referring = assemble(markables, source)
    return replace(document, entities=entities, non_referring=non_referring)


def cuts_a_word(mark: Mark, text: str) -> bool:
    edges = (edge for each in mark.ranges for edge in each if 0 < edge < len(text))
    return any(_WITHIN_A_WORD.match(text, edge) for edge in edges)


def utf16_length(text: str) -> int:
    return len(text) + len(_ASTRAL.findall(text))


def positions(
    text: str, *, utf16: bool, line_end: int | None = None, composed: bool = False
) -> list[int]:
    """Where each of a tool's offsets lies in the text.

    It may have counted `line_end` for each line's end, and a `composed` letter and accent as one.
    """
    found = []
    for piece in re.finditer(r"\r?\n|." if line_end else ".", text, re.DOTALL):
        if line_end and piece[0][-1] == "\n":
            found += [piece.start()] * line_end
        elif not (composed and unicodedata.combining(piece[0])):
            found += [piece.start()] * (utf16_length(piece[0]) if utf16 else 1)
    return [*found, len(text)]


def _joined(ranges: Sequence[Span], text: str) -> list[Span]:
    """Ranges with only white space between them are one."""
    joined: list[Span] = []
    for start, end in sorted(ranges):
        if joined and text[joined[-1].end : start].isspace():
            start = joined.pop().start
        joined.append(Span(start, end))
    return joined


def _located(marks: Sequence[Mark], text: str, source: Source) -> Sequence[Mark]:
    """Offsets are trusted, unless the file shows that they were counted in another way."""

    def misfits(reading: Sequence[Mark]) -> list[int]:
        return [mark.line for mark in reading if not _fits(mark, text) or _misquotes(mark, text)]

    best = marks
    if misfits(marks) and any(mark.quoted for mark in marks):
        best = min([marks, *_recounted(marks, text)], key=lambda reading: len(misfits(reading)))
    elif _ASTRAL.search(text):
        # brat's page counts in UTF-16, and its server then quotes the wrong characters.
        faulty = [mark.line for mark in marks if cuts_a_word(mark, text) or not _fits(mark, text)]
        moved = _moved(marks, positions(text, utf16=True))
        if len(faulty) > 1 and all(_fits(m, text) and not cuts_a_word(m, text) for m in moved):
            source.warn_of(faulty, "mention", "cut short unless counted in UTF-16 (which is done)")
            best = [mark._replace(quoted="") for mark in moved]
    for mark in best:
        if not _fits(mark, text):
            cause = f"these offsets do not fit the {len(text):,} characters of the text."
            raise source.error(mark.line, cause, "Restore the text that was annotated.")
        if _misquotes(mark, text):
            cause = f'the text does not have "{mark.quoted[:40]}" at these offsets.'
            raise source.error(mark.line, cause, "Restore the text that was annotated.")
    return best


def _recounted(marks: Sequence[Mark], text: str) -> Iterator[list[Mark]]:
    """Yield the marks as counted in each way that `positions` knows, with a BOM and without."""
    units = {False, bool(_ASTRAL.search(text))}
    accents = {False, not unicodedata.is_normalized("NFC", text)}
    for utf16, composed, line_end in product(sorted(units), sorted(accents), [None, 1, 2]):
        table = positions(text, utf16=utf16, line_end=line_end, composed=composed)
        yield _moved(marks, table)
        yield _moved(marks, [0, *table])


def _moved(marks: Sequence[Mark], table: Sequence[int]) -> list[Mark]:
    def place(offset: int) -> int:
        return table[offset] if 0 <= offset < len(table) else -1

    return [mark._replace(ranges=[Span(*map(place, r)) for r in mark.ranges]) for mark in marks]


def _fits(mark: Mark, text: str) -> bool:
    return all(0 <= start <= end <= len(text) for start, end in mark.ranges)


def _misquotes(mark: Mark, text: str) -> bool:
    found = " ".join(text[start:end] for start, end in mark.ranges)
    # Label Studio quotes a line break as a backslash and an n.
    ours, theirs = (
        unicodedata.normalize("NFC", each).replace("\\n", " ").split()
        for each in (found, mark.quoted)
    )
    return bool(theirs) and ours != theirs
