"""The corpora on this machine: fetched into the data folder, or registered where they lie."""

import json
import re
from collections import Counter
from dataclasses import replace
from pathlib import Path, PurePath, PurePosixPath
from typing import NamedTuple

from corefkit import formats
from corefkit.corpora.catalogue import CATALOGUE, SPLITS, Corpus
from corefkit.document import Document
from corefkit.errors import CorefkitError, FormatError, counted, some, unknown
from corefkit.files import check_vacant, data_folder, write_json
from corefkit.formats import ReadOptions
from corefkit.progress import track
from corefkit.schema import from_json, to_json

_REGISTRATION = ".corpus.json"
_SPLIT_WORDS = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["dev", "development", "val", "valid", "validation"], "dev"),
    "test": "test",
}


class _Registration(NamedTuple):
    version: int
    path: str
    format: str | None = None
    language: str | None = None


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
        return _registered(name, from_json(_Registration, json.loads(path.read_bytes()), "it"))
    except ValueError as error:
        fix = f'Run "corefkit data add {name} PATH --force".'
        raise FormatError(str(path), None, f"the registration is damaged: {error}.", fix) from None


def _registered(name: str, registration: _Registration) -> Corpus:
    own = Corpus(name, "your own", registration.language, registration.format)
    return replace(CATALOGUE.get(name, own), folder=Path(registration.path))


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
    registration = _Registration(1, str(path.resolve()), options.format, options.language)
    corpus = _registered(name, registration)
    labelled = load(corpus)
    if not any(document.entities for _, document in labelled):
        raise CorefkitError(f"{path} has no coreference annotation.\nGive an annotated corpus.")
    write_json(target, to_json(registration))
    return Counter(split for split, _ in labelled)


def load(corpus: Corpus, split: str | None = None) -> list[tuple[str | None, Document]]:
    """The documents of one split or of all, each after the name of its split."""
    folder = location(corpus)
    if not folder.exists():
        fix = f'"corefkit data add {corpus.name} PATH"'
        if corpus.folder:
            raise CorefkitError(f"{corpus.name} is no longer at {folder}.\nRun {fix} with --force.")
        raise CorefkitError(
            f"{corpus.name} has not been downloaded.\n"
            f'Run "corefkit data fetch {corpus.name}" ({corpus.megabytes} MB), or {fix} for a copy.'
        )
    documents = _listed(corpus, folder, split) if corpus.files else _unlisted(corpus, folder)
    return [
        (its_split, replace(document, corpus=corpus.name, scheme=corpus.scheme or document.scheme))
        for its_split, document in documents
        if split in (None, its_split)
    ]


def _listed(corpus: Corpus, folder: Path, split: str | None) -> list[tuple[str | None, Document]]:
    """A user's copy may be laid out otherwise than ours, so files are found by name."""
    paths = {path.name: path for path in sorted(folder.rglob("*"))}
    wanted = [file for file in corpus.files if file.splits and split in (None, file.splits[0])]
    if missing := [file.path for file in wanted if PurePosixPath(file.path).name not in paths]:
        raise CorefkitError(
            f"{folder} lacks {counted(len(missing), 'file')} of {corpus.name}: {some(missing)}.\n"
            f'Run "corefkit data fetch {corpus.name}", or add your copy under another name.'
        )
    documents: list[tuple[str | None, Document]] = []
    for file in track(wanted, f"Reading {corpus.name}"):
        path = PurePosixPath(file.path)
        for document in formats.read(paths[path.name], ReadOptions(corpus.format, corpus.language)):
            if corpus.genre_of:
                document = replace(document, genre=corpus.genre_of(path))
            documents.append((file.splits[0] if file.splits[0] in SPLITS else None, document))
    return documents


def _unlisted(corpus: Corpus, folder: Path) -> list[tuple[str | None, Document]]:
    found = formats.read_with_paths(folder, ReadOptions(corpus.format, corpus.language))
    return [(_split_in(PurePath(path).relative_to(folder)), document) for path, document in found]


def _split_in(path: PurePath) -> str:
    """The split that a path names, as `dev/a.conll` and `en_gum-dev.conllu` do. Else `train`."""
    names = [re.split("[-_ ]", part.lower().partition(".")[0])[-1] for part in path.parts]
    return next((_SPLIT_WORDS[name] for name in names if name in _SPLIT_WORDS), "train")
