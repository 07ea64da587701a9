from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

import corefkit
from corefkit import CorefkitWarning
from corefkit.backends.protocol import Task
from corefkit.document import Mention, Span, Word
from corefkit.given import Given, Prediction
from corefkit.languages import language_of
from corefkit.postprocess.heads import with_heads
from tests.documents import marked

# The tree says "old", and the rule "man".
PARSED = replace(
    marked("[1 the old man ]"), language="en", syntax=[Word(head=n) for n in (1, -1, 1)]
)


@pytest.mark.parametrize(
    ("language", "phrase"),
    [
        ("en", "the old *man in the boat"),
        ("en", "*Ann Lee 's"),
        ("en", "the United *States"),
        ("en", "the political , economic and cultural *life of Rome"),
        ("en", "an up - to - date *map"),
        ("fr", "la petite *maison rouge"),
        ("es", "los dos *equipos catalanes"),
        ("no", "den irske *pub i Oslo"),
        ("nl", "de oude *man die lachte"),
        ("de", "Eine geräumige *Halle voll Licht"),
        ("zh", "我 的 *朋友 。"),
        ("fi", "se vanha *mies , joka nauroi"),
    ],
)
def test_the_rules(language, phrase):
    tokens = phrase.replace("*", "").split()
    assert phrase.split()[language_of(language).phrases.head(tokens)].startswith("*")


@given(
    st.lists(st.sampled_from(["the", "of", ",", "-", "'s", "Ann", "1", "real", ""]), min_size=1),
    st.sampled_from(["en", "de", "es", "ko", "xx"]),
)
def test_any_tokens_have_a_head(tokens, language):
    assert 0 <= language_of(language).phrases.head(tokens) < len(tokens)


def head(document, **options):
    return with_heads(document, **options).mentions[0].head


def test_the_parse_is_used_only_if_asked_or_within_a_minimal_span():
    assert (head(PARSED), head(PARSED, parse=True)) == (2, 1)
    annotated = Mention((Span(0, 3),), minimal=(Span(1, 3),))
    assert head(replace(PARSED, entities=[[annotated]])) == 1
    assert head(with_heads(PARSED), parse=True) == 2
    assert head(with_heads(PARSED), parse=True, anew=True) == 1


@pytest.mark.parametrize(("layers", "f1"), [("text", 0), ("syntax", 1)])
def test_tuning_profits_from_the_parse_only_if_it_is_given(layers, f1):
    task = Task(Given.parse(layers), "en", "keep", 0, "head")
    scores = task.score([with_heads(PARSED, parse=True)], [Prediction([[Mention.over(1, 3)]])])
    assert scores.metrics["mentions"].f1 == f1


def test_head_match_finds_both_sides_heads_in_the_keys_language():
    key = replace(marked("[1 la casa roja ]"), language="es")
    with pytest.warns(CorefkitWarning, match="the key lacks heads in 1 document"):
        scores = corefkit.score(key, marked("la [1 casa roja ]"), match="head")
    assert scores.metrics["mentions"].f1 == 1


@pytest.mark.parametrize(("layers", "expected"), [("mentions", None), ("mentions,syntax", 1)])
def test_a_prediction_stores_heads_only_from_a_parse_that_was_given(layers, expected):
    other = replace(PARSED, tokens=("a", "young", "man"))
    [document] = corefkit.train("singletons", PARSED, dev=other, given=layers).predict(PARSED)
    assert document.mentions[0].head == expected
