"""A text in tokens, with all its layers."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import chain
from typing import Any, NamedTuple

from corefkit.document.links import Bridge, SplitAntecedent, bridges_among, nearest, splits_among
from corefkit.document.mentions import (
    ATTRIBUTE_VALUES,
    Attributes,
    Entity,
    Extent,
    Mention,
    NodeId,
    Span,
    text_order,
)
from corefkit.errors import CorefkitError
from corefkit.languages import base_language, guess_language


class Word(NamedTuple):
    """A token's Universal Dependencies analysis. `_` is unknown, as in CoNLL-U."""

    lemma: str = "_"
    upos: str = "_"
    xpos: str = "_"
    feats: str = "_"
    head: int | None = None  # the parent's token index; -1 for the root
    deprel: str = "_"
    deps: str = "_"


class EmptyNode(NamedTuple):
    """A word with no surface text, such as a dropped pronoun."""

    id: NodeId
    form: str = "_"
    word: Word = Word()
    misc: str = "_"


class Multiword(NamedTuple):
    """One written word that is several tokens: French *du* for *de le*."""

    span: Span
    form: str
    misc: str = "_"


class Carried(NamedTuple):
    """What a file held beyond this model. Only writers look at it."""

    header: str | None = None  # CoNLL-2012's "#begin document" line
    columns: tuple[tuple[str, ...], ...] = ()  # CoNLL-2012's other columns, for each token
    comments: tuple[tuple[str, ...], ...] = ()  # CoNLL-U's, for each sentence
    misc: tuple[str, ...] = ()  # CoNLL-U's last column less coreference, for each token
    multiwords: tuple[Multiword, ...] = ()


class Unmarked(NamedTuple):
    """What a partial annotation leaves out, so that training learns nothing from its absence."""

    words: tuple[str, ...] = ()  # in lower case. Where one is not marked, it may refer to anything
    singletons: bool = False  # any other phrase may be a mention, but of nothing else in the text
    others: bool = False  # any other phrase may refer to anything

    @property
    def is_sparse(self) -> bool:
        """Whether so little is marked that it shows nothing of what counts as a mention."""
        return self.singletons or self.others


@dataclass(frozen=True, slots=True, repr=False)
class Document:
    """A text in tokens, with its entities (singletons included) and non-referring mentions.

    Optional layers are empty when absent, and otherwise have one item for each token. With no
    `sentences`, the tokens are one sentence. The links in `split_antecedents` and `bridging` join
    its own mentions: a link to one that it does not have is left out.
    """

    name: str
    tokens: tuple[str, ...]
    sentences: tuple[Span, ...] = ()
    entities: tuple[Entity, ...] = ()
    non_referring: tuple[Mention, ...] = ()
    speakers: tuple[str | None, ...] = ()
    language: str | None = None
    genre: str | None = None  # or sub-corpus
    corpus: str | None = None
    scheme: str | None = None  # the annotation guidelines
    text: str | None = None
    offsets: tuple[Span, ...] = ()  # each token's characters in `text`
    syntax: tuple[Word, ...] = ()
    empty_nodes: tuple[EmptyNode, ...] = ()
    carried: Carried = Carried()  # noqa: RUF009 - a tuple
    fields: Mapping[str, Any] = field(default_factory=dict, hash=False)  # the user's own
    unmarked: Unmarked = Unmarked()  # noqa: RUF009 - a tuple
    split_antecedents: tuple[SplitAntecedent, ...] = ()
    bridging: tuple[Bridge, ...] = ()

    def __post_init__(self) -> None:
        mentions = chain(*self.entities, self.non_referring)
        if isinstance(self.tokens, str) or not all(isinstance(m, Mention) for m in mentions):
            raise TypeError("a document takes a sequence of tokens, and entities made of Mentions")
        whole = (Span(0, len(self.tokens)),) if self.tokens else ()
        entities = (tuple(sorted(entity, key=text_order)) for entity in self.entities if entity)
        canonical = {
            "tokens": tuple(self.tokens),
            "sentences": tuple(Span(*sentence) for sentence in self.sentences) or whole,
            "entities": tuple(sorted(entities, key=lambda entity: text_order(entity[0]))),
            "non_referring": tuple(sorted(self.non_referring, key=text_order)),
            "speakers": tuple(self.speakers) if any(self.speakers) else (),
            "offsets": tuple(each if type(each) is Span else Span(*each) for each in self.offsets),
            "syntax": tuple(self.syntax),
            "empty_nodes": tuple(sorted(self.empty_nodes, key=lambda node: node.id)),
        }
        for name, value in canonical.items():
            object.__setattr__(self, name, value)
        if fault := _layer_fault(self) or _mention_fault(self):
            raise CorefkitError(f'document "{self.name}": {fault}.')
        worded = self._worded
        object.__setattr__(self, "entities", tuple(Entity(map(worded, e)) for e in self.entities))
        object.__setattr__(self, "non_referring", tuple(map(worded, self.non_referring)))
        is_linked = self.split_antecedents or self.bridging
        own = {m.extent: m for m in chain(*self.entities, self.non_referring)} if is_linked else {}
        object.__setattr__(self, "split_antecedents", splits_among(self.split_antecedents, own))
        object.__setattr__(self, "bridging", bridges_among(self.bridging, own))

    def _worded(self, mention: Mention) -> Mention:
        """Fill in a mention's text. They are many, so only one in use elsewhere is copied."""
        spans, offsets = mention.spans, self.offsets
        first, last = spans[0][0], spans[-1][1] - 1
        if offsets and self.text and first <= last:
            text = " ".join([self.text[offsets[a][0] : offsets[b - 1][1]] for a, b in spans])
            start, end = offsets[first][0], offsets[last][1]
        else:
            words = self.tokens[first : last + 1] if len(spans) == 1 else self.words(mention)
            text, start, end = " ".join(words), None, None
        if mention.text == text and mention.start_char == start:
            return mention
        own = replace(mention) if mention.text else mention
        object.__setattr__(own, "text", text)
        object.__setattr__(own, "start_char", start)
        object.__setattr__(own, "end_char", end)
        return own

    def __repr__(self) -> str:
        return f"<Document {self.name!r}: {len(self.tokens)} tokens, {len(self.entities)} entities>"

    @property
    def mentions(self) -> list[Mention]:
        """The referring mentions, in text order."""
        return sorted((mention for entity in self.entities for mention in entity), key=text_order)

    @property
    def markables(self) -> list[Mention]:
        """Every mention, referring or not, in text order."""
        return sorted([*self.mentions, *self.non_referring], key=text_order)

    @property
    def turns(self) -> list[Span]:
        """The stretches between changes of speaker."""
        speakers = self.speakers
        changes = [i for i in range(1, len(speakers)) if speakers[i] != speakers[i - 1]]
        return cut_at(changes, len(self.tokens))

    def words(self, mention: Mention) -> list[str]:
        return [token for start, end in mention.spans for token in self.tokens[start:end]]


