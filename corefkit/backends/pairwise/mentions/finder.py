"""The mentions that a pair model or a baseline links: given or detected, and then described."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corefkit._util import from_json
from corefkit.backends.pairwise.mentions.attributes import Described, Describer, fit_describer
from corefkit.backends.pairwise.mentions.detector import Detected, Detector, WithGold, fit_detector
from corefkit.backends.protocol import Task
from corefkit.document import Document, Mention
from corefkit.given import Prediction

WEIGHTS = "weights.safetensors"

_GIVEN_CONFIDENCE = 4.0  # as the detector has in a plain case


class MentionSource:
    """`doubt` lets through spans that far below the detector's threshold."""

    describer: Describer

    def __init__(self, task: Task, max_span: int, doubt: float = 0) -> None:
        self.task, self.max_span, self.doubt = task, max_span, doubt
        self.detector: Detector | None = None

    def fit(
        self, train: Sequence[WithGold], dev: Sequence[WithGold], wanted: Sequence[str]
    ) -> list[Described]:
        """Returns the training documents' mentions as they would come out if they were new."""
        if self.task.given.mentions:
            found = [self._found(stripped) for stripped, _ in train]
        else:
            self.detector, found = fit_detector(
                train, dev, self.max_span, self.doubt, self.task.seed
            )
        self.describer, described = fit_describer(train, found, self.task, wanted)
        return described

    def mentions(self, document: Document) -> Described:
        return self.describer.describe(document, self._found(document))

    def _found(self, document: Document) -> Detected:
        if self.detector:
            return self.detector.find(document, self.doubt)
        markables = document.markables
        return Detected(markables, np.full(len(markables), _GIVEN_CONFIDENCE, dtype=np.float32))

    def parameters(self) -> tuple[dict[str, NDArray[Any]], dict[str, Any]]:
        arrays = {"attributes": self.describer.weights}
        state: dict[str, Any] = {"attributes": self.describer.targets}
        if detector := self.detector:
            arrays |= {
                "detector.edges": detector.edge_weights,
                "detector.rivals": detector.rival_weights,
            }
            state["detector_threshold"] = detector.threshold
        return arrays, state

    def restore(self, arrays: Mapping[str, NDArray[Any]], state: Mapping[str, Any]) -> None:
        targets = from_json(dict[str, list[str | bool]], state["attributes"], "attributes")
        self.describer = Describer(self.task, targets, arrays["attributes"])
        if not self.task.given.mentions:
            weights = arrays["detector.edges"], arrays["detector.rivals"]
            self.detector = Detector(*weights, float(state["detector_threshold"]), self.max_span)


def labelled(task: Task, documents: Sequence[Document]) -> list[WithGold]:
    return list(map(WithGold, task.inputs(documents), documents))


def grouped(mentions: Iterable[Mention], labels: Iterable[Any], described: Described) -> Prediction:
    """The mentions that share a label are an entity. Those labelled -1 are left out."""
    entities: dict[Any, list[Mention]] = {}
    for mention, label in zip(mentions, labels, strict=True):
        entities.setdefault(label, []).append(mention)
    entities.pop(-1, None)
    return Prediction(list(entities.values()), described.non_referring)
