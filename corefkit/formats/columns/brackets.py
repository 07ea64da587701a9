"""Brackets over a run of rows, as CoNLL-2012 and CoNLL-U mark mentions."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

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

    def close(self, label: str, row: int, line: int) -> None:
        if not self._open[label]:
            raise self._source.error(
                line,
                f'"{label})" closes a mention of entity {label} that was never opened.',
                f'Add "({label}" at its first token, or remove this bracket.',
            )
        self._depth -= 1
        self._open[label].pop().end = row + 1

    def finish(self, noun: str = "mention of entity") -> list[Bracket]:
        """Every bracket, in order of opening."""
        for bracket in self._all:
            if bracket.end < 0:
                raise self._source.error(
                    bracket.line,
                    f"the {noun} {bracket.label} opened here is never closed.",
                    f'Add "{bracket.label})" at its last token.',
                )
        return self._all


def ordered_events(brackets: Iterable[Bracket]) -> dict[int, list[tuple[bool, Bracket]]]:
    """Each row's openings (True) and closings, in an order that nests wherever the brackets do."""
    ordered = sorted(brackets, key=lambda bracket: (bracket.start, -bracket.end))
    rows: dict[int, list[tuple[bool, Bracket]]] = defaultdict(list)
    # Closing first keeps two mentions of one entity apart where one ends as the other begins.
    for bracket in reversed(ordered):
        if bracket.end - bracket.start > 1:
            rows[bracket.end - 1].append((False, bracket))
    for bracket in ordered:
        rows[bracket.start].append((True, bracket))
        if bracket.end - bracket.start == 1:
            rows[bracket.start].append((False, bracket))
    return rows


def marks(brackets: Iterable[Bracket]) -> dict[int, list[str]]:
    """What to write in each row, where a closing bracket repeats its label."""

    def mark(opens: bool, bracket: Bracket) -> str:
        alone = bracket.end - bracket.start == 1
        if opens:
            return f"({bracket.label}{bracket.fields}{')' * alone}"
        return "" if alone else f"{bracket.label})"

    events = ordered_events(brackets).items()
    return {row: [text for event in listed if (text := mark(*event))] for row, listed in events}
