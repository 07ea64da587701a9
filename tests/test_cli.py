import io
import json
import subprocess
import sys

import pytest

import corefkit
from corefkit._util import progress
from corefkit.cli import terminal
from tests.documents import chains, marked

QUICK = ("--backend", "string-match", "--set", "max_span=4")


def test_train_predict_score(command, here):
    status, output, messages = command("train", *QUICK)
    assert status == 0
    assert "demonstration" in output
    assert "Next: corefkit predict --model" in messages
    assert (
        command("predict", "sample:test", "--model", "models/string-match", "--out", "out.jsonl")[0]
        == 0
    )

    _, output, _ = command("score", "sample:test", "out.jsonl", "sample:test", "--json")
    predicted, perfect = map(json.loads, output.splitlines())
    assert 0.3 < predicted["conll"] < perfect["conll"] == perfect["weighted"] == 1
    assert list(predicted["metrics"]) == [
        "muc",
        "bcub",
        "ceafe",
        "ceafm",
        "blanc",
        "lea",
        "mentions",
        "non_referring",
    ]
    _, output, _ = command("score", "sample:test", "out.jsonl")
    assert f"{100 * predicted['conll']:.2f}" in output
    assert predicted["signature"] in output


def test_predict_on_text_files_and_standard_input(command, here, monkeypatch):
    command("train", *QUICK, "--out", "model")
    (here / "stdin.txt").write_text("She knew that she was late.")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"I said I would.")))
    status, output, _ = command("predict", "stdin.txt", "-", "--model", "model")
    (here / "out.jsonl").write_text(output)
    found = {document.name: chains(document) for document in corefkit.read("out.jsonl")}
    assert (status, found) == (0, {"stdin": [["She", "she"]], "stdin-2": [["I", "I"]]})


def test_train_resumes_the_same_run_and_replaces_another_only_by_force(command, here):
    command("train", *QUICK)
    assert "already holds this model" in command("train", *QUICK)[2]
    assert command("train", *QUICK, "--seed", 1)[0] == 2
    assert command("train", *QUICK, "--seed", 1, "--force")[0] == 0
    assert json.loads((here / "models/string-match/model.json").read_text())["seed"] == 1
    (here / "models/string-match/weights.safetensors").unlink()
    assert command("train", *QUICK, "--seed", 1)[0] == 2
    assert command("train", *QUICK, "--seed", 1, "--force")[0] == 0
    (here / "models/string-match/notes.txt").write_text("mine")
    assert "not its model's: notes.txt" in command("train", *QUICK, "--force")[2]
    assert "is not a model" in command("train", *QUICK, "--out", ".", "--force")[2]


