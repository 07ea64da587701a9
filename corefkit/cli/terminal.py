"""Progress bars, warnings, errors and tables. Users' text is shown as text, never as markup."""

import sys
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from typing import TYPE_CHECKING, TypeVar

import click

from corefkit._util import progress
from corefkit._util.files import printable as printable
from corefkit.errors import CorefkitWarning

if TYPE_CHECKING:
    from rich.progress import Progress

T = TypeVar("T")


class _Bars:
    """Progress bars, drawn only on a terminal and while there is something to track."""

    def __init__(self, *, hidden: bool = False) -> None:
        self._hidden = hidden
        self._display: Progress | None = None

    def track(self, items: Iterable[T], label: str, total: int | None) -> Iterator[T]:
        if self._hidden or not sys.stderr.isatty() or total in (0, 1):
            yield from items
            return
        display = self._display = self._display or _new_display()
        task = display.add_task(printable(label), total=total)
        display.start()
        try:
            for item in items:
                yield item
                display.advance(task)
        finally:
            display.remove_task(task)
            if not display.tasks:
                display.stop()

    def note(self, message: str) -> None:
        say(message)

    def close(self) -> None:
        if self._display:
            self._display.stop()


def _new_display() -> "Progress":
    from rich import progress as bars
    from rich.console import Console

    return bars.Progress(
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )


@contextmanager
def reporting() -> Iterator[None]:
    """Show the library's progress and warnings."""
    bars = _Bars()
    with warnings.catch_warnings(), progress.reporting_to(bars):
        warnings.simplefilter("default", CorefkitWarning)
        warnings.showwarning = lambda message, *_, **__: say(f"warning: {message}")
        try:
            yield
        finally:
            bars.close()


def bars_hidden(hidden: bool) -> AbstractContextManager[object]:
    return progress.reporting_to(_Bars(hidden=True)) if hidden else nullcontext()


def say(message: str) -> None:
    # Through sys.stderr, which a progress bar replaces so as to print above itself.
    with suppress(OSError):  # there is nowhere else to say so
        print(printable(message), file=sys.stderr, flush=True)


def error(message: str) -> None:
    say(f"error: {message}")


def show(*lines: str) -> None:
    click.echo(printable("\n".join(lines)))


def show_table(header: Sequence[str], rows: Sequence[Sequence[str]], text_columns: int = 1) -> None:
    """Print a table, with text to the left and figures to the right, and nothing cut short."""
    from rich.cells import cell_len  # rich.Table would wrap or cut a row, even in a pipe

    widths = [max(map(cell_len, column)) for column in zip(header, *rows, strict=True)]
    for row in (header, ["-" * width for width in widths], *rows):
        gaps = [" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)]
        cells = (
            c + g if n < text_columns else g + c
            for n, (c, g) in enumerate(zip(row, gaps, strict=True))
        )
        show("  ".join(cells).rstrip())
