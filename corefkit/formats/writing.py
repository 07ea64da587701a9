"""Documents to a file or a stream, with one warning for each layer that the format cannot hold."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from corefkit.document import Attributes, Document, Entity
from corefkit.errors import warn
from corefkit.formats.registry import Format

LAYERS: dict[str, Callable[[Document], object]] = {
    "speakers": lambda document: document.speakers,
    "non-referring mentions": lambda document: document.non_referring,
    "discontinuous mentions": lambda document: any(len(m.spans) > 1 for m in document.markables),
    "empty nodes": lambda document: document.empty_nodes,
    "heads": lambda document: any(m.head is not None or m.minimal for m in document.markables),
    "attributes": lambda document: any(m.attributes != Attributes() for m in document.markables),
    "syntax": lambda document: document.syntax,
    "genres": lambda document: document.genre,
    "mentions of one entity that cross": lambda document: any(map(_crosses, document.entities)),
    "raw text": lambda document: document.text,
    "your own fields": lambda document: document.fields,
}


def render(documents: Iterable[Document], format: Format) -> Iterator[str]:
    """The file's text, a document at a time."""
    assert format.write is not None
    return format.write(_named_apart(_warning_of_losses(documents, format)))


def _warning_of_losses(documents: Iterable[Document], format: Format) -> Iterator[Document]:
    at_risk = [layer for layer in LAYERS if layer not in format.keeps]
    for document in documents:
        for layer in [layer for layer in at_risk if LAYERS[layer](document)]:
            at_risk.remove(layer)
            warn(f"{format.name} cannot hold {layer}; jsonl keeps everything.")
        yield document


def _named_apart(documents: Iterable[Document]) -> Iterator[Document]:
    """Documents from different places may share a name, which one file cannot hold twice."""
    taken: set[str] = set()
    for document in documents:
        name, copy = document.name, 1
        while name in taken:
            copy += 1
            name = f"{document.name}-{copy}"
        taken.add(name)
        if copy == 2:
            warn(f'several documents are named "{document.name}"; the later ones are numbered.')
        yield document if copy == 1 else replace(document, name=name)


def _crosses(entity: Entity) -> bool:
    enclosing: list[int] = []  # the ends of the mentions that are open
    for mention in entity:
        while enclosing and enclosing[-1] <= mention.start:
            enclosing.pop()
        if enclosing and enclosing[-1] < mention.end:
            return True
        enclosing.append(mention.end)
    return False
