"""Linear layers in 8-bit integers within a network in torch, on ONNX Runtime's kernel.

They serve training, and a model that is not compiled. Each token has a scale of its own, so a
window's output never depends on what is in its batch.
torch's `quantize_dynamic` shares one scale, and torchao's kernel is very slow without AVX-512.
"""

import threading
import weakref
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from typing import Any

import numpy as np
import torch
from onnx import numpy_helper, parser
from torch import Tensor, nn

from corefkit.backends.ranker.compiled.graph import Graph
from corefkit.backends.ranker.network.devices import processor_has

_ZERO = 128  # activations are unsigned
# Added to a float32, this rounds it, and leaves the result, above _ZERO, in its lowest byte.
_ROUNDER = 2.0**23 + _ZERO
_PRODUCT = """
<ir_version: 9, opset_import: ["com.microsoft": 1]>
product (uint8[tokens, inputs] rows) => (float[tokens, outputs] products) {
    products = com.microsoft.MatMulIntegerToFloat(rows, weights, one, scales, zero)
}"""


class Quantiser(threading.local):
    """For one input, which several layers may share, as attention's three do.

    `centre` is a typical input. Taking it away tames the few dimensions that are always huge.
    """

    def __init__(self, centre: Tensor) -> None:
        self.centre = centre
        self._input: weakref.ref[Tensor] | None = None

    def __call__(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """The integers (tokens, width), and what one is worth (tokens, 1)."""
        if self._input is None or self._input() is not inputs:
            rows = inputs.flatten(end_dim=-2) - self.centre
            largest = torch.maximum(rows.amax(1, keepdim=True), -rows.amin(1, keepdim=True))
            self._steps = largest.clamp_(min=1e-12) / 127
            rows.mul_(self._steps.reciprocal()).add_(_ROUNDER)
            self._integers = rows.view(torch.int32).to(torch.uint8)
            self._input = weakref.ref(inputs)
        return self._integers, self._steps


class Int8Linear(nn.Module):
    def __init__(self, weight: Tensor, bias: Tensor | None, quantiser: Quantiser) -> None:
        super().__init__()
        self.quantiser = quantiser
        self.offset = nn.functional.linear(quantiser.centre, weight, bias)
        # Without VNNI, pairs of products are added in 16 bits, which 8-bit weights would overflow.
        largest = 127 if processor_has("avx512_vnni", "avx_vnni") else 63
        scales = weight.abs().amax(1).clamp(min=1e-12) / largest
        constants = {
            "weights": (weight.T / scales).round().to(torch.int8).numpy(), "scales": scales.numpy(),
            "one": np.array(1, np.float32), "zero": np.array(_ZERO, np.uint8),
        }  # fmt: skip
        model = parser.parse_model(_PRODUCT)
        model.graph.initializer.extend(numpy_helper.from_array(v, k) for k, v in constants.items())
        self._product = Graph(model.SerializeToString(), torch.get_num_threads(), pooling=False)

    def forward(self, inputs: Tensor) -> Tensor:
        integers, steps = self.quantiser(inputs)
        products = torch.from_numpy(self._product(integers.numpy()))
        outputs = torch.addcmul(self.offset, products, steps, out=products)
        return outputs.view(*inputs.shape[:-1], -1)


Replacement = Callable[[nn.Linear, Quantiser], nn.Module]


def for_prediction(linear: nn.Linear, quantiser: Quantiser) -> nn.Module:
    return Int8Linear(linear.weight, linear.bias, quantiser)


@torch.no_grad()
def quantise(
    network: nn.Module, run: Callable[[], object], make: Replacement
) -> Callable[[], None]:
    """Returns the undoing."""
    inputs = typical_inputs(network, run)
    quantisers = {id(each): Quantiser(each.mean((0, 1))) for each in inputs.values()}
    return swap(network, {old: make(old, quantisers[id(each)]) for old, each in inputs.items()})


def typical_inputs(network: nn.Module, run: Callable[[], object]) -> dict[Any, Tensor]:
    """The frozen linear layers that `run` sends tokens through, each with what it gets."""
    inputs: dict[Any, Tensor] = {}

    def watch(layer: nn.Module, arguments: tuple[Any, ...]) -> None:
        if arguments[0].dim() == 3:  # the pooler sees one token, and is not used
            inputs[layer] = arguments[0]

    with ExitStack() as hooks:
        for layer in network.modules():
            if type(layer) is nn.Linear and not layer.weight.requires_grad:
                hooks.enter_context(layer.register_forward_pre_hook(watch))
        run()
    return inputs


def swap(network: nn.Module, replacements: Mapping[Any, nn.Module]) -> Callable[[], None]:
    """Returns the undoing."""
    for parent in list(network.modules()):
        for name, child in list(parent.named_children()):
            if child in replacements:
                setattr(parent, name, replacements[child])

    def undo() -> None:
        swap(network, {new: old for old, new in replacements.items()})

    return undo
