"""CoNLL-UA, the Universal Anaphora format: CoNLL-U's ten columns, then IDENTITY and four more.

Only IDENTITY gives entities. A repeated `MarkableID` is one discontinuous mention, and an
`EntityID` that ends in `-Pseudo` is non-referring.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from urllib.parse import unquote

from corefkit.document import Document, Mention, NodeId, Span
from corefkit.formats.assembly import Located, Markable
from corefkit.formats.columns.brackets import Bracket, Brackets, ordered_events
from corefkit.formats.columns.treebank import (
    Row,
    TreebankParser,
    TreebankWriter,
    blocks,
    escape,
    token_spans,
)
from corefkit.formats.flattening import flattened, labelled, minimal_hull
from corefkit.formats.io.source_text import Source

_COLUMNS = (
    "ID FORM LEMMA UPOS XPOS FEATS HEAD DEPREL DEPS MISC "
    "IDENTITY BRIDGING DISCOURSE_DEIXIS REFERENCE NOM_SEM"
)
_DECLARATION = re.compile(r"#\s*global\.columns\s*=(.*\bIDENTITY\b.*)")
_MARK = re.compile(r"\(([^()]+)(\))?|([^()]*)\)")
_PSEUDO = "-Pseudo"


def recognise(head: str) -> bool:
    return bool(_DECLARATION.search(head) or re.search(r"[\t ]\(EntityID=", head))


def read(source: Source) -> Located:
    declared = _DECLARATION.search(source.text)
    column = (declared[1] if declared else _COLUMNS).split().index("IDENTITY")
    for lines in blocks(source):
        with source.options.skippable("document"):
            yield lines[0][0], _Parser(source, column).parse(lines)


class _Parser(TreebankParser):
    def __init__(self, source: Source, column: int) -> None:
        super().__init__(source)
        self.column = column
        self.brackets = Brackets(source)
        self.open: list[str] = []

    def split_row(self, line: int, text: str) -> list[str]:
        cells = text.split("\t") if "\t" in text else text.split()
        if len(cells) <= max(self.column, 9):
            cause = f"this row has {len(cells)} columns, and IDENTITY is number {self.column + 1}."
            raise self.source.error(line, cause, "Complete the row: the file may be cut short.")
        if any("(EntityID" in cell for cell in cells[self.column + 1 : self.column + 2]):
            cause = "this row's markable is one column too far to the right."
            raise self.source.error(line, cause, "If a token has a space, separate with tabs.")
        return cells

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
        return cells[9]

    def _open(self, fields: str, line: int) -> None:
        values = _values(fields)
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

    def markables(self) -> Iterator[Markable]:
        parts: dict[tuple[str, str], list[Bracket]] = {}
        for bracket in self.brackets.finish(noun="markable"):
            parts.setdefault((bracket.label, _values(bracket.fields)["EntityID"]), []).append(
                bracket
            )
        for first, *others in parts.values():
            values = _values(first.fields)
            rows = [row for part in (first, *others) for row in self.rows[part.start : part.end]]
            edges = sorted(map(int, re.findall(r"\d{1,9}", values.get("Min", ""))))
            pseudo = values["EntityID"].endswith(_PSEUDO)
            mention = Mention(
                token_spans(rows),
                tuple(row for row in rows if isinstance(row, NodeId)),
                minimal=(Span(edges[0] - 1, edges[-1]),) if edges else (),
                non_referring_type=unquote(values.get("SemType") or "unknown") if pseudo else None,
            )
            yield Markable(values["EntityID"], mention, first.line)


def _values(fields: str) -> dict[str, str]:
    return {key: value for key, _, value in (pair.partition("=") for pair in fields.split("|"))}


def write(documents: Iterable[Document]) -> Iterator[str]:
    yield f"# global.columns = {_COLUMNS}\n"
    for document in documents:
        yield _Writer(flattened(document, gaps=True)).text()


class _Writer(TreebankWriter):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.identity = _identity(document)

    def columns(self, row: Row | None) -> Sequence[str]:
        return [self.identity.get(row, "_") if isinstance(row, int) else "_", "_", "_", "_", "_"]


def _identity(document: Document) -> dict[int, str]:
    """Closing brackets name their markable only where a bare one would close another."""
    brackets, seen = [], set()
    for number, (entity, mention) in enumerate(labelled(document), 1):
        kind = mention.non_referring_type
        fields = f"EntityID={entity}{_PSEUDO if kind else ''}|MarkableID=markable_{number}"
        if least := minimal_hull(mention):
            fields += f"|Min={least.start + 1}" + (
                f",{least.end}" if least.end > least.start + 1 else ""
            )
        fields += f"|SemType={escape(kind) if kind else 'do' if entity in seen else 'dn'}"
        seen.add(entity)
        brackets += [Bracket(f"markable_{number}", fields, 0, *span) for span in mention.spans]
    cells: dict[int, str] = {}
    stack: list[str] = []
    for row, events in sorted(ordered_events(brackets).items()):
        cells[row] = ""
        for opens, bracket in events:
            if opens:
                stack.append(bracket.label)
                cells[row] += f"({bracket.fields}"
            else:
                cells[row] += ")" if stack[-1] == bracket.label else f"{bracket.label})"
                stack.remove(bracket.label)
    return cells
