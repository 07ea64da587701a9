"""Corpus files to documents and back. Readers are lenient, and writers canonical."""

from corefkit.formats.reading import Found, find, guess, read, read_files, stream
from corefkit.formats.registry import FORMATS, READER_KEYS, WRITTEN
from corefkit.formats.source import ReadOptions
from corefkit.formats.storage import File, listing
from corefkit.formats.writing import Output

__all__ = [
    "FORMATS",
    "READER_KEYS",
    "WRITTEN",
    "File",
    "Found",
    "Output",
    "ReadOptions",
    "find",
    "guess",
    "listing",
    "read",
    "read_files",
    "stream",
]
