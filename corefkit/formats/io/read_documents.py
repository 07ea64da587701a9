"""Documents from a file, a folder, a zip or standard input."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import filterfalse
from pathlib import Path
from typing import Literal
from urllib.parse import unquote

from corefkit._util import note_input, track
from corefkit.document import Document
from corefkit.errors import CorefkitError, FormatError, counted, some, unknown, warn
from corefkit.formats import registry
from corefkit.formats.io import input_files, long_files
from corefkit.formats.io.decoding import check_encoding, decode_head
from corefkit.formats.io.input_files import File
from corefkit.formats.io.source_text import Faults, ReadOptions, Source
from corefkit.formats.json import jsonl
from corefkit.formats.raw import parquet, table
from corefkit.formats.registry import FORMATS, HEAD_SIZE, Format
from corefkit.formats.standoff.tei import ANNOTATION_SUFFIX
from corefkit.languages import language_code
from corefkit.text.markup import MARKUPS

# Files that describe a folder, and are passed over without a word. A corpus has more kinds.
_NOTES = re.compile(r"(?i:readme|licen[cs]es?|changelog)([-_.][a-z]{2})?|COPYING|MANIFEST")
_CORPUS_NOTES = re.compile(r"(?i)(readme|licen[cs]es?|copying|changelog|manifest|splits)\b")
_OUR_PAGE = re.compile(
    rb'"Content-Security-Policy" content="default-src [^ ]+ img-src data:; style'
)
_OUR_CHUNK = re.compile(rb'\{"doc_key": ".*?", "chunk": 1, "text": ')
_AS_FOUND = ReadOptions()

# Of a folder that has both annotated files and raw texts: the annotated files; those, unless
# corefkit made them of raw text; or everything but what it so made.
Wanted = Literal["corpus", "either", "texts"]
Found = tuple[File, Format | None]  # None: to be told when it is read


def read(path: Path, options: ReadOptions) -> list[Document]:
    """Every document at `path`. `-` is standard input."""
    found = find(path, options, "corpus" if options.response else "either")
    return [document for _, document in read_files(found, options, path.name)]


def stream(path: Path, options: ReadOptions) -> Iterator[Document]:
    """Yield every document, with a long file taken in pieces, so that it may be of any size."""
    found = find(path, options, "texts")
    return (document for _, document in read_files(found, options, path.name, in_pieces=True))


def read_upload(
    name: str, data: bytes, options: ReadOptions = _AS_FOUND, max_bytes: int | None = None
) -> list[Document]:
    """Every document of a file that is in memory, and is at most `max_bytes` once unpacked."""
    file = input_files.in_memory(name, data, max_bytes)
    found = _in_file(file, options, "texts")
    return [document for _, document in read_files(found, options, file.path)]


def read_record(record: object, name: str, options: ReadOptions = _AS_FOUND) -> Document:
    """The document of one record of `jsonl`. `name` is for one that has no `doc_key`."""
    options = _checked(options)._replace(skip_invalid=False)
    source = Source.of_no_file(name, options)
    [document] = _uniquely_named(source, [(1, jsonl.document_of(record, name, 1, source))], {})
    source.faults.warn(options)
    return document


def find(path: Path, options: ReadOptions, wanted: Wanted = "corpus") -> list[Found]:
    """The file itself, or those of a folder's files that are `wanted`."""
    if (files := input_files.listing(path)) is None:
        return _in_file(input_files.single(path), options, wanted)
    return _among(files, str(path), options, wanted)


def _in_file(file: File, options: ReadOptions, wanted: Wanted) -> list[Found]:
    if (files := input_files.unzipped(file)) is None or registry.by_signature(file):
        return [(file, registry.by_name(options.format) if options.format else None)]
    return _among(files, file.path, options, wanted)


def _among(files: list[File], path: str, options: ReadOptions, wanted: Wanted) -> list[Found]:
    chosen = registry.by_name(options.format) if options.format else None
    guesses = {}
    for file in files:
        with options.skippable("file"):
            guesses[file] = guess(file, options.reader.get("text"))
    known = {file: format for file, format in guesses.items() if format}
    prose = [file for file in guesses if known.get(file) in (None, FORMATS["text"])]
    annotated = [file for file in known if _is_annotated(file, known[file])]
    outputs = [] if chosen else [file for file in known if _is_our_output(file, known[file])]
    if chosen:
        is_corpus = not chosen.is_raw
    else:
        is_corpus = bool(annotated if wanted == "corpus" else _without(annotated, outputs))
    is_note = _CORPUS_NOTES.match if is_corpus else _NOTES.fullmatch
    files = _without(guesses, (file for file in prose if is_note(file.stem)))
    if chosen:
        kept = [file for file in files if guesses[file] is chosen] or files
    elif is_corpus and wanted != "texts":
        kept = annotated
    else:
        stems = {file.stem for file in _without(annotated, outputs)}
        sources = _without((file for file in files if file.stem in stems), annotated)
        kept = _without(filter(known.get, files), sources)  # which are read with their annotation
        kept = _without(kept, outputs) or annotated or kept
    if not kept:
        fix = f"Check the path, or name the format with --from: {', '.join(FORMATS)}."
        raise FormatError(path, None, "there is no file here in a known format.", fix)
    found = [(file, chosen or guesses[file]) for file in kept]
    if left := _left_out(files, found):
        warn(f"{path}: {counted(len(left), 'other file')} left out: {some(left)}.")
    # Democrat's text and annotation are both TEI, and either leads to the other.
    stems = {file.stem for file in kept}
    return [pair for pair in found if pair[0].stem + ANNOTATION_SUFFIX not in stems]