def test_convert_warns_of_what_is_lost(command):
    status, _, messages = command("convert", "sample:dev", "dev.conll")
    assert status == 0
    assert messages.count("warning: conll cannot hold") == 3
    assert corefkit.score("sample:dev", "dev.conll").conll == 1
    assert command("convert", "dev.conll", "-", "--to", "conllu")[1].startswith("# newdoc id")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("bnech", 'Did you mean "bench"'),
        ("bench --colour", "No such option"),
        ("bench --backend svm", 'unknown back-end "svm"'),
        ("bench --set epoch=3", 'Did you mean "epochs"'),
        ("bench --set steps=0", "Give a whole number, from 1"),
        ("bench --set dropout=nan", "Give a number, from 0 to 0.9"),
        ("bench --set kernel=poly", "Give rbf or linear"),
        ("bench --set epochs", "is not KEY=VALUE"),
        ("bench --set encoder=no/such-model", 'cannot get the encoder "no/such-model"'),
        ("bench --corpus missing.conll", "no such file, folder or corpus"),
        ("bench --corpus litbank", "corefkit data fetch litbank"),
        ("bench --corpus good.conll", "too few to train"),
        ("bench --given mentions,new", "the training documents have none"),
        ("bench --out good.conll", "is not a folder"),
        ("train", "Missing option"),
        ("train --backend singletons --seed -1", "the seed cannot be -1"),
        ("train --backend singletons plain.txt", "no coreference annotation"),
        ("train --backend singletons --set epochs=1", "unknown singletons option"),
        ("train --backend cluster-rank --set encoder=no/such-model", "cannot get the encoder"),
        ("predict plain.txt --model missing", "missing does not exist"),
        ("predict plain.txt --model .", "so it is not a model"),
        ("predict plain.txt --model . --out good.conll", "pass --force"),
        ("score good.conll broken.conll", "broken.conll:1: the mention of entity 1"),
        ("score plain.txt good.conll", "has no mentions"),
        ("convert broken.conll new/out.jsonl", "never closed"),
        ("convert good.conll out.xyz", "one to write with --to: "),
        ("convert good.conll out.tei", "tei is only read"),
        ("convert good.conll out.jsonl --from conl", 'Did you mean "conll"'),
        ("convert good.conll out.jsonl --language Klingon", "not a language code"),
        ("convert sample out.sacr", "holds one document, and there are 40"),
        ("convert good.conll - --to brat", "cannot be printed"),
        ("convert good.conll . --to brat", "is not empty"),
        ("convert good.conll out.jsonl --reader mention=N", 'Did you mean "mentions"'),
        ("data fetch pd", "cannot be fetched"),
        ("data fetch sample", "nothing to fetch"),
        ("data add ../x good.conll", "cannot name your corpus"),
        ("data add x plain.txt", "no coreference annotation"),
    ],
)
def test_bad_input_gets_one_error_and_leaves_nothing(command, here, arguments, message):
    corefkit.write(marked("[1 a ] [1 b ]"), "good.conll")
    (here / "broken.conll").write_text("a 0 0 x (1\n")
    (here / "plain.txt").write_text("Some words.")
    before = sorted(here.parent.rglob("*"))
    status, output, messages = command(*arguments.split())
    assert (status, output, messages.count("error: ")) == (2, "", 1)
    assert message in messages
    assert len(messages.partition("error: ")[2].splitlines()) == 2  # the cause, and the fix
    assert sorted(here.parent.rglob("*")) == before


def test_predict_refuses_what_the_model_cannot_do(command, here):
    command("train", *QUICK, "--given", "mentions", "--out", "model")
    (here / "plain.txt").write_text("Some words.")
    assert "takes mentions from its input" in command("predict", "plain.txt", "--model", "model")[2]
    assert (
        "fixed once" in command("predict", "sample", "--model", "model", "--set", "max_span=2")[2]
    )
    card = here / "model/model.json"
    card.write_text(card.read_text().replace('"format_version": 1', '"format_version": 2'))
    assert "Upgrade corefkit" in command("predict", "sample", "--model", "model")[2]


def test_help_lists_each_back_end_s_options(command):
    status, output, _ = command("bench", "--help")
    assert status == 0
    assert all(text in output for text in ("--set for cluster-rank", "epochs=auto", "kernel=rbf"))


def test_a_terminal_gets_a_progress_bar_with_its_label_as_text(capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    with terminal.reporting():
        assert list(progress.track(range(3), "[bold]Work")) == [0, 1, 2]
    assert "[bold]Work" in capsys.readouterr().err


@pytest.mark.parametrize(
    "arguments", ["--help", "bench --help", "score sample sample", "convert sample -"]
)
def test_light_commands_import_nothing_heavy(arguments):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "corefkit", *arguments.split()],
        capture_output=True,
        encoding="utf-8",
        check=True,
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "click" in imported
    assert not imported & {"torch", "transformers", "spacy", "sklearn", "pandas"}


def test_every_public_name_is_there():
    assert all(getattr(corefkit, name) for name in corefkit.__all__)
    assert not hasattr(corefkit, "plan_training")
