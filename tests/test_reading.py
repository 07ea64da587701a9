import gzip
import json
import warnings
import zipfile
from dataclasses import replace

import pytest

import corefkit
from corefkit import CorefkitError, CorefkitWarning, FormatError
from tests.conftest import SHARED, needs_shared
from tests.documents import chains, marked
from tests.test_formats import written

SISTER = marked("[1 Ma sœur ] paie 80 € | [1 Elle ] rit…")


@pytest.mark.parametrize("format", ["conll", "conllu", "jsonl"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252"]
)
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
    endings = (
        "conll",
        ".conllu",
        ".jsonl",
        ".jsonlines",
        ".json",
        ".tei",
        ".gz",
        ".txt",
        "EXPORT.CONLL",
    )
    cases = json.loads(listing.read_text(encoding="utf-8")) if listing.exists() else []
    return [pytest.param(case, id=case["file"]) for case in cases if case["file"].endswith(endings)]


@needs_shared
@pytest.mark.parametrize("case", reference_inputs())
def test_the_reference_inputs(case):
    path = SHARED / "inputs" / case["file"]
    if "error" in case:
        with pytest.raises(FormatError) as caught:
            corefkit.read(path)
        assert caught.value.line == case["error"]["line"]
        return
    with warnings.catch_warnings(record=True, action="always", category=CorefkitWarning) as warned:
        documents = corefkit.read(path)
    assert bool(warned) == case.get("warning", False)
    assert case["documents"] == [
        {
            "tokens": list(document.tokens),
            "clusters": sorted(sorted([m.start, m.end - 1] for m in e) for e in document.entities),
            "non_referring": [[m.start, m.end - 1] for m in document.non_referring],
        }
        for document in documents
    ]
