"""CoNLL-U with CorefUD's `Entity` attribute."""

from corefkit.formats.columns.conllu.reader import read, recognise
from corefkit.formats.columns.conllu.writer import write
