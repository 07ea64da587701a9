"""One training: its data checked, its model fitted, and a record of what went into it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from corefkit import corpora
from corefkit._util.files import digest, stamp
from corefkit._util.progress import track
from corefkit._util.schema import to_json
from corefkit._version import __version__
from corefkit.backends.options import named_paths, settings
from corefkit.backends.protocol import Model, Schemed, StoppedShortError, Task, scheme_of
from corefkit.backends.registry import Backend
from corefkit.corpora import Corpus
from corefkit.document import Document
from corefkit.errors import CorefkitError, counted, some, warn
from corefkit.given import Given, missing_layers
from corefkit.models.card import FORMAT_VERSION, Card, TrainingData, token_hash
from corefkit.models.folder import Start
from corefkit.models.trained import TrainedModel
from corefkit.scoring import Singletons
from corefkit.text import base_language, check_annotator, guess_language, parsed, prepare_annotator

MAX_SEED = 2**32 - 1


@dataclass(frozen=True)
class Data:
    """Training and dev documents, and the layers of them that a model is given."""

    train: Sequence[Document]
    dev: Sequence[Document]
    given: Given
    annotator: str | None  # whose parses it is given too

    @classmethod
    def checked(
        cls,
        train: Sequence[Document],
        dev: Sequence[Document],
        given: Given,
        annotator: str | None,
        seed: int,
    ) -> "Data":
        """With no dev documents, some of `train` are held out."""
        if annotator and check_annotator(annotator) and given.syntax:
            raise CorefkitError(
                "--given syntax takes the corpus's own parses, and --annotator replaces them.\n"
                "Leave one of the two out."
            )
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
        if not dev:
            warn("there is only one document, so it is dev too, and dev scores are too high.")
            return cls(train, train, given, annotator)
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
        return cls(train, dev, given, annotator)

    @cached_property
    def language(self) -> str:
        stated = Counter(base_language(d.language) for d in self.train if d.language)
        if stated:
            return stated.most_common(1)[0][0]
        return guess_language(token for document in self.train for token in document.tokens)

    @cached_property
    def sources(self) -> list[Corpus]:
        return sources([*self.train, *self.dev])

    @cached_property
    def singletons(self) -> Singletons:
        return official_singletons(self.train)

    @cached_property
    def annotated(self) -> tuple[Sequence[Document], Sequence[Document]]:
        """Train and dev, with the annotator's parses if there is one."""
        if not (annotator := self.annotator):
            return self.train, self.dev
        train, dev = (
            [parsed(annotator, document, self.language) for document in track(part, "Parsing")]
            for part in (self.train, self.dev)
        )
        return train, dev

    @cached_property
    def fingerprint(self) -> str:
        annotator = self.annotator and check_annotator(self.annotator)
        return digest([fingerprint(self.train), fingerprint(self.dev), annotator])


@dataclass(frozen=True)
class Training:
    backend: Backend
    options: Any
    data: Data
    seed: int
    start: Start | None = None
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
    def task(self) -> Task:
        data = self.data
        singletons = data.singletons if getattr(self.options, "singletons", True) else "drop"
        return Task(data.given.with_parses(data.annotator), data.language, singletons, self.seed)

    @property
    def variant(self) -> str:
        """What sets it apart from the back-end's defaults."""
        preset, options = settings(self.options)
        start = self.start and f"init={self.start.folder}"
        share = f"hold_out={self.hold_out}" if self.hold_out else None
        details = [preset, *options, self.data.annotator, start, share]
        return ",".join(filter(None, details)) or "default"

    @cached_property
    def run(self) -> str:
        """A hash of what determines the model."""
        system = [self.backend.name, to_json(self.options), self.task]
        system += [stamp(Path(path)) for path in named_paths(self.options)]
        system += [self.start.card.run] if self.start else []
        return digest([__version__, system, self.data.fingerprint])

    def prepared(self, device: str) -> Model:
        model = self.backend.build(self.options, self.task, device)
        if self.start:
            self.start.hand_to(model)
        model.prepare()
        if self.data.annotator:
            prepare_annotator(self.data.annotator, self.data.language)
        return model

    def fit(self, device: str) -> TrainedModel:
        model, data = self.prepared(device), self.data
        try:
            scores, fault = model.fit(*data.annotated), None
        except StoppedShortError as error:
            scores, fault = error.scores, str(error)
        schemes = {document.scheme for document in data.train}
        only_scheme = schemes.pop() if len(schemes) == 1 else None
        card = Card(
            format_version=FORMAT_VERSION,
            corefkit_version=__version__,
            run=self.run,
            backend=self.backend.name,
            options=to_json(self.options),
            given=data.given.layers,
            annotator=data.annotator,
            language=data.language,
            scheme=model.scheme if isinstance(model, Schemed) else only_scheme,
            singletons=self.task.singletons,
            predicts_singletons=_has_singletons(data.train),
            seed=self.seed,
            dev_scores=scores.to_dict(),
            state={},
            files=[],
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


def sources(documents: Sequence[Document]) -> list[Corpus]:
    names = dict.fromkeys(document.corpus for document in documents if document.corpus)
    return [corpora.CATALOGUE.get(name, corpora.own(name)) for name in names]


def record_of(documents: Sequence[Document]) -> TrainingData:
    return TrainingData(
        [{"name": c.name, "licence": c.licence, "credit": c.credit} for c in sources(documents)],
        [(document.name, token_hash(document)) for document in documents],
    )


def official_singletons(documents: Sequence[Document]) -> Singletons:
    """Their corpora's official scoring setting. What is not annotated is not scored."""
    official = {corpus.singletons for corpus in sources(documents)}
    return "keep" if _has_singletons(documents) and official != {"drop"} else "drop"


def _has_singletons(documents: Sequence[Document]) -> bool:
    return any(len(entity) == 1 for document in documents for entity in document.entities)


def fingerprint(documents: Sequence[Document]) -> str:
    """A hash of everything in the documents that a model can see, or be scored on."""

    def content(d: Document) -> list[object]:
        groups = (*d.entities, d.non_referring)
        labels = [
            [(m.extent, m.head, m.non_referring_type, m.attributes) for m in g] for g in groups
        ]
        seen = [d.tokens, d.sentences, d.speakers, d.language, d.genre, d.syntax]
        return [d.name, seen, scheme_of(d), labels]

    return digest([digest(content(document)) for document in documents])
