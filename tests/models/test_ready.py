"""The included models: what they learned from, and how they are found."""

import json
import os
import subprocess
import sys

import pytest

import corefkit
from corefkit import CorefkitError
from corefkit.corpora import CATALOGUE
from corefkit.models import ready
from corefkit.models.card import read_card
from tests.documents import chains

FREE_GENRES = {"academic", "bio", "court", "interview", "news", "voyage"}


@pytest.mark.parametrize("name", ready.MODELS)
def test_they_learned_only_from_free_training_documents(name):
    card = read_card(ready.folder(name))
    corpora = [CATALOGUE[each["name"]] for each in card.training_data.corpora]
    allowed = {
        document for c in corpora for document, folds in c.splits.items() if folds[0] == "train"
    }
    names = {document for document, _ in card.training_data.documents}
    assert len(names) > 100
    assert names <= allowed
    assert {document.split("_")[1] for document in names if "GUM_" in document} <= FREE_GENRES
    assert set(card.state["genres"]) <= {*FREE_GENRES, "OTG"}
    assert card.scheme == {"en": "gum", "fr": "democrat"}[card.language]


def test_predict_needs_only_a_text(en, command, here):
    (here / "a.txt").write_text("Ann told her brother that she was late. He thanked her.")
    for model in [], ["--model", "en-fast"], ["--language", "English"]:
        status, output, messages = command("predict", "a.txt", "--to", "resolved", *model)
        assert (status, messages) == (0, "")
        assert output == "Ann told Ann's brother that Ann was late. Ann's brother thanked Ann."


def test_an_expletive_is_no_entity(en):
    [document] = en.predict("The report says that there is a problem with the bridge.")
    assert [(m.text, m.non_referring_type) for m in document.non_referring] == [
        ("there", "expletive")
    ]


def test_french(command, here):
    try:
        corefkit.load("fr")
    except CorefkitError:
        pytest.skip('needs the French encoder, which "corefkit data fetch fr" downloads')
    (here / "a.txt").write_text("Marie a perdu ses clés. Elle les a retrouvées.", "utf-8")
    assert command("predict", "a.txt", "--language", "fr", "--out", "a.jsonl")[0] == 0
    assert chains(corefkit.read("a.jsonl")[0]) == [["Marie", "ses", "Elle"], ["ses clés", "les"]]


def test_a_first_run_with_no_network_says_what_to_do(here):
    (here / "a.txt").write_text("Ann left.")
    empty = os.environ | {"HF_HOME": str(here / "hub"), "HF_HUB_CACHE": str(here / "hub")}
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
        (["predict", "a.txt", "--language", "de"], 'no ready model for the language "de"'),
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