def _without(files: Iterable[File], others: Iterable[File]) -> list[File]:
    return list(filterfalse(set(others).__contains__, files))


def _is_annotated(file: File, format: Format) -> bool:
    if format is FORMATS["jsonl"]:
        return jsonl.has_annotation(decode_head(file.head(HEAD_SIZE)))
    return not format.is_raw


def _is_our_output(file: File, format: Format) -> bool:
    """Whether corefkit made it of raw text, so that among other files it is an earlier result."""
    if format is FORMATS["parquet"]:
        return parquet.has_columns(file, ("entities", "non_referring"))
    if format is FORMATS["jsonl"]:
        return bool(_OUR_CHUNK.match(file.head(1024))) or jsonl.is_ours_of_raw_text(file)
    return format is FORMATS["text"] and bool(_OUR_PAGE.search(file.head(1024)))


def guess(file: File, text_column: str | None = None) -> Format | None:
    """The format of a file among others, from its first bytes. None for a companion."""
    if binary := registry.by_signature(file):
        return binary
    head, named = decode_head(file.head(HEAD_SIZE)), registry.by_ending(file.path)
    found = registry.guess(file.path, head)
    if found is FORMATS["jsonl"] and not jsonl.has_our_keys(head):
        return named  # a list of splits, say
    if found is FORMATS["csv"] and not table.header_of(head, text_column):
        return None
    return None if found and file.path.lower().endswith(found.companions or ()) else found


def _left_out(files: list[File], found: list[Found]) -> list[str]:
    """Among projects of many files, only a text with no annotation is worth a word."""
    left = set(files).difference(file for file, _ in found)
    if projects := {f.companions for _, f in found if f and f.companions is not None}:
        stems, endings = {file.stem for file, _ in found}, sum(projects, ())
        left = {f for f in left if f.path.lower().endswith(endings) and f.stem not in stems}
    return sorted(str(file.relative) for file in left)


def read_files(
    found: Sequence[Found], options: ReadOptions, label: str, *, in_pieces: bool = False
) -> Iterator[tuple[File, Document]]:
    """The files' documents, each after its file."""
    options = _checked(options)
    stems = Counter(file.stem for file, _ in found)
    seen: dict[str, str] = {}
    faults = Faults()
    for file, format in track(found, f"Reading {label}"):
        name = unquote(file.stem) if stems[file.stem] == 1 else file.relative.as_posix()
        with options.skippable("file"):
            if (format := _before_decoding(file, format)) and format.is_binary and format.read:
                note_input(file.path)
                source = Source(file, "", name, options, faults)
                _check_keys(options, format)
                for document in _uniquely_named(source, format.read(source), seen):
                    yield file, document
                continue
            if in_pieces and (opening := long_files.opening(file, format)):
                sources = long_files.sources(file, opening, name, options, faults)
            else:
                sources = iter([Source.of(file, name, options, faults)])
            for source in sources:
                format = format or registry.detect(source)
                for document in _uniquely_named(source, _read_source(source, format), seen):
                    yield file, document
    faults.warn(options)
    if found and not seen:
        raise CorefkitError(f"no document of {label} could be read.\nMend the faults named above.")


def _before_decoding(file: File, format: Format | None) -> Format | None:
    """A binary file whose opening is damaged is told by its ending, unless plainly something else.

    `--from dialogue` says only that speakers are named, of a document in a format of its own.
    """
    if format is FORMATS["dialogue"]:
        return own if (own := guess(file)) in registry.DOCUMENTS else format
    if not format and (named := registry.by_ending(file.path)) and named.is_binary:
        return guess(file)
    return format or registry.by_signature(file)


def _uniquely_named(
    source: Source, documents: Iterable[tuple[int, Document]], seen: dict[str, str]
) -> Iterator[Document]:
    """Yield the documents whose names are new, and note in `seen` where each name was met."""
    for line, document in documents:
        with source.options.skippable("document"):
            if place := seen.get(document.name):
                cause = f'a document named "{document.name}" is already at {place}.'
                fix = "Give each a name of its own, or choose one format with --from."
                raise source.error(line, cause, fix)
            seen[document.name] = source.place(line)
            language = source.options.language or document.language
            same = language == document.language
            yield document if same else replace(document, language=language)


def _checked(options: ReadOptions) -> ReadOptions:
    if strangers := [key for key in options.reader if key not in registry.READER_KEYS]:
        raise unknown("key for --reader", strangers[0], registry.READER_KEYS)
    if "encoding" in options.reader:
        check_encoding(options.reader["encoding"])
    if (markup := options.reader.get("markup")) not in (None, *MARKUPS):
        raise unknown("markup", str(markup), MARKUPS)
    return options._replace(language=options.language and language_code(options.language))


def _check_keys(options: ReadOptions, format: Format) -> None:
    keys = (*format.reader_keys, *registry.COMMON_KEYS)
    if format.reader_keys and (strangers := set(options.reader).difference(keys)):
        raise unknown(f"--reader key for {format.name}", min(strangers), keys)


def _read_source(source: Source, format: Format) -> Iterable[tuple[int, Document]]:
    _check_keys(source.options, format)
    # brat leaves an empty file beside a text that has no annotation.
    if format.name not in ("text", "brat") and not source.text.strip():
        raise source.error(None, "the file is empty.", "Check the path, or export it again.")
    assert format.read
    try:
        documents = list(format.read(source))
    except FormatError:
        raise
    except CorefkitError as error:  # the document model refused what the reader found
        cause, _, fix = str(error).partition("\n")
        raise source.error(None, cause, fix or f"Check that the file is {format.name}.") from None
    if not documents and not source.is_piece:
        raise source.error(None, "the file holds no document.", f"Check that it is {format.name}.")
    return documents
