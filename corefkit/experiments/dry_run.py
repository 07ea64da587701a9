"""`bench --dry-run`: what would be done, and what is missing for it."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from corefkit import corpora
from corefkit.errors import CorefkitError
from corefkit.experiments import planning, results
from corefkit.experiments.recipe import Experiment
from corefkit.experiments.results import SCORING, Row
from corefkit.formats import ReadOptions
from corefkit.models import ready


class DryRun(NamedTuple):
    rows: list[Row]  # whose status is "stored" or "to do"
    missing: list[str]  # each with its fix. Runs that need it are not listed


def list_runs(
    experiments: Sequence[Experiment], device: str, reading: ReadOptions, out: Path, *, force: bool
) -> DryRun:
    """List the runs and what is missing for them, without fetching or writing anything."""
    missing: dict[str, None] = {}
    possible: list[Experiment] = []
    for experiment in experiments:
        for corpus in experiment.corpus:
            lacking = list(_lacking(single := experiment._replace(corpus=(corpus,))))
            missing |= dict.fromkeys(lacking)
            possible += [] if lacking else [single]
    # Which device `auto` means is not known without loading the back-end.
    stored = {
        (each.model, each.tested, *map(each.row.get, SCORING))
        for each in results.all_stored(out)
        if each.succeeded and not force and device in ("auto", each.row["device"])
    }
    rows = []
    for run in planning.plan(possible, device, reading, here=False):
        is_stored = (run.system.run, run.tested, *map(run.row.get, SCORING)) in stored
        rows.append(run.row | {"status": "stored" if is_stored else "to do"})
    return DryRun(rows, list(missing))


def _lacking(experiment: Experiment) -> Iterator[str]:
    for reference in (*experiment.corpus, *experiment.train, *experiment.response):
        try:
            corpora.check_present(reference)
        except CorefkitError as error:
            yield " ".join(str(error).split())
    for folder in filter(None, (*experiment.model, experiment.init)):
        if folder not in ready.MODELS and not Path(folder).exists():
            yield f'{folder} does not exist. Make it with "corefkit train".'
