"""`corefkit serve`."""

import gzip
import json
import re
import signal
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from fastapi.testclient import TestClient

import corefkit
from corefkit.models import ModelChoice
from corefkit.serving.application import application
from corefkit.serving.batcher import Batcher
from corefkit.serving.service import Service
from tests.linking import RESOLVED, STORY, Linker, stand_in
from tests.test_bulk import eventually

FRENCH = "Marie a perdu ses clés. Elle les a retrouvées."
GERMAN = "Anna suchte den Hund. Sie fand ihn im Garten."


@pytest.fixture
def linker(monkeypatch):
    return stand_in(monkeypatch)


@pytest.fixture
def client(linker):
    with TestClient(application(Service(ModelChoice(["en"]), 20_000), queue=3)) as client:
        yield client


def test_records_are_answered_as_predict_answers_them(client, command, here):
    records = [
        {"text": STORY, "doc_key": "a", "stars": 5},
        {"turns": [{"speaker": "Bo", "text": "Ann left."}, {"speaker": "Cy", "text": "She did."}]},
        {"sentences": [["Ann", "left"], ["She", "ran"]]},
        {"text": "Half a pair, \ud83d."},
    ]
    (here / "record.jsonl").write_text("".join(json.dumps(each) + "\n" for each in records))
    expected = list(map(json.loads, command("predict", "record.jsonl")[1].splitlines()))
    assert client.post("/predict", content=json.dumps(records)).json() == expected
    assert client.post("/predict", json=records[0]).json() == expected[0]
    assert expected[0]["clusters"] == [[[0, 0], [7, 7]]]
    assert client.post("/predict", json=[]).json() == []


def test_resolved_text_and_chunks(client):
    assert client.post("/resolved", json={"text": STORY}).json() == {
        "doc_key": "record-1",
        "resolved": "\n\n".join(RESOLVED),
        "edits": [[29, 32, "Ann", None]],
    }
    chunks = client.post("/chunks?size=30", json={"text": STORY, "id": 7}).json()
    assert [(each["resolved"], each["id"]) for each in chunks] == [(text, 7) for text in RESOLVED]
    refused = client.post("/chunks?min_probability=0.9", json={"text": STORY})
    assert (refused.status_code, "not calibrated" in refused.text) == (422, True)


@pytest.mark.parametrize("address", ["/predict", "/chunks"])
def test_an_answer_is_json_that_any_client_can_read(client, address):
    [record] = client.post(address, content='[{"text": "Ann left.", "x": [NaN, 1e999]}]').json()
    assert record["x"] == [None, None]


def test_files_are_read_from_the_request_and_never_from_the_disk(client, here):
    files = [("file", ("a.md", f"# Ann\n\n{STORY}")), ("file", ("b.txt", STORY))]
    assert [each["doc_key"] for each in client.post("/resolved", files=files).json()] == ["a", "b"]
    (here / "own.txt").write_text("Private words.")
    for request in (
        {"files": {"file": (str(here / "own.ann"), "T1\tPerson 0 7\tPrivate\n")}},
        {"files": {"file": (str(here / "own.txt"), "Other words.")}},
        {"json": str(here / "own.txt")},
        {"json": {"text": str(here / "own.txt")}},
    ):
        assert "Private words" not in client.post("/predict", **request).text


