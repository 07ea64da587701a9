"""The characters and quotations as CSV, and a user's corrections read back from it."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from corefkit._util import note_input
from corefkit.books.cast import Character, Quotation
from corefkit.books.corrections import Row
from corefkit.books.references import spelling
from corefkit.document import Document
from corefkit.errors import CorefkitError, FormatError, counted, place, some
from corefkit.formats.io import input_files
from corefkit.formats.io.decoding import decode
from corefkit.formats.views.mention_table import inert

_COLUMNS = ("id", "name", "aliases", "pronouns", "mentions", "quotations")


def write(
    characters: Sequence[Character], chapters: Sequence[Document], quotations: Sequence[Quotation]
) -> Iterator[str]:
    said = Counter(each.speaker_id for each in quotations)
    rows: list[Sequence[object]] = [
        [*_COLUMNS, *(each.name + "_" * (each.name in _COLUMNS) for each in chapters)]
    ]
    for each in characters:
        pronouns = "; ".join(f"{word} {count}" for word, count in each.pronouns.items())
        counts = each.mentions, said[each.id], *each.by_chapter
        rows.append([each.id, each.name, "; ".join(each.aliases), pronouns, *counts])
    return _csv(rows)


def write_quotations(
    quotations: Sequence[Quotation], chapters: Sequence[Document]
) -> Iterator[str]:
    rows = ([chapters[each.chapter - 1].name, *each] for each in quotations)
    return _csv([["chapter_name", *Quotation._fields], *rows])


def _csv(rows: Sequence[Sequence[object]]) -> Iterator[str]:
    buffer = io.StringIO()
    csv.writer(buffer).writerows(map(inert, row) for row in rows)
    yield buffer.getvalue()


def read(path: Path) -> list[Row]:
    """Read the columns `name` and `aliases`, however a spreadsheet has saved them."""
    note_input(path)
    text = decode(input_files.single(path).read(), str(path))
    delimiter = re.search(r"[,;\t]", text)  # the first, since a chapter's name may hold others
    records = list(_records(text, delimiter[0] if delimiter else ",", str(path)))
    header = [cell.strip().lower() for _, cells in records[:1] for cell in cells]
    if not {"name", "aliases"} <= set(header):
        cause = 'the first row lacks the column "name" or "aliases".'
        fix = 'Correct the table that "corefkit characters" writes with --out cast.csv.'
        raise FormatError(str(path), None, cause, fix)
    rows, is_dated = [], "pronouns" in header and "quotations" not in header
    for line, cells in records[1:]:
        record = {
            key: (cells + [""] * len(header))[header.index(key)] for key in ("name", "aliases")
        }
        name, where = _as_typed(record["name"]), place(str(path), line)
        aliases = [_as_typed(each) for each in record["aliases"].split(";") if spelling(each)]
        if "".join(cells[len(header) :]).strip():
            raise CorefkitError(
                f"{where}: this row has {len(cells)} cells, for {counted(len(header), 'column')}.\n"
                "Put semicolons between aliases, and quotes around a cell that holds the delimiter."
            )
        if aliases and not name:
            raise CorefkitError(
                f"{where}: {some(aliases)} has no name.\nGive one, or delete the row."
            )
        if name:
            rows.append(Row(name, aliases, where, is_dated))
    return rows


def _records(text: str, delimiter: str, path: str) -> Iterator[tuple[int, list[str]]]:
    """Yield the line number and the cells of each row that is not blank."""
    lines = io.StringIO(text, newline="")
    reader, line = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True), 1
    try:
        for cells in reader:
            if "".join(cells).strip():
                yield line, cells
            line = reader.line_num + 1
    except csv.Error:
        raise CorefkitError(
            f"{place(path, line)}: a cell opens a quotation mark, and does not end with one.\n"
            "Put the whole cell in quotes, and double each one inside."
        ) from None


def _as_typed(cell: str) -> str:
    """Tidy a cell's white space, and remove the apostrophe that `inert` adds."""
    cell = " ".join(cell.split())
    return cell[1:] if inert(cell[1:]) == cell else cell
