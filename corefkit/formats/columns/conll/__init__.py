"""CoNLL-2012 and its relatives: a token a row, with coreference in the last column."""

from corefkit.formats.columns.conll.reader import read, recognise
from corefkit.formats.columns.conll.writer import write
