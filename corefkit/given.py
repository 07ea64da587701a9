"""What a model may see, and how its answer goes back on the original.

Corpora are full of fields that give the answer away, so `strip` builds a new document from an
allow-list. A layer added to the document model stays hidden until it is named here.
"""

import html
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from corefkit.document import (
    Attributes,
    Bridge,
    Document,
    EmptyNode,
    Entity,
    Mention,
    NodeId,
    Span,
    SplitAntecedent,
    Unmarked,
    Word,
    with_mentions,
)
from corefkit.errors import CorefkitError, unknown

GOLD_LAYERS = ("mentions", "attributes", "new", "syntax", "zeros")

ONTONOTES_MARKS = {
    "-LRB-": "(", "-RRB-": ")", "-LCB-": "{", "-RCB-": "}", "-LSB-": "[", "-RSB-": "]",
    "/.": ".", "/?": "?", "/-": "-",
}  # fmt: skip

# Fields of other tools' JSON Lines that restate the coreference.
_COREFERENCE_FIELDS = (
    "split_antecedents",
    "split_antecedents_",
    "predicted_clusters",
    "clusters_strings",
    "character_ids",
    "character_names",
    "character_quotations",
)
_COREFERENCE_COMMENT = "# meta::salientEntities"  # GUM's list of entity ids


class Given(NamedTuple):
    """The gold layers that a model gets beside the text."""

    mentions: bool = False
    attributes: bool = False
    new: bool = False
    syntax: bool = False
    zeros: bool = False  # where the empty nodes are, and what they depend on

    @classmethod
    def parse(cls, names: str | Iterable[str]) -> "Given":
        listed = names.split(",") if isinstance(names, str) else names
        layers = {name.strip().lower() for name in listed} - {"text", ""}
        if strangers := sorted(layers.difference(GOLD_LAYERS)):
            raise unknown("layer for --given", strangers[0], ["text", *GOLD_LAYERS])
        given = cls(*(layer in layers for layer in GOLD_LAYERS))
        if (given.attributes or given.new) and not given.mentions:
            raise CorefkitError(
                f"--given {given} describes mentions, but does not give them.\n"
                f"Pass --given mentions,{given}."
            )
        return given

    @property
    def layers(self) -> list[str]:
        return [layer for layer in GOLD_LAYERS if getattr(self, layer)]

    def with_parses(self, annotator: str | None) -> "Given":
        """Add `syntax` if there is an annotator, whose parses a back-end takes as a corpus's."""
        return self._replace(syntax=True) if annotator else self

    def __str__(self) -> str:
        return ",".join(self.layers) or "text"


class Prediction(NamedTuple):
    """A back-end's answer for one document. Its links join mentions that it lists.

    `empty_nodes` are those that it adds to the document, for its zeros.
    """

    entities: Sequence[Sequence[Mention]] = ()
    non_referring: Sequence[Mention] = ()
    split_antecedents: Sequence[SplitAntecedent] = ()
    bridging: Sequence[Bridge] = ()
    empty_nodes: Sequence[EmptyNode] = ()


def strip(document: Document, given: Given) -> Document:
    """The document as a model may see it. Given markables come each as an entity of its own."""
    markables: dict[tuple[Span, ...], Mention] = {}
    for markable in document.markables if given.mentions else ():
        if not markable.is_zero:
            attributes = markable.attributes if given.attributes else Attributes()
            attributes = attributes._replace(new=markable.attributes.new if given.new else None)
            markables.setdefault(markable.spans, Mention(markable.spans, attributes=attributes))
    # Enhanced dependencies point at empty nodes, and from a relative pronoun to its antecedent.
    syntax = tuple(word._replace(deps="_") for word in document.syntax) if given.syntax else ()
    nodes = document.empty_nodes if given.zeros else ()
    if document.text is None:  # e2e-coref's JSON Lines keep OntoNotes' spelling
        tokens = tuple(map(ONTONOTES_MARKS.get, document.tokens, document.tokens))
    else:
        tokens = _canonical(document.tokens)
    return Document(
        name="",
        tokens=tokens,
        sentences=document.sentences,
        speakers=document.speakers,
        language=document.language,
        genre=document.genre,
        entities=tuple(Entity([markable]) for markable in markables.values()),
        syntax=syntax,
        # A node's form and features would tell its antecedent.
        empty_nodes=tuple(EmptyNode(n.id, word=Word(deps=n.word.deps)) for n in nodes),
    )


