"""A file's layers, text and rows, whatever they annotate, and the backslashes in them."""

import re
from typing import NamedTuple

from corefkit.document import Span
from corefkit.formats.characters import positions
from corefkit.formats.io.source_text import Source

_LAYER = re.compile(r"#T_(SP|CH|RL)=(.*)")
_ROW = re.compile(r" *(\d+-\d+(?:\.\d+)?) *\t *(\d{1,12})-(\d{1,12}) *(?:\t|$)")
_EXPORT_AGAIN = "Export the file again: a spreadsheet may have changed it."
_LONGEST_GAP = 1000  # between sentences, of which the file holds only the length
_LETTERS = {"\t": "t", "\n": "n", "\f": "f", "\r": "r", "\b": "b"}  # after a backslash
_CHARACTERS = {letter: character for character, letter in _LETTERS.items()}
_ESCAPE = re.compile(r"\\(->|[\\\[\]|_;*tnfrb\x00-\x1f])")


class Layer(NamedTuple):
    kind: str  # SP for spans, CH for chains, RL for relations
    name: str
    columns: dict[str, int]  # of each feature, among a row's cells

    @property
    def short_name(self) -> str:
        return self.name.rpartition(".")[2]


class Row(NamedTuple):
    line: int
    id: str  # 2-5 is a token, and 2-5.1 a part of it
    characters: Span
    form: str
    cells: list[str]


class Table(NamedTuple):
    layers: list[Layer]
    text: str
    sentences: list[list[Row]]


def parse(source: Source) -> Table:
    layers: list[Layer] = []
    blocks: list[tuple[list[str], list[Row]]] = []  # each sentence's lines of text, and its rows
    width = 0
    for line, text in enumerate(source.table_lines, 1):
        if layer := _LAYER.match(text):
            name, *features = layer[2].strip().rstrip("|").split("|")
            features = features or [""]
            layers.append(Layer(layer[1], name, {f: n for n, f in enumerate(features, width)}))
            width += len(features)
        elif text.startswith("#Text="):
            if not blocks or blocks[-1][1]:
                blocks.append(([], []))
            blocks[-1][0].append(unescape(text.removeprefix("#Text=").rstrip("\t")))
        elif text.startswith("#FORMAT=") and (blocks or not re.search(r"TSV 3\b", text)):
            cause = "a second document begins here." if blocks else "this is not WebAnno TSV 3."
            raise source.error(line, cause, "Export each document to a file in WebAnno TSV 3.")
        elif text.strip() and not text.startswith("#"):
            row = _row(text, line, width, source)
            if not blocks or ("." in row.id and not blocks[-1][1]):
                cause = "this row has no #Text= line, or no token, above it."
                raise source.error(line, cause, _EXPORT_AGAIN)
            blocks[-1][1].append(row)
    return Table(layers, *_placed([block for block in blocks if block[1]], source))


def _row(text: str, line: int, width: int, source: Source) -> Row:
    if text.startswith('"'):  # a spreadsheet has put every cell in quotes
        text = "\t".join(re.sub('^"|"$', "", cell).replace('""', '"') for cell in text.split("\t"))
    if not (start := _ROW.match(text)):
        cause = 'this row does not begin with an id and offsets, as in "1-2<tab>4-8".'
        raise source.error(line, cause, _EXPORT_AGAIN)
    form, *cells = text[start.end() :].split("\t")
    cells = [cell.strip() for cell in cells]
    if not all(cells[:width]) or len(cells) < width:
        cause = f"this row has {sum(map(bool, cells))} annotation columns, and the header {width}."
        raise source.error(line, cause, _EXPORT_AGAIN)
    return Row(line, start[1], Span(int(start[2]), int(start[3])), form, cells)


def _placed(
    blocks: list[tuple[list[str], list[Row]]], source: Source
) -> tuple[str, list[list[Row]]]:
    """The text, with a line break and spaces between sentences, and the rows by its characters."""
    pieces: list[str] = []
    sentences = []
    length = previous_end = 0
    for lines, rows in blocks:
        sentence, start = "\n".join(lines), rows[0].characters.start
        gap = min(start - previous_end, _LONGEST_GAP) if start >= previous_end else 1
        pieces += [("\n" * bool(pieces)).ljust(gap)[:gap], sentence]
        sentences.append(_in_sentence(rows, sentence, length + gap, source))
        length += gap + len(sentence)
        after_rows = length - max(row.characters.end for row in sentences[-1])
        previous_end = max(row.characters.end for row in rows) + after_rows
    return "".join(pieces), sentences


def _in_sentence(rows: list[Row], sentence: str, shift: int, source: Source) -> list[Row]:
    """Each token where its offsets say, or else where it next stands: other tools miscount."""
    flat, table = re.sub(r"[\t\r\n]", " ", sentence), positions(sentence, utf16=True)
    placed, drift, end = [], 0, 0
    for row in rows:
        first, last = (
            table[min(max(edge - rows[0].characters.start, 0), len(table) - 1)]
            for edge in row.characters
        )
        if "." not in row.id:
            forms = [row.form, unescape(row.form), row.form.strip()]
            forms.sort(key=lambda form: len(form) != last - first)
            found = [(first, f) for f in forms if first >= end and flat.startswith(f, first)]
            found = found or [(flat.find(f, end), f) for f in forms]
            start, form = next(((n, f) for n, f in found if f and n >= 0), (0, ""))
            if not form:
                cause = f'the token "{row.form}" is not in its sentence\'s #Text= line.'
                raise source.error(row.line, cause, _EXPORT_AGAIN)
            drift, end = start - first, start + len(form)
            last = end - drift
        placed.append(row._replace(characters=Span(first + drift + shift, last + drift + shift)))
    return placed


def unescape(text: str) -> str:
    return _ESCAPE.sub(lambda match: _CHARACTERS.get(match[1], match[1]), text)


def escape(text: str, pattern: str) -> str:
    """Put a backslash before whatever the pattern matches."""
    return re.sub(pattern, lambda match: "\\" + _LETTERS.get(match[0], match[0]), text)
