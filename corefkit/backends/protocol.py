"""What a back-end must do, which is only to predict, and what else it may do."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, Protocol, runtime_checkable

from corefkit._util import digest
from corefkit.document import Document, Mention, language_in
from corefkit.errors import CorefkitError
from corefkit.given import Given, Prediction, graft, strip
from corefkit.languages import LANGUAGES
from corefkit.postprocess.heads import with_heads
from corefkit.scoring import Match, Scores, Singletons, score

DEVICES = ("auto", "cpu", "cuda", "mps")


def scheme_of(document: Document) -> str:
    """The name under which a model learns the guidelines of an annotated document."""
    return document.scheme or document.corpus or "own"


def fingerprint(documents: Sequence[Document]) -> str:
    """A hash of everything in the documents that a model can see, or be scored on."""

    def label(m: Mention) -> list[object]:
        return [
            m.extent,
            m.head,
            m.minimal,
            m.non_referring_type,
            m.attributes,
            m.extra.get("etype"),
        ]

    def content(d: Document) -> list[object]:
        labels = [list(map(label, group)) for group in (*d.entities, d.non_referring)]
        seen = [d.tokens, d.sentences, d.speakers, d.language, d.genre, d.syntax]
        splits = [[m.extent for m in (anaphor, *parts)] for anaphor, parts in d.split_antecedents]
        return [d.name, seen, scheme_of(d), labels, d.unmarked, splits, d.empty_nodes]

    return digest([digest(content(document)) for document in documents])


class Task(NamedTuple):
    """What a model is trained to do, whichever back-end does it."""

    given: Given
    language: str  # empty if nothing is trained, and each document has its own
    singletons: Singletons  # with `match`, the scoring setting that it is tuned for
    seed: int
    match: Match = "exact"
    languages: tuple[str, ...] = ()  # where it learns several. `language` is the commonest
    word_lists: tuple[str, ...] = tuple(LANGUAGES)  # the languages that had them in its training

    def language_of(self, document: Document) -> str:
        """Give the language that a model takes the document to be in."""
        return language_in(document) if self.languages else self.language

    def lists_for(self, document: Document) -> str:
        """Give the language whose word lists a model reads the document by, or "" for none."""
        return code if (code := self.language_of(document)) in self.word_lists else ""

    def inputs(self, documents: Iterable[Document]) -> list[Document]:
        return [strip(document, self.given) for document in documents]

    def score(self, key: Sequence[Document], predictions: Iterable[Prediction]) -> Scores:
        if len({document.name for document in key}) < len(key):  # as in GUM with OntoGUM
            key = [replace(document, name=str(n)) for n, document in enumerate(key)]
        response = [graft(*pair) for pair in zip(key, predictions, strict=True)]
        if self.match == "head":
            key = list(map(with_heads, key))
            response = [with_heads(each, parse=self.given.syntax) for each in response]
        return score(key, response, self.singletons, self.match)


class StoppedShortError(CorefkitError):
    """`fit` could not finish, but left a model that works, with these scores on dev."""

    def __init__(self, message: str, scores: Scores) -> None:
        super().__init__(message)
        self.scores = scores


class Description(NamedTuple):
    """What a model says of itself. None leaves it to the training data."""

    scheme: str | None = None  # the annotation guidelines that it predicts by
    singletons: Singletons | None = None  # the scoring setting that it was tuned for
    curve: tuple[float, ...] = ()  # dev CoNLL F1 after each epoch


class Predictor(Protocol):
    """Any back-end. If it has a constructor, that stores `options, task, device` and no more.

    It may also have `Options`, `device`, `prepare()` and `describe()`: see docs/new-backend.md.
    """

    def predict(self, documents: Iterable[Document], explain: bool = False) -> Iterator[Prediction]:
        """One prediction for each stripped document, in order.

        With `explain`, mentions carry whatever it can say of why they were linked.
        """


@runtime_checkable
class Trainable(Predictor, Protocol):
    """A back-end that learns. If its state changes shape, its class lists `STATE_MIGRATIONS`."""

    def fit(self, train: Sequence[Document], dev: Sequence[Document]) -> Scores:
        """Learn from annotated documents, and return the scores on dev.

        Features come from `task.inputs(documents)`, and only labels from the documents themselves.
        """

    def save(self, folder: Path) -> dict[str, Any]:
        """Write the weights, without pickle. The result is its state, kept in `model.json`."""

    def load(self, folder: Path, state: Mapping[str, Any]) -> None:
        """Take up what `save` wrote and returned."""


@runtime_checkable
class Continuable(Protocol):
    def continue_from(self, folder: Path, state: Mapping[str, Any]) -> None:
        """Make `fit` start from a saved model, as `--init` asks."""


@runtime_checkable
class Exportable(Protocol):
    def export(self, folder: Path) -> None:
        """Add to what `save` wrote there whatever else it would have to fetch or make."""


@runtime_checkable
class Schemed(Protocol):
    def in_scheme(self, scheme: str) -> Predictor:
        """Return a model that predicts by those guidelines, if it knows them and may choose."""


def prepare(model: Predictor) -> None:
    """Let a back-end fetch and check what it needs, so that a mistake shows before long work."""
    getattr(model, "prepare", tuple)()


def describe(model: Predictor) -> Description:
    return getattr(model, "describe", Description)()


def device_of(model: Predictor) -> str:
    return getattr(model, "device", "cpu")
