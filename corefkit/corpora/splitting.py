"""Training, dev and test documents: a corpus's own splits and folds, or else seeded ones."""

import os
import random
from collections.abc import Sequence
from typing import NamedTuple

from corefkit._util import StrPath
from corefkit.corpora import references, store
from corefkit.corpora.corpus import SPLITS, Corpus
from corefkit.corpora.store import Labelled
from corefkit.document import Document
from corefkit.errors import CorefkitError, counted, some, warn
from corefkit.formats import ReadOptions

HELD_OUT_SHARE = 0.15

_Halves = tuple[list[Document], list[Document]]  # the documents that stay, and those held out


class Splits(NamedTuple):
    train: list[Document]
    dev: list[Document]
    test: list[Document]


class Shelf:
    """Reads each corpus once, however many of its parts and folds are asked for."""

    def __init__(self, options: ReadOptions, *, tests: bool = True) -> None:
        self._options, self._tests = options, tests
        self._read: dict[tuple[bool, str], Labelled] = {}

    def own(self, reference: StrPath, fold: int = 0) -> Splits:
        """Return the corpus's own splits. A path, or one named split, is all for training."""
        found = references.named(reference)
        key = (bool(found), found.corpus.name if found else os.fspath(reference))
        if not found:
            if key not in self._read:
                self._read[key] = [((), d) for d in references.read(reference, self._options)]
            return Splits([document for _, document in self._read[key]], [], [])
        if found.fold is None:
            found = found._replace(fold=fold if fold < found.corpus.folds else 0)
        fold, spare = found.fold or 0, not (self._tests or found.split == "test")
        labelled = self._read.get(key) or store.load(
            found.corpus, self._options, lambda labels: not (spare and labels[fold] == "test")
        )
        if self._tests:
            self._read[key] = labelled
        chosen = found.selected(labelled) if labelled else []
        if found.split:
            return Splits([document for _, document in chosen], [], [])
        return Splits(*([d for labels, d in chosen if labels[fold] == split] for split in SPLITS))

    def for_training(self, reference: StrPath, fold: int = 0) -> Splits:
        if found := references.named(reference):
            _check_trainable(found.corpus)
        if not (splits := self.own(reference, fold)).train:
            raise CorefkitError(
                f"{reference} has no training split.\nUse it to predict and score, or give "
                "bench another corpus with --train."
            )
        return splits

    def folds(self, reference: StrPath, count: int, seed: int) -> dict[int, Splits]:
        """Make up to `count` folds by number, each with documents in all three splits."""
        found = references.named(reference)
        first = self.for_training(reference)
        if found and found.fold is None and not found.split and found.corpus.folds > 1:
            if count > found.corpus.folds:
                raise CorefkitError(
                    f"{reference} has {found.corpus.folds} folds, not {count}.\nLower --folds."
                )
            return {number: self.own(reference, number) for number in range(count)}
        if not first.test and (size := len(_texts(first.train))) < max(3, count):
            raise CorefkitError(
                f"{reference} has {counted(size, 'document')}, too few to train, tune and test on "
                f"different ones.\nGive at least {max(3, count)} documents that are not copies."
            )
        if count > 1 and first.test:
            warn(f"{reference} has one test split, so it is run once, whatever --folds says.")
        parts = [(first.train, first.test)] if first.test else _tested(first.train, count, seed)
        splits = (
            Splits(rest, first.dev, test) if first.dev else Splits(*hold_out(rest, seed), test)
            for rest, test in parts
        )
        return dict(enumerate(splits, (found and found.fold) or 0))


def trainable(documents: Sequence[Document]) -> list[Document]:
    """Keep the documents that a model may learn from. A corpus for evaluation is an error."""
    withheld: set[tuple[str | None, str]] = set()
    for corpus in store.sources(documents):
        _check_trainable(corpus)
        withheld |= {(corpus.name, name) for name in corpus.withheld}
    if left := [d.name for d in documents if (d.corpus, d.name) in withheld]:
        warn(f"left out of training, since another corpus scores the same text: {some(left)}.")
    marked = (d for d in documents if d.entities or not d.unmarked.others)
    return [d for d in marked if (d.corpus, d.name) not in withheld]


def _check_trainable(corpus: Corpus) -> None:
    if corpus.evaluation_only:
        raise CorefkitError(
            f"{corpus.name} is for evaluation only: no model is trained or tuned on any part of it."
            f'\nScore a model on it: "corefkit bench --corpus {corpus.name} --model MODEL", or '
            "give bench another corpus with --train."
        )


def _tested(documents: list[Document], count: int, seed: int) -> list[_Halves]:
    """Draw each fold's test documents. Several folds test every document once."""
    if count == 1:
        return [hold_out(documents, seed)]
    texts = _texts(documents)
    order = random.Random(seed).sample(texts, len(texts))
    return [_parted(documents, order[fold::count]) for fold in range(count)]


def hold_out(documents: Sequence[Document], seed: int, share: float = HELD_OUT_SHARE) -> _Halves:
    """Split documents into those that stay and a seeded share that is held out."""
    texts = _texts(documents)
    count = min(max(1, round(share * len(texts))), len(texts) - 1)
    return _parted(documents, random.Random(seed).sample(texts, count))


def _texts(documents: Sequence[Document]) -> list[list[int]]:
    """Group the documents' numbers so that copies stay together, unless all are one text."""
    copies: dict[tuple[str, ...], list[int]] = {}
    for number, document in enumerate(documents):
        copies.setdefault(document.tokens, []).append(number)
    return list(copies.values()) if len(copies) > 1 else [[n] for n in range(len(documents))]


def _parted(documents: Sequence[Document], texts: list[list[int]]) -> _Halves:
    held = {number for copies in texts for number in copies}
    kept = [document for number, document in enumerate(documents) if number not in held]
    return kept, [documents[number] for number in sorted(held)]
