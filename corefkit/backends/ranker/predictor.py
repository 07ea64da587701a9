"""A document's way through the ranker: passages, batches, reading, decoding."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import tee
from typing import NamedTuple

from corefkit.backends.protocol import Task, scheme_of
from corefkit.backends.ranker.decoding.confidence import Calibration
from corefkit.backends.ranker.decoding.decoder import Decoder
from corefkit.backends.ranker.inputs import Labels, Listed, Passage, Setting, batched, passages
from corefkit.backends.ranker.inputs.batch import given_mentions
from corefkit.backends.ranker.options import RankerOptions
from corefkit.backends.ranker.spans.stages import Read, ReadBatches, Stages
from corefkit.document import Document
from corefkit.given import Prediction
from corefkit.text.transcripts import headed_speakers


class Predictor(NamedTuple):
    """A network, in torch or compiled, and how it is to be used."""

    network: Stages
    reader: ReadBatches
    labels: Labels
    options: RankerOptions
    task: Task
    calibration: Calibration | None = None

    def predict(self, documents: Iterable[Document], *, explain: bool) -> Iterator[Prediction]:
        """Predict stripped documents, in order."""
        documents, ahead = tee(documents)
        parts = (part for document in ahead for part in self.passages(document))
        return self.decode(documents, self.read(parts), explain=explain)

    def passages(
        self, document: Document, scheme: str | None = None, listed: Iterable[Listed] | None = None
    ) -> list[Passage]:
        """Cut up a stripped document. Training names its `scheme`, and lists its gold mentions."""
        labels, options, language = self.labels, self.options, self.task.language_of(document)
        scheme = scheme if scheme in labels.schemes else options.scheme
        row = labels.scheme_row(scheme or labels.first_schemes.get(language))
        setting = Setting(self.task.lists_for(document), labels.genre_row(document.genre), row)
        if options.speaker_headings and not document.speakers:
            document = replace(document, speakers=headed_speakers(document))
        if listed is None:
            listed = given_mentions(document, self.task.given, labels.zeros)
        return passages(document, setting, listed, options.stretch, options.overlap // 2)

    def annotated_passages(self, documents: Sequence[Document]) -> Iterator[Passage]:
        """Strip annotated documents and cut them up, each to be read in its own scheme."""
        for document, seen in zip(documents, self.task.inputs(documents), strict=True):
            yield from self.passages(seen, scheme_of(document))

    def read(self, parts: Iterable[Passage]) -> Iterator[Read]:
        """Run the costly half: the encoder, and the score of every span as a mention."""
        return self.reader(batched(parts, self.task.given, self.network.effects().fixed_prior))

    def decode(
        self, documents: Iterable[Document], reads: Iterable[Read], *, explain: bool = False
    ) -> Iterator[Prediction]:
        """Run the cheap half, on what was read of those documents."""
        decoder = Decoder(
            self.network, self.labels, self.options, self.calibration, explain=explain
        )
        found = decoder.predictions(reads)
        return (next(found) if document.tokens else Prediction() for document in documents)
