"""CoNLL-2012 and its relatives: a token a row, with coreference in the last column.

OntoNotes aligns its columns with spaces. LitBank uses tabs and leaves the last cell empty, so
the coreference column is found by the width of the rows around. GUM has three columns, labels for
ids, and no `|` between brackets.

A document's name is its header's, with `_PART` added as e2e-coref does. LitBank's unpadded
`part 0` adds nothing, and is how a name without a part is written, so every name comes back.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from corefkit.document import Carried, Document, Mention, cut_at
from corefkit.errors import counted
from corefkit.formats.assembly import Located, Markable, assemble, known_speaker
from corefkit.formats.brackets import Bracket, Brackets, marks
from corefkit.formats.source import Source

_BEGIN = re.compile(r"\s*#\s*begin document\b(.*)", re.IGNORECASE)
_END = re.compile(r"\s*#\s*end document\b", re.IGNORECASE)
_TITLE = re.compile(r"\((.*)\)\s*;?\s*(?:part\s+(\d{1,9}))?|(.*?)(?:;\s*part\s+(\d{1,9}))?;?")
_MARK = re.compile(r"\(([^()|\s]+)(\))?|([^()|\s]+)\)|\|")
_HASH_WORD = re.compile(r"#\S*\t(.*\t)?[-_()|\d]+")  # a row whose first column is a word like #nlp
_NO_MARK = frozenset({"", "-", "_"})
_ESCAPED = {"-LRB-": "(", "-RRB-": ")"}
_ONTONOTES_WIDTH = 12
_SPEAKER = 5  # among the columns that follow the word
_SPEAKER_AFTER_CONLLU = 8  # in conversions that put CoNLL-U's ten columns first

Row = tuple[int, list[str]]


@dataclass
class _Block:
    """One document's rows, each with its line."""

    line: int
    header: str | None
    sentences: list[list[Row]] = field(default_factory=lambda: [[]])


def recognise(head: str) -> bool:
    return any(_BEGIN.match(line) for line in head.splitlines()[:50])


def read(source: Source) -> Located:
    for block in _blocks(source):
        yield block.line, _document(block, source)


def _blocks(source: Source) -> Iterator[_Block]:
    block: _Block | None = None
    for number, line in enumerate(source.lines, 1):
        if not (content := line.strip(" \t")):
            if block and block.sentences[-1]:
                block.sentences.append([])
        elif content[0] != "#" or _HASH_WORD.fullmatch(content):
            block = block or _Block(number, None)
            cells = content.split("\t") if "\t" in content else re.split(" +", content)
            block.sentences[-1].append((number, cells))
        elif (begins := _BEGIN.match(line)) or _END.match(line):
            if block:
                yield block
            block = _Block(number, line.strip("\t")) if begins else None
    if block:
        yield block


def _document(block: _Block, source: Source) -> Document:
    tokens: list[str] = []
    columns: list[tuple[str, ...]] = []
    speakers: list[str | None] = []
    cuts = []
    brackets = Brackets(source)
    every_row = [row for rows in block.sentences for row in rows]
    widest = max((len(cells) for _, cells in every_row), default=0)
    word = _word_column(every_row)
    for rows in filter(None, block.sentences):
        cuts.append(len(tokens))
        # OntoNotes adds a column for each predicate of the sentence.
        width = max(word + 2, min(widest, _ONTONOTES_WIDTH), *(len(cells) for _, cells in rows))
        for line, cells in rows:
            if len(cells) < width:
                _check_short((line, cells), width, word, source)
            elif (cell := cells[-1].strip()) not in _NO_MARK:
                _read_marks(cell, len(tokens), line, brackets, source)
            tokens.append(_ESCAPED.get(cells[word], cells[word]))
            if width >= _ONTONOTES_WIDTH:
                others = cells[word + 1 : width - 1]
                speakers.append(
                    known_speaker(others[_SPEAKER_AFTER_CONLLU if word == 1 else _SPEAKER])
                )
                others[_SPEAKER] = "-"
                columns.append(tuple(others) if word == 3 else ())
            else:
                speakers.append(None)
                columns.append(())

    entities, _ = assemble(
        (Markable(b.label, Mention.over(b.start, b.end), b.line) for b in brackets.finish()), source
    )
    name = _name(block.header) or source.name
    informative = any(cell not in "-_*" for row in set(columns) for cell in row)
    return Document(
        name=name,
        tokens=tuple(tokens),
        sentences=tuple(cut_at(cuts, len(tokens))),
        speakers=tuple(speakers),
        entities=entities,
        carried=Carried(
            # The reference scorer pairs documents by this line, letter for letter.
            header=block.header if _name(block.header) and block.header != _header(name) else None,
            columns=tuple(columns) if informative and all(columns) else (),
        ),
    )


def _word_column(rows: list[Row]) -> int:
    """The word follows the index, which may itself follow a document and a part."""
    for column in 2, 1, 0:
        indices = sum(len(cells) > column + 1 and cells[column].isdigit() for _, cells in rows)
        if 2 * indices > len(rows):
            return column + 1
    return 0


def _check_short(row: Row, width: int, word: int, source: Source) -> None:
    """A row may lack only its coreference cell, which editors trim when it is empty."""
    line, cells = row
    shifted = len(cells) > word + 1 and re.fullmatch(r"\(.*\d\)?|.*\d\)", cells[-1])
    cut = line == len(source.lines) and not source.text.endswith("\t")
    if len(cells) < width - 1 or shifted or cut:
        raise source.error(
            line,
            f"this row has {counted(len(cells), 'column')} where {width} are expected.",
            "Complete the row: the file may be cut short. If a token has a space, use tabs.",
        )


def _read_marks(cell: str, row: int, line: int, brackets: Brackets, source: Source) -> None:
    position = 0
    while position < len(cell):
        if not (mark := _MARK.match(cell, position)):
            raise source.error(
                line,
                f'"{cell}" in the last column is not coreference.',
                'Write "(1" to open a mention, "1)" to close it, "(1)" for both, or "-".',
            )
        opened, at_once, closed = mark.groups()
        if opened:
            brackets.open(opened, row, line)
        if closed or at_once:
            brackets.close(closed or opened, row, line)
        position = mark.end()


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
    name, part = _name_and_part(_cell(document.name).replace(" ", "_").lstrip("#") or "_")
    coreference = marks(_brackets(document))
    for start, end in document.sentences:
        for index in range(start, end):
            carried = document.carried.columns[index] if document.carried.columns else ()
            others = list(carried if len(carried) > _SPEAKER else "------*")
            others[_SPEAKER] = _cell(document.speakers[index] or "-") if document.speakers else "-"
            cells = [name, str(int(part)), str(index - start), _cell(document.tokens[index])]
            yield "\t".join([*cells, *others, "|".join(coreference.get(index, "-"))])
        yield ""
    yield "#end document"


def _brackets(document: Document) -> Iterator[Bracket]:
    """A discontinuous mention is written as its hull, unless another mention has that span."""
    taken = {m.hull for entity in document.entities for m in entity if len(m.spans) == 1}
    for number, entity in enumerate(document.entities):
        for mention in entity:
            if not mention.is_zero and (len(mention.spans) == 1 or mention.hull not in taken):
                taken.add(mention.hull)
                yield Bracket(str(number), "", 0, *mention.hull)


def _cell(text: str) -> str:
    return re.sub(r"[\t\r\n]", " ", text) if text.strip() else "_"
