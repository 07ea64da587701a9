"""Singletons for texts that mark none, from another annotation of them or from a teacher's.

Such a text never says that a span is no mention. A model that learns much from them comes to
take the start of a short text, such as *Ann told her brother*, for one.
"""

from collections.abc import Sequence
from dataclasses import replace

from corefkit import Document, Entity, Mention
from corefkit.document import Unmarked
from corefkit.postprocess.heads import HeadFinder


def with_lessons(gold: Sequence[Document], lessons: Sequence[Document]) -> list[Document]:
    """Add a teacher's documents, in the languages and schemes that the others have.

    Those of the everyday texts only complete their own labels.
    """
    languages, schemes = {d.language for d in gold}, {d.scheme for d in gold}
    waiting = {d.name: d for d in lessons if d.language in languages and d.scheme in schemes}

    def taught(document: Document) -> Document:
        answer = document.corpus == "written" and waiting.pop(f"{document.name}.gum", None)
        return completed(document, answer) if answer else document

    return [*map(taught, gold), *waiting.values()]


def borrowing(chains: Document, full: Document) -> Document:
    """Add GUM's other mentions to OntoGUM as singletons, so that first mentions are found."""
    taken = [mention.hull for mention in chains.markables]
    starts, ends = {start for start, _ in taken}, {end for _, end in taken}

    def is_free(a: int, b: int) -> bool:
        crosses = any(a < c < b < d or c < a < d < b for c, d in taken)
        return a < b and not crosses and not (a in starts and b in ends)

    free = (m for m in full.mentions if len(m.spans) == 1 and is_free(*m.hull))
    singletons = (Entity([Mention(each.spans, extra=each.extra)]) for each in free)
    return replace(chains, entities=(*chains.entities, *singletons))


def completed(document: Document, answer: Document) -> Document:
    """With the answer's mentions that neither cross a marked one nor share its head."""
    head, kept = HeadFinder(document, parse=False), list(document.markables)

    def clash(a: Mention, b: Mention) -> bool:
        crossing = a.start < b.start < a.end < b.end or b.start < a.start < b.end < a.end
        return crossing or head(a) == head(b)

    for mention in (Mention(each.spans, extra=each.extra) for each in answer.mentions):
        if not any(clash(mention, each) for each in kept):
            kept.append(mention)
    singletons = (Entity([each]) for each in kept[len(document.markables) :])
    entities = *document.entities, *singletons
    return replace(document, entities=entities, unmarked=Unmarked(), scheme=answer.scheme)
