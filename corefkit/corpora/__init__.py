"""Named corpora: the catalogue, their splits, downloading them, and the sample."""

from corefkit.corpora.catalogue import CATALOGUE, own
from corefkit.corpora.corpus import Corpus
from corefkit.corpora.download import fetch
from corefkit.corpora.references import Splits, hold_out, named, read, read_splits
from corefkit.corpora.statistics import statistics
from corefkit.corpora.store import add, find, location, names

__all__ = [
    "CATALOGUE",
    "Corpus",
    "Splits",
    "add",
    "fetch",
    "find",
    "hold_out",
    "location",
    "named",
    "names",
    "own",
    "read",
    "read_splits",
    "statistics",
]
