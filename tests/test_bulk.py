"""`predict` on many documents, and work on several workers."""

import contextlib
import gc
import json
import os
import signal
import sqlite3
import subprocess
import sys
import time
import tracemalloc
from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd
import psutil
import pytest

import corefkit
from corefkit import CorefkitWarning, FormatError, formats
from corefkit._util.parallel import local
from corefkit._util.parallel.pool import Lost, Workers
from corefkit._util.parallel.worker import pickled, threads
from corefkit.backends import batching
from corefkit.backends.baselines import StringMatch
from corefkit.bulk import prediction
from corefkit.bulk.journal import journal_for
from corefkit.errors import warn
from corefkit.formats import ReadOptions
from corefkit.formats.io import long_files
from tests.linking import stand_in


@pytest.fixture(scope="module")
def models(tmp_path_factory, quick):
    folder = tmp_path_factory.mktemp("models")
    for backend in "string-match", "cluster-rank":
        model = corefkit.train(backend, "sample", options=quick[backend], device="cpu")
        model.save(folder / backend)
    return folder


@pytest.fixture
def matcher(models):
    return ["predict", "--model", models / "string-match"]


@pytest.fixture(scope="module")
def scheduler():
    import dask
    from distributed import LocalCluster

    settings = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    # On a busy machine, a killed worker may take longer to return than the cluster would wait.
    patient = dask.config.set({"distributed.deploy.lost-worker-timeout": "10 minutes"})
    with patient, LocalCluster(n_workers=2, threads_per_worker=1, **settings) as cluster:
        yield cluster.scheduler_address


@pytest.fixture(params=["jobs", "scheduler"])
def workers(request):
    return (
        Workers(2) if request.param == "jobs" else Workers(1, request.getfixturevalue("scheduler"))
    )


def flags(workers):
    return ["--scheduler", workers.scheduler] if workers.scheduler else ["--jobs", workers.jobs]


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(prediction, "batches", partial(batching.batches, on_cpu=200))


def copies(sample, count):
    return [replace(d, name=f"{d.name}-{n}") for n in range(count) for d in sample["test"]]


def test_workers_predict_what_one_process_does(command, models, workers, small_batches):
    arguments = "predict", "sample:test", "--model", models / "cluster-rank", "--explain"
    assert command(*arguments, "--device", "cpu", "--out", "alone.jsonl") == (0, "", "")
    assert command(*arguments, "--device", "cpu", "--out", "shared.jsonl", *flags(workers))[0] == 0
    alone, shared = corefkit.read("alone.jsonl"), corefkit.read("shared.jsonl")
    assert alone == shared
    first, second = ([m.probability for d in each for m in d.mentions] for each in (alone, shared))
    assert first == pytest.approx(second, abs=0.01)
    assert len(first) > 100


def test_workers_bench_what_one_process_does(command, here, workers):
    arguments = (
        "bench",
        "--backend",
        "singletons",
        "--backend",
        "string-match",
        "--set",
        "max_span=4",
    )
    assert command(*arguments, "--out", "alone")[0] == 0
    assert command(*arguments, "--out", "shared", *flags(workers))[0] == 0
    alone, shared = (pd.read_csv(f"{out}/results.csv") for out in ("alone", "shared"))
    assert alone.conll.tolist() == shared.conll.tolist()
    assert corefkit.load(here / "shared/runs" / shared.run[1] / "model").backend == "string-match"
    assert "Training" not in command(*arguments, "--out", "shared", *flags(workers))[2]


def set_up(folder):
    with (folder / f"set-up-{os.getpid()}").open("a") as file:
        file.write("once")
    return folder


def square(folder, number):
    """3 kills its worker once, and 7 every time."""
    if number == 7 or (number == 3 and not (folder / "killed").exists()):
        (folder / "killed").touch()
        os.kill(os.getpid(), signal.SIGKILL)
    if number == 9:
        warn("nine")
    return number**2, threads()


