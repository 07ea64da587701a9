"""How releases of GUM, and Stanza, spell what CorefUD writes as `Entity=(e1-person-1)`."""

import re
from functools import lru_cache

from corefkit.formats.columns.brackets import Brackets
from corefkit.formats.columns.conllu.fields import STANDARD_FIELDS
from corefkit.formats.io.source_text import Source

STANZA = "coref_chains"

_OLD_NAMES = {"GRP": "eid", "entity": "etype", "MIN": "minspan"}
_TYPE_FIRST = re.compile(r"(([^\W\d]+)-\d+)(?:-(.*))?")
_STANZA_MARK = re.compile(r"(start|middle|end|unit)-(repr-)?(id\d+)")


@lru_cache(maxsize=16)
def field_names(declared: str) -> list[str]:
    return [_OLD_NAMES.get(name, name) for name in declared.split("-")]


def bracket_fields(text: str, declared: str | None) -> dict[str, str]:
    """An opening bracket's fields by name. Early GUM declares none, and has `person-1-Name`."""
    if not declared and (early := _TYPE_FIRST.fullmatch(text)):
        return {"eid": early[1], "etype": early[2], "identity": early[3] or ""}
    names = field_names(declared) if declared else STANDARD_FIELDS
    return dict(zip(names, text.split("-", max(len(names) - 1, 1)), strict=False))


def entity_id(text: str, declared: str | None) -> str:
    """Find the id in a closing bracket or a link, where early GUM repeats the other fields."""
    return bracket_fields(text, declared).get("eid", text) if "-" in text else text


class StanzaChains:
    """Stanza marks each word of a mention, as in `start-repr-id0,unit-id3`."""

    def __init__(self, source: Source) -> None:
        self.brackets = Brackets(source)
        self._source = source
        self._represented: set[str] = set()

    def read(self, value: str, row: int, line: int) -> None:
        found = []
        for text in value.split(","):
            if not (mark := _STANZA_MARK.fullmatch(text)):
                fix = 'Write "start-id1", "middle-id1" and "end-id1", or "unit-id1" for one word.'
                raise self._source.error(line, f'"{text}" is not a mark of Stanza\'s.', fix)
            found.append(mark.groups())
        # An end closes a mention from an earlier row, never one that starts here.
        for place, represents, label in sorted(found, key=lambda mark: mark[0] != "end"):
            if place in ("start", "unit"):
                self.brackets.open(label, row, line)
                if represents:
                    self._represent(label, line)
            if place in ("end", "unit"):
                self.brackets.close(label, row, line)

    def _represent(self, label: str, line: int) -> None:
        """Stanza writes nothing between documents, and numbers the chains of each from 0."""
        if label in self._represented:
            raise self._source.error(
                line,
                f"chain {label} has a second representative mention, so this is another document.",
                'Put "# newdoc id = NAME" above the first sentence of each document.',
            )
        self._represented.add(label)
