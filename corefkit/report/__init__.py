"""Results as tables for people and for programs."""

from collections.abc import Sequence
from pathlib import Path

from corefkit.experiments.results import REPORT, TABLE, Result, with_earlier
from corefkit.files import write_text


def write_reports(results: Sequence[Result], out: Path) -> None:
    """Report on `results`, and on the folder's earlier runs so that none is lost."""
    from corefkit.report import dataframe, markdown

    everything = with_earlier(results, out)
    write_text(out / TABLE, [dataframe.csv(everything)])
    write_text(out / REPORT, markdown.report(everything))
