"""The column formats as other tools write them, and what must survive the way out and back."""

import json
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import corefkit
from corefkit import CorefkitError, CorefkitWarning, Document, FormatError, Mention, Span
from corefkit.document import Multiword
from corefkit.given import Prediction, graft
from tests.conftest import SHARED, needs_shared
from tests.documents import chains, documents, extents, marked
from tests.files import parsed, tabbed, written


def with_misc(*cells, declared=None):
    """CoNLL-U whose words are a, b, c and so on."""
    header = f"# global.Entity = {declared}\n" if declared else ""
    rows = (f"{n} {chr(96 + n)} _ _ _ _ _ _ _ {misc}" for n, misc in enumerate(cells, 1))
    return header + tabbed("\n".join(rows))


@needs_shared
@pytest.mark.parametrize(
    "name",
    [
        "spaced-name.conll",
        "inner-number.conll",
        "underscore.conll",
        "stanza.conllu",
        "oldgum.conllu",
    ],
)
def test_the_reference_faults(name):
    folder = SHARED / "faults/files"
    cases = json.loads((folder / "expected.json").read_bytes())
    [expected] = next(case["documents"] for case in cases if case["file"] == name)
    [document] = corefkit.read(folder / name)
    assert list(document.tokens) == expected["tokens"]
    assert [[[m.start, m.end - 1] for m in e] for e in document.entities] == expected["clusters"]


@pytest.mark.parametrize("name", ["farm", "farm notes.txt", "my 2 farm  notes", "notes 12"])
@pytest.mark.parametrize("rest", ["", "- - - - - Ann *"])
@pytest.mark.parametrize("sentences", [["Mira", "fed 3 hens"], ["Mira", "Hello"], ["Mira"]])
def test_a_name_with_spaces_in_columns_aligned_by_spaces(name, rest, sentences):
    text = f"#begin document ({name}); part 000\n" + "\n".join(
        "".join(
            f"{name}   0  {n}  {word} {rest} {'(1)' if word == 'Mira' else '-'}\n"
            for n, word in enumerate(sentence.split())
        )
        for sentence in sentences
    )
    [document] = parsed(text, "conll")
    assert (" ".join(document.tokens), chains(document)) == (" ".join(sentences), [["Mira"]])
    assert (document.name, set(document.speakers)) == (f"{name}_0", {"Ann"} if rest else set())


def test_a_name_with_spaces_that_the_header_does_not_give():
    [document] = parsed("my farm notes 0 0 Mira (1)\nmy farm notes 0 1 left -\n", "conll")
    assert (document.tokens, chains(document)) == (("Mira", "left"), [["Mira"]])


@pytest.mark.parametrize(
    "cells",
    [
        ("(1|(2", "1|2", "2)|1", "(3)|1)"),
        ("(1_(2", "1_2", "2)_1", "(3)_1)"),
        ("(1,(2", "-", "2)", "(3),1)"),
        ("(1 (2", "_", "2)|-", "1) (3)"),
    ],
)
def test_bare_numbers_and_joiners_are_passed_over(cells):
    rows = (f"{n}\t{'abcd'[n]}\t{cell}\n" for n, cell in enumerate(cells))
    assert chains(parsed("".join(rows), "conll")[0]) == [["a b c d"], ["a b c"], ["d"]]


def test_an_underscore_within_a_label_joins_nothing():
    [document] = parsed("0\ta\t(place-1-Area_51(set_2)\n1\tb\tplace-1-Area_51)\n", "conll")
    assert chains(document) == [["a b"], ["a"]]


def test_a_bare_number_outside_its_mention_is_refused():
    with pytest.raises(FormatError, match='file:2: "7" in the last column'):
        parsed("0\ta\t(7)\n1\tb\t7\n", "conll")


