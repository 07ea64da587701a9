"""Split antecedents and bridging, in the document model and in each format that has them."""

import json
from dataclasses import replace

import pytest
from hypothesis import given, settings

import corefkit
from corefkit import Bridge, CorefkitWarning, Mention, Prediction, SplitAntecedent
from corefkit.document import EmptyNode, NodeId
from corefkit.formats.flattening import flattened
from corefkit.given import Given, graft, strip
from tests.documents import documents, linked, links, marked
from tests.files import MASXML, MMAX2, lay_out, parsed, tabbed, written

PLAIN = marked("[1 Ann ] met [2 Bo ] | [1 she ] and [3 Cy ] | [4 they ] [4 both ] [x it ] [5 car ]")
LINKED = linked(PLAIN, ["they she Bo"], ["car Cy poss-inv"])


def test_links_have_one_spelling_and_the_document_s_own_mentions():
    they, bo, she = Mention.over(6, 7), Mention.over(2, 3), Mention.over(3, 4)
    in_pieces = [SplitAntecedent(they, (she,)), SplitAntecedent(they, (bo, she))]
    document = replace(LINKED, split_antecedents=in_pieces, bridging=LINKED.bridging * 2)
    assert document == LINKED
    assert links(document) == (["they Bo she"], ["car Cy poss-inv"])


def test_a_link_goes_with_its_mentions():
    def without(document, text):
        entities = [[m for m in entity if m.text != text] for entity in document.entities]
        return links(replace(document, entities=entities))

    assert without(LINKED, "Cy") == (["they Bo she"], [])
    assert without(LINKED, "Bo")[0] == without(LINKED, "they")[0] == []
    assert without(linked(PLAIN, ["they Ann Bo Cy"]), "Bo")[0] == ["they Ann Cy"]


def test_a_zero_s_links_pass_to_its_entity_when_it_is_left_out():
    zero = Mention((), (NodeId(6, 2, 1),))
    (ann, she), (bo,), *others = PLAIN.entities
    document = replace(
        PLAIN,
        empty_nodes=[EmptyNode(*zero.empty_nodes)],
        entities=[[ann, she, zero], [bo], *others],
        split_antecedents=[SplitAntecedent(Mention.over(6, 7), (zero, bo))],
        bridging=[Bridge(zero, bo)],
    )
    assert links(flattened(document, gaps=True)) == (["they Bo she"], ["she Bo"])


def test_gold_links_are_hidden_and_give_way_to_predicted_ones():
    assert links(strip(LINKED, Given(mentions=True))) == ([], [])
    assert links(graft(LINKED, Prediction(LINKED.entities))) == ([], [])
    other = linked(PLAIN, ["both Ann Cy"], ["car Bo"])
    prediction = Prediction(other.entities, (), other.split_antecedents, other.bridging)
    assert links(graft(LINKED, prediction)) == (["both Ann Cy"], ["car Bo"])


@pytest.mark.parametrize("format", ["conllu", "conllua", "jsonl"])
@pytest.mark.parametrize(
    ("splits", "bridges"),
    [
        (["they Bo she"], ["car Cy poss-inv", "car she"]),
        (["they Bo Cy", "both Bo she"], ["they Cy a|b=(c),d@e%20<", "both Cy _"]),
        (["they Cy it", "Cy Bo they"], ["it Bo", "car it", "both they"]),
    ],
)
def test_links_come_back(format, splits, bridges):
    document = linked(PLAIN, splits, bridges)
    assert links(parsed(written(document, format), format)[0]) == links(document)


@settings(max_examples=50)
@given(documents())
def test_conllua_keeps_every_link_that_has_words(document):
    def ends(each):
        splits = [[m.extent for m in (a, *rest)] for a, rest in each.split_antecedents]
        return splits, [(a.extent, b.extent, kind) for a, b, kind in each.bridging]

    [back] = parsed(written(document, "conllua"), "conllua")
    assert ends(back) == ends(flattened(document, gaps=True))


def test_each_format_spells_them_its_own_way():
    text = written(LINKED, "conllu")
    assert "\tEntity=(e4)|SplitAnte=e2<e4,e1<e4\n" in text
    assert "\tBridge=e3<e5:poss-inv|Entity=(e5)\n" in text
    text = written(LINKED, "conllua")
    assert (text.count("|ElementOf=4)"), text.count("Elements")) == (2, 0)
    assert "\t(MarkableID=markable_8|Rel=poss-inv|MentionAnchor=markable_4|EntityAnchor=3)" in text
    pairs = json.loads(written(LINKED, "jsonl"))["split_antecedents"]
    assert pairs == [[[6, 6], [2, 2]], [[6, 6], [3, 3]]]


