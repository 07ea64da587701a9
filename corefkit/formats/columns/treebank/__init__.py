"""CoNLL-U without coreference: what CorefUD and CoNLL-UA have in common.

Tokens are the rows with integer ids. Comments, multiword rows and MISC are carried, so that a
treebank comes back whole with new coreference in it.
"""

from corefkit.formats.columns.treebank.parser import NEWDOC, Lines, TreebankParser, blocks
from corefkit.formats.columns.treebank.rows import Row, escape, row_order, token_spans
from corefkit.formats.columns.treebank.writer import TreebankWriter
