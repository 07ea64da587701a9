"""CoNLL-2012 and its relatives: a token a row, with coreference in the last column.

OntoNotes aligns its columns with spaces. LitBank uses tabs and leaves the last cell empty, so
the coreference column is found by the width of the rows around. GUM has three columns, labels for
ids, and no `|` between brackets.

A document's name is its header's, with `_PART` added as e2e-coref does. LitBank's unpadded
`part 0` adds nothing, and is how a name without a part is written, so every name comes back.
"""

import re
from bisect import bisect
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import compress, count, repeat
from operator import itemgetter, not_, sub
from typing import NamedTuple

from corefkit.document import Carried, Document, Mention, Span, cut_at
from corefkit.errors import counted
from corefkit.formats.assembly import Located, Markable, assemble, cell, known_speaker
from corefkit.formats.columns.brackets import Bracket, Brackets, marks
from corefkit.formats.flattening import flattened
from corefkit.formats.io.source_text import Source

_BEGIN = re.compile(r"\s*#\s*begin document\b(.*)", re.IGNORECASE)
_END = re.compile(r"\s*#\s*end document\b", re.IGNORECASE)
_TITLE = re.compile(r"\((.*)\)\s*;?\s*(?:part\s+(\d{1,9}))?|(.*?)(?:;\s*part\s+(\d{1,9}))?;?")
_MARK = re.compile(r"\(([^()|\s]+)(\))?|([^()|\s]+)\)|\|")
_HASH_WORD = re.compile(
    r"#\S*\t(.*\t)?([-_]|\(\S+|\S+\))"
)  # a row whose first column is a word like #nlp
_NO_MARK = frozenset({"", "-", "_"})
_ESCAPED = {"-LRB-": "(", "-RRB-": ")"}
_ONTONOTES_WIDTH = 12
_WORD, _SPEAKER = 3, 9  # OntoNotes' columns
_SPEAKER_AFTER_CONLLU = 10  # in conversions that put CoNLL-U's ten columns first
_SPACES = re.compile(" +")


class _Block(NamedTuple):
    """One document's lines, trimmed."""

    start: int  # the number of the first
    header: str | None
    contents: list[str]
    comments: list[int]  # which of them are


class _Table(NamedTuple):
    """One document's rows. They are many, so they are handled a column at a time."""

    lines: list[int]
    rows: list[list[str]]
    sentences: list[Span]


def recognise(head: str) -> bool:
    return any(_BEGIN.match(line) for line in head.splitlines()[:50])


def read(source: Source) -> Located:
    for block in _blocks(source):
        with source.options.skippable("document"):
            yield block.start, _document(block.header, _table(block), source)


def _blocks(source: Source) -> Iterator[_Block]:
    contents = list(map(str.strip, source.table_lines, repeat(" \t")))
    start, header = 0, None
    comments: list[int] = []
    for index in [*compress(count(), map(str.startswith, contents, repeat("#"))), len(contents)]:
        line = contents[index] if index < len(contents) else "#end document"
        if (begins := _BEGIN.match(line)) or _END.match(line):
            if header or any(map(_is_row, contents[start:index])):
                yield _Block(start + 1, header, contents[start:index], comments)
            start, comments = index, []
            header = source.table_lines[index].strip("\t") if begins else None
        if not _is_row(line):
            comments.append(index - start)


def _is_row(line: str) -> bool:
    return bool(line and (line[0] != "#" or _HASH_WORD.fullmatch(line)))


def _table(block: _Block) -> _Table:
    start, _, contents, comments = block
    blanks = list(compress(count(start), map(not_, contents)))
    for index in comments:
        contents[index] = ""
    lines = list(compress(count(start), contents))
    rows = [text.split("\t") if "\t" in text else _SPACES.split(text) for text in contents if text]
    return _Table(lines, rows, cut_at((bisect(lines, blank) for blank in blanks), len(rows)))


def _document(header: str | None, table: _Table, source: Source) -> Document:
    rows, word = table.rows, _word_column(table.rows)
    widths = _widths(table, word)
    brackets = Brackets(source)
    lasts = list(map(itemgetter(-1), rows))
    lacking = map(sub, widths, map(len, rows))
    # Most rows need no look: they have no bracket, and lack at most an empty last cell.
    for index in [n for n, gap in enumerate(lacking) if gap > 1 or lasts[n] not in _NO_MARK]:
        if len(rows[index]) < widths[index]:
            _check_short(table, index, widths[index], source)
        elif (last := lasts[index].strip()) not in _NO_MARK:
            _read_marks(last, index, table.lines[index], brackets, source)
    tokens = list(map(itemgetter(word), rows))
    if tokens and all(token == "[WORD]" for token in tokens):
        raise source.error(
            table.lines[0],
            "this is an OntoNotes skeleton file: every word is [WORD].",
            "Get OntoNotes 5.0 from the LDC, and run the shared task's skeleton2conll.sh with it.",
        )
    markables = (Markable(b.label, Mention.over(b.start, b.end), b.line) for b in brackets.finish())
    name, is_wide = _name(header), min(widths, default=0) >= _ONTONOTES_WIDTH
    return Document(
        name=name or source.name,
        tokens=tuple(map(_ESCAPED.get, tokens, tokens)),
        sentences=tuple(table.sentences),
        speakers=_speakers(rows, word) if is_wide else (),
        entities=assemble(markables, source)[0],
        carried=Carried(
            # The reference scorer pairs documents by this line, letter for letter.
            header=header if name and header != _header(name) else None,
            columns=_other_columns(rows, widths) if is_wide and word == _WORD else (),
        ),
    )


