"""Results as a pandas DataFrame, and as `results.csv`."""

from collections.abc import Sequence

import pandas as pd

from corefkit.experiments.results import COLUMNS, Row
from corefkit.formats.views.mention_table import inert


def frame(rows: Sequence[Row]) -> pd.DataFrame:
    return pd.DataFrame(list(rows), columns=list(COLUMNS))


def csv(rows: Sequence[Row]) -> str:
    return str(frame(rows).map(inert).to_csv(index=False, lineterminator="\n"))
