"""Mentions, and the entities that they make up."""

import html
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from copy import copy
from dataclasses import dataclass, field, fields, make_dataclass
from typing import Literal, NamedTuple, get_args

from corefkit.errors import CorefkitError
from corefkit.languages import best_name

Category = Literal["noun", "pronoun"]
Definiteness = Literal["indefinite", "definite", "demonstrative", "expletive"]
Gender = Literal["masculine", "feminine", "neuter"]
Number = Literal["singular", "plural"]
EntityType = Literal[
    "none", "person", "function", "location", "organisation", "product", "time", "amount", "event",
    "other",
]  # fmt: skip

_INLINE = "a|abbr|b|br|cite|code|del|em|font|i|img|ins|mark|q|s|small|span|strong|sub|sup|u|wbr"
_MARKUP = re.compile(rf"</?(?:{_INLINE})(?:[\s/][^<>]*)?>|\*\*", re.IGNORECASE)
_REFERENCE = re.compile(r"&#?\w+;")


class Span(NamedTuple):
    """From `start` up to, but not including, `end`."""

    start: int
    end: int


class NodeId(NamedTuple):
    """Where an empty node stands. CoNLL-U's `5.1` has rank 1."""

    position: int  # the surface tokens before it
    sentence: int
    rank: int


class Attributes(NamedTuple):
    """The closed set of mention attributes. None is unknown."""

    category: Category | None = None
    definiteness: Definiteness | None = None
    gender: Gender | None = None
    number: Number | None = None
    entity_type: EntityType | None = None  # "none": known not to be a named entity
    new: bool | None = None  # discourse-new


ATTRIBUTE_VALUES: dict[str, tuple[object, ...]] = {
    "category": get_args(Category),
    "definiteness": get_args(Definiteness),
    "gender": get_args(Gender),
    "number": get_args(Number),
    "entity_type": get_args(EntityType),
    "new": (False, True),
}


class Reason(NamedTuple):
    """A feature of a predicted link, and how much it added to the link's score."""

    feature: str
    value: str
    weight: float


@dataclass(frozen=True, slots=True)
class Mention:
    """One or more stretches of tokens that together refer to something, or seem to.

    Empty nodes inside a span belong to the mention; `empty_nodes` lists only those at an edge or
    apart. A mention made of empty nodes alone (a zero) has one span of no width.
    """

    spans: tuple[Span, ...]
    empty_nodes: tuple[NodeId, ...] = ()
    head: int | NodeId | None = None
    minimal: tuple[Span, ...] = ()
    non_referring_type: str | None = None
    attributes: Attributes = Attributes()  # noqa: RUF009 - a tuple
    extra: Mapping[str, str] = field(default_factory=dict, hash=False)  # carried for writers
    antecedent: Span | None = field(default=None, compare=False)
    score: float | None = field(default=None, compare=False)  # of the link to the antecedent
    reasons: tuple[Reason, ...] = field(default=(), compare=False)
    probability: float | None = field(default=None, compare=False)
    attention: float | None = field(default=None, compare=False)
    # On a predicted pronoun: the calibrated probability that its entity's name is right for it.
    name_probability: float | None = field(default=None, compare=False)
    # Its document fills these in. The range is in the document's raw text, if it has one.
    text: str = field(default="", init=False, compare=False)
    start_char: int | None = field(default=None, init=False, compare=False)
    end_char: int | None = field(default=None, init=False, compare=False)

    def __post_init__(self) -> None:
        spans = merged(self.spans)
        nodes: tuple[NodeId, ...] = ()
        if self.empty_nodes:
            outside = (n for n in self.empty_nodes if not any(a < n.position < b for a, b in spans))
            nodes = tuple(sorted(set(outside)))
        if not spans and not nodes:
            raise CorefkitError(f"a mention needs a token or an empty node, but has {self.spans}.")
        object.__setattr__(self, "spans", spans or (Span(nodes[0].position, nodes[0].position),))
        object.__setattr__(self, "empty_nodes", nodes)
        object.__setattr__(self, "minimal", merged(self.minimal) if self.minimal else ())

    @classmethod
    def over(cls, start: int, end: int) -> "Mention":
        """Make the mention of one span. A corpus has a great many, so it is frozen afterwards."""
        mention: Mention = (_Unfrozen if start < end else cls)((Span(start, end),))
        object.__setattr__(mention, "__class__", cls)
        return mention

    @property
    def start(self) -> int:
        return self.spans[0].start

    @property
    def end(self) -> int:
        return self.spans[-1].end

    @property
    def hull(self) -> Span:
        return Span(self.start, self.end)

    @property
    def is_zero(self) -> bool:
        return self.start == self.end

    @property
    def extent(self) -> "Extent":
        """The words that it covers. No two mentions of a document have the same."""
        return self.spans, self.empty_nodes

    @property
    def indices(self) -> list[int]:
        return [index for span in self.spans for index in range(*span)]


# Mention's fields, which take a fifth of the time to fill in where they are not frozen.
_Unfrozen = make_dataclass(
    "_Unfrozen", [(each.name, each.type, copy(each)) for each in fields(Mention)], slots=True
)
Extent = tuple[tuple[Span, ...], tuple[NodeId, ...]]
Chain = tuple[Mention, ...]


class Entity(Chain):
    """The mentions of one thing, in text order."""

    __slots__ = ()

    @property
    def name(self) -> str:
        """What it is best called: a proper name, or else a description, or else a pronoun."""
        texts = [_without_markup(mention.text) for mention in self]
        name = best_name(texts)
        return name.text if name else texts[0]

    @property
    def type(self) -> str | None:
        """What kind of thing it is, such as `person`: the type that most of its mentions have."""
        types = Counter(kind for mention in self if (kind := mention.extra.get("etype")))
        return max(types, key=types.__getitem__, default=None)


def _without_markup(text: str) -> str:
    """A mention in a page is quoted with its markup, which is no part of a name."""
    return _REFERENCE.sub(lambda found: html.unescape(found[0]), _MARKUP.sub("", text)) or text


def text_order(mention: Mention) -> tuple[int, int, Extent]:
    """The key that sorts mentions by their starts, each before those nested in it."""
    spans = mention.spans
    return spans[0].start, -spans[-1].end, (spans, mention.empty_nodes)


def merged(spans: Iterable[tuple[int, int]]) -> tuple[Span, ...]:
    """The same tokens as the fewest spans, in order."""
    result: list[Span] = []
    for start, end in sorted(spans):
        if start > end:
            raise CorefkitError(f"the span ({start}, {end}) starts after it ends.")
        if result and start <= result[-1].end:
            result[-1] = Span(result[-1].start, max(end, result[-1].end))
        elif start < end:
            result.append(Span(start, end))
    return tuple(result)