@pytest.mark.parametrize("header", ["#begin document (d); part 0\n", "# newdoc id = d\n", ""])
@pytest.mark.parametrize(("more", "more_of_range"), [("", ""), ("_ Ann", ""), ("_ Ann", "_ _")])
def test_conll_with_multiword_rows(here, header, more, more_of_range):
    blank = "_ " * 7
    rows = f"""1-2 Au {blank} {more_of_range} _
        1 À {blank} {more} -
        2 le {blank} {more} (1
        3 bord {blank} {more} -
        4-5 du {blank} {more_of_range} _
        4 de {blank} {more} -
        5 le {blank} {more} (2
        6 lac {blank} {more} 2)|1)"""
    (here / "d.conllu").write_text(header + tabbed(rows), encoding="utf-8")
    [document] = corefkit.read("d.conllu")
    assert (document.name, chains(document)) == ("d", [["le bord de le lac"], ["le lac"]])
    assert document.carried.multiwords == (Multiword((0, 2), "Au"), Multiword((3, 5), "du"))


def test_a_multiword_row_s_brackets_go_to_its_words():
    text = tabbed("1-2 du (1\n1 de -\n2 le (2)\n3 lac 1)\n4-5 cannot (3)\n4 can -\n5 not -")
    assert chains(parsed(text, "conll")[0]) == [["de le lac"], ["le"], ["can not"]]


def test_a_word_that_looks_like_a_range_stays():
    assert parsed(tabbed("won -\n2-3 (1)\ntoday -\n. -"), "conll")[0].tokens[1] == "2-3"


def test_ontonotes_escapes():
    words = ["-LCB-", "-LSB-", "a/.", "-RSB-", "-RCB-", "/-", "/?", "/."]
    [document] = parsed("".join(f"d 0 {n} {word} -\n" for n, word in enumerate(words)), "conll")
    assert " ".join(document.tokens) == "{ [ a/. ] } - ? ."


@pytest.mark.parametrize(
    ("declared", "closing", "link"),
    [
        (None, "person-1-Bo_Ek)", "person-1<place-2"),
        (None, "1)", "person-1<place-2"),
        ("entity-GRP-identity", "person-1-Bo_Ek)", "person-1<place-2"),
        ("entity-GRP-identity", "1)", "1<2"),
    ],
)
def test_early_gum_puts_the_type_first(declared, closing, link):
    text = with_misc(
        "Entity=(person-1-Bo_Ek", f"Entity={closing}", f"Bridge={link}|Entity=(place-2)",
        "Entity=(person-3)", "Entity=(person-1)", declared=declared,
    )  # fmt: skip
    [document] = parsed(text, "conllu")
    assert chains(document) == [["a b", "e"], ["c"], ["d"]]
    assert document.mentions[0].attributes.entity_type == "person"
    assert document.mentions[0].extra["identity"] == "Bo_Ek"
    assert "Bridge=e1<e2|Entity=(e2-place)" in written(document, "conllu")


def test_corefud_s_fields_need_no_declaration():
    text = with_misc("Entity=(e1-person-2", "Entity=e1)", "Entity=(1-person)", "Entity=(e1)")
    [document] = parsed(text, "conllu")
    assert (chains(document), document.mentions[0].head) == ([["a b", "d"], ["c"]], 1)


STANZA = with_misc(
    "start_char=0|coref_chains=start-repr-id0,unit-id0",
    "coref_chains=middle-repr-id0,start-id1",
    "coref_chains=end-repr-id0,start-repr-id1,end-id1",
    "coref_chains=end-repr-id1",
)


def test_stanza_s_chains():
    [document] = parsed(STANZA, "conllu")
    assert chains(document) == [["a b c", "a"], ["b c", "c d"]]
    emptied = written(graft(document, Prediction()), "conllu")
    assert ("start_char=0" in emptied, "coref_chains" in emptied) == (True, False)


def test_stanza_s_documents_are_not_run_together():
    with pytest.raises(FormatError, match=r"file:6: chain id0 .* another document"):
        parsed(f"{STANZA}\n{STANZA}", "conllu")


def test_stanza_s_answer_is_scored_and_not_the_gold_beside_it(here):
    both = "Entity=(e1)|coref_chains=unit-id0"
    (here / "a.conllu").write_text(with_misc(both, both, "Entity=(e1)"))
    with pytest.warns(CorefkitWarning, match="2 words had coref_chains left out"):
        assert corefkit.score("a.conllu", "a.conllu").metrics["muc"][:2] == (0.5, 1)


