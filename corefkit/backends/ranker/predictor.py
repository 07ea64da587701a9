"""An encoder and a head, which together turn documents into predictions."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import NamedTuple, Protocol

from corefkit.backends.batching import batches
from corefkit.backends.protocol import Task
from corefkit.backends.ranker.compiled.runtime import CompiledEncoder
from corefkit.backends.ranker.compiled.threads import overlapped
from corefkit.backends.ranker.decoding.arrays import Array
from corefkit.backends.ranker.decoding.confidence import Calibration
from corefkit.backends.ranker.decoding.decoder import Encode, decode
from corefkit.backends.ranker.decoding.scored import Stages
from corefkit.backends.ranker.inputs import Text
from corefkit.backends.ranker.inputs.passages import Passage, Setting, passages
from corefkit.backends.ranker.state import EncoderSpec
from corefkit.document import Document
from corefkit.given import Prediction

Mode = Callable[[], AbstractContextManager[object]]

_LEAST_COMPILED_SIZE = 1500  # so that short texts make many small batches, which overlap


class Encodes(Protocol):
    spec: EncoderSpec
    device: str

    def encode(self, texts: Sequence[Text]) -> Iterator[Array]: ...


class Ranker(NamedTuple):
    """Both parts are in torch, or both are compiled."""

    encoder: Encodes
    head: Stages
    task: Task
    mode: Mode  # in which its parts run
    scheme: str | None  # the guidelines that it predicts by, if not each language's first
    calibration: Calibration | None = None

    @classmethod
    def new(cls, encoder: Encodes, head: Stages, task: Task, mode: Mode = nullcontext) -> "Ranker":
        head.labels.scheme_row(head.options.scheme)  # refuses one that it has not learned
        return cls(encoder, head, task, mode, head.options.scheme)

    def predict(self, documents: Iterable[Document], *, explain: bool) -> Iterator[Prediction]:
        parts = (self.passages(document, self.scheme) for document in documents)
        return self.decoded(parts, self.encoder.encode, explain=explain)

    def passages(self, document: Document, scheme: str | None) -> list[Passage]:
        labels, options, task = self.head.labels, self.head.options, self.task
        language = task.language_of(document)
        scheme = scheme if scheme in labels.schemes else self.scheme
        row = labels.scheme_row(scheme or labels.first_schemes.get(language))
        setting = Setting(language, labels.genre_row(document.genre), row)
        return passages(document, setting, options.stretch, options.overlap // 2, task.given)

    def decoded(
        self, documents: Iterable[list[Passage]], encode: Encode, *, explain: bool = False
    ) -> Iterator[Prediction]:
        for batch in batches(documents, lambda d: sum(map(len, d)), lambda: self.encoder.device):
            with self.mode():
                found = decode(
                    self.head, batch, encode, explain=explain, calibration=self.calibration
                )
            yield from found


class CompiledRanker(Ranker):
    encoder: CompiledEncoder

    def predict(self, documents: Iterable[Document], *, explain: bool) -> Iterator[Prediction]:
        def predicted(pool: Executor, batch: list[Document]) -> list[Prediction]:
            parts = (self.passages(document, self.scheme) for document in batch)
            encode = partial(self.encoder.encode, pool=pool)
            return list(self.decoded(parts, encode, explain=explain))

        few = batches(documents, lambda each: max(len(each.tokens), _LEAST_COMPILED_SIZE))
        for found in overlapped(predicted, few):
            yield from found
