import hashlib
import json
import tarfile
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

import corefkit
from corefkit import CorefkitError, CorefkitWarning, corpora
from corefkit.corpora import CATALOGUE, Corpus, catalogue
from corefkit.formats import ReadOptions
from tests.conftest import SHARED, needs_shared
from tests.documents import marked
from tests.test_formats import written

SPLITS = ("train", "dev", "test")


@pytest.fixture
def server(tmp_path, monkeypatch):
    """A local server with a corpus `tiny` of three files, which the catalogue pins."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            httpd.requests.append(self.path)
            body = httpd.files.get(self.path)
            self.send_response(404 if body is None else 200)
            self.end_headers()
            self.wfile.write(body or b"")

        def log_message(self, *_):
            pass

    httpd = HTTPServer(("127.0.0.1", 0), Handler)
    httpd.requests = []
    httpd.files = {f"/{s}": written(marked(f"[1 {s} ]", s), "conll").encode() for s in SPLITS}
    rows = [
        f"docs{path}.conll\t{path[1:]}\t{hashlib.sha256(body).hexdigest()}\t"
        f"http://127.0.0.1:{httpd.server_port}{path}\n"
        for path, body in httpd.files.items()
    ]
    (tmp_path / "tiny.tsv").write_text("path\tsplits\tsha256\turl\n" + "".join(rows))
    monkeypatch.setattr(catalogue, "FILE_LISTS", tmp_path)
    monkeypatch.setitem(
        CATALOGUE, "tiny", Corpus("tiny", "three words", "en", "conll", megabytes=1)
    )
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    threading.Thread(target=httpd.serve_forever, args=[0.01], daemon=True).start()
    yield httpd
    httpd.shutdown()
    httpd.server_close()


def test_fetch_builds_the_folder(command, server):
    assert 'Run "corefkit data fetch tiny" (1 MB)' in command("data", "stats", "tiny")[2]
    assert command("data", "fetch", "tiny")[0] == 0
    [document] = corefkit.read("tiny:dev")
    assert (document.tokens, document.language, document.corpus) == (("dev",), "en", "tiny")


@pytest.mark.parametrize(("body", "cause"), [(None, "answered 404"), (b"cut", "SHA-256 differs")])
def test_a_failed_fetch_leaves_no_corpus_and_resumes(command, server, body, cause):
    good, server.files["/dev"] = server.files["/dev"], body
    status, _, messages = command("data", "fetch", "tiny")
    assert (status, messages.count("error:")) == (2, 1)
    assert cause in messages
    assert not corpora.location(CATALOGUE["tiny"]).exists()

    server.files["/dev"] = good
    assert command("data", "fetch", "tiny")[0] == 0
    assert server.requests == ["/train", "/dev", "/dev", "/test"]


def test_fetch_again_mends_only_what_is_damaged(command, server):
    command("data", "fetch", "tiny")
    (corpora.location(CATALOGUE["tiny"]) / "docs/test.conll").write_text("spoilt")
    command("data", "fetch", "tiny")
    assert server.requests[3:] == ["/test"]
    assert len(corefkit.read("tiny")) == 3


def test_a_copy_of_a_known_corpus_may_be_laid_out_otherwise(command, here, server):
    for path, body in server.files.items():
        assert command("data", "add", "tiny", here)[0] == 2
        (here / f"{path[1:]}.conll").write_bytes(body)
    assert command("data", "add", "tiny", here)[0] == 0
    assert corefkit.read("tiny:test")[0].name == "test"
    assert not server.requests


def test_an_added_corpus_has_the_splits_that_its_paths_name(command, sample):
    for split, path in zip(SPLITS, ["train/a.jsonl", "en-dev.jsonl", "test/a.jsonl"], strict=True):
        corefkit.write(sample[split], f"mine/{path}")
    assert command("data", "add", "own", "mine")[0] == 0
    assert "already exists" in command("data", "add", "own", "mine")[2]
    assert "own" in command("data", "list")[1]
    splits = corpora.read_splits("own", ReadOptions(), 0, test=True)
    assert [[d.name for d in part] for part in splits] == [
        [d.name for d in sample[s]] for s in SPLITS
    ]


def test_any_other_corpus_is_split_by_document_with_the_seed(here, sample):
    corefkit.write(sample["train"], "all.jsonl")
    first, again, other = (
        corpora.read_splits("all.jsonl", ReadOptions(), seed, test=True) for seed in (0, 0, 1)
    )
    assert first == again != other
    assert [len(part) for part in first] == [17, 3, 4]
    assert Counter(d.name for part in first for d in part) == Counter(
        d.name for d in sample["train"]
    )


def test_an_existing_path_wins_over_a_name(here):
    corefkit.write(marked("[1 mine ]"), "sample/a.jsonl")
    with pytest.warns(CorefkitWarning, match='not the corpus named "sample"'):
        assert corefkit.read("sample") == [marked("[1 mine ]")]


def test_a_corpus_named_after_its_folder_keeps_its_splits(command, sample):
    for split, name in zip(SPLITS, ["annotated", "valid", "test"], strict=True):
        corefkit.write(sample[split], f"mine/{name}.jsonl")
    assert "24 training, 8 dev and 8 test" in command("data", "add", "mine", "mine")[2]
    splits = corpora.read_splits("mine", ReadOptions(), 0, test=False)
    assert [len(part) for part in splits] == [24, 8, 0]


@pytest.mark.parametrize(
    ("reference", "message"),
    [("litbnak", 'Did you mean "litbank"'), ("sample:valid", "Choose from: train, dev, test")],
)
def test_a_wrong_name_is_explained(reference, message):
    with pytest.raises(CorefkitError, match=message):
        corefkit.read(reference)


def test_the_sample_has_what_it_promises(sample):
    documents = [document for split in sample.values() for document in split]
    counts = corpora.statistics(documents)
    assert counts["documents"] == len({document.tokens for document in documents}) == 40
    assert min(counts["singletons"], counts["non_referring"]) > 40
    assert sum(len(set(document.speakers)) > 1 for document in documents) == 10
    for document in documents:
        assert [document.text[a:b] for a, b in document.offsets] == list(document.tokens)


@pytest.mark.parametrize(
    ("name", "sizes"),
    [("ancor", [265, 53, 131]), ("gum", [177, 30, 30]), ("litbank", [80, 10, 10])],
)
def test_the_splits_have_their_published_sizes(name, sizes):
    found = Counter(file.splits[0] for file in CATALOGUE[name].files if file.splits)
    assert [found[split] for split in SPLITS] == sizes


@needs_shared
@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("ancor", (450, 393_216, 98_553, 2_060)),
        ("gum", (237, 233_926, 65_473, 0)),
        ("litbank", (100, 210_532, 29_103, 0)),
    ],
)
def test_a_real_corpus_has_its_published_counts(command, tmp_path, name, expected):
    with tarfile.open(SHARED / f"corpora/{name}.tar.xz") as archive:
        archive.extractall(tmp_path / "data", filter="data")
    manifest = json.loads((tmp_path / "data" / name / "MANIFEST.json").read_text())
    assert [(f.path, f.url, f.sha256) for f in CATALOGUE[name].files] == [
        tuple(e.values()) for e in manifest
    ]
    counts = json.loads(command("data", "stats", name, "--json")[1])
    markables = counts["mentions"] + counts["non_referring"]
    assert (counts["documents"], counts["tokens"], markables, counts["non_referring"]) == expected
