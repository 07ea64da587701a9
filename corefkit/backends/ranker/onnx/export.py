"""Export an encoder and each of a network's stages, and check the encoder against torch."""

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
from onnxscript.ir.passes.common import ClearMetadataAndDocStringPass
from torch import Tensor, nn

from corefkit._util import note
from corefkit.backends.ranker.inputs import Labels
from corefkit.backends.ranker.model import Ranker
from corefkit.backends.ranker.network import Encoder, Network
from corefkit.backends.ranker.network.encoder import TYPICAL_TEXT
from corefkit.backends.ranker.onnx import manifest, store
from corefkit.backends.ranker.onnx.operators import OnnxLstm, shrink
from corefkit.backends.ranker.onnx.runtime import Graph
from corefkit.backends.ranker.onnx.tokeniser import write_tokeniser
from corefkit.errors import reason

_LEAST_COSINE = 0.985  # `fr` is just under 0.99, and loses nothing on dev


class _Exported(nn.Module):
    def __init__(self, function: Callable[..., Any], *parts: nn.Module) -> None:
        super().__init__()
        self.function, self.parts = function, nn.ModuleList(parts)

    def forward(self, *arrays: Tensor) -> Any:
        return self.function(*arrays)


@torch.no_grad()
def compile_into(folder: Path, ranker: Ranker, encoder: Encoder, network: Network) -> None:
    """Fill a folder with graphs. `encoder` is in float32 on the CPU, and `network` is used up."""
    spec, path, asked = encoder.spec, folder / f"{manifest.ENCODER}.onnx", network.options.precision
    try:
        write_tokeniser(folder, encoder.tokeniser.backend_tokenizer.to_str())
        effects = {name: each.numpy() for name, each in network.effects()._asdict().items()}
        np.savez(folder / manifest.EFFECTS, **effects)
        _compile_network(folder, network, ranker.labels, (len(spec.layers), encoder.width))
        if asked != "float32" and compile_encoder(path, encoder, in_int8=True):
            spec = replace(spec, precision="int8")
        elif not compile_encoder(path, encoder, in_int8=False):
            raise ValueError("the compiled encoder strays")
        elif asked == "int8":
            note("This encoder does not work in int8 on this processor, so it runs in float32.")
        source = store.source_of(ranker, network.options)
        manifest.write_manifest(folder, source, spec, encoder.subwords.specials)
    except Exception as error:  # the exporter and the runtime have many kinds
        raise store.NotCompiledError(f"compiling failed ({reason(error)[:200]})") from error


def compile_encoder(path: Path, encoder: Encoder, *, in_int8: bool, apart: bool = True) -> bool:
    """Export it, and return whether it gives what torch does on other windows."""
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
        _export(path, _Exported(states, network), [typical], [[0]], apart=apart)
    finally:
        undo()
    graph = Graph(path)
    found = (torch.from_numpy(graph(each.numpy())) for each in trials)
    cosines = map(partial(torch.cosine_similarity, dim=-1), found, expected)
    return all(each.mean() >= _LEAST_COSINE for each in cosines)


def _compile_network(
    folder: Path, network: Network, labels: Labels, inputs: tuple[int, int]
) -> None:
    if isinstance(network.reader.lstm, nn.LSTM):
        network.reader.lstm = OnnxLstm(network.reader.lstm)

    def reading(sums: Tensor, marks: Tensor, scheme: Tensor) -> tuple[Tensor, ...]:
        tokens = network.reader(nn.functional.layer_norm(sums, inputs[1:]), marks, scheme)
        return tokens, *network.grids(tokens, network.options.max_span)

    examples, path = [torch.zeros(5, *inputs), _zeros(5), _zeros(1)], folder / manifest.READING
    _export(path.with_suffix(".onnx"), _Exported(reading, network), examples, [[0], [0], []])
    for name, arrays, free in _stages(network, labels):
        _export(folder / f"{name}.onnx", _Exported(getattr(network, name), network), arrays, free)


def _stages(
    network: Network, labels: Labels
) -> Iterator[tuple[str, list[Tensor], list[list[int]]]]:
    """Name each stage, with an example of its input and the axes that may have any length."""
    options = network.options
    tokens, vectors = torch.zeros(5, options.width), torch.zeros(3, options.width)
    yield "span_vectors", [tokens, _zeros(3), _zeros(3) + 1], [[0]] * 3
    yield "choices", [vectors], [[0]]
    yield "link_parts", [vectors, torch.zeros(3), _zeros(1)], [[0], [0], []]
    shortlists = [torch.zeros(3, 4, size) for size in (options.state_width, options.hidden)]
    yield "refinement", [vectors, *shortlists], [[0], [0, 1], [0, 1]]
    if network.effects().members_weight:
        yield "pair_parts", [vectors], [[0]]
    if labels.entity_types:
        yield "type_scores", [vectors], [[0]]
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
        program = torch.onnx.export(
            module.eval(), tuple(examples), dynamic_shapes=(shapes,), dynamo=True, verbose=False
        )
        assert program
        ClearMetadataAndDocStringPass()(program.model)  # each node names the file that made it
        program.save(path, external_data=apart)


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
