"""Learned attributes: whatever a pair model would like to know of a mention, and is not given.

Beside the closed set, it learns which markables do not refer, and which are mentioned again.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from corefkit._util import track
from corefkit._util.arrays import Floats, Ints
from corefkit.backends.pairwise.mentions import hashed, templates
from corefkit.backends.pairwise.mentions.detector import Detected, WithGold
from corefkit.backends.pairwise.mentions.hashed import Buckets, Views
from corefkit.backends.pairwise.mentions.outline import Outline
from corefkit.backends.protocol import Task
from corefkit.document import ATTRIBUTE_VALUES, Attributes, Document, Entity, Mention
from corefkit.languages import LANGUAGES, plain

AGAIN, NON_REFERRING = "again", "non_referring"
REFERRING = ""  # the value of NON_REFERRING for a mention that refers

Labels = dict[str, Any]  # a mention's value for each target that it is an example of

_BITS, _COST = 16, 0.2
_SURE = 0.6  # a gender or the like that is less probable than this is left unknown


class Described(NamedTuple):
    """A document's referring mentions, in text order and with attributes, and its others."""

    mentions: list[Mention]
    non_referring: list[Mention]
    confidence: Floats  # the detector's
    probabilities: dict[str, Floats]  # for each target, (mentions, values)


@dataclass(frozen=True)
class Describer:
    task: Task
    targets: Mapping[str, Sequence[Any]]  # the values of each
    weights: Floats  # (buckets, all targets' values)

    def describe(self, document: Document, found: Detected) -> Described:
        return self._described(document, found, _features(document, found, self.task))

    def _described(self, document: Document, found: Detected, features: Buckets) -> Described:
        odds = np.zeros((len(features), self.weights.shape[1]), dtype=np.float32)
        for column in features.T:
            odds += self.weights[column]
        edges = np.cumsum([len(values) for values in self.targets.values()], dtype=np.int64)
        parts = np.split(1 / (1 + np.exp(-odds.clip(-30, 30))), edges, axis=1)
        probabilities = {
            target: part / part.sum(axis=1, keepdims=True)
            for target, part in zip(self.targets, parts, strict=False)
        }
        learned = {target: self._likeliest(target, each) for target, each in probabilities.items()}
        kinds = learned.get(NON_REFERRING, [REFERRING] * len(features))
        mentions, non_referring, kept = [], [], []
        for index, (mention, kind) in enumerate(zip(found.mentions, kinds, strict=True)):
            if kind or mention.attributes.definiteness == "expletive":  # learned, or given
                if found.confidence[index] > 0:
                    non_referring.append(
                        Mention(mention.spans, non_referring_type=kind or "expletive")
                    )
                continue
            values = {name: learned[name][index] for name in Attributes._fields if name in learned}
            attributes = _known(document, mention, self.task)._replace(**values)
            mentions.append(Mention(mention.spans, attributes=attributes))
            kept.append(index)
        probabilities = {target: each[kept] for target, each in probabilities.items()}
        return Described(mentions, non_referring, found.confidence[kept], probabilities)

    def _likeliest(self, target: str, probabilities: Floats) -> list[Any]:
        values = [*self.targets[target], None]
        sure = probabilities.max(axis=1) >= (_SURE if target in ("gender", "number") else 0)
        return [values[n] for n in np.where(sure, probabilities.argmax(axis=1), -1).tolist()]


def attribute_codes(attributes: Sequence[Attributes]) -> Ints:
    """Code attributes as numbers (mentions, attributes). Values count from 1; 0 is unknown."""
    codes = np.array(list(map(_value_codes, attributes)), dtype=np.int64)
    return codes.reshape(-1, len(ATTRIBUTE_VALUES))


@cache
def _value_codes(attributes: Attributes) -> tuple[int, ...]:
    pairs = zip(attributes, ATTRIBUTE_VALUES.values(), strict=True)
    return tuple((None, *values).index(value) for value, values in pairs)


def guess_attributes(words: Sequence[str], code: str) -> Attributes:
    """Read a mention's attributes off its pronoun or determiner. A zero has no words to read."""
    if not words or not (language := LANGUAGES.get(code)):
        return Attributes()
    first = plain(words[0])
    is_pronoun = len(words) == 1 and (
        first in language.number or first in language.numberless_pronouns
    )
    shown: list[Any] = [
        each.get(first) for each in (language.definiteness, language.gender, language.number)
    ]
    if not is_pronoun and first in language.possessives:  # "her brother" is not feminine
        return Attributes("noun", shown[0])
    return Attributes("pronoun" if is_pronoun else "noun", *shown)


