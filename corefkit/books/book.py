"""`corefkit.characters`: files or documents as one book, and who is in it."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from corefkit import corpora, formats
from corefkit._util import (
    StrPath,
    check_vacant,
    is_stream,
    note,
    note_output,
    track,
    write_text,
)
from corefkit.books import page, table
from corefkit.books.cast import Character, Quotation
from corefkit.books.chapters import TITLE, cut_into_chapters
from corefkit.books.file_order import in_reading_order
from corefkit.books.finding import find_cast
from corefkit.document import Document
from corefkit.errors import CorefkitError, counted, unknown
from corefkit.formats import Output, ReadOptions
from corefkit.languages import base_language, guess_language, language_of
from corefkit.models import ModelChoice, SavedModel, TrainedModel, in_scheme, ready
from corefkit.text.markup import without_html

BOOK_FORMATS = ("csv", "jsonl", "html", "quotations")
_SCHEME = "litbank"  # made for fiction; a model that has not learned it keeps its own


@dataclass(frozen=True, repr=False)
class Book:
    """What `corefkit.characters` returns."""

    characters: tuple[Character, ...]  # the most mentioned first
    chapters: tuple[Document, ...]  # whose entities are the characters
    predictions: tuple[Document, ...]  # the same chapters, with the entities that they came with
    quotations: tuple[Quotation, ...] = ()  # in the order of the text
    title: str = ""

    def __repr__(self) -> str:
        parts = counted(len(self.chapters), "chapter"), counted(len(self.characters), "character")
        return f"<Book: {', '.join(parts)}>"

    def write(self, path: StrPath, *, format: str | None = None, force: bool = False) -> None:
        """Write `csv`, `jsonl` or `html`, as the path's ending names, or `NAME.quotations.csv`.

        Beside `NAME.csv` go the predictions, in `NAME.entities.jsonl`, so that correcting the
        table needs no model. `-` is standard output. Replacing a file takes `force`.
        """
        Destination.checked(path, format, force=force).write(self)


class Destination(NamedTuple):
    """A place to write a book. Making one checks it, so that a mistake shows before long work."""

    path: Path | None  # None is standard output
    format: str

    @classmethod
    def checked(cls, path: StrPath, format: str | None, *, force: bool) -> "Destination":
        file = None if os.fspath(path) == "-" else Path(path)
        ending = Path(file.name.removesuffix(".gz")).suffix[1:] if file else "csv"
        if file and re.search(r"(?:^|\.)quotations\.csv(?:\.gz)?$", file.name, re.IGNORECASE):
            ending = "quotations"
        if format and format.lower() not in BOOK_FORMATS:
            raise unknown("format", format, BOOK_FORMATS)
        if (chosen := (format or ending).lower()) not in BOOK_FORMATS:
            raise CorefkitError(
                f"the format of {path} is not clear.\n"
                "End its name in .csv, .jsonl or .html, or name one of those with --to."
            )
        destination = cls(file, chosen)
        note_output(file)
        if file:
            check_vacant(file, force=force)
        if companion := destination.companion:
            note_output(companion)
            check_vacant(companion, force=force)
        return destination

    @property
    def companion(self) -> Path | None:
        """The file of predictions that is written beside a cast's table."""
        is_table = self.path and self.format == "csv" and not is_stream(self.path)
        return _predictions_beside(self.path) if self.path and is_table else None

    def write(self, book: Book) -> None:
        if self.format == "jsonl":
            Output.checked(self.path or "-", "jsonl", force=True).write(book.chapters)
            return
        if self.format == "html":
            pieces = page.write(book.title, book.characters, book.chapters, book.quotations)
        elif self.format == "csv":
            pieces = table.write(book.characters, book.chapters, book.quotations)
        else:
            pieces = table.write_quotations(book.quotations, book.chapters)
        if self.companion:
            Output.checked(self.companion, "jsonl", force=True).write(book.predictions)
        if self.format != "html" and self.path and not is_stream(self.path):
            pieces = chain("\ufeff", pieces)  # without which Excel does not read it as UTF-8
        write_text(self.path, pieces)


def _predictions_beside(table: Path) -> Path:
    return table.with_name(f"{table.stem}.entities.jsonl")


