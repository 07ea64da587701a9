"""The languages' word lists, and which of them a model reads by."""

import json
from dataclasses import replace

import pytest

import corefkit
from corefkit import Document
from corefkit.backends.pairwise.mentions.attributes import guess_attributes
from corefkit.backends.ranker.inputs.tokens import Setting, Tokens, token_table
from corefkit.backends.ranker.spans.relations import clash
from corefkit.languages import LANGUAGES, PRONOUN_KINDS, best_name, plain
from corefkit.models.card import read_card


@pytest.mark.parametrize(
    ("code", "he", "his", "she"),
    [
        ("de", "er", "seinem", "sie"),
        ("nl", "hij", "zijn", "haar"),
        ("es", "él", "lo", "ella"),
        ("it", "lui", "gli", "lei"),
        ("no", "han", "hans", "ho"),
    ],
)
def test_pronouns_agree_and_clash(code, he, his, she):
    document = Document("pronouns", (he, his, she), ((0, 3),))
    kinds = Tokens(*token_table(document, Setting(code, 0, 0))).kind
    assert clash(kinds[0], kinds).tolist() == [False, False, True]
    assert guess_attributes([she], code)[0] == "pronoun"


@pytest.mark.parametrize(
    ("code", "phrase"),
    [
        ("de", "der alte *Mann aus Wien"),
        ("nl", "de oude *man die lachte"),
        ("es", "la nueva *ley electoral de Perú"),
        ("it", "la mia *casa bianca"),
        ("no", "den gamle *mannen , som lo"),
    ],
)
def test_the_head_that_models_see(code, phrase):
    words = phrase.split()
    assert words[LANGUAGES[code].head([plain(word.lstrip("*")) for word in words])][0] == "*"


@pytest.mark.parametrize("language", LANGUAGES.values(), ids=LANGUAGES)
def test_lists_are_spelled_as_they_are_looked_up(language):
    listed = [*language.pronoun_kinds, *language.gender, *language.people.titles]
    assert list(map(plain, listed)) == listed
    assert set(language.pronoun_kinds.values()) <= set(PRONOUN_KINDS)


def test_another_language_s_pronoun_is_the_last_choice_of_a_name():
    assert best_name(["ich", "mir", "der König"]).text == "der König"
    assert best_name(["Ella", "she"]).text == "Ella"
    assert best_name(["ham", "it"]).text == "ham"


def test_a_thing_keeps_the_name_that_it_has_long_had():
    assert best_name(["Athens", "it", "Athens", "Old Athens"]).text == "Athens"
    assert best_name(["New York City", "New York", "New York"]).text == "New York City"
    assert best_name(["Lee", "Lee", "she", "Ann Lee"]).text == "Ann Lee"


def test_a_model_reads_only_by_the_lists_that_it_was_trained_with(sample, here):
    german = [replace(each, language="de") for each in sample["train"]]
    corefkit.train("pairwise-tree", german).save("model")
    assert read_card(here / "model").task.lists_for(sample["dev"][0]) == "de"
    card = json.loads((path := here / "model" / "model.json").read_bytes())
    del card["word_lists"]
    path.write_text(json.dumps(card))
    assert read_card(here / "model").task.lists_for(sample["dev"][0]) == ""
