"""What a corpus holds, in numbers."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

from corefkit.document import Document

# The lower edge of each bucket.
_CHAIN_LENGTHS = (1, 2, 3, 4, 6, 11, 21, 51)
_SENTENCE_DISTANCES = (0, 1, 2, 3, 6, 11, 21)
_MENTION_DISTANCES = (1, 2, 3, 6, 11, 21, 51, 101)


def statistics(documents: Sequence[Document]) -> dict[str, Any]:
    """Count what the documents hold. A distance is back to the chain's previous mention."""
    sizes = [len(entity) for document in documents for entity in document.entities]
    distances = [pair for document in documents for pair in _distances(document)]
    return {
        "documents": len(documents),
        "sentences": sum(len(document.sentences) for document in documents),
        "tokens": sum(len(document.tokens) for document in documents),
        "mentions": sum(sizes),
        "entities": len(sizes),
        "singletons": sizes.count(1),
        "singleton_share": sizes.count(1) / len(sizes) if sizes else 0.0,
        "non_referring": sum(len(document.non_referring) for document in documents),
        "longest_chain": max(sizes, default=0),
        "chain_lengths": _histogram(sizes, _CHAIN_LENGTHS),
        "sentence_distances": _histogram([each for each, _ in distances], _SENTENCE_DISTANCES),
        "mention_distances": _histogram([each for _, each in distances], _MENTION_DISTANCES),
    }


def _distances(document: Document) -> Iterator[tuple[int, int]]:
    starts = [sentence.start for sentence in document.sentences]
    places = {m.extent: (bisect_right(starts, m.start), n) for n, m in enumerate(document.mentions)}
    for entity in document.entities:
        for earlier, later in pairwise(places[mention.extent] for mention in entity):
            yield later[0] - earlier[0], later[1] - earlier[1]


def _histogram(values: Sequence[int], edges: Sequence[int]) -> dict[str, int]:
    labels = [str(low) if high == low + 1 else f"{low}-{high - 1}" for low, high in pairwise(edges)]
    counts = Counter(bisect_right(edges, value) - 1 for value in values)
    return {label: counts[number] for number, label in enumerate([*labels, f"{edges[-1]}+"])}
