import click

from corefkit import api
from corefkit._util import track
from corefkit.cli import flags
from corefkit.formats import Output, ReadOptions


@click.command()
@click.argument("source", metavar="INPUT")
@click.argument("output")
@flags.to
@flags.force
@flags.reading
def convert(source: str, output: str, to: str | None, force: bool, reading: ReadOptions) -> None:
    """Write documents in another format.

    INPUT is a file, a folder, a zip, - for standard input, or NAME[:SPLIT]. OUTPUT is a file, -
    for standard output, or a folder for a format of one document a file, such as brat.
    """
    target = Output.checked(output, to, force=force, inputs=[source])
    documents = api.read_parsed(source, reading)
    target.write(track(documents, "Writing") if target.path else documents)
