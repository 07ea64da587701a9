"""Documents to CoNLL-2012, with tabs between the columns."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from corefkit.document import Document
from corefkit.formats.assembly import cell
from corefkit.formats.columns.brackets import Bracket, marks
from corefkit.formats.columns.conll.layout import SPEAKER, header_for, name_and_part, name_in
from corefkit.formats.flattening import flattened


def write(documents: Iterable[Document]) -> Iterator[str]:
    for document in documents:
        yield "".join(line + "\n" for line in _lines(document))


def _lines(document: Document) -> Iterator[str]:
    header = document.carried.header
    yield header if header and name_in(header) == document.name else header_for(document.name)
    name, part = name_and_part(cell(document.name).replace(" ", "_").lstrip("#") or "_")
    entities = flattened(replace(document, non_referring=()), gaps=False).entities
    brackets = [Bracket(str(n), "", 0, *m.hull) for n, each in enumerate(entities) for m in each]
    coreference = marks(brackets, document.name)
    for start, end in document.sentences:
        for index in range(start, end):
            carried = document.carried.columns[index] if document.carried.columns else ()
            cells = [name, str(int(part)), str(index - start), cell(document.tokens[index])]
            cells += carried if len(cells) + len(carried) > SPEAKER else "------*"
            cells[SPEAKER] = cell(document.speakers[index] or "-") if document.speakers else "-"
            yield "\t".join([*cells, "|".join(coreference.get(index, "-"))])
        yield ""
    yield "#end document"
