"""The included models: what they learned from, and how they are found."""

import json
import os
import re
import subprocess
import sys

import pytest

import corefkit
from benchmarks import link_cases
from corefkit import CorefkitError
from corefkit.backends.ranker.decoding.confidence import Features
from corefkit.corpora import CATALOGUE
from corefkit.models import ready
from corefkit.models.card import read_card
from pipelines import written
from tests.conftest import SHARED, needs_shared
from tests.documents import chains
from tests.test_corpora import unpack

FREE_GENRES = {
    "academic", "bio", "court", "interview", "news", "speech", "textbook", "vlog", "voyage",
}  # fmt: skip
# GAP's and TNE's, which have no list of their splits, then CRAFT's and WinoGrande's.
UNLISTED = r"development-\d+|r\d+|\d{8}|3[0-9A-Z]{29}-[12]"


@pytest.mark.parametrize("name", ready.MODELS)
def test_they_learned_only_from_free_training_documents(name):
    card = read_card(ready.folder(name))
    corpora = [each["name"] for each in card.training_data.corpora]
    splits = [CATALOGUE[each].splits for each in corpora if each in CATALOGUE]
    allowed = {name for each in splits for name, folds in each.items() if folds[0] == "train"}
    allowed |= {document.name for code in ("en", "fr") for document in written.documents(code)}
    allowed |= {document.name for document in written.documents(folder=written.HARD)}
    for corpus in {"democrat", "openboek", "ancora"}.intersection(corpora):
        # A card also lists the documents that chose the epoch.
        allowed |= {each for each, folds in CATALOGUE[corpus].splits.items() if folds[0] == "dev"}
    names = {document for document, _ in card.training_data.documents}
    assert len(names) > 100
    names = {re.sub(r"(\.conll)?_0$", "", each) for each in names}  # a CoNLL file's first part
    # TNE's splits are told apart by the next test.
    assert [each for each in names - allowed if not re.fullmatch(UNLISTED, each)] == []
    assert {document.split("_")[1] for document in names if "GUM_" in document} <= FREE_GENRES
    assert set(card.state["genres"]) <= {*FREE_GENRES, "OTG", "bokmaal", "nynorsk"}
    assert card.scheme == {"fr": "democrat", "multi": None}.get(name, "gum")


@needs_shared
@pytest.mark.filterwarnings("ignore:.*repeated mention")
def test_none_learned_from_what_tne_holds_out(here, tmp_path):
    unpack("tne", tmp_path / "data")
    held_out = {each.name for split in ("dev", "test") for each in corefkit.read(f"tne:{split}")}
    for name in ready.MODELS:
        assert held_out.isdisjoint(dict(read_card(ready.folder(name)).training_data.documents))


def test_predict_needs_only_a_text(en, command, here):
    corefkit.load("en-fast")  # which is compiled once, with a message
    (here / "a.txt").write_text("Ann told her brother that she had won. He thanked her.")
    for model in [], ["--model", "en-fast"], ["--language", "English"]:
        status, output, messages = command("predict", "a.txt", "--to", "resolved", *model)
        assert (status, messages) == (0, "")
        assert output == "Ann told Ann's brother that Ann had won. Ann's brother thanked Ann."


@pytest.mark.parametrize(("name", "conll", "texts"), [("en", 0.89, 75), ("en-fast", 0.89, 74)])
def test_their_scores_keep_above_a_floor(name, conll, texts, en, sample):
    """A little under what they get, since processors round differently."""
    key = sample["test"]
    assert corefkit.score(key, corefkit.load(name).predict(key)).conll > conll
    assert link_cases.measured(name)["texts_right"] >= texts


@needs_shared
def test_the_texts_that_were_once_resolved_wrongly(en):
    cases = map(json.loads, (SHARED / "faults/texts.jsonl").read_text("utf-8").splitlines())
    right = {c["text"]: c["resolved"] for c in cases if "resolved" in c and c["lang"] == "en"}
    # The links and the wording are checked here, however unsure the model is of a name.
    found = [corefkit.resolve(each, min_probability=0) for each in en.predict(list(right))]
    assert found == list(right.values())


@pytest.mark.parametrize("name", ["en", "en-fast"])
def test_no_clause_of_a_short_text_is_a_mention(name, en):
    """Learning much from texts that mark only some mentions makes a model take those too."""
    [document] = corefkit.load(name).predict("Tom sold his car because it was old.")
    assert {each.text for each in document.mentions} == {"Tom", "his", "his car", "it"}


def test_a_pronoun_is_linked_even_where_its_name_is_too_unsure_to_be_written(en):
    [document] = en.predict("Ann told her brother that she was late. He thanked her.")
    assert chains(document) == [["Ann", "her", "she", "her"], ["her brother", "He"]]


