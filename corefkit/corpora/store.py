"""The corpora on this machine: fetched into the data folder, or registered where they lie."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from corefkit import formats
from corefkit._util import Versions, check_vacant, data_folder, to_json, write_json
from corefkit.corpora.catalogue import CATALOGUE, own
from corefkit.corpora.corpus import Corpus
from corefkit.corpora.layouts import NotThereError
from corefkit.document import Document
from corefkit.errors import CorefkitError, FormatError, counted, some, unknown, warn
from corefkit.formats import File, ReadOptions

VERSIONS = Versions("registration")
_REGISTRATION = ".corpus.json"
# Any other name was free in release 0.1, so a user's own corpus may have it, and keeps it.
_FIRST_NAMES = (
    "ancor", "ancor-glozz", "gum", "litbank", "ontogum", "democrat", "arrau", "pd", "conll2012",
    "crac2018",
)  # fmt: skip
_COREFUD_FILE = re.compile(r"([a-z]{2,3})_\w+-corefud-")

Labels = tuple[str | None, ...]  # a document's split in each fold
Labelled = list[tuple[Labels, Document]]


class _Registration(NamedTuple):
    version: int
    path: str
    format: str | None = None
    language: str | None = None
    reader: dict[str, str] | None = None
    skip_invalid: bool = False
    known: bool = False  # a copy of the catalogue's corpus of that name


def names() -> list[str]:
    added = (
        path.name.removesuffix(_REGISTRATION) for path in data_folder().glob(f"*{_REGISTRATION}")
    )
    return list(dict.fromkeys([*CATALOGUE, *sorted(added)]))


def find(name: str) -> Corpus:
    if name not in names():
        raise unknown("corpus", name, names())
    path = data_folder() / f"{name}{_REGISTRATION}"
    if not path.exists():
        return CATALOGUE[name]
    try:
        return _registered(name, VERSIONS.read(_Registration, path, "version"))
    except ValueError as error:
        fix = f'Run "corefkit data add {name} PATH --force".'
        raise FormatError(str(path), None, f"the registration is damaged: {error}.", fix) from None


def _registered(name: str, registration: _Registration) -> Corpus:
    _, path, format, language, reader, skip_invalid, known = registration
    corpus = CATALOGUE.get(name, own(name)) if known or name in _FIRST_NAMES else own(name)
    reading = ReadOptions(format, language or corpus.reading.language, reader or {}, skip_invalid)
    return replace(corpus, reading=reading, folder=Path(path))


def sources(documents: Iterable[Document]) -> list[Corpus]:
    """The corpora that the documents say they are from."""
    named = dict.fromkeys(document.corpus for document in documents if document.corpus)
    return [find(name) if name in CATALOGUE else own(name) for name in named]


def location(corpus: Corpus) -> Path:
    return corpus.folder or data_folder() / corpus.name


def add(name: str, path: Path, options: ReadOptions, *, force: bool) -> Counter[str | None]:
    """Remember where a corpus lies, after checking that it reads. Returns its splits' sizes."""
    if not re.fullmatch(r"\w[\w-]*", name) or name == "sample":
        raise CorefkitError(
            f'"{name}" cannot name your corpus.\nUse letters, digits, - and _, and not "sample".'
        )
    if not path.exists():
        raise CorefkitError(f"{path} does not exist.\nGive the corpus's file, folder or zip.")
    target = data_folder() / f"{name}{_REGISTRATION}"
    check_vacant(target, force=force)
    registration = _Registration(
        VERSIONS.latest,
        str(path.resolve()),
        options.format,
        options.language,
        dict(options.reader) or None,
        options.skip_invalid,
        known=name in CATALOGUE,
    )
    try:
        labelled = load(_registered(name, registration))
    except NotThereError as absence:
        registration = registration._replace(known=False)
        try:
            labelled = load(_registered(name, registration))
        except FormatError as error:
            raise CorefkitError(f"{absence}\nAs a corpus of your own: {error}") from None
        warn(f"{path} does not hold the published {name}, so the name is now your own corpus's.")
    if not any(document.entities for _, document in labelled):
        raise CorefkitError(f"{path} has no coreference annotation.\nGive an annotated corpus.")
    write_json(target, to_json(registration))
    return Counter(labels[0] for labels, _ in labelled)


def load(corpus: Corpus, wanted: Callable[[Labels], bool] = lambda _: True) -> Labelled:
    """Only the files of the wanted splits are read."""
    entries = [entry for entry in corpus.layout(corpus, present(corpus)) if wanted(entry.splits)]
    split_of = {entry.found[0]: entry.splits for entry in entries}
    documents: Labelled = []
    for annotator in dict.fromkeys(entry.annotator for entry in entries):
        reading = (
            corpus.reading._replace(reader={**corpus.reading.reader, "annotator": annotator})
            if annotator
            else corpus.reading
        )
        found = [entry.found for entry in entries if entry.annotator == annotator]
        for file, document in formats.read_files(found, reading, corpus.name):
            documents.append((split_of[file], _described(document, file, corpus)))
    return documents


def _described(document: Document, file: File, corpus: Corpus) -> Document:
    corefud = _COREFUD_FILE.match(file.relative.name)
    return replace(
        document,
        corpus=corpus.name,
        scheme=corpus.scheme or document.scheme,
        genre=corpus.genre(file, document) if corpus.genre else document.genre,
        language=document.language or (corefud[1] if corefud else None),
    )


def present(corpus: Corpus) -> Path:
    """The corpus's folder, or an error that says how to get it."""
    folder, name = location(corpus), corpus.name
    add, fetch = f'"corefkit data add {name} PATH"', f'"corefkit data fetch {name}"'
    if not folder.exists():
        if corpus.folder:
            raise CorefkitError(f"{name} is no longer at {folder}.\nRun {add} with --force.")
        if corpus.obtain:
            raise CorefkitError(
                f"{name} has not been added.\nGet it from {corpus.obtain}, and run {add}."
            )
        raise CorefkitError(
            f"{name} has not been downloaded.\n"
            f"Run {fetch} ({corpus.megabytes} MB), or {add} for a copy."
        )
    pinned = [] if corpus.folder else corpus.files
    if missing := [file.path for file in pinned if not (folder / file.path).exists()]:
        raise CorefkitError(
            f"{folder} lacks {counted(len(missing), 'file')}: {some(missing)}.\nRun {fetch}."
        )
    return folder
