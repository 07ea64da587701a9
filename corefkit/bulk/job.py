"""From the files that a user names to the output: read, choose the model, predict, write."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial

from corefkit import corpora, rewriting
from corefkit._util import StrPath, note
from corefkit._util.parallel.pool import Workers
from corefkit.bulk.prediction import Entry, Failure, predicted
from corefkit.bulk.spool import spooled
from corefkit.document import Document
from corefkit.errors import CorefkitError, counted, some, warn
from corefkit.formats import Output, ReadOptions
from corefkit.formats.raw.typed_fields import with_fields
from corefkit.formats.views.mention_table import named_apart
from corefkit.models import ModelChoice
from corefkit.models.suitability import with_given_layers


def run(
    inputs: Sequence[StrPath],
    output: Output,
    reading: ReadOptions,
    workers: Workers,
    *,
    model: StrPath | None,
    given: str | Iterable[str] | None,
    options: Mapping[str, object],
    device: str,
    explain: bool,
    resolved: bool,
    min_probability: float | None,
    chunk_size: int | None,
    report: Callable[[Failure], None],
    show: Callable[[Document, int], None] | None = None,
) -> tuple[list[Failure], int]:
    """Give the failures, each of which has been reported, and the number of documents.

    `show` takes the place of writing, and gets each document with that number.
    """
    if resolved and output.format.name not in ("jsonl", "parquet"):
        raise CorefkitError(
            "--resolved adds a field to jsonl or parquet.\nFor the text alone: --to resolved."
        )
    output = output if resolved else output.resolving_from(min_probability)
    output = output if chunk_size is None else _in_chunks_of(chunk_size, output)
    rewriting.checked_probability(min_probability or 0)
    if explain and not show and output.format.name != "jsonl":
        warn(f"{output.format.name} has no place for --explain; jsonl has, and so has a terminal.")
        explain = False
    for each in inputs:  # a missing path is reported before any other is read
        corpora.named(each)
    choice = ModelChoice([model] if model else (), options, given, reading.annotator)
    annotator = reading.annotator or choice.card.annotator
    reading = reading._replace(fallback_language=choice.fallback_language, annotator=annotator)
    documents = (document for each in inputs for document in corpora.stream(each, reading))
    is_rewritten = resolved or output.format.name in ("resolved", "chunks")
    shares, failures = Counter[str](), list[Failure]()

    def failed(failure: Failure) -> None:
        failures.append(failure)
        report(failure)

    # Every document is read before any is predicted, so that bad input wastes no work.
    with spooled(_entries(documents, choice, reading, shares, is_rewritten=is_rewritten)) as spool:
        output.check_ahead(len(spool))
        if list(shares) != [choice.names[0]]:
            listed = (f'"{name}" for {counted(n, "document")}' for name, n in shares.items())
            note(f"Using the model {', '.join(listed)}.")
        models = {name: choice.saved(name) for name in shares}
        path = output.lasting_path
        with predicted(spool, models, device, explain, workers, path, failed) as done:
            if show:
                for document in done:
                    show(document, len(spool))
            elif len(failures) < len(spool):  # or nothing would replace an earlier output
                with_text = partial(_with_resolved, min_probability=min_probability)
                output.write(map(with_text, done) if resolved else done)
    return failures, len(spool)


def _in_chunks_of(size: int, output: Output) -> Output:
    if output.format.name != "chunks":
        raise CorefkitError("--chunk-size is for chunks.\nAdd --to chunks, or leave it out.")
    return output._replace(format=output.format.writing_with(size=size))


def _entries(
    documents: Iterable[Document],
    choice: ModelChoice,
    reading: ReadOptions,
    shares: Counter[str],
    *,
    is_rewritten: bool,
) -> Iterator[Entry]:
    """Give each document its model, and count in `shares` how many each model gets."""
    empty = []
    for document in with_given_layers(documents, choice.card):
        try:
            entry = Entry.of(choice.name_for(document, insisted=bool(reading.language)), document)
            if is_rewritten:
                rewriting.checked_language(document)
        except CorefkitError as error:
            if not reading.skip_invalid:
                raise CorefkitError(f"{error} Or pass --skip-invalid to leave it out.") from None
            warn(f"{str(error).splitlines()[0]} It is left out.")
            continue
        shares[entry.model] += 1
        empty += [document.name] * (not document.tokens)
        yield entry
    if not shares:
        raise CorefkitError("no document is left.\nMend the faults named above.")
    if empty:
        warn(f"these documents have no text: {some(empty)}.")


def _with_resolved(document: Document, min_probability: float | None) -> Document:
    """Add the fields `resolved` and `edits`."""
    edits, fields = rewriting.edits(document, min_probability), dict(document.fields)
    ours = {"resolved": rewriting.edited(document, edits), "edits": edits}
    for name, free in zip(document.fields, named_apart(list(ours), fields), strict=True):
        if free != name:
            warn(f'the input has a field "{name}" of its own, which is written as "{free}".')
            fields[free] = fields[name]
    return with_fields(document, fields | ours, like=document)
