"""What a model has weights for, which follows from its training data."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from corefkit.backends.protocol import Task, scheme_of
from corefkit.backends.ranker.inputs.zeros import zero_mentions
from corefkit.backends.ranker.options import OutputOptions
from corefkit.document import Document, Mention
from corefkit.errors import unknown

UNTYPED = "unknown"
_RAREST_ZERO = 0.002  # of all mentions
_FEWEST_ENTITIES = 100  # to tell that a scheme marks no singletons, or to fit its leaning
_STRAY_SINGLETONS = 0.02  # their share of entities, even in such a scheme


@dataclass(frozen=True)
class Leaning:
    """What decoding adds to the log-odds that a span is a mention, and that it joins a cluster."""

    mention: float = 0.0
    link: float = 0.0


class Labels(NamedTuple):
    types: list[str]  # of non-referring mention
    genres: list[str]
    schemes: list[str]  # the first is the default
    split_antecedents: bool = False
    heads: bool = False
    zeros: tuple[str, ...] = ()  # the relations of those that it finds
    first_schemes: Mapping[str, str] = {}  # the default for each language, where it has several
    headless: tuple[str, ...] = ()  # the schemes that showed no heads, whose heads go by rule
    chains_only: tuple[str, ...] = ()  # the schemes that mark no singletons
    leanings: Mapping[str, Leaning] = {}  # by scheme

    @classmethod
    def of(cls, documents: Sequence[Document], options: OutputOptions, task: Task) -> "Labels":
        types = (type_of(m, options) for document in documents for m in document.non_referring)
        # A few marked words make no scheme, so they teach the default one.
        full = [document for document in documents if not document.unmarked.is_sparse]
        wants_heads = task.match == "head" if options.heads is None else options.heads
        zeros = Counter(z.relation for d in documents for z in zero_mentions(d).values())
        mentions = sum(len(entity) for document in documents for entity in document.entities)
        headed = {scheme_of(document) for document in documents if shows_heads(document)}
        return cls(
            sorted(set(filter(None, types))),
            sorted({document.genre for document in full if document.genre}),
            _distinct(map(scheme_of, full or documents)),
            any(document.split_antecedents for document in documents),
            wants_heads and bool(headed),
            tuple(each for each, count in zeros.most_common() if count > _RAREST_ZERO * mentions),
            {task.language_of(d): scheme_of(d) for d in reversed(full) if task.languages},
            tuple(sorted(set(map(scheme_of, full)) - headed if wants_heads else ())),
            tuple(without_singletons(documents, options)),
        )

    def adding(self, earlier: "Labels", options: OutputOptions) -> "Labels":
        """With what the model that training continues from also knows."""
        types = earlier.types if options.non_referring == "types" else []
        return Labels(
            _distinct([*self.types, *types]),
            _distinct([*self.genres, *earlier.genres]),
            _distinct([*self.schemes, *earlier.schemes]),
            self.split_antecedents or earlier.split_antecedents,
            self.heads or earlier.heads,
            tuple(_distinct([*self.zeros, *earlier.zeros])),
            {**earlier.first_schemes, **self.first_schemes} if self.first_schemes else {},
            (*self.headless, *(each for each in earlier.headless if each not in self.schemes)),
            tuple(_distinct([*self.chains_only, *earlier.chains_only])),
        )

    def leaning_as(self, earlier: "Labels", scheme: str) -> "Labels":
        """With the earlier leanings. A new scheme takes that of `scheme`, if they are of a kind."""
        sources = {each: each if each in earlier.schemes else scheme for each in self.schemes}
        leanings = {
            each: earlier.leanings[source]
            for each, source in sources.items()
            if source in earlier.leanings
            and (each in self.chains_only) == (source in earlier.chains_only)
        }
        return self._replace(leanings=leanings)

    def finds_heads(self, scheme_row: int) -> bool:
        return self.heads and self.schemes[scheme_row] not in self.headless

    def genre_row(self, genre: str | None) -> int:
        """From 1. Any other genre is 0."""
        return self.genres.index(genre) + 1 if genre in self.genres else 0

    def scheme_row(self, scheme: str | None) -> int:
        if scheme and scheme not in self.schemes:
            raise unknown("scheme for this model", scheme, self.schemes)
        return self.schemes.index(scheme) if scheme else 0


def without_singletons(
    documents: Sequence[Document], options: OutputOptions
) -> dict[str, list[Document]]:
    """The documents of each scheme in which no singletons are marked, or none are learned."""
    full, found = [document for document in documents if not document.unmarked.is_sparse], {}
    for scheme in _distinct(map(scheme_of, full)):
        own = [document for document in full if scheme_of(document) == scheme]
        sizes = [len(entity) for document in own for entity in document.entities]
        has_singletons = options.singletons and sizes.count(1) > _STRAY_SINGLETONS * len(sizes)
        if not has_singletons and len(sizes) >= _FEWEST_ENTITIES:
            found[scheme] = own
    return found


def shows_heads(document: Document) -> bool:
    is_parsed = any(word.head is not None for word in document.syntax)
    return is_parsed or any(mention.head is not None for mention in document.mentions)


def type_of(mention: Mention, options: OutputOptions) -> str | None:
    """The class that a non-referring mention is learned as."""
    classes = {"types": mention.non_referring_type, "untyped": UNTYPED, "none": None}
    return classes[options.non_referring]


def _distinct(names: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(names))
