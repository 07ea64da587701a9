"""A row for each mention, followed by the user's own fields."""

import csv
import io
import json
import re
import tempfile
from bisect import bisect_right
from collections.abc import Iterable, Iterator

from corefkit._util import filling_scratch
from corefkit.document import Document

_COLUMNS = (
    "doc_key", "entity", "entity_name", "mention", "start_char", "end_char", "start_token",
    "end_token", "sentence", "speaker", "non_referring",
)  # fmt: skip
_OF_DIALOGUE = ("turns", "turn_offsets")  # the text itself, which no row should repeat
_NUMBER = re.compile(r"[-+]?\d+(?:[.,]\d+)?")


def write(documents: Iterable[Document]) -> Iterator[str]:
    """The rows wait on disk, since the header needs every document's fields."""
    fields: dict[str, None] = {}
    with filling_scratch(), tempfile.TemporaryFile("w+") as waiting:
        for document in documents:
            hidden = _OF_DIALOGUE if "turn_offsets" in document.fields else ()
            own = {k: _cell(v) for k, v in document.fields.items() if k not in hidden}
            fields |= dict.fromkeys(own)
            print(json.dumps([list(_rows(document)), own]), file=waiting)
        yield _lines([[*_COLUMNS, *(name + "_" * (name in _COLUMNS) for name in fields)]])
        waiting.seek(0)
        for rows, own in map(json.loads, waiting):
            yield _lines([*row, *map(own.get, fields)] for row in rows)


def inert(value: object) -> object:
    """A spreadsheet would take `=x` for a formula."""
    if not isinstance(value, str) or _NUMBER.fullmatch(value):
        return value
    return f"'{value}" if value.startswith(("=", "+", "-", "@", "\t", "\r")) else value


def _rows(document: Document) -> Iterator[list[object]]:
    entity_of = {
        mention.extent: named
        for number, entity in enumerate(document.entities, 1)
        for named in [(number, entity.name)]
        for mention in entity
    }
    sentence_starts = [sentence.start for sentence in document.sentences]
    for mention in document.markables:
        speakers = document.speakers[mention.start : mention.end]
        yield [
            document.name,
            *entity_of.get(mention.extent, (None, None)),
            mention.text,
            mention.start_char,
            mention.end_char,
            *mention.hull,
            bisect_right(sentence_starts, mention.start),
            speakers[0] if speakers else None,
            mention.non_referring_type,
        ]


def _cell(value: object) -> str | None:
    return value if isinstance(value, str | None) else json.dumps(value, ensure_ascii=False)


def _lines(rows: Iterable[Iterable[object]]) -> str:
    buffer = io.StringIO()
    csv.writer(buffer).writerows(map(inert, row) for row in rows)
    return buffer.getvalue()
