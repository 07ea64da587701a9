"""`predict` in several ways, with kills, each against one unbroken job. Prints CSV. Needs Dask.

    python -m benchmarks.ranker_workers MODEL

The input is LitBank's dev and test. Times are of whole commands, and so include loading the model.
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import psutil
from distributed import LocalCluster

import corefkit
from benchmarks.measuring import print_csv

Kill = Callable[[subprocess.Popen], None]


def predict(model: str, out: Path, flags: list[str], kill: Kill | None) -> None:
    inputs = ["litbank:dev", "litbank:test", "--model", model, "--device", "cpu", "--explain"]
    command = [sys.executable, "-m", "corefkit", "predict", *inputs, "--out", str(out), *flags]
    log = Path(f"{out}.partial-wal")
    with subprocess.Popen(command) as process:
        if kill:
            while process.poll() is None and not (log.exists() and log.stat().st_size > 100_000):
                time.sleep(0.01)
            assert process.poll() is None, "it ended before anything could be killed"
            kill(process)
    if process.returncode < 0:
        subprocess.run(command, check=True)


def kill_largest_child(process: subprocess.Popen) -> None:
    max(psutil.Process(process.pid).children(), key=lambda child: child.memory_info().rss).kill()


def main(model: str) -> None:
    settings = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with tempfile.TemporaryDirectory() as folder, LocalCluster(**settings) as cluster:
        jobs, dask = ["--jobs", "2"], ["--scheduler", cluster.scheduler_address]
        ways: dict[str, tuple[list[str], Kill | None]] = {
            "1 job": ([], None),
            "1 job, killed and resumed": ([], subprocess.Popen.kill),
            "2 jobs": (jobs, None),
            "2 jobs, one killed": (jobs, kill_largest_child),
            "Dask": (dask, None),
            "Dask, one worker killed": (
                dask,
                lambda _: psutil.Process(cluster.workers[0].pid).kill(),
            ),
        }
        rows, expected = [], None
        for number, (way, (flags, kill)) in enumerate(ways.items()):
            started, out = time.perf_counter(), Path(folder, f"{number}.jsonl")
            predict(model, out, flags, kill)
            elapsed, documents = time.perf_counter() - started, corefkit.read(out)
            expected = expected or documents
            mentions = ([m for d in each for m in d.mentions] for each in (expected, documents))
            gaps = [abs(a.probability - b.probability) for a, b in zip(*mentions, strict=False)]
            rows.append(
                {
                    "way": way,
                    "seconds": round(elapsed, 1),
                    "same_entities": documents == expected,
                    "largest_probability_gap": round(max(gaps), 4),
                }
            )
    print_csv(rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
