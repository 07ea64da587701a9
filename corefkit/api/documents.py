"""Reading, writing and looking at documents."""

import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from corefkit import corpora as catalogue
from corefkit._util import StrPath, sparing_inputs, track
from corefkit.document import Document
from corefkit.formats import Output, ReadOptions
from corefkit.formats.io.write_documents import named_apart
from corefkit.formats.views import mention_table
from corefkit.formats.views.notebook import Drawing
from corefkit.text.annotator import check_annotator, parsed

if TYPE_CHECKING:
    import pandas as pd


# Documents, or anything that `read` takes.
Documents = Iterable[Document] | Document | StrPath


def read(
    source: StrPath,
    *,
    format: str | None = None,
    language: str | None = None,
    reader: Mapping[str, str] | None = None,
    annotator: str | None = None,
    skip_invalid: bool = False,
) -> list[Document]:
    """The documents of a file, a folder, a zip, `-` (standard input) or a corpus's `NAME[:SPLIT]`.

    The format is told from the content unless it is named. `reader` gives a project's own names
    for things, or the files' `encoding`. An `annotator` tokenises raw text, and parses every
    document. With `skip_invalid`, a broken document is left out with a warning.
    """
    return read_parsed(source, ReadOptions(format, language, reader or {}, skip_invalid, annotator))


def read_parsed(source: StrPath, reading: ReadOptions) -> list[Document]:
    if not (annotator := reading.annotator):
        return catalogue.read(source, reading)
    check_annotator(annotator)
    return [parsed(annotator, each) for each in track(catalogue.read(source, reading), "Parsing")]


def write(
    documents: Documents, path: StrPath, *, format: str | None = None, force: bool = False
) -> None:
    """Write the documents, whole or not at all, in the format that the path's ending names.

    A format of one document a file is written as a folder. `-` is standard output, in `jsonl`
    unless told otherwise. Replacing a file takes `force`.
    """
    if isinstance(documents, str | os.PathLike):
        with sparing_inputs():
            output = Output.checked(path, format, force=force, inputs=[documents])
            output.write(catalogue.read(documents, ReadOptions()))
    else:
        output = Output.checked(path, format, force=force)
        output.write([documents] if isinstance(documents, Document) else documents)


def mentions(documents: Documents) -> "pd.DataFrame":
    """A row for each mention, with the columns of the `csv` output and the documents' fields."""
    return mention_table.frame(named_apart(as_documents(documents, ReadOptions())))


def show(document: Document) -> object:
    """What a notebook draws as the text with its entities. Printed, it has them in brackets."""
    return Drawing(as_document(document))


def as_document(document: Document) -> Document:
    if not isinstance(document, Document):
        kind = type(document).__name__
        raise TypeError(f"expected one of the documents that read or predict gives, not {kind}")
    return document


def as_names(names: Iterable[StrPath] | StrPath | None) -> tuple[str, ...] | None:
    if names is None:
        return None
    listed = [names] if isinstance(names, str | os.PathLike) else names
    return tuple(os.fspath(name) for name in listed)


def as_documents(source: Documents, reading: ReadOptions) -> list[Document]:
    if isinstance(source, str | os.PathLike):
        return catalogue.read(source, reading)
    return [source] if isinstance(source, Document) else list(map(as_document, source))
