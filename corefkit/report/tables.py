"""Results as tables of text, which the terminal and the report both show."""

from collections.abc import Sequence
from statistics import mean, stdev
from typing import NamedTuple

from corefkit.experiments.results import Result, Row
from corefkit.scoring import METRIC_TITLES

_PERCENTAGES = {
    "conll": "CoNLL F1",
    **{f"{name}_f1": title for name, title in METRIC_TITLES.items()},
    "conll_no_singletons": "No singletons",
}
_COSTS = {"train_seconds": "Training (s)", "words_per_second": "Words/s"}
_BRIEF = ("conll", "muc_f1", "bcub_f1", "ceafe_f1", "mentions_f1", "conll_no_singletons")


class Table(NamedTuple):
    """Systems that were given the same and tested on the same, best first."""

    title: str
    header: list[str]
    rows: list[list[str]]
    notes: list[str]
    commands: list[str]
    signature: str | None


def tables(results: Sequence[Result], *, brief: bool = False) -> list[Table]:
    groups: dict[tuple[str, ...], list[Result]] = {}
    for result in results:
        groups.setdefault((result.comparison, result.row["given"]), []).append(result)
    return [_table(group, brief=brief) for group in groups.values()]


def _table(results: list[Result], *, brief: bool) -> Table:
    rows = [result.row for result in results]
    systems: dict[str, list[Row]] = {}
    for row in rows:
        if row["status"] == "ok":
            systems.setdefault(_system(row), []).append(row)
    finished = [row for runs in systems.values() for row in runs]
    wanted = _BRIEF if brief else (*_PERCENTAGES, *_COSTS)
    columns = [name for name in wanted if name == "conll" or any(name in row for row in finished)]
    ranked = sorted(systems, key=lambda system: -mean(row["conll"] for row in systems[system]))
    first = rows[0]
    notes = [*results[0].notes]
    if any(len(runs) > 1 for runs in systems.values()):
        notes.append("Figures are means over seeds; ± is the standard deviation.")
    notes += [
        f"{_system(r)}, seed {r['seed']}, failed: {r['reason']}" for r in rows if "reason" in r
    ]
    kept = "kept" if first["singletons"] == "keep" else "dropped"
    return Table(
        title=f"{first['corpus']}: {first['split']} split, given {first['given']}, "
        f"{first['match']} match, singletons {kept}",
        header=["Back-end", *((_PERCENTAGES | _COSTS)[name] for name in columns)],
        rows=[[system, *(_cell(systems[system], name) for name in columns)] for system in ranked],
        notes=notes,
        commands=list({_system(result.row): result.command for result in results}.values()),
        signature=finished[0]["signature"] if finished else None,
    )


def _system(row: Row) -> str:
    details = [row[name] for name in ("variant", "device") if row[name] not in ("default", "cpu")]
    return f"{row['backend']} ({', '.join(details)})" if details else str(row["backend"])


def _cell(runs: list[Row], column: str) -> str:
    values = [row[column] for row in runs if column in row]
    if not values:
        return ""
    if column in _COSTS:
        return f"{mean(values):,.0f}"
    spread = f" ± {100 * stdev(values):.1f}" if column == "conll" and len(values) > 1 else ""
    return f"{100 * mean(values):.1f}{spread}"
