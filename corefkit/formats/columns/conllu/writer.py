"""Documents to CoNLL-U. Entities are renumbered, since CorefUD's ids are unique in a file."""

from bisect import bisect
from collections.abc import Iterable, Iterator
from itertools import count, pairwise

from corefkit.document import Document, Mention, Span, merged
from corefkit.formats.columns.brackets import Bracket, marks
from corefkit.formats.columns.conllu import fields
from corefkit.formats.columns.conllu.links import link_items
from corefkit.formats.columns.treebank import Row, TreebankWriter, row_order
from corefkit.postprocess.heads import HeadFinder


def write(documents: Iterable[Document]) -> Iterator[str]:
    numbers = count(1)
    for document in documents:
        yield _Writer(document, [f"e{next(numbers)}" for _ in document.entities]).text()


class _Writer(TreebankWriter):
    has_placeholders = True
    declarations = (f"# global.Entity = {'-'.join(fields.STANDARD_FIELDS)}",)

    def __init__(self, document: Document, labels: list[str]) -> None:
        super().__init__(document, _crossed_sentences(document))
        self.find_head = HeadFinder(document)
        nodes = (node.id for node in document.empty_nodes)
        self.rows: list[Row] = sorted([*nodes, *range(len(document.tokens))], key=row_order)
        self.row_of = {row: number for number, row in enumerate(self.rows)}
        mentions = [
            (label, mention)
            for label, entity in zip(labels, document.entities, strict=True)
            for mention in entity
        ]
        others = [(f"n{n}", m) for n, m in enumerate(document.non_referring, 1)]
        self._mark(fields.ENTITY, mentions)
        self._mark(fields.NON_REFERRING, others)
        for row, item in link_items(document, {m.extent: name for name, m in mentions + others}):
            self.added[row].append(item)

    def _parts(self, mention: Mention) -> tuple[Span, ...]:
        spans = [(self.row_of[a], self.row_of[b - 1] + 1) for a, b in mention.spans if a < b]
        nodes = [(self.row_of[node], self.row_of[node] + 1) for node in mention.empty_nodes]
        parts = merged(spans + nodes)
        left_out = fields.nodes_left_out(mention, self.rows[parts[0].start : parts[-1].end])
        if not left_out:
            return parts
        kept = {n for part in parts for n in range(*part)} - {self.row_of[n] for n in left_out}
        return merged((n, n + 1) for n in kept)

    def _mark(self, key: str, mentions: list[tuple[str, Mention]]) -> None:
        brackets = []
        reach: dict[str, int] = {}  # of each entity's discontinuous mentions so far
        types = {label: kind for label, m in reversed(mentions) if (kind := m.extra.get("etype"))}
        for label, mention in mentions:
            parts, gaps = self._parts(mention), []
            if len(parts) > 1 and parts[0].start < reach.get(label, 0):
                # Numbered parts cannot tell two of one entity apart, so this one lists its gaps.
                gaps = [row for a, b in pairwise(parts) for row in self.rows[a.end : b.start]]
                parts = (Span(parts[0].start, parts[-1].end),)
            elif len(parts) > 1:
                reach[label] = parts[-1].end
            rows = [row for start, end in parts for row in self.rows[start:end]]
            written = fields.to_fields(
                mention, rows, gaps, types.get(label, ""), self.find_head, in_parts=len(parts) > 1
            )
            for nth, part in enumerate(parts, 1):
                suffix = f"[{nth}/{len(parts)}]" if len(parts) > 1 else ""
                brackets.append(Bracket(label + suffix, written, 0, *part))
        for number, row_marks in marks(brackets, self.document.name).items():
            self.added[self.rows[number]].append(f"{key}={''.join(row_marks)}")


def _crossed_sentences(document: Document) -> set[int]:
    """Find the starts of the sentences that a mention runs into, which CorefUD does not allow.

    Trees cannot be joined, so a document that has them is left as it is.
    """
    if document.syntax or document.empty_nodes:
        return set()
    starts = [sentence.start for sentence in document.sentences]
    edges = ((bisect(starts, m.start), bisect(starts, m.end - 1)) for m in document.mentions)
    return {start for first, last in edges for start in starts[first:last]}
