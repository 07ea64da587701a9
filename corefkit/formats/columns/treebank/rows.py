"""Rows: tokens and empty nodes together, in the order of the file."""

import re
from collections.abc import Iterable
from urllib.parse import quote

from corefkit.document import NodeId, Span, Word

Row = int | NodeId

NEW_SENTENCE = "NewSentence=Yes"  # in MISC, where a sentence had to be joined to the one before


def placeholder(token: int, first: int) -> Word:
    """For a sentence with no parse: the least that UD's validator takes for a tree."""
    if token == first:
        return Word(upos="X", head=-1, deprel="root")
    return Word(upos="X", head=first, deprel="dep")


def row_order(row: Row) -> tuple[int, ...]:
    """An empty node comes before the token at its position."""
    return (row.position, 0, row.sentence, row.rank) if isinstance(row, NodeId) else (row, 1)


def token_spans(rows: Iterable[Row]) -> tuple[Span, ...]:
    return tuple(Span(row, row + 1) for row in rows if isinstance(row, int))


def escape(value: str) -> str:
    """Safe as a value anywhere in a row's attributes."""
    return re.sub(r"[-%(),:=|\[\]\s]", lambda m: "%2D" if m[0] == "-" else quote(m[0]), value)
