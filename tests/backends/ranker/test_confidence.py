"""The probability that a pronoun's name is right."""

import math
import random
from dataclasses import replace

import pytest

from corefkit import Mention, Prediction
from corefkit.backends.ranker.decoding.confidence import evidence, with_name_probabilities
from corefkit.backends.ranker.training.calibration import calibrated
from corefkit.document import Unmarked
from corefkit.languages import language_of
from corefkit.scoring.referents import is_named_rightly
from tests.documents import marked

ENGLISH = language_of("en")


def links(text, probabilities, group=None):
    """For each pronoun: the probability of its own link, and of the weakest on the way."""
    document = marked(text)
    found = evidence(document.entities[0], probabilities, document.tokens, ENGLISH, group)
    return [tuple(round(1 / (1 + math.exp(-x)), 2) for x in each.features[1:3]) for each in found]


def test_doubt_is_handed_on_until_the_name_comes_again():
    text = "[1 Ann Lee ] [1 she ] [1 the chemist ] [1 her ] [1 Lee ] [1 she ]"
    assert links(text, [1, 0.6, 0.5, 0.9, 0.7, 0.8]) == [(0.6, 0.6), (0.9, 0.5), (0.8, 0.8)]


def test_a_pronoun_before_its_name_is_as_doubtful_as_the_weakest_link_to_it():
    assert links("[1 She ] [1 her ] [1 Ann ]", [0.1, 0.9, 0.6]) == [(0.6, 0.6), (0.9, 0.6)]


def test_another_name_on_the_way_counts_until_the_name_comes_again():
    document = marked("[1 Ann ] [1 She ] [1 her ] [1 Bo ] said [1 she ] [1 Ann ] [1 she ]")
    found = [*evidence(document.entities[0], [0.9] * 7, document.tokens, ENGLISH)]
    assert [each.features.passes_name for each in found] == [False, False, True, False]
    near, further, furthest, near_again = (each.features.distance for each in found)
    assert near == near_again < further < furthest


def test_only_a_group_does_without_a_name():
    assert links("[1 They ] [1 them ]", [1, 0.9]) == []
    assert links("[1 They ] [1 them ]", [1, 0.9], group=0.6) == [(0.6, 0.6), (0.9, 0.6)]


def test_an_overconfident_ranker_is_brought_down_to_how_often_it_is_right():
    draws, keys, predictions = random.Random(0), [], []
    [(name, pronoun)] = marked("[1 Ann ] Bo [1 she ]").entities
    for stated, true in [(0.999, 0.8), (0.9, 0.4)] * 400:
        is_right = draws.random() < true
        keys.append(marked(f"[1 Ann ] [2 Bo ] [{2 - is_right} she ]"))
        predictions.append(Prediction([[name, replace(pronoun, probability=stated)]]))
    calibration = calibrated(keys, predictions, ["en"] * len(keys))
    for stated, true in (0.999, 0.8), (0.9, 0.4):
        found = evidence([name, pronoun], [1, stated], keys[0].tokens, ENGLISH)
        named, answer = with_name_probabilities([name, pronoun], found, calibration)
        assert (named.name_probability, answer.name_probability) == (
            None,
            pytest.approx(true, abs=0.05),
        )
    assert calibrated(keys[:10], predictions[:10], ["en"] * 10) is None


@pytest.mark.parametrize(
    ("key", "name", "is_partial", "expected"),
    [
        ("[1 Mr. Lee ] [2 Mrs. Lee ] [2 she ]", (0, 2), False, False),
        ("[1 Mr. Lee ] [2 Mrs. Lee ] [2 she ]", (3, 4), False, True),
        ("Ann Lee [1 Lee ] [2 Bo ] [1 she ]", (0, 2), True, True),
        ("Cy Day [1 Lee ] [2 Bo ] [1 she ]", (0, 2), True, False),
        ("Cy Day [1 Lee ] [2 Bo ] [3 she ]", (0, 2), True, None),
        ("Cy Day [1 Lee ] [2 Bo ] [3 she ]", (3, 4), True, False),
        ("Cy Day [1 Lee ] [2 Bo ] she", (3, 4), True, None),
    ],
)
def test_a_name_is_judged_as_far_as_the_key_allows(key, name, is_partial, expected):
    key = marked(key, unmarked=Unmarked(others=is_partial))
    assert is_named_rightly(Mention.over(4, 5), Mention.over(*name), key) is expected
