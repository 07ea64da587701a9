"""A table's rows as texts, or as the turns of dialogues. The header shows the delimiter."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, pairwise, zip_longest

from corefkit.errors import counted, some
from corefkit.formats.assembly import Located
from corefkit.formats.io.source_text import Source
from corefkit.formats.raw.cells import NO_DELIMITER, Header, records
from corefkit.formats.raw.text_records import raw_document

READER_KEYS = ("text", "speaker", "dialogue", "quotes")

_ROLES = READER_KEYS[:3]
_DELIMITERS = ",;\t|"
_TITLE_LINES = 10  # that may stand above the header
_OWN_COLUMNS = ("doc_key", "language", "genre")
_DIALOGUE = r"(?i)(dialog(ue)?|conv(ersation)?)([ _-]?id)?|(call|chat|meeting|session)[ _-]?id"
_SHORT_CELL = rf'(?:^|(?<=[{_DELIMITERS}]))"?[^\W\d][\w ]{{0,30}}"?(?=[{_DELIMITERS}]|$)'
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n|$)")

Row = tuple[int, int, dict[str, str]]  # after its number and its line


def recognise(head: str) -> bool:
    """A first line such as `id,text`, which prose would not have."""
    first = re.split("[\r\n]", head)[0].replace('"', "").lower()
    cells = re.split(f"[{_DELIMITERS}]", first)
    return len(cells) > 1 and "text" in cells and all(re.fullmatch(r"\S*", each) for each in cells)


def header_of(text: str, named: str | None) -> tuple[Header, str] | None:
    """The header, and its column of texts: the one `named`, `text`, or the only one of prose."""
    if header := _header(text, named or "text"):
        return header, named or "text"
    if named:
        return None
    lines = text[:100_000]
    readers = (csv.reader(io.StringIO(lines, newline=""), delimiter=each) for each in _DELIMITERS)
    tables = [list(islice(rows, 50)) for rows in readers]
    # The header is the first of the widest rows that end no sentence and are as wide as the next.
    headed = (
        rows[number:]
        for rows in tables
        for number, (row, below) in enumerate(pairwise(rows[: _TITLE_LINES + 1]))
        if len(row) == len(below) and not re.search(r"\w{4}[.!]", " ".join(row))
    )
    columns = zip_longest(*max(headed, key=lambda rows: _filled(rows[0]), default=[]), fillvalue="")
    prose = [top for top, *cells in columns if 2 * sum(map(_is_prose, cells)) > _filled(cells)]
    header = _header(text, prose[0]) if len(prose) == _filled(prose) == 1 else None
    return header and (header, prose[0])


def _is_prose(cell: str) -> bool:
    words = re.findall(r"(?<!\S)[^\W\d]+(?!\S)", cell[:200])
    return len(words) > 3 and bool(re.search("[.!?]", cell))


def read(source: Source) -> Located:
    if not (found := header_of(source.text, source.options.reader.get("text"))):
        top = max(source.lines[:_TITLE_LINES], key=lambda line: len(re.findall(_SHORT_CELL, line)))
        raise _no_column(source, None, "text", re.split(f"[{_DELIMITERS}]", top.replace('"', "")))
    header, text = found
    yield from of_rows(header.columns, text, _rows(source, header), header.line, source)


def has_turns(columns: Sequence[str], source: Source) -> bool:
    reader, is_usual = source.options.reader, "speaker" in map(_plain, columns)
    return bool(reader.get("speaker", is_usual) or reader.get("dialogue"))


def of_rows(
    columns: Sequence[str], text: str, rows: Iterable[Row], top: int | None, source: Source
) -> Located:
    """Yield a table's documents. `text` is the column of texts, and `top` the header's line."""
    spelled = {_plain(column): column for column in reversed(columns)}
    usual = {}
    if "speaker" in spelled and source.options.reader.get("speaker") != "":
        dialogue = next((name for name in columns if re.fullmatch(_DIALOGUE, name)), "")
        usual = {"speaker": "speaker", "dialogue": dialogue}
    named, roles = {**usual, **source.options.reader, "text": text}, {}
    for key in filter(named.get, _ROLES):
        if _plain(named[key]) not in spelled:
            raise _no_column(source, top, key, columns)
        roles[key] = spelled[_plain(named[key])]
    renamed = {spelled[name]: name for name in _OWN_COLUMNS if name in spelled}
    if roles["text"] != "text":
        renamed |= {"text": "text_", roles["text"]: "text"}
    if has_turns(columns, source):
        yield from _dialogues(rows, roles, renamed, source)
        return
    for number, line, row in rows:
        record = {renamed.get(column, column): cell for column, cell in row.items()}
        with source.options.skippable("row"):
            yield line, raw_document(record, f"{source.name}-{number}", line, source)


def _dialogues(
    rows: Iterable[Row], roles: dict[str, str], renamed: dict[str, str], source: Source
) -> Located:
    """Each row is a turn. A column that is constant within every dialogue is a field too."""
    if "speaker" in roles:
        renamed = renamed | {"speaker": "speaker_", roles["speaker"]: "speaker"}
    groups: dict[str, tuple[int, list[dict[str, str]]]] = {}
    for _, line, row in rows:
        turn = {renamed.get(column, column): cell for column, cell in row.items()}
        name = row[roles["dialogue"]] if "dialogue" in roles else turn.get("doc_key", "")
        groups.setdefault(name, (line, []))[1].append(turn)
    varying = {"text", "speaker"} | {
        column
        for _, turns in groups.values()
        for turn in turns
        for column, cell in turn.items()
        if cell != turns[0][column] and column not in _OWN_COLUMNS
    }
    for name, (line, turns) in groups.items():
        shared = {column: cell for column, cell in turns[0].items() if column not in varying}
        record = shared | {"doc_key": name, "turns": turns}
        with source.options.skippable("dialogue"):
            yield line, raw_document(record, source.name, line, source)


def _header(text: str, wanted: str) -> Header | None:
    above: list[str] = []  # since the last blank line
    for number, line in enumerate(islice(_LINE.finditer(text), _TITLE_LINES), 1):
        splits = [(each, _cells(line[0], each)) for each in _DELIMITERS]
        fitting = [pair for pair in splits if _plain(wanted) in map(_plain, pair[1])]
        if fitting:
            delimiter, cells = max(fitting, key=lambda pair: len(pair[1]))
            # With one column, no mark in a row is a delimiter.
            if len(cells) == 1:
                return Header(number, line[0], line.end(), NO_DELIMITER, distinct(cells))
            # Under a full row, and not a title, it is itself a row with the word in a cell.
            if any(_filled(_cells(each, delimiter)) >= max(2, _filled(cells)) for each in above):
                return None
            return Header(number, line[0], line.end(), delimiter, distinct(cells))
        above = [*above, line[0]] if line[0].strip(_DELIMITERS + " \r\n") else []
    return None


def _cells(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True), [])


def _filled(cells: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def distinct(cells: Sequence[str]) -> list[str]:
    """An empty or repeated name gets the column's number."""
    names: list[str] = []
    for number, cell in enumerate(map(str.strip, cells), 1):
        names.append(cell if cell and cell not in names else f"{cell or 'column'}_{number}")
    return names


