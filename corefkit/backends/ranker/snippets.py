"""Short texts cut from long ones. An encoder reads two sentences alone otherwise than in a page."""

import random
from collections.abc import Iterator, Sequence

from corefkit.document import Document, Entity, Mention, Span
from corefkit.text.lexicon import PRONOUN_KINDS, plain, pronoun_kind

_SENTENCES = (1, 2, 2, 3, 4)
_LONGEST = 80  # tokens
_NEEDS_ANTECEDENT = {PRONOUN_KINDS.index(kind) for kind in ("third", "possessive", "reflexive")}


def snippets(
    documents: Sequence[Document], share: float, language: str, seed: int
) -> list[Document]:
    """Runs of sentences that make sense alone, up to that share of the documents' tokens."""
    draws = random.Random(seed)
    found = [
        snippet
        for document in (documents if share else ())
        for snippet in _runs(document, draws)
        if len(snippet.tokens) <= _LONGEST and _stands_alone(snippet, language)
    ]
    draws.shuffle(found)
    room = share * sum(len(document.tokens) for document in documents)
    return [each for each in found if (room := room - len(each.tokens)) >= 0]


def _runs(document: Document, draws: random.Random) -> Iterator[Document]:
    for first in range(len(document.sentences)):
        yield _cut(document, document.sentences[first : first + draws.choice(_SENTENCES)])


def _cut(document: Document, sentences: Sequence[Span]) -> Document:
    """With no genre, as raw text has none."""
    start, end = sentences[0].start, sentences[-1].end

    def moved(spans: Sequence[Span]) -> tuple[Span, ...]:
        return tuple(Span(a - start, b - start) for a, b in spans)

    def within(mentions: Sequence[Mention]) -> list[Mention]:
        return [
            Mention(moved(m.spans), non_referring_type=m.non_referring_type)
            for m in mentions
            if start <= m.start < m.end <= end and not m.empty_nodes
        ]

    return Document(
        name=document.name,
        tokens=document.tokens[start:end],
        sentences=moved(sentences),
        entities=tuple(Entity(within(entity)) for entity in document.entities),
        non_referring=tuple(within(document.non_referring)),
        speakers=document.speakers[start:end],
        corpus=document.corpus,
        scheme=document.scheme,
    )


def _stands_alone(snippet: Document, language: str) -> bool:
    """It has a link, and no pronoun that has lost its antecedent."""
    firsts = (plain(entity[0].text) for entity in snippet.entities)
    return any(len(entity) > 1 for entity in snippet.entities) and not any(
        pronoun_kind(word, language) in _NEEDS_ANTECEDENT for word in firsts
    )
