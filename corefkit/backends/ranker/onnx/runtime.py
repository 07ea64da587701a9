"""Running the exported graphs.

Each graph runs on one thread, and each window of text alone. So neither the number of threads nor
a document's batch can change its result.
"""

from collections.abc import Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from dataclasses import replace
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import psutil

from corefkit._util.arrays import Floats, Ints
from corefkit._util.parallel.worker import threads
from corefkit.backends.ranker.inputs import Batch, Layout, Subwords
from corefkit.backends.ranker.onnx.manifest import EFFECTS, ENCODER, READING, Manifest
from corefkit.backends.ranker.onnx.tokeniser import read_tokeniser
from corefkit.backends.ranker.options import RankerOptions
from corefkit.backends.ranker.spans.stages import Effects, Read

_ONLY_FATAL = 4  # errors are raised, and need not be printed too
_SLOWER_FUSED = ["SkipLayerNormFusion"]  # its kernel takes four times as long as the two it joins
_SPANS_AT_ONCE = 400  # in a stage that gathers each one's tokens, which bounds its memory


@cache
def _share_memory() -> None:
    """Make one store for all graphs, each of which would else keep the most that it has used."""
    kind = onnxruntime.OrtAllocatorType.ORT_ARENA_ALLOCATOR
    memory = onnxruntime.OrtMemoryInfo("Cpu", kind, 0, onnxruntime.OrtMemType.DEFAULT)
    onnxruntime.create_and_register_allocator(memory, onnxruntime.OrtArenaCfg({}))


class Graph:
    """One graph, as a function of arrays that gives its output, or a list of them."""

    def __init__(self, path: Path) -> None:
        onnxruntime.disable_telemetry_events()  # Windows has a kind that no variable switches off
        settings = onnxruntime.SessionOptions()
        settings.intra_op_num_threads, settings.log_severity_level = 1, _ONLY_FATAL
        settings.enable_mem_pattern = False  # it would keep a plan for each length of text
        _share_memory()
        settings.add_session_config_entry("session.use_env_allocators", "1")
        source: Path | bytes = path
        # ONNX Runtime refuses weights that a link puts in another folder, as the hub's cache does.
        if (weights := path.with_name(f"{path.name}.data")).is_symlink() or path.is_symlink():
            source = path.read_bytes()
            for each in [np.memmap(weights, mode="r")] if weights.exists() else ():
                settings.add_external_initializers_from_files_in_memory(
                    [weights.name], [each], [each.size]
                )
        self._session = onnxruntime.InferenceSession(
            source, settings, ["CPUExecutionProvider"], disabled_optimizers=_SLOWER_FUSED
        )
        self._inputs = [each.name for each in self._session.get_inputs()]

    def __call__(self, *arrays: Any) -> Any:
        outputs = self._session.run(None, dict(zip(self._inputs, arrays, strict=True)))
        return outputs if len(outputs) > 1 else outputs[0]


class CompiledNetwork:
    """The encoder, and the `Stages` of the network, each in the graph of its name."""

    def __init__(self, folder: Path, manifest: Manifest, options: RankerOptions) -> None:
        self.folder, self._options = folder, options
        self.spec = replace(manifest.encoder, overlap=options.overlap)
        names = (name for name in manifest.files if name.endswith(".onnx"))
        self._graphs = {name.removesuffix(".onnx"): Graph(folder / name) for name in names}
        with np.load(folder / EFFECTS) as stored:
            self._effects = Effects(**stored)
        self._subwords = Subwords(read_tokeniser(folder), manifest.specials)

    def __getattr__(self, stage: str) -> Any:
        """Any stage that is not written out below is just its graph."""
        if stage not in vars(self).get("_graphs", ()):
            raise AttributeError(stage)
        return self._graphs[stage]

    def read(self, batches: Iterable[Batch]) -> Iterator[Read]:
        """Read on every core, a batch ahead of the caller, whose decoding holds Python's lock."""
        workers = threads(psutil.cpu_count(logical=False))
        # One thread reads the passages, since each thread keeps the most memory that it has used.
        pool, waiting = ThreadPoolExecutor(workers), []
        reader = ThreadPoolExecutor(1) if workers > 1 else pool
        try:
            for batch in batches:
                waiting.append((batch, self._submit(batch, pool, reader)))
                if len(waiting) > (workers > 1):
                    yield _gathered(*waiting.pop(0))
            yield from (_gathered(*each) for each in waiting)
        finally:
            pool.shutdown(cancel_futures=True)
            reader.shutdown(cancel_futures=True)

    def _submit(self, batch: Batch, pool: Executor, reader: Executor) -> list[Future[list[Floats]]]:
        """Queue each passage's windows, and then its reading."""
        texts, marks = [p.text for p in batch.passages], batch.marks(self._options.voice_features)
        layouts, readings = self._subwords.layouts(texts, self.spec.window, self.spec.overlap), []
        for layout, (start, end) in zip(layouts, pairwise(batch.edges), strict=True):
            windows = [pool.submit(self._graphs[ENCODER], np.array(w)) for w in layout.windows]
            own = marks[start:end], batch.tokens.scheme[start : start + 1]
            readings.append(reader.submit(self._reading, layout, windows, *own))
        return readings

    def _reading(
        self, layout: Layout, windows: list[Future[Floats]], marks: Ints, scheme: Ints
    ) -> Any:
        """Sum each token's subwords, and run the reader and both grids on one passage."""
        rows = np.concatenate([windows.pop(0).result() for _ in layout.windows])  # and frees them
        starts = layout.starts[-len(marks) :]
        sums, lengths = rows[layout.kept[starts]], np.diff(starts, append=len(layout.kept))
        for place in range(1, lengths.max()):  # most tokens are one subword, so this beats reduceat
            longer = np.flatnonzero(lengths > place)
            sums[longer] += rows[layout.kept[starts[longer] + place]]
        del rows
        return self._graphs[READING](sums, marks, scheme)

    def effects(self) -> Effects:
        weight = self._effects.members_weight * self._options.member_feature
        return self._effects._replace(members_weight=weight)

    def span_vectors(self, tokens: Floats, starts: Ints, ends: Ints) -> Any:
        return self._by_spans("span_vectors", tokens, starts, ends)

    def head_word_scores(self, tokens: Floats, vectors: Floats, starts: Ints, ends: Ints) -> Any:
        return self._by_spans("head_word_scores", tokens, starts, ends, vectors)

    def link_parts(self, vectors: Floats, scores: Floats, genres: Ints) -> Any:
        """The graph takes one genre at a time."""
        runs = pairwise([0, *np.flatnonzero(np.diff(genres)) + 1, len(genres)])
        graph = self._graphs["link_parts"]
        parts = (graph(vectors[a:b], scores[a:b], genres[a : a + 1]) for a, b in runs)
        return tuple(map(np.concatenate, zip(*parts, strict=True)))

    def _by_spans(self, name: str, tokens: Floats, starts: Ints, ends: Ints, *more: Floats) -> Any:
        """Run a graph on a few spans at a time, with only the tokens that they cover."""
        outputs = []
        for at in range(0, len(starts), _SPANS_AT_ONCE):
            own = slice(at, at + _SPANS_AT_ONCE)
            first, rows = starts[at], (each[own] for each in more)
            edges = starts[own] - first, ends[own] - first
            outputs.append(self._graphs[name](tokens[first : ends[own].max()], *rows, *edges))
        return np.concatenate(outputs)


def _gathered(batch: Batch, readings: list[Future[list[Floats]]]) -> Read:
    outputs = zip(*(each.result() for each in readings), strict=True)
    return Read(batch, *map(np.concatenate, outputs))
