from pathlib import Path

import click

from corefkit import api
from corefkit.cli import flags, terminal
from corefkit.experiments.results import REPORT, TABLE
from corefkit.formats import ReadOptions
from corefkit.report.tables import tables


@click.command(cls=flags.ListingOptions)
@click.option(
    "--corpus", "corpora", multiple=True, default=[api.DEFAULT_CORPUS], show_default=True,
    metavar="CORPUS", help="A corpus's name, or a file, folder or zip. Repeat for several.",
)  # fmt: skip
@click.option(
    "--backend", "backends", multiple=True, default=api.DEFAULT_BACKENDS, show_default=True,
    metavar="NAME", help="Repeat for several.",
)  # fmt: skip
@click.option(
    "--seeds", type=click.IntRange(1), default=1, show_default=True, metavar="N",
    help="Train each back-end this many times.",
)  # fmt: skip
@flags.given
@flags.options
@flags.device
@click.option(
    "--out", type=click.Path(path_type=Path), default="reports", show_default=True, metavar="DIR",
    help="Runs that it already holds are kept, and not repeated.",
)  # fmt: skip
@click.option("--force", is_flag=True, help="Repeat stored runs, and overwrite others' reports.")
@flags.reading
def bench(
    corpora: tuple[str, ...],
    backends: tuple[str, ...],
    seeds: int,
    given: str,
    options: dict[str, str],
    device: str,
    out: Path,
    force: bool,
    reading: ReadOptions,
) -> int:
    """Train back-ends and compare them on test data.

    A named corpus is used with its own splits. Any other is split by document.
    """
    results = api.run_bench(
        corpora,
        backends,
        given=given,
        options=options,
        seeds=seeds,
        device=device,
        reading=reading,
        out=out,
        force=force,
    )
    for table in tables(results, brief=True):
        terminal.show("", table.title, "")
        terminal.show_table(table.header, table.rows)
        terminal.show("", *table.notes)
    failed = [result.row for result in results if result.row["status"] != "ok"]
    for row in failed:
        terminal.error(f"{row['backend']} on {row['corpus']}: {row['reason']}")
    terminal.say(f"\nOpen {out / REPORT}. Every figure is in {out / TABLE}.")
    return 1 if failed else 0
