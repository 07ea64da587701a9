import json
import re
import shutil
import subprocess
import sys
import time
from contextlib import chdir
from dataclasses import replace
from pathlib import Path
from unittest.mock import Mock

import pandas as pd
import pytest

import corefkit
from corefkit import CorefkitError, CorefkitWarning
from corefkit.backends.baselines import StringMatch
from corefkit.corpora import CATALOGUE
from corefkit.experiments import excerpts, results
from corefkit.models import training
from corefkit.report import latex
from corefkit.report.comparison import Comparison
from corefkit.report.published import published
from corefkit.report.tables import is_tie
from corefkit.scoring import significance

HOSTILE = "</script><script>alert(1)</script>"
CORPUS = "_a$<b>&%#é字.jsonl"
QUICK = ("--backend", "string-match", "--given", "mentions")
FILES = ("report.html", "report.md", "tables.tex")
RECIPES = Path(__file__).parents[1] / "pipelines"


@pytest.fixture(scope="module")
def report(tmp_path_factory, sample, quick):
    folder = tmp_path_factory.mktemp("report")
    documents = [
        replace(
            d,
            tokens=(*d.tokens[:-1], HOSTILE),
            text=None,
            offsets=(),
            genre=f"[g_{n % 2}]",
            corpus=None,
        )
        for n, d in enumerate(sample["train"])
    ]
    with chdir(folder):
        corefkit.write(documents, CORPUS)
        backends = ["singletons", "string-match", "cluster-rank"]
        options = quick["cluster-rank"] | {"epochs": 3}
        corefkit.bench(CORPUS, backends, options=options, out="out", text=True)
    return folder / "out"


def test_every_report_keeps_names_as_text(report):
    assert HOSTILE not in (report / "report.html").read_text("utf-8")
    assert r"\_a\$\<b\>\&%\#é字.jsonl" in (report / "report.md").read_text("utf-8")
    assert r"\_a\$\textless{}b\textgreater{}\&\%\#éU+5B57.jsonl" in (
        report / "tables.tex"
    ).read_text("utf-8")
    assert latex.escape("[a] \\b") == r"{[}a{]} \textbackslash{}b"
    assert [path.read_bytes()[:4] for path in (report / "plots").iterdir()] == [b"%PDF"] * 4


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_tables_compile(report, tmp_path):
    line = ["pdflatex", "-halt-on-error", "-interaction=batchmode", report / "tables.tex"]
    assert subprocess.run(line, cwd=tmp_path, capture_output=True).returncode == 0


def test_the_text_can_be_left_out(command, here, sample):
    command("bench", *QUICK)
    page, word = here / "reports/report.html", max(sample["test"][0].tokens, key=len)
    assert f'"{word}"' in page.read_text("utf-8")
    assert "licence: Apache-2.0" in page.read_text("utf-8")
    command("bench", *QUICK, "--no-text")
    assert f'"{word}"' not in page.read_text("utf-8")


def holding(word, folder):
    """The files outside runs/ that have the word."""
    files = (path for path in folder.rglob("*") if path.is_file() and "runs" not in path.parts)
    return sorted(path.name for path in files if word.encode() in path.read_bytes())


@pytest.mark.parametrize("name", ["mine", "own", "conll2012"])
def test_a_corpus_that_is_not_public_is_quoted_only_on_request(
    command, here, sample, monkeypatch, name
):
    def fail(*_):
        raise KeyError("Zebulon")

    for split, documents in sample.items():
        # They still say that they are from the sample.
        own = [
            replace(d, tokens=("Zebulon", *d.tokens[1:]), text=None, offsets=())
            for d in documents[:3]
        ]
        if name == "conll2012":
            with pytest.warns(CorefkitWarning):
                corefkit.write(own, f"mine/{split}/{split}.v4_gold_conll", format="conll")
        else:
            corefkit.write(own, f"mine/{split}.jsonl")
    if name != "mine":
        assert command("data", "add", name, "mine")[0] == 0
    monkeypatch.setattr(StringMatch, "label", fail)
    monkeypatch.setattr("corefkit.report.plots.plots", lambda _: [])  # which have no place for text
    arguments, out = (
        ("bench", "--corpus", name, *QUICK, "--backend", "singletons"),
        here / "reports",
    )
    assert "Zebulon" in command(*arguments)[2]
    assert (holding("Zebulon", out), holding("No text is quoted", out)) == ([], ["report.html"])
    command(*arguments, "--text")
    assert holding('"Zebulon"', out) == holding("asked for it", out) == ["report.html"]
    assert holding("Zebulon", out) == ["report.html", "report.md", "results.csv", "tables.tex"]
    command("bench", "--backend", "singletons", "--given", "mentions")  # beside a public one
    assert (holding("Zebulon", out), holding("quoted from sample", out)) == ([], ["report.html"])


