from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

import corefkit
from corefkit import CorefkitError, CorefkitWarning
from corefkit.experiments import planning
from corefkit.experiments.recipe import read_recipe
from corefkit.models.training import Training

PIPELINES = sorted((Path(__file__).parents[2] / "pipelines").glob("*.toml"))
QUICK = {"backends": "string-match", "given": "mentions"}


@pytest.fixture
def fits(monkeypatch):
    """The trainings that take place."""
    done, fit = [], Training.fit
    monkeypatch.setattr(
        Training, "fit", lambda *arguments: done.append(arguments[0]) or fit(*arguments)
    )
    return done


def test_a_recipe_runs_every_combination_once(command, here, fits):
    (here / "r.toml").write_text("""
        given = "mentions"
        backend = ["pairwise-nb", "singletons"]
        [[experiment]]
        preset = "croc"
        split = ["dev", "test"]
        set.features = ["all", "relational"]
        [[experiment]]
        backend = "singletons"
        seeds = 2
    """)
    status, output, _ = command("bench", "r.toml")
    table = pd.read_csv("reports/results.csv")
    systems = [
        ("pairwise-nb", "croc"),
        ("pairwise-nb", "croc,features=relational"),
        ("singletons", "default"),
    ]
    expected = [(split, *system, 0) for split in ("dev", "test") for system in systems]
    rows = table[["split", "backend", "variant", "seed"]].itertuples(index=False, name=None)
    assert (status, list(rows)) == (0, [*expected, ("test", "singletons", "default", 1)])
    assert len(fits) == 4  # a model is scored on dev and on test
    assert output.count(" split, given mentions") == 2
    on_dev = table[table.split == "dev"]
    assert list(on_dev.conll) == pytest.approx(list(on_dev.dev_conll))
    # Each command in the report names a run that is stored.
    report = (here / "reports/report.md").read_text("utf-8")
    for line in [line for line in report.splitlines() if line.startswith("    corefkit")]:
        assert command(*line.split()[1:])[0] == 0
    assert len(fits) == 4


def test_flags_override_a_recipe_and_its_paths_are_its_own(here, sample):
    (here / "study").mkdir()
    corefkit.write(sample["train"], "study/mine.jsonl")
    text = 'corpus = "mine.jsonl"\r\nbackend = "cluster-rank"\r\nseeds = 2\r\n'
    (here / "study/r.toml").write_text(text, "utf-8-sig")
    table = corefkit.bench(recipe="study/r.toml", **QUICK)
    assert list(table.backend + table.corpus) == [f"string-match{Path('study/mine.jsonl')}"] * 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('seeds = 1\ncorpus = ancor', r"r.toml:2: this is not TOML"),
        ('[[experiment]]\n[[experiment]]\nbackends = "x"', 'r.toml:3: unknown key "backends"'),
        ('\nseeds = "two"', "r.toml:2: seeds should have a whole number"),
        ("set = 3", "r.toml:1: set should have an object"),
        ("[experiment]\nseeds = 1", r"Start each with \[\[experiment\]\]"),
        ("version = 2", "Upgrade corefkit"),
        ("backend = []", "nothing to run"),
        ("experiment = []", "nothing to run"),
        ('needs = "conll2012"', "no experiment that applies"),
        (f"set.pairs = {10**400}", "pairs cannot be"),
        ("hold_out = 5", "hold_out is 5, which is not a share"),
        ('split = "train"', 'unknown split to score "train"'),
        ('preset = "crock"', 'Did you mean "croc"'),
        ("set.kernal = 1", 'Did you mean "kernel"'),
    ],
)  # fmt: skip
def test_a_broken_recipe(here, text, message):
    (here / "r.toml").write_text(text)
    with pytest.raises(CorefkitError, match=message):
        corefkit.bench(recipe="r.toml", out="out")
    assert not (here / "out").exists()


def test_one_model_is_scored_on_several_corpora_now_or_later(here, sample, fits):
    for name, documents in ("a", sample["test"][:3]), ("b", sample["test"][3:]):
        corefkit.write(documents, f"{name}.jsonl")
    rows = [
        corefkit.bench(corpus, train="sample", out="out", **QUICK).iloc[0]
        for corpus in ("a.jsonl", "b.jsonl")
    ]
    assert [(row.train_corpus, row.documents) for row in rows] == [
        ("sample", 3),
        ("sample", len(sample["test"]) - 3),
    ]
    assert len(fits) == 1
    assert "string-match (trained on sample)" in (here / "out/report.md").read_text("utf-8")
    with pytest.raises(CorefkitError, match="also among the training or dev documents"):
        corefkit.bench("sample:dev", train="sample", **QUICK)


