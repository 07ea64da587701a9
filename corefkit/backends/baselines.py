"""What can be scored without learning to link. Any model should be read against these."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from corefkit.backends.pairwise.mentions.attributes import NON_REFERRING
from corefkit.backends.pairwise.mentions.finder import MentionSource, grouped, labelled
from corefkit.backends.pairwise.options import MentionOptions
from corefkit.backends.protocol import Task
from corefkit.document import Document, Mention
from corefkit.given import Prediction
from corefkit.scoring import Scores


class Baseline(ABC):
    def __init__(self, options: MentionOptions, task: Task, device: str) -> None:
        self.task = task
        self.source = MentionSource(task, options.max_span)

    @abstractmethod
    def label(self, document: Document, mentions: Sequence[Mention]) -> Iterable[Hashable]:
        """Give each mention a label that it shares with the others of its entity."""

    def fit(self, train: Sequence[Document], dev: Sequence[Document]) -> Scores:
        wanted = [] if self.task.given.mentions else [NON_REFERRING]
        self.source.fit(labelled(self.task, train), labelled(self.task, dev), wanted)
        return self.task.score(dev, self.predict(self.task.inputs(dev)))

    def predict(self, documents: Iterable[Document], explain: bool = False) -> Iterator[Prediction]:
        for document in documents:
            described = self.source.mentions(document)
            mentions = [Mention(mention.spans) for mention in described.mentions]
            yield grouped(mentions, self.label(document, mentions), described)

    def save(self, folder: Path) -> dict[str, Any]:
        return self.source.save(folder)

    def load(self, folder: Path, state: Mapping[str, Any]) -> None:
        self.source.load(folder, state)


class Singletons(Baseline):
    """Links nothing."""

    def label(self, document: Document, mentions: Sequence[Mention]) -> Iterable[int]:
        return range(len(mentions))


class StringMatch(Baseline):
    """Links the mentions that are the same words, whatever their case."""

    def label(self, document: Document, mentions: Sequence[Mention]) -> Iterable[str]:
        return (" ".join(document.words(mention)).lower() for mention in mentions)
