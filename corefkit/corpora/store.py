"""The corpora on this machine: fetched into the data folder, or registered where they lie."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from corefkit import formats
from corefkit._util import Versions, check_vacant, data_folder, to_json, write_json
from corefkit.corpora.catalogue import CATALOGUE, of_corefud, own
from corefkit.corpora.corpus import Corpus
from corefkit.corpora.layouts import NotThereError, treebanks
from corefkit.document import Document
from corefkit.errors import CorefkitError, FormatError, counted, some, unknown, warn
from corefkit.formats import File, ReadOptions
from corefkit.languages import language_code
from corefkit.postprocess.heads import with_heads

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
Sizes = Counter[str | None]  # the documents in each split


class _Registration(NamedTuple):
    version: int
    path: str
    format: str | None = None
    language: str | None = None
    reader: dict[str, str] | None = None
    skip_invalid: bool = False
    known: bool = False  # a copy of the catalogue's corpus of that name
    treebanks: tuple[str, ...] = ()  # those that it takes from a CorefUD release


def names() -> list[str]:
    added = (
        path.name.removesuffix(_REGISTRATION) for path in data_folder().glob(f"*{_REGISTRATION}")
    )
    return list(dict.fromkeys([*CATALOGUE, *sorted(added)]))


def _file_of(name: str) -> Path:
    return data_folder() / f"{name}{_REGISTRATION}"


def find(name: str) -> Corpus:
    if name not in names():
        raise unknown("corpus", name, names())
    path = _file_of(name)
    if not path.exists():
        return CATALOGUE[name]
    try:
        return _registered(name, VERSIONS.read(_Registration, path, "version"))
    except ValueError as error:
        fix = f'Run "corefkit data add {name} PATH --force".'
        raise FormatError(str(path), None, f"the registration is damaged: {error}.", fix) from None


def _registered(name: str, registration: _Registration) -> Corpus:
    _, path, format, language, reader, skip_invalid, known, chosen = registration
    corpus = of_corefud(name, chosen) if chosen else own(name)
    if known or name in _FIRST_NAMES:
        corpus = CATALOGUE.get(name, corpus)
    reading = ReadOptions(format, language or corpus.reading.language, reader or {}, skip_invalid)
    return replace(corpus, reading=reading, folder=Path(path))


def sources(documents: Iterable[Document]) -> list[Corpus]:
    """The corpora that the documents say they are from."""
    named = dict.fromkeys(document.corpus for document in documents if document.corpus)
    known = names() if named else ()
    return [find(name) if name in known else own(name) for name in named]


def location(corpus: Corpus) -> Path:
    return corpus.folder or data_folder() / corpus.name


def add(name: str, path: Path, options: ReadOptions, *, force: bool) -> dict[str, Sizes]:
    """Remember where a corpus lies, after checking that it reads. Returns each new name's sizes.

    A CorefUD release of several treebanks also gets a name for each: `NAME-en_gum`, and so on.
    """
    if not re.fullmatch(r"\w[\w-]*", name) or name == "sample":
        raise CorefkitError(
            f'"{name}" cannot name your corpus.\nUse letters, digits, - and _, and not "sample".'
        )
    if not path.exists():
        raise CorefkitError(f"{path} does not exist.\nGive the corpus's file, folder or zip.")
    check_vacant(_file_of(name), force=force)
    registration = _Registration(
        VERSIONS.latest,
        str(path.resolve()),
        options.format,
        options.language,
        dict(options.reader) or None,
        options.skip_invalid,
        known=name in CATALOGUE,
        treebanks=tuple(treebanks(path)),
    )
    if len(registration.treebanks) > 1 and not registration.known:
        return _add_release(name, registration, force=force)
    try:
        labelled = load(_registered(name, registration), ReadOptions())
    except NotThereError as absence:
        registration = registration._replace(known=False)
        try:
            labelled = load(_registered(name, registration), ReadOptions())
        except FormatError as error:
            raise CorefkitError(f"{absence}\nAs a corpus of your own: {error}") from None
        warn(f"{path} does not hold the published {name}, so the name is now your own corpus's.")
    if not any(document.entities for _, document in labelled):
        raise CorefkitError(f"{path} has no coreference annotation.\nGive an annotated corpus.")
    write_json(_file_of(name), to_json(registration))
    return {name: _sizes(labelled)}


def _add_release(name: str, whole: _Registration, *, force: bool) -> dict[str, Sizes]:
    """Register a CorefUD release's treebanks, all or none, with one in memory at a time."""
    parts = {f"{name}-{each}": whole._replace(treebanks=(each,)) for each in whole.treebanks}
    for part in parts:
        check_vacant(_file_of(part), force=force)
    sizes = {
        part: _sizes(load(_registered(part, each), ReadOptions())) for part, each in parts.items()
    }
    for part, each in {**parts, name: whole}.items():
        write_json(_file_of(part), to_json(each))
    return {**sizes, name: sum(sizes.values(), Sizes())}


def _sizes(labelled: Labelled) -> Sizes:
    return Counter(labels[0] for labels, _ in labelled)


def load(
    corpus: Corpus, options: ReadOptions, wanted: Callable[[Labels], bool] = lambda _: True
) -> Labelled:
    """Read the wanted splits' files. Of `options`, only `skip_invalid` and `language` apply."""
    entries = [entry for entry in corpus.layout(corpus, present(corpus)) if wanted(entry.splits)]
    if broken := [e for e in entries if e.found[0].relative.name.startswith(corpus.broken)]:
        warn(
            f"{corpus.name}: {counted(len(broken), 'file')} left out, for an unmatched bracket as "
            f"published: {some(entry.found[0].relative.name for entry in broken)}."
        )
        entries = [entry for entry in entries if entry not in broken]
    split_of = {(entry.found[0], entry.document): entry.splits for entry in entries}
    language = options.language and language_code(options.language)
    documents: Labelled = []
    for annotator in dict.fromkeys(entry.annotator for entry in entries):
        reading = corpus.reading._replace(
            reader={**corpus.reading.reader, **({"annotator": annotator} if annotator else {})},
            skip_invalid=corpus.reading.skip_invalid or options.skip_invalid,
        )
        found = list({e.found[0]: e.found for e in entries if e.annotator == annotator}.values())
        for file, document in formats.read_files(found, reading, corpus.name):
            if splits := split_of.get((file, document.name)) or split_of.get((file, None)):
                documents.append((splits, _described(document, file, corpus, language)))
    return documents


def _described(document: Document, file: File, corpus: Corpus, language: str | None) -> Document:
    corefud = _COREFUD_FILE.match(file.relative.name)
    stated = corpus.language(file) if corpus.language else corefud[1] if corefud else None
    return replace(
        with_heads(document, parse=True, anew=True) if corpus.heads_from_parses else document,
        corpus=corpus.name,
        scheme=corpus.scheme or document.scheme,
        genre=corpus.genre(file, document) if corpus.genre else document.genre,
        language=language or document.language or stated,
    )


def present(corpus: Corpus) -> Path:
    """Return the corpus's folder, or raise an error that says how to get it."""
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
