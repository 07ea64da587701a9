import json
from dataclasses import replace

import pandas as pd
import pytest

import corefkit
from corefkit import CorefkitError
from corefkit.backends.baselines import StringMatch
from corefkit.experiments import results
from corefkit.models import read_card, ready, record_of
from corefkit.models.card import write_card
from pipelines.ready_recipes import RECIPES

BASELINES = ("--backend", "singletons", "--backend", "string-match", "--given", "mentions")


def test_bench_prints_a_table_and_its_files_agree(command, here):
    status, output, messages = command("bench", *BASELINES)
    assert status == 0
    assert "report.html" in messages
    table, report = (
        pd.read_csv("reports/results.csv"),
        (here / "reports/report.md").read_text("utf-8"),
    )
    assert list(table.backend) == ["singletons", "string-match"]
    for row in table.itertuples():
        folder = here / "reports/runs" / row.run
        scores = corefkit.score("sample:test", folder / "predictions.jsonl")
        assert (row.conll, row.lea_recall) == pytest.approx(
            (scores.conll, scores.metrics["lea"].recall)
        )
        assert row.signature == scores.signature
        assert corefkit.load(folder / "model").backend == row.backend
        assert f"| {row.backend} | {100 * row.conll:.1f} |" in report
    for text in output, report:
        assert "demonstration" in text
        assert "model-labelled" in text
        assert text.index("string-match") < text.index(f"{100 * table.conll[0]:.1f}")


def test_the_default_is_both_families_and_both_baselines(here, quick):
    table = corefkit.bench(options=quick["pairwise-svm"] | quick["cluster-rank"])
    assert set(table.status) == {"ok"}
    conll = dict(zip(table.backend, table.conll, strict=True))
    assert list(conll) == ["pairwise-svm", "cluster-rank", "singletons", "string-match"]
    assert min(conll["pairwise-svm"], conll["cluster-rank"]) > conll["singletons"]
    assert not list(here.iterdir())


def test_a_second_bench_repeats_nothing_and_loses_nothing(command, here, monkeypatch):
    command("bench", *BASELINES)
    first = (here / "reports/results.csv").read_text()
    with monkeypatch.context() as patch:
        patch.setattr(StringMatch, "fit", None)
        assert command("bench", *BASELINES)[0] == 0
        assert (here / "reports/results.csv").read_text() == first
    assert command("bench", "--backend", "singletons", "--set", "max_span=3")[0] == 0
    assert list(pd.read_csv("reports/results.csv").given) == ["text", "mentions", "mentions"]
    assert (here / "reports/report.md").read_text("utf-8").count("\n## ") == 2


def test_a_changed_corpus_is_run_again_and_replaces_its_row(command, sample):
    for documents in sample["train"], sample["train"][1:]:
        corefkit.write(documents, "mine.jsonl", force=True)
        assert "Training" in command("bench", "--corpus", "mine.jsonl", *BASELINES)[2]
    assert len(pd.read_csv("reports/results.csv")) == 2


