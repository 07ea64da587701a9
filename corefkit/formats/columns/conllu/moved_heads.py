"""Telling a filler head from one that a tool has since set.

udapi's `corefud.MoveHead` sets every head from the tree, and leaves `headless:yes` where it was.
"""

from collections.abc import Sequence
from typing import NamedTuple

from corefkit.document import Word
from corefkit.formats.columns.treebank import Row


class Filler(NamedTuple):
    head: Row
    rows: Sequence[Row]  # its mention's


def are_real(fillers: Sequence[Filler], syntax: Sequence[Word]) -> bool:
    """Whether one has left the first word, or a document's trees bear them all out."""
    if any(head != rows[0] for head, rows in fillers):
        return True
    borne_out = False
    for head, rows in fillers if syntax else ():
        words = {row for row in rows if isinstance(row, int)}
        dependents = {word for word in words if syntax[word].head in words}
        if head in dependents:
            return False
        borne_out = borne_out or bool(dependents)
    return borne_out
