"""Scoring a response, and comparing systems."""

import os
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from corefkit import scoring
from corefkit._util import StrPath, check_writable, note_input, note_output, sparing_inputs
from corefkit._util.parallel.pool import Workers
from corefkit.api.documents import Documents, as_documents, as_names
from corefkit.errors import warn
from corefkit.experiments import execution, planning
from corefkit.experiments.dry_run import list_runs
from corefkit.experiments.recipe import Experiment, read_recipe
from corefkit.experiments.results import LATEX, PAGE, REPORT, RUNS, TABLE, Result, check_folder
from corefkit.formats import ReadOptions
from corefkit.given import Given
from corefkit.report import comparison, write_reports
from corefkit.scoring import Match, Scores, Singletons

if TYPE_CHECKING:
    import pandas as pd


def score(
    key: Documents,
    response: Documents,
    *,
    singletons: Singletons = "keep",
    match: Match = "exact",
    split_antecedents: bool = False,
) -> Scores:
    """Every metric of `response` against the gold `key`. Documents are paired by name.

    With `split_antecedents`, those count in every metric.
    """
    gold = as_documents(key, ReadOptions())
    answer = as_documents(response, ReadOptions(response=True))
    return scoring.score(gold, answer, singletons, match, split_antecedents=split_antecedents)


@sparing_inputs()
def bench(
    corpora: Iterable[StrPath] | StrPath | None = None,
    backends: Iterable[str] | str | None = None,
    *,
    recipe: StrPath | None = None,
    train: Iterable[StrPath] | StrPath | None = None,
    hold_out: float | None = None,
    split: str | None = None,
    given: str | Iterable[str] | None = None,
    annotator: str | None = None,
    preset: str | None = None,
    options: Mapping[str, object] | None = None,
    init: StrPath | None = None,
    models: Iterable[StrPath] | StrPath | None = None,
    responses: Iterable[StrPath] | StrPath | None = None,
    folds: int | None = None,
    seeds: int | None = None,
    match: Match | None = None,
    singletons: Singletons | None = None,
    device: str = "auto",
    jobs: int = 1,
    scheduler: str | None = None,
    format: str | None = None,
    language: str | None = None,
    reader: Mapping[str, str] | None = None,
    skip_invalid: bool = False,
    out: StrPath | None = None,
    text: bool | None = None,
    dry_run: bool = False,
    force: bool = False,
) -> "pd.DataFrame":
    """Train each back-end on each corpus and score it on the test split: a row for each run.

    What is not None overrides the `recipe`, or else the defaults of `corefkit bench`. With `out`,
    the reports, models and predictions are kept there, and runs that it already holds are not
    repeated unless by `force`. A run that fails has the status `failed`, and a `reason`.
    The report quotes only public corpora, unless `text` is True (any) or False (none).
    A `dry_run` only lists the runs.
    Systems are tuned and scored by each corpus's official `match` and `singletons`, unless given.
    """
    from corefkit.report.dataframe import frame

    changes = {
        "corpus": as_names(corpora),
        "train": as_names(train),
        "hold_out": hold_out,
        "split": as_names(split),
        "given": None if given is None else (str(Given.parse(given)),),
        "backend": as_names(backends),
        "preset": as_names(preset),
        "set": {key: (value,) for key, value in (options or {}).items()},
        "init": None if init is None else os.fspath(init),
        "model": as_names(models),
        "response": as_names(responses),
        "folds": folds,
        "seeds": seeds,
        "match": match,
        "singletons": singletons,
    }
    reading = ReadOptions(format, language, reader or {}, skip_invalid, annotator)
    workers = Workers.checked(jobs, scheduler)
    chosen = experiments(recipe, changes, reading)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch if out is None else out)
        if dry_run:
            rows, missing = list_runs(chosen, device, reading, folder, force=force)
            for message in missing:
                warn(message)
            return frame(rows)
        results = run_bench(chosen, device, workers, reading, folder, force=force)
        if out is None:
            return frame(comparison.rows(results, comparison.comparisons(results)))
        return frame(comparison.rows(results, write_reports(results, folder, text=text)))


def experiments(
    recipe: StrPath | None, changes: Mapping[str, object], reading: ReadOptions
) -> list[Experiment]:
    """List a recipe's experiments, or the default one, with the `changes` that are not None."""
    changes = {
        k: v for k, v in {**changes, "annotator": reading.annotator}.items() if v is not None
    }
    if recipe is not None:
        note_input(recipe)
    listed = [Experiment()] if recipe is None else read_recipe(Path(recipe))
    return planning.applicable([each.changed(changes) for each in listed])


def run_bench(
    chosen: Sequence[Experiment],
    device: str,
    workers: Workers,
    reading: ReadOptions,
    out: Path,
    *,
    force: bool,
) -> list[Result]:
    check_writable(out)
    for name in RUNS, TABLE, REPORT, PAGE, LATEX:
        note_output(out / name)
    for each in chosen:
        for reference in *each.corpus, *each.train, *each.response:
            note_input(reference)
    check_folder(out, force=force)
    planned = planning.plan(chosen, device, reading, here=not workers.scheduler)
    return execution.execute(planned, out, workers, force=force)
