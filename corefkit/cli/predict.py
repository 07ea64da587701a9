import sys
from collections.abc import Iterable

import click

from corefkit import api, corpora
from corefkit.cli import flags, terminal
from corefkit.cli.explanations import explanations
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
@click.option(
    "--explain", is_flag=True,
    help="Give each link's antecedent, score and weightiest features: listed on a terminal, and "
    'otherwise in jsonl under the key "corefkit".',
)  # fmt: skip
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
    explain: bool,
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
    loaded = api.load(
        model, given=given, annotator=reading.annotator, options=options, device=device
    )
    reading = reading._replace(
        fallback_language=loaded.language, annotator=reading.annotator or loaded.annotator
    )
    documents = [document for each in inputs for document in corpora.read(each, reading)]
    if (missing := missing_layers(documents, Given.parse(loaded.given))).layers:
        raise CorefkitError(
            f"this model takes {missing} from its input, which has none.\n"
            "Give it annotated documents, or train a model from text."
        )
    predictions: Iterable[Document] = loaded.stream(documents, explain=explain)
    if out != "-" or not sys.stdout.isatty():  # a bar would be drawn over the output
        output.write(track(predictions, "Predicting", len(documents)))
    elif explain and not to:
        for document in predictions:
            terminal.show(*explanations(document))
    else:
        output.write(predictions)
