"""`report.md`: the answer and the tables, in Markdown."""

import re
from collections.abc import Iterator, Sequence

from corefkit.experiments.results import TABLE
from corefkit.report import tables
from corefkit.report.answer import answer, subject
from corefkit.report.comparison import Comparison
from corefkit.report.tables import Table


def report(comparisons: Sequence[Comparison]) -> Iterator[str]:
    lines = [
        "# corefkit bench",
        "",
        *(f"- **{escape(subject(each))}.** {escape(answer(each))}" for each in comparisons),
        "",
        f"{tables.METHOD} `{TABLE}` has every run's recall and precision, and `runs/` its model "
        "and predictions.",
        *(line for each in comparisons for line in _section(each)),
    ]
    return (line + "\n" for line in lines)


def _section(comparison: Comparison) -> Iterator[str]:
    yield from ("", f"## {escape(comparison.title)}", "")
    if comparison.systems:
        yield from (*_table(tables.scores(comparison)), "")
    yield from (f"- {escape(note)}" for note in comparison.notes)
    yield from (f"- Signature: `{signature}`" for signature in comparison.signatures)
    yield from ("", "To repeat:", "")
    yield from (f"    {line}" for command in comparison.commands for line in command.splitlines())
    for table in tables.papers(comparison), *tables.details(comparison):
        if table.rows:
            yield from ("", f"### {table.title}", "", *[table.caption, ""] * bool(table.caption))
            yield from _table(table)


def _table(table: Table) -> Iterator[str]:
    yield _row(table.header)
    yield "|" + "".join(
        "---|" if n in table.text_columns else "--:|" for n in range(len(table.header))
    )
    yield from map(_row, table.rows)


def _row(cells: Sequence[str]) -> str:
    return f"| {' | '.join(map(escape, cells))} |"


def escape(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&#~$]", r"\\\g<0>", " ".join(text.split()))
