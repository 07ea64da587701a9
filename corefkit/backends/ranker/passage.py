"""A document, or a stretch of one, as the arrays that the ranker reads."""

from dataclasses import dataclass

import numpy as np

from corefkit.backends.numbering import Ints, numbered
from corefkit.backends.ranker.encoder import Features
from corefkit.document import Document, Mention


@dataclass(frozen=True)
class Passage:
    features: Features
    words: tuple[str, ...]  # lower-cased
    sentences: Ints  # (tokens,) each token's sentence
    speakers: Ints  # (tokens,)
    given: list[Mention] | None  # None where the ranker finds the mentions itself
    offset: int = 0  # of its first token in the document

    @classmethod
    def of(cls, document: Document, features: Features, *, mentions_given: bool) -> "Passage":
        lengths = [end - start for start, end in document.sentences]
        return cls(
            features=features,
            words=tuple(token.lower() for token in document.tokens),
            sentences=np.repeat(np.arange(len(lengths)), lengths),
            speakers=numbered(document.speakers or [None] * len(document.tokens)),
            given=document.markables if mentions_given else None,
        )

    def __len__(self) -> int:
        return len(self.words)

    def stretch(self, start: int, end: int) -> "Passage":
        return Passage(
            self.features[start:end],
            self.words[start:end],
            self.sentences[start:end],
            self.speakers[start:end],
            self.given and [m for m in self.given if start <= m.start and m.end <= end],
            start,
        )

    @property
    def boundaries(self) -> Ints:
        """For each token: 0 within a sentence, 1 where one begins, 2 where the speaker changes."""
        changes = np.diff(self.speakers, prepend=self.speakers[:1]) != 0
        return np.where(changes, 2, np.diff(self.sentences, prepend=-1) != 0)
