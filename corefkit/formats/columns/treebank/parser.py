"""Reading a treebank. A subclass reads its coreference."""

import re
from collections.abc import Iterable, Iterator
from urllib.parse import unquote

from corefkit.document import Carried, Document, EmptyNode, Multiword, NodeId, Span, Word, cut_at
from corefkit.formats.assembly import Markable, assemble, known_speaker
from corefkit.formats.columns.treebank.rows import NEW_SENTENCE, Row, placeholder
from corefkit.formats.io.source_text import Source

NEWDOC = re.compile(r"#\s*newdoc\b(?:\s*id\s*=)?(.*)")

_ID = re.compile(r"([0-9]{1,9})(?:([-.])([0-9]{1,9}))?")
_METADATA = re.compile(r"#\s*(global\.\w+|speaker|meta::genre|meta::language)\s*=(.*)")
_SPEAKER = re.compile(r"(?:^|\|)Speaker=([^|]*)")
_COREFERENCE = re.compile(r"\bEntity(ID)?=")  # and not UD's NamedEntity
_UNPARSED = (Word(), Word(head=-1))

Lines = list[tuple[int, str]]


def blocks(source: Source) -> Iterator[Lines]:
    """Each document's numbered lines. Comments just above `# newdoc` belong to the new one."""
    block: Lines = []
    begun = False
    for number, line in enumerate(source.table_lines, 1):
        line = line.rstrip("\t") if line.strip() else ""
        newdoc = NEWDOC.match(line)
        if newdoc and begun:
            cut = len(block)
            while cut and block[cut - 1][1].startswith("#") and not NEWDOC.match(block[cut - 1][1]):
                cut -= 1
            yield block[:cut]
            block = block[cut:]
        begun = begun or bool(newdoc) or line[:1] not in ("", "#")
        block.append((number, line))
    if begun:
        yield block


class TreebankParser:
    """Reads one document's lines, and then builds it with the markables that a subclass found."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.metadata: dict[str, str] = {}
        self.rows: list[Row] = []
        self._name = source.next_name()
        self.tokens: list[str] = []
        self._speakers: list[str | None] = []
        self._syntax: list[Word] = []
        self._is_parsed = False
        self._misc: list[str] = []
        self._empty_nodes: list[EmptyNode] = []
        self.multiwords: list[Multiword] = []
        self._starts = [0]
        self._comments: list[list[str]] = [[]]

    def split_row(self, line: int, text: str) -> list[str]:
        """At least CoNLL-U's ten cells."""
        raise NotImplementedError

    def read_coreference(self, cells: list[str], line: int) -> str:
        """Take the coreference of the row about to be added, and return the rest of MISC."""
        raise NotImplementedError

    def syntax(self) -> tuple[Word, ...]:
        return tuple(self._syntax) if self._is_parsed else ()

    def read(self, lines: Lines) -> None:
        for number, line in lines:
            if not line:
                self._end_sentence()
            elif line[0] != "#":
                self._read_row(number, self.split_row(number, line))
            elif newdoc := NEWDOC.match(line):
                self._name = newdoc[1].strip() or self._name
            elif metadata := _METADATA.match(line):
                self.metadata[metadata[1]] = metadata[2].strip()
            else:
                self._comments[-1].append(line)

    def _end_sentence(self, *, same_speaker: bool = False) -> None:
        if len(self.tokens) > self._starts[-1]:
            self._starts.append(len(self.tokens))
            self._comments.append([])
            if not same_speaker:
                self.metadata.pop("speaker", None)

    def _read_row(self, line: int, cells: list[str]) -> None:
        if not (identifier := _ID.fullmatch(cells[0].strip())):
            cause = f'"{cells[0]}" is not a word id.'
            raise self.source.error(line, cause, "An id looks like 3, 3-4 or 3.1.")
        first, kind, second = identifier.groups()
        if first == "1" and kind != ".":
            self._end_sentence()  # in case the blank line is missing
        position = len(self.tokens)
        if kind == "-":
            if any(map(_COREFERENCE.search, cells[9:])):
                cause = "a multiword token has coreference, which belongs on its words."
                raise self.source.error(line, cause, "Move it to the rows below.")
            span = Span(position, position + int(second) - int(first) + 1)
            self.multiwords.append(Multiword(span, cells[1], cells[9].strip()))
            return
        misc, speaker = self.read_coreference(cells, line), self.metadata.get("speaker")
        if own := _SPEAKER.search(misc):
            misc, speaker = _SPEAKER.sub("", misc).lstrip("|") or "_", unquote(own[1])
        if NEW_SENTENCE in misc:
            misc = "|".join(item for item in misc.split("|") if item != NEW_SENTENCE) or "_"
            self._end_sentence(same_speaker=True)
        # Ids may run on across sentences, so a head is found by its distance from this row.
        word = self._word(cells, position - int(first) - bool(kind), line)
        if kind == ".":
            node = NodeId(position, len(self._starts) - 1, int(second))
            self.rows.append(node)
            self._empty_nodes.append(EmptyNode(node, cells[1], word, misc))
        else:
            self.rows.append(position)
            self.tokens.append(cells[1])
            self._speakers.append(known_speaker(speaker))
            self._syntax.append(word)
            self._is_parsed = self._is_parsed or not (
                word in _UNPARSED or word == placeholder(position, position - int(first) + 1)
            )
            self._misc.append(misc)

    def _word(self, cells: list[str], id_to_index: int, line: int) -> Word:
        lemma, upos, xpos, feats, parent, deprel, deps = cells[2:9]
        head = None
        if parent.isdecimal() and len(parent) < 10:
            head = id_to_index + int(parent) if int(parent) else -1
        elif parent != "_":
            cause = f'the head "{parent}" is not a word id.'
            raise self.source.error(line, cause, 'Write a number, or "_".')
        return Word(lemma, upos, xpos, feats, head, deprel, deps)

    def document(self, markables: Iterable[Markable]) -> Document:
        entities, non_referring = assemble(markables, self.source)
        sentences = cut_at(self._starts, len(self.tokens))
        comments = tuple(map(tuple, self._comments[: len(sentences)]))
        return Document(
            name=self._name,
            tokens=tuple(self.tokens),
            sentences=tuple(sentences),
            entities=entities,
            non_referring=non_referring,
            speakers=tuple(self._speakers),
            language=self.metadata.get("meta::language"),
            genre=self.metadata.get("meta::genre"),
            syntax=self.syntax(),
            empty_nodes=tuple(self._empty_nodes),
            carried=Carried(
                comments=comments if any(comments) else (),
                misc=tuple(self._misc) if set(self._misc) - {"_"} else (),
                multiwords=tuple(self.multiwords),
            ),
        )
