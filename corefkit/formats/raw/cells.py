"""A table's text as rows of cells, whether a program quoted them or a person typed them.

The csv module cannot say which cells were quoted, and that is what shows whether a quotation mark
is markup or part of the text.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from corefkit.formats.io.source_text import Source

NO_DELIMITER = "\0"  # of a table with one column

_LINE_END = re.compile(r"\r\n?|\n")
_REST_OF_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)?")


class Header(NamedTuple):
    line: int
    text: str
    end: int  # in the file's text
    delimiter: str
    columns: list[str]


class Record(NamedTuple):
    line: int
    cells: list[str]
    quoted: list[str]  # those of its cells that were in quotes
    is_broken: bool = False  # a cell begins with a quotation mark, and does not end with one


def records(source: Source, header: Header) -> list[Record]:
    """The rows under the header."""
    stated = source.options.reader.get("quotes")
    if stated not in (None, "text", "markup"):
        raise source.error(None, f'--reader quotes is "{stated}".', "Choose from: text, markup.")
    found = list(_records(source.text, header, has_quoting=stated != "text"))
    # A table with commas needs quotes. Programs often write one with tabs without any.
    if stated or header.delimiter not in ("\t", NO_DELIMITER) or '"' not in source.text:
        return found
    quoted = [cell for record in found for cell in record.quoted]
    if '"' in header.text or any('"' in cell for cell in quoted):
        return found
    plain = list(_records(source.text, header, has_quoting=False))
    width = len(header.columns)
    is_full = width > 1 and all(len(record.cells) == width for record in plain if record.cells)
    spanning = [record.line for record in found if any(map(_LINE_END.search, record.quoted))]
    if any('"' in "".join(record.cells) for record in found):
        return plain if is_full or not spanning else found
    if is_full and spanning:  # as markup, the marks would swallow what look like whole rows
        source.warn_of(spanning, "quotation mark", "read as text (see --reader quotes)")
        return plain
    needless = [r.line for r in found for cell in r.quoted if re.fullmatch(r"[^,;|\t\r\n]+", cell)]
    source.warn_of(needless, "cell", "read without the quotes around it (see --reader quotes)")
    return found


def _records(text: str, header: Header, *, has_quoting: bool) -> Iterator[Record]:
    delimiter = re.escape(header.delimiter)
    in_quotes = rf' *+"(?P<quoted>(?:[^"]++|"")*+)" *+(?![^{delimiter}\r\n])|' * has_quoting
    pattern = re.compile(rf"(?:{in_quotes}(?P<bare>[^{delimiter}\r\n]*))(?P<more>{delimiter})?")
    is_spaced = f"{header.delimiter} " in header.text
    position, line = header.end, header.line + 1
    while (start := position) < len(text):
        cells, quoted, is_broken, has_more = [], [], False, text[start] not in "\r\n"
        while has_more and not is_broken and (cell := pattern.match(text, position)):
            position, has_more = cell.end(), bool(cell["more"])
            if cell["bare"] is None:
                quoted.append(cell["quoted"].replace('""', '"'))
                cells.append(quoted[-1])
            else:
                cells.append(cell["bare"].strip(" ") if is_spaced else cell["bare"])
                is_broken = has_quoting and _is_half_quoted(cells[-1])
        rest = _REST_OF_LINE.match(text, position)
        position = rest.end() if rest else len(text)
        yield Record(line, cells, quoted, is_broken)
        line += len(_LINE_END.findall(text, start, position))


def _is_half_quoted(cell: str) -> bool:
    """`"No" she said` is plainly text. `"No` and `"She said "no" twice"` are faults of quoting."""
    return cell.startswith('"') and (cell.count('"') % 2 == 1 or cell.endswith('"'))
