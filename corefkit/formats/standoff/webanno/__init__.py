"""WebAnno TSV 3, which INCEpTION imports and exports: a row a token, with offsets in UTF-16."""

from corefkit.formats.standoff.webanno.reader import READER_KEYS, read, recognise
from corefkit.formats.standoff.webanno.writer import write
