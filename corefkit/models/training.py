"""One training: a back-end, its options and its data, fitted to give a model."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from corefkit._util import digest, stamp
from corefkit._version import __version__
from corefkit.backends.options import marked, shortest_request, storable
from corefkit.backends.protocol import StoppedShortError, Task, Trainable, describe, prepare
from corefkit.backends.registry import Backend
from corefkit.errors import CorefkitError
from corefkit.given import Given
from corefkit.models.card import Card, TrainingData
from corefkit.models.saved import SavedModel
from corefkit.models.trained import TrainedModel
from corefkit.models.training_data import Data, has_singletons, record_of
from corefkit.text.annotator import prepare_annotator

MAX_SEED = 2**32 - 1


@dataclass(frozen=True)
class Training:
    backend: Backend
    options: Any
    data: Data
    seed: int
    start: SavedModel | None = None
    hold_out: float | None = None  # the share that became dev, if it was not the usual one

    def __post_init__(self) -> None:
        if not 0 <= self.seed <= MAX_SEED:
            raise CorefkitError(f"the seed cannot be {self.seed}.\nGive one from 0 to {MAX_SEED}.")

    @property
    def name(self) -> str:
        return self.backend.name

    @property
    def given(self) -> Given:
        return self.data.given

    @property
    def secrets(self) -> dict[str, Any]:
        return marked(self.options, "secret")

    @property
    def task(self) -> Task:
        data = self.data
        given = data.given.with_parses(data.annotator)
        return Task(given, data.language, data.singletons, self.seed, data.match, data.languages)

    @property
    def variant(self) -> str:
        """What sets it apart from the back-end's defaults."""
        preset, options = shortest_request(self.options)
        start = self.start and f"init={self.start.name}"
        share = f"hold_out={self.hold_out}" if self.hold_out else None
        details = [preset, *options, self.data.annotator, start, share]
        return ",".join(filter(None, details)) or "default"

    @cached_property
    def run(self) -> str:
        """A hash of what determines the model."""
        system: list[object] = [self.backend.name, storable(self.options), self.task]
        system += [stamp(Path(path)) for path in marked(self.options, "path").values() if path]
        system += [self.start.card.run] if self.start else []
        return digest([__version__, self.backend.code, system, self.data.fingerprint])

    def prepared(self, device: str) -> Trainable:
        model = self.backend.build(self.options, self.task, device)
        if not isinstance(model, Trainable):
            raise CorefkitError(
                f"{self.name} cannot be trained without fit, save and load.\n"
                f"If it needs no training, use it as it is: corefkit predict --model {self.name}"
            )
        if self.start:
            self.start.continue_in(model)
        prepare(model)
        if self.data.annotator:
            prepare_annotator(self.data.annotator, self.data.language)
        return model

    def fit(self, device: str) -> TrainedModel:
        model, data = self.prepared(device), self.data
        try:
            scores, fault = model.fit(*data.annotated), None
        except StoppedShortError as error:
            scores, fault = error.scores, str(error)
        schemes, described = {document.scheme for document in data.train}, describe(model)
        card = Card.blank(self.name, self.options, self.task, data.annotator)._replace(
            run=self.run,
            scheme=schemes.pop() if len(schemes) == 1 else None,
            singletons=described.singletons or data.singletons,
            predicts_singletons=has_singletons(data.train),
            dev_scores=scores.to_dict(),
            training_data=self.record,
            fault=fault,
        )
        return TrainedModel(model, card)

    @property
    def record(self) -> TrainingData:
        """All that the model has learned from, through the one that it continues too."""
        own = record_of([*self.data.train, *self.data.dev])
        earlier = self.start.card.training_data if self.start else TrainingData([], [])
        return TrainingData(
            own.corpora + [each for each in earlier.corpora if each not in own.corpora],
            list(dict.fromkeys([*own.documents, *earlier.documents])),
        )
