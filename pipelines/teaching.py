"""A teacher's singletons, for texts that mark none.

Such a text never says that a span is no mention. A model that learns much from them comes to
take the start of a short text, such as *Ann told her brother*, for one.
"""

from collections.abc import Sequence
from dataclasses import replace

from corefkit import Document, Entity, Mention, TrainedModel
from corefkit.document import Unmarked
from corefkit.postprocess.heads import HeadFinder

_NO_SINGLETONS = Unmarked(singletons=True)


def with_singletons(
    documents: Sequence[Document], teacher: TrainedModel, every: int = 1
) -> list[Document]:
    """Of those that lack them, one in `every` is completed and the rest are left out."""
    lacking = [each for each in documents if each.unmarked == _NO_SINGLETONS][::every]
    others = (each for each in documents if each.unmarked != _NO_SINGLETONS)
    return [*others, *map(completed, lacking, teacher.predict(lacking))]


def completed(document: Document, answer: Document) -> Document:
    """With the answer's mentions that neither cross a marked one nor share its head."""
    head, kept = HeadFinder(document, parse=False), list(document.markables)

    def clash(a: Mention, b: Mention) -> bool:
        crossing = a.start < b.start < a.end < b.end or b.start < a.start < b.end < a.end
        return crossing or head(a) == head(b)

    for mention in (Mention(each.spans) for each in answer.mentions):
        if not any(clash(mention, each) for each in kept):
            kept.append(mention)
    singletons = (Entity([each]) for each in kept[len(document.markables) :])
    entities = *document.entities, *singletons
    return replace(document, entities=entities, unmarked=Unmarked(), scheme=answer.scheme)
