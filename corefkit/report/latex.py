"""`tables.tex`: a document that compiles, of tables to copy into a paper."""

import re
from collections.abc import Iterator, Sequence

from corefkit.report import tables
from corefkit.report.comparison import Comparison
from corefkit.report.tables import Table

_PREAMBLE = r"""\documentclass{article}
\usepackage[T1]{fontenc}
\usepackage{booktabs,graphicx}
% Shrinks a table only if it is too wide.
\newcommand{\fitted}[1]{\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{#1}}
\begin{document}
"""
_SPELLINGS = {
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    **{sign: f"{{{sign}}}" for sign in "[]*"},  # which would be arguments of the last row's end
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "³": "$^3$",
    "±": r"$\pm$",
    "–": "--",
}
_PLAIN = re.compile(r"[ -~À-ÿŒœ]")


def report(comparisons: Sequence[Comparison]) -> Iterator[str]:
    method = tables.METHOD.replace('"', "")
    yield f"{_PREAMBLE}\\noindent {escape(method)}\n"
    for comparison in comparisons:
        scores = tables.scores(comparison, brief=True)
        if scores.rows:
            yield _table(scores, f"{scores.title}. {' '.join(comparison.notes)}")
        for table in tables.details(comparison):
            yield _table(table, f"{table.title} on {comparison.title}. {table.caption}")
        yield "\\clearpage\n"
    yield "\\end{document}\n"


def _table(table: Table, caption: str) -> str:
    columns = "".join("l" if n in table.text_columns else "r" for n in range(len(table.header)))
    header, *rows = (" & ".join(map(escape, row)) + r" \\" for row in (table.header, *table.rows))
    lines = [
        r"\begin{table}[htbp]\centering",
        rf"\fitted{{\begin{{tabular}}{{{columns}}}",
        *(r"\toprule", header, r"\midrule", *rows, r"\bottomrule"),
        r"\end{tabular}}",
        rf"\caption{{{escape(caption)}}}",
        r"\end{table}",
    ]
    return "\n" + "\n".join(lines) + "\n"


def escape(text: str) -> str:
    """Escape text for LaTeX. A character that pdflatex may lack is written as its code."""
    return "".join(
        _SPELLINGS.get(each) or (each if _PLAIN.match(each) else f"U+{ord(each):04X}")
        for each in " ".join(text.split())
    )
