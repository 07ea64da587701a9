"""Named corpora: the catalogue, their splits, downloading them, and the sample."""

from corefkit.corpora.catalogue import CATALOGUE
from corefkit.corpora.corpus import Corpus
from corefkit.corpora.download import fetch
from corefkit.corpora.references import check_present, is_present, is_public, named, read, stream
from corefkit.corpora.splitting import HELD_OUT_SHARE, Shelf, Splits, hold_out, trainable
from corefkit.corpora.statistics import statistics
from corefkit.corpora.store import add, find, location, names, sources
