"""The mentions that a pair model or a baseline links: given or detected, and then described."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save

from corefkit._util import from_json
from corefkit.backends.pairwise.mentions.attributes import Described, Describer, fit_describer
from corefkit.backends.pairwise.mentions.detector import Detected, Detector, WithGold, fit_detector
from corefkit.backends.protocol import Task
from corefkit.document import Document, Mention
from corefkit.given import Prediction

_WEIGHTS = "weights.safetensors"
_GIVEN_CONFIDENCE = 4.0  # as the detector has in a plain case


class MentionSource:
    """Gives a document's mentions, with spans up to `doubt` below the detector's threshold."""

    describer: Describer

    def __init__(self, task: Task, max_span: int, doubt: float = 0) -> None:
        self.task, self.max_span, self.doubt = task, max_span, doubt
        self.detector: Detector | None = None

    def fit(
        self, train: Sequence[WithGold], dev: Sequence[WithGold], wanted: Sequence[str]
    ) -> list[Described]:
        """Learn, and return each training document's mentions as if it had not been seen."""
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

    def save(self, folder: Path, **arrays: NDArray[Any]) -> dict[str, Any]:
        """Write its weights in one file with the back-end's other `arrays`. Return its state."""
        arrays["attributes"] = self.describer.weights
        state: dict[str, Any] = {"attributes": self.describer.targets}
        if detector := self.detector:
            arrays["detector.edges"] = detector.edge_weights
            arrays["detector.rivals"] = detector.rival_weights
            state["detector_threshold"] = detector.threshold
        (folder / _WEIGHTS).write_bytes(save(arrays))
        return state

    def load(self, folder: Path, state: Mapping[str, Any]) -> dict[str, NDArray[Any]]:
        """Take up what `save` wrote, and return all the file's arrays."""
        arrays = load_file(folder / _WEIGHTS)
        targets = from_json(dict[str, list[str | bool]], state["attributes"], "attributes")
        self.describer = Describer(self.task, targets, arrays["attributes"])
        if not self.task.given.mentions:
            weights = arrays["detector.edges"], arrays["detector.rivals"]
            self.detector = Detector(*weights, float(state["detector_threshold"]), self.max_span)
        return arrays


def labelled(task: Task, documents: Sequence[Document]) -> list[WithGold]:
    return list(map(WithGold, task.inputs(documents), documents))


def grouped(mentions: Iterable[Mention], labels: Iterable[Any], described: Described) -> Prediction:
    """Make an entity of the mentions that share a label. Those labelled -1 are left out."""
    entities: dict[Any, list[Mention]] = {}
    for mention, label in zip(mentions, labels, strict=True):
        entities.setdefault(label, []).append(mention)
    entities.pop(-1, None)
    return Prediction(list(entities.values()), described.non_referring)
