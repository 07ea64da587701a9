"""What is learned from together, how often, and what shares a step."""

import math
import random
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from corefkit._util import digest
from corefkit.backends.protocol import scheme_of
from corefkit.backends.ranker.inputs import Passage, Text, Tokens
from corefkit.backends.ranker.inputs.labels import corpus_of
from corefkit.backends.ranker.predictor import Predictor
from corefkit.backends.ranker.training.gold import NONE, Gold
from corefkit.document import Document
from corefkit.errors import CorefkitError, unknown

_EXCERPT_TOKENS = (10, 120)  # at least this many, before the sentence is finished


class Annotated(NamedTuple):
    """Passages of one document, whose mentions may be linked with each other."""

    passages: Sequence[Passage]
    gold: Gold
    is_excerpt: bool = False  # read as a text of its own, so that every entity in it is new


class Example(NamedTuple):
    """Some text, with each annotation of it. GUM and OntoGUM so share its encoding."""

    texts: tuple[Text, ...]
    corpus: str  # the first that has it
    versions: list[Annotated]

    @property
    def length(self) -> int:
        return sum(map(len, self.texts))


def examples(documents: Sequence[Document], predictor: Predictor) -> list[Example]:
    """Make the examples of annotated documents, each in its own corpus's scheme."""
    labels, options, task = predictor.labels, predictor.options, predictor.task
    grouped = {corpus_of(document) for document in documents if document.split_antecedents}
    found: dict[tuple[Text, ...], Example] = {}
    for document, seen in zip(documents, task.inputs(documents), strict=True):
        corpus = corpus_of(document)
        gold = Gold.of(document, labels, options, task.given, has_groups=corpus in grouped)
        parts = predictor.passages(seen, scheme_of(document), gold.answers)
        if not task.given.mentions:  # one that a cut divides could not be found
            parts = [p._replace(listed=[m for m in p.listed if m.end <= p.end]) for p in parts]
        draws = random.Random(digest([task.seed, document.tokens]))
        wholes = (Annotated(run, gold) for run in _runs(parts, gold, options.example_tokens, draws))
        short = (each for part in parts for each in excerpts(part, options.excerpts, task.seed))
        for version in *wholes, *(Annotated([each], gold, is_excerpt=True) for each in short):
            texts = tuple(part.text for part in version.passages)
            if not task.given.mentions or any(part.listed for part in version.passages):
                found.setdefault(texts, Example(texts, corpus, [])).versions.append(version)
    return list(found.values())


def _runs(
    parts: Sequence[Passage], gold: Gold, most: int, draws: random.Random
) -> Iterator[Sequence[Passage]]:
    """Yield a whole document, or else runs of its passages.

    A later run comes after an earlier passage, drawn by how many entities they share. That stands
    for what prediction keeps in reach, so that links to entities far back are learned too.
    """
    if not parts:
        return
    fitting = max(1, most * len(parts) // parts[-1].end)
    count = math.ceil(len(parts) / max(1, fitting - (fitting < len(parts))))
    entities = [{gold.answers[each].entity for each in part.listed} - {NONE} for part in parts]
    for start, end in pairwise(len(parts) * number // count for number in range(count + 1)):
        own = set().union(*entities[start:end])
        shared = [len(own & earlier) for earlier in entities[:start]]
        recalled = (
            draws.choices(parts[:start], [n * n for n in shared])
            if fitting > 1 and any(shared)
            else []
        )
        yield [*recalled, *parts[start:end]]


def excerpts(passage: Passage, share: float, seed: int) -> Iterator[Passage]:
    """Draw that share of a long passage as short ones of whole sentences, with no context."""
    if not share or passage.length < 2 * _EXCERPT_TOKENS[1]:
        return
    draws = random.Random(digest([seed, passage.text]))  # two annotations of it are cut alike
    start, least = passage.start, draws.randint(*_EXCERPT_TOKENS)
    for end in [*(start + np.flatnonzero(Tokens(*passage.table).boundary)).tolist(), passage.end]:
        if end - start >= least:
            if draws.random() < share:
                yield passage.part(start, end, 0)
            start, least = end, draws.randint(*_EXCERPT_TOKENS)


def parse_mix(mix: str, documents: Sequence[Document]) -> dict[str, float]:
    """Read the option `mix`, as each named corpus's weight."""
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
        self, listed: Iterable[Example], weights: Mapping[str, float], batch_tokens: int, seed: int
    ) -> None:
        self._weights, self._batch_tokens, self._seed = weights, batch_tokens, seed
        self._corpora: dict[str, list[Example]] = {}
        for example in listed:
            self._corpora.setdefault(example.corpus, []).append(example)

    def epoch(self, number: int) -> list[list[Example]]:
        """List the examples of each step. Epochs count from 0."""
        draws = random.Random(f"{self._seed} {number}")
        chosen = [example for corpus in self._corpora for example in self._share(corpus, number)]
        steps: list[list[Example]] = []
        rooms: dict[int, int] = {}  # of the latest steps that are not yet full
        for example in draws.sample(chosen, len(chosen)):
            step = next((n for n, room in rooms.items() if example.length <= room), len(steps))
            steps += [[]] * (step == len(steps))
            steps[step].append(example)
            rooms[step] = rooms.get(step, self._batch_tokens) - example.length
            rooms = dict([each for each in rooms.items() if each[1] > 0][-8:])
        return draws.sample(steps, len(steps))

    def _share(self, corpus: str, epoch: int) -> Iterator[Example]:
        own = self._corpora[corpus]
        count = math.ceil(len(own) * self._weights.get(corpus, 1))
        order = random.Random(f"{self._seed} {corpus}").sample(own, len(own))
        return (order[n % len(own)] for n in range(epoch * count, (epoch + 1) * count))
