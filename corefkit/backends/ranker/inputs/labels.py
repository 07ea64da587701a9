"""What a model has weights for, which follows from its training data."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from corefkit.backends.protocol import Task, scheme_of
from corefkit.backends.ranker.inputs.batch import zeros_of
from corefkit.backends.ranker.options import OutputOptions
from corefkit.document import Document, Mention
from corefkit.errors import unknown

UNTYPED = "unknown"
_RAREST = 0.002  # of a corpus's mentions, for a zero's relation or an entity type to be learned
_FEWEST_ENTITIES = 100  # to tell that a scheme marks no singletons, or to fit its leaning
_STRAY_SINGLETONS = 0.02  # their share of entities, even in such a scheme


@dataclass(frozen=True)
class Leaning:
    """What decoding adds to the log-odds that a span is a mention, and that it joins a cluster."""

    mention: float = 0.0
    link: float = 0.0


class Labels(NamedTuple):
    """The classes that a model tells apart, and what it knows of each annotation scheme."""

    non_referring_types: list[str]
    genres: list[str]
    schemes: list[str]  # the first is the default
    split_antecedents: bool = False
    heads: bool = False
    zeros: tuple[str, ...] = ()  # the relations of those that it finds
    entity_types: tuple[str, ...] = ()
    first_schemes: dict[str, str] = {}  # noqa: RUF012 - each language's default, if it has several
    headless: tuple[str, ...] = ()  # the schemes that showed no heads, whose heads go by rule
    chains_only: tuple[str, ...] = ()  # the schemes that mark no singletons
    leanings: dict[str, Leaning] = {}  # noqa: RUF012 - by scheme

    @classmethod
    def of(cls, documents: Sequence[Document], options: OutputOptions, task: Task) -> "Labels":
        """Collect the labels of training documents."""
        classes = (class_of(m, options) for document in documents for m in document.non_referring)
        # A few marked words make no scheme, so they teach the default one.
        full = [document for document in documents if not document.unmarked.is_sparse]
        wants_heads = task.match == "head" if options.heads is None else options.heads
        zeros, types = list[str](), list[str]()
        for corpus in _distinct(map(corpus_of, documents)):
            own = [document for document in documents if corpus_of(document) == corpus]
            mentions = [m for document in own for entity in document.entities for m in entity]
            zeros += _common((r for d in own for _, r in zero_mentions(d).values()), len(mentions))
            kinds = [kind for m in mentions if (kind := m.extra.get("etype"))]
            types += _common(kinds, len(kinds)) if options.entity_types else ()
        headed = {scheme_of(document) for document in documents if shows_heads(document)}
        return cls(
            sorted(set(filter(None, classes))),
            sorted({document.genre for document in full if document.genre}),
            _distinct(map(scheme_of, full or documents)),
            any(document.split_antecedents for document in documents),
            wants_heads and bool(headed),
            tuple(_distinct(zeros)),
            tuple(_distinct(types)),
            {task.language_of(d): scheme_of(d) for d in reversed(full) if task.languages},
            tuple(sorted(set(map(scheme_of, full)) - headed if wants_heads else ())),
            tuple(without_singletons(documents, options)),
        )

    def adding(self, earlier: "Labels", options: OutputOptions) -> "Labels":
        """Add what the model that training continues from also knows."""
        classes = earlier.non_referring_types if options.non_referring == "types" else []
        types = earlier.entity_types if options.entity_types else ()
        return Labels(
            _distinct([*self.non_referring_types, *classes]),
            _distinct([*self.genres, *earlier.genres]),
            _distinct([*self.schemes, *earlier.schemes]),
            self.split_antecedents or earlier.split_antecedents,
            self.heads or earlier.heads,
            tuple(_distinct([*self.zeros, *earlier.zeros])),
            tuple(_distinct([*self.entity_types, *types])),
            {**earlier.first_schemes, **self.first_schemes} if self.first_schemes else {},
            (*self.headless, *(each for each in earlier.headless if each not in self.schemes)),
            tuple(_distinct([*self.chains_only, *earlier.chains_only])),
        )

    def leaning_as(self, earlier: "Labels", scheme: str) -> "Labels":
        """Take the earlier leanings. A new scheme takes that of `scheme`, if they are of a kind."""
        sources = {each: each if each in earlier.schemes else scheme for each in self.schemes}
        leanings = {
            each: earlier.leanings[source]
            for each, source in sources.items()
            if source in earlier.leanings
            and (each in self.chains_only) == (source in earlier.chains_only)
        }
        return self._replace(leanings=leanings)

    def genre_row(self, genre: str | None) -> int:
        """Number a genre from 1. Any that was not learned is 0."""
        return self.genres.index(genre) + 1 if genre in self.genres else 0

    def scheme_row(self, scheme: str | None) -> int:
        """Number a scheme, or the default one. One that was not learned is an error."""
        if scheme and scheme not in self.schemes:
            raise unknown("scheme for this model", scheme, self.schemes)
        return self.schemes.index(scheme) if scheme else 0


def corpus_of(document: Document) -> str:
    """Name a document's corpus, as the option `mix` does."""
    return document.corpus or scheme_of(document)


def without_singletons(
    documents: Sequence[Document], options: OutputOptions
) -> dict[str, list[Document]]:
    """Gather the documents of each scheme in which no singletons are marked, or learned."""
    full, found = [document for document in documents if not document.unmarked.is_sparse], {}
    for scheme in _distinct(map(scheme_of, full)):
        own = [document for document in full if scheme_of(document) == scheme]
        sizes = [len(entity) for document in own for entity in document.entities]
        has_singletons = options.singletons and sizes.count(1) > _STRAY_SINGLETONS * len(sizes)
        if not has_singletons and len(sizes) >= _FEWEST_ENTITIES:
            found[scheme] = own
    return found


def zero_mentions(document: Document) -> Mapping[Mention, tuple[int, str]]:
    """Find the word that each zero mention depends on, and their relation."""
    zeros = {node: zero for zero, node in zeros_of(document)}
    own = [m for m in document.mentions if m.is_zero] if zeros else []
    return {m: zeros[m.empty_nodes[0]] for m in own if m.empty_nodes[0] in zeros}


def shows_heads(document: Document) -> bool:
    """Whether mentions' heads are marked, or follow from a parse."""
    is_parsed = any(word.head is not None for word in document.syntax)
    return is_parsed or any(mention.head is not None for mention in document.mentions)


def class_of(mention: Mention, options: OutputOptions) -> str | None:
    """Name the class that a non-referring mention is learned as."""
    classes = {"types": mention.non_referring_type, "untyped": UNTYPED, "none": None}
    return classes[options.non_referring]


def _common(names: Iterable[str], total: int) -> tuple[str, ...]:
    return tuple(name for name, count in Counter(names).most_common() if count > _RAREST * total)


def _distinct(names: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(names))
