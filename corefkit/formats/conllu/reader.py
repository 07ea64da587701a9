"""CoNLL-U to documents."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from urllib.parse import unquote

from corefkit.document import Carried, Document, EmptyNode, Multiword, NodeId, Span, Word, cut_at
from corefkit.formats.assembly import Located, Markable, assemble, known_speaker
from corefkit.formats.brackets import Bracket, Brackets
from corefkit.formats.conllu.fields import (
    ENTITY,
    LINKS,
    NON_REFERRING,
    STANDARD_FIELDS,
    Row,
    to_mention,
)
from corefkit.formats.source import Source

_ROW = re.compile(r"^\d+(?:[-.]\d+)?(?:\t[^\t\n]*){8}\t[^\t\n]", re.MULTILINE)
_ID = re.compile(r"(\d{1,9})(?:([-.])(\d{1,9}))?")
_NEWDOC = re.compile(r"#\s*newdoc\b(?:\s*id\s*=)?(.*)")
_COMMENT = re.compile(r"#\s*(global\.Entity|speaker|meta::genre|meta::language)\s*=(.*)")
_MARK = re.compile(r"\(([^()-]+)([^()]*)(\))?|([^()]+)\)")
_PART = re.compile(r"(.+)\[(\d{1,9})/(\d{1,9})\]")


def recognise(head: str) -> bool:
    return bool(_ROW.search(head) or _NEWDOC.match(head.lstrip()))


def read(source: Source) -> Located:
    order: Sequence[str] = STANDARD_FIELDS
    for lines in _blocks(source):
        parser = _Parser(source, order)
        for number, line in lines:
            parser.feed(number, line)
        yield lines[0][0], parser.finish()
        order = parser.order  # a file may declare its fields once


def _blocks(source: Source) -> Iterator[list[tuple[int, str]]]:
    """Each document's numbered lines. Comments just above `# newdoc` belong to the new one."""
    block: list[tuple[int, str]] = []
    begun = False
    for number, line in enumerate(source.lines, 1):
        line = line.rstrip("\t") if line.strip() else ""
        newdoc = _NEWDOC.match(line)
        if newdoc and begun:
            cut = len(block)
            while (
                cut and block[cut - 1][1].startswith("#") and not _NEWDOC.match(block[cut - 1][1])
            ):
                cut -= 1
            yield block[:cut]
            block = block[cut:]
        begun = begun or bool(newdoc) or line[:1] not in ("", "#")
        block.append((number, line))
    if begun:
        yield block


