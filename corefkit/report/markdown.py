"""`report.md`."""

import re
from collections.abc import Iterator, Sequence

from corefkit.experiments.results import TABLE, Result
from corefkit.report.tables import Table, tables

_INTRODUCTION = f"""# corefkit bench

Scores are F1, in percent. CoNLL F1 is the mean of MUC, B³ and CEAF-e; "No singletons" is CoNLL F1
with one-mention entities dropped from both sides. Compare systems only within a table, and read
each against the `singletons` baseline, which links nothing. `{TABLE}` has every run's recall and
precision, and `runs/` its model and predictions.
"""


def report(results: Sequence[Result]) -> Iterator[str]:
    yield _INTRODUCTION
    for table in tables(results):
        yield "".join(line + "\n" for line in _section(table))


def _section(table: Table) -> Iterator[str]:
    yield from ("", f"## {escape(table.title)}", "")
    if table.rows:
        yield _row(table.header)
        yield "|---" + "|--:" * (len(table.header) - 1) + "|"
        yield from map(_row, table.rows)
        yield ""
    yield from (f"- {escape(note)}" for note in table.notes)
    yield from (f"- Signature: `{signature}`" for signature in table.signatures)
    yield from ("", "To repeat:", "")
    yield from (f"    {line}" for command in table.commands for line in command.splitlines())


def _row(cells: Sequence[str]) -> str:
    return f"| {' | '.join(map(escape, cells))} |"


def escape(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&#~$]", r"\\\g<0>", " ".join(text.split()))
