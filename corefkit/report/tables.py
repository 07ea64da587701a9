"""Results as tables of text, which the terminal and the report both show."""

from collections.abc import Sequence
from statistics import mean, stdev
from typing import NamedTuple

from corefkit.errors import counted
from corefkit.experiments.results import SYSTEM, Result, Row, figures
from corefkit.scoring import METRIC_TITLES

_PERCENTAGES = {
    "conll": "CoNLL F1",
    **{f"{name}_f1": title for name, title in METRIC_TITLES.items()},
    "conll_no_singletons": "No singletons",
}
_COSTS = {"train_seconds": "Training (s)", "words_per_second": "Words/s"}
_USUAL = ("default", "cpu", "auto")
_BRIEF = ("conll", "muc_f1", "bcub_f1", "ceafe_f1", "mentions_f1", "conll_no_singletons")


class Table(NamedTuple):
    """Systems that were given the same and tested on the same, best first."""

    title: str
    header: list[str]
    rows: list[list[str]]
    notes: list[str]
    commands: list[str]
    signatures: list[str]  # one for each fold


Runs = list[Result]  # of one system: its folds and seeds


def tables(results: Sequence[Result], *, brief: bool = False) -> list[Table]:
    systems: dict[tuple[str, ...], Runs] = {}
    for result in results:
        systems.setdefault(tuple(result.row[name] for name in SYSTEM), []).append(result)
    groups: dict[object, list[Runs]] = {}
    for runs in systems.values():
        setting = [runs[0].row[name] for name in ("split", "given", "singletons")]
        groups.setdefault((*setting, frozenset(run.tested for run in runs)), []).append(runs)
    return [_table(group, brief=brief) for group in groups.values()]


def _table(systems: list[Runs], *, brief: bool) -> Table:
    results = [run for runs in systems for run in runs]
    folds = {run.tested: run.row for run in results}
    seeds = {_label(runs[0].row): _by_seed(runs, len(folds)) for runs in systems}
    seeds = {label: rows for label, rows in seeds.items() if rows}
    finished = [row for rows in seeds.values() for row in rows]
    wanted = _BRIEF if brief else (*_PERCENTAGES, *_COSTS)
    columns = [name for name in wanted if name == "conll" or any(name in row for row in finished)]
    ranked = sorted(seeds, key=lambda label: -mean(row["conll"] for row in seeds[label]))
    first = results[0].row
    scored = counted(sum(row["documents"] for row in folds.values()), f"{first['split']} document")
    notes = [
        f"{scored}, with counts pooled over {len(folds)} folds."
        if len(folds) > 1
        else f"{scored}.",
        *dict.fromkeys(note for result in results for note in result.notes),
    ]
    if any(len(rows) > 1 for rows in seeds.values()):
        notes.append(
            "Where there are several seeds, figures are means; ± is the standard deviation."
        )
    failed = (result.row for result in results if not result.succeeded)
    notes += [f"{_label(row)}, seed {row['seed']}, failed: {row['reason']}" for row in failed]
    kept = "kept" if first["singletons"] == "keep" else "dropped"
    return Table(
        title=f"{first['corpus']}: {first['split']} split, given {first['given']}, "
        f"{first['match']} match, singletons {kept}",
        header=["Back-end", *((_PERCENTAGES | _COSTS)[name] for name in columns)],
        rows=[[label, *(_cell(seeds[label], name) for name in columns)] for label in ranked],
        notes=notes,
        commands=[
            max(runs, key=lambda r: (r.row["seed"], r.row["fold"])).command for runs in systems
        ],
        signatures=list(dict.fromkeys(r.row["signature"] for r in results if r.succeeded)),
    )


def _by_seed(runs: Runs, folds: int) -> list[Row]:
    """The figures of each seed that has finished every fold."""
    seeds: dict[int, Runs] = {}
    for run in runs:
        if run.succeeded:
            seeds.setdefault(run.row["seed"], []).append(run)
    return [
        figures(each) | {name: mean(run.row[name] for run in each) for name in _COSTS}
        for each in seeds.values()
        if len(each) == folds
    ]


def _label(row: Row) -> str:
    details = [row[name] for name in ("variant", "device") if row[name] not in _USUAL]
    if row["train_corpus"] != row["corpus"]:
        details.append(f"trained on {row['train_corpus']}")
    return f"{row['backend']} ({', '.join(details)})" if details else str(row["backend"])


def _cell(runs: list[Row], column: str) -> str:
    values = [row[column] for row in runs if column in row]
    if not values:
        return ""
    if column in _COSTS:
        return f"{mean(values):,.0f}"
    spread = f" ± {100 * stdev(values):.1f}" if column == "conll" and len(values) > 1 else ""
    return f"{100 * mean(values):.1f}{spread}"