class _Parser:
    """Builds one document, a line at a time."""

    def __init__(self, source: Source, order: Sequence[str]) -> None:
        self.source = source
        self.order = order
        self.name = source.name
        self.metadata: dict[str, str] = {}
        self.tokens: list[str] = []
        self.speakers: list[str | None] = []
        self.syntax: list[Word] = []
        self.misc: list[str] = []
        self.empty_nodes: list[EmptyNode] = []
        self.multiwords: list[Multiword] = []
        self.starts = [0]
        self.comments: list[list[str]] = [[]]
        self.rows: list[Row] = []
        self.brackets = {ENTITY: Brackets(source), NON_REFERRING: Brackets(source)}
        self.links: dict[tuple[int, str], dict[str, str]] = {}

    def feed(self, number: int, line: str) -> None:
        if not line:
            self._end_sentence()
        elif newdoc := _NEWDOC.match(line):
            self.name = newdoc[1].strip() or self.name
        elif comment := _COMMENT.match(line):
            self.metadata[comment[1]] = comment[2].strip()
        elif line.startswith("#"):
            self.comments[-1].append(line)
        else:
            self._read_row(number, line.split("\t"))

    def _end_sentence(self) -> None:
        if len(self.tokens) > self.starts[-1]:
            self.starts.append(len(self.tokens))
            self.comments.append([])
            self.metadata.pop("speaker", None)

    def _read_row(self, line: int, cells: list[str]) -> None:
        if len(cells) != 10:
            raise self.source.error(
                line,
                f"this row has {len(cells)} tab-separated columns where CoNLL-U has 10.",
                'Separate the columns with tabs and write "_" in empty ones. '
                "The file may be cut short.",
            )
        if not (identifier := _ID.fullmatch(cells[0].strip())):
            raise self.source.error(
                line, f'"{cells[0]}" is not a word id.', "An id looks like 3, 3-4 or 3.1."
            )
        first, kind, second = identifier.groups()
        if first == "1" and kind != ".":
            self._end_sentence()  # in case the blank line is missing
        position = len(self.tokens)
        if kind == "-":
            span = Span(position, position + int(second) - int(first) + 1)
            self.multiwords.append(Multiword(span, cells[1], cells[9].strip()))
            return
        misc, speaker = self._read_misc(cells[9].strip(), line)
        word = self._word(cells, line)
        if kind == ".":
            node = NodeId(position, len(self.starts) - 1, int(second))
            self.rows.append(node)
            self.empty_nodes.append(EmptyNode(node, cells[1], word, misc))
        else:
            self.rows.append(position)
            self.tokens.append(cells[1])
            self.speakers.append(known_speaker(speaker or self.metadata.get("speaker")))
            self.syntax.append(word)
            self.misc.append(misc)

    def _word(self, cells: list[str], line: int) -> Word:
        _, _, lemma, upos, xpos, feats, parent, deprel, deps, _ = cells
        head = None
        if parent.isdecimal() and len(parent) < 10:
            head = self.starts[-1] + int(parent) - 1 if int(parent) else -1
        elif parent != "_":
            raise self.source.error(
                line, f'the head "{parent}" is not a word id.', 'Write a number, or "_".'
            )
        return Word(lemma, upos, xpos, feats, head, deprel, deps)

    def _read_misc(self, misc: str, line: int) -> tuple[str, str | None]:
        """Takes coreference out of MISC. Returns the rest, and the token's own speaker."""
        rest, speaker = [], None
        for item in misc.split("|"):
            key, _, value = item.partition("=")
            if key in self.brackets:
                self._read_marks(self.brackets[key], value, line)
            elif key in LINKS:
                for link in value.split(","):
                    target = link.partition("<")[2].partition(":")[0]
                    links = self.links.setdefault((len(self.rows), target), {})
                    links[key] = f"{links[key]},{link}" if key in links else link
            elif key == "Speaker":
                speaker = unquote(value)
            else:
                rest.append(item)
        return "|".join(rest) or "_", speaker

    def _read_marks(self, brackets: Brackets, value: str, line: int) -> None:
        position = 0
        while position < len(value):
            if not (mark := _MARK.match(value, position)):
                raise self.source.error(
                    line,
                    f'"{value}" is not a run of entity brackets.',
                    'Write "(e1" to open a mention, "e1)" to close it, or "(e1)" for both.',
                )
            opened, fields, at_once, closed = mark.groups()
            if opened:
                brackets.open(opened, len(self.rows), line, fields)
            if closed or at_once:
                brackets.close(closed or opened, len(self.rows), line)
            position = mark.end()

    def _mentions(self, brackets: list[Bracket]) -> Iterator[tuple[str, list[Bracket]]]:
        """Each mention's entity and parts: `e1[1/2]` and `e1[2/2]` are one mention."""
        mentions: list[tuple[str, int, list[Bracket]]] = []
        waiting: dict[tuple[str, int, int], list[list[Bracket]]] = {}
        for bracket in brackets:
            part = _PART.fullmatch(bracket.label)
            label, nth, total = (
                (part[1], int(part[2]), int(part[3])) if part else (bracket.label, 1, 1)
            )
            earlier = waiting.get((label, nth, total))
            if nth != 1 and not earlier:
                raise self._incomplete(label, bracket, nth - 1)
            parts = earlier.pop() if earlier else []
            parts.append(bracket)
            if nth == 1:
                mentions.append((label, total, parts))
            if nth < total:
                waiting.setdefault((label, nth + 1, total), []).append(parts)
        for label, total, parts in mentions:
            if len(parts) < total:
                raise self._incomplete(label, parts[0], len(parts) + 1)
            yield label, parts

    def _incomplete(self, label: str, bracket: Bracket, missing: int) -> Exception:
        return self.source.error(
            bracket.line,
            f"this discontinuous mention of entity {label} has no part {missing}.",
            f"Number its parts in order, as in {label}[1/2] and {label}[2/2].",
        )

    def _markables(self) -> Iterator[Markable]:
        for key, brackets in self.brackets.items():
            for label, parts in self._mentions(brackets.finish()):
                values = parts[0].fields.split("-", len(self.order) - 1)
                fields = dict(zip(self.order[1:], values[1:], strict=False), eid=label)
                rows = [row for part in parts for row in self.rows[part.start : part.end]]
                mention = to_mention(rows, fields, referring=key == ENTITY)
                if links := self.links.pop((parts[0].start, label), None):
                    mention = replace(mention, extra={**mention.extra, **links})
                yield Markable(label, mention, parts[0].line)

    def finish(self) -> Document:
        if declared := self.metadata.get("global.Entity"):
            self.order = declared.split("-")
        entities, non_referring = assemble(self._markables(), self.source)
        sentences = cut_at(self.starts, len(self.tokens))
        comments = tuple(map(tuple, self.comments[: len(sentences)]))
        return Document(
            name=self.name,
            tokens=tuple(self.tokens),
            sentences=tuple(sentences),
            entities=entities,
            non_referring=non_referring,
            speakers=tuple(self.speakers),
            language=self.metadata.get("meta::language"),
            genre=self.metadata.get("meta::genre"),
            syntax=tuple(self.syntax) if any(word != Word() for word in self.syntax) else (),
            empty_nodes=tuple(self.empty_nodes),
            carried=Carried(
                comments=comments if any(comments) else (),
                misc=tuple(self.misc) if any(misc != "_" for misc in self.misc) else (),
                multiwords=tuple(self.multiwords),
            ),
        )
