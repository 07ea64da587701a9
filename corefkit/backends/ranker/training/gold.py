"""The right answers for a passage's spans, as far as its corpus gives them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from corefkit._util.arrays import Flags, Floats, Ints
from corefkit.backends.ranker.decoding.scored import FIRST_TYPE, NEW_ENTITY, NOT_A_MENTION
from corefkit.backends.ranker.inputs import Labels, Passage, Spans, type_of
from corefkit.backends.ranker.inputs.labels import shows_heads
from corefkit.backends.ranker.inputs.zeros import Zero, zero_mentions
from corefkit.backends.ranker.options import RankerOptions
from corefkit.document import Document, Mention, Span, Unmarked
from corefkit.languages import language_of
from corefkit.postprocess.heads import with_heads

Words = tuple[Span, ...]
ANY_CHOICE = -1


class Answers(NamedTuple):
    """For each span."""

    owners: Ints  # the first span of its entity, or -1 if it is in none
    alone: Ints  # its right choice where it has no cluster to join, or ANY_CHOICE
    unknown: Flags  # whether it may corefer with anything


class Gold(NamedTuple):
    """A document's labels, by the words of each markable."""

    entities: dict[Words | Zero, int]
    types: dict[Words | Zero, int]  # of the non-referring ones
    unmarked: Unmarked
    groups: dict[int, set[int]] | None = None  # entities' parts. None if its corpus marks none
    heads: Mapping[Words | Zero, int] = {}

    @classmethod
    def of(
        cls, document: Document, labels: Labels, options: RankerOptions, groups: bool = False
    ) -> "Gold":
        entities = [each for each in document.entities if len(each) > 1 or options.singletons]
        typed = ((m.spans, type_of(m, options)) for m in document.non_referring)
        types, zeros = labels.types, zero_mentions(document)
        numbers: dict[Words | Zero, int] = {
            zeros.get(m, m.spans) if m.is_zero else m.spans: number
            for number, entity in enumerate(entities)
            for m in entity
        }
        headed = (
            with_heads(document, parse=True) if labels.heads and shows_heads(document) else None
        )
        splits = {
            numbers[anaphor.spans]: {numbers[m.spans] for m in parts if m.spans in numbers}
            for anaphor, parts in document.split_antecedents
            if anaphor.spans in numbers
        }
        return cls(
            numbers,
            {words: types.index(kind) for words, kind in typed if kind and kind in types},
            document.unmarked,
            splits if groups else None,
            {m.spans: m.head for m in headed.mentions if isinstance(m.head, int)} if headed else {},
        )

    def grid(self, passage: Passage, widths: int) -> tuple[Floats, Flags]:
        """Whether each span (tokens, widths) is a markable, and whether that is known."""
        targets = np.zeros((len(passage), widths), dtype=np.float32)
        overt = (words for words in (*self.entities, *self.types) if not isinstance(words, Zero))
        for (start, end), *others in overt:
            row, column = start - passage.offset, end - start - 1
            if not others and 0 <= row < len(passage) and 0 <= column < widths:
                targets[row, column] = 1
        known = np.full(targets.shape, not self.unmarked.is_sparse)
        known[[word in self.unmarked.words for word in passage.words], :1] = False
        return targets, known | (targets > 0)

    def zero_grid(self, passage: Passage, relations: Sequence[str]) -> Floats:
        """Whether each word has a zero of each relation (tokens, relations)."""
        targets = np.zeros((len(passage), len(relations)), dtype=np.float32)
        for word, relation in (each for each in self.entities if isinstance(each, Zero)):
            if 0 <= word - passage.offset < len(passage) and relation in relations:
                targets[word - passage.offset, relations.index(relation)] = 1
        return targets

    def answers(self, spans: Spans, likely: Flags) -> Answers:
        """An unlabelled span that is `likely` a mention stands alone, as a rival to the others."""
        unlabelled = NOT_A_MENTION if spans.passage.given is None else NEW_ENTITY
        owners, alone = np.full(len(spans), -1), np.full(len(spans), unlabelled)
        unknown, firsts = np.zeros(len(spans), bool), dict[int, int]()
        open_ones = []
        for index, identity in enumerate(spans.identities()):
            words = spans.passage.words[spans.starts[index] : spans.ends[index]]
            if identity in self.types:
                alone[index] = FIRST_TYPE + self.types[identity]
            elif identity in self.entities:
                owners[index] = firsts.setdefault(self.entities[identity], index)
                alone[index] = NEW_ENTITY
            elif isinstance(identity, Zero):
                alone[index] = NOT_A_MENTION
            elif unlabelled == NEW_ENTITY:
                owners[index] = index
            elif (is_skipped := " ".join(words) in self.unmarked.words) or self.unmarked.is_sparse:
                unknown[index], alone[index] = is_skipped or self.unmarked.others, ANY_CHOICE
                open_ones.append(index)
        if open_ones:
            # A span with a labelled one's head is that mention again, with other edges.
            heads = _heads(spans)
            repeats = np.isin(heads, heads[alone != ANY_CHOICE]) & self.unmarked.is_sparse
            for index in open_ones:
                unknown[index] |= repeats[index]
                owners[index] = index if likely[index] and not repeats[index] else -1
        return Answers(owners, alone, unknown)


def _heads(spans: Spans) -> Ints:
    words, head = spans.passage.words, language_of(spans.passage.language).head
    return np.array([a + head(words[a:b]) for a, b in zip(spans.starts, spans.ends, strict=True)])


def with_expletives(document: Document) -> Document:
    """With a label on each word that its parse calls an expletive, and its annotation skips."""
    marked = {markable.hull for markable in document.markables}
    found = [
        Mention((span,), non_referring_type="expletive")
        for index, word in enumerate(document.syntax)
        if word.deprel == "expl" and (span := Span(index, index + 1)) not in marked
    ]
    return replace(document, non_referring=(*document.non_referring, *found))
