"""A row for each mention, followed by the user's own fields."""

import csv
import io
import json
import re
import tempfile
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from corefkit._util import filling_scratch
from corefkit.document import Document, Extent
from corefkit.formats.raw.typed_fields import as_text
from corefkit.postprocess.participants import entity_names

if TYPE_CHECKING:
    import pandas as pd

COLUMNS = (
    "doc_key", "entity", "entity_name", "mention", "start_char", "end_char", "start_token",
    "end_token", "sentence", "speaker", "non_referring", "entity_type",
)  # fmt: skip
PLACE = COLUMNS[3:-2]  # what a mention has by itself
NUMBERS = ("entity", "start_char", "end_char", "start_token", "end_token", "sentence")
_OF_DIALOGUE = ("turns", "messages", "turn_offsets")  # the text itself, which no row should repeat
_NUMBER = re.compile(r"[-+]?\d+(?:[.,]\d+)?")


def write(documents: Iterable[Document], delimiter: str = ",") -> Iterator[str]:
    """The rows wait on disk, since the header needs every document's fields."""
    fields: dict[str, None] = {}
    with filling_scratch(), tempfile.TemporaryFile("w+") as waiting:
        for document in documents:
            own = {name: as_text(value) for name, value in _fields(document).items()}
            fields |= dict.fromkeys(own)
            print(json.dumps([list(rows(document)), own]), file=waiting)
        yield _lines([[*COLUMNS, *named_apart(COLUMNS, fields)]], delimiter)
        waiting.seek(0)
        for mentions, own in map(json.loads, waiting):
            yield _lines(([*row, *map(own.get, fields)] for row in mentions), delimiter)


def frame(documents: Iterable[Document]) -> "pd.DataFrame":
    """The same table, with every value in its own type."""
    import pandas as pd

    tables = [(list(rows(document)), _fields(document)) for document in documents]
    fields = dict.fromkeys(name for _, own in tables for name in own)
    table = pd.DataFrame(
        [[*row, *map(own.get, fields)] for mentions, own in tables for row in mentions],
        columns=[*COLUMNS, *named_apart(COLUMNS, fields)],
        dtype=object,  # or one missing value would turn a column of long ids to floats
    )
    for name in table.columns[len(COLUMNS) :]:
        if pd.api.types.infer_dtype(table[name]) == "integer":
            with suppress(OverflowError, TypeError):  # over 63 bits
                table[name] = pd.array(table[name].tolist(), dtype="Int64")
        else:
            table[name] = table[name].infer_objects()
    return table.astype({name: "Int64" if name in NUMBERS else "string" for name in COLUMNS})


def named_apart(ours: Sequence[str], fields: Iterable[str]) -> list[str]:
    """A field that has a name of ours gains underscores until the name is its own."""
    names = list(fields)
    for index, name in enumerate(names):
        if name in ours:
            while name in ours or name in names:
                name += "_"
            names[index] = name
    return names


def inert(value: object) -> object:
    """Put an apostrophe before text that a spreadsheet would take for a formula, such as `=x`."""
    if not isinstance(value, str) or _NUMBER.fullmatch(value):
        return value
    return f"'{value}" if value.startswith(("=", "+", "-", "@", "\t", "\r")) else value


def _fields(document: Document) -> dict[str, object]:
    hidden = _OF_DIALOGUE if "turn_offsets" in document.fields else ()
    return {name: value for name, value in document.fields.items() if name not in hidden}


def rows(document: Document) -> Iterator[list[object]]:
    """Each mention's values for `COLUMNS`."""
    names = entity_names(document)
    entity_of: dict[Extent, tuple[int, str, str | None]] = {}
    for number, (entity, name) in enumerate(zip(document.entities, names, strict=True), 1):
        entity_of |= dict.fromkeys((m.extent for m in entity), (number, name, entity.type))
    sentence_starts = [sentence.start for sentence in document.sentences]
    for mention in document.markables:
        speakers = document.speakers[mention.start : mention.end]
        *described, kind = entity_of.get(mention.extent, (None, None, None))
        yield [
            document.name,
            *described,
            mention.text,
            mention.start_char,
            mention.end_char,
            *mention.hull,
            bisect_right(sentence_starts, mention.start),
            speakers[0] if speakers else None,
            mention.non_referring_type,
            kind,
        ]


def _lines(rows: Iterable[Iterable[object]], delimiter: str) -> str:
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=delimiter).writerows(map(inert, row) for row in rows)
    return buffer.getvalue()
