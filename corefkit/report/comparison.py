"""Results gathered into comparisons: systems that were given the same, and tested on the same."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import mean, stdev

import numpy as np

from corefkit.backends.registry import BUILT_IN
from corefkit.errors import counted
from corefkit.experiments.results import SCORING, Result, Row, figures, system_of
from corefkit.scoring import significance
from corefkit.scoring.analysis import UNMENDED
from corefkit.scoring.pronouns import PRONOUN_SCORES
from corefkit.scoring.significance import CONLL, Difference, Interval, Measure, Tallies

COSTS = ("train_seconds", "words_per_second")
_FLOOR = "singletons"
_USUAL = ("default", "cpu", "auto", "")
_EVERY_SPLIT = re.compile(r"([^+]+):train\+\1:dev\+\1:test(?![^+])")


@dataclass(frozen=True)
class System:
    seeds: list[list[Result]]  # those that have finished every fold, each in the folds' order
    label: str

    @property
    def runs(self) -> list[Result]:
        return [run for folds in self.seeds for run in folds]

    @property
    def note(self) -> str | None:
        """What a named system is, and what it was trained on."""
        row = self.runs[0].row
        if not row.get("name"):
            return None
        corpora = _corpora(row).replace("+", ", ")
        return f"{self.label} is {_described(row)}{f', trained on {corpora}' * bool(corpora)}."

    @property
    def is_baseline(self) -> bool:
        return any(b.is_baseline and b.name == self.runs[0].row["backend"] for b in BUILT_IN)

    @property
    def links_nothing(self) -> bool:
        row = self.runs[0].row
        return bool(row["backend"] == _FLOOR and row["device"])  # a response has no device

    @cached_property
    def _by_seed(self) -> list[Row]:
        return [
            figures(folds) | {n: mean(r.row[n] for r in folds) for n in COSTS if n in folds[0].row}
            for folds in self.seeds
        ]

    def figure(self, column: str) -> float | None:
        """Average a column of its results over its seeds."""
        values = [row[column] for row in self._by_seed if column in row]
        return mean(values) if values else None

    @property
    def measure(self) -> Measure:
        name = self.runs[0].pronoun_benchmark
        return PRONOUN_SCORES[name].measure if name else CONLL

    @property
    def score(self) -> float:
        return self.figure(self.measure.name) or 0

    @property
    def spread(self) -> float | None:
        scores = [row[self.measure.name] for row in self._by_seed]
        return stdev(scores) if len(scores) > 1 else None

    @cached_property
    def tallies(self) -> Tallies:
        """Each document's counts for the measure, averaged over the seeds."""
        seeds = [[each for run in folds for each in _counts(run)] for folds in self.seeds]
        return np.asarray(np.mean(seeds, axis=0))

    @cached_property
    def interval(self) -> Interval:
        return significance.interval(self.tallies, measure=self.measure)

    def gain(self, kind: str) -> float:
        """The CoNLL F1 that mending one kind of mistake alone would add."""
        mended = np.sum([run.analysis.mended[kind] for run in self.runs], axis=0)
        unmended = [run.analysis.mended.get(UNMENDED, []) for run in self.runs]  # none in 0.1
        before = np.sum(unmended if all(unmended) else self.tallies, axis=0)
        return float(significance.conll(mended) - significance.conll(before))


def _counts(run: Result) -> list[list[float]]:
    name = run.pronoun_benchmark
    return run.pronouns[name] if name else [counts for _, counts in run.tallies]


