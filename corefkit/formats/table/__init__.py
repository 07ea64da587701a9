"""`csv`: read as raw text from a column, and written as a row for each mention."""

from corefkit.formats.table.reader import READER_KEYS, has_text_column, read, recognise
from corefkit.formats.table.writer import inert, write

__all__ = ["READER_KEYS", "has_text_column", "inert", "read", "recognise", "write"]
