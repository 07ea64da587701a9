import gzip
import json
import subprocess
import sys
import tracemalloc
import warnings
import zipfile
from dataclasses import replace

import pytest

import corefkit
from corefkit import CorefkitError, CorefkitWarning, FormatError
from corefkit._util import files
from corefkit.formats import ReadOptions, read_record, read_upload, stream
from corefkit.formats.io import input_files, long_files, source_text
from tests.conftest import SHARED, needs_shared
from tests.documents import chains, marked
from tests.files import written

SISTER = marked("[1 Ma sœur ] paie 80 € | [1 Elle ] rit…")


@pytest.mark.parametrize("format", ["conll", "conllu", "jsonl"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
def test_however_a_file_was_saved_and_named(here, format, newline, encoding):
    (here / "EXPORT.TXT").write_bytes(
        written(SISTER, format).replace("\n", newline).encode(encoding)
    )
    [document] = corefkit.read("EXPORT.TXT")
    assert (document.tokens, chains(document)) == (SISTER.tokens, [["Ma sœur", "Elle"]])


def test_damaged_utf8_is_not_mistaken_for_windows_1252(here):
    (here / "a.txt").write_bytes("été à Noël\nvoil".encode() + b"\xc3")
    with pytest.raises(FormatError, match=r"a.txt:2: the byte 0xc3 is not UTF-8"):
        corefkit.read("a.txt")


@pytest.mark.parametrize(
    "text",
    [
        "He paid 5 € — “too much”",
        "Smith–Jones, 3–4",
        "It’s Zoë’s café",
        "Bo — he said — ran.",
        "He drank ½ of it.",
        "Åke said he owed £9.",
    ],
)
def test_a_short_text_in_windows_1252(here, text):
    (here / "a.txt").write_bytes(text.encode("cp1252"))
    assert corefkit.read("a.txt")[0].text == text


@pytest.mark.parametrize("encoding", ["mac-roman", "cp850"])
def test_an_encoding_that_is_not_clear_must_be_named(here, encoding):
    text = "Zoé a perdu ses clés à la gare, où sa mère était allée la chercher."
    (here / "a.txt").write_bytes(text.encode(encoding))
    with pytest.raises(FormatError, match=r"encoding is not clear.*\n.*--reader encoding="):
        corefkit.read("a.txt")
    assert corefkit.read("a.txt", reader={"encoding": encoding})[0].text == text


@pytest.mark.parametrize("encoding", ["mac-roman", "cp850", "cp1252"])
@pytest.mark.parametrize(
    "text", ["She left — for good .", "“ No , said he .", "Zwei Brüder", "SCHÖNHERR", "ma mère"]
)
def test_a_short_text_is_read_rightly_or_refused(here, text, encoding):
    (here / "a.txt").write_bytes(data := text.encode(encoding, "ignore"))
    try:
        found = corefkit.read("a.txt")[0].text
    except FormatError as error:
        found = error.cause
    assert found == data.decode(encoding) or "encoding is not clear" in found


POLISH = "Małgorzata wróciła późno do domu. Jej brat już spał, więc zgasiła światło."


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (POLISH, "cp1250"),
        ("Она потеряла ключи", "cp1251"),
        ("彼女は鍵をなくした。彼はそれを見つけた。", "shift-jis"),
        ("她把钥匙弄丢了。他在花园里找到了它们。", "gbk"),
        ("Zoé a perdu ses clés à la gare.", "cp1252"),
        pytest.param("She left.\n" * 21_000 + "Zoé a ri.", "cp1252", id="late"),
    ],
)
def test_an_encoding_that_is_clear(here, text, encoding):
    (here / "a.txt").write_bytes(text.encode(encoding))
    assert corefkit.read("a.txt")[0].text == text


@pytest.mark.parametrize("encoding", ["cp852", "mac-latin2", "utf-16-le"])
def test_a_named_encoding_is_for_the_files_that_are_not_plainly_unicode(here, encoding):
    for saved in encoding, "utf-8", "utf-16":
        (here / f"{saved}.csv").write_bytes(f'id,text\n1,"{POLISH}"'.encode(saved))
    documents = corefkit.read(".", format="csv", reader={"encoding": encoding})
    assert [document.text for document in documents] == [POLISH] * 3


@pytest.mark.parametrize("name", ["latin-0", "", "zip", "idna", "undefined"])
def test_an_unknown_encoding_is_refused(here, name):
    (here / "a.txt").write_text("Hello.")
    with pytest.raises(CorefkitError, match="unknown encoding"):
        corefkit.read("a.txt", reader={"encoding": name})


