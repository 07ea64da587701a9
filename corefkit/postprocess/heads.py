"""Heads for mentions that have none.

A head by rule can always be found again, so predictions do not store one. Head match and the
CoNLL-U writer ask for it here, and so they agree.
"""

from dataclasses import replace
from functools import cached_property

from corefkit.document import Document, Entity, Mention, NodeId, language_in
from corefkit.languages import language_of
from corefkit.text.heads import Tree


class HeadFinder:
    """The head of any mention of a document.

    A prediction lies on its original's gold parse, which it may not profit from. So the parse is
    used only with `parse`, or within a minimal span, which only annotators mark.
    """

    def __init__(self, document: Document, *, parse: bool = False) -> None:
        self._document, self._parse = document, parse

    @cached_property
    def _language(self) -> str:
        return language_in(self._document)

    @cached_property
    def _depths(self) -> list[int]:
        """Each token's depth in the parse, or nothing if there is no parse."""
        is_parsed = any(word.head is not None for word in self._document.syntax)
        return Tree(self._document).depths.tolist() if is_parsed else []

    def __call__(self, mention: Mention) -> int | NodeId:
        if not (words := mention.indices):
            return mention.empty_nodes[0]
        core = [n for n in words if any(a <= n < b for a, b in mention.minimal)]
        words, document = core or words, self._document
        if len(words) == 1:
            return words[0]
        if (self._parse or core) and self._depths:
            return min(words, key=lambda n: (document.syntax[n].upos == "PUNCT", self._depths[n]))
        return words[language_of(self._language).phrases.head([document.tokens[n] for n in words])]


def with_heads(document: Document, *, parse: bool = False, anew: bool = False) -> Document:
    """The document with a head on every mention. Those that it has stay, unless `anew`."""
    if not anew and all(mention.head is not None for mention in document.markables):
        return document
    find = HeadFinder(document, parse=parse)

    def headed(mention: Mention) -> Mention:
        return replace(mention, head=find(mention)) if anew or mention.head is None else mention

    return replace(
        document,
        entities=tuple(Entity(map(headed, entity)) for entity in document.entities),
        non_referring=tuple(map(headed, document.non_referring)),
    )


def lacks_heads(document: Document) -> bool:
    """Whether only a rule can tell the head of some mention."""
    return any(m.head is None and not m.minimal and len(m.indices) > 1 for m in document.mentions)
