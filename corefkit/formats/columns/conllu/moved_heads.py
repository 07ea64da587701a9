"""Telling a filler head from one that a tool has since set.

udapi's `corefud.MoveHead` sets every head from the tree, and leaves `headless` where it was.
"""

from collections.abc import Sequence
from typing import NamedTuple

from corefkit.document import Word
from corefkit.formats.columns.treebank import Row


class Filler(NamedTuple):
    head: Row
    rows: Sequence[Row]  # its mention's
    by_rule: Row | None  # where it was when written. None for release 0.1's first word


def are_real(fillers: Sequence[Filler], syntax: Sequence[Word]) -> bool:
    """Whether one has moved, or all are first words and a document's trees bear them out."""
    if any(head != (rows[0] if by_rule is None else by_rule) for head, rows, by_rule in fillers):
        return True
    borne_out = False
    for head, rows, by_rule in fillers if syntax else ():
        words = {row for row in rows if isinstance(row, int)}
        dependents = {word for word in words if syntax[word].head in words}
        if head in dependents or by_rule is not None:
            return False
        borne_out = borne_out or bool(dependents)
    return borne_out
