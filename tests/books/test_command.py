"""`corefkit characters`: its inputs, its outputs, and corrections."""

import csv
import io
import json
import shlex
from dataclasses import replace
from pathlib import Path

import pytest

import corefkit
from corefkit import Mention, Prediction
from corefkit.books.file_order import in_reading_order
from corefkit.models import SavedModel
from tests.documents import marked
from tests.test_docs import example

TEXTS = {
    "ch1.txt": "Miss Taylor met Mr. Fox and she smiled.",
    "ch2.txt": "Mrs. Weston sat and she read.",
    "ch10.txt": "Mr. Fox saw the cook and she hid.",
}


class Reader:
    """A back-end that puts a chapter's titled names, and its "she", in one entity."""

    def __init__(self):
        self.chapters = 0

    def predict(self, documents, explain):
        for document in documents:
            self.chapters += 1
            sizes = {"Miss": 2, "Mr.": 2, "Mrs.": 2, "the": 2, "she": 1}
            tokens = enumerate(document.tokens)
            yield Prediction([[Mention.over(n, n + sizes[t]) for n, t in tokens if t in sizes]])


@pytest.fixture
def reader(here, monkeypatch):
    """Stands in for any model that is loaded, and counts the chapters that it reads."""
    reader = Reader()
    monkeypatch.setattr(
        SavedModel, "load", lambda self, _: corefkit.TrainedModel(reader, self.card)
    )
    (here / "book").mkdir()
    for name, text in TEXTS.items():
        (here / "book" / name).write_text(text)
    return reader


def table(text):
    return {row["name"]: row for row in csv.DictReader(io.StringIO(text))}


def test_the_table(command, reader):
    assert command("characters", "book")[:2] == (
        0,
        "id,name,aliases,pronouns,mentions,quotations,ch1,ch2,ch10\r\n"
        "1,Mr. Fox,Mr. Fox,,3,0,1,0,2\r\n"
        "2,Miss Taylor,Miss Taylor,she 1,2,0,2,0,0\r\n"
        "3,Mrs. Weston,Mrs. Weston,she 1,2,0,0,2,0\r\n",
    )


def test_a_terminal_gets_a_table_to_read(command, reader, on_screen):
    lines = command("characters", "book")[1].splitlines()
    assert [line.split() for line in lines[2:4]] == [
        ["Mr.", "Fox", "▄·█", "3"], ["Miss", "Taylor", "she", "█··", "2"],
    ]  # fmt: skip


@pytest.mark.parametrize(
    "order",
    [
        "prologue,ch1,ch2,ch10,afterword",
        "Prologue,Chapter I,Chapter IV,Chapter V,Chapter IX,Chapter XL,Epilogue",
        "One,Two,Three,Four,Twenty,Twenty-One,Thirty",
        "part_i/ch_v,part_i/ch_ix,part_ii/ch_i",
        "Chapitre premier,Chapitre deux,Chapitre dix,Chapitre dix-sept,Chapitre vingt et un",
        "a,b,c,d,e,i,j,l,m",
    ],
)
def test_chapter_files_are_read_in_the_order_of_their_numbers(order):
    names = [f"book 2/{name}.txt" for name in order.split(",")]
    assert in_reading_order(sorted(names), sorted(names)) == names


def test_names_with_no_number_stay_as_given():
    names = ["the one.txt", "morning.txt", "civil.txt", "evening.txt"]
    assert in_reading_order(names, names) == names


def test_a_page_has_the_characters_of_its_plain_text(here):
    plain = "“I am late,” said Mr. Renée.\n\n“I know,” said Mrs. Fox."
    page = (
        plain.replace("Mrs. Fox", "Mrs.&nbsp;<b>Fox</b>")
        .replace("é", "&eacute;")
        .replace("\n\n", "</p><p>")
    )
    page = "<script>Mr. X</script><p>" + page.replace("“", "&ldquo;").replace("”", "&#8221;")
    (here / "a.html").write_text(page)
    [document] = corefkit.read("a.html")
    spans = [(n, n + 1 + (t != "I")) for n, t in enumerate(document.tokens) if t[0] in "IM"]
    book = corefkit.characters(replace(document, entities=[[Mention.over(*s)] for s in spans]))
    assert book.chapters[0].text == plain
    assert {each.name: each.mentions for each in book.characters} == {"Mr. Renée": 2, "Mrs. Fox": 2}


