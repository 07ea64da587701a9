"""GAP: a row for each passage, with one pronoun, two names, and which of them it refers to.

Each of the three mentions has its `role` in `extra`: `pronoun`, `A` or `B`.
"""

from dataclasses import replace

from corefkit.document import Span, Unmarked
from corefkit.errors import some
from corefkit.formats.assembly import Located
from corefkit.formats.datasets.ranges import Range, annotated
from corefkit.formats.io.source_text import Source

_COLUMNS = (
    "ID", "Text", "Pronoun", "Pronoun-offset",
    "A", "A-offset", "A-coref", "B", "B-offset", "B-coref",
)  # fmt: skip
_FIX = "Restore the file as it was published."


def read(source: Source) -> Located:
    rows = ((n, row.split("\t")) for n, row in enumerate(source.table_lines, 1) if row.strip())
    line, header = next(rows)
    if missing := [column for column in _COLUMNS if column not in header]:
        raise source.error(line, f"the header lacks GAP's columns {some(missing)}.", _FIX)
    for line, cells in rows:
        with source.options.skippable("document"):
            if len(cells) != len(header):
                cause = f"the row has {len(cells)} cells, and the header {len(header)}."
                raise source.error(line, cause, _FIX)
            row = dict(zip(header, cells, strict=True))
            ranges = [_range(row, column, line, source) for column in ("Pronoun", "A", "B")]
            document = annotated(row["ID"], row["Text"], ranges, line, source)
            yield line, replace(document, scheme="gap", unmarked=Unmarked(others=True))


def _range(row: dict[str, str], column: str, line: int, source: Source) -> Range:
    words, offset = row[column], row[f"{column}-offset"]
    if not offset.isdecimal() or len(offset) > 9 or not row["Text"].startswith(words, int(offset)):
        raise source.error(line, f'the text does not have "{words}" at offset {offset}.', _FIX)
    characters = Span(int(offset), int(offset) + len(words))
    if column == "Pronoun":
        return Range("pronoun", characters, "pronoun")
    label = row[f"{column}-coref"]
    if label.lower() not in ("true", "false"):
        raise source.error(line, f'{column}-coref is "{label}".', "Write TRUE or FALSE.")
    return Range("pronoun" if label.lower() == "true" else column, characters, column)
