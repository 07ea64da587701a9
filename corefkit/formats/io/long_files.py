"""A long file of many documents as a series of short ones, cut where a document begins."""

import re
from collections.abc import Iterator
from typing import Any

from corefkit._util import note_input
from corefkit.errors import FormatError
from corefkit.formats import registry
from corefkit.formats.io import input_files
from corefkit.formats.io.decoding import decode, decode_head, encoding_of
from corefkit.formats.io.input_files import File
from corefkit.formats.io.source_text import Faults, ReadOptions, Source
from corefkit.formats.registry import HEAD_SIZE, Format

PIECE_BYTES = 2**20


def opening(file: File, format: Format | None) -> re.Pattern[bytes] | None:
    """The pattern that ends where a document begins. None if the file must be read whole."""
    head = file.head(HEAD_SIZE)
    text = decode_head(head)
    format = format or registry.guess(file.path, text)
    if not format or not format.between or b"\0" in head or text.lstrip().startswith("["):
        return None  # in UTF-16 a line's end is not a byte, and an array is one value
    return re.compile(format.between)


def sources(
    file: File, between: re.Pattern[bytes], name: str, options: ReadOptions, faults: Faults
) -> Iterator[Source]:
    note_input(file.path)
    lines = 0
    memory: dict[str, Any] = {}
    named = options.reader.get("encoding")
    for data, is_last in _cut(file, between):
        try:
            if (encoding := encoding_of(data, file.path, named)) != "UTF-8":
                named = encoding  # one guess holds for the rest of the file
            text = decode(data, file.path, named)
        except FormatError as error:
            line = error.line and error.line + lines
            raise FormatError(error.path, line, error.cause, error.fix) from None
        yield Source(file, text, name, options, faults, lines, bool(lines) or not is_last, memory)
        lines += data.count(b"\n")


def _cut(file: File, between: re.Pattern[bytes]) -> Iterator[tuple[bytes, bool]]:
    held = bytearray()
    for chunk in file.chunks(PIECE_BYTES):
        if (searched := len(held)) > input_files.MAX_FILE_BYTES:
            raise input_files.too_large(file.path, input_files.MAX_FILE_BYTES)
        held += chunk
        if searched and (found := between.search(held, searched)):
            cut = found.end()
            yield bytes(held[:cut]), False
            held = held[cut:]
    yield bytes(held), True
