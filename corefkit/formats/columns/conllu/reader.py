"""CoNLL-U to documents."""

import re
from collections.abc import Iterator
from dataclasses import replace

from corefkit.formats.assembly import Located, Markable
from corefkit.formats.columns.brackets import Bracket, Brackets
from corefkit.formats.columns.conllu.fields import (
    ENTITY,
    LINKS,
    NON_REFERRING,
    STANDARD_FIELDS,
    to_mention,
)
from corefkit.formats.columns.treebank import NEWDOC, TreebankParser, blocks
from corefkit.formats.io.source_text import Source

_ROW = re.compile(r"^\d+(?:[-.]\d+)?(?:\t[^\t\n]*){8}\t[^\t\n]+\t*$", re.MULTILINE)
_BRACKET_LAST = re.compile(
    r"^\d+(?:\t[^\t\n]*){8}\t\(", re.MULTILINE
)  # CoNLL-2012's, in ten columns
_MARK = re.compile(r"\(([^()-]+)([^()]*)(\))?|([^()]+)\)")
_PART = re.compile(r"(.+)\[(\d{1,9})/(\d{1,9})\]")


def recognise(head: str) -> bool:
    return bool(
        NEWDOC.match(head.lstrip()) or (_ROW.search(head) and not _BRACKET_LAST.search(head))
    )


def read(source: Source) -> Located:
    declared = source.memory.get("declared", "-".join(STANDARD_FIELDS))
    for lines in blocks(source):
        parser = _Parser(source, declared)
        with source.options.skippable("document"):
            yield lines[0][0], parser.parse(lines)
        # A file may declare its fields once.
        declared = source.memory["declared"] = parser.metadata["global.Entity"]


class _Parser(TreebankParser):
    def __init__(self, source: Source, declared: str) -> None:
        super().__init__(source)
        self.metadata["global.Entity"] = declared
        self.brackets = {ENTITY: Brackets(source), NON_REFERRING: Brackets(source)}
        self.links: dict[tuple[int, str], dict[str, str]] = {}

    def split_row(self, line: int, text: str) -> list[str]:
        if len(cells := text.split("\t")) != 10:
            raise self.source.error(
                line,
                f"this row has {len(cells)} tab-separated columns where CoNLL-U has 10.",
                'Separate the columns with tabs and write "_" in empty ones. '
                "The file may be cut short.",
            )
        return cells

    def read_coreference(self, cells: list[str], line: int) -> str:
        rest = []
        for item in cells[9].strip().split("|"):
            key, _, value = item.partition("=")
            if key in self.brackets:
                self._read_marks(self.brackets[key], value, line)
            elif key == "ClusterId":
                cause = "this is CorefUD 0.x, with ClusterId in place of Entity."
                raise self.source.error(line, cause, "Use a release from 1.0 on.")
            elif key in LINKS:
                for link in value.split(","):
                    target = link.partition("<")[2].partition(":")[0]
                    links = self.links.setdefault((len(self.rows), target), {})
                    links[key] = f"{links[key]},{link}" if key in links else link
            else:
                rest.append(item)
        return "|".join(rest) or "_"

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

    def markables(self) -> Iterator[Markable]:
        order = self.metadata["global.Entity"].split("-")
        if order[0] not in ("eid", "GRP"):
            cause = f"global.Entity declares {order[0]} first, where the entity's id must be."
            raise self.source.error(None, cause, "Put eid first, there and in each bracket.")
        for key, brackets in self.brackets.items():
            for label, parts in self._mentions(brackets.finish()):
                values = parts[0].fields.split("-", len(order) - 1)
                fields = dict(zip(order[1:], values[1:], strict=False), eid=label)
                rows = [row for part in parts for row in self.rows[part.start : part.end]]
                mention = to_mention(rows, fields, referring=key == ENTITY)
                if links := self.links.pop((parts[0].start, label), None):
                    mention = replace(mention, extra={**mention.extra, **links})
                yield Markable(label, mention, parts[0].line)