@pytest.mark.parametrize(
    ("corpus", "given", "folds", "verdict"),
    [
        ("conll2012", "text", 1, "Yes"),
        ("conll2012", "mentions", 1, "No: it was given text."),
        ("ontogum", "text", 1, "No: it is on conll2012"),
        ("litbank", "text", 1, "No: it pools 10 folds."),
        ("litbank", "text", 10, "Yes"),
        ("gap", "text", 1, "No: it is on all 2,000 test documents."),
        ("ancor", "mentions,attributes,new", 1, "No: it had more mentions"),
    ],
)
def test_a_paper_s_figure_is_marked_as_comparable_or_not(corpus, given, folds, verdict):
    assert verdict_on(corpus, folds, given=given).startswith(verdict)


def verdict_on(corpus, folds, **changes):
    row = {"corpus": corpus, "split": "test", "given": "text", "documents": 348 // folds}
    row |= {"match": "exact", "singletons": CATALOGUE[corpus].singletons, **changes}
    runs = [type("Result", (), {"row": row, "tested": fold}) for fold in range(folds)]
    return published(Comparison(runs, []))[0][1]


@pytest.mark.parametrize("setting", [{"match": "head"}, {"singletons": "drop"}])
def test_a_paper_s_figure_is_not_comparable_with_one_scored_otherwise(setting):
    verdict = verdict_on("litbank", 10, **setting)
    assert verdict == "No: it was scored with --match exact --singletons keep."
    assert verdict_on("gap", 1, documents=2000, **setting).startswith("Yes")  # which ignores both


def test_a_model_and_another_system_s_output_stand_beside_ours(command, here, sample):
    corefkit.train("string-match", "sample", given="mentions").save("model")
    corefkit.write([*sample["dev"], *sample["test"]], "theirs.jsonl")
    (here / "recipe.toml").write_text(
        'given = "mentions"\nbackend = "string-match"\nmodel = "model"\nresponse = "theirs.jsonl"'
    )
    assert command("bench", "recipe.toml")[0] == 0
    ours, model, theirs = pd.read_csv("reports/results.csv").itertuples()
    assert (model.conll, model.variant) == (ours.conll, "model=model")
    assert (theirs.conll, theirs.backend) == (1, "theirs.jsonl")
    assert (here / "reports/report.md").read_text("utf-8").count("\n## ") == 1
    assert list(corefkit.bench(responses="theirs.jsonl").conll) == [1]
    with pytest.raises(CorefkitError, match="trained or tuned on 8 dev documents"):
        corefkit.bench(models="model", split="dev")
    with pytest.raises(CorefkitError, match="lacks 24 documents"):
        corefkit.bench("sample:train", responses="theirs.jsonl")


def test_a_model_goes_by_its_name_and_a_recipe_may_name_any_system(command, here, sample):
    def systems(recipe, *flags):
        (here / "recipe.toml").write_text(f'given = "mentions"\n{recipe}')
        _, shown, messages = command("bench", "recipe.toml", *flags)
        return sorted(pd.read_csv("reports/results.csv").system), shown + messages

    corefkit.train("string-match", "sample", given="mentions").save("model")
    corefkit.write(sample["test"], "theirs.jsonl")
    names, shown = systems('model = "model"\nbackend = "singletons"')
    assert names == ["model", "singletons"]
    assert "model is string-match, trained on sample." in shown
    named = '[[experiment]]\nname = "Floor"\nbackend = "singletons"\n'
    names, shown = systems(f'{named}[[experiment]]\nname = "Gold"\nresponse = "theirs.jsonl"')
    assert (names, "Training" in shown) == (["Floor", "Gold", "model"], False)
    assert "Gold is theirs.jsonl." in shown
    assert systems(named, "--backend", "string-match")[0] == [*names, "string-match"]
    names, _ = systems(f"{named}set.max_span = 3")
    assert names[:2] == ["Floor: singletons", "Floor: singletons (max_span=3)"]


def test_the_table_of_runs_has_the_report_s_intervals_and_tests(here):
    arguments = {"backends": ["singletons", "string-match"], "given": "mentions"}
    returned = corefkit.bench(**arguments, out="out")
    worse, best = (table := pd.read_csv("out/results.csv")).itertuples()
    interval = f"{100 * worse.interval_low:.1f}–{100 * worse.interval_high:.1f}"
    line = f"| singletons | {100 * worse.system_score:.1f} | {interval} | {worse.adjusted_p:.3f} |"
    assert line in (here / "out/report.md").read_text("utf-8")
    assert (worse.against, worse.p, pd.isna(best.p)) == ("string-match", 2 / 2**8, True)
    for each in returned, corefkit.bench(**arguments):
        assert list(each.interval_low) == pytest.approx(list(table.interval_low))


def test_a_supplied_model_s_own_dev_scores_are_not_the_corpus_s(here, tiny, sample):
    assert tiny.dev_scores["conll"] > 0
    tiny.save("model")
    corefkit.write(sample["test"][:2], "other.jsonl")
    [row] = corefkit.bench("other.jsonl", models="model", out="out").itertuples()
    assert (row.status, pd.isna(row.dev_conll)) == ("ok", True)
    assert not list(here.glob("out/plots/*training.pdf"))

    record = json.loads((path := here / "out/runs" / row.run / "result.json").read_text())
    for run, kept in (row.run, (None, ())), ("cluster-rank-0", (0.7, (0.6, 0.7))):
        earlier = {"curve": [0.6, 0.7], "row": record["row"] | {"run": run, "dev_conll": 0.7}}
        path.write_text(json.dumps(record | earlier))
        result = results.stored(path.parent)
        assert (result.row.get("dev_conll"), result.curve) == kept


def test_a_training_curve_names_its_data(report):
    assert "on the dev data of _a$&lt;b&gt;" in (report / "report.html").read_text("utf-8")
    assert "against the baseline singletons" in (report / "report.md").read_text("utf-8")


def test_a_tie_has_no_winner_and_each_statistic_is_computed_once(
    command, here, sample, monkeypatch
):
    for name in "interval", "differences":
        monkeypatch.setattr(significance, name, Mock(wraps=getattr(significance, name)))
    for name in "ab":
        corefkit.write(sample["test"], f"{name}.jsonl")
    shown = command("bench", "--response", "a.jsonl", "--response", "b.jsonl")[1]
    files = [(here / "reports" / name).read_text("utf-8") for name in FILES]
    assert all(
        "a.jsonl and b.jsonl tie, at 100.0 CoNLL F1." in each for each in [shown, *files[:2]]
    )
    assert not any(re.search("scores best|Better|baseline", each) for each in [shown, *files])
    assert (significance.interval.call_count, significance.differences.call_count) == (2, 1)


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [(0.7044, 0.7036, True), (0.7046, 0.7044, True), (0.705, 0.704, False)],
)
def test_scores_that_print_alike_are_a_tie(first, second, expected):
    assert is_tie(Mock(score=first), Mock(score=second)) == expected