def _canonical(tokens: tuple[str, ...]) -> tuple[str, ...]:
    """Spell alike what looks alike: compose accents, and drop what is not printed."""
    if "&" in (whole := "".join(tokens)) and ";" in whole:  # as in HTML's &rsquo;
        whole = "".join(tokens := tuple(html.unescape(t) if ";" in t else t for t in tokens))
    if whole.isprintable() and unicodedata.is_normalized("NFC", whole):
        return tokens
    printed = ("".join(filter(str.isprintable, token)) or token for token in tokens)
    return tuple(unicodedata.normalize("NFC", token) for token in printed)


def graft(original: Document, prediction: Prediction, scheme: str | None = None) -> Document:
    """The original with the prediction, made in `scheme`, in place of all its coreference."""
    comments = tuple(
        tuple(comment for comment in sentence if not comment.startswith(_COREFERENCE_COMMENT))
        for sentence in original.carried.comments
    )
    grafted = replace(
        original,
        empty_nodes=tuple(prediction.empty_nodes) or original.empty_nodes,
        carried=original.carried._replace(comments=comments),
        entities=tuple(map(Entity, prediction.entities)),
        non_referring=tuple(prediction.non_referring),
        split_antecedents=tuple(prediction.split_antecedents),
        bridging=tuple(prediction.bridging),
        scheme=scheme,
        unmarked=Unmarked(),
        fields={k: v for k, v in original.fields.items() if k not in _COREFERENCE_FIELDS},
    )
    return _among_nodes(grafted, original.empty_nodes) if prediction.empty_nodes else grafted


def _among_nodes(document: Document, earlier: Sequence[EmptyNode]) -> Document:
    """Put back the `earlier` empty nodes. Each replaces a predicted one of the same dependency."""
    free = {(n.id.sentence, dep): n.id for n in earlier for dep in n.word.deps.split("|")}
    ranks = {node.id[:2]: node.id.rank for node in earlier}  # the last at each place
    nodes, ids, taken = list(earlier), {}, set[NodeId]()
    for node in document.empty_nodes:
        place, found = node.id[:2], free.get((node.id.sentence, node.word.deps))
        if found is None or found in taken:
            ranks[place] = ranks.get(place, 0) + 1
            nodes.append(node._replace(id=(found := NodeId(*place, ranks[place]))))
        ids[node.id] = found
        taken.add(found)

    def moved(mention: Mention) -> Mention:
        if not mention.empty_nodes:
            return mention
        head = ids[mention.head] if isinstance(mention.head, NodeId) else mention.head
        return replace(
            mention, empty_nodes=tuple(map(ids.__getitem__, mention.empty_nodes)), head=head
        )

    bare = replace(document, entities=(), non_referring=(), empty_nodes=tuple(nodes))
    return with_mentions(bare, document, {m.extent: moved(m) for m in document.markables})


def missing_layers(documents: Sequence[Document], given: Given) -> Given:
    """The layers that `given` names and none of the documents has."""
    if not given.layers:
        return given
    attributes = {m.attributes for document in documents for m in document.markables}
    return Given(
        mentions=given.mentions and not attributes,
        attributes=given.attributes and not any(any(a._replace(new=None)) for a in attributes),
        new=given.new and all(each.new is None for each in attributes),
        syntax=given.syntax and not any(document.syntax for document in documents),
        zeros=given.zeros and not any(document.empty_nodes for document in documents),
    )