def test_a_killed_worker_s_task_is_run_again_and_one_that_always_kills_is_lost(workers, tmp_path):
    if workers.scheduler:  # each death costs a new process, and Dask tries four times over
        from distributed import Client

        with Client(workers.scheduler) as client:
            client.run_on_scheduler(
                lambda dask_scheduler: setattr(dask_scheduler, "allowed_failures", 0)
            )
    with (
        workers.pool(partial(set_up, tmp_path), square) as pool,
        pytest.warns(CorefkitWarning, match="nine"),
    ):
        results = list(pool(range(12)))
    (folder := tmp_path / "unordered").mkdir()
    with workers.pool(partial(set_up, folder), square, ordered=False) as pool:
        assert sorted(n for n, _ in pool(range(20, 30))) == list(range(20, 30))
    share = 1 if workers.scheduler else max(1, threads() // 2)
    assert results == [(n, Lost() if n == 7 else (n**2, share)) for n in range(12)]
    assert {path.read_text() for path in tmp_path.glob("set-up-*")} == {"once"}


def eventually(condition):
    """For what another process does in its own time."""
    return any(condition() or time.sleep(0.05) for _ in range(1200))


_KILLED = """
import os, sys
from corefkit._util.parallel.pool import Workers

workers = Workers(1, sys.argv[1]) if sys.argv[1] else Workers(2)
with workers.pool(int, lambda *_: os.getpid()) as pool:
    print(next(pool([0]))[1], flush=True)
    input()
"""


def killable(scheduler=""):
    line = [sys.executable, "-c", _KILLED, scheduler]
    return subprocess.Popen(line, stdin=subprocess.PIPE, stdout=subprocess.PIPE)


def test_a_killed_command_s_workers_end():
    with killable() as command:
        worker = psutil.Process(int(command.stdout.readline()))
        command.kill()
        with contextlib.suppress(psutil.NoSuchProcess):
            assert eventually(lambda: worker.status() == psutil.STATUS_ZOMBIE)


def test_a_killed_command_leaves_nothing_on_the_cluster_and_takes_nothing_of_another_s(scheduler):
    from distributed import Client

    def held():
        names = client.run_on_scheduler(
            lambda dask_scheduler: [*dask_scheduler.plugins, *dask_scheduler.worker_plugins]
        )
        for each in client.run(lambda dask_worker: list(dask_worker.plugins)).values():
            names += each
        return {name for name in names if name.startswith("corefkit")}

    with Client(scheduler) as client:
        with Workers(1, scheduler).pool(int, max) as pool:
            assert eventually(lambda: len(held()) == 1)
            with killable(scheduler) as command:
                command.stdout.readline()
                assert len(held()) == 2
                command.kill()
            assert eventually(lambda: len(held()) == 1)
            assert list(pool([5])) == [(5, 5)]
        assert eventually(lambda: not held())


def test_a_worker_that_grows_is_not_started_again():
    def grow(kept, size):
        from joblib.externals.loky import process_executor

        process_executor._MEMORY_LEAK_CHECK_DELAY = 0
        kept.append(b"x" * size)
        return len(kept)

    with local.executor(1, pickled((list, grow))) as executor:
        counts = [executor.submit(pickled(size)).result()[0] for size in (0, 320_000_000, 0)]
    assert counts == [1, 2, 3]


def test_only_a_few_tasks_are_out_at_a_time(workers, tmp_path):
    endless = iter(range(10, 10**9))
    with workers.pool(partial(set_up, tmp_path), square) as pool:
        assert next(pool(endless))[0] == 10
    assert next(endless) <= 15


def test_bad_places_to_work_are_errors(command, matcher):
    status, _, said = command(*matcher, "sample", "--jobs", 2, "--scheduler", "x")
    assert (status, "--jobs cannot be 2 with --scheduler" in said) == (2, True)
    status, _, said = command(*matcher, "sample", "--scheduler", "no-such-protocol://x")
    assert (status, "cannot reach a Dask scheduler" in said) == (2, True)


@pytest.fixture
def watched(monkeypatch):
    """Lists the first tokens of what is predicted, and raises what is filed under them."""
    predict, seen, faults = StringMatch.predict, [], {}

    def watching(self, documents, explain=False):
        for document in documents:
            if document.tokens in faults:
                raise faults[document.tokens]
            seen.append(document.tokens)
            yield from predict(self, [document], explain)

    monkeypatch.setattr(StringMatch, "predict", watching)
    return seen, faults


@pytest.mark.parametrize("out", ["-", "out.jsonl"])
def test_a_document_that_fails_is_named_and_the_rest_finish(command, matcher, sample, watched, out):
    broken = sample["test"][2]
    watched[1][broken.tokens] = MemoryError()
    status, output, said = command(*matcher, "sample:test", "--out", out)
    assert (status, f'error: the document "{broken.name}" failed: there is' in said) == (
        1,
        True,
    )
    lines = (output or Path(out).read_text()).splitlines()
    names = [json.loads(line)["doc_key"] for line in lines]
    assert names == [d.name for d in sample["test"] if d is not broken]


@pytest.mark.parametrize("out", ["out.jsonl", "out.conllu"])
def test_an_interrupted_run_repeats_nothing(
    command, matcher, sample, watched, here, monkeypatch, out
):
    monkeypatch.setattr(prediction, "batches", partial(batching.batches, on_cpu=1))
    seen, faults = watched
    faults[sample["test"][5].tokens] = KeyboardInterrupt()
    assert command(*matcher, "sample:test", "--out", out)[0] == 130
    assert [path.name for path in here.iterdir()] == [f"{out}.partial"]
    faults.clear()
    status, _, said = command(*matcher, "sample:test", "--out", out)
    assert (status, "earlier run, which did 5 documents" in said) == (0, True)
    assert seen == [d.tokens for d in sample["test"]]
    assert [path.name for path in here.iterdir()] == [out]
    command(*matcher, "sample:test", "--out", f"unbroken-{out}")
    assert (here / out).read_bytes() == (here / f"unbroken-{out}").read_bytes()


def test_progress_is_not_reused_for_another_setting(
    command, matcher, sample, watched, small_batches
):
    watched[1][sample["test"][5].tokens] = KeyboardInterrupt()
    command(*matcher, "sample:test", "--out", "out.jsonl")
    watched[1].clear()
    assert command(*matcher, "sample:test", "--given", "mentions", "--out", "out.jsonl") == (
        0,
        "",
        "",
    )


def test_after_a_kill_the_result_is_that_of_an_unbroken_run(command, matcher, sample, here):
    corefkit.write(copies(sample, 20), "in.jsonl")
    arguments = [*map(str, matcher), "in.jsonl", "--out"]
    log = here / "out.jsonl.partial-wal"
    with subprocess.Popen([sys.executable, "-m", "corefkit", *arguments, "out.jsonl"]) as first:
        while first.poll() is None and not (log.exists() and log.stat().st_size > 200_000):
            time.sleep(0.005)
        first.kill()
    assert not (here / "out.jsonl").exists()
    assert "Going on from an earlier run" in command(*arguments, "out.jsonl")[2]
    command(*arguments, "unbroken.jsonl")
    assert (here / "out.jsonl").read_bytes() == (here / "unbroken.jsonl").read_bytes()
    assert {path.name for path in here.iterdir()} == {"in.jsonl", "out.jsonl", "unbroken.jsonl"}


def test_a_journal_in_use_or_another_s_file_is_left_alone(command, matcher, here):
    with journal_for(here / "out.jsonl"):
        status, _, said = command(*matcher, "sample:test", "--out", "out.jsonl")
        assert (status, "another corefkit is writing it" in said) == (2, True)
    (here / "a.jsonl.partial").write_text("mine " * 100)
    database = sqlite3.connect(here / "b.jsonl.partial")
    database.execute("CREATE TABLE mine (x)")
    database.close()
    for name in "a.jsonl", "b.jsonl":
        before = (here / f"{name}.partial").read_bytes()
        assert command(*matcher, "sample:test", "--out", name)[0] == 2
        assert (here / f"{name}.partial").read_bytes() == before


@pytest.fixture
def no_collection():
    """A full collection empties Python's free lists, and their refilling would look like growth."""
    gc.collect()
    gc.disable()
    yield
    gc.enable()


def test_memory_does_not_grow_with_the_documents(
    command, matcher, sample, monkeypatch, small_batches, no_collection
):
    monkeypatch.setattr(long_files, "PIECE_BYTES", 10_000)
    monkeypatch.setattr(StringMatch, "load", lambda *_: None)
    empty = corefkit.given.Prediction()
    monkeypatch.setattr(StringMatch, "predict", lambda _, each, __: (empty for _ in each))
    peaks = []
    for run, count in enumerate([9, 2, 8, 8]):  # the first fills those lists
        corefkit.write(copies(sample, count), f"{run}.jsonl")
        tracemalloc.start()
        assert command(*matcher, f"{run}.jsonl", "--out", f"out-{run}.jsonl")[0] == 0
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    # Any one run may meet the resizing of a table of the interpreter's.
    assert min(peaks[2:]) - peaks[1] < Path("2.jsonl").stat().st_size / 2


@pytest.mark.filterwarnings("ignore:.*cannot hold")
@pytest.mark.parametrize("name", ["a.jsonl", "a.conll", "a.conllu", "a.jsonl.gz"])
@pytest.mark.parametrize(
    ("line_end", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-8-sig"), ("\n", "utf-16")]
)
def test_a_file_in_pieces_reads_as_it_does_whole(
    here, sample, monkeypatch, name, line_end, encoding
):
    monkeypatch.setattr(long_files, "PIECE_BYTES", 700)
    corefkit.write(sample["test"], path := here / name)
    if path.suffix != ".gz":
        path.write_text(path.read_text("utf-8"), encoding, newline=line_end)
    assert list(formats.stream(path, ReadOptions())) == corefkit.read(path)


def test_pieces_keep_count_of_lines_and_records(here, monkeypatch):
    monkeypatch.setattr(long_files, "PIECE_BYTES", 30)
    (path := here / "a.jsonl").write_text('{"sentences": [["a"]]}\n' * 9 + '{"sentences": 1}\n')
    names = []
    with pytest.raises(FormatError, match=r"a\.jsonl:10:"):
        names.extend(document.name for document in formats.stream(path, ReadOptions()))
    assert names == [f"a-{number}" for number in range(1, len(names) + 1)]
    assert len(names) > 6


@pytest.mark.parametrize(
    "arguments",
    [
        "--help",
        "train --help",
        "bench --help",
        "predict --help",
        "score sample:test sample:test",
        "convert sample:test out.jsonl",
    ],
)
def test_light_commands_import_nothing_heavy(here, arguments):
    line = [sys.executable, "-X", "importtime", "-m", "corefkit", *arguments.split()]
    log = subprocess.run(line, capture_output=True, text=True, check=True).stderr
    imported = {row.rpartition("|")[2].strip() for row in log.splitlines()}
    heavy = {"torch", "transformers", "spacy", "sklearn", "lightgbm", "pandas", "dask", "joblib"}
    assert "corefkit.cli" in imported
    assert not imported & heavy


def test_only_failed_documents_are_tried_again(command, matcher, sample, watched, here):
    (seen, faults), arguments = watched, [*matcher, "sample:test", "--out", "out.jsonl", "--force"]
    (here / "out.jsonl").write_text("earlier")
    faults.update(dict.fromkeys((d.tokens for d in sample["test"]), MemoryError()))
    assert (command(*arguments)[0], (here / "out.jsonl").read_text()) == (1, "earlier")
    faults.clear()
    faults[sample["test"][0].tokens] = MemoryError()
    assert command(*arguments)[0] == 1
    faults.clear()
    seen.clear()
    assert (command(*arguments)[0], seen) == (0, [sample["test"][0].tokens])
    assert [d.name for d in corefkit.read("out.jsonl")] == [d.name for d in sample["test"]]
    assert [path.name for path in here.iterdir()] == ["out.jsonl"]


def test_running_out_of_memory_is_an_error(command, matcher, monkeypatch):
    def exhausted(*_):
        raise MemoryError

    monkeypatch.setattr(corefkit.corpora, "stream", exhausted)
    status, _, said = command(*matcher, "sample:test")
    assert (status, said.startswith("error: there is not enough memory.\nSplit")) == (2, True)


def test_resolved_text_overwrites_no_field(command, here, monkeypatch):
    stand_in(monkeypatch)
    own = {"resolved": True, "resolved_": "mine"}
    (here / "a.jsonl").write_text(json.dumps({"text": "Ann left."} | own))
    record = json.loads(command("predict", "a.jsonl", "--resolved")[1])
    assert [record["resolved" + "_" * n] for n in range(3)] == ["Ann left.", "mine", True]


def test_a_field_that_is_nested_deeply_gives_no_traceback(command, matcher, here):
    (here / "a.jsonl").write_text(f'{{"text": "Ann left.", "x": {"[" * 800}{"]" * 800}}}')
    status, _, said = command(*matcher, "a.jsonl")
    assert status == 0 or (status, "nested too deeply" in said) == (2, True)  # by Python's version


def test_a_resumed_run_keeps_the_fields_types(command, matcher, watched, here, monkeypatch):
    monkeypatch.setattr(prediction, "batches", partial(batching.batches, on_cpu=1))
    table = pd.DataFrame(
        {"text": ["Ann left.", "Bo ran."], "day": pd.date_range("2020", periods=2)}
    )
    table.to_parquet("in.parquet")
    watched[1]["Bo", "ran", "."] = KeyboardInterrupt()
    assert command(*matcher, "in.parquet", "--out", "out.parquet")[0] == 130
    watched[1].clear()
    assert "did 1 document" in command(*matcher, "in.parquet", "--out", "out.parquet")[2]
    assert pd.read_parquet("out.parquet")["day"].equals(table["day"])


def test_python_refuses_input_without_the_given_layer_as_the_command_does(models, sample):
    model = corefkit.load(models / "string-match", given="mentions")
    with pytest.raises(corefkit.CorefkitError, match="takes mentions from its input, which has"):
        model.predict(replace(sample["test"][0], entities=(), non_referring=()))


def test_misfits_are_named_before_the_work(command, matcher, watched, here):
    status, _, said = command(*matcher, "sample:test", "--out", "one.ann")
    assert (status, "holds one document" in said, watched[0]) == (2, True, [])
    (here / "plain.txt").write_text("She left.")
    said = command(*matcher, "sample:test", "plain.txt", "--given", "mentions")[2]
    assert "these have none: plain" in said


@pytest.mark.parametrize("to", ["csv", "html", "conllu", "resolved", "jsonl"])
def test_explanations_are_not_dropped_in_silence(command, matcher, to):
    status, _, said = command(*matcher, "sample:dev", "--explain", "--to", to)
    assert (status, said.count("no place for --explain")) == (0, to != "jsonl")


def test_python_resumes_and_reports_as_the_command_does(models, sample, watched, here):
    (seen, faults), model, broken = watched, models / "string-match", sample["test"][2]
    faults[broken.tokens] = MemoryError()
    with pytest.warns(CorefkitWarning, match=f'"{broken.name}" failed'):
        [failure] = corefkit.predict_files("sample:test", "out.jsonl", model=model)
    assert (failure.document, "not enough memory" in failure.reason) == (broken.name, True)
    faults.clear()
    seen.clear()
    assert corefkit.predict_files(["sample:test"], "out.jsonl", model=model, force=True) == []
    assert seen == [broken.tokens]
    assert corefkit.read("out.jsonl") == corefkit.load(model).predict(sample["test"])
