"""A comparison as tables of text, which the terminal and every report show alike."""

from collections import Counter
from itertools import pairwise, starmap
from typing import NamedTuple

import numpy as np

from corefkit.report.comparison import Comparison, System
from corefkit.report.published import published
from corefkit.scoring import METRIC_TITLES, significance
from corefkit.scoring.analysis import ANAPHORS, DISTANCES
from corefkit.scoring.mistakes import KINDS, TITLES
from corefkit.scoring.pronouns import PRONOUN_TITLES, figure_text
from corefkit.scoring.significance import CONLL, p_text

_PERCENTAGES = {
    **{f"{name}_f1": title for name, title in METRIC_TITLES.items()},
    "conll_no_singletons": "No singletons",
}
_COSTS = {"train_seconds": "Training (s)", "words_per_second": "Words/s"}
_BRIEF = ("muc_f1", "bcub_f1", "ceafe_f1", "mentions_f1")
_MOST_GENRES = 30

METHOD = (
    'Scores are F1, in percent. CoNLL F1 is the mean of MUC, B³ and CEAF-e; "No singletons" is '
    "CoNLL F1 with one-mention entities dropped from both sides. The 95% interval is a bootstrap "
    "over documents. p is for the difference from the first row, by paired randomisation, with "
    "Holm's correction over all the pairs in the table. Compare systems only within a table."
)


class Table(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]
    caption: str = ""
    text_columns: tuple[int, ...] = (0,)  # the others are figures


def percent(value: float) -> str:
    return f"{100 * value:.1f}"


def is_tie(first: System, second: System) -> bool:
    """Whether the scores, or their difference, print as if there were nothing between them."""
    is_no_gap = percent(abs(first.score - second.score)) == percent(0)
    return is_no_gap or percent(first.score) == percent(second.score)


def scores(comparison: Comparison, *, brief: bool = False) -> Table:
    systems, titles = comparison.systems, _PERCENTAGES | PRONOUN_TITLES | _COSTS
    measure = comparison.measure
    wanted = [n for n in ((*_BRIEF, *PRONOUN_TITLES) if brief else titles) if n != measure.name]
    columns = [name for name in wanted if any(s.figure(name) is not None for s in systems)]
    rows = [
        [
            system.label,
            percent(system.score)
            + ("" if system.spread is None else f" ± {percent(system.spread)}"),
            "–".join(map(percent, system.interval)),
            p_text(comparison.differences[0, rank].adjusted_p) if rank else "",
            *(_cell(system, name) for name in columns),
        ]
        for rank, system in enumerate(systems)
    ]
    header = ["System", measure.title, "95% interval", "p", *(titles[name] for name in columns)]
    return Table(comparison.title, header, rows)


def _cell(system: System, column: str) -> str:
    if (value := system.figure(column)) is None:
        return ""
    return f"{value:,.0f}" if column in _COSTS else figure_text(column, value, 1)


def papers(comparison: Comparison) -> Table:
    rows = [[each.system, each.figures, verdict] for each, verdict in published(comparison)]
    header = ["System", "Reported", "Comparable with the table above?"]
    return Table("Published figures", header, rows, text_columns=(0, 1, 2))


def details(comparison: Comparison) -> list[Table]:
    """Make the tables that follow the scores, leaving out any that has no rows."""
    if not comparison.systems:
        return []
    parts = [_pairs, _mistakes, _links, _genres] if comparison.measure is CONLL else [_pairs]
    return [table for part in parts if (table := part(comparison)).rows]


def _pairs(comparison: Comparison) -> Table:
    """Tabulate the differences: all, or with many systems only from the next and the first."""
    systems = comparison.systems
    rows = [
        [systems[a].label, systems[b].label, percent(gap), p_text(p), p_text(adjusted)]
        for a, b, gap, p, adjusted in comparison.differences.values()
        if len(systems) <= 6 or a in (0, b - 1)
    ]
    caption = "A difference counts as more than noise where the corrected p is under 0.05."
    sides = (
        ["System", "Against"] if any(starmap(is_tie, pairwise(systems))) else ["Better", "Worse"]
    )
    header = [*sides, "Difference", "p", "Corrected p"]
    return Table("Differences", header, rows, caption, (0, 1))


def _mistakes(comparison: Comparison) -> Table:
    def cell(system: System, kind: str) -> str:
        count = sum(run.analysis.mistakes.get(kind, 0) for run in system.runs) / len(system.seeds)
        return f"{round(100 * system.gain(kind), 1) + 0:+.1f} ({count:,.0f})"

    return Table(
        "Mistakes",
        ["System", *(TITLES[kind] for kind in KINDS)],
        [[system.label, *(cell(system, kind) for kind in KINDS)] for system in comparison.systems],
        "The CoNLL points that mending one kind alone would give, and how many there are. The "
        "gains do not add up, since the kinds interact.",
    )


def _links(comparison: Comparison) -> Table:
    def summed(system: System, field: str) -> Counter[str]:
        return sum((Counter(getattr(run.analysis, field)) for run in system.runs), Counter[str]())

    first = comparison.systems[0]
    totals = {k: n // len(first.seeds) for k, n in summed(first, "anaphors").items()}
    kinds = [kind for kind in (*ANAPHORS, *DISTANCES) if kind in totals]
    rows = []
    for system in comparison.systems:
        right = summed(system, "resolved")
        shares = (right[kind] / len(system.seeds) / totals[kind] for kind in kinds)
        rows.append([system.label, *map(percent, shares)])
    return Table(
        "Links",
        ["System", *kinds],
        [*rows, ["Anaphors in the key", *(f"{totals[kind]:,}" for kind in kinds)]] if kinds else [],
        "The share of anaphors whose nearest antecedent in the response is of the right entity, by "
        "kind (guessed from their words) and by how far back the key's antecedent is.",
    )


def _genres(comparison: Comparison) -> Table:
    systems, rows = comparison.systems, []
    genres = np.array([genre or "none" for run in systems[0].seeds[0] for genre, _ in run.tallies])
    for name in sorted(set(genres.tolist())):
        own = genres == name
        scores = (significance.conll(system.tallies[own].sum(axis=0)) for system in systems)
        rows.append([name, f"{own.sum():,}", *(percent(float(each)) for each in scores)])
    header = ["Genre", "Documents", *(system.label for system in systems)]
    return Table("Genres", header, rows if 1 < len(rows) <= _MOST_GENRES else [], "CoNLL F1.")
