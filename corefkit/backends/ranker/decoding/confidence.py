"""How likely it is that a pronoun and its entity's name are one entity.

The ranker gives the probability of each link, and is too sure of them. A name may also be several
links away. A logistic regression, fitted on dev, weighs both.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from corefkit.document import Mention
from corefkit.languages import Language, best_name, plain

Calibration = list[float]  # a weight for each of the features

_SUREST = 1e-4  # as near as a link's probability is taken to come to 0 or 1


class Evidence(NamedTuple):
    pronoun: int  # places among the entity's mentions
    name: int | None  # None where the entity is named by its parts
    features: tuple[float, ...]


def evidence(
    mentions: Sequence[Mention],
    probabilities: Sequence[float],
    tokens: Sequence[str],
    language: Language,
    group: float | None = None,
) -> Iterator[Evidence]:
    """For each pronoun of an entity that has a name. `group` is the probability of its parts."""
    words = [[plain(token) for token in tokens[m.start : m.end]] for m in mentions]
    pronouns = {
        n for n, own in enumerate(words) if len(own) == 1 and own[0] in language.replaceable
    }
    name = best_name([" ".join(tokens[m.start : m.end]) for m in mentions]) if pronouns else None
    if name:
        own = {*map(plain, name.text.split())}
        named = [n for n, each in enumerate(words) if each and each[language.head(each)] in own]
        named = [n for n in named if n not in pronouns] or [name.mention]
    elif group is not None:
        named, probabilities = [-1], [group, *probabilities[1:]]
    else:
        return
    upcoming = iter(named)
    before, after, others = None, next(upcoming), 0.0
    for number in range(len(mentions)):
        if after < 0 or number == after:
            before, after, others = after, next(upcoming, len(mentions)), 0.0
        if number == before:
            continue
        link = probabilities[number]
        if before is None:  # the name comes later, so that its own link counts too
            link = min(probabilities[max(number, 1) : after + 1])
        if number in pronouns:
            is_personal = words[number][0] in language.personal
            features = 1, _odds(link), _odds(math.exp(others)), before is None, is_personal
            yield Evidence(number, name and name.mention, tuple(map(float, features)))
        others += 0 if before is None else math.log(max(link, _SUREST))


def with_name_probabilities(
    mentions: Sequence[Mention], found: Iterator[Evidence], calibration: Calibration
) -> list[Mention]:
    mentions = list(mentions)
    for pronoun, _, features in found:
        odds = sum(map(math.prod, zip(features, calibration, strict=True)))
        probability = round(1 / (1 + math.exp(-odds)), 3)
        mentions[pronoun] = replace(mentions[pronoun], name_probability=probability)
    return mentions


def _odds(probability: float) -> float:
    probability = min(max(probability, _SUREST), 1 - _SUREST)
    return math.log(probability / (1 - probability))
