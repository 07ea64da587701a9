"""From what a user names (a path, `-`, or `NAME[:SPLIT][@FOLD]`) to documents and their splits."""

import os
import random
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from corefkit import formats
from corefkit.corpora import store
from corefkit.corpora.corpus import SPLITS, Corpus
from corefkit.document import Document
from corefkit.errors import CorefkitError, counted, suggestion, unknown, warn
from corefkit.files import StrPath
from corefkit.formats import ReadOptions
from corefkit.text import language_code

HELD_OUT_SHARE = 0.15


class Splits(NamedTuple):
    train: list[Document]
    dev: list[Document]
    test: list[Document]


class Named(NamedTuple):
    corpus: Corpus
    split: str | None
    fold: int


def named(reference: StrPath) -> Named | None:
    """What a reference names. None for a path, which wins over a name."""
    text = os.fspath(reference)
    if text == "-" or (os.path.exists(text) and not _is_own_folder(text)):  # noqa: PTH110 - "" is not "."
        return None
    rest, at, fold = text.partition("@")
    name, colon, split = rest.partition(":")
    if name not in store.names():
        raise CorefkitError(
            f"{text}: there is no such file, folder or corpus.\n{suggestion(name, store.names())}"
            f"Check the path, or use a corpus's name: {', '.join(store.names())}."
        )
    if colon and split not in SPLITS:
        raise unknown("split", split, SPLITS)
    corpus = store.find(name)
    if at and fold not in (folds := [str(number) for number in range(corpus.folds)]):
        raise unknown(f"fold of {name}", fold, folds)
    return Named(corpus, split or None, int(fold or 0))


def _is_own_folder(path: str) -> bool:
    """Whether the path is both a corpus's name and the place where that corpus lies."""
    if path not in store.names():
        return False
    if store.location(store.find(path)).resolve() == Path(path).resolve():
        return True
    warn(f'reading the path ./{path}, not the corpus named "{path}".')
    return False


def read(reference: StrPath, options: ReadOptions) -> list[Document]:
    return [document for _, document in _labelled(reference, options)]


def read_splits(reference: StrPath, options: ReadOptions, seed: int, *, test: bool) -> Splits:
    """A named corpus's own splits. A dev or test that it lacks is drawn from train by seed."""
    labelled = _labelled(reference, options)
    train, dev, held = ([d for label, d in labelled if label == split] for split in SPLITS)
    if not any(label for label, _ in labelled):
        train = [document for _, document in labelled]
    if not train:
        raise CorefkitError(f"{reference} has no training split.\nUse it to predict and score.")
    if test and not held:
        if len(train) < 3:
            raise CorefkitError(
                f"{reference} has {counted(len(train), 'document')}, too few to train, tune and "
                "test on different ones.\nGive a corpus of at least 3 documents."
            )
        train, held = hold_out(train, seed)
    if test and not dev:
        train, dev = hold_out(train, seed)
    return Splits(train, dev, held if test else [])


def hold_out(documents: Sequence[Document], seed: int) -> tuple[list[Document], list[Document]]:
    """The documents that stay, and a seeded share that is held out."""
    count = min(max(1, round(HELD_OUT_SHARE * len(documents))), len(documents) - 1)
    held = set(random.Random(seed).sample(range(len(documents)), count))
    kept = [document for number, document in enumerate(documents) if number not in held]
    return kept, [documents[number] for number in sorted(held)]


def _labelled(reference: StrPath, options: ReadOptions) -> list[tuple[str | None, Document]]:
    if (found := named(reference)) is None:
        return [(None, document) for document in formats.read(Path(reference), options)]
    corpus, split, fold = found
    if options.skip_invalid:
        corpus = replace(corpus, reading=corpus.reading._replace(skip_invalid=True))
    labelled = store.load(corpus, split, fold)
    if not labelled:
        raise CorefkitError(
            f"{corpus.name} has no {split} split here.\n"
            f'Use another split, or add a copy that has a folder "{split}".'
        )
    if options.language:
        language = language_code(options.language)
        labelled = [(label, replace(document, language=language)) for label, document in labelled]
    return [(None if split else label, document) for label, document in labelled]
