"""CoNLL-U to documents."""

import re
from collections.abc import Iterator
from dataclasses import replace

from corefkit.document import Document
from corefkit.formats.assembly import Located, Markable
from corefkit.formats.columns.brackets import Bracket, Brackets
from corefkit.formats.columns.conllu import dialects, fields, links
from corefkit.formats.columns.conllu.dialects import STANZA, entity_id
from corefkit.formats.columns.conllu.fields import ENTITY, NON_REFERRING
from corefkit.formats.columns.treebank import NEWDOC, Lines, TreebankParser, blocks
from corefkit.formats.entity_links import SPLIT, parse_links
from corefkit.formats.io.source_text import Source

_ROW = re.compile(r"^\d+(?:\.\d+)?(?:\t[^\t\n]*){8}\t[^\t\n]+\t*$", re.MULTILINE)
_BRACKET_LAST = re.compile(r"(?m)^\d+(?:\t[^\t\n]*){8}\t\(")  # CoNLL-2012's, in ten columns
_MARK = re.compile(r"\(([^()-][^()]*)(\))?|([^()]+)\)")
_PART = re.compile(r"(.+)\[(\d{1,9})/(\d{1,9})\]")
_DECLARATION = "global.Entity"


def recognise(head: str) -> bool:
    has_rows = _ROW.search(head) and not _BRACKET_LAST.search(head)
    return bool(has_rows or NEWDOC.match(head.lstrip()))


def read(source: Source) -> Located:
    # Stanza adds its chains to a file that may have gold ones, as e2e-coref does.
    takes_stanza = f"{STANZA}=" in source.text and (
        source.options.response or not re.search(rf"[\t|]{ENTITY}=", source.text)
    )
    for lines in blocks(source):
        # A file may declare its fields once.
        parser = _Parser(source, source.memory.get("declared", ""), takes_stanza=takes_stanza)
        with source.options.skippable("document"):
            yield lines[0][0], parser.parse(lines)
        source.memory["declared"] = parser.metadata[_DECLARATION]


class _Parser(TreebankParser):
    def __init__(self, source: Source, declared: str, *, takes_stanza: bool) -> None:
        super().__init__(source)
        self.metadata[_DECLARATION] = declared
        self.brackets = {ENTITY: Brackets(source), NON_REFERRING: Brackets(source)}
        self.stanza = dialects.StanzaChains(source) if takes_stanza else None
        self.labels: dict[str, str] = {}  # in early GUM, "1)" may close "(person-1"
        self.links: list[links.Stated] = []

    def parse(self, lines: Lines) -> Document:
        self.read(lines)
        if self.stanza:  # any links are between the entities that were left out
            return self.document(self._markables(self.stanza.brackets, referring=True))
        markables = self._markables(self.brackets[ENTITY], referring=True)
        markables += self._markables(self.brackets[NON_REFERRING], referring=False)
        document = self.document(markables)
        if not self.links:
            return document
        return links.read_links(document, self.links, markables, self.rows, self.source)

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
            elif key == STANZA and self.stanza:
                self.stanza.read(value, len(self.rows), line)
            elif key == STANZA:
                self.source.warn_of([line], "word", f"had {STANZA} left out in favour of {ENTITY}")
            elif key in links.KEYS or (key == "Split" and "<" in value):  # early GUM's name
                self._read_links(links.KEYS.get(key, SPLIT), value, line)
            else:
                rest.append(item)
        return "|".join(rest) or "_"

    def _read_links(self, key: str, value: str, line: int) -> None:
        declared = self.metadata[_DECLARATION]
        for link in parse_links(key, value):
            antecedent, anaphor = (entity_id(e, declared) for e in (link.antecedent, link.anaphor))
            named = link._replace(antecedent=antecedent, anaphor=anaphor)
            self.links.append(links.Stated(named, len(self.rows), line))

    def _read_marks(self, brackets: Brackets, value: str, line: int) -> None:
        declared, position = self.metadata[_DECLARATION], 0
        if declared and "eid" not in dialects.field_names(declared):
            cause = f"global.Entity declares {declared}, and none of them is the entity's id."
            raise self.source.error(line, cause, "Name the field that holds it eid.")
        while position < len(value):
            mark = _MARK.match(value, position)
            if not mark or not (label := entity_id(mark[1] or mark[3], declared)):
                fix = 'Write "(e1" to open a mention, "e1)" to close it, or "(e1)" for both.'
                raise self.source.error(line, f'"{value}" is not a run of entity brackets.', fix)
            if mark[1]:
                brackets.open(label, len(self.rows), line, mark[1])
                self.labels[label.rpartition("-")[2]] = label
            if mark[2] or mark[3]:
                brackets.close(self.labels.get(label, label), len(self.rows), line)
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
        cause = f"this discontinuous mention of entity {label} has no part {missing}."
        fix = f"Number its parts in order, as in {label}[1/2] and {label}[2/2]."
        return self.source.error(bracket.line, cause, fix)

    def _markables(self, brackets: Brackets, *, referring: bool) -> list[Markable]:
        found: list[Markable] = []
        fillers: dict[int, fields.Filler] = {}
        for label, parts in self._mentions(brackets.finish()):
            named = dialects.bracket_fields(parts[0].fields, self.metadata[_DECLARATION])
            rows = [row for part in parts for row in self.rows[part.start : part.end]]
            hull = self.rows[parts[0].start : parts[-1].end]
            mention = fields.to_mention(rows, hull, named | {"eid": label}, referring=referring)
            if referring and (filler := fields.filler_head(rows, named)):
                fillers[len(found)] = filler
            found.append(Markable(label, mention, parts[0].line))
        if fillers and fields.are_real(list(fillers.values()), self.syntax()):
            for n, (head, *_) in fillers.items():
                found[n] = found[n]._replace(mention=replace(found[n].mention, head=head))
        return found
