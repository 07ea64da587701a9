"""The layers that a document may have and a format may lack."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable
from enum import Flag, auto

from corefkit.document import Attributes, Document, Mention


class Layer(Flag):
    NONE = 0
    TOKENS = auto()
    SENTENCES = auto()
    SPEAKERS = auto()
    MID_LINE_SPEAKERS = auto()
    GENRES = auto()
    TEXT = auto()
    SYNTAX = auto()
    EMPTY_NODES = auto()
    NON_REFERRING = auto()
    TYPES = auto()
    DISCONTINUOUS = auto()
    CROSSING = auto()
    SELF_CROSSING = auto()
    SPLIT_ANTECEDENTS = auto()
    BRIDGING = auto()
    HEADS = auto()
    MINIMAL = auto()
    ATTRIBUTES = auto()
    ENTITY_TYPES = auto()
    PROPERTIES = auto()
    FIELDS = auto()
    EXPLANATIONS = auto()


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


def _speaker_changes_within_a_line_or_mention(document: Document) -> bool:
    text, offsets = document.text or "", document.offsets
    changes = [turn.start for turn in document.turns[1:]]
    gaps = (text[offsets[n - 1].end : offsets[n].start] for n in changes if offsets)
    return any("\n" not in gap and "\r" not in gap for gap in gaps) or any(
        bisect_right(changes, m.start) < bisect_left(changes, m.end) for m in document.markables
    )


def _any_mention(test: Callable[[Mention], object]) -> Callable[[Document], bool]:
    return lambda d: any(test(m) for group in (*d.entities, d.non_referring) for m in group)


# How a warning names each layer, and whether a document has it.
LAYER_TESTS: dict[Layer, tuple[str, Callable[[Document], object]]] = {
    # Tokens and sentences that were made from raw text can be made from it again.
    Layer.TOKENS: ("token boundaries", lambda d: d.tokens and d.text is None),
    Layer.SENTENCES: ("sentences", lambda d: len(d.sentences) > 1 and d.text is None),
    Layer.SPEAKERS: ("speakers", lambda d: d.speakers),
    Layer.MID_LINE_SPEAKERS: (
        "a change of speaker within a line or a mention",
        _speaker_changes_within_a_line_or_mention,
    ),
    Layer.GENRES: ("genres", lambda d: d.genre),
    Layer.TEXT: ("raw text", lambda d: d.text),
    Layer.SYNTAX: ("syntax", lambda d: d.syntax),
    Layer.EMPTY_NODES: ("empty nodes", lambda d: d.empty_nodes),
    Layer.NON_REFERRING: ("non-referring mentions", lambda d: d.non_referring),
    Layer.TYPES: (
        "the types of non-referring mentions",
        _any_mention(lambda m: m.non_referring_type not in (None, "unknown")),
    ),
    Layer.DISCONTINUOUS: ("discontinuous mentions", _any_mention(lambda m: len(m.spans) > 1)),
    Layer.CROSSING: ("mentions that cross", lambda d: _crosses(d.markables)),
    Layer.SELF_CROSSING: (
        "mentions of one entity that cross",
        lambda d: any(map(_crosses, d.entities)),
    ),
    Layer.SPLIT_ANTECEDENTS: ("split antecedents", lambda d: d.split_antecedents),
    Layer.BRIDGING: ("bridging", lambda d: d.bridging),
    Layer.HEADS: ("heads", _any_mention(lambda m: m.head is not None)),
    Layer.MINIMAL: ("minimal spans", _any_mention(lambda m: m.minimal)),
    Layer.ATTRIBUTES: ("attributes", _any_mention(lambda m: m.attributes != Attributes())),
    Layer.ENTITY_TYPES: ("entity types", _any_mention(lambda m: m.extra.get("etype"))),
    Layer.PROPERTIES: (
        "other properties of mentions",
        _any_mention(lambda m: m.extra.keys() - {"eid", "etype"}),
    ),
    Layer.FIELDS: ("your own fields", lambda d: d.fields),
    Layer.EXPLANATIONS: ("explanations", _any_mention(lambda m: m.antecedent)),
}
# The loss of the first goes without saying where the second is lost.
IMPLIED_BY = {
    Layer.MID_LINE_SPEAKERS: Layer.SPEAKERS,
    Layer.TYPES: Layer.NON_REFERRING,
    Layer.SELF_CROSSING: Layer.CROSSING,
}
