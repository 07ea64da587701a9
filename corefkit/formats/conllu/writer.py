"""Documents to CoNLL-U. Entities are renumbered, since CorefUD's ids are unique in a file."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import count

from corefkit.document import Document, Mention, NodeId, Span, Word, merged
from corefkit.formats.brackets import Bracket, marks
from corefkit.formats.conllu.fields import (
    ENTITY,
    HEADLESS_FIELDS,
    LINKS,
    NON_REFERRING,
    STANDARD_FIELDS,
    Row,
    escape,
    to_fields,
)


def write(documents: Iterable[Document]) -> Iterator[str]:
    numbers = count(1)
    order: Sequence[str] = HEADLESS_FIELDS
    for document in documents:
        if markables := document.markables:
            headed = all(mention.head is not None for mention in markables)
            order = STANDARD_FIELDS if headed else HEADLESS_FIELDS
        labels = [f"e{next(numbers)}" for _ in document.entities]
        yield "".join(line + "\n" for line in _Writer(document, labels, order).lines())


class _Writer:
    def __init__(self, document: Document, labels: list[str], order: Sequence[str]) -> None:
        self.document = document
        self.order = order
        self.nodes = {node.id: node for node in document.empty_nodes}
        self.multiwords = {word.span.start: word for word in document.carried.multiwords}
        self.rows: list[Row] = sorted([*self.nodes, *range(len(document.tokens))], key=_place)
        self.row_of = {row: number for number, row in enumerate(self.rows)}
        self.coreference: dict[Row, list[str]] = defaultdict(list)
        mentions = [
            (label, mention)
            for label, entity in zip(labels, document.entities, strict=True)
            for mention in entity
        ]
        self._mark(ENTITY, mentions)
        self._mark(NON_REFERRING, [(f"n{n}", m) for n, m in enumerate(document.non_referring, 1)])
        self._link(mentions)

    def _parts(self, mention: Mention) -> tuple[Span, ...]:
        spans = [(self.row_of[a], self.row_of[b - 1] + 1) for a, b in mention.spans if a < b]
        nodes = [(self.row_of[node], self.row_of[node] + 1) for node in mention.empty_nodes]
        return merged(spans + nodes)

    def _mark(self, key: str, mentions: list[tuple[str, Mention]]) -> None:
        brackets = []
        for label, mention in mentions:
            parts = self._parts(mention)
            rows = [row for start, end in parts for row in self.rows[start:end]]
            fields = to_fields(mention, rows, self.order)
            for nth, part in enumerate(parts, 1):
                suffix = f"[{nth}/{len(parts)}]" if len(parts) > 1 else ""
                brackets.append(Bracket(label + suffix, fields, 0, *part))
        for number, row_marks in marks(brackets).items():
            self.coreference[self.rows[number]].append(f"{key}={''.join(row_marks)}")

    def _link(self, mentions: list[tuple[str, Mention]]) -> None:
        renamed = {m.extra["eid"]: label for label, m in mentions if "eid" in m.extra}
        for key in LINKS:
            links = defaultdict(list)
            for label, mention in mentions:
                for source, kind in re.findall(
                    r"([^,<]+)<[^,:]+([^,]*)", mention.extra.get(key, "")
                ):
                    if source in renamed:
                        row = self.rows[self._parts(mention)[0].start]
                        links[row].append(f"{renamed[source]}<{label}{kind}")
            for row, listed in links.items():
                self.coreference[row].append(f"{key}={','.join(listed)}")

    def lines(self) -> Iterator[str]:
        document = self.document
        yield f"# newdoc id = {_cell(document.name)}"
        yield f"# global.Entity = {'-'.join(self.order)}"
        for key, value in ("genre", document.genre), ("language", document.language):
            if value:
                yield f"# meta::{key} = {_cell(value)}"
        nodes_of = defaultdict(list)
        for node in self.nodes:
            nodes_of[node.sentence].append(node)
        for number, sentence in enumerate(document.sentences):
            yield from self._sentence(number, sentence, nodes_of[number])
            yield ""
        if not document.sentences:
            yield ""

    def _sentence(self, number: int, sentence: Span, nodes: list[NodeId]) -> Iterator[str]:
        document, (start, end) = self.document, sentence
        comments = document.carried.comments[number] if document.carried.comments else ()
        keys = {comment.partition("=")[0].strip("# ") for comment in comments}
        speakers = set(document.speakers[start:end])
        yield from comments
        if "sent_id" not in keys:
            yield f"# sent_id = {'_'.join(document.name.replace('/', '_').split())}-{number + 1}"
        if len(speakers) == 1 and (speaker := speakers.pop()):
            yield f"# speaker = {_cell(speaker)}"
        if "text" not in keys:
            yield f"# text = {_cell(self._text(sentence))}"

        rows: list[Row] = [*nodes, *range(start, end)]
        for row in sorted(rows, key=_place):
            if isinstance(row, NodeId):
                node = self.nodes[row]
                identifier = f"{row.position - start}.{row.rank}"
                yield _row(
                    identifier, node.form, node.word, start, [node.misc, *self.coreference[row]]
                )
                continue
            if multiword := self.multiwords.get(row):
                identifier = f"{row - start + 1}-{multiword.span.end - start}"
                yield _row(identifier, multiword.form, Word(), start, [multiword.misc])
            misc = [self._misc(row), *self.coreference[row]]
            if len(speakers) > 1 and (speaker := document.speakers[row]):
                misc.append(f"Speaker={escape(speaker)}")
            word = document.syntax[row] if document.syntax else Word()
            yield _row(str(row - start + 1), document.tokens[row], word, start, misc)

    def _misc(self, token: int) -> str:
        if self.document.carried.misc:
            return self.document.carried.misc[token]
        offsets = self.document.offsets
        touching = token + 1 < len(offsets) and offsets[token].end == offsets[token + 1].start
        return "SpaceAfter=No" if touching else "_"

    def _text(self, sentence: Span) -> str:
        pieces, token = [], sentence.start
        while token < sentence.end:
            plain = Span(token, token + 1), self.document.tokens[token], self._misc(token)
            span, form, misc = self.multiwords.get(token, plain)
            pieces.append(form if "SpaceAfter=No" in misc else form + " ")
            token = max(span.end, token + 1)
        return "".join(pieces).rstrip()


def _place(row: Row) -> tuple[int, ...]:
    """An empty node comes before the token at its position."""
    return (row.position, 0, row.sentence, row.rank) if isinstance(row, NodeId) else (row, 1)


def _row(identifier: str, form: str, word: Word, start: int, misc: list[str]) -> str:
    head = "_" if word.head is None else "0" if word.head < 0 else str(word.head - start + 1)
    items = sorted(
        (item for each in misc for item in each.split("|") if item != "_"), key=str.lower
    )
    cells = [form, word.lemma, word.upos, word.xpos, word.feats, head, word.deprel, word.deps]
    return "\t".join([identifier, *map(_cell, cells), _cell("|".join(items))])


def _cell(text: str) -> str:
    return re.sub(r"[\t\r\n]", " ", text) or "_"
