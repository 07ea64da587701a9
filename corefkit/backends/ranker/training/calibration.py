"""What is fitted on dev once the weights are set: leanings, and the probabilities of names.

In a scheme with no singletons, a phrase is a mention only if something later refers to it, which
the phrase does not show. So first mentions get low odds, and their entities are lost. Yet starting
an entity that stays alone costs nothing. Decoding therefore *leans* towards mentions.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import product

import numpy as np

from corefkit._util import note, track
from corefkit.backends.protocol import scheme_of
from corefkit.backends.ranker.decoding.confidence import Calibration, evidence
from corefkit.backends.ranker.inputs.labels import Labels, Leaning, without_singletons
from corefkit.backends.ranker.predictor import Predictor
from corefkit.document import Document
from corefkit.given import Prediction
from corefkit.languages import language_of
from corefkit.scoring import Scores
from corefkit.scoring.referents import is_named_rightly

_FEWEST = 20  # right names, and wrong ones
_STEP = 0.5  # of a leaning, in log-odds


def judged(predictor: Predictor, dev: Sequence[Document]) -> tuple[Scores, Calibration | None]:
    """Score a model on dev, and calibrate it there."""
    reads = predictor.read(predictor.annotated_passages(dev))
    predictions = list(predictor.decode(track(dev, "Scoring dev"), reads, explain=True))
    languages = map(predictor.task.lists_for, dev)
    return predictor.task.score(dev, predictions), calibrated(dev, predictions, languages)


def with_leanings(predictor: Predictor, dev: Sequence[Document]) -> Labels:
    """Fit the leaning of each scheme that marks no singletons."""
    known = [d for d in dev if scheme_of(d) in predictor.labels.schemes]
    for documents in without_singletons(known, predictor.options).values():
        if not predictor.task.given.mentions:
            predictor = predictor._replace(labels=with_leaning(predictor, documents))
    return predictor.labels


def with_leaning(predictor: Predictor, dev: Sequence[Document]) -> Labels:
    """Fit the leaning of the one scheme that these documents are in."""
    labels, task, scheme = predictor.labels, predictor.task, scheme_of(dev[0])
    if without_singletons(dev, predictor.options):
        task = task._replace(singletons="drop")
        labels = labels._replace(chains_only=tuple(dict.fromkeys([*labels.chains_only, scheme])))
    reads = list(predictor.read(predictor.annotated_passages(dev)))

    def leaned(leaning: Leaning) -> Labels:
        return labels._replace(leanings={**labels.leanings, scheme: leaning})

    @cache
    def conll(leaning: Leaning) -> float:
        return task.score(dev, predictor._replace(labels=leaned(leaning)).decode(dev, reads)).conll

    best = climbed(start := labels.leanings.get(scheme, Leaning()), conll)
    gain = 100 * (conll(best) - conll(start))
    note(f"Fitting the leaning of the scheme {scheme} adds {gain:.1f} to dev CoNLL F1.")
    return leaned(best)


def climbed(start: Leaning, score: Callable[[Leaning], float]) -> Leaning:
    """Step to the best neighbour, until none is better."""
    steps = product((0, -_STEP, _STEP), repeat=2)
    best = max((Leaning(start.mention + a, start.link + b) for a, b in steps), key=score)
    return start if best == start else climbed(best, score)


def calibrated(
    dev: Sequence[Document], explained: Iterable[Prediction], languages: Iterable[str]
) -> Calibration | None:
    """Fit names' probabilities to how often they are right. None if dev has too few pronouns."""
    from sklearn.linear_model import LogisticRegression

    cases = [case for each in zip(dev, explained, languages, strict=True) for case in _cases(*each)]
    right = [is_right for _, is_right, _ in cases]
    if min(right.count(True), right.count(False)) < _FEWEST:
        return None
    features, _, weights = zip(*cases, strict=True)
    scaled = np.divide(weights, np.mean(weights))
    regression = LogisticRegression(fit_intercept=False).fit(features, right, scaled)
    return [round(float(weight), 4) for weight in regression.coef_[0]]


def _cases(
    key: Document, prediction: Prediction, language: str
) -> Iterator[tuple[tuple[float, ...], bool, float]]:
    """Yield each pronoun's features, whether its name is right, and its weight.

    An entity's pronouns are mostly right or wrong together, so each of many counts for less.
    """
    for entity in prediction.entities:
        probabilities = [mention.probability or 0 for mention in entity]
        found = evidence(entity, probabilities, key.tokens, language_of(language))
        own = []
        for pronoun, name, features in found:
            assert name is not None
            if (is_right := is_named_rightly(entity[pronoun], entity[name], key)) is not None:
                own.append((features, is_right))
        yield from ((*case, len(own) ** -0.5) for case in own)