def fit_describer(
    train: Sequence[WithGold], found: Sequence[Detected], task: Task, wanted: Sequence[str]
) -> tuple[Describer, list[Described]]:
    """Learn the `wanted` targets, and describe each training document while blind to it."""
    annotated = {
        name
        for attributes in {m.attributes for _, gold in train for m in gold.mentions}
        for name, value in attributes._asdict().items()
        if value is not None
    }
    features = [
        _features(stripped, each, task)
        for (stripped, _), each in zip(track(train, "Learning attributes"), found, strict=True)
    ]
    labels = [list(_labels(d.gold, f, annotated, task)) for d, f in zip(train, found, strict=True)]
    met = {t: {m[t] for each in labels for m in each if m.get(t) is not None} for t in wanted}
    targets = {target: sorted(values) for target, values in met.items() if len(values) > 1}

    def fit(examples: Sequence[tuple[Buckets, Ints]]) -> Describer:
        rows, codes = map(np.concatenate, zip(*examples, strict=True))
        weights = [
            each
            for column, values in zip(codes.T, targets.values(), strict=True)
            for each in _one_against_rest(rows[column >= 0], column[column >= 0], len(values), task)
        ]
        return Describer(
            task, targets, np.array(weights, np.float32).reshape(-1, 2**_BITS).T.copy()
        )

    examples = [(rows, _codes(each, targets)) for rows, each in zip(features, labels, strict=True)]
    describer, blind = hashed.cross_fitted(fit, examples)
    return describer, [
        model._described(document.stripped, each, rows)
        for model, document, each, rows in zip(blind, train, found, features, strict=True)
    ]


def _one_against_rest(rows: Buckets, codes: Ints, count: int, task: Task) -> list[Floats]:
    def against_rest(code: int) -> Floats:
        return hashed.fit_weights(rows, codes == code, _BITS, _COST, task.seed)

    return [first := against_rest(0), -first] if count == 2 else [*map(against_rest, range(count))]


def _codes(labels: Sequence[Labels], targets: Mapping[str, Sequence[Any]]) -> Ints:
    """Code labels as numbers (mentions, targets), with -1 where a mention is no example."""
    codes = [
        [-1 if each.get(t) is None else values.index(each[t]) for t, values in targets.items()]
        for each in labels
    ]
    return np.array(codes, dtype=np.int64).reshape(len(labels), len(targets))


def _known(document: Document, mention: Mention, task: Task) -> Attributes:
    """Return a mention's attributes as given, or else as its pronoun or determiner shows them."""
    if task.given.attributes:
        return mention.attributes
    guessed = guess_attributes(document.words(mention), task.lists_for(document))
    return guessed._replace(new=mention.attributes.new)


def _features(document: Document, found: Detected, task: Task) -> Buckets:
    known = attribute_codes([_known(document, mention, task) for mention in found.mentions])
    outline = Outline(document, found.mentions, task.lists_for(document))
    return hashed.buckets(templates.mention(Views(document), outline, known), _BITS)


def _labels(gold: Document, found: Detected, annotated: set[str], task: Task) -> Iterator[Labels]:
    labels: dict[object, Labels] = {
        mention.spans: {NON_REFERRING: mention.non_referring_type} for mention in gold.non_referring
    }
    for entity in gold.entities:
        shown = _shown_by_chain(gold, entity, task.lists_for(gold))
        for mention in entity:
            own = mention.attributes._asdict()
            labels[mention.spans] = shown | {name: own[name] for name in annotated}
            labels[mention.spans] |= {
                "new": mention is entity[0],
                AGAIN: mention is not entity[-1],
                NON_REFERRING: REFERRING,
            }
    # A span that the detector took for a mention in error has no antecedent and no anaphor.
    return (labels.get(mention.spans, {"new": True, AGAIN: False}) for mention in found.mentions)


def _shown_by_chain(document: Document, entity: Entity, language: str) -> Labels:
    """Where a corpus gives no gender or number, an entity's pronouns and determiners teach them."""
    guesses = [guess_attributes(document.words(mention), language) for mention in entity]
    votes = {
        name: Counter(filter(None, (getattr(g, name) for g in guesses)))
        for name in ("gender", "number")
    }
    return {name: each.most_common(1)[0][0] for name, each in votes.items() if each}
