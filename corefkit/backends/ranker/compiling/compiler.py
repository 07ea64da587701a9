"""Export an encoder and each of a head's stages, and check them against torch."""

import logging
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor, nn

from corefkit.backends.ranker.compiled import manifest
from corefkit.backends.ranker.compiled.graph import Graph
from corefkit.backends.ranker.compiling.operators import OnnxLstm, shrink
from corefkit.backends.ranker.network import Encoder, Head
from corefkit.backends.ranker.network.encoder import TYPICAL_TEXT
from corefkit.backends.ranker.network.layers import take
from corefkit.errors import warn

_LEAST_COSINE = 0.99


class _Exported(nn.Module):
    def __init__(self, function: Callable[..., Any], *parts: nn.Module) -> None:
        super().__init__()
        self.function, self.parts = function, nn.ModuleList(parts)

    def forward(self, *arrays: Tensor) -> Any:
        return self.function(*arrays)


@torch.no_grad()
def compile_into(folder: Path, source: str, encoder: Encoder, head: Head) -> None:
    """`encoder` is in float32 on the CPU. Raises whatever the exporter does."""
    tokeniser = Tokenizer.from_str(encoder.tokeniser.backend_tokenizer.to_str())
    tokeniser.no_padding()
    tokeniser.no_truncation()
    tokeniser.save(str(folder / manifest.TOKENISER), pretty=False)
    effects = head.effects()._asdict()
    np.savez(folder / manifest.EFFECTS, **{name: each.numpy() for name, each in effects.items()})
    _compile_head(folder, head, len(encoder.spec.layers), encoder.width)
    spec, path, asked = encoder.spec, folder / f"{manifest.ENCODER}.onnx", head.options.precision
    if asked != "float32" and compile_encoder(path, encoder, in_int8=True):
        spec = replace(spec, precision="int8")
    elif not compile_encoder(path, encoder, in_int8=False):
        raise ValueError("the compiled encoder strays")
    elif asked == "int8":
        warn("this encoder does not work in int8 on this cpu, so it runs in float32.")
    manifest.write_manifest(folder, source, spec, encoder.subwords.specials)


def compile_encoder(path: Path, encoder: Encoder, *, in_int8: bool) -> bool:
    """Returns whether it then gives what torch does, on windows of other lengths and words."""
    network, layers = encoder.network, encoder.spec.layers
    network.set_attn_implementation("eager")  # type: ignore[operator]

    def states(ids: Tensor) -> Tensor:
        hidden = network(ids[None], output_hidden_states=True).hidden_states
        return torch.stack([hidden[layer][0] for layer in layers], dim=1)

    texts = TYPICAL_TEXT, ["Yes"], TYPICAL_TEXT[::-1] * 20
    typical, *trials = (torch.tensor(each.windows[0]) for each in encoder.layouts(texts))
    expected = list(map(states, trials))
    undo = shrink(network, partial(states, typical)) if in_int8 else tuple
    try:
        _export(path, _Exported(states, network), [typical], [[0]], apart=True)
    finally:
        undo()
    graph = Graph(path)
    found = (torch.from_numpy(graph(each.numpy())) for each in trials)
    cosines = map(partial(torch.cosine_similarity, dim=-1), found, expected)
    return all(each.mean() >= _LEAST_COSINE for each in cosines)


def _compile_head(folder: Path, head: Head, layers: int, width: int) -> None:
    tokens, lstm = head.tokens, OnnxLstm(head.tokens.lstm)

    def reading(sums: Tensor, marks: Tensor, scheme: Tensor) -> tuple[Tensor, ...]:
        own = tokens.project(tokens.mixed(nn.functional.layer_norm(sums, [width])))
        own = own + take(tokens.scheme.weight, scheme)
        context = lstm(own + take(tokens.boundary.weight, marks))[:, : own.shape[1]]
        return tuple(head.grids(own + context, head.options.max_span))

    examples = [torch.zeros(5, layers, width), _zeros(5), _zeros(1)]
    path = folder / f"{manifest.READING}.onnx"
    _export(path, _Exported(reading, head, lstm), examples, [[0], [0], []])
    for name, arrays, free in _stages(head):
        _export(folder / f"{name}.onnx", _Exported(partial(head.stage, name), head), arrays, free)


def _stages(head: Head) -> Iterator[tuple[str, list[Tensor], list[list[int]]]]:
    """Each with an example of its input, and the axes that may have any length."""
    options, labels = head.options, head.labels
    tokens, vectors = torch.zeros(5, options.width), torch.zeros(3, options.width)
    yield "span_vectors", [tokens, _zeros(3), _zeros(3) + 1], [[0]] * 3
    yield "choices", [vectors], [[0]]
    yield "link_parts", [vectors, torch.zeros(3), _zeros(1)], [[0], [0], []]
    shortlists = [torch.zeros(3, 4, size) for size in (options.state_width, options.hidden)]
    yield "refinement", [vectors, *shortlists], [[0], [0, 1], [0, 1]]
    if labels.zeros:
        yield "zero_vectors", [tokens, _zeros(3), _zeros(3)], [[0]] * 3
    if labels.heads:
        yield "head_word_scores", [tokens, vectors, _zeros(3), _zeros(3) + 1], [[0]] * 4
    if labels.split_antecedents:
        parts = [_zeros(2, 4), _zeros(2, 4), _zeros(2, 4), _zeros(2, 4) == 0]
        yield "part_scores", [vectors, _zeros(2), *parts], [[0], [0], *[[0, 1]] * 4]


def _zeros(*shape: int) -> Tensor:
    return torch.zeros(shape, dtype=torch.int64)


def _export(
    path: Path,
    module: nn.Module,
    examples: Sequence[Tensor],
    free: Sequence[Sequence[int]],
    *,
    apart: bool = False,
) -> None:
    """Weights kept `apart` are mapped into memory, and not read."""
    shapes = tuple(dict.fromkeys(axes, torch.export.Dim.DYNAMIC) for axes in free)
    with _quiet():
        torch.onnx.export(
            module.eval(), tuple(examples), path, dynamic_shapes=(shapes,), external_data=apart,
            dynamo=True, verbose=False,
        )  # fmt: skip


@contextmanager
def _quiet() -> Iterator[None]:
    """The exporter logs through many libraries."""
    before = logging.root.manager.disable
    logging.disable(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(before)
