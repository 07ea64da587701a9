"""How likely it is that a pronoun and its entity's name are one entity.

The ranker gives the probability of each link, and is too sure of them. A name may also be several
links away, over which an entity can drift to someone else. A logistic regression, fitted on dev,
weighs all that.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from corefkit.document import Mention
from corefkit.languages import Language, best_name, plain
from corefkit.languages.naming import is_pronoun

Calibration = list[float]  # a weight for each of the features

_SUREST = 1e-4  # as near as a link's probability is taken to come to 0 or 1
_SENTENCE = 20  # tokens


class Features(NamedTuple):
    constant: float
    link: float  # the log-odds of the pronoun's own
    weakest: float  # and of the weakest on the way to the name
    distance: float
    passes_name: bool  # another one, on the way
    is_personal: bool


class Evidence(NamedTuple):
    pronoun: int  # places among the entity's mentions
    name: int | None  # None where the entity is named by its parts
    features: Features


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
    texts = [" ".join(tokens[m.start : m.end]) for m in mentions] if pronouns else []
    name = best_name(texts)
    if not pronouns or (name is None and group is None):
        return
    heads = [
        tokens[m.start + language.head(own)] if own else ""  # a zero has no words
        for m, own in zip(mentions, words, strict=True)
    ]
    if name:
        own = {*map(plain, name.text.split())}
        named = {n for n, head in enumerate(heads) if plain(head) in own} - pronouns
        named = named or {name.mention}
    else:
        named, probabilities = set(), [group or 0, *probabilities[1:]]

    def is_other_name(number: int) -> bool:
        return heads[number][:1].isupper() and not is_pronoun(texts[number])

    # Links lead from each mention back to the latest that has the name, or else on to the first.
    first = min(named, default=0)
    for walk in range(first, len(mentions)), range(first, -1, -1) if first else ():
        anchor, weakest, passes_name = first, 1.0, False
        for number in walk:
            if number in named:
                anchor, weakest, passes_name = number, 1.0, False
                continue
            link = probabilities[number + 1 if number < anchor else number]
            weakest = min(weakest, link)
            if number in pronouns:
                distance = abs(mentions[number].start - mentions[anchor].start)
                is_personal = words[number][0] in language.personal
                features = Features(
                    1,
                    _odds(link),
                    _odds(weakest),
                    math.log1p(distance / _SENTENCE),
                    passes_name,
                    is_personal,
                )
                yield Evidence(number, name and name.mention, features)
            passes_name = passes_name or is_other_name(number)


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
