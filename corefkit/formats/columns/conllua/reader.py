"""CoNLL-UA to documents."""

import re
from collections.abc import Iterator, Sequence
from urllib.parse import unquote

from corefkit.document import Document, Mention, Multiword, NodeId, Span
from corefkit.formats.assembly import Located, Markable
from corefkit.formats.columns.brackets import Bracket, Brackets
from corefkit.formats.columns.conllua.cells import (
    COLUMNS,
    MULTIWORD,
    PSEUDO,
    named_values,
    with_spaces,
)
from corefkit.formats.columns.conllua.links import Described, read_links
from corefkit.formats.columns.treebank import Lines, TreebankParser, blocks, token_spans
from corefkit.formats.io.source_text import Source

_DECLARATION = re.compile(r"#\s*global\.columns\s*=((?:.*[ \t])?IDENTITY(?!\S).*)")
_MARK = re.compile(r"\(([^()]+)(\))?|([^()]*)\)")
_MULTIWORD = re.compile(rf"{MULTIWORD}=(\d{{1,3}}):([^:]*):(.*)")


def recognise(head: str) -> bool:
    return bool(_DECLARATION.search(head) or re.search(r"[\t ]\(EntityID=", head))


def read(source: Source) -> Located:
    declared = _DECLARATION.search(source.text)
    columns = declared[1].split() if declared else COLUMNS
    for lines in blocks(source):
        with source.options.skippable("document"):
            yield lines[0][0], _Parser(source, columns).parse(lines)


class _Parser(TreebankParser):
    def __init__(self, source: Source, columns: Sequence[str]) -> None:
        super().__init__(source)
        self.column = columns.index("IDENTITY")
        self.bridging_column = columns.index("BRIDGING") if "BRIDGING" in columns else None
        self.bridging: list[tuple[str, int]] = []
        self.brackets = Brackets(source)
        self.open: list[str] = []

    def parse(self, lines: Lines) -> Document:
        self.read(lines)
        found = list(self._described())
        document = self.document(Markable(said["EntityID"], m, line) for m, said, line in found)
        return read_links(document, found, self.bridging, self.source)

    def split_row(self, line: int, text: str) -> list[str]:
        cells = text.split("\t") if "\t" in text else text.split()
        if len(cells) <= max(self.column, 9):
            cause = f"this row has {len(cells)} columns, and IDENTITY is number {self.column + 1}."
            raise self.source.error(line, cause, "Complete the row: the file may be cut short.")
        if any("(EntityID" in cell for cell in cells[self.column + 1 : self.column + 2]):
            cause = "this row's markable is one column too far to the right."
            raise self.source.error(line, cause, "If a token has a space, separate with tabs.")
        return with_spaces(cells)

    def read_coreference(self, cells: list[str], line: int) -> str:
        value, position = cells[self.column].strip(), 0
        while value not in ("_", "-") and position < len(value):
            if not (mark := _MARK.match(value, position)):
                fix = 'Open a markable with "(EntityID=1|MarkableID=m1" and close it with ")".'
                raise self.source.error(line, f'"{value}" is not a run of markables.', fix)
            if mark[1]:
                self._open(mark[1], line)
            if mark[2] or not mark[1]:
                self._close(mark[3] or "", line)
            position = mark.end()
        if (column := self.bridging_column) is not None and column < len(cells):
            self.bridging += [(cells[column].strip(), line)] if "=" in cells[column] else []
        return self._take_multiword(cells[9])

    def _take_multiword(self, misc: str) -> str:
        rest = []
        for item in misc.split("|"):
            if found := _MULTIWORD.fullmatch(item):
                span = Span(len(self.tokens), len(self.tokens) + int(found[1]))
                self.multiwords.append(Multiword(span, unquote(found[2]), unquote(found[3])))
            else:
                rest.append(item)
        return "|".join(rest) or "_"

    def _open(self, fields: str, line: int) -> None:
        values = named_values(fields)
        if "EntityID" not in values:
            raise self.source.error(line, "this markable has no EntityID.", "Add EntityID=N to it.")
        self.open.append(values.get("MarkableID") or f"at line {line}, {len(self.open)}")
        self.brackets.open(self.open[-1], len(self.rows), line, fields)

    def _close(self, name: str, line: int) -> None:
        """A bare bracket closes the latest open markable."""
        if name not in self.open and (name or not self.open):
            cause = f'"{name})" closes a markable that was never opened.'
            raise self.source.error(line, cause, "Open it at its first token, or remove this.")
        name = name or self.open[-1]
        self.open.remove(name)
        self.brackets.close(name, len(self.rows), line)

    def _described(self) -> Iterator[Described]:
        parts: dict[tuple[str, str], list[Bracket]] = {}
        for bracket in self.brackets.finish(noun="markable"):
            entity = named_values(bracket.fields)["EntityID"]
            parts.setdefault((bracket.label, entity), []).append(bracket)
        for first, *others in parts.values():
            values = named_values(first.fields)
            rows = [row for part in (first, *others) for row in self.rows[part.start : part.end]]
            edges = sorted(map(int, re.findall(r"\d{1,9}", values.get("Min", ""))))
            pseudo = values["EntityID"].endswith(PSEUDO)
            mention = Mention(
                token_spans(rows),
                tuple(row for row in rows if isinstance(row, NodeId)),
                minimal=(Span(edges[0] - 1, edges[-1]),) if edges else (),
                non_referring_type=unquote(values.get("SemType") or "unknown") if pseudo else None,
            )
            yield Described(mention, values, first.line)
