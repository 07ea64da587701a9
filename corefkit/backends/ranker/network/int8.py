"""Linear layers in 8-bit integers, on oneDNN's kernels for x86.

Each token has a scale of its own, so a window's output never depends on what is in its batch.
torch's `quantize_dynamic` shares one scale, and torchao's kernel is very slow without AVX-512.
"""

import threading
import weakref
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from corefkit.backends.ranker.network.devices import processor_has

_ZERO = 128  # activations are unsigned
# Added to a float32, this rounds it, and leaves the result, above _ZERO, in its lowest byte.
_ROUNDER = 2.0**23 + _ZERO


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
        self.scales = weight.abs().amax(1).clamp(min=1e-12) / largest
        self.zeros = torch.zeros_like(self.scales, dtype=torch.int64)
        integers = (weight / self.scales[:, None]).round().to(torch.int8).contiguous()
        self.packed = torch.ops.onednn.qlinear_prepack(integers, None)

    def forward(self, inputs: Tensor) -> Tensor:
        integers, steps = self.quantiser(inputs)
        products: Tensor = torch.ops.onednn.qlinear_pointwise(
            integers, 1.0, _ZERO, self.packed, self.scales, self.zeros, None,
            1.0, 0, torch.float32, "none", [], "",
        )  # fmt: skip
        outputs = torch.addcmul(self.offset, products, steps, out=products)
        return outputs.view(*inputs.shape[:-1], -1)


Replacement = Callable[[nn.Linear, Quantiser], nn.Module]


def for_prediction(linear: nn.Linear, quantiser: Quantiser) -> nn.Module:
    return Int8Linear(linear.weight, linear.bias, quantiser)


@torch.no_grad()
def quantise(
    network: nn.Module, run: Callable[[], object], make: Replacement
) -> Callable[[], None]:
    """Replace the frozen linear layers that `run` sends tokens through. Returns the undoing."""
    inputs: dict[Any, Tensor] = {}

    def watch(layer: nn.Module, arguments: tuple[Any, ...]) -> None:
        if arguments[0].dim() == 3:  # the pooler sees one token, and is not used
            inputs[layer] = arguments[0]

    layers = [layer for layer in network.modules() if type(layer) is nn.Linear]
    layers = [layer for layer in layers if not layer.weight.requires_grad]
    hooks = [layer.register_forward_pre_hook(watch) for layer in layers]
    try:
        run()
    finally:
        for hook in hooks:
            hook.remove()
    quantisers = {id(each): Quantiser(each.mean((0, 1))) for each in inputs.values()}
    replacements: dict[nn.Module, nn.Module] = {
        layer: make(layer, quantisers[id(each)]) for layer, each in inputs.items()
    }
    _swap(network, replacements)
    return lambda: _swap(network, {new: old for old, new in replacements.items()})


def _swap(network: nn.Module, replacements: dict[nn.Module, nn.Module]) -> None:
    for parent in list(network.modules()):
        for name, child in list(parent.named_children()):
            if child in replacements:
                setattr(parent, name, replacements[child])
