"""One training: its data checked, its model fitted, and a record of what went into it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

from corefkit import corpora
from corefkit._version import __version__
from corefkit.backends.card import FORMAT_VERSION, Card, TrainingData, token_hash
from corefkit.backends.options import show
from corefkit.backends.protocol import Model, Task
from corefkit.backends.registry import Backend
from corefkit.backends.trained import TrainedModel
from corefkit.corpora import Corpus
from corefkit.document import Document
from corefkit.errors import CorefkitError, counted, some, warn
from corefkit.files import digest
from corefkit.given import Given, missing_layers
from corefkit.schema import to_json
from corefkit.scoring import Singletons
from corefkit.text import base_language, guess_language

MAX_SEED = 2**32 - 1


@dataclass(frozen=True)
class Data:
    """Training and dev documents, and the layers of them that a model is given."""

    train: Sequence[Document]
    dev: Sequence[Document]
    given: Given

    @classmethod
    def checked(
        cls, train: Sequence[Document], dev: Sequence[Document], given: Given, seed: int
    ) -> "Data":
        """With no dev documents, some of `train` are held out."""
        if not dev and len(train) > 1:
            train, dev = corpora.hold_out(train, seed)
        if not any(document.entities for document in train):
            raise CorefkitError(
                "the training documents have no coreference annotation.\nTrain on an annotated "
                'corpus. "corefkit data stats PATH" shows what was read from a file.'
            )
        if (missing := missing_layers(train, given)).layers:
            raise CorefkitError(
                f"--given names {missing}, but the training documents have none.\n"
                "Leave that out of --given."
            )
        dev = dev or train
        if not any(document.entities for document in dev):
            raise CorefkitError(
                f"the dev documents have no coreference annotation: {some(d.name for d in dev)}.\n"
                "Give annotated ones with --dev."
            )
        learned = {document.tokens for document in train}
        if shared := [d.name for d in dev if d.tokens and d.tokens in learned]:
            warn(
                f"dev shares {counted(len(shared), 'document')} with the training data, so dev "
                f"scores are too high: {some(shared)}."
            )
        return cls(train, dev, given)

    @cached_property
    def language(self) -> str:
        stated = Counter(base_language(d.language) for d in self.train if d.language)
        if stated:
            return stated.most_common(1)[0][0]
        return guess_language(token for document in self.train for token in document.tokens)

    @cached_property
    def sources(self) -> list[Corpus]:
        names = dict.fromkeys(d.corpus for d in (*self.train, *self.dev) if d.corpus)
        return [corpora.CATALOGUE.get(name, corpora.own(name)) for name in names]

    @cached_property
    def has_singletons(self) -> bool:
        return any(len(entity) == 1 for document in self.train for entity in document.entities)

    @property
    def singletons(self) -> Singletons:
        """Its corpora's official scoring setting. What is not annotated is not scored."""
        official = {corpus.singletons for corpus in self.sources}
        return "keep" if self.has_singletons and official != {"drop"} else "drop"

    @cached_property
    def record(self) -> TrainingData:
        return TrainingData(
            [{"name": c.name, "licence": c.licence, "credit": c.credit} for c in self.sources],
            [(document.name, token_hash(document)) for document in (*self.train, *self.dev)],
        )

    @cached_property
    def fingerprint(self) -> str:
        return digest([fingerprint(self.train), fingerprint(self.dev)])


@dataclass(frozen=True)
class Training:
    backend: Backend
    options: Any
    data: Data
    seed: int

    def __post_init__(self) -> None:
        if not 0 <= self.seed <= MAX_SEED:
            raise CorefkitError(f"the seed cannot be {self.seed}.\nGive one from 0 to {MAX_SEED}.")

    @property
    def task(self) -> Task:
        return Task(self.data.given, self.data.language, self.data.singletons, self.seed)

    @property
    def settings(self) -> list[str]:
        """The options that differ from the back-end's defaults, as `--set` takes them."""
        values = ((each, getattr(self.options, each.name)) for each in fields(self.options))
        return [f"{each.name}={show(value)}" for each, value in values if value != each.default]

    @property
    def run(self) -> str:
        """A hash of what determines the model."""
        settings = [self.backend.name, to_json(self.options), self.task]
        return digest([__version__, settings, self.data.fingerprint])

    def prepared(self, device: str) -> Model:
        model = self.backend.build(self.options, self.task, device)
        model.prepare()
        return model

    def fit(self, device: str) -> TrainedModel:
        model, data = self.prepared(device), self.data
        scores = model.fit(data.train, data.dev)
        schemes = {document.scheme for document in data.train}
        card = Card(
            format_version=FORMAT_VERSION,
            corefkit_version=__version__,
            run=self.run,
            backend=self.backend.name,
            options=to_json(self.options),
            given=data.given.layers,
            language=data.language,
            scheme=schemes.pop() if len(schemes) == 1 else None,
            singletons=data.singletons,
            predicts_singletons=data.has_singletons,
            seed=self.seed,
            dev_scores=scores.to_dict(),
            state={},
            files=[],
            training_data=data.record,
        )
        return TrainedModel(model, card)


def fingerprint(documents: Sequence[Document]) -> str:
    """A hash of everything in the documents that a model can see, or be scored on."""

    def content(d: Document) -> list[object]:
        groups = (*d.entities, d.non_referring)
        labels = [
            [(m.extent, m.head, m.non_referring_type, m.attributes) for m in g] for g in groups
        ]
        return [d.name, d.tokens, d.sentences, d.speakers, d.language, d.genre, d.syntax, labels]

    return digest([digest(content(document)) for document in documents])
