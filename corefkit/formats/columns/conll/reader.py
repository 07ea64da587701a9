"""CoNLL-2012 and its relatives to documents.

OntoNotes aligns its columns with spaces. LitBank uses tabs and leaves the last cell empty, so
the coreference column is found by the width of the rows around. GUM has three columns. Some
conversions have CoNLL-U's ten, with its multiword rows.
"""

import re
from bisect import bisect
from collections.abc import Iterator
from itertools import compress, count, groupby, repeat, takewhile
from operator import itemgetter, not_
from typing import NamedTuple

from corefkit.document import Carried, Document, Mention, Multiword, Span, cut_at
from corefkit.errors import counted
from corefkit.formats.assembly import Located, Markable, assemble, known_speaker
from corefkit.formats.columns.brackets import Brackets
from corefkit.formats.columns.conll.last_column import NO_MARK, read_marks
from corefkit.formats.columns.conll.layout import BEGIN, SPEAKER, WORD, header_for, name_in, title
from corefkit.formats.columns.treebank import NEWDOC
from corefkit.formats.io.source_text import Source
from corefkit.given import ONTONOTES_MARKS

_END = re.compile(r"\s*#\s*end document\b", re.IGNORECASE)
# A row whose first column is a word like #nlp.
_HASH_WORD = re.compile(r"#\S*\t(.*\t)?([-_]|\(\S+|\S+\))")
# CoNLL-U's columns, with a numbered bracket in place of MISC or after it.
_CONLLU_ROW = re.compile(r"^\d+(?:\t[^\t\n]*){8,}\t\(\d[\d()|_]*\t*$", re.MULTILINE)
_RANGE = re.compile(r"(\d{1,9})-(\d{1,9})")
_ONTONOTES_WIDTH = 12
_SPEAKER_AFTER_CONLLU = 10  # in conversions that put CoNLL-U's ten columns first
_BLANK = frozenset({"-", "_", "*", ""})
_SPACES = re.compile(" +")


class _Block(NamedTuple):
    """One document's lines, trimmed."""

    start: int  # the number of the first
    header: str | None
    contents: list[str]
    comments: list[int]  # the indices of those that are comments


class _Table(NamedTuple):
    """One document's rows. They are many, so they are handled a column at a time."""

    lines: list[int]
    rows: list[list[str]]
    sentences: list[Span]
    multiwords: list[Multiword]


def recognise(head: str) -> bool:
    return any(map(BEGIN.match, head.splitlines()[:50])) or bool(_CONLLU_ROW.search(head))


def read(source: Source) -> Located:
    for block in _blocks(source):
        with source.options.skippable("document"):
            yield block.start, _document(block.header, source.next_name(), _table(block), source)


def _blocks(source: Source) -> Iterator[_Block]:
    contents = list(map(str.strip, source.table_lines, repeat(" \t")))
    start, header = 0, None
    comments: list[int] = []
    has_newdoc = "newdoc" in source.text and not any(map(BEGIN.match, contents))
    for index in [*compress(count(), map(str.startswith, contents, repeat("#"))), len(contents)]:
        line = contents[index] if index < len(contents) else "#end document"
        newdoc = NEWDOC.match(line) if has_newdoc else None
        if (begins := BEGIN.match(line)) or newdoc or _END.match(line):
            if header or any(map(_is_row, contents[start:index])):
                yield _Block(start + 1, header, contents[start:index], comments)
            start, comments = index, []
            header = source.table_lines[index].strip("\t") if begins else None
            if newdoc:
                header = header_for(newdoc[1])
        if not _is_row(line):
            comments.append(index - start)


def _is_row(line: str) -> bool:
    return bool(line and (line[0] != "#" or _HASH_WORD.fullmatch(line)))


def _table(block: _Block) -> _Table:
    start, header, contents, comments = block
    blanks = list(compress(count(start), map(not_, contents)))
    for index in comments:
        contents[index] = ""
    lines = list(compress(count(start), contents))
    rows = [text.split("\t") if "\t" in text else _SPACES.split(text) for text in contents if text]
    if rows and "\t" not in contents[lines[0] - start]:
        rows = _with_whole_names(rows, header)
    multiwords = _take_multiwords(lines, rows)
    sentences = cut_at((bisect(lines, blank) for blank in blanks), len(rows))
    return _Table(lines, rows, sentences, multiwords)


def _with_whole_names(rows: list[list[str]], header: str | None) -> list[list[str]]:
    """Where spaces separate the columns, they also cut a name such as `farm notes.txt`."""
    columns = takewhile(lambda column: len(set(column)) == 1, zip(*rows, strict=False))
    same = [column[0] for column in columns]
    pieces = title(header)[0].split()
    if not pieces or same[: len(pieces)] != pieces:
        # The rows have a name of their own. It ends at the part, which the index follows.
        indices = [row[len(same)] if len(row) > len(same) + 1 else "" for row in rows]
        pieces = same[:-1] if indices[0] in ("0", "1") and all(map(str.isdigit, indices)) else []
    if len(pieces) < 2:
        return rows
    return [[" ".join(pieces), *row[len(pieces) :]] for row in rows]


