"""What a corpus holds, in numbers."""

from collections.abc import Sequence

from corefkit.document import Document


def statistics(documents: Sequence[Document]) -> dict[str, int]:
    sizes = [len(entity) for document in documents for entity in document.entities]
    return {
        "documents": len(documents),
        "sentences": sum(len(document.sentences) for document in documents),
        "tokens": sum(len(document.tokens) for document in documents),
        "mentions": sum(sizes),
        "entities": len(sizes),
        "singletons": sizes.count(1),
        "non_referring": sum(len(document.non_referring) for document in documents),
    }
