"""Documents from a file, a folder, a zip or standard input."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from corefkit.document import Document
from corefkit.errors import CorefkitError, FormatError, counted, place, some, warn
from corefkit.formats import registry, storage
from corefkit.formats.registry import FORMATS, HEAD_SIZE, Format
from corefkit.formats.source import ReadOptions, Source, decode, decode_head
from corefkit.formats.storage import File
from corefkit.progress import track
from corefkit.text import language_code

# Files that describe a corpus, and are passed over without a word.
_NOTES = re.compile(r"readme|licen[cs]e|copying|changelog|manifest", re.IGNORECASE)


def read(path: Path, options: ReadOptions) -> list[Document]:
    """Every document at `path`. `-` is standard input."""
    return [document for _, document in read_with_paths(path, options)]


def read_with_paths(path: Path, options: ReadOptions) -> list[tuple[str, Document]]:
    """Every document at `path`, each after the path of its file."""
    chosen = registry.by_name(options.format) if options.format else None
    if options.language:
        options = options._replace(language=language_code(options.language))
    if (files := storage.listing(path)) is not None:
        return _documents(_sources(path, _select(path, files, chosen), options))
    file = storage.single(path)
    source = Source(file.path, decode(file.read(), file.path), file.stem, options)
    return _documents([(source, chosen or registry.detect(source))])


def _select(folder: Path, files: list[File], chosen: Format | None) -> list[tuple[File, Format]]:
    """A folder's corpus files. Beside annotated ones, plain text is not part of the corpus."""
    guesses = {file: _guess(file) for file in files}
    notes = {f for f in files if _NOTES.match(f.stem) and guesses[f] in (None, FORMATS["text"])}
    files = [file for file in files if file not in notes]
    if chosen:
        kept = [file for file in files if guesses[file] is chosen] or files
    else:
        known = [file for file in files if guesses[file]]
        kept = [file for file in known if guesses[file] is not FORMATS["text"]] or known
    if not kept:
        fix = f"Check the path, or name the format with --from: {', '.join(FORMATS)}."
        raise FormatError(str(folder), None, "there is no file here in a known format.", fix)
    if left := sorted(str(file.relative) for file in set(files).difference(kept)):
        warn(f"{folder}: {counted(len(left), 'other file')} left out: {some(left)}.")
    return [(file, format) for file in kept if (format := chosen or guesses[file])]


def _guess(file: File) -> Format | None:
    head, named = decode_head(file.head(HEAD_SIZE)), registry.by_ending(file.path)
    found = registry.by_content(head)
    if found is FORMATS["jsonl"] and not re.search(r'"(sentences|text|doc_key)"\s*:', head):
        return named  # a list of splits, say
    return found or named


def _sources(
    folder: Path, files: list[tuple[File, Format]], options: ReadOptions
) -> Iterator[tuple[Source, Format]]:
    stems = Counter(file.stem for file, _ in files)
    for file, format in track(files, f"Reading {folder.name}"):
        name = file.stem if stems[file.stem] == 1 else file.relative.as_posix()
        yield Source(file.path, decode(file.read(), file.path), name, options), format


def _documents(sources: Iterable[tuple[Source, Format]]) -> list[tuple[str, Document]]:
    documents: list[tuple[str, Document]] = []
    seen: dict[str, str] = {}
    for source, format in sources:
        for line, document in _read_source(source, format):
            if document.name in seen:
                raise source.error(
                    line,
                    f'a document named "{document.name}" is already at {seen[document.name]}.',
                    "Give each document a name of its own, or remove the copy.",
                )
            seen[document.name] = place(source.path, line)
            if source.options.language:
                document = replace(document, language=source.options.language)
            documents.append((source.path, document))
    return documents


def _read_source(source: Source, format: Format) -> list[tuple[int, Document]]:
    if format is not FORMATS["text"] and not source.text.strip():
        raise source.error(None, "the file is empty.", "Check the path, or export it again.")
    try:
        documents = list(format.read(source))
    except FormatError:
        raise
    except CorefkitError as error:  # the document model refused what the reader found
        cause, _, fix = str(error).partition("\n")
        raise source.error(None, cause, fix or f"Check that the file is {format.name}.") from None
    if not documents:
        raise source.error(None, "the file holds no document.", f"Check that it is {format.name}.")
    return documents
