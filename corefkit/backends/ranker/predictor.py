"""An encoder and a head, which together turn documents into predictions."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import torch

from corefkit.backends.batching import batches
from corefkit.backends.protocol import Task
from corefkit.backends.ranker.decoding.confidence import Calibration
from corefkit.backends.ranker.decoding.decoder import Encode, decode
from corefkit.backends.ranker.inputs import Labels
from corefkit.backends.ranker.inputs.passages import Passage, Setting, passages
from corefkit.backends.ranker.network import Encoder, Head, TokenSources, Vocabulary
from corefkit.backends.ranker.options import RankerOptions
from corefkit.document import Document
from corefkit.given import Prediction


class Ranker(NamedTuple):
    encoder: Encoder
    head: Head
    task: Task
    scheme: str | None  # the guidelines that it predicts by, if not each language's first
    calibration: Calibration | None = None

    @classmethod
    def new(
        cls,
        encoder: Encoder,
        labels: Labels,
        words: Vocabulary | None,
        options: RankerOptions,
        task: Task,
    ) -> "Ranker":
        """With a random head, which depends on the task's seed and not on the device."""
        labels.scheme_row(options.scheme)  # refuses one that it has not learned
        with torch.random.fork_rng([]), torch.device("cpu"):
            torch.default_generator.manual_seed(task.seed)
            head = Head(
                TokenSources(len(encoder.spec.layers), encoder.width, words), labels, options
            )
        return cls(encoder, head.to(encoder.device).eval(), task, options.scheme)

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
            yield from decode(
                self.head, batch, encode, explain=explain, calibration=self.calibration
            )
