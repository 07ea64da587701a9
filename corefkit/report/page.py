"""`report.html`: one file that works offline."""

from base64 import b64encode
from collections.abc import Sequence
from pathlib import Path

import jinja2

from corefkit.errors import counted
from corefkit.experiments import excerpts
from corefkit.experiments.results import PREDICTIONS, run_folder
from corefkit.formats.views import viewer
from corefkit.formats.views.viewer import Shown
from corefkit.report import tables
from corefkit.report.answer import answer, subject
from corefkit.report.comparison import Comparison
from corefkit.report.plots import Plot

_MOST_VIEWS = 8


def report(
    comparisons: Sequence[Comparison], plots: Sequence[list[Plot]], out: Path, *, text: bool | None
) -> str:
    """Render the page. It quotes only public corpora, unless `text` says otherwise."""
    sections = [
        {
            "comparison": each,
            "subject": subject(each),
            "answer": answer(each),
            "scores": tables.scores(each),
            "papers": tables.papers(each),
            "details": tables.details(each),
            "plots": [(plot.caption, b64encode(plot.svg).decode()) for plot in drawn],
            "quoted": any(run.may_be_quoted(text) for run in each.results) and _quoted(each, out),
            "is_public": any(run.is_public for run in each.results),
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
        sections=sections, text=text, setting=setting, method=tables.METHOD, viewer=viewer
    )


def _quoted(comparison: Comparison, out: Path) -> dict[str, str] | None:
    """Render the viewer, with a sentence on how much of the comparison it holds."""
    if not (shown := _shown(comparison, out)):
        return None
    total, systems = comparison.documents, comparison.systems
    viewed = len({label for document in shown for label in document.views})
    documents = counted(total, "document")
    if len(shown) < total:
        documents = f"{len(shown)} of the {documents}"
    else:
        documents = f"all {documents}" if total > 1 else "the one document"
    limits = [
        f"This shows {documents}",
        *(f"cut at {len(each.tokens):,} tokens" for each in shown if each.is_cut),
        *[f"for {viewed} of the {len(systems)} systems"] * (viewed < len(systems)),
        *["in the first seed"] * any(len(system.seeds) > 1 for system in systems),
    ]
    is_partial = len(limits) > 1 or len(shown) < total
    rest = f" Each run's {PREDICTIONS} has all its answers." if is_partial else ""
    return {"markup": viewer.widget(shown), "extent": f"{', '.join(limits)}.{rest}"}


def _shown(comparison: Comparison, out: Path) -> list[Shown]:
    """Gather the excerpts, each with a view for every system whose first run kept it."""
    found = {
        system.label: excerpts.stored(run_folder(out, system.runs[0].row["run"]))
        for system in comparison.systems[:_MOST_VIEWS]
    }
    # Runs from an earlier release kept fewer documents, and less of them.
    fullest = max(found.values(), key=lambda each: sum(len(d.tokens) for d in each), default=[])
    return [
        document._replace(
            views={
                label: own.views[""]
                for label, kept in found.items()
                for own in kept
                if (own.name, own.tokens) == (document.name, document.tokens)
            }
        )
        for document in fullest
    ]
