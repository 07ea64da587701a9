"""What every back-end is."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from corefkit.document import Document
from corefkit.given import Given, Prediction, graft, strip
from corefkit.scoring import Scores, Singletons, score

DEVICES = ("auto", "cpu", "cuda", "mps")


class Task(NamedTuple):
    """What a model is trained to do, whichever back-end does it."""

    given: Given
    language: str
    singletons: Singletons  # the scoring setting that it is tuned for
    seed: int

    def inputs(self, documents: Iterable[Document]) -> list[Document]:
        return [strip(document, self.given) for document in documents]

    def score(self, key: Sequence[Document], predictions: Iterable[Prediction]) -> Scores:
        response = [graft(*pair) for pair in zip(key, predictions, strict=True)]
        return score(key, response, self.singletons)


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
        """Write the weights, without pickle. The result is kept in `model.json`."""

    def load(self, folder: Path, state: Mapping[str, Any]) -> None:
        """Take up what `save` wrote and returned."""
