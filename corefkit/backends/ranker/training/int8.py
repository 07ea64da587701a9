"""LoRA's frozen layers in 8-bit integers, for the gradient too.

Most of a step is their products. On a processor with no bfloat16, a step takes a third less so.
"""

from typing import Any

import torch
from torch import Tensor, nn

from corefkit.backends.ranker.network import int8


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, inputs: Tensor, ahead: nn.Module, back: nn.Module) -> Any:
        ctx.back = back
        return ahead(inputs)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Any:
        return ctx.back(gradient), None, None


class TwoWayLinear(nn.Module):
    def __init__(self, linear: nn.Linear, quantiser: int8.Quantiser) -> None:
        super().__init__()
        weight = linear.weight
        self.ahead = int8.Int8Linear(weight, linear.bias, quantiser)
        self.back = int8.Int8Linear(weight.T, None, int8.Quantiser(torch.zeros_like(weight[:, 0])))

    def forward(self, inputs: Tensor) -> Any:
        return _Product.apply(inputs, self.ahead, self.back)  # type: ignore[no-untyped-call]
