"""Results as a pandas DataFrame, and as `results.csv`."""

from collections.abc import Sequence

import pandas as pd

from corefkit.experiments.results import COLUMNS, Result


def frame(results: Sequence[Result]) -> pd.DataFrame:
    return pd.DataFrame([result.row for result in results], columns=list(COLUMNS))


def csv(results: Sequence[Result]) -> str:
    return str(frame(results).map(_inert).to_csv(index=False, lineterminator="\n"))


def _inert(value: object) -> object:
    """A spreadsheet would take a corpus called `=x` for a formula."""
    is_formula = isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{value}" if is_formula else value
