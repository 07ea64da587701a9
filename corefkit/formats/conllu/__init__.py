"""CoNLL-U with CorefUD's `Entity` attribute."""

from corefkit.formats.conllu.reader import read, recognise
from corefkit.formats.conllu.writer import write

__all__ = ["read", "recognise", "write"]
