"""Users' own tables, records and dialogues in, and a table of mentions out."""

import csv
import io
import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

import corefkit
from corefkit import CorefkitWarning, FormatError
from tests.documents import in_text
from tests.files import parsed

TEXTS = ['Ann said, "I left."\nShe had; then ran.', "", "Zoé"]


def rows_of(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "windows-1252"])
@pytest.mark.parametrize("title", ["", "Survey of 2024\r\n", "Survey, 2024\r\n\r\n"])
def test_a_table_however_it_was_saved(here, delimiter, encoding, title):
    with (here / "a.csv").open("w", encoding=encoding, newline="") as file:
        file.write(title)
        rows = [["id", " Text"], *([f"00{n}", text] for n, text in enumerate(TEXTS)), ["", ""]]
        csv.writer(file, delimiter=delimiter).writerows(rows)
    documents = corefkit.read("a.csv")
    assert [(d.fields, d.text) for d in documents] == [
        ({"id": f"00{n}"}, text) for n, text in enumerate(TEXTS)
    ]


@given(
    st.lists(st.text('a ",;\t\n\r'), min_size=1, max_size=4),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_any_text_that_a_program_quoted_comes_back(texts, delimiter, quoting):
    rows = [["id", "text", "more"], *([n, text, 'x"'] for n, text in enumerate(texts))]
    csv.writer(file := io.StringIO(), delimiter=delimiter, quoting=quoting).writerows(rows)
    assert [document.text for document in parsed(file.getvalue(), "csv")] == texts


@pytest.mark.parametrize(
    ("before", "texts"),
    [
        ("id\t", ['"Hello," she said.', 'A 5" nail.']),
        ("id\t", ['"Hello, she said', 'A 5" nail.', 'It is 5"']),
        ("id\t", ['"Hello."', 'He said "no".', '"Unclosed']),
        ("id\t", ['"No," he said, "never."', 'An empty "" string']),
        ("", ['"Hello."', '"No," he said, "never."', '"Unclosed']),
    ],
)
def test_quotation_marks_in_a_tsv_that_has_no_quoting(here, before, texts):
    (here / "a.tsv").write_text("".join(f"{before}{text}\n" for text in ["text", *texts]))
    assert [document.text for document in corefkit.read("a.tsv")] == texts


def test_quotes_that_may_be_text_or_markup(here):
    (here / "a.tsv").write_text('id\ttext\n1\t"Hello."\n')
    with pytest.warns(CorefkitWarning, match=r"a.tsv:2: 1 cell read without the quotes"):
        assert corefkit.read("a.tsv")[0].text == "Hello."
    found = [corefkit.read("a.tsv", reader={"quotes": q})[0].text for q in ("text", "markup")]
    assert found == ['"Hello."', "Hello."]
    (here / "a.tsv").write_text('id\ttext\n1\t"Hello\n2\tIt is 5"\n')
    with pytest.warns(CorefkitWarning, match=r"a.tsv:2: 1 quotation mark read as text"):
        assert [document.text for document in corefkit.read("a.tsv")] == ['"Hello', 'It is 5"']


@pytest.mark.parametrize(
    "content",
    [
        'id, text, note\n1, "Ann left, and ran.", ok\n',
        'id,text,note\n1, "Ann left, and ran." ,ok\n',
        '"id", "text", "note"\n"1", "Ann left, and ran.", "ok" \n',
    ],
)
def test_spaces_beside_commas(content):
    [document] = parsed(content, "csv")
    assert (document.text, document.fields) == ("Ann left, and ran.", {"id": "1", "note": "ok"})


@pytest.mark.parametrize("row", ['"Bo left,en', "Bo, who left,en", "Bo,klingon", "Bo,N/A", "Bo,qq"])
def test_a_bad_row_names_its_line_and_costs_only_itself(here, row):
    (here / "a.csv").write_text(
        f'text,language\n"Ann\nleft",en\n{row}\n"Zoé, oui",en-GB\n', "utf-8"
    )
    with pytest.raises(FormatError) as caught:
        corefkit.read("a.csv")
    assert caught.value.line == 4
    with pytest.warns(CorefkitWarning, match=r"a.csv:4: .* The row is left out"):
        found = corefkit.read("a.csv", skip_invalid=True)
    assert [(d.name, d.text) for d in found] == [("a-1", "Ann\nleft"), ("a-3", "Zoé, oui")]


def test_one_column_is_never_split(here):
    (here / "a.csv").write_text('text\nAnn, Bo; Cy\n"a ""b"""\n')
    assert [document.text for document in corefkit.read("a.csv")] == ["Ann, Bo; Cy", 'a "b"']


def test_a_column_of_another_name(here):
    (here / "a.csv").write_text("doc_key,text,body\nk,short,Ann left.\n")
    [document] = corefkit.read("a.csv", reader={"text": "body"})
    assert (document.name, document.text, document.fields) == ("k", "Ann left.", {"text_": "short"})


@pytest.mark.parametrize(
    ("content", "line", "words"),
    [
        ("id,body\n1,Ann\n", None, 'no column "text". The header has: id, body'),
        ("id,type,body\n1,text,Ann\n2,image,Bo\n", None, "The header has: id, type, body"),
        ("id,text\n1,Ann\n2,Bo, who left\n", 3, "3 cells, for 2 columns"),
        ('id,text\n1,"Ann\n2,Bo\n', 2, "does not end with one"),
    ],
)
def test_a_broken_table(here, content, line, words):
    (here / "a.csv").write_text(content)
    with pytest.raises(FormatError, match=words) as caught:
        corefkit.read("a.csv")
    assert caught.value.line == line


def test_a_dialogue_in_each_form(here):
    turns = [{"speaker": "Ann", "text": "I left"}, {"speaker": "Dr. Bo", "text": "You: why?"}]
    (here / "a.jsonl").write_text(json.dumps({"turns": turns}))
    (here / "a.csv").write_text("call,who,text\n7,Ann,I left\n8,Cy,No\n7,Dr. Bo,You: why?\n")
    (here / "a.txt").write_text(labelled := "Ann: I left\nDr. Bo: You: why?\n")
    documents = [
        corefkit.read("a.jsonl")[0],
        corefkit.read("a.csv", reader={"speaker": "who", "dialogue": "call"})[0],
        corefkit.read("a.txt", format="dialogue")[0],
    ]
    for document in documents:
        assert document.tokens == ("I", "left", "You", ":", "why", "?")
        assert document.speakers == ("Ann",) * 2 + ("Dr. Bo",) * 4
    assert documents[0].fields == {"turns": turns, "turn_offsets": [[0, 6], [7, 16]]}
    assert documents[2].text == labelled


def test_a_dialogue_s_own_columns_describe_it(here):
    rows = ["doc_key,who,text,shop,genre,at", "a,Ann,Hi,Leeds,call,1", "a,Bo,Yes,Leeds,call,2"]
    (here / "a.csv").write_text("\n".join([*rows, "b,Cy,No,York,chat,1"]))
    documents = corefkit.read("a.csv", reader={"speaker": "who"})
    described = [(d.name, d.genre, d.fields["shop"], "at" in d.fields) for d in documents]
    assert described == [("a", "call", "Leeds", False), ("b", "chat", "York", False)]


def test_a_field_called_turns_is_kept_where_there_is_no_dialogue(here):
    corefkit.write([replace(in_text("[1Ann] left."), fields={"turns": 3})], "a.csv")
    [row] = csv.DictReader((here / "a.csv").read_text("utf-8-sig").splitlines())
    assert row["turns"] == "3"


@pytest.mark.parametrize(
    "text", [r"\emph{a b} and \emph{a c}", "Dear {first name}, your {order number} is here."]
)
def test_braces_in_a_text_stay_in_it(here, text):
    (here / "a.txt").write_text(text)
    assert corefkit.read("a.txt")[0].text == text


def test_a_row_for_each_mention(here):
    document = in_text("[1Ann] said [0it] rains.\n[1She] has [2=1+1].")
    corefkit.write(replace(document, fields={"id": 7, "mention": "@me"}), "out.csv")
    rows = rows_of(here / "out.csv")
    assert rows[2] == {
        "doc_key": "text", "entity": "1", "entity_name": "Ann", "mention": "She",
        "start_char": "19", "end_char": "22", "start_token": "5", "end_token": "6", "sentence": "2",
        "speaker": "", "non_referring": "", "entity_type": "", "id": "7", "mention_": "'@me",
    }  # fmt: skip
    assert [(row["mention"], row["entity"], row["non_referring"]) for row in rows[1::2]] == [
        ("it", "", "expletive"),
        ("'=1+1", "2", ""),
    ]


@pytest.fixture
def predict(command, matcher):
    matcher.save("model")
    return lambda *arguments: command("predict", "--model", "model", *arguments)


def test_fields_pass_through_beside_the_resolved_text(predict, here):
    own = {"id": 7, "tags": ["a", {"b": None}], "text": "Ann  said she\r\nwould."}
    (here / "a.jsonl").write_text(json.dumps(own | {"sentences": 1, "resolved": True}))
    status, output, messages = predict("a.jsonl", "--resolved")
    (here / "out.jsonl").write_text(output)
    record = json.loads(output)
    assert (status, record["sentences_"], record["resolved_"]) == (0, 1, True)
    assert record.items() >= own.items()
    assert record["resolved"] == corefkit.resolve(corefkit.read("out.jsonl")[0])
    assert record["edits"] == [list(each) for each in corefkit.edits(corefkit.read("out.jsonl")[0])]
    assert 'written as "resolved_"' in messages
    assert predict("a.jsonl", "--resolved", "--to", "csv")[0] == 2


def test_a_row_with_no_text_keeps_its_place_and_is_named(predict, here):
    (here / "a.csv").write_text("doc_key,text\none,Go!\ntotal,\ntwo,Stop!\n")
    status, output, messages = predict("a.csv")
    names = [json.loads(line)["doc_key"] for line in output.splitlines()]
    assert (status, names) == (0, ["one", "total", "two"])
    assert "these documents have no text: total." in messages


def test_a_folder_of_texts_resolves_to_a_folder(predict, here):
    (here / "texts").mkdir()
    for name, text in ("a", b"Go!\r\n"), ("b", b""):
        (here / f"texts/{name}.txt").write_bytes(text)
    assert predict("texts", "--to", "resolved", "--out", "out/")[0] == 0
    assert [(here / f"out/{name}.txt").read_bytes() for name in "ab"] == [b"Go!\r\n", b""]


def test_a_terminal_shows_entities_and_obeys_no_text(predict, here, on_screen, monkeypatch):
    (here / "a.txt").write_text("She said that she would.\x1b[2J")
    status, output, _ = predict("a.txt")
    assert status == 0
    assert "\x1b[38;5;33m\x1b[1mshe" in output
    assert "\x1b[2J" not in output
    monkeypatch.setenv("NO_COLOR", "1")
    assert predict("a.txt")[1].startswith("[She]1 said that [she]1 would.\\x1b[2J\n\n1 She: 2 m")


def test_an_empty_list_of_sentences_does_not_hide_the_text():
    [document] = parsed('{"text": "Ann left.", "sentences": [], "clusters": []}', "jsonl")
    assert document.tokens == ("Ann", "left", ".")


def test_a_table_named_tsv_has_tabs(here):
    documents = parsed('{"sentences": [["Ann", "left"]], "clusters": [[[0, 0]]]}', "jsonl")
    corefkit.write(documents, "a.tsv")
    with (here / "a.tsv").open(newline="") as file:
        assert [row["mention"] for row in csv.DictReader(file, delimiter="\t")] == ["Ann"]
