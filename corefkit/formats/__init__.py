"""Corpus files to documents and back. Readers are lenient, and writers canonical."""

from corefkit.formats.reading import read, read_with_paths
from corefkit.formats.registry import FORMATS, WRITTEN, Format, for_writing
from corefkit.formats.source import ReadOptions
from corefkit.formats.writing import render

__all__ = [
    "FORMATS",
    "WRITTEN",
    "Format",
    "ReadOptions",
    "for_writing",
    "read",
    "read_with_paths",
    "render",
]
