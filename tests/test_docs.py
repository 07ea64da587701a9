"""The manual's examples run as printed."""

import re
import shlex
from pathlib import Path

import corefkit
from corefkit.formats import FORMATS
from corefkit.formats.layers import LAYERS
from tests.documents import chains

DOCS = Path(__file__).parents[1] / "docs"


def example(page, language):
    return re.search(rf"```{language}\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL)[1]


def test_the_commands(command, here):
    for program, *arguments in map(shlex.split, example("usage.md", "sh").splitlines()):
        if program == "echo":
            (here / arguments[-1]).write_text(arguments[0])
        else:
            assert command(*arguments)[0] == 0
    assert any({"her", "She"} <= set(chain) for chain in chains(corefkit.read("story.jsonl")[0]))


def test_the_python(here, capsys):
    exec(example("usage.md", "python"), {})
    assert 0.4 < float(capsys.readouterr().out.split()[0]) < 1


def test_the_recipe(here):
    (here / "recipe.toml").write_text(example("experiments.md", "toml"))
    table = corefkit.bench(recipe="recipe.toml")
    assert list(table.split) == ["test", "test", "dev", "dev"]
    assert set(table.status) == {"ok"}


def test_links_lead_somewhere():
    for page in [DOCS.parent / "README.md", *DOCS.glob("*.md")]:
        for path, section in re.findall(
            r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")
        ):
            text = (page.parent / path if path else page).read_text("utf-8")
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
        for layer, (title, _) in LAYERS.items()
    ]
