"""Raw text: one document a file."""

from corefkit.formats.assembly import Located
from corefkit.formats.source import Source


def read(source: Source) -> Located:
    yield 1, source.raw_text(source.text)