def test_how_much_is_held_out_sets_systems_apart(command, here, sample, fits):
    corefkit.write(sample["train"], "mine.jsonl")
    common = 'train = "mine.jsonl"\nbackend = "string-match"\ngiven = "mentions"\n'
    (here / "r.toml").write_text(common + "[[experiment]]\nhold_out = 0.25\n[[experiment]]")
    command("bench", "r.toml")
    command("bench", "r.toml", "--hold-out", 0.25)
    assert [(len(each.data.train), len(each.data.dev)) for each in fits] == [(18, 6), (20, 4)]
    assert list(pd.read_csv("reports/results.csv").variant) == ["hold_out=0.25", "default"]
    assert "--hold-out 0.25" in (here / "reports/report.md").read_text("utf-8")


def test_runs_are_pooled_only_within_one_division_of_the_same_data(command, here, sample):
    def rows(*flags, backend="singletons"):
        command("bench", "--corpus", "m.jsonl", "--given", "mentions", "--backend", backend, *flags)
        table = pd.read_csv("reports/results.csv")
        return list(table[table.backend == "singletons"].documents)

    corefkit.write(sample["train"], "m.jsonl")
    assert rows("--folds", 3) == [8, 8, 8]
    assert rows("--folds", 2) == [12, 12]
    assert rows(backend="string-match") == [12, 12]
    assert rows("--seeds", 2) == rows() == [4, 4]
    corefkit.write(sample["train"][4:], "m.jsonl", force=True)
    assert rows() == [3]


def test_how_a_path_or_a_device_is_spelled_makes_no_second_row(command, here, sample):
    corefkit.write(sample["test"], "mine.jsonl")
    corefkit.train("string-match", sample["train"], given="mentions").save("model")
    command("bench", "--corpus", "mine.jsonl", "--model", "model")
    command("bench", "--corpus", "./mine.jsonl", "--model", "model/", "--device", "cpu")
    assert list(pd.read_csv("reports/results.csv").device) == ["cpu"]


def test_a_later_release_s_run_is_not_misread(here):
    corefkit.bench(out="out", **QUICK)
    [path] = here.glob("out/runs/*/result.json")
    path.write_text(path.read_text("utf-8").replace('"version": 1', '"version": 2'), "utf-8")
    with pytest.raises(CorefkitError, match="the result is in version 2"):
        corefkit.bench(out="out", **QUICK)


def test_folds_test_each_document_once_and_pool_their_counts(command, here, sample):
    corefkit.write(sample["train"], "mine.jsonl")
    flags = ("--corpus", "mine.jsonl", "--given", "mentions", "--backend", "string-match")
    _, output, _ = command("bench", *flags, "--folds", 3)
    table = pd.read_csv("reports/results.csv")
    response = [
        d for run in table.run for d in corefkit.read(f"reports/runs/{run}/predictions.jsonl")
    ]
    assert list(table.fold) == [0, 1, 2]
    assert sorted(d.name for d in response) == sorted(d.name for d in sample["train"])
    assert f" {100 * corefkit.score(sample['train'], response).conll:.1f} " in output
    assert "pooled over 3 folds" in output
    with pytest.warns(CorefkitWarning, match="has one test split"):
        assert len(corefkit.bench(folds=3, **QUICK)) == 1


def test_a_genre_is_a_corpus(command, sample):
    documents = [replace(d, genre="ab"[n % 2]) for n, d in enumerate(sample["train"])]
    corefkit.write(documents, "mine.jsonl")
    command("data", "add", "mine", "mine.jsonl")
    assert [d.name for d in corefkit.read("mine/b")] == [d.name for d in documents[1::2]]
    assert len(corefkit.read("mine:train/a,b")) == len(documents)
    [row] = corefkit.bench("mine/b", train="mine/a", **QUICK).itertuples()
    assert row.documents == len(documents[1::2])
    with pytest.raises(CorefkitError, match='unknown genre of mine "c"'):
        corefkit.read("mine/c")
    with pytest.raises(CorefkitError, match="no such file"):
        corefkit.read("mine/c.conll")


@pytest.mark.parametrize("path", PIPELINES, ids=lambda path: path.stem)
def test_the_published_recipes_name_real_options(path):
    assert all(
        planning._systems(experiment._replace(init=None)) for experiment in read_recipe(path)
    )
