"""The functions that corefkit exports. The commands are thin layers over this module."""

import os
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from corefkit import corpora as catalogue
from corefkit import scoring
from corefkit.backends.registry import find_backend
from corefkit.backends.trained import TrainedModel, load_model
from corefkit.document import Document
from corefkit.experiments import bench as runner
from corefkit.experiments.results import Result, check_folder
from corefkit.experiments.training import Data, Training
from corefkit.files import StrPath
from corefkit.formats import Output, ReadOptions
from corefkit.given import Given
from corefkit.report import write_reports
from corefkit.scoring import Match, Scores, Singletons

if TYPE_CHECKING:
    import pandas as pd


# Documents, or anything that `read` takes.
Documents = Iterable[Document] | Document | StrPath

DEFAULT_CORPUS = "sample"
DEFAULT_BACKENDS = ("pairwise-svm", "cluster-rank", "singletons", "string-match")


def read(
    source: StrPath,
    *,
    format: str | None = None,
    language: str | None = None,
    reader: Mapping[str, str] | None = None,
    skip_invalid: bool = False,
) -> list[Document]:
    """The documents of a file, a folder, a zip, `-` (standard input) or a corpus's `NAME[:SPLIT]`.

    The format is told from the content unless it is named. `reader` gives a project's own names
    for things. With `skip_invalid`, a broken document is left out with a warning.
    """
    return catalogue.read(source, ReadOptions(format, language, reader or {}, skip_invalid))


def write(
    documents: Documents, path: StrPath, *, format: str | None = None, force: bool = False
) -> None:
    """Write the documents, whole or not at all, in the format that the path's ending names.

    A format of one document a file is written as a folder. `-` is standard output, in `jsonl`
    unless told otherwise. Replacing a file takes `force`.
    """
    output = Output.checked(path, format, force=force)
    if isinstance(documents, Document | str | os.PathLike):
        documents = _documents(documents, ReadOptions())
    output.write(documents)


def train(
    backend: str,
    documents: Documents,
    *,
    dev: Documents | None = None,
    given: str | Iterable[str] = "text",
    options: Mapping[str, object] | None = None,
    seed: int = 0,
    device: str = "auto",
) -> TrainedModel:
    """Train a back-end on annotated documents.

    Thresholds and the best epoch are chosen on `dev`. Without it, a named corpus's own dev split
    is used, or else a share of the documents is held out.
    """
    return plan_training(
        backend,
        [documents],
        dev,
        given=given,
        options=options or {},
        seed=seed,
        reading=ReadOptions(),
    ).fit(device)


def plan_training(
    backend: str,
    sources: Iterable[Documents],
    dev: Documents | None,
    *,
    given: str | Iterable[str],
    options: Mapping[str, object],
    seed: int,
    reading: ReadOptions,
) -> Training:
    found, layers = find_backend(backend), Given.parse(given)
    parsed = found.parse(options)
    training: list[Document] = []
    own_dev: list[Document] = []
    for source in sources:
        if isinstance(source, str | os.PathLike):
            splits = catalogue.read_splits(source, reading, seed, test=False)
            training += splits.train
            own_dev += splits.dev
        else:
            training += _documents(source, reading)
    held_out = own_dev if dev is None else _documents(dev, reading)
    return Training(found, parsed, Data.checked(training, held_out, layers, seed), seed)


def load(
    model: StrPath,
    *,
    given: str | Iterable[str] | None = None,
    options: Mapping[str, object] | None = None,
    device: str = "auto",
) -> TrainedModel:
    """The model in a folder. A model trained from text may be `given` the mentions."""
    return load_model(
        Path(model), device, options or {}, None if given is None else Given.parse(given)
    )


def score(
    key: Documents, response: Documents, *, singletons: Singletons = "keep", match: Match = "exact"
) -> Scores:
    """Every metric of `response` against the gold `key`. Documents are paired by name."""
    gold, answer = _documents(key, ReadOptions()), _documents(response, ReadOptions(response=True))
    return scoring.score(gold, answer, singletons, match)


def bench(
    corpora: Iterable[StrPath] | StrPath = DEFAULT_CORPUS,
    backends: Iterable[str] | str = DEFAULT_BACKENDS,
    *,
    given: str | Iterable[str] = "text",
    options: Mapping[str, object] | None = None,
    seeds: int = 1,
    device: str = "auto",
    format: str | None = None,
    language: str | None = None,
    reader: Mapping[str, str] | None = None,
    skip_invalid: bool = False,
    out: StrPath | None = None,
    force: bool = False,
) -> "pd.DataFrame":
    """Train each back-end on each corpus and score it on the test split: a row for each run.

    With `out`, the reports, models and predictions are kept there, and runs that it already holds
    are not repeated unless by `force`. A run that fails has the status `failed`, and a `reason`.
    """
    from corefkit.report.dataframe import frame

    with tempfile.TemporaryDirectory() as scratch:
        results = run_bench(
            [corpora] if isinstance(corpora, str | os.PathLike) else list(corpora),
            [backends] if isinstance(backends, str) else list(backends),
            given=given,
            options=options or {},
            seeds=seeds,
            device=device,
            reading=ReadOptions(format, language, reader or {}, skip_invalid),
            out=Path(scratch if out is None else out),
            force=force,
        )
    return frame(results)


def run_bench(
    corpora: Sequence[StrPath],
    backends: Sequence[str],
    *,
    given: str | Iterable[str],
    options: Mapping[str, object],
    seeds: int,
    device: str,
    reading: ReadOptions,
    out: Path,
    force: bool,
) -> list[Result]:
    check_folder(out, force=force)
    runs = runner.plan(
        corpora,
        backends,
        options,
        given=Given.parse(given),
        seeds=seeds,
        device=device,
        reading=reading,
    )
    results = runner.execute(runs, out, force=force)
    write_reports(results, out)
    return results


def _documents(source: Documents, reading: ReadOptions) -> list[Document]:
    if isinstance(source, str | os.PathLike):
        return catalogue.read(source, reading)
    documents = [source] if isinstance(source, Document) else list(source)
    for document in documents:
        if not isinstance(document, Document):
            raise TypeError(
                f"expected documents, as corefkit.read gives, not {type(document).__name__}"
            )
    return documents