def test_only_the_table_in_a_file_has_the_mark_that_excel_needs(command, reader):
    assert command("characters", "book", "--out", "cast.csv")[0] == 0
    assert Path("cast.csv").read_bytes().startswith(b"\xef\xbb\xbfid,")
    assert command("characters", "book")[1].startswith("id,")


def test_jsonl_has_the_characters_as_clusters(command, reader):
    assert command("characters", *sorted(Path("book").iterdir()), "--out", "b.jsonl")[0] == 0
    first, _, last = map(json.loads, Path("b.jsonl").read_text().splitlines())
    assert first["clusters"] == [[[0, 1], [6, 6]], [[3, 4]]]
    assert (first["character_ids"], last["character_ids"]) == ([2, 1], [1])
    assert last["character_names"] == ["Mr. Fox"]


def test_entities_are_used_as_they_are_unless_a_model_is_named(command, reader):
    corefkit.write(marked("[1 Mr. Lee ] met Mr. Fox"), "a.jsonl")
    assert table(command("characters", "a.jsonl")[1]).keys() == {"Mr. Lee"}
    assert not reader.chapters
    assert table(command("characters", "a.jsonl", "--model", "en")[1]).keys() == {
        "Mr. Lee",
        "Mr. Fox",
    }


def test_corrections_need_no_second_run_of_the_model(command, reader):
    _, _, advice = command("characters", "book", "--out", "my cast.csv")
    cast = Path("my cast.csv")
    cast.write_text(cast.read_text().replace("2,Miss Taylor", "2,Mrs. Weston"))
    program, *arguments = shlex.split(advice.splitlines()[-1])
    assert (program, command(*arguments)[0]) == ("corefkit", 0)
    assert "Mrs. Weston" in Path("book.html").read_text()
    joined = table(command("characters", "book", "--aliases", cast)[1])["Mrs. Weston"]
    assert (joined["aliases"], joined["mentions"]) == ("Miss Taylor; Mrs. Weston", "4")
    assert reader.chapters == 3
    Path("book/ch2.txt").write_text("Mrs. Weston left.")
    assert table(command("characters", "book", "--aliases", cast)[1])["Mrs. Weston"]["ch2"] == "1"
    assert reader.chapters == 4


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("name,aliases\nZoé,miss taylor; The Cook\n", "utf-8"),
        ('id;Name;Aliases;a, b, c\r\n7;Zoé;"Miss Taylor;the cook;"\r\n;;;\r\n', "cp1252"),
        ("aliases\tname\nMiss  Taylor\tZoé\nthe cook\tzoé\n", "utf-16"),
    ],
)
def test_a_table_is_the_whole_cast_however_it_was_saved(command, reader, text, encoding):
    Path("cast.csv").write_bytes(text.encode(encoding))
    _, output, messages = command("characters", "book", "--aliases", "cast.csv")
    [(name, row)] = table(output).items()
    assert (name, row["ch1"], row["ch10"]) == ("Zoé", "2", "1")
    assert "There is no cast.entities.jsonl" in messages
    assert "left out: Mr. Fox, Mrs. Weston" in messages


@pytest.mark.parametrize(
    ("text", "status", "message"),
    [
        ("who,what\n", 2, 'cast.csv: the first row lacks the column "name"'),
        (
            "name,aliases\nA,Mr. Fox\nB,mr fox\n",
            2,
            'cast.csv:3: "mr fox" is already an alias of "A"',
        ),
        ("name,aliases\nA,Mr. Fox,Fox\n", 2, "cast.csv:2: this row has 3 cells"),
        ("name,aliases\n,Mr. Fox\n", 2, "cast.csv:2: Mr. Fox has no name"),
        ('name,aliases\nA,"Mr. Fox\nB,Ann\n', 2, "cast.csv:2: a cell opens a quotation mark"),
        (
            "name,aliases\nA,Mr. Fix\n",
            2,
            '2: no mention goes by "Mr. Fix".\nDid you mean "Mr. Fox"',
        ),
        ("name,aliases,pronouns\nA,Mr. Fox; his son (2),\n", 0, '"his son (2)". It is left out.'),
    ],
)
def test_a_faulty_table(command, reader, text, status, message):
    Path("cast.csv").write_text(text)
    found, _, messages = command("characters", "book", "--aliases", "cast.csv")
    assert found == status
    assert message in messages


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("book --out a.conll", "End its name in .csv, .jsonl or .html"),
        ("book --out . --to csv", ". is a folder"),
        ("book --out b.csv --out b.entities.jsonl", "is where the predictions are kept"),
        ("book --out a.csv", "a.entities.jsonl already exists"),
        ("book --aliases none.csv", "none.csv: the file cannot be read"),
        ("book --aliases t.csv --out t.csv --force", "t.csv would be both input and output"),
        ("book/ch1.txt --out book/ch1.txt --to html --force", "both input and output"),
        ("empty.txt", "the book has no text"),
    ],
)
def test_a_mistake_shows_before_the_model_runs(command, reader, arguments, message):
    Path("a.entities.jsonl").touch()
    Path("empty.txt").touch()
    Path("t.csv").write_text("name,aliases\n")
    status, _, messages = command("characters", *arguments.split())
    assert (status, reader.chapters) == (2, 0)
    assert message in messages


