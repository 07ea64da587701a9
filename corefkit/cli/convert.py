import click

from corefkit import api
from corefkit._util import track
from corefkit.cli import flags
from corefkit.formats import Output, ReadOptions


@click.command()
@click.argument("source", metavar="INPUT")
@click.argument("output")
@flags.to
@flags.min_probability
@flags.force
@flags.reading
def convert(
    source: str,
    output: str,
    to: str | None,
    min_probability: float | None,
    force: bool,
    reading: ReadOptions,
) -> None:
    """Write documents in another format.

    INPUT is a file, a folder, a zip, - for standard input, or NAME[:SPLIT]. OUTPUT is a file, -
    for standard output, or a folder for a format of one document a file, such as brat.
    """
    target = Output.checked(output, to, force=force, inputs=[source])
    target = target.resolving_from(min_probability)
    documents = api.read_parsed(source, reading)
    target.write(track(documents, "Writing") if target.path else documents)
