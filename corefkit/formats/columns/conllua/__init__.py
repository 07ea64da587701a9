"""CoNLL-UA, the Universal Anaphora format: CoNLL-U's ten columns, then IDENTITY and four more.

Only IDENTITY gives entities. A repeated `MarkableID` is one discontinuous mention, and an
`EntityID` that ends in `-Pseudo` is non-referring.
"""

from corefkit.formats.columns.conllua.reader import read, recognise
from corefkit.formats.columns.conllua.writer import write
