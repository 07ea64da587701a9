"""A text that holds several chapters, cut at their headings."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from corefkit.document import Document, Entity, Mention, Span, cut_at
from corefkit.document.links import bridges_among, splits_among
from corefkit.languages.people import People
from corefkit.text.quotations import paragraphs

_SHORTEST = 100  # tokens. Less is a title page, or a line of the table of contents
_SHORT_LINE = re.compile(r".{1,100}$", re.MULTILINE)
_NUMBER = re.compile(r"\d{1,3}|[IVXLC]+")
_BARE_HEADING = re.compile(
    rf"#{{1,2}} .*|(?:{_NUMBER.pattern})(?:\.?|[.:] +[^\Wa-z][^.]*[^.,;]\.?)"
)
_START = re.compile(
    r"^\W*START OF TH\w+ PROJECT GUTENBERG E\w+ *([^*\n]*)(?:[^*]{0,200}\*+)?", re.M
)
_END = re.compile(r"^\W*END OF (?:TH\w+ )?PROJECT GUTENBERG", re.M | re.I)
TITLE = "book_title"  # a field of the first chapter


def cut_into_chapters(documents: Sequence[Document], people: People) -> list[Document]:
    """Cut each raw text at its headings, and number the chapters that share a name."""
    chapters: list[Document] = []
    for document in _without_boilerplate(documents):
        is_alone = len(documents) == 1
        headings = _headings(document, people, is_whole_book=is_alone) if _is_raw(document) else []
        chapters += (
            _cut(document, headings, len(document.text or "")) if len(headings) > 1 else [document]
        )
    seen = Counter[str]()
    for place, chapter in enumerate(chapters):
        seen[chapter.name] += 1
        if seen[chapter.name] > 1:
            chapters[place] = replace(chapter, name=f"{chapter.name} ({seen[chapter.name]})")
    return chapters


def _is_raw(document: Document) -> bool:
    return bool(document.offsets) and not (document.empty_nodes or any(document.carried))


def _without_boilerplate(documents: Sequence[Document]) -> Iterator[Document]:
    """Leave out Project Gutenberg's header and licence, but for the title."""
    for document in documents:
        text = (document.text or "") * _is_raw(document)
        start, end = _START.search(text), _END.search(text)
        begin, stop = start.end() if start else 0, end.start() if end else len(text)
        if (start or end) and begin <= stop:
            [document] = _cut(document, [(begin, document.name)], stop)
        if start:
            stated = re.search(r"^Title: *(.+)", text[:begin], re.M)
            title = (stated[1] if stated else start[1].title()).strip()
            document = replace(document, fields={**document.fields, TITLE: title})
        if document.tokens or not (start or end):
            yield document


def _headings(document: Document, people: People, *, is_whole_book: bool) -> list[tuple[int, str]]:
    """List the character at which each chapter starts, with its name."""
    text = document.text or ""
    blocks = {each.start(): each[0].strip() for each in paragraphs(text)}
    lines = [(at, m[0].strip()) for at in blocks if (m := _SHORT_LINE.match(text, at))]
    found = [pair for pair in lines if _is_heading(pair[1], people)]
    if len(found) < 2 and is_whole_book:  # in a chapter's own file, these would be its sections
        found = [(at, line) for at, line in lines if _BARE_HEADING.fullmatch(line)]
        found = [
            (at, line)
            for at, line in found
            if line == blocks[at] or line[0] == "#" or " " not in line
        ]
    starts = [offset.start for offset in document.offsets]
    kept, opening = [], 0
    for (start, name), (end, _) in pairwise([(0, document.name), *found, (starts[-1] + 1, "")]):
        if bisect_left(starts, end) - bisect_left(starts, start) >= _SHORTEST:
            kept.append((opening, name.strip("#*_ ")))
            opening = end
    return kept


def _is_heading(line: str, people: People) -> bool:
    """Accept a line such as "Chapter 12: The Storm", but not "Part one of the plan failed"."""
    first, *rest = re.findall(r"[^\W_]+", line) or [""]
    if first.lower() not in people.headings or not first[0].isupper() or line[0] in "\"'“‘«":
        return False
    if not rest:
        return True
    is_numbered = bool(_NUMBER.fullmatch(rest[0])) or rest[0].lower() in people.numerals
    return is_numbered and not (len(rest) > 2 and rest[1].islower())


def _cut(document: Document, headings: Sequence[tuple[int, str]], last: int) -> Iterator[Document]:
    text, starts = document.text or "", [offset.start for offset in document.offsets]
    markables = document.markables
    for (begin, name), (stop, _) in pairwise([*headings, (last, "")]):
        start, end = bisect_left(starts, begin), bisect_left(starts, stop)
        own = {m.extent: _moved(m, -start) for m in markables if start <= m.start and m.end <= end}
        *entities, non_referring = (
            Entity(own[mention.extent] for mention in group if mention.extent in own)
            for group in (*document.entities, document.non_referring)
        )
        cuts = [each.start - start for each in document.sentences if start < each.start < end]
        yield replace(
            document,
            name=name,
            text=text[begin:stop],
            tokens=document.tokens[start:end],
            offsets=tuple(Span(a - begin, b - begin) for a, b in document.offsets[start:end]),
            sentences=tuple(cut_at(cuts, end - start)),
            speakers=document.speakers[start:end],
            syntax=tuple(
                word._replace(head=word.head - start) if word.head and word.head > 0 else word
                for word in document.syntax[start:end]
            ),
            entities=tuple(entities),
            non_referring=non_referring,
            split_antecedents=splits_among(document.split_antecedents, own),
            bridging=bridges_among(document.bridging, own),
        )


def _moved(mention: Mention, by: int) -> Mention:
    """Move it by some tokens, and drop the place of its antecedent, which may be left behind."""
    spans, minimal = (
        tuple(Span(start + by, end + by) for start, end in part)
        for part in (mention.spans, mention.minimal)
    )
    head = mention.head + by if isinstance(mention.head, int) else None
    return replace(mention, spans=spans, minimal=minimal, head=head, antecedent=None)
