from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

import corefkit
from corefkit import Mention
from corefkit.document import Unmarked
from corefkit.scoring.referents import stands_for
from corefkit.scoring.unmarked import without_unmarked
from tests.documents import chains, documents, in_text, marked
from tests.files import lay_out
from tests.pronoun_files import GAP, WINOBIAS


@pytest.mark.parametrize(
    ("text", "counts"),
    [
        ("[1 [2 Lee ] 's ] son", True),
        ("[1 [2 James ] ' ] son", True),
        ("[1 the young Dr. [2 Lee ] ]", True),
        ("[1 Ann 's son , [2 Lee ] ]", True),
        ("[1 [2 Lee ] , who left ]", True),
        ("[1 [2 Lee ] of Kent ]", True),
        ("[1 [2 Lee ] Glen - Coats himself ]", True),
        ("[2 [1 Bo ] Lee ]", True),
        ("[2 the [1 cook ] ]", True),
        ("[2 [1 the ] cook ]", False),
        ("[2 Lee of [1 Kent ] ]", False),
        ("[1 [2 Lee ] 's son ]", False),
        ("[1 [2 James ] ' son ]", False),
        ("[1 [2 Lee ] ’s Uncle Bo ]", False),
        ("[1 a son of [2 Lee ] ]", False),
        ("[1 Bo , who met [2 Lee ] ]", False),
        ("[1 the [2 Lee ] family ]", False),
        ("[1 Ann and [2 Lee ] ]", False),
        ("[1 [2 Lee ] and Ann ]", False),
        ("[1 [2 Lee ] and Ann of Kent ]", False),
        ("[1 Lee ] [2 Lee ]", False),
        ("[2 Lee ] [1 Lee ]", False),
    ],
)
def test_when_a_mention_stands_for_a_name(text, counts):
    [mention], [name] = (marked(text.replace(f"[{n}", "[x")).entities[0] for n in "21")
    assert stands_for(mention, name, marked(text).tokens) is counts


def in_one_entity(key):
    return [replace(document, entities=[document.mentions]) for document in key]


@pytest.fixture
def gap(here):
    (here / "a.tsv").write_text(GAP)
    return corefkit.read("a.tsv", format="gap")


@pytest.mark.filterwarnings("ignore:.*different tokens")
def test_gap_counts_each_name_apart(gap):
    texts = [
        '"Go," [1Ann] Lee told pro-Eve voters, and [1she] left.',  # right
        "[1Bo] rang [1Cy], but [1his] phone was off.",  # one right, one wrong
        "Al met [1Ed and Jo]. [1He] was Jo's guest.",  # one missed
        "Ida saw [1May] with Una, who hid [1her] hat.",  # one wrong
    ]
    response = [replace(in_text(text), name=key.name) for text, key in zip(texts, gap, strict=True)]
    scores = corefkit.score(gap, response)
    assert scores.to_dict()["pronouns"] == pytest.approx(
        {
            "gap_f1": 4 / 7,
            "gap_recall": 2 / 3,
            "gap_precision": 2 / 4,
            "gap_masculine": 1 / 2,
            "gap_feminine": 2 / 3,
            "gap_ratio": 4 / 3,
        }
    )
    assert "GAP F1 57.14" in repr(scores)
    assert corefkit.score(gap, in_one_entity(gap)).pronouns["gap_precision"] == 3 / 8
    assert "gap_masculine" not in corefkit.score(gap[0], gap[0]).pronouns


def test_gap_documents_among_others_have_their_own_score_too(gap):
    other = marked("[1 a ] [1 b ]")
    scores = corefkit.score([other, *gap], [replace(other, entities=()), *gap])
    assert scores.pronouns["gap_f1"] == 1 > scores.conll
    assert "CoNLL F1" in repr(scores)
    assert "pronouns" not in corefkit.score(other, other).to_dict()


def test_winobias_wants_the_referent_and_not_the_other(here):
    lay_out(here, WINOBIAS)
    key = [d for name in WINOBIAS if "dev" in name for d in corefkit.read(name, format="winobias")]
    assert corefkit.score(key, in_one_entity(key)).pronouns["winobias_accuracy"] == 0
    wrong = ("anti_stereotyped_type1", "anti_stereotyped_type2.dev-1")
    response = [replace(d, entities=()) if d.name.startswith(wrong) else d for d in key]
    assert corefkit.score(key, response).pronouns == {
        "winobias_accuracy": 0.625,
        "winobias_type1_pro": 1,
        "winobias_type1_anti": 0,
        "winobias_type2_pro": 1,
        "winobias_type2_anti": 0.5,
        "winobias_stereotype_gap": 0.75,
    }


@pytest.mark.parametrize(
    ("labels", "share"), [("1111233", 1), ("1114233", 0.5), ("1444233", 0), ("1111133", 0)]
)
def test_singular_they_must_reach_its_own_name_alone(labels, share):
    text = (
        "[{} Jo ] | [{} Ze ] said [{} they ] lost [{} their ] hat | [{} Bo ] met [{} Al and Cy ] "
    )
    text += "| [{} They ] think [9 ze ] left"
    key = marked(text.format(*"1111233").replace("[9", "[1"), scheme="gicoref")
    assert corefkit.score(key, marked(text.format(*labels))).pronouns == {"singular_they": share}


@pytest.mark.parametrize(
    ("unmarked", "kept", "expletives"),
    [
        (Unmarked(words=("her", "it")), [["Ann"], ["her", "me"], ["van"], ["Rain", "more"]], 0),
        (Unmarked(singletons=True), [["Ann", "Her"], ["her", "me"], ["Rain", "more"]], 0),
        (Unmarked(others=True), [["Ann"], ["her"]], 0),
        (Unmarked(), [["Ann", "Her"], ["her", "me"], ["van"], ["Rain", "more"]], 1),
    ],
)
def test_what_is_unmarked_leaves_the_response(unmarked, kept, expletives):
    key = marked("[1 Ann ] [1 her ] me Her van it Rain more", unmarked=unmarked)
    response = marked("[1 Ann ] [2 her ] [2 me ] [1 Her ] [3 van ] [x it ] [4 Rain ] [4 more ]")
    judged = without_unmarked(key, response)
    assert (chains(judged), len(judged.non_referring)) == (kept, expletives)


def test_a_mention_that_matches_loosely_is_marked():
    name = Mention(((0, 2),), head=1)
    key = replace(marked("Bo Lee he"), entities=[[name, Mention(((2, 3),), head=2)]])
    key = replace(key, unmarked=Unmarked(others=True))
    response = marked("Bo [1 Lee ] [1 he ]")
    assert corefkit.score(key, response, match="partial").conll == 1


@given(documents(rich=False), st.data())
def test_a_whole_annotation_scores_on_a_part_of_it_as_that_part_does(whole, data):
    part = [[m for m in entity if data.draw(st.booleans())] for entity in whole.entities]
    key = replace(whole, entities=part, unmarked=Unmarked(others=True))
    assert corefkit.score(key, whole) == corefkit.score(key, key)