@pytest.mark.parametrize(
    ("declared", "saved", "word"), [("ISO-8859-1", "cp1252", "sœur"), ("iso-8859-4", "l4", "māsa")]
)
def test_what_xml_declares_is_no_guess(here, declared, saved, word):
    xml = f'<?xml version="1.0" encoding="{declared}"?><a>{word}</a>'
    (here / "a").write_bytes(xml.encode(saved))
    assert corefkit.read("a", format="text")[0].text == xml


def test_one_guess_holds_for_every_piece_of_a_file(here, monkeypatch):
    monkeypatch.setattr(long_files, "PIECE_BYTES", 20)
    texts = [POLISH, "ł", "ś"]
    (here / "a.jsonl").write_bytes("".join(f'{{"text": "{t}"}}\n' for t in texts).encode("cp1250"))
    assert [d.text for d in stream(here / "a.jsonl", ReadOptions())] == texts


@needs_shared
@pytest.mark.parametrize("name", ["polish.txt", "name.txt"])
def test_the_reference_encodings(name):
    cases = json.loads((SHARED / "faults/files/expected.json").read_bytes())
    [texts] = [case["texts"] for case in cases if case["file"] == name]
    assert [d.text for d in corefkit.read(SHARED / "faults/files" / name)] == texts


def test_a_spreadsheet_s_quotes_are_removed(here):
    (here / "a.txt").write_text('"#begin document (d); part 000"\t\n0\t""""\t-\n1\t","\t(1)\n')
    [document] = corefkit.read("a.txt")
    assert (document.name, document.tokens) == ("d_0", ('"', ","))


def test_raw_text_keeps_its_line_ends(here):
    (here / "a.txt").write_bytes(b"One.\r\nTwo.")
    [document] = corefkit.read("a.txt")
    assert (document.text, document.offsets[2]) == ("One.\r\nTwo.", (6, 9))


def test_a_folder_a_zip_and_a_gz(here):
    corefkit.write(SISTER, "corpus/sub/b.conll")
    (here / "corpus/a.jsonl.gz").write_bytes(
        gzip.compress(written(replace(SISTER, name="a"), "jsonl").encode())
    )
    for other in "README.md", "MANIFEST.json", ".hidden.conll":
        (here / "corpus" / other).write_text('{"path": 1}')
    with zipfile.ZipFile("corpus.zip", "w") as archive:
        for path in (here / "corpus").rglob("*"):
            archive.write(path, path.relative_to(here))
    for source in "corpus", "corpus.zip":
        assert corefkit.read(source) == [replace(SISTER, name="a"), SISTER]


def test_texts_of_one_name_in_a_folder_are_told_apart(here):
    for path in "texts/a/story.txt", "texts/b/story.txt", "texts/c.txt":
        (here / path).parent.mkdir(parents=True, exist_ok=True)
        (here / path).write_text("Hello.")
    assert [d.name for d in corefkit.read("texts")] == ["a/story.txt", "b/story.txt", "c"]
    corefkit.write(SISTER, "texts/d.conll")
    with pytest.warns(CorefkitWarning, match="3 other files left out"):
        assert corefkit.read("texts") == [SISTER]


@pytest.mark.parametrize("format", ["conll", "conllu", "conllua", "jsonl"])
def test_skip_invalid_leaves_out_only_the_broken_document(command, here, format):
    one, two, three = (written(replace(SISTER, name=name), format) for name in "abc")
    (here / "in").write_text(one + two.replace(")", "", 2).replace("]]]", "") + three, "utf-8")
    status, _, messages = command("convert", "in", "out.jsonl")
    assert (status, (here / "out.jsonl").exists()) == (2, False)
    assert "--skip-invalid" in messages
    status, _, messages = command("convert", "in", "out.jsonl", "--skip-invalid")
    assert (status, messages.count("is left out")) == (0, 1)
    assert [document.name for document in corefkit.read("out.jsonl")] == ["a", "c"]


def test_skip_invalid_leaves_out_a_broken_file_but_not_everything(here):
    corefkit.write(SISTER, "corpus/a.conll")
    (here / "corpus/b.sacr").write_text("{a open")
    (here / "corpus/c.zip").write_text("cut")
    with pytest.warns(CorefkitWarning, match="The file is left out") as warned:
        assert corefkit.read("corpus", skip_invalid=True) == [SISTER]
    assert len(warned) == 2
    with pytest.warns(CorefkitWarning), pytest.raises(CorefkitError, match="no document"):
        corefkit.read("corpus/b.sacr", skip_invalid=True)


