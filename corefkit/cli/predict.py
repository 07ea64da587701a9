import sys

import click

from corefkit._util.parallel.pool import Workers
from corefkit.bulk import job
from corefkit.cli import colours, flags, terminal
from corefkit.cli.explanations import explanations
from corefkit.document import Document
from corefkit.errors import counted
from corefkit.formats import Output, ReadOptions
from corefkit.models import ready
from corefkit.rewriting import CHUNK_SIZE


@click.command()
@click.argument("inputs", nargs=-1, required=True, metavar="INPUT...")
@click.option(
    "--model", metavar="MODEL",
    help=f'{", ".join(ready.MODELS)}, a folder that "corefkit train" wrote, or a back-end that '
    "needs no training.  "
    "[default: the ready one for each document's language]",
)  # fmt: skip
@click.option(
    "--given", metavar="LIST",
    help="Gold layers to take from the input: the model's own, or those and mentions.",
)  # fmt: skip
@flags.options
@flags.to
@click.option(
    "--resolved", is_flag=True,
    help='Add the fields "resolved" and "edits" to jsonl or parquet: the text with names for '
    "pronouns, and where each was put.",
)  # fmt: skip
@flags.min_probability
@click.option(
    "--chunk-size", type=click.IntRange(1), metavar="N",
    help=f"With --to chunks, the most characters in one.  [default: {CHUNK_SIZE}]",
)  # fmt: skip
@click.option(
    "--explain", is_flag=True,
    help="Give each link's antecedent and score, with a pair model's weightiest features or the "
    'ranker\'s probability and attention: on a terminal, or in jsonl under the key "corefkit".',
)  # fmt: skip
@flags.device
@flags.workers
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
    min_probability: float | None,
    chunk_size: int | None,
    explain: bool,
    device: str,
    workers: Workers,
    out: str,
    force: bool,
    reading: ReadOptions,
) -> int:
    """Find the entities in raw text or corpus files.

    An INPUT is a file, a folder, a zip, - for standard input, or NAME[:SPLIT]. It holds a document
    (text, Markdown, HTML, PDF, Word, EPUB and the like), mail, a transcript or subtitles; records
    with a "text" field in JSON Lines, a table or Parquet; or a corpus, whose own coreference is
    hidden from the model and replaced. If a run with --out is interrupted, repeat the command to
    go on.
    """
    output = Output.checked(out, to, force=force, inputs=inputs)
    on_screen = output.path is None and sys.stdout.isatty()

    def show(document: Document, count: int) -> None:
        if explain:
            terminal.show(*explanations(document))
        else:
            colours.show(document, titled=count > 1)

    with terminal.bars_hidden(on_screen):  # they would be drawn over the output
        failures, count = job.run(
            inputs, output, reading, workers, model=model, options=options, device=device,
            given=given, explain=explain, resolved=resolved, min_probability=min_probability,
            chunk_size=chunk_size, report=lambda failure: terminal.error(str(failure)),
            show=show if on_screen and not to and not resolved else None,
        )  # fmt: skip
    if failures:
        retry = "\nRepeat the command with --force to try only those." * bool(output.lasting_path)
        terminal.error(f"{len(failures):,} of {counted(count, 'document')} failed.{retry}")
    return 1 if failures else 0
