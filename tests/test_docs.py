"""The manual's examples run as printed, and what it says of the code and the results is current."""

import re
import shlex
from importlib import import_module
from statistics import mean

import click
import pytest

import corefkit
from benchmarks import tables
from benchmarks.tables import PAGES, ROOT
from corefkit.formats import FORMATS
from corefkit.formats.layers import Layer
from corefkit.models import ready
from tests.conftest import install_plugin
from tests.documents import chains

DOCS = ROOT / "docs"


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL)


def example(page, language):
    return examples(page, language)[0]


@pytest.fixture
def shell(command, here):
    """Runs lines of `corefkit ...` and `echo TEXT > FILE`, and returns what they print."""

    def run(*scripts):
        printed = ""
        for program, *arguments in map(shlex.split, "".join(scripts).splitlines()):
            if program == "echo":
                (here / arguments[-1]).write_text(arguments[0] + "\n", "utf-8")
            else:
                status, output, messages = command(*arguments)
                assert (program, status) == ("corefkit", 0), messages
                printed += click.unstyle(output)
        return printed

    return run


@pytest.mark.parametrize("page", ["../README.md", "text.md"])
def test_a_terminal_shows_what_the_page_does(page, shell, en, on_screen):
    for step in example(page, "console").split("$ ")[1:]:
        line, _, expected = step.partition("\n")
        assert shell(line) == expected


@pytest.mark.parametrize(
    ("page", "number"), [("../README.md", 0), *(("text.md", n) for n in range(3))]
)
def test_python_prints_what_its_comments_say(page, number, en, capsys):
    exec(code := examples(page, "python")[number], {})
    assert capsys.readouterr().out.splitlines() == re.findall(r"^# (.*)", code, re.MULTILINE)


def test_a_model_for_your_own_corpus(shell, en):
    script = "".join(examples("own-corpus.md", "sh"))
    shell(script.replace("--model my-model", "--model my-model --set compile=false"))  # for speed
    assert any({"Ann", "her"} <= set(chain) for chain in chains(corefkit.read("to-correct")[0]))


def test_a_comparison_for_a_paper(shell, here):
    (here / "paper.toml").write_text(example("paper.md", "toml"))
    assert "theirs.conllu scores best, at 100.0" in shell(*examples("paper.md", "sh"))


def test_adding_a_back_end(shell, monkeypatch):
    source, check = examples("new-backend.md", "python")
    assert len(source.splitlines()) < 30
    assert 'nearby = "nearby:Nearby"' in example("new-backend.md", "toml")
    install_plugin(monkeypatch, "nearby", "Nearby", source)
    exec(check, {})
    assert "nearby (reach=200) scores best" in shell(*examples("new-backend.md", "sh"))
    assert corefkit.score("sample:test", "nearby.jsonl").conll > 0.5


def test_the_commands(shell):
    shell(example("usage.md", "sh"))
    assert any({"her", "She"} <= set(chain) for chain in chains(corefkit.read("story.jsonl")[0]))


def test_every_public_name_is_described():
    page = (DOCS / "api.md").read_text("utf-8")
    assert [name for name in corefkit.__all__ if f"`corefkit.{name}`" not in page] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_what_is_generated_is_current(page):
    text = page.read_text("utf-8")
    marks = re.findall(r"^<!-- (generated|end)", text, re.MULTILINE)
    assert marks == ["generated", "end"] * (len(marks) // 2)
    assert text == tables.rewritten(text), "run: python -m benchmarks.tables"


def test_a_stale_table_is_rewritten_and_the_text_around_it_kept():
    stale = "Before\n<!-- generated: syntax -->\n| 1.0 |\n<!-- end -->\nAfter\n"
    assert tables.rewritten(stale) == stale.replace("| 1.0 |", f"\n{tables.syntax()}\n")


@pytest.mark.parametrize("name", ready.MODELS)
def test_a_ready_model_s_card_has_its_own_scores(name):
    card = (ready.HOME / name / "README.md").read_text("utf-8")
    assert re.search(f"<!-- generated: card(_languages)? {name} -->", card)
    assert tables.read("ready", model=name)


def test_figures_copied_from_reports_fit_the_runs():
    """Pooling is no mean of the folds, but a figure far from theirs is of other runs."""
    for row in tables.read("arrau_pooled"):
        folds = tables.read("arrau", variant=row["variant"])
        for column in filter(row.get, ["conll", "conll_no_singletons", "non_referring_f1"]):
            average = mean(float(fold[column]) for fold in folds)
            assert float(row[column]) == pytest.approx(average, abs=0.005), row


def test_many_documents_from_python(here, en):
    exec(example("speed.md", "python"), {})
    assert corefkit.score("sample:test", "entities.jsonl").conll > 0.5


def test_the_python(here, capsys):
    exec(example("usage.md", "python"), {})
    assert 0.4 < float(capsys.readouterr().out.split()[0]) < 1


def test_the_recipe(here):
    (here / "recipe.toml").write_text(example("experiments.md", "toml"))
    table = corefkit.bench(recipe="recipe.toml")
    assert list(table.split) == ["test", "test", "dev", "dev"]
    assert set(table.status) == {"ok"}


def test_links_lead_somewhere():
    for page in PAGES:
        for path, section in re.findall(
            r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")
        ):
            if (target := page.parent / path if path else page).is_dir():
                continue
            text = target.read_text("utf-8", errors="replace")
            titles = re.findall(r"^#+ (.*)", text, re.MULTILINE)
            anchors = [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]
            assert not section or section in anchors, (page.name, path, section)


@pytest.mark.parametrize("page", ["development.md", "../benchmarks/README.md"])
def test_the_paths_and_scripts_that_are_named_exist(page):
    text = (DOCS / page).read_text("utf-8")
    homes = "corefkit", "tests", "benchmarks", "pipelines"
    paths = [path for home in homes for path in [ROOT / home, *(ROOT / home).rglob("*")]]
    paths += ROOT.glob("*.toml")
    endings = [path.as_posix() + "/" * path.is_dir() for path in paths]
    named = re.findall(r"`([a-z_\d][a-z_\d./-]*(?:/|\.py|\.toml))`", text)
    for module in (each.replace(".", "/") for each in re.findall(r"python -m ([a-z_.]+)\s", text)):
        named.append(f"{module}/__main__.py" if (ROOT / module).is_dir() else f"{module}.py")
    assert [name for name in named if not any(e.endswith(f"/{name}") for e in endings)] == []


def test_the_scripts_still_import():
    for path in [*ROOT.glob("benchmarks/[a-z]*.py"), *ROOT.glob("pipelines/*.py")]:
        import_module(f"{path.parent.name}.{path.stem}")


def test_the_jsonl(here):
    (here / "a.jsonl").write_text(example("formats.md", "json"))
    assert chains(corefkit.read("a.jsonl")[0]) == [["Bo", "He"]]


def test_the_table_of_layers_is_what_the_formats_declare():
    page = (DOCS / "formats.md").read_text("utf-8")
    header, _, *rows = page[page.index("| Layer |") :].partition("\n\n")[0].splitlines()
    formats = [FORMATS[name] for name in re.findall(r"`(\w+)`", header)]
    table = [[cell.strip() for cell in row.split("|")[1:-1]] for row in rows]
    assert table == [
        [layer.title, *("✓" * (layer in format.keeps) for format in formats)] for layer in Layer
    ]
