"""A compiled encoder and head.

Each graph runs on one thread, and each window alone. So neither the number of threads nor a
document's batch can change its result.
"""

import os
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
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
from corefkit.backends.ranker.compiled.threads import in_threads
from corefkit.backends.ranker.decoding.scored import Effects, Read
from corefkit.backends.ranker.inputs import Labels, Layout, Passage, Subwords, Text
from corefkit.backends.ranker.options import RankerOptions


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

    def encode(self, texts: Sequence[Text], pool: Executor | None = None) -> Iterator[Floats]:
        """For each text, the sum of each token's subwords (tokens, layers, encoder width)."""
        layouts = self._subwords.layouts(texts, self.spec.window, self.spec.overlap)
        windows = (np.array(window) for layout in layouts for window in layout.windows)
        states = in_threads(self._graph, windows, pool)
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
