import json
from dataclasses import replace

import pytest
from hypothesis import given, settings

import corefkit
from corefkit import CorefkitError, CorefkitWarning
from corefkit.scoring import score
from tests.documents import documents, in_text, linked, marked

PLAIN = marked("[1 Ann ] [2 Bo ] [3 Cy ] [1 she ] [4 they ] [4 them ] [5 all ] [6 we ]")
KEY = linked(PLAIN, ["they Ann Bo"])


def scored(splits, key=KEY, **settings):
    return score([key], [linked(PLAIN, splits)], **settings)


def test_they_change_no_other_figure_unless_asked():
    figures = scored(["they Ann Cy"]).to_dict()
    assert figures.pop("split_antecedents")
    assert figures == score([PLAIN], [PLAIN]).to_dict() == scored([]).to_dict()


def test_groups_alone_get_partial_credit():
    # {Ann, she}, {Bo} against those and {Cy}.
    figures = scored(["they Ann Bo Cy"]).split_antecedents
    precisions = {"muc": 2 / 3, "bcub": 3 / 4, "ceafe": 2 / 3, "ceafm": 3 / 4, "lea": 3 / 4}
    for name, precision in (precisions | {"blanc": (1 + 2 / 5) / 2}).items():
        assert figures[name][:2] == pytest.approx((1, precision)), name


def test_a_group_counts_as_a_share_of_one_more_mention():
    figures = scored(["they Ann Bo Cy"], split_antecedents=True).metrics
    assert figures["muc"][:2] == pytest.approx((1, (2 + 2 / 3) / 3))
    assert figures["bcub"][:2] == pytest.approx((1, (6 + 2.75**2 / 3) / 9))
    assert figures["lea"][:2] == pytest.approx((1, (6 + 1 + 2 * 3 / 4) / 9))
    assert figures["ceafm"].f1 == pytest.approx((8 + 6 / 7) / 9)
    assert figures["ceafe"].f1 == pytest.approx((5 + (2 + 4 / 5) / 3) / 6)
    assert scored([], split_antecedents=True).metrics["muc"][:2] == pytest.approx((2 / 3, 1))


def test_plurals_within_a_group_give_way_to_their_parts():
    key = linked(PLAIN, ["they Ann Bo", "all they Cy"])
    assert scored(["they Ann Bo", "all Ann Bo Cy"], key, split_antecedents=True).conll == 1


def test_plurals_of_the_same_parts_are_one_entity():
    key = marked("[1 Ann ] [2 Bo ] [3 Cy ] [1 she ] [4 they ] [4 them ] [5 all ] [4 we ]")
    key = linked(key, ["they Ann Bo"])
    assert scored(["they Ann Bo", "we she Bo"], key, split_antecedents=True).conll == 1


@pytest.mark.parametrize(
    ("splits", "expected"),
    [
        (["they she Bo"], (1, 1)),
        (["they Ann Bo", "we Bo Cy"], (1, 0.5)),
        (["they Ann Bo Cy"], (0, 0)),
        (["they Ann"], (0, 0)),
        (["we Ann Bo"], (0, 0)),
    ],
)
def test_strict_needs_the_anaphor_and_just_its_entities(splits, expected):
    assert scored(splits).split_antecedents["strict"][:2] == expected


@pytest.mark.parametrize(
    ("split", "expected"),
    [("they Ann Bo Cy", (1, 2 / 3)), ("they she Cy", (0.5, 0.5)), ("we Ann Bo", (0, 0))],
)
def test_lenient_counts_each_antecedent_of_the_anaphor(split, expected):
    assert scored([split]).split_antecedents["lenient"][:2] == expected


@settings(max_examples=40, deadline=None)
@given(documents())
def test_a_key_is_its_own_best_answer(document):
    scores = score([document], [document], split_antecedents=True)
    for figures in scores.metrics, scores.split_antecedents:
        assert {round(figure.f1, 9) for figure in figures.values()} <= {0, 1}
    assert scores.metrics["bcub"].f1 == pytest.approx(1 if document.entities else 0)


def test_they_are_scored_across_tokenisations():
    key = linked(marked("[1 Ann ] [2 Bo ] ca n ' t [3 they ]"), ["they Ann Bo"])
    response = linked(in_text("[1Ann] [2Bo] can't [3they]"), ["they Ann Bo"])
    with pytest.warns(CorefkitWarning, match="characters are compared"):
        scores = score([key], [replace(response, name="doc")])
    assert scores.split_antecedents["strict"].f1 == 1


def test_counting_them_needs_singletons():
    with pytest.raises(CorefkitError, match="Use --singletons keep"):
        scored([], singletons="drop", split_antecedents=True)


def test_the_command(command, here):
    corefkit.write(KEY, "key.conllua")
    corefkit.write(linked(PLAIN, ["they Ann Cy"]), "response.conllu")
    line = "score", "key.conllua", "response.conllu"
    assert "Strict" in command(*line)[1]
    figures = json.loads(command(*line, "--split-antecedents", "--json")[1])
    assert figures["conll"] < 1
    assert "|split_antecedents:keep|" in figures["signature"]
