"""`report.html`: one file that works offline."""

from base64 import b64encode
from collections.abc import Sequence
from pathlib import Path

import jinja2

from corefkit.experiments import excerpts
from corefkit.experiments.results import run_folder
from corefkit.formats.views import viewer
from corefkit.formats.views.viewer import Shown
from corefkit.report import tables
from corefkit.report.answer import answer, subject
from corefkit.report.comparison import Comparison
from corefkit.report.plots import Plot

_MOST_VIEWS = 8


def report(
    comparisons: Sequence[Comparison], plots: Sequence[list[Plot]], out: Path, *, text: bool
) -> str:
    """Without `text`, no corpus is quoted."""
    sections = [
        {
            "comparison": each,
            "subject": subject(each),
            "answer": answer(each),
            "scores": tables.scores(each),
            "papers": tables.papers(each),
            "details": tables.details(each),
            "plots": [(plot.caption, b64encode(plot.svg).decode()) for plot in drawn],
            "viewer": viewer.widget(shown) if text and (shown := _shown(each, out)) else None,
        }
        for each, drawn in zip(comparisons, plots, strict=True)
    ]
    runs = [run for each in comparisons for run in each.results]
    setting: dict[str, dict[str, None]] = {}
    for run in runs:
        for name, value in (*run.environment.items(), ("Seeds", str(run.row["seed"]))):
            setting.setdefault(name, {})[value] = None
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("corefkit.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    return templates.get_template("report.html").render(
        sections=sections, setting=setting, method=tables.METHOD, viewer=viewer
    )


def _shown(comparison: Comparison, out: Path) -> list[Shown]:
    """The same documents, with a view for each system's first run."""
    found = {
        system.label: excerpts.stored(run_folder(out, system.runs[0].row["run"]))
        for system in comparison.systems[:_MOST_VIEWS]
    }
    first = next(filter(None, found.values()), [])
    texts = [document.tokens for document in first]
    alike = {label: each for label, each in found.items() if [d.tokens for d in each] == texts}
    return [
        document._replace(views={label: each[number].views[""] for label, each in alike.items()})
        for number, document in enumerate(first)
    ]
