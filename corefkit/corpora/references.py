"""From what a user names (a path, `-`, or `NAME[:SPLIT][@FOLD][/GENRES]`) to documents."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from corefkit import formats
from corefkit._util import StrPath
from corefkit.corpora import store
from corefkit.corpora.catalogue import CATALOGUE
from corefkit.corpora.corpus import SPLITS, Corpus
from corefkit.corpora.store import Labelled, Labels
from corefkit.document import Document
from corefkit.errors import CorefkitError, suggestion, unknown, warn
from corefkit.formats import ReadOptions


class Named(NamedTuple):
    corpus: Corpus
    split: str | None
    fold: int | None
    genres: tuple[str, ...]  # all, if there are none

    def selected(self, labelled: Labelled) -> Labelled:
        """Keep the documents of its split and genres."""
        present = sorted({document.genre for _, document in labelled if document.genre})
        if strangers := [genre for genre in self.genres if genre not in present]:
            where = f"{self.corpus.name}:{self.split}" if self.split else self.corpus.name
            raise unknown(f"genre of {where}", strangers[0], present)
        chosen = [
            (labels, document)
            for labels, document in labelled
            if self.wants(labels) and (not self.genres or document.genre in self.genres)
        ]
        if not chosen:
            raise CorefkitError(
                f"{self.corpus.name} has no {self.split} split here.\n"
                f'Use another split, or add a copy that has a folder "{self.split}".'
            )
        return chosen

    def wants(self, labels: Labels) -> bool:
        return self.split in (None, labels[self.fold or 0])


def named(reference: StrPath) -> Named | None:
    """Parse a reference to a named corpus. A path, which wins over a name, gives None."""
    text = os.fspath(reference)
    if text == "-" or (os.path.exists(text) and not _is_own_folder(text)):  # noqa: PTH110 - "" is not "."
        return None
    rest, _, genres = text.partition("/")
    rest, at, fold = rest.partition("@")
    name, colon, split = rest.partition(":")
    if name not in store.names() or "." in genres or "/" in genres:
        raise CorefkitError(
            f"{text}: there is no such file, folder or corpus.\n{suggestion(name, store.names())}"
            f"Check the path, or use a corpus's name: {', '.join(store.names())}."
        )
    if colon and split not in SPLITS:
        raise unknown("split", split, SPLITS)
    corpus = store.find(name)
    if at and fold not in (folds := [str(number) for number in range(corpus.folds)]):
        raise unknown(f"fold of {name}", fold, folds)
    listed = tuple(filter(None, genres.split(",")))
    return Named(corpus, split or None, int(fold) if at else None, listed)


def _is_own_folder(path: str) -> bool:
    """Whether the path is both a corpus's name and the place where that corpus lies."""
    if path not in store.names():
        return False
    if store.location(store.find(path)).resolve() == Path(path).resolve():
        return True
    warn(f'reading the path ./{path}, not the corpus named "{path}".')
    return False


def is_public(reference: StrPath) -> bool:
    """Whether it names the sample or a fetched corpus. A user's own copy of one may hold more."""
    found = named(reference)
    return bool(
        found and found.corpus is CATALOGUE.get(found.corpus.name) and not found.corpus.obtain
    )


def check_present(reference: StrPath) -> None:
    """Fail unless it is on this machine, with any split that it names. No document is read."""
    if found := named(reference):
        corpus = found.corpus
        if not any(found.wants(e.splits) for e in corpus.layout(corpus, store.present(corpus))):
            found.selected([])  # which says why not


def is_present(reference: StrPath) -> bool:
    """Whether it is on this machine. A mistyped name is an error."""
    named(reference)
    try:
        check_present(reference)
    except CorefkitError:
        return False
    return True


def read(reference: StrPath, options: ReadOptions) -> list[Document]:
    if (found := named(reference)) is None:
        return formats.read(Path(reference), options)
    labelled = store.load(found.corpus, options, found.wants)
    return [document for _, document in found.selected(labelled)]


def stream(reference: StrPath, options: ReadOptions) -> Iterable[Document]:
    """As `read`, but a path's documents are never all in memory."""
    return (
        read(reference, options) if named(reference) else formats.stream(Path(reference), options)
    )