@dataclass(frozen=True)
class Comparison:
    results: list[Result]  # failed ones too
    systems: list[System]  # best first

    @property
    def setting(self) -> Row:
        return self.results[0].row

    @property
    def title(self) -> str:
        row = self.setting
        kept = "kept" if row["singletons"] == "keep" else "dropped"
        rules = f", {row['match']} match, singletons {kept}" * (self.measure is CONLL)
        return f"{row['corpus']}: {row['split']} split, given {row['given']}{rules}"

    @property
    def measure(self) -> Measure:
        return self.systems[0].measure if self.systems else CONLL

    @cached_property
    def folds(self) -> list[Row]:
        return list({run.tested: run.row for run in self.results}.values())

    @property
    def documents(self) -> int:
        return sum(row["documents"] for row in self.folds)

    @cached_property
    def differences(self) -> dict[tuple[int, int], Difference]:
        found = significance.differences([system.tallies for system in self.systems], self.measure)
        return {(each.first, each.second): each for each in found}

    @property
    def notes(self) -> list[str]:
        scored = counted(self.documents, f"{self.setting['split']} document")
        pooling = f", with counts pooled over {len(self.folds)} folds" * (len(self.folds) > 1)
        notes = [f"{scored}{pooling}.", significance.caution(self.documents, len(self.systems))]
        notes += [system.note for system in self.systems]
        notes += dict.fromkeys(PRONOUN_SCORES[n].method for r in self.results for n in r.pronouns)
        notes += dict.fromkeys(note for result in self.results for note in result.notes)
        if len(self.systems) > 1 and any(system.links_nothing for system in self.systems):
            notes.append(f"Read each system against the baseline {_FLOOR}, which links nothing.")
        if self.setting["match"] != "exact" and self.measure is CONLL:
            notes.append("Mistakes, and what they cost, are counted by exact match.")
        if any(system.spread is not None for system in self.systems):
            notes.append("With several seeds, figures are means; ± is the standard deviation.")
        failed = (result.row for result in self.results if not result.succeeded)
        notes += [f"{label(row)}, seed {row['seed']}, failed: {row['reason']}" for row in failed]
        return list(filter(None, notes))

    @property
    def commands(self) -> list[str]:
        """The command for each system that makes all its folds and seeds."""
        ordered = sorted(self.results, key=lambda run: (run.row["seed"], run.row["fold"]))
        return list({system_of(run): run.command for run in ordered}.values())

    @property
    def signatures(self) -> list[str]:
        """The scorer's signature for each fold."""
        return list(dict.fromkeys(run.row["signature"] for run in self.results if run.succeeded))


def rows(results: Sequence[Result], compared: Sequence[Comparison]) -> list[Row]:
    """Give each run's row its system's score, interval, and test against the best in its table."""
    found: dict[str, Row] = {}
    for comparison in compared:
        for rank, system in enumerate(comparison.systems):
            low, high = system.interval
            own = {"system": system.label, "system_score": system.score}
            own |= {"interval_low": low, "interval_high": high}
            if gap := comparison.differences.get((0, rank)):
                own |= {"against": comparison.systems[0].label, "p": gap.p}
                own |= {"adjusted_p": gap.adjusted_p}
            found |= {run.row["run"]: own for run in system.runs}
    return [result.row | found.get(result.row["run"], {}) for result in results]


def comparisons(results: Sequence[Result]) -> list[Comparison]:
    by_system: dict[tuple[str, ...], list[Result]] = {}
    for result in results:
        by_system.setdefault(system_of(result), []).append(result)
    groups: dict[object, list[list[Result]]] = {}
    for runs in by_system.values():
        setting = [runs[0].row[name] for name in ("split", "given", *SCORING)]
        groups.setdefault((*setting, frozenset(run.tested for run in runs)), []).append(runs)
    return list(map(_comparison, groups.values()))


def _comparison(group: list[list[Result]]) -> Comparison:
    folds, systems = len({run.tested for run in group[0]}), []
    labels = Counter(label(runs[0].row) for runs in group)
    for runs in group:
        seeds: dict[int, list[Result]] = {}
        for run in sorted(runs, key=lambda run: run.row["fold"]):
            if run.succeeded:
                seeds.setdefault(run.row["seed"], []).append(run)
        if whole := [each for each in seeds.values() if len(each) == folds]:
            row = runs[0].row
            systems.append(System(whole, label(row, in_full=labels[label(row)] > 1)))
    results = [run for runs in group for run in runs]
    return Comparison(results, sorted(systems, key=lambda system: -system.score))


def label(row: Row, *, in_full: bool = False) -> str:
    """Name a run's system. `in_full` tells it apart from another of the same name."""
    if (name := row.get("name")) and not in_full:
        return str(name)
    is_crossed = row["train_corpus"] not in ("", row["corpus"])
    described = _described(row, f"trained on {_corpora(row)}" * is_crossed)
    return f"{name}: {described}" if name else described


def _corpora(row: Row) -> str:
    return _EVERY_SPLIT.sub(r"all of \1", row["train_corpus"])


def _described(row: Row, *more: str) -> str:
    details = [*row["variant"].split(","), row["device"], *more]
    details = [each for each in details if each not in (*_USUAL, f"model={row.get('name')}")]
    return f"{row['backend']} ({', '.join(details)})" if details else str(row["backend"])
