"""Writing a treebank. A subclass adds its coreference."""

from collections import defaultdict
from collections.abc import Container, Iterator, Sequence

from corefkit.document import Document, NodeId, Span, Word, cut_at
from corefkit.formats.assembly import cell
from corefkit.formats.columns.treebank.rows import NEW_SENTENCE, Row, escape, placeholder, row_order


class TreebankWriter:
    has_multiword_rows = True
    has_placeholders = False  # whether a document with no syntax gets a tree
    declarations: Sequence[str] = ()  # comments to follow `# newdoc`

    def __init__(self, document: Document, joined: Container[int] = ()) -> None:
        """The sentences that start at `joined` are written as part of the one before."""
        self.document, self._joined = document, joined
        self._nodes = {node.id: node for node in document.empty_nodes}
        self.multiwords = {word.span.start: word for word in document.carried.multiwords}
        self.added: dict[Row | None, list[str]] = defaultdict(list)  # to each row's MISC

    def finished(self, row: Row | None, cells: list[str]) -> list[str]:
        """The cells to write, from CoNLL-U's ten. `row` is None for a multiword token."""
        return cells

    def text(self) -> str:
        return "".join(line + "\n" for line in self._lines())

    def _lines(self) -> Iterator[str]:
        document = self.document
        yield f"# newdoc id = {cell(document.name)}"
        yield from self.declarations
        for key, value in ("genre", document.genre), ("language", document.language):
            if value:
                yield f"# meta::{key} = {cell(value)}"
        nodes_of = defaultdict(list)
        for node in self._nodes:
            nodes_of[node.sentence].append(node)
        numbers = {a: n for n, (a, _) in enumerate(document.sentences) if a not in self._joined}
        for sentence in cut_at(numbers, len(document.tokens)):
            number, speakers = numbers[sentence.start], set(document.speakers[slice(*sentence)])
            yield from self._comments(number, sentence, speakers)
            rows: list[Row] = [*nodes_of[number], *range(*sentence)]
            for row in sorted(rows, key=row_order):
                if row in self._joined:
                    self.added[row].append(NEW_SENTENCE)
                if len(speakers) > 1 and isinstance(row, int) and (name := document.speakers[row]):
                    self.added[row].append(f"Speaker={escape(name)}")
                yield from self._rows(row, sentence.start)
            yield ""
        if not document.sentences:
            yield ""

    def _comments(self, number: int, sentence: Span, speakers: set[str | None]) -> Iterator[str]:
        document = self.document
        comments = document.carried.comments[number] if document.carried.comments else ()
        next_comments = document.carried.comments[number + 1 : number + 2]
        if sentence != document.sentences[number] or not all(next_comments):
            # The sentence is, or was, joined to the next, so a carried text may not be its own.
            comments = tuple(comment for comment in comments if not comment.startswith("# text ="))
        keys = {comment.partition("=")[0].strip("# ") for comment in comments}
        if len(speakers) == 1 and (speaker := next(iter(speakers))):
            yield f"# speaker = {cell(speaker)}"
        yield from comments
        if "sent_id" not in keys:
            yield f"# sent_id = {'_'.join(document.name.replace('/', '_').split())}-{number + 1}"
        if "text" not in keys:
            yield f"# text = {cell(self._surface(sentence))}"

    def _rows(self, row: Row, start: int) -> Iterator[str]:
        document = self.document
        if isinstance(row, NodeId):
            _, form, word, misc = self._nodes[row]
            yield self._row(row, f"{row.position - start}.{row.rank}", form, word, start, misc)
            return
        if self.has_multiword_rows and (multiword := self.multiwords.get(row)):
            identifier = f"{row - start + 1}-{multiword.span.end - start}"
            yield self._row(None, identifier, multiword.form, Word(), start, multiword.misc)
        if document.syntax:
            word = document.syntax[row]
        else:
            word = placeholder(row, start) if self.has_placeholders else Word()
        form, misc = document.tokens[row], self._misc(row)
        yield self._row(row, str(row - start + 1), form, word, start, misc)

    def _row(
        self, row: Row | None, identifier: str, form: str, word: Word, start: int, misc: str
    ) -> str:
        head = "_" if word.head is None else "0" if word.head < 0 else str(word.head - start + 1)
        items = {*misc.split("|"), *self.added.get(row, ())} - {"_"}
        cells = [form, word.lemma, word.upos, word.xpos, word.feats, head, word.deprel, word.deps]
        cells.append("|".join(sorted(items, key=lambda item: (item.lower(), item))))
        return "\t".join(self.finished(row, [identifier, *map(cell, cells)]))

    def _misc(self, token: int) -> str:
        if self.document.carried.misc:
            return self.document.carried.misc[token]
        offsets = self.document.offsets
        touching = token + 1 < len(offsets) and offsets[token].end == offsets[token + 1].start
        return "SpaceAfter=No" if touching else "_"

    def _surface(self, sentence: Span) -> str:
        pieces, token = [], sentence.start
        while token < sentence.end:
            plain = Span(token, token + 1), self.document.tokens[token], self._misc(token)
            span, form, misc = self.multiwords.get(token, plain)
            pieces.append(form if "SpaceAfter=No" in misc else form + " ")
            token = max(span.end, token + 1)
        return "".join(pieces).rstrip()
