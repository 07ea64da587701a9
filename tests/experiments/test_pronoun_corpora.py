import json
from dataclasses import replace

import pandas as pd
import pytest

import corefkit
from corefkit import CorefkitError, CorefkitWarning
from corefkit.corpora import CATALOGUE
from tests.documents import marked
from tests.files import lay_out, written
from tests.pronoun_files import GAP, WINOBIAS, tne_record

pytestmark = pytest.mark.filterwarnings("ignore:.*lacks 2 files")


@pytest.fixture
def added(command, here):
    """Our own small copy of each corpus, added under its name."""
    conll = written(marked("[1 Jo ] said [1 they ] left"), "conll")
    tne = [
        tne_record(name, f"Bo {name} hurt himself", ["Bo", "himself"])
        for name in ("r1", "r2", "r569")
    ]
    files = {
        "gap": {"gap-test.tsv": GAP},
        "winobias": WINOBIAS,
        "gicoref": {"coref.combo.conll": conll},
        "fantasy": {"test.english.v4_gold_conll": conll},
        "tne": {"test.jsonl": "".join(tne)},
    }
    for name, own in files.items():
        lay_out(here / "copies" / name, own)
        assert command("data", "add", name, f"copies/{name}")[0] == 0


@pytest.mark.parametrize("name", ["tne", "gap", "winobias", "gicoref", "fantasy"])
def test_the_files_that_are_fetched_are_those_that_are_read(here, name):
    corpus = CATALOGUE[name]
    lay_out(here, {file.path: "" for file in corpus.files})
    read = {entry.found[0].relative.name for entry in corpus.layout(corpus, here)}
    assert read == {file.path for file in corpus.files} - {"LICENSE"}


@pytest.mark.parametrize("name", ["winobias", "winobias:dev", "gicoref:test", "fantasy"])
def test_nothing_trains_or_tunes_on_a_corpus_for_evaluation(added, command, name):
    assert command("convert", name, "copy.jsonl")[0] == 0
    for line in (
        f"train {name}",
        "train copy.jsonl",
        f"train sample --dev {name}",
        f"bench --corpus {name}",
        f"bench --corpus sample --train {name}",
    ):
        status, _, messages = command(*line.split(), "--backend", "pairwise-nb")
        assert (status, "is for evaluation only" in messages) == (2, True), messages


def test_the_document_that_tne_shares_with_gum_s_dev_split_is_not_trained_on(added):
    documents = corefkit.read("tne:test")
    with pytest.warns(CorefkitWarning, match="left out of training.*r569"):
        model = corefkit.train("string-match", documents, given="mentions")
    assert {name for name, _ in model._card.training_data.documents} == {"r1", "r2"}
    assert len(documents) == 3


def test_bench_and_score_give_each_benchmark_its_own_score(added, command, here):
    key = [d for name in ("gap:test", "winobias:test", "gicoref") for d in corefkit.read(name)]
    corefkit.write(key, "right.jsonl")
    corefkit.write([replace(d, entities=[d.mentions]) for d in key], "merged.jsonl")
    line = "bench --corpus gap --corpus winobias --response merged.jsonl --response right.jsonl"
    status, output, messages = command(*line.split())
    assert status == 0, messages
    for text in output, (here / "reports/report.md").read_text("utf-8"):
        assert "right.jsonl scores best, at 100.0 GAP F1" in text
        assert "It is 45.5 points above merged.jsonl" in text
        assert "100.0 WinoBias accuracy" in text
        assert "Stereotype gap" in text
        assert "Mistakes" not in text
    table = pd.read_csv("reports/results.csv").set_index("corpus")
    assert list(table.gap_f1["gap"]) == pytest.approx([6 / 11, 1])
    assert list(table.winobias_accuracy["winobias"]) == [0, 1]
    assert table.conll.isna().all()
    assert command(*line.split())[1] == output  # from what was stored

    [row] = corefkit.bench("gicoref", responses="right.jsonl").itertuples()
    assert (row.conll, row.singular_they) == (1, 1)

    corefkit.write([replace(d, entities=[d.mentions]) for d in key[:4]], "gap.jsonl")
    shown = command("score", "gap:test", "gap.jsonl", "gap:test")[1]
    assert ("54.55" in shown, "-45.45" in shown, "CoNLL" in shown) == (True, True, False)
    scores = json.loads(command("score", "gap:test", "gap.jsonl", "--json")[1])
    low, high = scores["gap_f1_interval"]
    assert low < scores["pronouns"]["gap_f1"] < high


def test_a_folder_without_the_corpus_is_refused_when_it_was_added_as_that_corpus(added, here):
    (here / "copies/gap/gap-test.tsv").rename("copies/gap/other.tsv")
    with pytest.raises(CorefkitError, match="does not hold gap"):
        corefkit.read("gap")
