"""The documents that systems learn from and are scored on, with the checks on them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import NamedTuple

from corefkit import corpora
from corefkit._util import digest
from corefkit.backends.protocol import fingerprint
from corefkit.corpora import Shelf, Splits, sources
from corefkit.document import Document
from corefkit.errors import CorefkitError, counted, some
from corefkit.experiments.recipe import Experiment
from corefkit.formats import ReadOptions
from corefkit.given import Given, missing_layers
from corefkit.models import Data, SavedModel, official_singletons, record_of
from corefkit.models.training_data import official_match, seen_in
from corefkit.postprocess.heads import lacks_heads
from corefkit.scoring import Match, Singletons, score

# One split for every seed, so that seeds differ in the model alone.
_SPLIT_SEED = 0


class Benchmark(NamedTuple):
    corpus: str
    train: tuple[str, ...]
    split: str
    fold: int
    given: Given
    data: Data | None  # None if nothing is trained
    test: Sequence[Document]
    match: Match
    singletons: Singletons

    @property
    def tested(self) -> str:
        return digest([self.corpus, fingerprint(self.test)])

    @property
    def notes(self) -> list[str]:
        found = corpora.named(self.corpus)
        notes = []
        if self.data and seen_in(record_of(self.data.dev), self.test):
            notes.append("Models are tuned on dev, so their scores on it are a little high.")
        if self.match == "head" and any(map(lacks_heads, self.test)):
            notes.append(f"{self.corpus} marks no heads, so the key's are found by rule too.")
        for corpus in sources([*self.test, *(self.data.train if self.data else ())]):
            if corpus.credit:
                credit = corpus.credit.removesuffix(".")
                notes.append(f"Credit for {corpus.name}: {credit}. Licence: {corpus.licence}.")
            if corpus.caveat and found and corpus.name == found.corpus.name:
                notes.append(corpus.caveat)
        return notes

    def check(self) -> None:
        corpus, _, split, _, given, data, test, *_ = self
        if not any(document.entities for document in test):
            raise CorefkitError(
                f"{corpus} has no annotated {split} documents.\nScore another split or corpus."
            )
        if (missing := missing_layers(test, given)).layers:
            raise CorefkitError(
                f"the system is given {missing}, but the {split} documents of {corpus} have none.\n"
                "Leave that out of --given, or score another corpus."
            )
        if self.match in ("min", "partial"):
            score(test, test, match=self.match)  # which refuses a key that has no heads
        seen = (*data.train, *(data.dev if split == "test" else ())) if data else ()
        if leaked := seen_in(record_of(seen), test):
            raise CorefkitError(
                f"{corpus}: the text of {counted(len(leaked), f'{split} document')} is also among "
                f"the training or dev documents: {some(leaked)}.\nRemove the copies."
            )

    def check_unseen_by(self, model: SavedModel) -> None:
        if leaked := seen_in(model.card.training_data, self.test):
            raise CorefkitError(
                f"{model.name} was trained or tuned on "
                f"{counted(len(leaked), f'{self.split} document')} of {self.corpus}: "
                f"{some(leaked)}.\nUse a model that has not seen them."
            )

    def calibration_notes(self, model: SavedModel) -> list[str]:
        if not (seen := seen_in(model.card.calibration_data, self.test)):
            return []
        return [
            f"{model.name} was calibrated on {len(seen):,} of these documents, so its scores on "
            "them may be a little high."
        ]


class Benchmarks:
    """Makes the benchmarks that experiments ask for, and reads each corpus only once."""

    def __init__(self, reading: ReadOptions) -> None:
        self._shelf = Shelf(reading)
        self._data: dict[object, Data] = {}

    def of(
        self, experiment: Experiment, layers: Sequence[Given], *, trains: bool
    ) -> Iterator[Benchmark]:
        for corpus in dict.fromkeys(experiment.corpus):
            train = () if experiment.train == (corpus,) else experiment.train
            if train or not trains:
                folds = self._crossed(corpus, train, experiment)
            else:
                own_folds = self._shelf.folds(corpus, experiment.folds, _SPLIT_SEED)
                folds = {number: (each, each) for number, each in own_folds.items()}
            for (fold, (learned, own)), given, split in product(
                folds.items(), layers, experiment.split
            ):
                data = self._checked(learned, given, experiment) if trains else None
                test = getattr(own, split) or (() if own.dev or own.test else own.train)
                official = data.singletons if data and not train else official_singletons(test)
                match = experiment.match or official_match(test)
                scoring = match, experiment.singletons or official
                benchmark = Benchmark(corpus, train, split, fold, given, data, test, *scoring)
                benchmark.check()
                yield benchmark

    def _crossed(
        self, corpus: str, train: Sequence[str], experiment: Experiment
    ) -> dict[int, tuple[Splits, Splits]]:
        """Give each fold's training data, from `train`, and the scored corpus's own splits."""
        shelf, found = self._shelf, corpora.named(corpus)
        numbers = [found.fold or 0] if found else [0]
        if found and found.fold is None:
            numbers = list(range(min(experiment.folds, found.corpus.folds)))
        folds = {}
        for number in numbers:
            parts = [
                shelf.for_training(each, number if _same_corpus(each, corpus) else 0)
                for each in train
            ]
            learned, dev = ([d for part in parts for d in part[n]] for n in range(2))
            if not dev and len(learned) > 1:
                learned, dev = corpora.hold_out(learned, _SPLIT_SEED, experiment.hold_out)
            folds[number] = Splits(learned, dev, []), shelf.own(corpus, number)
        return folds

    def _checked(self, splits: Splits, given: Given, experiment: Experiment) -> Data:
        """Check the training data once, so that runs on it share its hash and its parses."""
        annotator, match, singletons = experiment.annotator, experiment.match, experiment.singletons
        documents = tuple(map(id, splits.train)), tuple(map(id, splits.dev))
        key = (documents, given, annotator, match, singletons)
        if key not in self._data:
            data = Data.checked(splits.train, splits.dev, given, annotator, _SPLIT_SEED)
            if match in ("min", "partial"):
                score(data.dev, data.dev, match=match)  # fails now, if it would after training
            self._data[key] = replace(data, chosen_match=match, chosen_singletons=singletons)
        return self._data[key]


def _same_corpus(first: str, second: str) -> bool:
    one, other = corpora.named(first), corpora.named(second)
    return bool(one and other and one.corpus.name == other.corpus.name)
