"""CoNLL-UA's columns, and how they hold a space, at which its scorer would split the row."""

import re
from urllib.parse import quote, unquote

COLUMNS = (
    "ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC",
    "IDENTITY", "BRIDGING", "DISCOURSE_DEIXIS", "REFERENCE", "NOM_SEM",
)  # fmt: skip
PSEUDO = "-Pseudo"
MULTIWORD = "Multiword"  # in MISC, in place of the row that the scorer would count as a word

_MISC = COLUMNS.index("MISC")
_ESCAPED = re.compile(r"(?:^|\|)Escaped=([A-Z,]+)$")
_SPACE = re.compile(r"\s")


def named_values(fields: str) -> dict[str, str]:
    return {key: value for key, _, value in (pair.partition("=") for pair in fields.split("|"))}


def without_spaces(cells: list[str]) -> list[str]:
    """A cell with a space is percent-encoded, and named at the end of MISC."""
    spaced = [column for column, text in enumerate(cells) if _SPACE.search(text)]
    if not spaced:
        return cells
    result = list(cells)
    for column in spaced:
        result[column] = re.sub(r"[\s%]", lambda found: quote(found[0]), cells[column])
    note = "Escaped=" + ",".join(COLUMNS[column] for column in spaced)
    result[_MISC] = note if result[_MISC] == "_" else f"{result[_MISC]}|{note}"
    return result


def with_spaces(cells: list[str]) -> list[str]:
    if not (note := _ESCAPED.search(cells[_MISC])):
        return cells
    escaped, own = note[1].split(","), [*cells[:_MISC], cells[_MISC][: note.start()] or "_"]
    pairs = zip(COLUMNS, own, strict=False)
    return [unquote(text) if name in escaped else text for name, text in pairs] + cells[len(own) :]
