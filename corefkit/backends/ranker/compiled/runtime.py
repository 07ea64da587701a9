"""A compiled encoder and head.

Each graph runs on one thread, and each window alone. So neither the number of threads nor a
document's batch can change its result.
"""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from tokenizers import Tokenizer

from corefkit._util.arrays import Floats
from corefkit.backends.ranker.compiled.graph import Graph
from corefkit.backends.ranker.compiled.manifest import (
    EFFECTS,
    ENCODER,
    READING,
    TOKENISER,
    Manifest,
)
from corefkit.backends.ranker.decoding.scored import Effects, Read
from corefkit.backends.ranker.inputs import Labels, Layout, Passage, Subwords, Text
from corefkit.backends.ranker.options import RankerOptions

_AHEAD = 4  # windows in hand for each thread, which bounds the memory


class CompiledEncoder:
    device = "cpu"

    def __init__(self, folder: Path, manifest: Manifest, options: RankerOptions) -> None:
        self.spec = replace(manifest.encoder, overlap=options.overlap)
        self._graph = Graph(folder / f"{ENCODER}.onnx")
        tokeniser = Tokenizer.from_file(os.fspath(folder / TOKENISER))
        self._subwords = Subwords(
            lambda words: [tokeniser.encode(w, add_special_tokens=False).ids for w in words],
            manifest.specials,
        )

    def encode(self, texts: Sequence[Text]) -> Iterator[Floats]:
        """For each text, the sum of each token's subwords (tokens, layers, encoder width)."""
        layouts = self._subwords.layouts(texts, self.spec.window, self.spec.overlap)
        windows = (np.array(window) for layout in layouts for window in layout.windows)
        states = _in_threads(self._graph, windows)
        return (_summed(layout, list(islice(states, len(layout.windows)))) for layout in layouts)


def _summed(layout: Layout, windows: list[Floats]) -> Floats:
    rows = windows[0] if len(windows) == 1 else np.concatenate(windows)
    sums, lengths = (
        rows[layout.kept[layout.starts]],
        np.diff(layout.starts, append=len(layout.kept)),
    )
    for place in range(1, lengths.max()):  # most tokens are one subword, so this beats reduceat
        longer = np.flatnonzero(lengths > place)
        sums[longer] += rows[layout.kept[layout.starts[longer] + place]]
    return sums


def _in_threads(work: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
    """As `map`. The pool's own would run ahead without limit."""
    waiting: deque[Future[Any]] = deque()
    with ThreadPoolExecutor(threads := _threads()) as pool:
        for item in items:
            waiting.append(pool.submit(work, item))
            if len(waiting) > _AHEAD * threads:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()


def _threads() -> int:
    """As many as torch would take."""
    if (asked := os.environ.get("OMP_NUM_THREADS", "")).isdecimal() and int(asked):
        return int(asked)
    cores = psutil.cpu_count(logical=False) or 1
    return min(cores, len(os.sched_getaffinity(0))) if hasattr(os, "sched_getaffinity") else cores


class CompiledHead:
    def __init__(self, folder: Path, labels: Labels, options: RankerOptions) -> None:
        self.folder, self.labels, self.options = folder, labels, options
        self._graphs = {p.stem: Graph(p) for p in folder.glob("*.onnx") if p.stem != ENCODER}
        with np.load(folder / EFFECTS) as stored:
            self._effects = Effects(**stored)

    def read(self, passages: Sequence[Passage], features: Iterable[Floats]) -> Iterator[Read]:
        for passage, sums in zip(passages, features, strict=True):
            marks, scheme = passage.marks(self.options.voice_features), np.array([passage.scheme])
            yield Read(*self.stage(READING, sums[-len(passage) :], marks, scheme))

    def effects(self) -> Effects:
        return self._effects

    def stage(self, name: str, *arrays: Any) -> Any:
        return self._graphs[name](*arrays)
