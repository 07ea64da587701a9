"""The manual's examples run as printed."""

import re
import shlex
from pathlib import Path

import corefkit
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


def test_the_jsonl(here):
    (here / "a.jsonl").write_text(example("formats.md", "json"))
    assert chains(corefkit.read("a.jsonl")[0]) == [["Bo", "He"]]