def _rows(source: Source, header: Header) -> Iterator[Row]:
    """A row that is left out keeps its number, so that the others keep their names."""
    width = len(header.columns)
    filled = (record for record in records(source, header) if record.cells)
    rows = (record for record in filled if width == 1 or "".join(record.cells).strip())
    for number, (line, cells, _, is_broken) in enumerate(rows, 1):
        with source.options.skippable("row"):
            if is_broken:
                cause = "a cell that begins with a quotation mark does not end with one."
                fix = 'Put the whole cell in quotes, and double each one inside: "He said ""no""."'
                raise source.error(line, cause, fix)
            if "".join(cells[width:]).strip():
                cause = f"this row has {len(cells)} cells, for {counted(width, 'column')}."
                fix = f"Put quotes around a cell that holds {header.delimiter!r}."
                raise source.error(line, cause, fix)
            yield number, line, dict(zip(header.columns, cells + [""] * width, strict=False))


def _plain(column: str) -> str:
    return column.strip().strip('"').lower()


def _no_column(source: Source, line: int | None, key: str, columns: Sequence[str]) -> Exception:
    wanted = source.options.reader.get(key, key)
    listed = some(map(str.strip, columns), 30)[:300]
    cause = f'there is no column "{wanted}". The header has: {listed}.'
    return source.error(line, cause, f"Name yours with --reader {key}=COLUMN.")
