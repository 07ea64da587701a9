"""Loading models, predicting, and rewriting text with the result."""

from collections.abc import Iterable, Mapping
from typing import overload

from corefkit import rewriting
from corefkit._util import StrPath, sparing_inputs
from corefkit._util.parallel.pool import Workers
from corefkit.api.documents import as_document, as_names
from corefkit.bulk import job
from corefkit.bulk.prediction import Failure
from corefkit.document import Document
from corefkit.errors import CorefkitError, warn
from corefkit.formats import Output, ReadOptions
from corefkit.models import ModelChoice, TrainedModel


@overload
def load(
    model: StrPath,
    *,
    given: str | Iterable[str] | None = None,
    annotator: str | None = None,
    options: Mapping[str, object] | None = None,
    device: str = "auto",
) -> TrainedModel: ...
@overload
def load(
    model: None = None,
    *,
    given: str | Iterable[str] | None = None,
    annotator: str | None = None,
    options: Mapping[str, object] | None = None,
    device: str = "auto",
) -> ModelChoice: ...
def load(
    model: StrPath | None = None,
    *,
    given: str | Iterable[str] | None = None,
    annotator: str | None = None,
    options: Mapping[str, object] | None = None,
    device: str = "auto",
) -> TrainedModel | ModelChoice:
    """A ready model such as `en`, one in a folder, or a back-end that needs no training.

    With none named, each document will go to the ready model for its language.
    One trained from text may be `given` the mentions. One trained on a corpus's own parses may
    take an `annotator`'s instead.
    """
    choice = ModelChoice(() if model is None else [model], options, given, annotator, device)
    if annotator and annotator != choice.card.annotator:
        raise CorefkitError(
            f'this model takes no parses from "{annotator}".\nLeave the annotator out.'
        )
    return choice if model is None else choice.loaded(choice.names[0])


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
    chunk_size: int | None = None,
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
    names = as_names(inputs) or ()
    return job.run(
        names, Output.checked(out, to, force=force, inputs=names), reading,
        Workers.checked(jobs, scheduler), model=model, options=options or {}, device=device,
        given=given, explain=explain, resolved=resolved, min_probability=min_probability,
        chunk_size=chunk_size, report=lambda failure: warn(str(failure)),
    )[0]  # fmt: skip


def resolve(document: Document, *, min_probability: float | None = None) -> str:
    """The document's text, with third-person pronouns replaced by their entities' names.

    A pronoun stays if its name is less likely than `min_probability` to be right, by default 0.65.
    That takes a calibrated model. Only English and French can be rewritten.
    """
    return rewriting.resolve(as_document(document), min_probability)


def edits(
    document: Document, *, min_probability: float | None = None
) -> list[rewriting.Substitution]:
    """What `resolve` changes, in order: each a `start`, `end`, `replacement` and `probability`.

    The first two count characters of the original text.
    """
    return rewriting.edits(as_document(document), min_probability)


def chunks(
    document: Document,
    splitter: rewriting.Splitter | int = rewriting.CHUNK_SIZE,
    *,
    min_probability: float | None = None,
) -> list[rewriting.Chunk]:
    """Cut a predicted document into pieces that stand alone, with names from all of it.

    `splitter` is the most characters in a piece, or any function from a text to its pieces.
    """
    return rewriting.chunks(as_document(document), splitter, min_probability)
