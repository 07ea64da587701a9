import json

import pytest

import corefkit
from corefkit import CorefkitError
from corefkit.text import annotator, from_text
from corefkit.text.annotator import parsed


@pytest.fixture(scope="module")
def resources(tmp_path_factory):
    pytest.importorskip("stanza")
    from tests.text.tiny_stanza import build

    return build(tmp_path_factory.mktemp("stanza"))


@pytest.fixture(autouse=True)
def _installed(resources, monkeypatch):
    monkeypatch.setenv("STANZA_RESOURCES_DIR", str(resources))


def test_tokens_are_stanza_s_and_index_the_text():
    text = "She saw  the ship.\r\n\r\nHe lost the keys. é😀 \ud83d"
    document = from_text(text, "en", "d", "stanza")
    assert document.tokens[:5] == ("She", "saw", "the", "ship", ".")
    assert "".join(document.tokens) == "".join(text.split())
    assert document.sentences[0] == (0, 5)
    assert from_text(" ", "en", "d", "stanza").tokens == ()


def test_a_parse_is_a_tree_over_each_sentence_s_own_tokens(sample):
    document = parsed("stanza", sample["dev"][0])
    assert (document.tokens, document.entities) == (
        sample["dev"][0].tokens,
        sample["dev"][0].entities,
    )
    for start, end in document.sentences:
        heads = [word.head for word in document.syntax[start:end]]
        assert heads.count(-1) == 1
        assert all(start <= head < end for head in heads if head != -1)
    assert {word.upos for word in document.syntax} <= {"PRON", "VERB", "DET", "NOUN", "PUNCT"}
    assert len(parsed("stanza", corefkit.Document("long", ["a b", ""] * 250)).syntax) == 500


def test_a_model_records_that_it_needs_parses_and_asks_for_them(command, here, sample, monkeypatch):
    assert (
        command("train", "--backend", "pairwise-tree", "--annotator", "stanza", "--out", "m")[0]
        == 0
    )
    card = json.loads((here / "m/model.json").read_text())
    assert (card["annotator"], card["given"]) == ("stanza", [])
    assert "m1_deprel" in card["state"]["features"]
    model = corefkit.load("m")
    assert corefkit.score(sample["dev"], model.predict(sample["dev"])).to_dict() == model.dev_scores
    (here / "a.txt").write_text(text := "She saw the ship. She lost the keys.")
    status, output, messages = command("predict", "a.txt", "--model", "m")
    assert (status, messages) == (0, "")
    assert [[0, 0], [5, 5]] in json.loads(output)["clusters"]
    assert model.predict(text)[0].tokens[4] == "."
    monkeypatch.setenv("STANZA_RESOURCES_DIR", str(here / "nowhere"))
    status, _, messages = command("predict", "a.txt", "--model", "m")
    assert status == 2
    assert "stanza.download('en')" in messages


def test_its_parses_can_stand_in_for_a_corpus_s_own(command, here):
    assert command("convert", "sample:train", "parsed.conllu", "--annotator", "stanza")[0] == 0
    assert command("train", "--backend", "singletons", "parsed.conllu", "--given", "syntax")[0] == 0
    (here / "a.txt").write_text("She saw the ship.")
    predict = ("predict", "a.txt", "--model", "models/singletons")
    assert command(*predict)[0] == 2
    assert command(*predict, "--annotator", "stanza")[0] == 0
    with pytest.raises(CorefkitError, match="Leave one of the two out"):
        corefkit.train("singletons", "parsed.conllu", given="syntax", annotator="stanza")


def test_a_missing_language_or_extra_gets_the_command_that_fetches_it(monkeypatch):
    with pytest.raises(CorefkitError, match=r"stanza.download\('fr'\)"):
        from_text("Il pleut.", "fr", "d", "stanza")
    monkeypatch.setattr(annotator, "find_spec", lambda _: None)
    with pytest.raises(CorefkitError, match="pip install"):
        corefkit.read("sample:dev", annotator="stanza")
