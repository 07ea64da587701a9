"""Comparing two tokenisations of one text, where at least one was made from raw text by rule."""

from bisect import bisect_left
from dataclasses import replace
from itertools import accumulate, pairwise

from corefkit.document import Document, Mention, NodeId, Span, with_mentions


def letters(document: Document) -> str:
    return "".join("".join(document.tokens).split())


def on_shared_tokens(key: Document, response: Document) -> tuple[Document, Document] | None:
    """Cut both documents wherever either has a token boundary. None if their letters differ."""
    if key.text is None and response.text is None:
        return None
    key_words, response_words = (["".join(t.split()) for t in d.tokens] for d in (key, response))
    if "".join(key_words) != "".join(response_words) or not all([*key_words, *response_words]):
        return None
    key_edges, response_edges = ([0, *accumulate(map(len, w))] for w in (key_words, response_words))
    edges = sorted({*key_edges, *response_edges})
    return _recut(key, key_edges, edges), _recut(response, response_edges, edges)


def _recut(document: Document, own: list[int], shared: list[int]) -> Document:
    """Move a document onto the shared tokens. Empty nodes are left out: raw text has none."""
    index = [bisect_left(shared, edge) for edge in own]

    def moved(spans: tuple[Span, ...]) -> tuple[Span, ...]:
        return tuple(Span(index[a], index[b]) for a, b in spans if 0 <= a < b < len(index))

    def recut(m: Mention) -> Mention:
        head = None if m.head is None or isinstance(m.head, NodeId) else index[m.head]
        return replace(m, spans=moved(m.spans), empty_nodes=(), head=head, minimal=moved(m.minimal))

    text = letters(document)
    bare = Document(
        name=document.name,
        tokens=tuple(text[start:end] for start, end in pairwise(shared)),
        sentences=moved(document.sentences),
        language=document.language,
        scheme=document.scheme,
        fields=document.fields,
        unmarked=document.unmarked,
    )
    surface = {m.extent: recut(m) for m in document.markables if not m.empty_nodes}
    return with_mentions(bare, document, surface)
