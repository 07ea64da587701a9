"""What a run leaves behind, and the folder that collects runs."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from corefkit.errors import CorefkitError
from corefkit.files import check_writable, write_json
from corefkit.schema import from_json
from corefkit.scoring import METRIC_TITLES, Score

VERSION = 1
RUNS, TABLE, REPORT = "runs", "results.csv", "report.md"
_RESULT = "result.json"

# Columns may be added, never renamed.
COLUMNS = (
    "run", "status", "corpus", "split", "fold", "train_corpus", "backend", "variant", "given",
    "seed", "device", "match", "singletons", "conll", "conll_no_singletons", "weighted",
    "train_seconds", "words_per_second", "signature",
    *(f"{metric}_{part}" for metric in METRIC_TITLES for part in Score._fields),
    "dev_conll", "reason",
)  # fmt: skip

Row = dict[str, Any]


class Result(NamedTuple):
    version: int
    row: Row  # by COLUMNS; a blank one is absent
    comparison: str  # the same for runs that were trained and tested on the same documents
    notes: list[str]  # what a reader must know of the corpus
    command: str  # that makes this row again
    finished: str  # ISO 8601, in UTC


def run_folder(out: Path, run: str) -> Path:
    return out / RUNS / run


def store(result: Result, out: Path) -> None:
    write_json(run_folder(out, result.row["run"]) / _RESULT, result._asdict())


def stored(folder: Path) -> Result | None:
    """None if the run has not finished, or its record cannot be read: it is then run again."""
    try:
        return from_json(Result, json.loads((folder / _RESULT).read_bytes()), "result")
    except (OSError, ValueError):
        return None


def with_earlier(latest: Sequence[Result], out: Path) -> list[Result]:
    """`latest`, then the folder's other runs, less any that a newer one replaces."""
    earlier = sorted(filter(None, map(stored, (out / RUNS).glob("*"))), key=lambda r: r.finished)
    newest = {_setting(result): result for result in earlier}
    replaced = {_setting(result) for result in latest}
    return [*latest, *(result for setting, result in newest.items() if setting not in replaced)]


def _setting(result: Result) -> Iterable[object]:
    names = (
        "corpus",
        "split",
        "fold",
        "train_corpus",
        "backend",
        "variant",
        "given",
        "seed",
        "device",
    )
    return tuple(result.row.get(name) for name in names)


def check_folder(out: Path, *, force: bool) -> None:
    """A folder of earlier runs is added to. Anyone else's files are overwritten only by force."""
    check_writable(out / TABLE)
    ours = any(map(stored, (out / RUNS).glob("*")))
    for path in out / TABLE, out / REPORT:
        if path.exists() and not ours and not force:
            raise CorefkitError(
                f"{path} exists, and does not come from the runs in this folder.\n"
                "Choose another folder with --out, or pass --force."
            )
