"""Brackets over a run of rows, as CoNLL-2012 and CoNLL-U mark mentions."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from heapq import heappop, heappush

from corefkit.errors import CorefkitError
from corefkit.formats.assembly import MAX_NESTING, too_deep
from corefkit.formats.io.source_text import Source


@dataclass(slots=True)
class Bracket:
    """A stretch of rows, half-open. `fields` is whatever followed the label at its opening."""

    label: str
    fields: str
    line: int
    start: int
    end: int = -1


class Brackets:
    """Pairs each closing bracket with the latest open one of its label."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._depth = 0
        self._all: list[Bracket] = []
        self._open: dict[str, list[Bracket]] = defaultdict(list)

    def open(self, label: str, row: int, line: int, fields: str = "") -> None:
        self._depth += 1
        if self._depth > MAX_NESTING:
            raise too_deep(self._source, line)
        self._all.append(Bracket(label, fields, line, row))
        self._open[label].append(self._all[-1])

    def is_open(self, label: str) -> bool:
        return bool(self._open[label])

    def close(self, label: str, row: int, line: int) -> None:
        if not self._open[label]:
            cause = f'"{label})" closes a mention of entity {label} that was never opened.'
            fix = f'Add "({label}" at its first token, or remove this bracket.'
            raise self._source.error(line, cause, fix)
        self._depth -= 1
        self._open[label].pop().end = row + 1

    def finish(self, noun: str = "mention of entity") -> list[Bracket]:
        """Every bracket, in order of opening."""
        for bracket in self._all:
            if bracket.end < 0:
                cause = f"the {noun} {bracket.label} opened here is never closed."
                fix = f'Add "{bracket.label})" at its last token.'
                raise self._source.error(bracket.line, cause, fix)
        return self._all


def check_depth(brackets: Collection[Bracket], document: str) -> None:
    """Refuse to write what could not be read back."""
    ends: list[int] = []
    for start, end in sorted((bracket.start, bracket.end) for bracket in brackets):
        while ends and ends[0] <= start:
            heappop(ends)
        heappush(ends, end)
        if len(ends) > MAX_NESTING:
            raise CorefkitError(
                f'document "{document}" has more than {MAX_NESTING} mentions over token {start}, '
                "which is the limit for brackets.\nWrite it as jsonl, which has no such limit."
            )


def marks(brackets: Collection[Bracket], document: str) -> dict[int, list[str]]:
    """What to write in each row, where a closing bracket repeats its label.

    The order is CorefUD's: `1)(2(3)`, and where nothing else opens, `(3)1)`. Closing before
    opening keeps two mentions of one entity apart where one ends as the other begins.
    """
    check_depth(brackets, document)
    ordered = sorted(brackets, key=lambda bracket: (bracket.start, -bracket.end))
    longer = [bracket for bracket in ordered if bracket.end - bracket.start > 1]
    starts = {bracket.start for bracket in longer}
    rows: dict[int, list[str]] = defaultdict(list)
    for bracket in reversed(longer):
        rows[bracket.end - 1].append(f"{bracket.label})")
    for bracket in ordered:
        row, text = rows[bracket.start], f"({bracket.label}{bracket.fields}"
        if bracket.end - bracket.start > 1:
            row.append(text)
        else:
            row.insert(len(row) if bracket.start in starts else 0, f"{text})")
    return rows