def test_quotations_are_written_with_their_speakers_as_corrected(command, here):
    text = '" [3 I ] won , your Majesty ! " said [1 Mr. Fox ] . | " No , " said [2 the Queen ] .'
    corefkit.write(marked(text, "one", language="en"), "a.jsonl")
    Path("cast.csv").write_text("name,aliases\nFox,Mr. Fox\nBess,the Queen; your Majesty\n")
    outputs = ["--out", "b.quotations.csv", "--out", "b.jsonl", "--out", "b.csv"]
    assert command("characters", "a.jsonl", "--aliases", "cast.csv", *outputs)[0] == 0
    rows = list(csv.DictReader(Path("b.quotations.csv").read_text("utf-8-sig").splitlines()))
    assert [(row["speaker"], row["words"]) for row in rows] == [("Fox", "4"), ("Bess", "1")]
    record = json.loads(Path("b.jsonl").read_text())
    assert [each["text"] for each in record["character_quotations"]] == [r["text"] for r in rows]
    assert record["clusters"] == [[[1, 1], [9, 10]], [[4, 5], [17, 18]]]
    assert table(Path("b.csv").read_text())["Bess"]["quotations"] == "1"


def test_a_table_of_the_first_release_keeps_the_names_that_it_hid(here):
    book = marked('" Oh , " said [1 the White Rabbit ] . | [1 The Rabbit ] ran .', language="en")
    Path("cast.csv").write_text("id,name,aliases,pronouns,mentions\n1,Rabbit,the Rabbit,,2\n")
    [found] = corefkit.characters(book, aliases="cast.csv").characters
    assert (found.aliases, found.mentions) == (("the Rabbit", "the White Rabbit"), 2)


def test_a_name_is_no_formula_and_comes_back_as_typed(reader):
    Path("cast.csv").write_text("name,aliases\n=A1,Mr. Fox\n")
    corefkit.characters("book", aliases="cast.csv").write("again.csv")
    assert table(Path("again.csv").read_text()).keys() == {"'=A1"}
    assert corefkit.characters("book", aliases="again.csv").characters[0].name == "=A1"


def test_the_manual_s_examples(command, reader, capsys):
    echo, *lines = map(shlex.split, example("characters.md", "sh").splitlines())
    Path(echo[-1]).write_text(echo[1])
    assert [command(*arguments)[0] for _, *arguments in lines] == [0, 0]
    exec(example("characters.md", "python"), {})
    assert "Miss Taylor ('Miss Taylor',) (1,)" in capsys.readouterr().out
    assert reader.chapters == 1


def test_it_takes_what_load_gives_with_no_name(reader):
    assert corefkit.characters("book", model=corefkit.load()) == corefkit.characters("book")
    assert reader.chapters == 6


def test_the_advice_for_a_table_of_all_entities_gives_that_table_again(command, here):
    text = "[1 A door ] , [1 it ] shut . | [2 A door ] , [2 it ] opened ."
    corefkit.write(marked(text, language="en"), "a.jsonl")
    advice = command("characters", "a.jsonl", "--all", "--out", "cast.csv")[2]
    _, *arguments = shlex.split(advice.splitlines()[-1])
    assert command(*arguments, "--out", "again.csv")[0] == 0
    assert table(Path("again.csv").read_text()).keys() == {"A door", "A door (2)"}
