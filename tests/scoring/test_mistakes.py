from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import corefkit
from corefkit import Document, Mention
from corefkit.scoring import significance
from corefkit.scoring.analysis import analyse
from corefkit.scoring.mistakes import KINDS, mended, mistakes
from corefkit.scoring.scores import scored_entities
from tests.documents import in_text, marked

KEY = marked(
    "[1 The old captain ] saw [2 Bo ] | [1 She ] gave [2 him ] [3 a lamp ] and [1 I ] left"
)


@st.composite
def annotations(draw):
    spans = st.builds(lambda a, n: (a, a + n), st.integers(0, 7), st.integers(1, 3))
    labels = draw(st.dictionaries(spans, st.integers(0, 4), max_size=14))
    entities = [[Mention.over(*s) for s in labels if labels[s] == n] for n in range(5)]
    return Document("d", ["w"] * 11, entities=entities)


@settings(max_examples=300)
@given(annotations(), annotations(), st.sampled_from(["keep", "drop"]))
def test_mending_every_mistake_gives_the_key(key, response, singletons):
    gold, answer = scored_entities(key, singletons), scored_entities(response, singletons)
    found = mistakes(gold, answer)
    better = replace(response, entities=mended(answer, found))
    assert better.entities == tuple(gold)
    assert bool(found) == (gold != answer)
    if any(len(entity) > 1 for entity in gold):
        assert corefkit.score(key, better, singletons=singletons).conll == 1


@given(annotations(), annotations(), st.sampled_from(KINDS))
def test_a_kind_s_gain_is_the_scorer_s(key, response, kind):
    chosen = [each for each in mistakes(key.entities, response.entities) if each.kind == kind]
    better = replace(response, entities=mended(response.entities, chosen))
    counts = np.array(analyse([key], [response], "keep").mended[kind])
    assert significance.conll(counts) == pytest.approx(corefkit.score(key, better).conll)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "The [1 old captain ] saw [2 Bo ] | [1 She ] gave [2 him ] [3 a lamp ] and [1 I ] left",
            "boundary",
        ),
        (
            "[1 The old captain ] [1 saw ] [2 Bo ] | [1 She ] gave [2 him ] [3 a lamp ] "
            "and [1 I ] left",
            "extra",
        ),
        (
            "[1 The old captain ] saw [2 Bo ] | She gave [2 him ] [3 a lamp ] and [1 I ] left",
            "missed",
        ),
        (
            "[1 The old captain ] saw [1 Bo ] | [1 She ] gave [1 him ] [3 a lamp ] and [1 I ] left",
            "merged",
        ),
        (
            "[1 The old captain ] saw [2 Bo ] | [1 She ] gave [2 him ] [3 a lamp ] and [4 I ] left",
            "split",
        ),
    ],
)
def test_each_kind_of_mistake_is_told_from_the_others(text, expected):
    analysis = analyse([KEY], [marked(text)], "keep")
    assert analysis.mistakes == {expected: 1}
    perfect = [
        k for k, counts in analysis.mended.items() if significance.conll(np.array(counts)) == 1
    ]
    assert perfect == [expected]


def test_links_are_counted_by_anaphor_and_distance():
    text = "[1 The old captain ] saw [2 Bo ] | [2 She ] gave [3 him ] [3 a lamp ] and [2 I ] left"
    analysis = analyse([replace(KEY, language="en")], [marked(text)], "keep")
    assert Counter(analysis.anaphors) == Counter(
        {"Other pronouns": 2, "I, we, you": 1, "1 sentence back": 2, "Same sentence": 1}
    )
    assert analysis.resolved == {"I, we, you": 1, "Same sentence": 1}


@pytest.mark.filterwarnings("ignore:.*characters are compared")
def test_distances_are_in_the_key_s_sentences_though_the_response_has_other_tokens():
    key = marked("[1 Ann ] is well-known . | [1 She ] left .")
    response = replace(in_text("[1Ann] is well-known. [1She] left."), name=key.name)
    assert key.tokens != response.tokens
    assert analyse([key], [response], "keep").resolved["1 sentence back"] == 1
