"""The functions that corefkit exports. The commands are thin layers over this module."""

import os
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from corefkit import corpora as catalogue
from corefkit import scoring
from corefkit._util import StrPath, check_writable, note_input, note_output, sparing_inputs, track
from corefkit._util.parallel.pool import Workers
from corefkit.backends.registry import find_backend
from corefkit.bulk import job
from corefkit.bulk.prediction import Failure
from corefkit.document import Document
from corefkit.errors import CorefkitError, warn
from corefkit.experiments import execution, planning
from corefkit.experiments.dry_run import list_runs
from corefkit.experiments.recipe import Experiment, read_recipe
from corefkit.experiments.results import LATEX, PAGE, REPORT, RUNS, TABLE, Result, check_folder
from corefkit.formats import Output, ReadOptions
from corefkit.formats.io.write_documents import named_apart
from corefkit.formats.views import mention_table
from corefkit.formats.views.notebook import Drawing
from corefkit.given import Given
from corefkit.models import Data, SavedModel, TrainedModel, Training
from corefkit.postprocess import resolving
from corefkit.report import write_reports
from corefkit.scoring import Match, Scores, Singletons
from corefkit.text.annotator import check_annotator, parsed

if TYPE_CHECKING:
    import pandas as pd


# Documents, or anything that `read` takes.
Documents = Iterable[Document] | Document | StrPath


def read(
    source: StrPath,
    *,
    format: str | None = None,
    language: str | None = None,
    reader: Mapping[str, str] | None = None,
    annotator: str | None = None,
    skip_invalid: bool = False,
) -> list[Document]:
    """The documents of a file, a folder, a zip, `-` (standard input) or a corpus's `NAME[:SPLIT]`.

    The format is told from the content unless it is named. `reader` gives a project's own names
    for things, or the files' `encoding`. An `annotator` tokenises raw text, and parses every
    document. With `skip_invalid`, a broken document is left out with a warning.
    """
    return read_parsed(source, ReadOptions(format, language, reader or {}, skip_invalid, annotator))


def read_parsed(source: StrPath, reading: ReadOptions) -> list[Document]:
    if not (annotator := reading.annotator):
        return catalogue.read(source, reading)
    check_annotator(annotator)
    return [parsed(annotator, each) for each in track(catalogue.read(source, reading), "Parsing")]


def write(
    documents: Documents, path: StrPath, *, format: str | None = None, force: bool = False
) -> None:
    """Write the documents, whole or not at all, in the format that the path's ending names.

    A format of one document a file is written as a folder. `-` is standard output, in `jsonl`
    unless told otherwise. Replacing a file takes `force`.
    """
    if isinstance(documents, str | os.PathLike):
        with sparing_inputs():
            output = Output.checked(path, format, force=force, inputs=[documents])
            output.write(catalogue.read(documents, ReadOptions()))
    else:
        output = Output.checked(path, format, force=force)
        output.write([documents] if isinstance(documents, Document) else documents)


def train(
    backend: str,
    documents: Documents,
    *,
    dev: Documents | None = None,
    given: str | Iterable[str] = "text",
    annotator: str | None = None,
    preset: str | None = None,
    options: Mapping[str, object] | None = None,
    init: StrPath | None = None,
    seed: int = 0,
    device: str = "auto",
) -> TrainedModel:
    """Train a back-end on annotated documents.

    Thresholds and the best epoch are chosen on `dev`. Without it, a named corpus's own dev split
    is used, or else a share of the documents is held out. `init` is the folder of a model to
    continue from.
    """
    model = plan_training(
        backend,
        [documents],
        dev,
        given=given,
        preset=preset,
        options=options or {},
        init=init,
        seed=seed,
        reading=ReadOptions(annotator=annotator),
    ).fit(device)
    if model.fault:
        warn(f"this is the best model so far, since {model.fault}")
    return model


def plan_training(
    backend: str,
    sources: Iterable[Documents],
    dev: Documents | None,
    *,
    given: str | Iterable[str],
    preset: str | None,
    options: Mapping[str, object],
    init: StrPath | None,
    seed: int,
    reading: ReadOptions,
) -> Training:
    found, layers = find_backend(backend), Given.parse(given)
    start = None if init is None else SavedModel.read(init)
    chosen = (
        start.continued_options(found, options, preset) if start else found.parse(options, preset)
    )
    shelf = catalogue.Shelf(reading, tests=False)
    training: list[Document] = []
    own_dev: list[Document] = []
    for source in sources:
        if isinstance(source, str | os.PathLike):
            splits = shelf.for_training(source)
            training += splits.train
            own_dev += splits.dev
        else:
            training += _documents(source, reading)
    held_out = own_dev if dev is None else _documents(dev, reading)
    data = Data.checked(training, held_out, layers, reading.annotator, seed)
    return Training(found, chosen, data, seed, start)


