"""Brackets over a run of rows, as CoNLL-2012 and CoNLL-U mark mentions."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from corefkit.formats.source import Source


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
        self._all: list[Bracket] = []
        self._open: dict[str, list[Bracket]] = defaultdict(list)

    def open(self, label: str, row: int, line: int, fields: str = "") -> None:
        self._all.append(Bracket(label, fields, line, row))
        self._open[label].append(self._all[-1])

    def close(self, label: str, row: int, line: int) -> None:
        if not self._open[label]:
            raise self._source.error(
                line,
                f'"{label})" closes a mention of entity {label} that was never opened.',
                f'Add "({label}" at its first token, or remove this bracket.',
            )
        self._open[label].pop().end = row + 1

    def finish(self) -> list[Bracket]:
        """Every bracket, in order of opening."""
        for bracket in self._all:
            if bracket.end < 0:
                raise self._source.error(
                    bracket.line,
                    f"the mention of entity {bracket.label} opened here is never closed.",
                    f'Add "{bracket.label})" at its last token.',
                )
        return self._all


def marks(brackets: Iterable[Bracket]) -> dict[int, list[str]]:
    """What to write in each row, in an order that nests wherever the brackets do."""
    ordered = sorted(brackets, key=lambda bracket: (bracket.start, -bracket.end))
    rows: dict[int, list[str]] = defaultdict(list)
    # Closing first keeps two mentions of one entity apart where one ends as the other begins.
    for bracket in reversed(ordered):
        if bracket.end - bracket.start > 1:
            rows[bracket.end - 1].append(f"{bracket.label})")
    for bracket in ordered:
        ending = ")" if bracket.end - bracket.start == 1 else ""
        rows[bracket.start].append(f"({bracket.label}{bracket.fields}{ending}")
    return rows
