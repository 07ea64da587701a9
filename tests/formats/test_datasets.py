import gzip

import pytest

import corefkit
from corefkit import FormatError
from tests.documents import chains
from tests.pronoun_files import GAP, GAP_HEADER, WINOBIAS, tne_record


def roles(document):
    return {m.extra["role"]: m.text for m in document.mentions if m.extra}


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_gap(here, newline):
    (here / "a.tsv").write_text(GAP, newline=newline)
    first, second, _, neither = documents = corefkit.read("a.tsv", format="gap")
    assert chains(first) == [["Ann Lee", "she"], ["Eve"]]
    assert chains(second) == [["Bo"], ["Cy", "his"]]
    assert chains(neither) == [["Ida"], ["May"], ["her"]]
    assert roles(first) == {"A": "Ann Lee", "B": "Eve", "pronoun": "she"}
    assert (first.name, first.text[:5], first.unmarked.others) == ("test-1", '"Go,"', True)
    corefkit.write(documents, "a.jsonl")
    assert corefkit.read("a.jsonl") == documents


def test_a_gap_file_is_a_table_of_texts_unless_the_format_is_named(here):
    (here / "a.tsv").write_text(GAP.replace('"', "`"))
    assert [document.entities for document in corefkit.read("a.tsv")] == [()] * 4


def test_winobias(here):
    (here / (name := "anti_stereotyped_type2.txt.dev")).write_text(WINOBIAS[name])
    first, second = corefkit.read(name, format="winobias")
    assert first.text == "The nurse paid the construction worker as she had lost her dev 2."
    assert chains(first) == [["The nurse"], ["the construction worker", "she", "her"]]
    assert roles(second) == {"referent": "The CEO", "other": "the baker", "pronoun": "she"}
    assert (second.name, second.unmarked.others) == ("anti_stereotyped_type2.dev-2", True)


@pytest.mark.parametrize("keyed", [False, True])
def test_tne_is_cut_at_the_annotated_edges(here, keyed):
    text = "Fog lifts\n\nAnn/Bo wedding: we thanked her for it."
    record = tne_record("r1", text, ["Fog"], ["Ann", "her"], ["wed"], keyed=keyed)
    (here / "a.jsonl.gz").write_bytes(gzip.compress(record.encode()))
    [document] = corefkit.read("a.jsonl.gz", format="tne")
    assert chains(document) == [["Fog"], ["Ann", "her"], ["wed"]]
    assert (document.text, document.scheme) == (text, "tne")
    assert {"it", "her", "their"} <= set(document.unmarked.words)
    assert {"he", "them", "itself"}.isdisjoint(document.unmarked.words)


@pytest.mark.parametrize(
    ("format", "content", "message"),
    [
        ("gap", "ID\tText\n", "1: the header lacks GAP's columns Pronoun"),
        ("gap", GAP_HEADER + "a\tb\n", "2: the row has 2 cells"),
        ("gap", GAP.replace("Bo rang", "Bo  rang"), '3: the text does not have "his" at offset 16'),
        ("gap", GAP.replace("TRUE", "yes"), '2: A-coref is "yes"'),
        ("winobias", "1 [The cook] left.\n", "1: this is not a numbered sentence"),
        ("winobias", "\n1 [The cook] said [ ] left.\n", "2: characters 14 to 15 .* no word"),
        ("tne", '{"id": "a", "text": "b"}', "1: this is not a record of TNE: it lacks 'nps'"),
        ("tne", "[1]", "1: this is not a record of TNE"),
        ("tne", tne_record("a", "b c", ["c"]).replace("b c", "b"), "1: characters 2 to 3"),
    ],
)
def test_a_fault_is_named_with_its_line(here, format, content, message):
    (here / "a").write_text(content)
    with pytest.raises(FormatError, match=f"a:{message}"):
        corefkit.read("a", format=format)