@pytest.mark.parametrize(
    ("lengths", "kept"),
    [
        ([20] * 5, [0, 1, 2, 3, 4]),
        ([40] * 6, [0, 3]),
        ([1] * 60, list(range(0, 60, 2))),
        ([150, 150], [0]),
    ],
)
def test_excerpts_are_as_many_as_fit(tmp_path, monkeypatch, lengths, kept):
    monkeypatch.setattr(excerpts, "_TOKENS", 100)
    documents = [
        corefkit.Document(str(n), ["a"] * length, entities=[[corefkit.Mention.over(0, length)]])
        for n, length in enumerate(lengths)
    ]
    excerpts.store(documents, documents, "keep", tmp_path)
    found = excerpts.stored(tmp_path)
    assert [int(each.name) for each in found] == kept
    length = min(100, lengths[0])
    assert (len(found[0].tokens), found[0].is_cut) == (length, length < lengths[0])
    assert found[0].views[""][0].mentions == [(((0, length),), 0, "")]


def test_a_dry_run_lists_what_is_stored_to_do_and_missing(command, here):
    status, output, _ = command("bench", RECIPES / "four-benchmarks.toml", "--dry-run")
    assert (status, list(here.iterdir())) == (0, [])
    assert all(f"corefkit data fetch {name}" in output for name in ("ancor", "arrau", "ontogum"))
    assert "crac2018" not in output
    command("bench", *QUICK)
    assert "1 to do, 1 stored" in command("bench", *QUICK, "--seeds", 2, "--dry-run")[1]
    with pytest.warns(CorefkitWarning, match="gum has not been downloaded"):
        table = corefkit.bench(["sample", "gum"], "singletons", dry_run=True)
    assert list(table.status) == ["to do"]


def test_a_free_corpus_stands_in_until_the_licensed_one_is_added(command, here, sample):
    (here / "recipe.toml").write_text(
        'backend = "singletons"\ngiven = "mentions"\n[[experiment]]\ncorpus = "conll2012"\n'
        'needs = "conll2012"\n[[experiment]]\ninstead_of = "conll2012"'
    )
    assert "stands in for one on conll2012" in command("bench", "recipe.toml")[1]
    for split, documents in sample.items():
        with pytest.warns(CorefkitWarning):
            corefkit.write(documents, f"copy/{split}/{split}.v4_gold_conll", format="conll")
    assert command("data", "add", "conll2012", "copy")[0] == 0
    assert list(corefkit.bench(recipe="recipe.toml").corpus) == ["conll2012"]


def test_a_new_version_runs_everything_again(command, monkeypatch):
    command("bench", *QUICK)
    monkeypatch.setattr(training, "__version__", "99")
    assert "Training 1/1" in command("bench", *QUICK)[2]


def test_after_a_kill_bench_ends_as_an_unbroken_one(command, here):
    arguments = [
        "bench",
        "--backend",
        "string-match",
        "--set",
        "max_span=4",
        "--seeds",
        "3",
        "--out",
    ]
    line = [sys.executable, "-m", "corefkit", *arguments, "killed"]
    with subprocess.Popen(line, stderr=subprocess.DEVNULL) as first:
        while first.poll() is None and not list(here.glob("killed/runs/[!.]*/result.json")):
            time.sleep(0.005)
        first.kill()
    assert "Training 1/2" in command(*arguments, "killed")[2]
    command(*arguments, "unbroken")
    killed, unbroken = (pd.read_csv(f"{out}/results.csv") for out in ("killed", "unbroken"))
    assert killed[["run", "conll"]].equals(unbroken[["run", "conll"]])
