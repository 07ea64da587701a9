"""Which passages each epoch learns from, and which of them share a step."""

import math
import random
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from corefkit.backends.protocol import scheme_of
from corefkit.backends.ranker.inputs import Passage, Text
from corefkit.backends.ranker.training.gold import Gold
from corefkit.document import Document
from corefkit.errors import CorefkitError, unknown

_SORTED_TOGETHER = 200  # lessons. Those of like length share a step, so that little is padding


class Lesson(NamedTuple):
    """A text, with each annotation of it. GUM and OntoGUM so share a pass through the encoder."""

    text: Text
    corpus: str  # the first that has it
    versions: list[tuple[Passage, Gold]]


def corpus_of(document: Document) -> str:
    return document.corpus or scheme_of(document)


def lessons(
    documents: Sequence[Document], passages: Sequence[Sequence[Passage]], golds: Sequence[Gold]
) -> list[Lesson]:
    found: dict[Text, Lesson] = {}
    for document, parts, gold in zip(documents, passages, golds, strict=True):
        for passage in parts:
            new = Lesson(passage.text, corpus_of(document), [])
            found.setdefault(passage.text, new).versions.append((passage, gold))
    return list(found.values())


def parse_mix(mix: str, documents: Sequence[Document]) -> dict[str, float]:
    """The option `mix`, as each named corpus's weight."""
    weights, corpora = {}, sorted(set(map(corpus_of, documents)))
    for item in mix.split():
        corpus, _, number = item.rpartition(":")
        try:
            weights[corpus] = float(number)
        except ValueError:
            weights[corpus] = math.nan
        if not corpus or not 0 < weights[corpus] < math.inf:
            raise CorefkitError(
                f'the option mix cannot have "{item}".\n'
                'Give each corpus with a weight above 0, as in mix="tne:0.25 gap:2".'
            )
        if corpus not in corpora:
            raise unknown("training corpus in the option mix", corpus, corpora)
    return weights


class Mixer:
    """A corpus of weight 2 is read twice in an epoch, and one of 0.25 once in four epochs."""

    def __init__(
        self, lessons: Sequence[Lesson], weights: Mapping[str, float], batch_tokens: int, seed: int
    ) -> None:
        self._weights, self._batch_tokens, self._seed = weights, batch_tokens, seed
        self._corpora: dict[str, list[Lesson]] = {}
        for lesson in lessons:
            self._corpora.setdefault(lesson.corpus, []).append(lesson)

    def epoch(self, number: int) -> list[list[Lesson]]:
        """The lessons of each step. Epochs count from 0."""
        draws = random.Random(f"{self._seed} {number}")
        chosen = [lesson for corpus in self._corpora for lesson in self._share(corpus, number)]
        draws.shuffle(chosen)
        steps = [
            step
            for start in range(0, len(chosen), _SORTED_TOGETHER)
            for step in self._batched(chosen[start : start + _SORTED_TOGETHER])
        ]
        return draws.sample(steps, len(steps))

    def _share(self, corpus: str, epoch: int) -> Iterator[Lesson]:
        own = self._corpora[corpus]
        count = math.ceil(len(own) * self._weights.get(corpus, 1))
        order = random.Random(f"{self._seed} {corpus}").sample(own, len(own))
        return (order[n % len(own)] for n in range(epoch * count, (epoch + 1) * count))

    def _batched(self, lessons: list[Lesson]) -> Iterator[list[Lesson]]:
        step: list[Lesson] = []
        for lesson in sorted(lessons, key=lambda each: len(each.text)):
            if step and (len(step) + 1) * len(lesson.text) > self._batch_tokens:
                yield step
                step = []
            step.append(lesson)
        yield step
