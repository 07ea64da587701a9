"""What every back-end is."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, Protocol, runtime_checkable

from corefkit.document import Document
from corefkit.errors import CorefkitError
from corefkit.given import Given, Prediction, graft, strip
from corefkit.scoring import Scores, Singletons, score

DEVICES = ("auto", "cpu", "cuda", "mps")


def scheme_of(document: Document) -> str:
    """The name under which a model learns the guidelines of an annotated document."""
    return document.scheme or document.corpus or "own"


class Task(NamedTuple):
    """What a model is trained to do, whichever back-end does it."""

    given: Given
    language: str
    singletons: Singletons  # the scoring setting that it is tuned for
    seed: int

    def inputs(self, documents: Iterable[Document]) -> list[Document]:
        return [strip(document, self.given) for document in documents]

    def score(self, key: Sequence[Document], predictions: Iterable[Prediction]) -> Scores:
        if len({document.name for document in key}) < len(key):  # as in GUM with OntoGUM
            key = [replace(document, name=str(n)) for n, document in enumerate(key)]
        response = [graft(*pair) for pair in zip(key, predictions, strict=True)]
        return score(key, response, self.singletons)


class StoppedShortError(CorefkitError):
    """`fit` could not finish, but left a model that works, with these scores on dev."""

    def __init__(self, message: str, scores: Scores) -> None:
        super().__init__(message)
        self.scores = scores


class Model(Protocol):
    """A back-end. Its constructor stores its arguments and does no work."""

    device: str  # where it runs, once prepared

    def __init__(self, options: Any, task: Task, device: str) -> None: ...

    def prepare(self) -> None:
        """Fetch and check what `fit` needs, so that a mistake shows before any long work."""

    def fit(self, train: Sequence[Document], dev: Sequence[Document]) -> Scores:
        """Learn from annotated documents, and return the scores on dev.

        Features come from `task.inputs(documents)`, and only labels from the documents themselves.
        """

    def predict(self, documents: Iterable[Document], explain: bool = False) -> Iterator[Prediction]:
        """One prediction for each stripped document, in order.

        With `explain`, mentions carry whatever it can say of why they were linked.
        """

    def save(self, folder: Path) -> dict[str, Any]:
        """Write the weights, without pickle. The result is kept in `model.json`.

        A `history` in it, with each epoch's `dev_conll`, is drawn in reports.
        """

    def load(self, folder: Path, state: Mapping[str, Any]) -> None:
        """Take up what `save` wrote and returned."""


@runtime_checkable
class Continuable(Protocol):
    """A back-end that `--init` works for. Its options class lists its `SHAPE` and `SCHEDULE`."""

    def continue_from(self, folder: Path, state: Mapping[str, Any]) -> None:
        """Make `fit` start from a saved model."""


@runtime_checkable
class Schemed(Protocol):
    """A back-end that learns several corpora's guidelines apart.

    Its option `scheme` chooses among the `schemes` that `save` lists.
    """

    @property
    def scheme(self) -> str:
        """The one that it predicts in."""