def _take_multiwords(lines: list[int], rows: list[list[str]]) -> list[Multiword]:
    """Remove rows such as `3-4 du`, which are not tokens. Their brackets go to their words."""
    found: list[Multiword] = []
    if not rows or rows[0][0].strip("-0123456789"):  # they do not begin with the word's number
        return found
    ranges = [n for n, row in enumerate(rows) if "-" in row[0] and len(row) > 1]
    for index in reversed(ranges):
        if not (ids := _RANGE.fullmatch(rows[index][0])):
            continue
        words = rows[index + 1 : index + 2 + int(ids[2]) - int(ids[1])]
        if len(words) < 2 or (words[0][0], words[-1][0]) != ids.groups():
            continue  # a word or a name that only looks like a range
        del lines[index]
        row = rows.pop(index)
        if len(row) == len(words[0]):
            for opens, label, closes in re.findall(r"(\(?)(\d+)(\)?)", row[-1]):
                words[0][-1] += f"|({label}" if opens else ""
                words[-1][-1] += f"|{label})" if closes else ""
        found.append(Multiword(Span(index, index + len(words)), row[1]))
    # Each was found at its place among the rows, which still had the earlier ones.
    return [
        Multiword(Span(start - before, end - before), form)
        for before, ((start, end), form, _) in enumerate(reversed(found))
    ]


def _document(header: str | None, default_name: str, table: _Table, source: Source) -> Document:
    rows, word = table.rows, _word_column(table.rows)
    lengths = list(map(len, rows))
    widths = _widths(lengths, table.sentences, word)
    brackets = Brackets(source)
    lasts = list(map(itemgetter(-1), rows))
    # Most rows need no look: they have no bracket, and lack at most an empty last cell.
    marked = [n for n, last in enumerate(lasts) if last not in NO_MARK]
    widths_to_check = widths if widths != lengths else []
    short = [n for n, width in enumerate(widths_to_check) if width > lengths[n] + 1]
    for index in sorted({*marked, *short}) if short else marked:
        if lengths[index] < widths[index]:
            _check_short(table, index, widths[index], source)
        elif (last := lasts[index].strip()) not in NO_MARK:
            read_marks(last, index, table.lines[index], brackets, source)
    tokens = list(map(itemgetter(word), rows))
    if tokens and all(token == "[WORD]" for token in tokens):
        cause = "this is an OntoNotes skeleton file: every word is [WORD]."
        fix = "Get OntoNotes 5.0 from the LDC, and run the shared task's skeleton2conll.sh with it."
        raise source.error(table.lines[0], cause, fix)
    markables = (Markable(b.label, Mention.over(b.start, b.end), b.line) for b in brackets.finish())
    name, is_wide = name_in(header), min(widths, default=0) >= _ONTONOTES_WIDTH
    return Document(
        name=name or default_name,
        tokens=tuple(map(ONTONOTES_MARKS.get, tokens, tokens)),
        sentences=tuple(table.sentences),
        speakers=_speakers(rows, word) if is_wide else (),
        entities=assemble(markables, source)[0],
        carried=Carried(
            # The reference scorer pairs documents by this line, letter for letter.
            header=header if name and header != header_for(name) else None,
            multiwords=tuple(table.multiwords),
            columns=_other_columns(rows, widths) if is_wide and word == WORD else (),
        ),
    )


def _word_column(rows: list[list[str]]) -> int:
    """The word follows the index, which may itself follow a document and a part."""
    some = rows[:100]
    for column in 2, 1, 0:
        if 2 * sum(len(row) > column + 1 and row[column].isdigit() for row in some) > len(some):
            return column + 1
    return 0


def _widths(lengths: list[int], sentences: list[Span], word: int) -> list[int]:
    """How many columns each row should have. OntoNotes adds one for each predicate."""
    least = max(word + 2, min(max(lengths, default=0), _ONTONOTES_WIDTH))
    widths: list[int] = []
    for start, end in sentences:
        widths += [max(least, max(lengths[start:end]))] * (end - start)
    return widths


def _check_short(table: _Table, index: int, width: int, source: Source) -> None:
    """A row may lack only its coreference cell, which editors trim when it is empty."""
    line, cells = table.lines[index], table.rows[index]
    shifted = re.fullmatch(r"(.* )?\(\S*\d\)?|.*\d\)", cells[-1])
    cut = line == len(source.lines) and not source.text.endswith("\t")
    if len(cells) < width - 1 or shifted or cut:
        lengths = list(map(len, table.rows))
        if lengths.count(width) == 1 and lengths.count(len(cells)) > 1:
            odd = lengths.index(width)  # the wide row is the one at fault
            line, cells, width = table.lines[odd], table.rows[odd], len(cells)
        cause = f"this row has {counted(len(cells), 'column')} where {width} are expected."
        fix = "Mend the row: the file may be cut short. If a token has a space, use tabs."
        raise source.error(line, cause, fix)


def _speakers(rows: list[list[str]], word: int) -> tuple[str | None, ...]:
    labels = list(map(itemgetter(_SPEAKER_AFTER_CONLLU if word == 1 else SPEAKER), rows))
    names = {label: known_speaker(label) for label in set(labels)}
    return tuple(map(names.get, labels)) if any(names.values()) else ()


def _other_columns(rows: list[list[str]], widths: list[int]) -> tuple[tuple[str, ...], ...]:
    """What lies between word and coreference, less the speaker. Nothing if it is all blank."""
    usual = itemgetter(*range(WORD + 1, SPEAKER), SPEAKER + 1)
    if all(_BLANK.issuperset(cells) for cells, _ in groupby(map(usual, rows))):
        return ()
    return tuple(
        (*cells[WORD + 1 : SPEAKER], "-", *cells[SPEAKER + 1 : width - 1])
        for cells, width in zip(rows, widths, strict=True)
    )
