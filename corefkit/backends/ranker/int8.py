"""Linear layers in 8-bit integers, on oneDNN's kernels for x86.

Each token has a scale of its own, so a window's output never depends on what is in its batch.
torch's `quantize_dynamic` shares one scale, and torchao's kernel is very slow without AVX-512.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from corefkit.backends.ranker.devices import processor_has

_ZERO = 128  # activations are unsigned


class Int8Linear(nn.Module):
    """`centre` is a typical input. Taking it away tames the few dimensions that are always huge."""

    def __init__(self, linear: nn.Linear, centre: Tensor) -> None:
        super().__init__()
        weight = linear.weight
        self.centre, self.offset = centre, linear(centre)
        # Without VNNI, pairs of products are added in 16 bits, which 8-bit weights would overflow.
        largest = 127 if processor_has("avx512_vnni", "avx_vnni") else 63
        self.scales = weight.abs().amax(1).clamp(min=1e-12) / largest
        self.zeros = torch.zeros_like(self.scales, dtype=torch.int64)
        integers = (weight / self.scales[:, None]).round().to(torch.int8)
        self.packed = torch.ops.onednn.qlinear_prepack(integers, None)

    def forward(self, inputs: Tensor) -> Tensor:
        rows = inputs.flatten(end_dim=-2) - self.centre
        largest = torch.maximum(rows.amax(1, keepdim=True), -rows.amin(1, keepdim=True))
        steps = largest.clamp_(min=1e-12) / 127  # (tokens, 1)
        # Conversion truncates, so a half is added. It is faster in two steps than in one.
        integers = rows.div_(steps).add_(_ZERO + 0.5).to(torch.int32).to(torch.uint8)
        products: Tensor = torch.ops.onednn.qlinear_pointwise(
            integers, 1.0, _ZERO, self.packed, self.scales, self.zeros, None,
            1.0, 0, torch.float32, "none", [], "",
        )  # fmt: skip
        outputs = torch.addcmul(self.offset, products, steps, out=products)
        return outputs.view(*inputs.shape[:-1], -1)


@torch.no_grad()
def quantise(network: nn.Module, run: Callable[[], object]) -> Callable[[], None]:
    """Replace the linear layers that `run` sends tokens through. Returns what undoes that."""
    centres: dict[Any, Tensor] = {}

    def watch(layer: nn.Module, arguments: tuple[Any, ...]) -> None:
        if arguments[0].dim() == 3:  # the pooler sees one token, and is not used
            centres[layer] = arguments[0].mean((0, 1))

    layers = [layer for layer in network.modules() if type(layer) is nn.Linear]
    hooks = [layer.register_forward_pre_hook(watch) for layer in layers]
    try:
        run()
    finally:
        for hook in hooks:
            hook.remove()
    replacements: dict[nn.Module, nn.Module] = {
        layer: Int8Linear(layer, centre) for layer, centre in centres.items()
    }
    _swap(network, replacements)
    return lambda: _swap(network, {new: old for old, new in replacements.items()})


def _swap(network: nn.Module, replacements: dict[nn.Module, nn.Module]) -> None:
    for parent in list(network.modules()):
        for name, child in list(parent.named_children()):
            if child in replacements:
                setattr(parent, name, replacements[child])
