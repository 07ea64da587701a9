"""Results as a pandas DataFrame, and as `results.csv`."""

from collections.abc import Sequence

import pandas as pd

from corefkit.experiments.results import COLUMNS, Row


def frame(rows: Sequence[Row]) -> pd.DataFrame:
    return pd.DataFrame(list(rows), columns=list(COLUMNS))


def csv(rows: Sequence[Row]) -> str:
    return str(frame(rows).map(_inert).to_csv(index=False, lineterminator="\n"))


def _inert(value: object) -> object:
    """A spreadsheet would take a corpus called `=x` for a formula."""
    is_formula = isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{value}" if is_formula else value
