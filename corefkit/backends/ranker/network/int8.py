"""An encoder's linear layers in 8-bit integers, twice as fast on a CPU as in bfloat16."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack
from typing import Any

import torch
from torch import Tensor, nn


class Tamed(nn.Module):
    """The base of a linear layer whose input is rounded, given some that is `typical`.

    A few huge dimensions would set the scale of that rounding. So the input is first centred, and
    half of such a dimension's size is moved into the weights.
    """

    def __init__(self, linear: nn.Linear, typical: Tensor) -> None:
        super().__init__()
        centre = typical.mean((0, 1))
        reach = (typical - centre).abs().amax((0, 1))
        sizes = (reach / reach.median().clamp(min=1e-6)).clamp(min=1).sqrt()
        self.centre, self.shrinking = nn.Buffer(centre), nn.Buffer(1 / sizes)
        self.offset = nn.Buffer(linear(centre))
        self.weight = nn.Buffer(centre[:1].clone())  # T5 asks for its type

    def tamed(self, inputs: Tensor) -> Tensor:
        return (inputs - self.centre) * self.shrinking


class FrozenLinear(Tamed):
    """It is not trained itself, and passes the gradient on to what is."""

    def __init__(self, linear: nn.Linear, typical: Tensor) -> None:
        super().__init__(linear, typical)
        self.ahead = rounded(linear.weight.T / self.shrinking[:, None], 0)
        self.back = rounded(linear.weight, 0)

    def forward(self, inputs: Tensor) -> Tensor:
        rows = _Product.apply(inputs.flatten(0, -2), self)  # type: ignore[no-untyped-call]
        return torch.add(rows, self.offset).bfloat16().view(*inputs.shape[:-1], -1)


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, inputs: Tensor, layer: FrozenLinear) -> Tensor:
        context.back = layer.back
        return _product(layer.tamed(inputs), *layer.ahead)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        return _product(gradients[0].float(), *context.back), None


def _product(rows: Tensor, matrix: Tensor, column_scales: Tensor) -> Tensor:
    integers, row_scales = rounded(rows, 1)
    return torch._int_mm(integers, matrix) * row_scales * column_scales


def rounded(matrix: Tensor, dim: int, largest: int = 127) -> tuple[Tensor, Tensor]:
    """Give integers, and the scales that multiply them. Each is shared along `dim`."""
    scales = matrix.abs().amax(dim, keepdim=True).clamp(min=1e-20) / largest
    return (matrix * scales.reciprocal()).round().to(torch.int8).contiguous(), scales


def typical_inputs(network: nn.Module, run: Callable[[], object]) -> dict[Any, Tensor]:
    """Find the linear layers that `run` sends tokens through, each with what it gets."""
    inputs: dict[Any, Tensor] = {}

    def watch(layer: nn.Module, arguments: tuple[Any, ...]) -> None:
        if arguments[0].dim() == 3:  # the pooler sees one token, and is not used
            inputs[layer] = arguments[0]

    with ExitStack() as hooks:
        for layer in network.modules():
            if type(layer) is nn.Linear:
                hooks.enter_context(layer.register_forward_pre_hook(watch))
        run()
    return inputs


def swap(network: nn.Module, replacements: Mapping[Any, nn.Module]) -> None:
    """Put other modules in the place of some within a network."""
    for name, module in list(network.named_modules()):
        if module in replacements:
            network.set_submodule(name, replacements[module])