def test_a_gap_that_is_only_an_empty_node_and_a_flag_come_back():
    text = tabbed("""
        # newdoc id = d
        # global.Entity = eid-etype-head-other
        # sent_id = 1
        # text = a b
        1 a a NOUN _ _ 0 root _ Entity=(e1[1/2]--3-gstype:gen,HomoDD)
        1.1 _ _ PRON _ _ _ _ _ Entity=(e2--1)
        1.2 _ _ PRON _ _ _ _ _ Entity=(e1[2/2]--3-gstype:gen,HomoDD
        2 b b NOUN _ _ 1 nmod _ Entity=e1[2/2])
    """)
    [document] = parsed(written(parsed(text, "conllu")[0], "jsonl"), "jsonl")
    assert document.mentions[0].extra["HomoDD"] == ""
    assert written(document, "conllu") == text + "\n"


_NAMES = st.sampled_from(["head", "other", "gaps", "minspan", "headless", "type", "a:b", "%41"])


@settings(max_examples=40)
@given(st.dictionaries(_NAMES, st.text(max_size=4)), st.sampled_from([None, "idiom"]))
def test_conllu_keeps_properties_of_any_name(extra, kind):
    mention = Mention((Span(0, 2),), non_referring_type=kind, extra=extra)
    layer = {"non_referring": [mention]} if kind else {"entities": [[mention]]}
    [back] = parsed(written(Document("d", ["a", "b"], **layer), "conllu"), "conllu")
    [found] = back.markables
    assert replace(found, extra={k: v for k, v in found.extra.items() if k != "eid"}) == mention


@pytest.mark.parametrize("format", ["conllu", "conllua"])
@settings(max_examples=40)
@given(documents(st.sampled_from(["a", "10\xa0000", "%20 %", "Escaped=FORM"])), st.data())
def test_a_treebank_s_spaces_and_multiwords_come_back(format, document, data):
    misc = st.sampled_from(["_", "Gloss=to be", "Gloss=%20|SpaceAfter=No"])
    carried = document.carried._replace(
        misc=tuple(data.draw(misc) for _ in document.tokens),
        multiwords=tuple(
            Multiword(sentence, "d u:", data.draw(misc))
            for sentence in document.sentences
            if sentence.end - sentence.start > 1
        ),
    )
    [back] = parsed(written(replace(document, carried=carried), format), format)
    assert (back.tokens, back.carried.multiwords) == (document.tokens, carried.multiwords)
    assert (back.carried.misc or ("_",) * len(back.tokens)) == carried.misc


@pytest.mark.parametrize("format", ["conll", "conllu", "conllua"])
def test_what_is_too_deep_to_read_is_not_written(here, format):
    def nested(depth):
        entities = [[Mention.over(0, end + 1)] for end in range(depth)]
        return Document("deep", ["w"] * depth, entities=entities)

    assert extents(parsed(written(nested(200), format), format)[0]) == extents(nested(200))
    with pytest.raises(CorefkitError, match='"deep" has more than 200 mentions over token 0'):
        corefkit.write([marked("a"), nested(201)], f"out.{format}")
    assert not list(here.iterdir())


@pytest.mark.parametrize("format", ["conllu", "conllua"])
def test_a_named_entity_is_not_coreference(format):
    more = " _ _ _ _ _" * (format == "conllua")
    rows = (f"{word} _ _ _ _ _ _ _ NamedEntity=Yes{more}" for word in ("1-2 du", "1 de", "2 le"))
    [document] = parsed(tabbed("\n".join(rows)), format)
    assert document.carried.multiwords == (Multiword((0, 2), "du", "NamedEntity=Yes"),)


def test_a_named_entity_does_not_hide_stanza_s_chains():
    text = with_misc("NamedEntity=Yes|coref_chains=unit-repr-id0", "coref_chains=unit-id0")
    assert chains(parsed(text, "conllu")[0]) == [["a", "b"]]
