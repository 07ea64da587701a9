"""The coreference cell, as the many tools that write it spell it.

GUM has labels for ids, and nothing between brackets. Others join brackets with `_` or a comma, or
repeat a mention's number on its inner tokens. The reference scorer passes over all that.
"""

import re
from functools import lru_cache

from corefkit.formats.columns.brackets import Brackets
from corefkit.formats.io.source_text import Source

NO_MARK = frozenset({"", "-", "_"})

_JOINER = re.compile(r"(?<=\))[_,; ]|(?<=\d)[_,; ] ?(?=\()")  # GUM's labels have these inside
_MARK = re.compile(r"\(([^()|\s]+)(\))?|([^()|\s]+)\)|([\d_]+|-)(?![^|(])|[| ]")


def read_marks(text: str, row: int, line: int, brackets: Brackets, source: Source) -> None:
    found = _parse(text)
    if found is None or (found[1] and not all(map(brackets.is_open, found[1]))):
        fix = 'Write "(1" to open a mention, "1)" to close it, "(1)" for both, or "-".'
        raise source.error(line, f'"{text}" in the last column is not coreference.', fix)
    for opened, closed in found[0]:
        if opened:
            brackets.open(opened, row, line)
        if closed:
            brackets.close(closed, row, line)


@lru_cache(maxsize=4096)  # few cells are distinct
def _parse(text: str) -> tuple[list[tuple[str, str]], list[str]] | None:
    """The labels that each bracket opens and closes, and those that the cell stands inside."""
    text = _JOINER.sub("|", text)
    edges, inside, position = [], [], 0
    while mark := _MARK.match(text, position):
        if mark[4]:
            inside += re.findall(r"\d+", mark[4])
        else:
            edges.append((mark[1], mark[1] if mark[2] else mark[3]))
        position = mark.end()
    return (edges, inside) if position == len(text) else None