def with_mentions(
    target: Document, source: Document, changed: Mapping[Extent, Mention]
) -> Document:
    """`target` with the coreference of `source`, each of whose mentions is as `changed` has it.

    One that is not there is left out, and its links pass to the nearest that its entity has left.
    """
    *entities, non_referring = (
        Entity(changed[mention.extent] for mention in group if mention.extent in changed)
        for group in (*source.entities, source.non_referring)
    )
    ends = dict(changed)
    for entity in source.entities if source.split_antecedents or source.bridging else ():
        if left := [mention for mention in entity if mention.extent in changed]:
            gone = (mention for mention in entity if mention.extent not in changed)
            ends |= {mention.extent: changed[nearest(left, mention).extent] for mention in gone}
    return replace(
        target,
        entities=tuple(entities),
        non_referring=non_referring,
        split_antecedents=splits_among(source.split_antecedents, ends),
        bridging=bridges_among(source.bridging, ends),
    )


def language_in(document: Document) -> str:
    """Give the code of the language that it states, or else of the one that its words suggest."""
    return base_language(document.language or guess_language(document.tokens))


def cut_at(cuts: Iterable[int], length: int) -> list[Span]:
    """The non-empty spans into which `cuts` divide `length` tokens."""
    edges = sorted({0, length, *cuts})
    return list(map(Span, edges, edges[1:]))


def _layer_fault(document: Document) -> str | None:
    size, carried, sentences = len(document.tokens), document.carried, document.sentences
    layers = {
        "speakers": document.speakers,
        "offsets": document.offsets,
        "syntax": document.syntax,
        "columns": carried.columns,
        "misc": carried.misc,
    }
    for name, layer in layers.items():
        if layer and len(layer) != size:
            return f"{name} has {len(layer)} items for {size} tokens"
    edges = [0, *(end for _, end in sentences)]
    are_in_order = all(edge == a < b for edge, (a, b) in zip(edges, sentences, strict=False))
    if edges[-1] != size or not are_in_order:
        return "the sentences do not cover the tokens once each, in order"
    if carried.comments and len(carried.comments) != len(sentences):
        return f"there are comments for {len(carried.comments)} of {len(sentences)} sentences"
    for token, (start, end) in zip(document.tokens, document.offsets, strict=False):
        if start < 0 or (document.text or "")[start:end] != token:
            return f'the token "{token}" is not what the text has at its offsets, {start} to {end}'
    for position, sentence, _ in (node.id for node in document.empty_nodes):
        known = 0 <= sentence < len(sentences)
        if not known or not sentences[sentence].start <= position <= sentences[sentence].end:
            return f"the empty node at token {position} lies outside its sentence"
    return None


def _mention_fault(document: Document) -> str | None:
    nodes = {node.id for node in document.empty_nodes}
    seen: set[Extent] = set()
    for group in (*document.entities, document.non_referring):
        refers = group is not document.non_referring
        for mention in group:
            spans, extent = mention.spans, mention.extent
            if spans[0].start < 0 or spans[-1].end > len(document.tokens):
                fault = f"lies outside its {len(document.tokens)} tokens"
            elif extent in seen:
                fault = "is there twice"
            elif mention.empty_nodes and not nodes.issuperset(mention.empty_nodes):
                fault = "has an empty node that the document lacks"
            elif refers != (mention.non_referring_type is None):
                fault = "needs a non_referring_type if it is non-referring, and only then"
            elif not _is_valid(mention.attributes):
                fault = f"has a value outside the closed set in {mention.attributes}"
            else:
                seen.add(extent)
                continue
            return f"the mention {tuple(mention.hull)} {fault}"
    return None


@cache
def _is_valid(attributes: Attributes) -> bool:
    values = attributes._asdict().items()
    return all(value is None or value in ATTRIBUTE_VALUES[name] for name, value in values)
