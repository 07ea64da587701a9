"""CoNLL-U with CorefUD's `Entity` attribute.

Tokens are the rows with integer ids. Comments, multiword rows and the rest of MISC are carried, so
that a treebank comes back whole with new coreference in it.
"""

from corefkit.formats.conllu.reader import read, recognise
from corefkit.formats.conllu.writer import write

__all__ = ["read", "recognise", "write"]
