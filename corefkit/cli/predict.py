import sys
from collections.abc import Iterable

import click

from corefkit import api, corpora
from corefkit.cli import flags
from corefkit.document import Document
from corefkit.errors import CorefkitError
from corefkit.formats import Output, ReadOptions
from corefkit.given import Given, missing_layers
from corefkit.progress import track


@click.command()
@click.argument("inputs", nargs=-1, required=True, metavar="INPUT...")
@click.option(
    "--model", required=True, metavar="MODEL", help='A folder that "corefkit train" wrote.'
)
@click.option(
    "--given", metavar="LIST",
    help="Gold layers to take from the input: the model's own, or those and mentions.",
)  # fmt: skip
@flags.options
@flags.to
@flags.device
@click.option("--out", default="-", metavar="PATH", help="[default: jsonl on standard output]")
@flags.force
@flags.reading
def predict(
    inputs: tuple[str, ...],
    model: str,
    given: str | None,
    options: dict[str, str],
    to: str | None,
    device: str,
    out: str,
    force: bool,
    reading: ReadOptions,
) -> None:
    """Find the entities in raw text or corpus files.

    An INPUT is a file, a folder, a zip, - for standard input, or NAME[:SPLIT]. Any coreference that
    it has is hidden from the model, and replaced.
    """
    output = Output.checked(out, to, force=force)
    for reference in inputs:
        corpora.named(reference)  # a missing path is reported before the model takes time to load
    loaded = api.load(model, given=given, options=options, device=device)
    reading = reading._replace(fallback_language=loaded.language)
    documents = [document for each in inputs for document in corpora.read(each, reading)]
    if (missing := missing_layers(documents, Given.parse(loaded.given))).layers:
        raise CorefkitError(
            f"this model takes {missing} from its input, which has none.\n"
            "Give it annotated documents, or train a model from text."
        )
    predictions: Iterable[Document] = loaded.stream(documents)
    if out != "-" or not sys.stdout.isatty():  # a bar would be drawn over the output
        predictions = track(predictions, "Predicting", len(documents))
    output.write(predictions)