@pytest.mark.parametrize(
    ("text", "linked"),
    [
        ("Sam said they would bring their own laptop.", [["Sam", "they", "their"]]),
        ("Ann met Bo. They left.", []),
        ("The SECOND PARTY may inspect any goods stored by the FIRST PARTY.", []),
    ],
)
def test_singular_they_is_linked_and_contrasted_phrases_are_not(text, linked, en):
    assert [each for each in chains(en.predict(text)[0]) if each[1:]] == linked


@pytest.mark.parametrize("name", ready.MODELS)
def test_a_name_is_no_surer_for_being_further_away(name):
    assert Features(*read_card(ready.folder(name)).state["calibration"]).distance < 0


def test_an_expletive_is_no_entity(en):
    [document] = en.predict("The report says that there is a problem with the bridge.")
    assert [(m.text, m.non_referring_type) for m in document.non_referring] == [
        ("there", "expletive")
    ]


@pytest.mark.parametrize(
    ("language", "name"),
    [(None, "en"), ("en-GB", "en"), ("French", "fr"), ("de", "multi"), ("it", "multi")],
)
def test_each_language_has_a_default(language, name):
    assert ready.for_language(language) == name


UNCOMPILED = "--set", "compile=false"  # compiling XLM-R takes a minute


def loaded(name):
    try:
        return corefkit.load(name, options={"compile": False})
    except CorefkitError:
        pytest.skip(f'needs XLM-R, which "corefkit data fetch {name}" downloads')


def test_other_languages(command, here):
    loaded("multi")
    (here / "de.txt").write_text("Anna suchte den Hund. Sie fand ihn im Garten.")
    predict = "predict", *UNCOMPILED, "--language"
    status, _, messages = command(*predict, "de", "de.txt", "--out", "a.jsonl")
    assert (status, "warning" in messages) == (0, False)
    found = [each for each in chains(corefkit.read("a.jsonl")[0]) if each[1:]]
    assert found == [["Anna", "Sie"], ["den Hund", "ihn"]]
    (here / "it.txt").write_text("Anna cercava il cane.")
    status, _, messages = command(*predict, "it", "it.txt")
    assert (status, "warning" in messages) == (0, False)


def test_french(command, here):
    loaded("fr")
    (here / "a.txt").write_text("Marie a perdu ses clés. Elle les a retrouvées.", "utf-8")
    assert command("predict", "a.txt", "--language", "fr", *UNCOMPILED, "--out", "a.jsonl")[0] == 0
    assert chains(corefkit.read("a.jsonl")[0]) == [["Marie", "ses", "Elle"], ["ses clés", "les"]]


def test_a_first_run_with_no_network_says_what_to_do(here):
    (here / "a.txt").write_text("Ann left.")
    empty = os.environ | dict.fromkeys(
        ["HF_HOME", "HF_HUB_CACHE", "COREFKIT_CACHE"], str(here / "no")
    )
    run = [sys.executable, "-m", "corefkit", "predict", "a.txt"]
    done = subprocess.run(run, env=empty, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (2, "")
    assert (
        'error: cannot get the encoder "distilbert/distilroberta-base": it is not on' in done.stderr
    )
    assert "corefkit data fetch" in done.stderr


def test_wrong_names(command, here):
    (here / "a.txt").write_text("Ann left.")
    for arguments, words in (
        (["predict", "a.txt", "--model", "en-fats"], 'Did you mean "en-fast"?'),
        (["data", "fetch", "en-fats"], 'Did you mean "en-fast"?'),
    ):
        status, _, messages = command(*arguments)
        assert (status, words in messages) == (2, True), messages


def test_a_folder_of_that_name_wins_only_if_it_is_a_model(here, tiny):
    (here / "en").mkdir()
    assert ready.folder("en") == ready.HOME / "en"
    tiny.save("en")
    assert corefkit.load("en").options == tiny.options


def test_a_dry_run_does_not_miss_them(command):
    status, output, _ = command("bench", "--model", "en", "--dry-run")
    assert (status, "1 to do" in output, "Missing" in output) == (0, True, False)


def test_bench_knows_a_document_by_name_in_another_release(tiny, here, command):
    """ANCOR's two releases tokenise differently, so no hash would show it."""
    tiny.save("model")
    card = json.loads((path := here / "model/model.json").read_text())
    card["training_data"]["documents"] = [[corefkit.read("sample:test")[0].name, "other tokens"]]
    path.write_text(json.dumps(card))
    status, _, messages = command("bench", "--model", "model")
    assert (status, "was trained or tuned on 1 test document" in messages) == (2, True)