def test_conllua_never_makes_an_entity_an_element_of_itself():
    text = written(linked(PLAIN, ["Cy Bo they", "they Ann Cy"]), "conllua")
    assert (text.count("ElementOf=3"), text.count("ElementOf=4")) == (2, 1)


def test_other_formats_warn(here):
    with pytest.warns(CorefkitWarning) as caught:
        corefkit.write(replace(LINKED, non_referring=()), "out.conll")
    lost = [str(each.message).partition(";")[0] for each in caught]
    assert lost == ["conll cannot hold split antecedents", "conll cannot hold bridging"]


def test_conllu_s_misplaced_link_is_kept_and_a_loose_one_is_reported(here):
    rows = """
        1 a _ _ _ _ _ _ _ Entity=(e1)
        2 b _ _ _ _ _ _ _ Entity=(e2
        3 c _ _ _ _ _ _ _ Bridge=e1<e2,e9<e2|Entity=e2)
    """
    (here / "a.conllu").write_text(tabbed(rows))
    with pytest.warns(CorefkitWarning, match="link.* left out"):
        assert links(corefkit.read("a.conllu")[0]) == ([], ["b c a"])


def test_conllua_s_bridging_needs_no_brackets_and_may_name_only_the_entity():
    rows = """
        1 house _ _ _ _ _ _ _ _ (EntityID=1|MarkableID=m1) _
        2 it _ _ _ _ _ _ _ _ (EntityID=1|MarkableID=m2)
        3 door _ _ _ _ _ _ _ _ (EntityID=2|MarkableID=m3) MarkableID=m3|Rel=poss|EntityAnchor=1
    """
    assert links(parsed(tabbed(rows), "conllua")[0]) == ([], ["door it poss"])


def test_jsonl_follows_dali_s_key_and_keeps_a_field_that_only_has_its_name():
    record = json.loads(written(LINKED, "jsonl"))
    pairs = [[[7, 7], [0, 0]], [[7, 7], [5, 5]]]
    [changed] = parsed(json.dumps(record | {"split_antecedents": pairs}), "jsonl")
    assert links(changed) == (["both Ann Cy"], ["car Cy poss-inv"])
    assert "split_antecedents_" not in written(changed, "jsonl")
    [back] = parsed(written(replace(LINKED, fields={"split_antecedents": "few"}), "jsonl"), "jsonl")
    assert back == replace(LINKED, fields={"split_antecedents_": "few"})


def test_gold_links_beside_predicted_clusters_are_not_the_response_s(here):
    record = json.loads(written(LINKED, "jsonl"))
    (here / "a.jsonl").write_text(json.dumps(record | {"predicted_clusters": record["clusters"]}))
    assert not corefkit.score("a.jsonl", "a.jsonl").split_antecedents


def test_jsonl_of_release_0_1_had_them_among_the_properties():
    extras = [{"eid": "a"}, {"eid": "b"}, {"eid": "c", "SplitAnte": "a<c,b<c", "Bridge": "z<c"}]
    entities = [[replace(Mention.over(n, n + 1), extra=extra)] for n, extra in enumerate(extras)]
    [document] = parsed(written(replace(marked("x y z"), entities=entities), "jsonl"), "jsonl")
    assert links(document) == (["z x y"], [])
    assert document.mentions[2].extra == {"eid": "c", "Bridge": "z<c"}


def test_mmax2_and_masxml(here):
    level = """<markables><markable id="a" span="word_1" coref_set="1"/>
        <markable id="b" span="word_2" coref_set="2" related_phrase="empty"/>
        <markable id="c" span="word_5" coref_set="3" related_phrase="a;b" related_rel="subset"/>
        <markable id="d" span="word_6" coref_set="4" multiple_phrase_antecedents="c;a"/>
        </markables>"""
    lay_out(here / "mmax", MMAX2 | {"markables/bike_coref_level.xml": level})
    expected = ["it It bike"], ["bike It subset", "bike rains subset"]
    assert links(corefkit.read("mmax")[0]) == expected
    assert links(parsed(*MASXML.values(), "masxml")[0]) == (["both The tower it"], [])
