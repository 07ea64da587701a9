import random

import pytest
import spacy

from corefkit.text.token_rules import token_rules
from tests.conftest import needs_shared
from tests.test_corpora import unpack

AROUND = [*"().,:-'\"/’–", "a", "Bo", "12", "anti", "é", "www.a.org", ""]


def differences(language, runs):
    theirs, ours = spacy.blank(language).tokenizer, token_rules(language)
    return [run for run in runs if ours(run) != [token.text for token in theirs(run)]]


@pytest.mark.parametrize("language", ["en", "fr", "de", "es", "nb", "nl", "xx"])
def test_made_up_runs_are_cut_as_spacy_cuts_them(language):
    draws, known = random.Random(0), spacy.blank(language).tokenizer.rules
    words = [word for word in known if not any(map(str.isspace, word))]
    runs = [
        "".join([*draws.choices(AROUND, k=2), middle, *draws.choices(AROUND, k=2)])
        for middle in [*draws.choices(words, k=600), *draws.choices(AROUND, k=600)]
    ]
    assert differences(language, runs) == []


@needs_shared
@pytest.mark.parametrize(
    ("language", "files"),
    [("en", "gap/*validation.tsv"), ("en", "gum/**/*_news_*.conllu"), ("fr", "democrat/dev/*.xml")],
)
def test_corpora_are_cut_as_spacy_cuts_them(language, files, tmp_path):
    """The files as they are, markup and all."""
    unpack(files.partition("/")[0], tmp_path)
    texts = (path.read_text("utf-8") for path in tmp_path.glob(files))
    runs = {run for text in texts for run in text.split() if not {"=", "|"} & set(run)}
    assert len(runs) > 3000
    assert differences(language, runs) == []


def test_damaged_or_unwritable_rules_are_read_anew(tmp_path, monkeypatch):
    monkeypatch.setenv("COREFKIT_CACHE", str(tmp_path))
    read = token_rules.__wrapped__
    read("en")
    [path] = tmp_path.rglob("*.json")
    whole = path.read_bytes()
    path.write_bytes(whole[:100])
    assert read("en")("don't!") == ["do", "n't", "!"]
    assert path.read_bytes() == whole
    monkeypatch.setenv("COREFKIT_CACHE", str(path))
    assert read("en")("don't!") == ["do", "n't", "!"]
