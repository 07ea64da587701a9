import shlex
import sys
from pathlib import Path

import click

from corefkit.books import book as books
from corefkit.books.book import BOOK_FORMATS, Book, Destination
from corefkit.cli import flags, terminal
from corefkit.errors import CorefkitError, counted, some
from corefkit.formats import ReadOptions
from corefkit.models import ready

_SHOWN = 20  # characters on a terminal
_MOST_BARS = 20
_BARS = "▁▂▃▄▅▆▇█"


@click.command()
@click.argument("inputs", nargs=-1, required=True, metavar="INPUT...")
@click.option(
    "--model", metavar="MODEL",
    help=f'{", ".join(ready.MODELS)}, or a folder that "corefkit train" wrote.  [default: none if '
    "the input has entities, and otherwise the one for its language]",
)  # fmt: skip
@click.option(
    "--aliases", metavar="CSV",
    help="A table that --out wrote, with your corrections. The model does not run again.",
)  # fmt: skip
@click.option("--all", "all_entities", is_flag=True, help="List places, groups and things too.")
@click.option(
    "--out", multiple=True, metavar="PATH",
    help="A .csv, .quotations.csv, .jsonl or .html file. Repeat for several.  "
    "[default: a table on a terminal, and otherwise csv on standard output]",
)  # fmt: skip
@click.option(
    "--to", metavar="FORMAT",
    help=f"The output's format, if its name does not say: {', '.join(BOOK_FORMATS)}.",
)  # fmt: skip
@flags.options
@flags.device
@flags.force
@flags.reading
def characters(
    inputs: tuple[str, ...],
    model: str | None,
    aliases: str | None,
    all_entities: bool,
    out: tuple[str, ...],
    to: str | None,
    options: dict[str, str],
    device: str,
    force: bool,
    reading: ReadOptions,
) -> None:
    """List a book's characters: their names, aliases, mentions by chapter, and what they say.

    The INPUTs are one book: a text with chapter headings, a file for each chapter, a folder of
    those, or what "corefkit predict" wrote. To correct the result, write it with --out cast.csv,
    edit the names and aliases there, and run again with --aliases cast.csv.
    """
    destinations = [Destination.checked(path, to, force=force) for path in out or ["-"]]
    kept = {each.companion.resolve() for each in destinations if each.companion}
    if taken := next((each for each in out if Path(each).resolve() in kept), None):
        raise CorefkitError(f"{taken} is where the predictions are kept.\nChoose another --out.")
    book = books.characters(
        inputs, model=model, aliases=aliases, all_entities=all_entities, options=options,
        device=device, format=reading.format, language=reading.language, reader=reading.reader,
        annotator=reading.annotator, skip_invalid=reading.skip_invalid,
    )  # fmt: skip
    if not out and not to and sys.stdout.isatty():
        _show(book)
        return
    for destination in destinations:
        destination.write(book)
        if destination.companion and not aliases:
            _say_how_to_correct(destination.path, destination.companion, all_entities)


def _show(book: Book) -> None:
    shown = book.characters[:_SHOWN]
    step = -(-len(book.chapters) // _MOST_BARS)  # chapters to a bar
    bars = [
        [sum(each.by_chapter[n : n + step]) for n in range(0, len(book.chapters), step)]
        for each in shown
    ]
    most = max(map(max, bars), default=1)
    rows = [
        [
            terminal.printable(each.name),
            terminal.printable(some((alias for alias in each.aliases if alias != each.name), 2)),
            "/".join(list(each.pronouns)[:3]),
            "".join(_BARS[(n * len(_BARS) - 1) // most] if n else "·" for n in counts),
            f"{each.mentions:,}",
        ]
        for each, counts in zip(shown, bars, strict=True)
    ]
    where = "By chapter" if step == 1 else f"By {step} chapters"
    terminal.show_table(["Name", "Aliases", "Pronouns", where, "Mentions"], rows, 4)
    if rest := len(book.characters) - len(shown):
        terminal.show(f"and {counted(rest, 'other')}: --out cast.csv has them all.")


def _say_how_to_correct(table: Path | None, predictions: Path, all_entities: bool) -> None:
    again = ["corefkit", "characters", str(predictions), "--aliases", str(table)]
    again += ["--all"] * all_entities
    terminal.say(
        f"The predictions are kept in {predictions}. Correct the names and aliases in {table}, "
        f"and this applies them without the model:\n  {shlex.join(again)} --out book.html"
    )