@pytest.mark.parametrize("name", ["big.conll", "big.conll.gz", "big.zip"])
def test_what_unpacks_beyond_the_limit_is_refused(here, monkeypatch, name):
    monkeypatch.setattr(input_files, "MAX_FILE_BYTES", 2**20)
    data = b"a 0 0 x -\n" * 200_000
    (here / name).write_bytes(gzip.compress(data) if name.endswith("gz") else data)
    if name.endswith("zip"):
        with zipfile.ZipFile(name, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("a.conll", data)
    with pytest.raises(FormatError, match="over the limit of 1 MB"):
        corefkit.read(name)


@pytest.mark.parametrize("method", [zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_a_damaged_zip_however_it_was_packed(here, method):
    with zipfile.ZipFile("a.zip", "w", method) as archive:
        archive.writestr("a.conll", written(SISTER, "conll"))
    data = (here / "a.zip").read_bytes()
    (here / "a.zip").write_bytes(data[:50] + b"\xff" * 20 + data[70:])
    with pytest.raises(FormatError, match="the archive cannot be unpacked"):
        corefkit.read("a.zip")


def test_a_failed_write_leaves_nothing_and_loses_nothing(here):
    def failing():
        yield SISTER
        raise CorefkitError("stop")

    corefkit.write(SISTER, "old.jsonl")
    for path in "old.jsonl", "new/folder/out.jsonl":
        with pytest.raises(CorefkitError, match="stop"):
            corefkit.write(failing(), path, force=True)
    with pytest.raises(CorefkitError, match="already exists"):
        corefkit.write([], "old.jsonl")
    assert [path.name for path in here.iterdir()] == ["old.jsonl"]
    assert corefkit.read("old.jsonl") == [SISTER]


def reference_inputs():
    listing = SHARED / "inputs/expected.json"
    cases = json.loads(listing.read_text(encoding="utf-8")) if listing.exists() else []
    return [pytest.param(case, id=case["file"]) for case in cases]


@needs_shared
@pytest.mark.parametrize("case", reference_inputs())
def test_the_reference_inputs(case):
    path = SHARED / "inputs" / case["file"]
    if "error" in case:
        with pytest.raises(FormatError) as caught:
            corefkit.read(path)
        assert caught.value.line == case["error"]["line"]
        return
    reader = {}
    if path.name == "windows1252.conll":  # it is too short to tell
        with pytest.raises(FormatError, match="not clear"):
            corefkit.read(path)
        reader = {"encoding": "windows-1252"}
    with warnings.catch_warnings(record=True, action="always", category=CorefkitWarning) as warned:
        documents = corefkit.read(path, reader=reader)
    assert bool(warned) == case.get("warning", False)
    assert case["documents"] == [
        {
            "tokens": list(document.tokens),
            "clusters": sorted(sorted([m.start, m.end - 1] for m in e) for e in document.entities),
            "non_referring": [[m.start, m.end - 1] for m in document.non_referring],
        }
        for document in documents
    ]


def test_an_upload_is_read_as_the_file_would_be(here):
    corefkit.write(SISTER, "a.conllu.gz")
    (here / "b.md").write_text("# Ann\n\nShe *left*.")
    with zipfile.ZipFile("c.zip", "w") as archive:
        archive.write("b.md")
    for name in "a.conllu.gz", "b.md", "c.zip":
        assert read_upload(f"../{name}", (here / name).read_bytes()) == corefkit.read(name)


def test_an_upload_leads_to_no_file_on_disk(here):
    (here / "a.txt").write_text("Secret.")
    with pytest.raises(FormatError, match="is missing"):
        read_upload("a.ann", b"T1\tPER 0 6\tSecret\n")


def test_an_upload_is_limited_by_its_size_unpacked(here):
    with zipfile.ZipFile("a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.txt", b"a " * 2**20)
    for name, data in (
        ("a.gz", gzip.compress(b"a " * 2**20)),
        ("a.zip", (here / "a.zip").read_bytes()),
    ):
        with pytest.raises(FormatError, match="over the limit of 1 MB"):
            read_upload(name, data, max_bytes=2**20)


def test_one_record():
    document = read_record({"text": "Elle rit.", "language": "fr", "id": 7}, "first")
    assert (document.name, document.language, document.fields["id"]) == ("first", "fr", 7)
    assert read_record(json.loads(written(SISTER, "jsonl")), "other") == SISTER
    with pytest.raises(FormatError, match='neither "sentences" nor "text"'):
        read_record([1], "first")


def test_only_a_note_s_whole_name_makes_it_one(here):
    texts = ["Copying machines", "License agreement Acme", "Manifest Destiny", "manifest"]
    for name in *texts, "README", "readme.fr", "LICENSE", "COPYING":
        (here / f"{name}.txt").write_text("Hello.")
    assert [document.name for document in corefkit.read(".")] == texts


@pytest.mark.parametrize("output", ["first.jsonl", "a.jsonl.gz", "first.html", "first.parquet"])
def test_earlier_output_displaces_no_text(here, output):
    (here / "a.txt").write_text("Ann left.")
    corefkit.write(corefkit.read("a.txt"), output)
    (here / "b.html").write_text("<p>Bo left.")
    (here / "c.jsonl").write_text('{"text": "Cy left."}')
    for read in corefkit.read, lambda folder: stream(folder, ReadOptions()):
        with pytest.warns(CorefkitWarning, match=f"1 other file left out: {output}"):
            assert [document.tokens[0] for document in read(here)] == ["Ann", "Bo", "Cy"]


def test_predict_reads_the_texts_beside_annotated_files_but_none_twice(here):
    corefkit.write(SISTER, "a.conll")
    (here / "b.txt").write_text("Bo left.")
    (here / "c.txt").write_text("Cy left.")
    (here / "c.ann").write_text("T1\tPER 0 2\tCy\n")
    assert [document.tokens[0] for document in stream(here, ReadOptions())] == ["Ma", "Bo", "Cy"]


def test_one_document_has_a_limit_of_its_own(here, monkeypatch):
    monkeypatch.setattr(source_text, "MAX_CHARACTERS", 10)
    (here / "a.jsonl").write_text('{"text": "Ann left."}\n' * 3)
    assert len(corefkit.read("a.jsonl")) == 3
    (here / "a.txt").write_text("Ann left. " * 3)
    with pytest.raises(FormatError, match="over the limit of 10 characters"):
        corefkit.read("a.txt")


@pytest.mark.parametrize(("name", "most"), [("a.txt", 45), ("a.html", 100), ("a.md", 100)])
def test_the_bytes_that_a_character_costs_to_read(here, name, most):
    (here / name).write_text(text := "Emma told her brother that she was late. " * 1000)
    corefkit.read(name)  # which loads the rules
    tracemalloc.start()
    read_upload(name, text.encode(), max_bytes=len(text))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak / len(text) < most


@pytest.mark.parametrize("format", ["resolved", "csv", "conllu"])
def test_a_terminal_gets_no_escape_code(here, capsys, monkeypatch, format):
    record = {"doc_key": "\x1b[2J", "text": "Ann \x1b]0;x\x07left\x9b.", "clusters": [[[0, 3]]]}
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    with warnings.catch_warnings(action="ignore", category=CorefkitWarning):
        corefkit.write(read_record(record, "a"), "-", format=format)
    shown = capsys.readouterr().out
    assert "\\x1b" in shown
    assert not set(shown) & set("\x1b\x07\x9b")


def test_the_draft_of_a_killed_write_goes_with_the_next_write(here):
    script = """
import pathlib, sys
from corefkit._util import staged
with staged(pathlib.Path("old.jsonl")) as draft:
    draft.write_text("half")
    print(flush=True)
    sys.stdin.read()
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as writer:
        writer.stdout.readline()
        corefkit.write(SISTER, "a.jsonl")
        assert len(list(here.glob(".corefkit-*"))) == 1  # which is still in use
        writer.kill()
    files._sweep.cache_clear()  # as in another run
    corefkit.write(SISTER, "b.jsonl")
    assert sorted(path.name for path in here.iterdir()) == ["a.jsonl", "b.jsonl"]


def test_a_folder_s_tables_are_read_and_its_earlier_chunks_are_not(here):
    (here / "a.txt").write_text("Ann left.")
    (here / "b.csv").write_text("id,body\n1,Bo said that he was late.\n")
    corefkit.write(corefkit.read("a.txt"), "chunks.jsonl", format="chunks")
    with pytest.warns(CorefkitWarning, match="1 other file left out: chunks.jsonl"):
        assert [each.name for each in corefkit.read(".")] == ["a", "b-1"]


@pytest.mark.parametrize(
    "text",
    [
        "#begin document\nd 0 0 Hi -\n#end document\n",
        "# newdoc\n1\tHi" + "\t_" * 8 + "\n\n",
        "# newdoc\n1\tHi" + "\t_" * 8 + "\t(EntityID=1)\n\n",
    ],
)
def test_documents_with_no_names_are_numbered(here, monkeypatch, text):
    monkeypatch.setattr(long_files, "PIECE_BYTES", 20)
    (path := here / "news.conll").write_text(text * 3)
    for documents in corefkit.read(path), stream(path, ReadOptions()):
        assert [document.name for document in documents] == ["news", "news-2", "news-3"]


def test_a_link_to_a_folder_is_named_as_left_out(here):
    for name in "texts", "more":
        (here / name).mkdir()
        (here / name / f"{name}.txt").write_text("Ann left.")
    (here / "texts/link").symlink_to(here / "more")
    with pytest.warns(CorefkitWarning, match="link is a link to a folder"):
        assert [document.name for document in corefkit.read("texts")] == ["texts"]
