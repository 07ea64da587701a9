"""Documents to CoNLL-UA, as the Universal Anaphora scorer reads it with no flags.

It splits rows at any space, counts every row as a word, and takes closing brackets either all bare
or all named, in key and response alike. So they are all bare.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from heapq import heappop, heappush

from corefkit.document import Document, Extent
from corefkit.formats.columns.brackets import Bracket, check_depth
from corefkit.formats.columns.conllua.cells import COLUMNS, MULTIWORD, PSEUDO, without_spaces
from corefkit.formats.columns.conllua.links import Ids, bridging_cells, split_fields
from corefkit.formats.columns.treebank import Row, TreebankWriter, escape
from corefkit.formats.flattening import flattened, labelled, minimal_hull


def write(documents: Iterable[Document]) -> Iterator[str]:
    yield f"# global.columns = {' '.join(COLUMNS)}\n"
    for document in documents:
        yield _Writer(flattened(document, gaps=True)).text()


class _Writer(TreebankWriter):
    has_multiword_rows = False

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        ids = {
            m.extent: Ids(f"{entity}{PSEUDO if m.non_referring_type else ''}", f"markable_{number}")
            for number, (entity, m) in enumerate(labelled(document), 1)
        }
        brackets = list(_brackets(document, ids))
        check_depth(brackets, document.name)
        self.identity = _identity(brackets)
        self.bridging = bridging_cells(document, ids)
        for (start, end), form, misc in self.multiwords.values():
            self.added[start].append(f"{MULTIWORD}={end - start}:{escape(form)}:{escape(misc)}")

    def finished(self, row: Row | None, cells: list[str]) -> list[str]:
        columns = self.identity, self.bridging
        own = [column.get(row, "_") if isinstance(row, int) else "_" for column in columns]
        return [*without_spaces(cells), *own, "_", "_", "_"]


def _brackets(document: Document, ids: Mapping[Extent, Ids]) -> Iterator[Bracket]:
    seen, splits = set(), split_fields(document, ids)
    for mention in document.markables:
        kind, (entity, markable) = mention.non_referring_type, ids[mention.extent]
        fields = f"EntityID={entity}|MarkableID={markable}"
        if least := minimal_hull(mention):
            last = f",{least.end}" if least.end > least.start + 1 else ""
            fields += f"|Min={least.start + 1}{last}"
        fields += f"|SemType={escape(kind) if kind else 'do' if entity in seen else 'dn'}"
        fields += splits.get(mention.extent, "")
        seen.add(entity)
        yield from (Bracket("", fields, 0, *span) for span in mention.spans)


def _identity(brackets: Sequence[Bracket]) -> dict[int, str]:
    """Each row's brackets. One that would cross another is cut into parts that touch."""
    waiting = sorted((bracket.start, -bracket.end, n) for n, bracket in enumerate(brackets))
    closings: dict[int, str] = defaultdict(str)
    openings: dict[int, str] = defaultdict(str)
    enclosing: list[int] = []  # the ends of those that are open
    while waiting:
        start, minus_end, number = heappop(waiting)
        while enclosing and enclosing[-1] <= start + 1:  # in a row, closings come first
            enclosing.pop()
        end = min([-minus_end, *enclosing[-1:]])
        if end < -minus_end:
            heappush(waiting, (end, minus_end, number))
        openings[start] += f"({brackets[number].fields}"
        if end == start + 1:
            openings[start] += ")"
        else:
            closings[end - 1] += ")"
            enclosing.append(end)
    return {row: closings[row] + openings[row] for row in {*closings, *openings}}