def load(
    model: StrPath,
    *,
    given: str | Iterable[str] | None = None,
    annotator: str | None = None,
    options: Mapping[str, object] | None = None,
    device: str = "auto",
) -> TrainedModel:
    """A ready model such as `en`, one in a folder, or a back-end that needs no training.

    One trained from text may be `given` the mentions. One trained on a corpus's own parses may
    take an `annotator`'s instead.
    """
    layers = None if given is None else Given.parse(given)
    saved = SavedModel.find(model, options or {}, layers, annotator)
    if annotator and annotator != saved.card.annotator:
        raise CorefkitError(
            f'this model takes no parses from "{annotator}".\nLeave the annotator out.'
        )
    return saved.load(device)


@sparing_inputs()
def predict_files(
    inputs: Iterable[StrPath] | StrPath,
    out: StrPath,
    *,
    model: StrPath | None = None,
    given: str | Iterable[str] | None = None,
    options: Mapping[str, object] | None = None,
    to: str | None = None,
    resolved: bool = False,
    min_probability: float | None = None,
    explain: bool = False,
    device: str = "auto",
    jobs: int = 1,
    scheduler: str | None = None,
    format: str | None = None,
    language: str | None = None,
    reader: Mapping[str, str] | None = None,
    annotator: str | None = None,
    skip_invalid: bool = False,
    force: bool = False,
) -> list[Failure]:
    """Do what `corefkit predict` does, for any number of documents in little memory.

    If it is interrupted, call it again to go on. A document that fails gets a warning and is left
    out. Those are returned, each with the `document`'s name and the `reason`.
    """
    reading = ReadOptions(format, language, reader or {}, skip_invalid, annotator)
    names = _names(inputs) or ()
    return job.run(
        names, Output.checked(out, to, force=force, inputs=names), reading,
        Workers.checked(jobs, scheduler), model=model, options=options or {}, device=device,
        given=None if given is None else Given.parse(given), explain=explain, resolved=resolved,
        min_probability=min_probability, report=lambda failure: warn(str(failure)),
    )[0]  # fmt: skip


def resolve(document: Document, *, min_probability: float = resolving.MIN_PROBABILITY) -> str:
    """The document's text, with third-person pronouns replaced by their entities' names.

    A pronoun stays if its name is less likely than `min_probability` to be right.
    """
    return resolving.resolve(_one(document), min_probability)


def edits(
    document: Document, *, min_probability: float = resolving.MIN_PROBABILITY
) -> list[resolving.Substitution]:
    """What `resolve` changes, in order: each a `start`, `end`, `replacement` and `probability`.

    The first two count characters of the original text.
    """
    return resolving.edits(_one(document), min_probability)


def mentions(documents: Documents) -> "pd.DataFrame":
    """A row for each mention, with the columns of the `csv` output and the documents' fields."""
    return mention_table.frame(named_apart(_documents(documents, ReadOptions())))


def show(document: Document) -> object:
    """What a notebook draws as the text with its entities. Printed, it has them in brackets."""
    return Drawing(_one(document))


def _one(document: Document) -> Document:
    if not isinstance(document, Document):
        raise TypeError(
            f"expected one of the documents that predict gives, not {type(document).__name__}"
        )
    return document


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
    gold, answer = _documents(key, ReadOptions()), _documents(response, ReadOptions(response=True))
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
    text: bool = True,
    dry_run: bool = False,
    force: bool = False,
) -> "pd.DataFrame":
    """Train each back-end on each corpus and score it on the test split: a row for each run.

    What is not None overrides the `recipe`, or else the defaults of `corefkit bench`. With `out`,
    the reports, models and predictions are kept there, and runs that it already holds are not
    repeated unless by `force`. A run that fails has the status `failed`, and a `reason`.
    Without `text`, the report quotes no corpus. A `dry_run` only lists the runs.
    Systems are tuned and scored by each corpus's official `match` and `singletons`, unless given.
    """
    from corefkit.report.dataframe import frame

    changes = {
        "corpus": _names(corpora),
        "train": _names(train),
        "hold_out": hold_out,
        "split": _names(split),
        "given": None if given is None else (str(Given.parse(given)),),
        "backend": _names(backends),
        "preset": _names(preset),
        "set": {key: (value,) for key, value in (options or {}).items()},
        "init": None if init is None else os.fspath(init),
        "model": _names(models),
        "response": _names(responses),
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
        if out is not None:
            write_reports(results, folder, text=text)
        return frame([result.row for result in results])


def experiments(
    recipe: StrPath | None, changes: Mapping[str, object], reading: ReadOptions
) -> list[Experiment]:
    """`changes` are to the fields of each Experiment. None is no change."""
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


def _names(names: Iterable[StrPath] | StrPath | None) -> tuple[str, ...] | None:
    if names is None:
        return None
    listed = [names] if isinstance(names, str | os.PathLike) else names
    return tuple(os.fspath(name) for name in listed)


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
