"""Documents from a file, a folder, a zip or standard input."""

import gzip
import io
import sys
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePath
from typing import IO, NamedTuple

from corefkit.document import Document
from corefkit.errors import CorefkitError, FormatError, counted, place, some, warn
from corefkit.formats import registry
from corefkit.formats.registry import FORMATS, Format
from corefkit.formats.source import ReadOptions, Source, decode
from corefkit.progress import track
from corefkit.text import language_code

MAX_UNPACKED_BYTES = 2**30

# Endings that say nothing of the format. In a folder, such files count only if their content does.
_VAGUE_ENDINGS = (".json", ".xml", ".tsv", ".key", ".response")
_DAMAGE = (EOFError, zlib.error, zipfile.BadZipFile, gzip.BadGzipFile, RuntimeError)


class _File(NamedTuple):
    path: str
    open: Callable[[], IO[bytes]]

    @property
    def stem(self) -> str:
        return PurePath(self.path.removesuffix(".gz")).stem.strip("<>")

    def source(self, name: str, options: ReadOptions) -> Source:
        return Source(self.path, decode(_bytes(self), self.path), name, options)


def read(path: Path, options: ReadOptions) -> list[Document]:
    """Every document at `path`. `-` is standard input."""
    return [document for _, document in read_with_paths(path, options)]


def read_with_paths(path: Path, options: ReadOptions) -> list[tuple[str, Document]]:
    """Every document at `path`, each after the path of its file."""
    chosen = registry.by_name(options.format) if options.format else None
    if options.language:
        options = options._replace(language=language_code(options.language))
    if path.is_dir():
        files = [_on_disk(each) for each in sorted(path.rglob("*")) if each.is_file()]
        return _documents(_corpus_files(str(path), files, chosen, options))
    if path.suffix.lower() == ".zip":
        try:
            with zipfile.ZipFile(io.BytesIO(_bytes(_on_disk(path)))) as archive:
                names = sorted(name for name in archive.namelist() if not name.endswith("/"))
                files = [_File(f"{path}/{name}", partial(archive.open, name)) for name in names]
                return _documents(_corpus_files(str(path), files, chosen, options))
        except zipfile.BadZipFile as error:
            raise _damaged(str(path), error) from None
    stdin = _File("<stdin>", lambda: io.BytesIO(sys.stdin.buffer.read()))
    file = stdin if str(path) == "-" else _on_disk(path)
    source = file.source(file.stem, options)
    return _documents(iter([(source, chosen or registry.detect(source))]))


def _on_disk(path: Path) -> _File:
    return _File(str(path), lambda: path.open("rb"))


def _bytes(file: _File) -> bytes:
    try:
        with file.open() as stream:
            data = stream.read(MAX_UNPACKED_BYTES + 1)
        if data.startswith(b"\x1f\x8b"):
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_UNPACKED_BYTES + 1)
    except _DAMAGE as error:
        raise _damaged(file.path, error) from None
    except OSError as error:
        cause = f"the file cannot be read: {error.strerror}."
        raise FormatError(file.path, None, cause, "Check its path and permissions.") from None
    if len(data) > MAX_UNPACKED_BYTES:
        cause = f"the file is over {MAX_UNPACKED_BYTES >> 20:,} MB, unpacked."
        raise FormatError(file.path, None, cause, "Split it into a folder of smaller files.")
    return data


def _damaged(path: str, error: Exception) -> FormatError:
    return FormatError(
        path, None, f"the archive cannot be unpacked ({error}).", "Copy or download it again."
    )


def _corpus_files(
    folder: str, files: list[_File], chosen: Format | None, options: ReadOptions
) -> Iterator[tuple[Source, Format]]:
    """A folder's documents. Beside annotated files, plain text is taken for notes and left out."""
    files = [file for file in files if not _hidden(PurePath(file.path).relative_to(folder))]
    if chosen:
        files = [file for file in files if registry.by_ending(file.path) is chosen] or files
    else:
        vague = [file for file in files if file.path.lower().endswith(_VAGUE_ENDINGS)]
        files = sorted({*vague, *(file for file in files if registry.by_ending(file.path))})
    stems = Counter(
        file.stem for file in files if registry.by_ending(file.path) is not FORMATS["text"]
    )
    stems = stems or Counter(file.stem for file in files)
    texts, annotated = [], False
    for file in track(files, f"Reading {PurePath(folder).name}"):
        relative = PurePath(file.path).relative_to(folder).as_posix()
        source = file.source(file.stem if stems[file.stem] <= 1 else relative, options)
        named = registry.by_ending(file.path)
        found = chosen or registry.by_content(source) or named
        if found is FORMATS["jsonl"] and found not in (chosen, named) and not _has_text(source):
            found = named  # a manifest or a list of splits
        if found is FORMATS["text"]:
            texts.append(source)
        elif found:
            annotated = True
            yield source, found
    if not annotated and not texts:
        fix = f"Check the path, or name the format with --from: {', '.join(FORMATS)}."
        raise FormatError(folder, None, "there is no file here in a known format.", fix)
    if not annotated:
        yield from ((source, FORMATS["text"]) for source in texts)
    elif left := [
        each.name for each in texts if not each.name.lower().startswith(("readme", "licen"))
    ]:
        warn(f"{folder}: {counted(len(left), 'text file')} left out: {some(left)}.")


def _has_text(source: Source) -> bool:
    return '"sentences"' in source.text or '"text"' in source.text


def _hidden(path: PurePath) -> bool:
    return any(part.startswith(".") or part == "__MACOSX" for part in path.parts)


def _documents(sources: Iterator[tuple[Source, Format]]) -> list[tuple[str, Document]]:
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
