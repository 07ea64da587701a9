"""Raw text: one document a file, tokenised by rule."""

from corefkit.formats.assembly import Located
from corefkit.formats.source import Source
from corefkit.text import tokenise


def read(source: Source) -> Located:
    yield 1, tokenise(source.text, source.text_language(), source.name)
