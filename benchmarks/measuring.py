"""What the benchmarks share."""

import csv
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from corefkit import Document, Mention, Span


class Timing(NamedTuple):
    seconds: float
    peak_megabytes: float
    output: str


def joined(documents: list[Document]) -> Document:
    """One document of them all. Discontinuous mentions are left out."""
    tokens: list[str] = []
    sentences, entities, speakers = [], [], []
    for document in documents:
        shift = len(tokens)
        tokens += document.tokens
        speakers += document.speakers or [None] * len(document.tokens)
        sentences += [Span(start + shift, end + shift) for start, end in document.sentences]
        for entity in document.entities:
            entities.append(
                tuple(
                    Mention.over(m.start + shift, m.end + shift)
                    for m in entity
                    if len(m.spans) == 1
                )
            )
    return Document(
        "joined", tuple(tokens), tuple(sentences), tuple(entities), speakers=tuple(speakers)
    )


def timed(command: list[str]) -> Timing:
    # A child's peak memory starts from its parent's, so a small process stands between them.
    between = "import os, sys; print(os.wait4(os.spawnvp(1, sys.argv[1], sys.argv[1:]), 0)[2][2])"
    started = time.perf_counter()
    output = subprocess.check_output([sys.executable, "-S", "-c", between, *command], text=True)
    seconds = time.perf_counter() - started
    output, _, peak = output.rstrip().rpartition("\n")
    return Timing(seconds, megabytes(int(peak)), output)


def megabytes(peak: int) -> float:
    """Of `ru_maxrss`."""
    return peak / (2**20 if sys.platform == "darwin" else 2**10)


def seconds(work: Callable[..., object], *arguments: object) -> float:
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


def print_csv(rows: Iterable[Mapping[str, object]]) -> None:
    listed = list(rows)
    writer = csv.DictWriter(sys.stdout, list(listed[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(listed)
