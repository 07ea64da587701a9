"""The mentions that a pair model or a baseline links: given, or found by the detector."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Generic, TypeVar

from numpy.typing import NDArray
from safetensors.numpy import load_file, save

from corefkit.backends.pairwise.detector import Detector
from corefkit.backends.pairwise.options import MentionOptions
from corefkit.backends.protocol import Task
from corefkit.document import Document, Mention
from corefkit.given import Prediction
from corefkit.scoring import Scores

Options = TypeVar("Options", bound=MentionOptions)
Arrays = dict[str, NDArray[Any]]

_WEIGHTS = "weights.safetensors"


class MentionLinker(Generic[Options]):
    """The Model protocol for back-ends that first have mentions, and then group them."""

    def __init__(self, options: Options, task: Task, device: str) -> None:
        self.options, self.task, self.device = options, task, "cpu"
        self.detector: Detector | None = None

    def label(self, document: Document, mentions: Sequence[Mention]) -> Iterable[Any]:
        """For each mention, a label that it shares with the others of its entity."""
        raise NotImplementedError

    def prepare(self) -> None:
        """There is nothing to fetch."""

    def fit(self, train: Sequence[Document], dev: Sequence[Document]) -> Scores:
        self.fit_detector(train, dev)
        return self.task.score(dev, self.predict(self.task.inputs(dev)))

    def fit_detector(self, train: Sequence[Document], dev: Sequence[Document]) -> None:
        if not self.task.given.mentions:
            self.detector = Detector.fit(train, dev, self.options.max_span, self.task.seed)

    def predict(self, documents: Iterable[Document]) -> Iterator[Prediction]:
        for document in documents:
            mentions = self.mentions(document)
            yield prediction(document, mentions, self.label(document, mentions))

    def mentions(self, document: Document) -> list[Mention]:
        """The referring mentions of a stripped document, in text order."""
        if self.detector:
            return self.detector.find(document)
        return [mention for mention in document.markables if not _is_expletive(mention)]

    def save(self, folder: Path) -> dict[str, Any]:
        arrays, state = self.parameters()
        (folder / _WEIGHTS).write_bytes(save(arrays))
        return state

    def load(self, folder: Path, state: Mapping[str, Any]) -> None:
        self.restore(load_file(folder / _WEIGHTS), state)

    def parameters(self) -> tuple[Arrays, dict[str, Any]]:
        if self.detector is None:
            return {}, {}
        return {"detector": self.detector.weights}, {"detector_threshold": self.detector.threshold}

    def restore(self, arrays: Arrays, state: Mapping[str, Any]) -> None:
        if not self.task.given.mentions:
            threshold = float(state["detector_threshold"])
            self.detector = Detector(arrays["detector"], threshold, self.options.max_span)


def prediction(
    document: Document, mentions: Sequence[Mention], labels: Iterable[Any]
) -> Prediction:
    """Mentions by label. Where attributes are given, they say which markables are expletives."""
    entities: dict[Any, list[Mention]] = {}
    for mention, label in zip(mentions, labels, strict=True):
        entities.setdefault(label, []).append(Mention(mention.spans))
    expletives = filter(_is_expletive, document.markables)
    non_referring = [Mention(m.spans, non_referring_type="expletive") for m in expletives]
    return Prediction(list(entities.values()), non_referring)


def _is_expletive(mention: Mention) -> bool:
    return mention.attributes.definiteness == "expletive"
