"""The layers that a document may have and a format may lack."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable
from enum import Enum

from corefkit.document import Attributes, Document, Mention

_NO_PROPERTIES = {"eid", "etype"}  # in a mention's `extra`


def _crosses(mentions: Iterable[Mention]) -> bool:
    """Whether any of the mentions, in text order, overlap without nesting."""
    enclosing: list[int] = []  # the ends of the mentions that are open
    for mention in mentions:
        while enclosing and enclosing[-1] <= mention.start:
            enclosing.pop()
        if enclosing and enclosing[-1] < mention.end:
            return True
        enclosing.append(mention.end)
    return False


def _changes_speaker_mid_line(document: Document) -> bool:
    text, offsets = document.text or "", document.offsets
    changes = [turn.start for turn in document.turns[1:]]
    gaps = (text[offsets[n - 1].end : offsets[n].start] for n in changes if offsets)
    return any("\n" not in gap and "\r" not in gap for gap in gaps) or any(
        bisect_right(changes, m.start) < bisect_left(changes, m.end) for m in document.markables
    )


def _has_non_referring_types(document: Document) -> bool:
    return any(mention.non_referring_type != "unknown" for mention in document.non_referring)


def _any_mention(test: Callable[[Mention], object]) -> Callable[[Document], bool]:
    return lambda d: any(test(m) for group in (*d.entities, d.non_referring) for m in group)


class Layer(Enum):
    """Each layer's name in a warning, and the test of whether a document has it."""

    # Tokens and sentences that were made from raw text can be made from it again.
    TOKENS = "token boundaries", lambda d: d.tokens and d.text is None
    SENTENCES = "sentences", lambda d: len(d.sentences) > 1 and d.text is None
    SPEAKERS = "speakers", lambda d: d.speakers
    MID_LINE_SPEAKERS = "a change of speaker within a line or a mention", _changes_speaker_mid_line
    GENRES = "genres", lambda d: d.genre
    TEXT = "raw text", lambda d: d.text
    SYNTAX = "syntax", lambda d: d.syntax
    EMPTY_NODES = "empty nodes", lambda d: d.empty_nodes
    NON_REFERRING = "non-referring mentions", lambda d: d.non_referring
    TYPES = "the types of non-referring mentions", _has_non_referring_types
    DISCONTINUOUS = "discontinuous mentions", _any_mention(lambda m: len(m.spans) > 1)
    CROSSING = "mentions that cross", lambda d: _crosses(d.markables)
    SELF_CROSSING = "mentions of one entity that cross", lambda d: any(map(_crosses, d.entities))
    SPLIT_ANTECEDENTS = "split antecedents", lambda d: d.split_antecedents
    BRIDGING = "bridging", lambda d: d.bridging
    HEADS = "heads", _any_mention(lambda m: m.head is not None)
    MINIMAL = "minimal spans", _any_mention(lambda m: m.minimal)
    ATTRIBUTES = "attributes", _any_mention(lambda m: m.attributes != Attributes())
    ENTITY_TYPES = "entity types", _any_mention(lambda m: m.extra.get("etype"))
    PROPERTIES = "other properties of mentions", _any_mention(lambda m: {*m.extra} - _NO_PROPERTIES)
    FIELDS = "your own fields", lambda d: d.fields
    EXPLANATIONS = "explanations", _any_mention(lambda m: m.antecedent)

    def __init__(self, title: str, is_in: Callable[[Document], object]) -> None:
        self.title, self.is_in = title, is_in


# The loss of the first goes without saying where the second is lost.
IMPLIED_BY = {
    Layer.MID_LINE_SPEAKERS: Layer.SPEAKERS,
    Layer.TYPES: Layer.NON_REFERRING,
    Layer.SELF_CROSSING: Layer.CROSSING,
}