@pytest.mark.parametrize(
    ("address", "request_", "status", "message"),
    [
        ("/predict", {"content": b"{"}, 422, "is not JSON"),
        ("/predict", {"content": b"\xff\x00"}, 422, "is not JSON"),
        ("/predict", {"content": b"[" * 19_000}, 422, "is not JSON"),
        ("/predict", {"json": [{"text": "a"}, {"words": "b"}]}, 422, "record-2"),
        ("/predict", {"json": {"text": FRENCH}}, 422, "in French"),
        ("/predict", {"json": {"text": FRENCH}}, 422, "insist with ?language=fr."),
        ("/predict", {"files": {"file": ("a.csv", "b,c\n1,2\n")}}, 422, "name the text of"),
        ("/predict", {"files": {"file": ("a.xyz", "Hello.")}}, 422, "their usual endings"),
        ("/predict?language=../x", {"json": {"text": "a"}}, 422, "not a language code"),
        ("/predict?model=fr", {"json": {"text": "a"}}, 422, "Extra inputs"),
        ("/chunks?size=0", {"json": {"text": "a"}}, 422, "size: Input should be greater than"),
        ("/resolved?language=de", {"json": {"text": GERMAN}}, 422, "can be rewritten"),
        ("/predict", {"files": {"file": ("a", "b")}, "data": {"size": "3"}}, 422, "no file"),
        ("/predict", {"files": {"file": ("a.txt.gz", gzip.compress(b"a" * 10**6))}}, 422, "a.txt"),
        ("/predict", {"json": {"text": "a" * 20_000}}, 413, "20,000 bytes"),
        ("/predict", {"content": iter([b" " * 15_000] * 2)}, 413, "20,000 bytes"),
        ("/predict", {"files": {"file": ("a.txt", "a" * 20_000)}}, 413, "20,000 bytes"),
        ("/predict", {"json": {"text": "Do explode."}}, 500, "record-1"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_request_gets_its_cause_and_the_next_is_answered(
    client, address, request_, status, message
):
    response = client.post(address, **request_)
    assert (response.status_code, message in response.text) == (status, True)
    assert status == 413 or " --" not in response.text  # only the limit is the operator's to change
    assert client.post("/predict", json={"text": STORY}).status_code == 200


def test_a_fault_of_ours_is_logged_without_the_text(client, monkeypatch, caplog):
    monkeypatch.setattr(corefkit.rewriting, "edits", lambda document, _: int(document.text))
    assert client.post("/resolved", json={"text": "Private words."}).status_code == 500
    assert [each.getMessage() for each in caplog.records] == ["A request failed: ValueError"]


def test_each_document_goes_to_one_of_the_models_that_it_was_started_with(linker):
    client = TestClient(application(Service(ModelChoice(["en", "fr"]), 20_000), queue=1))
    assert client.get("/health").json()["models"] == {"en": ["en"], "fr": ["fr"]}
    answers = client.post("/predict", json=[{"text": FRENCH}, {"text": STORY}]).json()
    assert [each["corefkit"]["scheme"] for each in answers] == ["democrat", "gum"]
    assert client.post("/predict", json={"text": GERMAN}).status_code == 422
    assert client.post("/predict?language=de", json={"text": GERMAN}).status_code == 200


@pytest.fixture
def held(monkeypatch):
    """A document that begins with `Wait` stops its batch: the first event, until the second."""
    began, released, predict = threading.Event(), threading.Event(), Linker.predict

    def waiting(self, documents, explain=False):
        if (documents := list(documents))[0].tokens[0] == "Wait":
            began.set()
            assert released.wait(60)
        return predict(self, documents)

    monkeypatch.setattr(Linker, "predict", waiting)
    yield began, released
    released.set()


def test_waiting_requests_share_a_batch_fail_alone_and_fill_the_queue(linker, held):
    (began, released), service = held, Service(ModelChoice(["en"]), 20_000)
    with TestClient(application(service, queue=3)) as client, ThreadPoolExecutor(3) as pool:

        def sent(text):
            return pool.submit(client.post, "/predict", json={"text": text})

        first = sent("Wait here.")
        assert began.wait(60)
        others = [sent(STORY), sent("Do explode.")]
        assert eventually(lambda: len(service._short._waiting) == 2)
        refused = client.post("/predict", json={"text": STORY})
        assert (refused.status_code, refused.headers["Retry-After"]) == (503, "1")
        assert client.get("/health").status_code == 200
        released.set()
        assert [each.result().status_code for each in (first, *others)] == [200, 200, 500]
        assert client.post("/predict", json={"text": STORY}).status_code == 200
    assert list(map(len, linker.batches[:2])) == [1, 2]


def test_a_long_document_holds_up_no_short_one(client, held):
    began, released = held
    with ThreadPoolExecutor(1) as pool:
        long = pool.submit(client.post, "/predict", json={"text": "Wait" + " and go" * 1500})
        assert began.wait(60)
        assert client.post("/predict", json={"text": STORY}).status_code == 200
        assert not long.done()
        released.set()
        assert long.result().status_code == 200


def test_each_caller_gets_its_own_results_or_the_error():
    batcher, lists = Batcher(lambda items: [6 // n for n in items]), [[1, 2], [], [3], [6, 1]] * 50
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(batcher, lists)) == [[6, 3], [], [2], [1, 6]] * 50
    with pytest.raises(ZeroDivisionError):
        batcher([0])


def test_the_routes_are_described_and_no_page_loads_from_elsewhere(client):
    paths = client.get("/openapi.json").json()["paths"]
    assert paths.keys() == {"/predict", "/resolved", "/chunks", "/health"}
    assert "size" in [each["name"] for each in paths["/chunks"]["post"]["parameters"]]
    assert [client.get(each).status_code for each in ("/docs", "/redoc")] == [404, 404]
    assert client.get("/").headers["Content-Security-Policy"].startswith("default-src 'none'")


def test_the_command_listens_on_this_machine_alone_and_logs_no_text(here, sample):
    corefkit.train("string-match", sample["dev"], options={"max_span": 2}).save("model")
    line = [sys.executable, "-m", "corefkit", "serve", "--model", "model", "--port", "0"]
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as server:
        try:
            address = re.search(r"http://127\.0\.0\.1:\d+", server.stdout.readline().decode())[0]
            with httpx.Client(base_url=address, trust_env=False, timeout=60) as client:
                assert client.post("/predict", json={"text": STORY}).json()["text"] == STORY
                assert client.post("/predict", json={"text": FRENCH}).status_code == 422
        finally:
            server.send_signal(signal.SIGINT)
        # In a shell's background job, the signal ends the server and is then ignored.
        assert server.stdout.read().split() in ([b"error:", b"interrupted."], [])


def test_a_port_that_is_taken_is_an_error(command):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        status, _, said = command("serve", "--port", taken.getsockname()[1])
    assert (status, "Choose another --port" in said) == (2, True)