def _word_column(rows: list[list[str]]) -> int:
    """The word follows the index, which may itself follow a document and a part."""
    some = rows[:100]
    for column in 2, 1, 0:
        if 2 * sum(len(row) > column + 1 and row[column].isdigit() for row in some) > len(some):
            return column + 1
    return 0


def _widths(table: _Table, word: int) -> list[int]:
    """How many columns each row should have. OntoNotes adds one for each predicate."""
    lengths = list(map(len, table.rows))
    least = max(word + 2, min(max(lengths, default=0), _ONTONOTES_WIDTH))
    widths: list[int] = []
    for start, end in table.sentences:
        widths += [max(least, *lengths[start:end])] * (end - start)
    return widths


def _check_short(table: _Table, index: int, width: int, source: Source) -> None:
    """A row may lack only its coreference cell, which editors trim when it is empty."""
    line, cells = table.lines[index], table.rows[index]
    shifted = re.fullmatch(r"(.* )?\(\S*\d\)?|.*\d\)", cells[-1])
    cut = line == len(source.lines) and not source.text.endswith("\t")
    if len(cells) < width - 1 or shifted or cut:
        lengths = list(map(len, table.rows))
        if (
            lengths.count(width) == 1 and lengths.count(len(cells)) > 1
        ):  # the wide row is the odd one
            odd = lengths.index(width)
            line, cells, width = table.lines[odd], table.rows[odd], len(cells)
        raise source.error(
            line,
            f"this row has {counted(len(cells), 'column')} where {width} are expected.",
            "Mend the row: the file may be cut short. If a token has a space, use tabs.",
        )


def _speakers(rows: list[list[str]], word: int) -> tuple[str | None, ...]:
    labels = list(map(itemgetter(_SPEAKER_AFTER_CONLLU if word == 1 else _SPEAKER), rows))
    return tuple(map({label: known_speaker(label) for label in set(labels)}.get, labels))


def _other_columns(rows: list[list[str]], widths: list[int]) -> tuple[tuple[str, ...], ...]:
    """What lies between word and coreference, less the speaker. Nothing if it is all blank."""
    usual = itemgetter(*range(_WORD + 1, _SPEAKER), _SPEAKER + 1)
    if set().union(*set(map(usual, rows))) <= {"-", "_", "*", ""}:
        return ()
    return tuple(
        (*cells[_WORD + 1 : _SPEAKER], "-", *cells[_SPEAKER + 1 : width - 1])
        for cells, width in zip(rows, widths, strict=True)
    )


def _read_marks(text: str, row: int, line: int, brackets: Brackets, source: Source) -> None:
    if (found := _parse_marks(text)) is None:
        raise source.error(
            line,
            f'"{text}" in the last column is not coreference.',
            'Write "(1" to open a mention, "1)" to close it, "(1)" for both, or "-".',
        )
    for opened, closed in found:
        if opened:
            brackets.open(opened, row, line)
        if closed:
            brackets.close(closed, row, line)


@lru_cache(maxsize=4096)
def _parse_marks(text: str) -> list[tuple[str, str]] | None:
    """The label that each bracket opens and the one that it closes. Few cells are distinct."""
    found, position = [], 0
    while mark := _MARK.match(text, position):
        found.append((mark[1], mark[1] if mark[2] else mark[3]))
        position = mark.end()
    return found if position == len(text) else None


def _name(header: str | None) -> str:
    begin = _BEGIN.match(header or "")
    title = begin and _TITLE.fullmatch(begin[1].strip())
    if not title:
        return ""
    name, part = title[1] or title[3] or "", title[2] or title[4]
    return name if part in (None, "0") else f"{name}_{int(part)}"


def _name_and_part(name: str) -> tuple[str, str]:
    match = re.fullmatch(r"(.+)_(0|[1-9]\d{0,2})", name)
    return (match[1], match[2].zfill(3)) if match else (name, "0")


def _header(name: str) -> str:
    return "#begin document ({}); part {}".format(*_name_and_part(" ".join(name.split())))


def write(documents: Iterable[Document]) -> Iterator[str]:
    for document in documents:
        yield "".join(line + "\n" for line in _lines(document))


def _lines(document: Document) -> Iterator[str]:
    header = document.carried.header
    yield header if header and _name(header) == document.name else _header(document.name)
    name, part = _name_and_part(cell(document.name).replace(" ", "_").lstrip("#") or "_")
    coreference = marks(_brackets(document))
    for start, end in document.sentences:
        for index in range(start, end):
            carried = document.carried.columns[index] if document.carried.columns else ()
            cells = [name, str(int(part)), str(index - start), cell(document.tokens[index])]
            cells += carried if len(cells) + len(carried) > _SPEAKER else "------*"
            cells[_SPEAKER] = cell(document.speakers[index] or "-") if document.speakers else "-"
            yield "\t".join([*cells, "|".join(coreference.get(index, "-"))])
        yield ""
    yield "#end document"


def _brackets(document: Document) -> Iterator[Bracket]:
    for number, entity in enumerate(
        flattened(replace(document, non_referring=()), gaps=False).entities
    ):
        yield from (Bracket(str(number), "", 0, *mention.hull) for mention in entity)