def characters(
    inputs: Iterable[Document | StrPath] | Document | StrPath,
    *,
    model: TrainedModel | ModelChoice | StrPath | None = None,
    aliases: StrPath | None = None,
    all_entities: bool = False,
    options: Mapping[str, object] | None = None,
    device: str = "auto",
    format: str | None = None,
    language: str | None = None,
    reader: Mapping[str, str] | None = None,
    annotator: str | None = None,
    skip_invalid: bool = False,
) -> Book:
    """The characters of a book, which is given as files, folders or documents.

    Numbered files are read in the order of their numbers, and a text is cut at its chapters'
    headings. Entities that the input has are used as they are, unless a `model` is named.
    `aliases` is a table that `Book.write` wrote, with your corrections. With `all_entities`,
    places, groups and things are listed too.
    """
    rows = None if aliases is None else table.read(Path(aliases))
    reading = ReadOptions(format, language, reader or {}, skip_invalid, annotator)
    if isinstance(model, str | os.PathLike):
        model = SavedModel.find(model, options or {}, None, annotator).load(device)
    if isinstance(model, TrainedModel):
        reading = reading._replace(
            fallback_language=model.language if len(model.languages) == 1 else None,
            annotator=annotator or model.annotator,
        )
    listed = [inputs] if isinstance(inputs, Document | str | os.PathLike) else list(inputs)
    documents = _read(listed, reading)
    code = _language(documents)
    chapters = cut_into_chapters(documents, language_of(code).people)
    if not any(each.tokens for each in chapters):
        raise CorefkitError("the book has no text.\nCheck the paths.")
    title = str(documents[0].fields.get("title") or _name(listed))
    title = next((str(each.fields[TITLE]) for each in chapters if each.fields.get(TITLE)), title)
    if not model and not options and aliases is not None:
        chapters = _with_kept_predictions(chapters, _predictions_beside(Path(aliases)))
    waiting = [each for each in chapters if model or options or _is_unread(each)]
    if len(waiting) < len(chapters):
        note(
            f"Using the entities that {counted(len(chapters) - len(waiting), 'chapter')} came with."
        )
    if waiting:
        if not isinstance(model, TrainedModel):
            name = ready.for_language(code)
            model = (model or ModelChoice([name], options, None, annotator, device)).loaded(name)
        answers = in_scheme(model, _SCHEME).stream(waiting, language=language)
        read = track(answers, "Predicting", len(waiting))
        predicted = dict(zip(map(id, waiting), read, strict=True))
        chapters = [predicted.get(id(each), each) for each in chapters]
    chapters[0] = replace(chapters[0], fields={**chapters[0].fields, TITLE: title})
    found, marked, quotations = find_cast(chapters, code, rows, everything=all_entities)
    return Book(found, marked, tuple(chapters), quotations, title)


def _language(documents: Sequence[Document]) -> str:
    """Return the code of the language that most of the text is in."""
    stated = Counter[str]()
    for each in documents:
        if each.language:
            stated[base_language(each.language)] += len(each.tokens)
    words = islice(chain.from_iterable(each.tokens for each in documents), 10_000)
    return stated.most_common(1)[0][0] if stated else guess_language(words)


def _name(inputs: Sequence[Document | StrPath]) -> str:
    """Name a book after its one file or folder, or the folder of its first."""
    if isinstance(first := inputs[0], Document):
        return first.name
    path = Path(first).resolve()
    return (path.stem if len(inputs) == 1 else path.parent.name).replace("_", " ")


def _is_unread(chapter: Document) -> bool:
    """Tell whether it needs a model. One that a model found nothing in still has a scheme."""
    return bool(chapter.tokens) and not (chapter.entities or chapter.scheme)


def _with_kept_predictions(chapters: list[Document], path: Path) -> list[Document]:
    """Give each unread chapter the predictions kept in `path`, unless its text has changed."""
    if not any(map(_is_unread, chapters)):
        return chapters
    if not path.is_file():
        note(f"There is no {path}, so the model reads the book again.")
        return chapters
    kept = {(each.tokens, each.text): each for each in formats.read(path, ReadOptions())}
    return [
        replace(kept.get((each.tokens, each.text), each), name=each.name)
        if _is_unread(each)
        else each
        for each in chapters
    ]


def _read(listed: list[Document | StrPath], reading: ReadOptions) -> list[Document]:
    if all(isinstance(each, str | os.PathLike) for each in listed):
        listed = in_reading_order(listed, list(map(str, listed)))
    documents: list[Document] = []
    for each in listed:
        if isinstance(each, Document):
            documents.append(each)
        elif corpora.named(each):
            documents += corpora.read(each, reading)
        else:
            found = formats.find(Path(each), reading, "texts")
            found = in_reading_order(found, [str(file.relative) for file, _ in found])
            documents += (d for _, d in formats.read_files(found, reading, Path(each).name))
    return list(map(without_html, documents))
