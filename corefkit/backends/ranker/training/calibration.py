"""Fitting the probabilities of pronouns' names to how often they are right on dev."""

from collections.abc import Iterable, Iterator, Sequence

from corefkit.backends.ranker.decoding.confidence import Calibration, evidence
from corefkit.document import Document
from corefkit.given import Prediction
from corefkit.languages import language_of
from corefkit.scoring.referents import is_named_rightly

_FEWEST = 20  # right names, and wrong ones


def calibrated(
    dev: Sequence[Document], explained: Iterable[Prediction], languages: Iterable[str]
) -> Calibration | None:
    """None if dev has too few pronouns to tell."""
    from sklearn.linear_model import LogisticRegression

    cases = [case for each in zip(dev, explained, languages, strict=True) for case in _cases(*each)]
    right = [is_right for _, is_right in cases]
    if min(right.count(True), right.count(False)) < _FEWEST:
        return None
    regression = LogisticRegression(fit_intercept=False).fit([each for each, _ in cases], right)
    return [round(float(weight), 4) for weight in regression.coef_[0]]


def _cases(
    key: Document, prediction: Prediction, language: str
) -> Iterator[tuple[tuple[float, ...], bool]]:
    for entity in prediction.entities:
        probabilities = [mention.probability or 0 for mention in entity]
        found = evidence(entity, probabilities, key.tokens, language_of(language))
        for pronoun, name, features in found:
            assert name is not None
            if (is_right := is_named_rightly(entity[pronoun], entity[name], key)) is not None:
                yield features, is_right
