from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from corefkit import Attributes
from corefkit.backends.pairwise.features.croc import MentionTable, pair_features
from corefkit.backends.pairwise.mentions.attributes import Described, guess_attributes
from corefkit.backends.pairwise.mentions.outline import Recurrence
from corefkit.backends.pairwise.options import PairOptions
from corefkit.backends.pairwise.pairs import Pairs
from corefkit.backends.protocol import Task
from corefkit.document import Word
from corefkit.given import Given, strip
from corefkit.languages import language_of
from corefkit.text.heads import Tree
from tests.backends.pairwise.plain_features import plain_features, readable
from tests.documents import documents, marked

# A: voici le plan de la ville ici   B: merci   A: voici Le plan ici elle   B: la ville
DIALOGUE = marked(
    "voici [1 le plan de [2 la ville ] ] ici | merci | "
    "voici [1 Le plan ] ici [2 elle ] | [2 la ville ]",
    speakers="AAAAAAA" + "B" + "AAAAA" + "BB",
)
PLAN_OF_TOWN, TOWN, PLAN, IT, TOWN_AGAIN = range(5)
ATTRIBUTES = [
    Attributes("noun", "definite", "masculine", "singular", "product", True),
    Attributes("noun", "definite", "feminine", "singular", "location", True),
    Attributes("noun", "demonstrative", "masculine", None, "product", False),
    Attributes("pronoun", None, "feminine", "singular", "none", False),
    Attributes(),
]
# For each feature, some pairs and their values. None is unknown, or not applicable.
WORKED_OUT = {
    "m1_type": [(TOWN, IT, "noun"), (IT, TOWN_AGAIN, "pronoun")],
    "m2_type": [(TOWN, IT, "pronoun"), (IT, TOWN_AGAIN, None)],
    "m1_def": [(TOWN, PLAN, "definite"), (PLAN, IT, "demonstrative")],
    "m2_def": [(TOWN, PLAN, "demonstrative"), (PLAN, IT, None)],
    "m1_gender": [(TOWN, PLAN, "feminine"), (PLAN, IT, "masculine")],
    "m2_gender": [(TOWN, PLAN, "masculine"), (PLAN, IT, "feminine")],
    "m1_number": [(TOWN, PLAN, "singular"), (PLAN, IT, None)],
    "m2_number": [(TOWN, PLAN, None), (PLAN, IT, "singular")],
    "m1_new": [(TOWN, PLAN, True), (PLAN, IT, False)],
    "m2_new": [(PLAN_OF_TOWN, TOWN, True), (TOWN, PLAN, False)],
    "m1_en": [(TOWN, PLAN, "location"), (IT, TOWN_AGAIN, "none")],
    "m2_en": [(TOWN, PLAN, "product"), (IT, TOWN_AGAIN, None)],
    "id_form": [(TOWN, TOWN_AGAIN, True), (PLAN_OF_TOWN, PLAN, False)],
    "id_subform": [(PLAN_OF_TOWN, PLAN, True), (TOWN, PLAN, False)],
    # "le" and "plan" are shared: both of the shorter's two words, and two of five in all.
    "incl_rate": [(PLAN_OF_TOWN, PLAN, 2 / 2), (TOWN, IT, 0)],
    "com_rate": [(PLAN_OF_TOWN, PLAN, 2 / 5), (TOWN, TOWN_AGAIN, 2 / 2)],
    "id_def": [(PLAN_OF_TOWN, TOWN, True), (TOWN, PLAN, False), (TOWN, IT, None)],
    "id_type": [(TOWN, PLAN, True), (TOWN, IT, False), (TOWN, TOWN_AGAIN, None)],
    "id_en": [(PLAN_OF_TOWN, PLAN, True), (TOWN, IT, False), (IT, TOWN_AGAIN, None)],
    "id_gender": [(TOWN, IT, True), (PLAN, IT, False), (IT, TOWN_AGAIN, None)],
    "id_number": [(TOWN, IT, True), (TOWN, PLAN, None)],
    "distance_mention": [(PLAN_OF_TOWN, TOWN, 1), (TOWN, TOWN_AGAIN, 3)],
    "distance_turn": [(PLAN, IT, 0), (TOWN, PLAN, 2), (TOWN, TOWN_AGAIN, 3)],
    "distance_word": [(TOWN, PLAN, len(["ici", "merci", "voici"])), (PLAN_OF_TOWN, TOWN, 0)],
    "distance_char": [(TOWN, PLAN, len("ici merci voici ")), (IT, TOWN_AGAIN, 0)],
    "embedded": [(PLAN_OF_TOWN, TOWN, True), (TOWN, PLAN, False)],
    "id_previous": [(PLAN_OF_TOWN, PLAN, True), (TOWN, PLAN, False)],  # voici; de and voici
    "id_next": [(TOWN, PLAN, True), (TOWN, TOWN_AGAIN, False)],  # ici; ici and nothing
    "id_spk": [(TOWN, IT, True), (IT, TOWN_AGAIN, False)],
    "id_new": [(PLAN, IT, True), (TOWN, IT, False), (IT, TOWN_AGAIN, None)],
}


@pytest.mark.parametrize("name", WORKED_OUT)
def test_each_of_croc_s_features(name):
    mentions = [
        replace(m, attributes=a) for m, a in zip(DIALOGUE.mentions, ATTRIBUTES, strict=True)
    ]
    m1, m2, expected = zip(*WORKED_OUT[name], strict=True)
    columns = pair_features(MentionTable(DIALOGUE, mentions), np.array(m1), np.array(m2))
    assert [readable(columns, row)[name] for row in range(len(m1))] == pytest.approx(expected)
    assert len(columns) == len(WORKED_OUT) == 30


