"""What a run leaves behind, and the folder that collects runs."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from corefkit._util import Versions, check_writable, write_json
from corefkit.errors import CorefkitError
from corefkit.given import Given
from corefkit.scoring import METRIC_TITLES, Score
from corefkit.scoring.analysis import Analysis
from corefkit.scoring.pronouns import PRONOUN_TITLES, in_place_of_conll, pronoun_figures
from corefkit.scoring.scores import pooled

SUPPLIED = "supplied"  # begins the name of a run whose system `bench` did not train
VERSIONS = Versions("result")  # of a run's whole folder, but for its model and predictions
RUNS, TABLE, PLOTS = "runs", "results.csv", "plots"
REPORT, PAGE, LATEX = "report.md", "report.html", "tables.tex"
MODEL, PREDICTIONS, RESULT = "model", "predictions.jsonl", "result.json"

# Columns may be added, never renamed.
COLUMNS = (
    "run", "status", "corpus", "split", "fold", "train_corpus", "backend", "variant", "given",
    "seed", "device", "match", "singletons", "conll", "conll_no_singletons", "weighted",
    "train_seconds", "words_per_second", "signature",
    *(f"{metric}_{part}" for metric in METRIC_TITLES for part in Score._fields),
    "dev_conll", "documents", "reason", *PRONOUN_TITLES, "name",
    "system", "system_score", "interval_low", "interval_high", "against", "p", "adjusted_p",
)  # fmt: skip
# Runs that agree in all these differ only in fold and seed.
SYSTEM = ("corpus", "split", "given", "train_corpus", "backend", "variant", "device")
SCORING = ("match", "singletons")

Row = dict[str, Any]
Totals = dict[str, dict[str, list[float]]]  # by the setting for singletons, then by metric


class Result(NamedTuple):
    version: int
    row: Row  # by COLUMNS; a blank one is absent
    model: str  # the same for runs that share a training
    tested: str  # the same for runs that were scored on the same documents
    notes: list[str]  # what a reader must know of the corpus
    licence: str  # of the documents that were scored
    environment: dict[str, str]
    command: str  # that makes this row again
    finished: str  # ISO 8601, in UTC
    partition: str = ""  # the same for the folds and seeds of one division of the same data
    is_public: bool = False  # whether all its corpora are, so that reports may quote it
    # A failed run has none of the rest.
    counts: Totals = {}  # noqa: RUF012 - never changed
    tallies: tuple[tuple[str | None, list[float]], ...] = ()  # each document's genre and counts
    analysis: Analysis = Analysis({}, {}, {}, {})
    curve: tuple[float, ...] = ()  # dev CoNLL F1 after each epoch
    pronouns: dict[str, list[list[float]]] = {}  # noqa: RUF012 - each document's counts

    @property
    def succeeded(self) -> bool:
        return self.row.get("status") == "ok"

    @property
    def pronoun_benchmark(self) -> str | None:
        """The pronoun benchmark whose own score stands in place of CoNLL F1, if any."""
        return in_place_of_conll(self.pronouns, len(self.tallies))

    def may_be_quoted(self, text: bool | None) -> bool:
        """Whether reports may hold its documents' words. `text` is the user's choice, if any."""
        return self.is_public if text is None else text


def figures(folds: Sequence[Result]) -> Row:
    """Compute the columns of scores, for one run or with the counts of several pooled."""
    row, asked = folds[0].row, folds[0].pronouns
    counts = {name: [each for f in folds for each in f.pronouns.get(name, ())] for name in asked}
    own = pronoun_figures({name: np.array(each) for name, each in counts.items()})
    if folds[0].pronoun_benchmark:
        return own
    scores, without = (
        pooled(f.counts[each] for f in folds) for each in (row["singletons"], "drop")
    )
    summary: Row = {"conll": scores.conll, "conll_no_singletons": without.conll, **own}
    metrics = dict(scores.metrics)
    # Given attributes mark the expletives, so finding them would be no achievement.
    if scores.weighted is None or Given.parse(row["given"]).attributes:
        del metrics["non_referring"]
    else:
        summary["weighted"] = scores.weighted
    return summary | {
        f"{name}_{part}": value
        for name in metrics
        for part, value in metrics[name]._asdict().items()
    }


def run_folder(out: Path, run: str) -> Path:
    return out / RUNS / run


def store(result: Result, folder: Path) -> None:
    write_json(folder / RESULT, result._asdict() | {"analysis": result.analysis._asdict()})


def all_stored(out: Path) -> list[Result]:
    """Read the folder's finished runs, oldest first."""
    found = (stored(folder) for folder in (out / RUNS).glob("[!.]*"))
    return sorted(filter(None, found), key=lambda result: result.finished)


def stored(folder: Path) -> Result | None:
    """Read a run's result. An unfinished or damaged one gives None, and is run again."""
    try:
        result = VERSIONS.read(Result, folder / RESULT, "version")
    except (OSError, ValueError):
        return None
    outcome = "signature" if result.succeeded else "reason"
    if not result.row.keys() >= {*SYSTEM, *SCORING, "run", "fold", "seed", "documents", outcome}:
        return None
    if not str(result.row["run"]).startswith(f"{SUPPLIED}-"):
        return result
    # Release 0.1 stored a supplied model's own dev scores, whatever corpus was being scored.
    return result._replace(curve=(), row={k: v for k, v in result.row.items() if k != "dev_conll"})


def with_earlier(latest: Sequence[Result], out: Path) -> list[Result]:
    """List `latest` and then the folder's other runs, less any that a newer one replaces.

    A system's runs are pooled, so those from an earlier partition of its data are left out too.
    """
    earlier = all_stored(out)
    partitions = {_named(result, SYSTEM): result.partition for result in (*earlier, *latest)}
    newest = {_setting(r): r for r in earlier if r.partition == partitions[_named(r, SYSTEM)]}
    replaced = {_setting(result) for result in latest}
    return [*latest, *(result for setting, result in newest.items() if setting not in replaced)]


def system_of(result: Result) -> tuple[str, ...]:
    return _named(result, (*SYSTEM, *SCORING))


def _named(result: Result, columns: Sequence[str]) -> tuple[str, ...]:
    return tuple(result.row[name] for name in columns)


def _setting(result: Result) -> object:
    return system_of(result), result.row["fold"], result.row["seed"]


def check_folder(out: Path, *, force: bool) -> None:
    """Refuse to overwrite reports that do not come from the folder's runs, unless by `force`."""
    check_writable(out / TABLE)
    has_runs = any(map(stored, (out / RUNS).glob("[!.]*")))
    for path in out / TABLE, out / REPORT, out / PAGE, out / LATEX:
        if path.exists() and not force and not has_runs:
            raise CorefkitError(
                f"{path} exists, and does not come from the runs in this folder.\n"
                "Choose another folder with --out, or pass --force."
            )
