"""What can be scored without learning to link. Any model should be read against these."""

from collections.abc import Iterable, Sequence

from corefkit.backends.pairwise.mentions import MentionLinker
from corefkit.backends.pairwise.options import MentionOptions
from corefkit.document import Document, Mention


class Singletons(MentionLinker[MentionOptions]):
    """Links nothing."""

    def label(self, document: Document, mentions: Sequence[Mention]) -> Iterable[int]:
        return range(len(mentions))


class StringMatch(MentionLinker[MentionOptions]):
    """Links the mentions that are the same words, whatever their case."""

    def label(self, document: Document, mentions: Sequence[Mention]) -> Iterable[str]:
        return (" ".join(document.words(mention)).lower() for mention in mentions)
