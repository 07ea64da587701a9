import sys
from collections.abc import Iterator
from dataclasses import replace

import click

from corefkit import bulk, corpora
from corefkit._util.parallel import Cluster
from corefkit.cli import colours, flags, terminal
from corefkit.cli.explanations import explanations
from corefkit.document import Document
from corefkit.errors import CorefkitError, counted, some, warn
from corefkit.formats import Output, ReadOptions
from corefkit.given import Given, missing_layers
from corefkit.models import ready
from corefkit.models.card import Card, packed_model, read_card
from corefkit.models.trained import adjusted, warning_of_languages
from corefkit.postprocess.resolving import resolve


@click.command()
@click.argument("inputs", nargs=-1, required=True, metavar="INPUT...")
@click.option(
    "--model", metavar="MODEL",
    help=f'{", ".join(ready.MODELS)}, or a folder that "corefkit train" wrote.  '
    "[default: the one for --language, or else en]",
)  # fmt: skip
@click.option(
    "--given", metavar="LIST",
    help="Gold layers to take from the input: the model's own, or those and mentions.",
)  # fmt: skip
@flags.options
@flags.to
@click.option(
    "--resolved", is_flag=True,
    help='Add the field "resolved" to jsonl: the text with names in place of pronouns.',
)  # fmt: skip
@click.option(
    "--explain", is_flag=True,
    help="Give each link's antecedent and score, with a pair model's weightiest features or the "
    'ranker\'s probability and attention: on a terminal, or in jsonl under the key "corefkit".',
)  # fmt: skip
@flags.device
@flags.cluster
@click.option(
    "--out",
    default="-",
    metavar="PATH",
    help="[default: in colour on a terminal, and otherwise jsonl on standard output]",
)
@flags.force
@flags.reading
def predict(
    inputs: tuple[str, ...],
    model: str | None,
    given: str | None,
    options: dict[str, str],
    to: str | None,
    resolved: bool,
    explain: bool,
    device: str,
    cluster: Cluster,
    out: str,
    force: bool,
    reading: ReadOptions,
) -> int:
    """Find the entities in raw text or corpus files.

    An INPUT is a file, a folder, a zip, - for standard input, or NAME[:SPLIT]. It holds plain
    text, JSON Lines or CSV with a "text" field, or a corpus, whose own coreference is hidden from
    the model and replaced. If a run with --out is interrupted, repeat the command to go on.
    """
    output = Output.checked(out, to, force=force)
    if resolved and output.format.name != "jsonl":
        raise click.UsageError(
            "--resolved adds a field to jsonl. For the text alone: --to resolved."
        )
    named = list(map(corpora.named, inputs))  # a missing path is reported before any other is read
    languages = [reading.language, *(each.corpus.reading.language for each in named if each)]
    folder = ready.folder(model or ready.for_language(next(filter(None, languages), None)))
    layers = None if given is None else Given.parse(given)
    card = adjusted(read_card(folder), options, layers, reading.annotator)
    predictor = bulk.Predictor(folder, packed_model(folder, card), card, device, explain)
    on_screen = output.path is None and sys.stdout.isatty()
    failures = 0

    def report(failure: bulk.Failure) -> None:
        nonlocal failures
        failures += 1
        terminal.error(f'the document "{failure.document}" failed: {failure.reason}')

    with bulk.spooled(_documents(inputs, reading, card)) as spool:
        output.check_count(len(spool))
        with (
            terminal.bars_hidden(on_screen),  # they would be drawn over the output
            bulk.predicted(spool, predictor, cluster, output.lasting_path, report) as predictions,
        ):
            if on_screen and not to and not resolved:
                for document in predictions:
                    if explain:
                        terminal.show(*explanations(document))
                    else:
                        colours.show(document, titled=len(spool) > 1)
            elif failures < len(spool):  # or nothing would replace an earlier output
                output.write(map(_with_resolved, predictions) if resolved else predictions)
    if failures:
        retry = "\nRepeat the command with --force to try only those." * bool(output.lasting_path)
        terminal.error(f"{failures:,} of {counted(len(spool), 'document')} failed.{retry}")
    return 1 if failures else 0


def _with_resolved(document: Document) -> Document:
    fields = dict(document.fields)
    if "resolved" in fields:
        warn('the input has a field "resolved" of its own, which is written as "resolved_".')
        fields["resolved_"] = fields["resolved"]
    return replace(document, fields=fields | {"resolved": resolve(document)})


def _documents(inputs: tuple[str, ...], reading: ReadOptions, card: Card) -> Iterator[Document]:
    reading = reading._replace(
        fallback_language=card.language, annotator=reading.annotator or card.annotator
    )
    missing, unmarked, empty = Given.parse(card.given), [], []
    documents = (document for each in inputs for document in corpora.stream(each, reading))
    for document in warning_of_languages(documents, card.language):
        missing = missing_layers([document], missing)
        if not document.tokens:
            empty.append(document.name)
        elif "mentions" in card.given and not document.markables:
            unmarked.append(document.name)
        yield document
    if missing.layers:
        raise CorefkitError(
            f"this model takes {missing} from its input, which has none.\n"
            "Give it annotated documents, or train a model from text."
        )
    if empty:
        warn(f"these documents have no text: {some(empty)}.")
    if unmarked:
        warn(f"this model takes mentions from its input, and these have none: {some(unmarked)}.")