@given(documents(words=st.sampled_from(["a", "A", "ab", "b", "é😀", "ba", "la ville"])))
def test_the_arrays_equal_a_plain_loop(document):
    mentions = strip(document, Given(True, True, True)).markables
    m1, m2 = np.triu_indices(len(mentions), 1)
    columns = pair_features(MentionTable(document, mentions), m1, m2)
    for row, expected in enumerate(plain_features(document, mentions, zip(m1, m2, strict=True))):
        assert readable(columns, row) == pytest.approx(expected)


def pairs_of(document, features="extended", layers="mentions"):
    mentions = [
        replace(m, attributes=guess_attributes(document.words(m), "en")) for m in document.mentions
    ]
    described = Described(mentions, [], np.ones(len(mentions), np.float32), {})
    task = Task(Given.parse(layers), "en", "keep", 0)
    return Pairs(document, described, task, PairOptions(features=features), ["(rare)", "the", "a"])


def extended(document, m1, m2):
    return readable(pairs_of(document).features(np.array([m1]), np.array([m2])), 0)


def test_the_feature_sets():
    names = {
        features: set(pairs_of(DIALOGUE, features).chosen())
        for features in ("all", "relational", "non-oral", "extended")
    }
    assert names["all"] == set(WORKED_OUT) < names["extended"]
    assert names["relational"] == set(list(WORKED_OUT)[12:])
    assert names["all"] - names["non-oral"] == {"distance_turn", "id_spk"}
    assert "tie" in set(pairs_of(DIALOGUE, layers="syntax").chosen()) - names["extended"]


def test_one_speaker_s_i_is_the_other_s_you():
    talk = marked(
        "[1 I ] like [2 you ] [2 Bo ] | [2 I ] know [1 you ] do",
        speakers=["Ann"] * 4 + ["Bo_Li"] * 4,
    )
    pairs = [(0, 1), (0, 3), (0, 4), (1, 3), (1, 2)]
    same = [extended(talk, *pair)["id_participant"] for pair in pairs]
    assert same == [False, False, True, True, None]
    assert [extended(talk, 2, m2)["m1_names_speaker"] for m2 in (3, 4)] == [True, True]
    assert not extended(talk, 0, 2)["m2_names_speaker"]
    story = marked('" [1 I ] go " | " [1 You ] stay "')
    assert extended(story, 0, 1).items() >= {"id_participant": True, "m1_quoted": True}.items()


def test_heads_and_what_lies_between():
    document = marked(
        "[1 the captain of [2 a ship ] ] met [3 Mrs. Lee ] and [4 he ] | "
        "[5 a captain ] saw [6 the old captains ] and [3 her ]"
    )
    expected = {
        "id_head": True, "heads_between": 2, "m1_head_recurs": True, "distance_sentence": 1,
        "m1_first_word": "the", "m1_head_word": "(rare)", "m1_has_head": True, "m2_words": 3,
        "content_incl_rate": 1 / 2, "rivals_between": 4, "m2_rank_in_sentence": 1,
    }  # fmt: skip
    assert extended(document, 0, 5).items() >= expected.items()
    assert extended(document, 2, 6)["agreeing_between"] == 2  # the captains, but not "he"
    assert extended(document, 0, 1).items() >= {"m2_depth": 1, "id_outermost": True}.items()


def test_a_parse_gives_heads_roles_and_ties():
    analyses = [("PROPN", 1, "nsubj"), ("VERB", -1, "root"), ("PRON", 1, "obj"), ("PRON", 2, "x")]
    syntax = [Word(upos=tag, head=head, deprel=role) for tag, head, role in analyses]
    document = marked("[1 Bo ] hurt [2 them all ]", syntax=syntax)
    expected = {"tie": "siblings", "m1_deprel": "nsubj", "m2_deprel": "obj", "m2_upos": "PRON"}
    assert extended(document, 0, 1).items() >= expected.items()
    assert Tree(document).yields.tolist() == [[0, 0], [0, 3], [2, 3], [3, 3]]


def test_heads_that_go_round_in_a_circle_do_no_harm():
    tree = Tree(marked("a b c", syntax=[Word(head=1), Word(head=0), Word(head=99)]))
    assert tree.heads(np.array([[0, 3]])).tolist() == [2]


@given(st.lists(st.integers(0, 3)))
def test_recurrence(keys):
    def gap(others, key):
        return others.index(key) + 1 if key in others else 0

    expected = [
        [gap(keys[:n][::-1], k), gap(keys[n + 1 :], k), keys[:n].count(k), keys[n + 1 :].count(k)]
        for n, k in enumerate(keys)
    ]
    assert np.stack(Recurrence.of(np.array(keys, np.int64)), axis=1).tolist() == expected


@pytest.mark.parametrize(
    ("words", "language", "head"),
    [
        ("the old man of the sea", "en", "man"),
        ("the man 's dog", "en", "dog"),
        ("the man 's", "en", "man"),
        ("le petit plan de la ville", "fr", "plan"),
        ("les", "fr", "les"),
        ("der alte mann", "de", "mann"),
    ],
)
def test_heads_are_guessed_by_rule(words, language, head):
    assert words.split()[language_of(language).head(words.split())] == head


@pytest.mark.parametrize(
    ("words", "language", "expected"),
    [
        ("Her", "en", Attributes("pronoun", "definite", "feminine", "singular")),
        ("her brothers", "en", Attributes("noun", "definite")),
        ("Mr. Lee", "en", Attributes("noun", None, "masculine", "singular")),
        ("sa", "fr", Attributes("pronoun", "definite")),
        ("une clé", "fr", Attributes("noun", "indefinite", "feminine", "singular")),
        ("hän", "fi", Attributes()),
    ],
)
def test_attributes_are_guessed_from_closed_classes(words, language, expected):
    assert guess_attributes(words.split(), language) == expected
