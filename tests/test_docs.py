"""The manual's examples run as printed."""

import re
import shlex
from pathlib import Path

import click
import pytest

import corefkit
from corefkit.formats import FORMATS
from corefkit.formats.layers import LAYER_TESTS
from corefkit.models import ready
from tests.conftest import install_plugin
from tests.documents import chains

DOCS = Path(__file__).parents[1] / "docs"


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


@pytest.mark.parametrize(("page", "number"), [("../README.md", 0), ("text.md", 0), ("text.md", 1)])
def test_python_prints_what_its_comments_say(page, number, en, capsys):
    exec(code := examples(page, "python")[number], {})
    assert capsys.readouterr().out.splitlines() == re.findall(r"^# (.*)", code, re.MULTILINE)


def test_a_model_for_your_own_corpus(shell, en):
    shell(*examples("own-corpus.md", "sh"))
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
    table = (DOCS / "usage.md").read_text("utf-8").partition("## Python")[2]
    assert [name for name in corefkit.__all__ if not re.search(rf"`{name}\b", table)] == []


def test_the_python(here, capsys):
    exec(example("usage.md", "python"), {})
    assert 0.4 < float(capsys.readouterr().out.split()[0]) < 1


def test_the_recipe(here):
    (here / "recipe.toml").write_text(example("experiments.md", "toml"))
    table = corefkit.bench(recipe="recipe.toml")
    assert list(table.split) == ["test", "test", "dev", "dev"]
    assert set(table.status) == {"ok"}


def test_links_lead_somewhere():
    for page in [DOCS.parent / "README.md", *DOCS.glob("*.md"), *ready.HOME.glob("*/README.md")]:
        for path, section in re.findall(
            r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")
        ):
            text = (page.parent / path if path else page).read_text("utf-8", errors="replace")
            titles = re.findall(r"^#+ (.*)", text, re.MULTILINE)
            anchors = [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]
            assert not section or section in anchors, (page.name, path, section)


def test_the_jsonl(here):
    (here / "a.jsonl").write_text(example("formats.md", "json"))
    assert chains(corefkit.read("a.jsonl")[0]) == [["Bo", "He"]]


def test_the_table_of_layers_is_what_the_formats_declare():
    page = (DOCS / "formats.md").read_text("utf-8")
    header, _, *rows = page[page.index("| Layer |") :].partition("\n\n")[0].splitlines()
    formats = [FORMATS[name] for name in re.findall(r"`(\w+)`", header)]
    table = [[cell.strip() for cell in row.split("|")[1:-1]] for row in rows]
    assert table == [
        [title, *("✓" * (layer in format.keeps) for format in formats)]
        for layer, (title, _) in LAYER_TESTS.items()
    ]
