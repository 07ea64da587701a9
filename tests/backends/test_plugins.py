"""Other packages' back-ends."""

import json
import subprocess
import sys
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import pandas as pd
import pytest

import corefkit
from corefkit import CorefkitError, Mention, Prediction
from corefkit.testing import check_backend
from tests.conftest import install_plugin

RULES = """
from corefkit import Mention, Prediction
class Rules:
    def predict(self, documents, explain=False):
        for document in documents:
            found = [n for n, token in enumerate(document.tokens) if token.lower() in WORDS]
            yield Prediction([[Mention.over(n, n + 1) for n in found]])
WORDS = ("she", "her", "elle")
"""
KEY = "sk-0123456789"
HOSTED = f"""
from dataclasses import dataclass
from corefkit import Prediction, option
class Hosted:
    @dataclass(frozen=True)
    class Options:
        key: str = option("", secret=True)
    def __init__(self, options, task, device):
        self.options, self.task = options, task
    def predict(self, documents, explain=False):
        if hash(self.options.key) != hash({KEY[:3]!r} + {KEY[3:]!r}):
            raise PermissionError("bad key " + self.options.key)
        return (Prediction([document.mentions]) for document in documents)
class Learning(Hosted):
    def fit(self, train, dev):
        return self.task.score(dev, self.predict(self.task.inputs(dev)))
    def save(self, folder):
        (folder / "parts").mkdir()
        (folder / "parts/one").write_text("1")
        return dict(size=1)
    def load(self, folder, state):
        assert (folder / "parts/one").read_text() == "1"
        self.state = state
"""


def test_one_that_only_predicts_needs_no_training_data(command, here, monkeypatch, sample):
    install_plugin(monkeypatch, "rules", "Rules", RULES)
    corefkit.write(sample["test"][0], "one.jsonl")
    [row] = corefkit.bench("one.jsonl", "rules").itertuples()
    assert (row.status, row.documents, row.device, row.conll > 0) == ("ok", 1, "cpu", True)
    english, french = corefkit.load("rules").predict(["She saw her.", "Elle dit qu'elle part."])
    assert [[m.text for m in d.mentions] for d in (english, french)] == [
        ["She", "her"],
        ["Elle", "elle"],
    ]
    status, _, said = command("train", "--backend", "rules")
    assert (status, "corefkit predict --model rules" in said) == (2, True)


def test_beside_one_that_trains_it_is_scored_on_the_same_documents(here, monkeypatch, sample):
    install_plugin(monkeypatch, "rules", "Rules", RULES)
    corefkit.write(sample["train"], "mine.jsonl")
    table = corefkit.bench("mine.jsonl", ["rules", "singletons"], given="mentions")
    assert (table.signature.nunique(), list(table.documents)) == (1, [4, 4])


@pytest.mark.parametrize("source", ["import missing_library", "def (", "raise SystemExit(3)", ""])
def test_one_that_cannot_be_imported_costs_one_warning(command, monkeypatch, source):
    install_plugin(monkeypatch, "broken", "Model", source)
    status, output, said = command("train", "--help")
    assert (status, "epochs=auto" in output, said.count("warning: ")) == (0, True, 1)
    assert "warning" not in command("bench", "--dry-run")[2]
    status, _, said = command("bench", "--backend", "broken")
    assert (status, '"broken" cannot be imported' in said) == (2, True)


def test_a_run_is_reused_only_if_the_code_is_the_same(here, monkeypatch):
    source = RULES.replace('WORDS = ("she", "her", "elle")', "from word_lists import WORDS")
    path = install_plugin(monkeypatch, "rules", "Rules", source)
    monkeypatch.setenv("PYTHONPATH", str(path.parent))

    def bench(words, edit=""):
        path.write_text(source + edit)
        path.with_name("word_lists.py").write_text(f"WORDS = {words}")
        line = [sys.executable, "-B", "-m", "corefkit", "bench", "--backend", "rules"]
        said = subprocess.run(line, capture_output=True, text=True, check=True).stderr
        [conll] = pd.read_csv("reports/results.csv").conll
        return "Scoring" in said, conll

    _, first = bench(["she"])
    assert bench(["she"]) == (False, first)
    assert bench(["she"], "WORDS = []") == (True, 0)
    assert bench([]) == (True, 0)


