"""From the files that a user names to the output: read, predict, post-process, write."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from corefkit import corpora
from corefkit._util import StrPath
from corefkit._util.parallel.pool import Workers
from corefkit.bulk.prediction import Failure, predicted, spooled
from corefkit.document import Document
from corefkit.errors import CorefkitError, warn
from corefkit.formats import Output, ReadOptions
from corefkit.formats.raw.typed_fields import packed, unpacked, with_fields, with_plain_fields
from corefkit.given import Given
from corefkit.models import SavedModel, misfits, ready
from corefkit.postprocess import resolving


def run(
    inputs: Sequence[StrPath],
    output: Output,
    reading: ReadOptions,
    workers: Workers,
    *,
    model: StrPath | None,
    given: Given | None,
    options: Mapping[str, object],
    device: str,
    explain: bool,
    resolved: bool,
    min_probability: float | None,
    report: Callable[[Failure], None],
    show: Callable[[Document, int], None] | None = None,
) -> tuple[list[Failure], int]:
    """Returns the failures, each of which has been reported, and the number of documents.

    `show` takes the place of writing, and gets each document with that number.
    """
    if resolved and output.format.name not in ("jsonl", "parquet"):
        raise CorefkitError(
            "--resolved adds a field to jsonl or parquet.\nFor the text alone: --to resolved."
        )
    output = output if resolved else output.resolving_from(min_probability)
    least = resolving.MIN_PROBABILITY if min_probability is None else min_probability
    with_resolved = partial(_with_resolved, resolving.checked_probability(least))
    if explain and not show and output.format.name != "jsonl":
        warn(f"{output.format.name} has no place for --explain; jsonl has, and so has a terminal.")
        explain = False
    named = list(map(corpora.named, inputs))  # a missing path is reported before any other is read
    languages = [reading.language, *(each.corpus.reading.language for each in named if each)]
    model = model or ready.for_language(next(filter(None, languages), None))
    saved = SavedModel.find(model, options, given, reading.annotator)
    annotator = reading.annotator or saved.card.annotator
    reading = reading._replace(fallback_language=saved.card.only_language, annotator=annotator)
    documents = (document for each in inputs for document in corpora.stream(each, reading))
    # They travel as JSON, and only Parquet has a use for their fields' own types afterwards.
    as_json = packed if output.format.name == "parquet" else with_plain_fields
    failures: list[Failure] = []

    def failed(failure: Failure) -> None:
        failures.append(failure)
        report(failure)

    with spooled(map(as_json, misfits.checked(documents, saved.card))) as spool:
        output.check_ahead(len(spool))
        with predicted(spool, saved, device, explain, workers, output.lasting_path, failed) as done:
            if show:
                for document in done:
                    show(document, len(spool))
            elif len(failures) < len(spool):  # or nothing would replace an earlier output
                done = map(unpacked, done)
                output.write(map(with_resolved, done) if resolved else done)
    return failures, len(spool)


def _with_resolved(min_probability: float, document: Document) -> Document:
    edits, fields = resolving.edits(document, min_probability), dict(document.fields)
    ours = {"resolved": resolving.edited(document, edits), "edits": edits}
    for name in ours.keys() & fields:
        warn(f'the input has a field "{name}" of its own, which is written as "{name}_".')
        fields[f"{name}_"] = fields[name]
    return with_fields(document, fields | ours, like=document)
