import os
import shutil
import subprocess
import sys
import time
from contextlib import chdir
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

import corefkit
from corefkit import CorefkitError, CorefkitWarning
from corefkit.models import training
from corefkit.report import latex
from corefkit.report.comparison import Comparison
from corefkit.report.published import published

HOSTILE = "</script><script>alert(1)</script>"
CORPUS = "_a$<b>&%#é字.jsonl"
QUICK = ("--backend", "string-match", "--given", "mentions")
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
        corefkit.bench(CORPUS, backends, options=quick["cluster-rank"] | {"epochs": 3}, out="out")
    return folder / "out"


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs Chromium")
    from playwright.sync_api import sync_playwright

    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=program, chromium_sandbox=False if is_root else None
        )


@pytest.fixture
def visit(browser):
    """Opens a file, which must then log no error and ask for nothing else."""
    page, faults, asked = browser.new_page(), [], []
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: faults.append(dialog.dismiss() or "dialog"))
    page.on("request", lambda request: asked.append(request.url))

    def open_file(path):
        page.goto(path.as_uri())
        return page

    yield open_file
    assert not faults
    assert [url for url in asked if not url.startswith("data:")] == [page.url]
    page.close()


def test_the_report_works_in_a_browser(report, visit):
    page = visit(report / "report.html")
    table = pd.read_csv(report / "results.csv").sort_values("conll")
    answer = page.inner_text("#answer")
    assert CORPUS in answer
    assert f"scores best, at {100 * table.conll.iloc[-1]:.1f} CoNLL F1" in answer
    assert page.evaluate("[...document.images].filter(each => each.naturalWidth).length") == 4
    assert HOSTILE in (first := page.inner_text(".viewer .text"))
    assert page.locator(".mention.wrong").count()

    mention = page.locator(".mention.chained[data-pane='0']:not(:has(.mention))").first
    mention.hover()
    own = page.locator(
        f".mention[data-pane='0'][data-entity='{mention.get_attribute('data-entity')}']"
    )
    assert 1 < own.count() == page.locator(".lit[data-pane='0']").count()

    page.select_option("select.document", index=1)
    assert page.inner_text(".viewer .text") != first
    page.select_option("select.system", "singletons (max_span=6)")
    assert not page.locator(".chained[data-pane='1']").count()
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_any_file_converts_to_the_viewer(command, here, visit):
    mentions = [
        corefkit.Mention.over(0, 2),
        corefkit.Mention.over(1, 3),
        corefkit.Mention([(0, 1), (3, 4)]),
    ]
    document = corefkit.Document(
        "<i>", ["a", "b", "<script>", "d"], entities=[mentions], speakers="xxxy"
    )
    corefkit.write(document, "in.jsonl")
    assert command("convert", "in.jsonl", "out.html") == (0, "", "")
    page = visit(here / "out.html")
    assert page.inner_text("select.document") == "<i>"
    page.evaluate("document.querySelectorAll('sub').forEach(each => each.remove())")
    assert page.locator(".row").all_text_contents() == ["x:a b <script>", "y:d"]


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


@pytest.mark.parametrize(
    ("corpus", "given", "folds", "verdict"),
    [
        ("conll2012", "text", 1, "Yes"),
        ("conll2012", "mentions", 1, "No: it was given text."),
        ("ontogum", "text", 1, "No: it is on conll2012"),
        ("litbank", "text", 1, "No: it pools 10 folds."),
        ("litbank", "text", 10, "Yes"),
        ("ancor", "mentions,attributes,new", 1, "No: it had more mentions"),
    ],
)
def test_a_paper_s_figure_is_marked_as_comparable_or_not(corpus, given, folds, verdict):
    row = {"corpus": corpus, "split": "test", "given": given}
    runs = [type("Result", (), {"row": row, "tested": fold}) for fold in range(folds)]
    assert published(Comparison(runs, []))[0][1].startswith(verdict)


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
