import click

from corefkit import api, corpora
from corefkit.cli import flags
from corefkit.formats import ReadOptions
from corefkit.progress import track


@click.command()
@click.argument("source", metavar="INPUT")
@click.argument("output")
@flags.to
@flags.force
@flags.reading
def convert(source: str, output: str, to: str | None, force: bool, reading: ReadOptions) -> None:
    """Write documents in another format.

    INPUT is a file, a folder, a zip, - for standard input, or NAME[:SPLIT]. OUTPUT is a file, or -
    for standard output.
    """
    api.check_output(output, to, force=force)
    documents = corpora.read(source, reading)
    api.write(
        documents if output == "-" else track(documents, "Writing"), output, format=to, force=force
    )