def test_a_failed_run_is_a_row_and_the_rest_finish(command, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(StringMatch, "label", lambda *_: 1 / 0)
        status, _, messages = command("bench", *BASELINES)
    table = pd.read_csv("reports/results.csv")
    assert (status, list(table.status)) == (1, ["ok", "failed"])
    assert "error: string-match on sample: ZeroDivisionError" in messages
    assert command("bench", *BASELINES)[0] == 0


def test_seeds_are_rows_and_the_table_shows_their_spread(command):
    small = ("--set", "components=10", "--set", "pairs=500", "--given", "mentions")
    _, output, _ = command("bench", "--backend", "pairwise-svm", "--seeds", 2, *small)
    table = pd.read_csv("reports/results.csv")
    assert list(table.seed) == [0, 1]
    assert table.conll.nunique() == 2
    assert f"{100 * table.conll.mean():.1f} ± {100 * table.conll.std():.1f}" in output


def test_it_refuses_to_test_on_what_it_trains_on(here, sample):
    corefkit.write(sample["dev"], "a.jsonl")
    corefkit.write(
        [replace(sample["dev"][0], name="copy", corpus=None), *sample["test"]], "b.jsonl"
    )
    with pytest.raises(CorefkitError, match="also among the training or dev documents: copy"):
        corefkit.bench("b.jsonl", "singletons", train="a.jsonl")


def test_a_ready_model_s_calibration_data_is_noted(here, sample):
    corefkit.train("string-match", sample["train"], given="mentions").save("model")
    card = read_card(here / "model")
    write_card(card._replace(calibration_data=record_of(sample["dev"][:3])), here / "model")
    for split, count in ("test", 0), ("dev", 1):
        corefkit.bench(models="model", split=split, out=split)
        report = (here / split / "report.md").read_text("utf-8")
        assert report.count("model was calibrated on 3 of these documents") == count


@pytest.mark.parametrize("name", ready.MODELS)
def test_a_ready_model_records_the_dev_splits_that_its_recipe_calibrates_on(name):
    recorded, recipe = read_card(ready.HOME / name).calibration_data, RECIPES[name]
    corpora = {each.partition(":")[0] for each in (*recipe.calibration, *recipe.leaning)}
    assert corpora <= {corpus["name"] for corpus in recorded.corpora}
    assert len(recorded.documents) >= len(corpora)


@pytest.mark.parametrize("folds", [1, 3])
def test_copies_of_a_text_are_held_out_together(here, sample, folds):
    copies = [replace(d, name=f"{d.name}{n}", corpus=None) for d in sample["dev"] for n in range(3)]
    corefkit.write(copies, "a.jsonl")
    table = corefkit.bench("a.jsonl", "singletons", given="mentions", folds=folds)
    assert [(row.status, row.documents % 3) for row in table.itertuples()] == [("ok", 0)] * folds
    with pytest.raises(CorefkitError, match="has 8 documents, too few"):
        corefkit.bench("a.jsonl", "singletons", folds=9)


@pytest.mark.parametrize(("ours", "theirs"), [("", "_0"), ("_0", ""), ("_0", "_0")])
def test_a_response_may_name_a_first_part_as_score_allows(here, sample, ours, theirs):
    for path, ending in ("key.jsonl", ours), ("answers.jsonl", theirs):
        corefkit.write([replace(d, name=d.name + ending) for d in sample["test"]], path)
    assert list(corefkit.bench("key.jsonl", responses="answers.jsonl").conll) == [1]


@pytest.mark.parametrize("column", ["fold", "run", "status", "signature"])
def test_a_stored_run_that_has_lost_a_column_is_run_again(here, column):
    corefkit.bench(responses="sample:test", out="out")
    [path] = here.glob("out/runs/*/result.json")
    record = json.loads(path.read_bytes())
    del record["row"][column]
    path.write_text(json.dumps(record))
    assert results.all_stored(here / "out") == []


def test_non_referring_scores_are_blank_where_attributes_give_them_away(here, sample):
    def described(document):
        expletives = [
            replace(m, attributes=corefkit.Attributes(definiteness="expletive"))
            for m in document.non_referring
        ]
        return replace(document, non_referring=expletives)

    corefkit.write(map(described, sample["train"]), "a.jsonl")
    rows = [
        corefkit.bench("a.jsonl", "singletons", given=given).iloc[0]
        for given in ("mentions", "mentions,attributes")
    ]
    assert [pd.isna(row.non_referring_f1) for row in rows] == [False, True]
    assert [pd.isna(row.weighted) for row in rows] == [False, True]


def test_a_corpus_s_name_stays_text(command, here, sample):
    corefkit.write(sample["train"], name := "=1+[a](b)_.jsonl")
    command("bench", "--corpus", name, *BASELINES)
    assert set(pd.read_csv("reports/results.csv").corpus) == {f"'{name}"}
    report = (here / "reports/report.md").read_text("utf-8")
    assert r"## =1+\[a\](b)\_.jsonl" in report
    assert f"--corpus '{name}'" in report


def test_someone_else_s_report_is_not_overwritten(command, here):
    (here / "report.md").write_text("mine")
    assert command("bench", *BASELINES, "--out", ".")[0] == 2
    assert (here / "report.md").read_text() == "mine"
    assert command("bench", *BASELINES, "--out", ".", "--force")[0] == 0


def test_the_scoring_setting_can_be_chosen_and_each_has_its_own_table(command, here):
    baseline = ("--backend", "string-match", "--given", "mentions")
    chosen = (*baseline, "--match", "head", "--singletons", "drop")
    assert command("bench", *baseline)[0] == 0
    assert "1 to do" in command("bench", *chosen, "--dry-run")[1]
    output = command("bench", *chosen)[1]
    assert "head match, singletons dropped" in output
    assert "sample marks no heads" in output
    report = (here / "reports/report.md").read_text("utf-8")
    assert "exact match, singletons kept" in report
    assert "--match head --singletons drop" in report
    row = next(pd.read_csv("reports/results.csv").itertuples())
    assert "match:head|singletons:drop" in row.signature
    model = corefkit.load(here / "reports/runs" / row.run / "model")
    assert "match:head|singletons:drop" in model.dev_scores["signature"]


@pytest.mark.parametrize(
    ("match", "cause"), [("heads", "unknown match"), ("partial", "the key has no heads")]
)
def test_a_match_that_cannot_be_scored_is_refused_before_any_run(here, match, cause):
    with pytest.raises(CorefkitError, match=cause):
        corefkit.bench(backends="string-match", match=match, dry_run=True)