@pytest.mark.parametrize("kind", ["Hosted", "Learning"])
def test_a_secret_reaches_no_file(command, here, monkeypatch, kind):
    install_plugin(monkeypatch, "hosted", kind, HOSTED)
    bench = "bench", "--backend", "hosted", "--given", "mentions", "--set"
    assert command(*bench, f"key={KEY}-wrong", "--out", "failed")[0] == 1
    assert "bad key [secret]" in Path("failed/results.csv").read_text()
    assert command(*bench, f"key={KEY}", "--split", "dev")[0] == 0
    assert command(*bench, f"key={KEY}")[0] == 0
    model = next(here.glob("reports/runs/*/model"))
    assert command("predict", "sample:test", "--model", model)[0] == 1
    assert command("predict", "sample:test", "--model", model, "--set", f"key={KEY}")[0] == 0
    assert command("bench", "--model", model, "--set", f"key={KEY}")[0] == 0
    corefkit.load(model, options={"key": KEY}).save("again")
    files = [path for path in here.rglob("*") if path.is_file() and "plugins" not in path.parts]
    assert len(files) > 20
    assert [path for path in files if KEY.encode() in path.read_bytes()] == []


def test_an_old_state_is_migrated_and_a_newer_one_refused(here, monkeypatch):
    install_plugin(monkeypatch, "hosted", "Learning", HOSTED)
    corefkit.train("hosted", "sample", given="mentions", options={"key": KEY}).save("old")
    with monkeypatch.context() as later:
        migrations = [lambda state: {"sizes": [state["size"]]}]
        later.setattr("hosted.Learning.STATE_MIGRATIONS", migrations, raising=False)
        model = corefkit.load("old")
        assert model._model.state == {"sizes": [1]}
        model.save("new")
    assert json.loads(Path("new/model.json").read_text())["state_version"] == 2
    with pytest.raises(CorefkitError, match="Upgrade corefkit"):
        corefkit.load("new")


class Unlinked:
    def predict(self, documents, explain=False):
        return (Prediction([[m] for m in document.mentions]) for document in documents)


class Counting:
    def predict(self, documents, explain=False):
        return (Prediction([d.mentions[:n]]) for n, d in enumerate(documents))


class Chatty:
    def predict(self, documents, explain=False):
        return (Prediction([d.mentions[: 1 + explain]]) for d in documents)


class Unseeded:
    made = count()

    def __init__(self, options, task, device):
        self.size = next(self.made)

    def predict(self, documents, explain=False):
        return (Prediction([d.mentions[: self.size]]) for d in documents)


class Inventing:
    def predict(self, documents, explain=False):
        return (
            Prediction([[Mention.over(0, len(d.tokens))]] if d.tokens else []) for d in documents
        )


class Careless(Unlinked):
    @dataclass(frozen=True)
    class Options:
        key: str = corefkit.option("hunter2", secret=True)

    def __init__(self, options, task, device):
        self.options, self.task = options, task

    def fit(self, train, dev):
        return corefkit.score(dev, dev)

    def save(self, folder):
        (folder / "model.pkl").touch()
        return {"key": self.options.key}

    def load(self, folder, state):
        self.predict = Chatty().predict


@pytest.mark.parametrize(
    ("backend", "faults"),
    [
        (Counting, ["depends on the others"]),
        (Chatty, ["explain=True"]),
        (Unseeded, ["the same seed"]),
        (Inventing, ["was not given"]),
        (Careless, ["other scores", "saved and loaded", "a secret", "a pickle"]),
    ],
)
def test_each_check_can_fail(backend, faults):
    check_backend(Unlinked)
    with pytest.raises(AssertionError) as caught:
        check_backend(backend)
    assert [fault for fault in faults if fault not in str(caught.value)] == []
