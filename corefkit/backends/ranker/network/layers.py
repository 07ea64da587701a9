"""Small parts that the network's layers share."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from corefkit.backends.ranker.inputs import Digit, relations
from corefkit.backends.ranker.options import RankerOptions

FEATURE_WIDTH = 20


def take(table: Tensor, rows: Tensor) -> Tensor:
    """`table[rows]`, but with a gradient that is summed in the same order in every run."""
    if table.dim() == 1:
        return functional.embedding(rows, table[:, None])[..., 0]
    return functional.embedding(rows, table)


class Dropout(nn.Module):
    """With one random byte for each value, it is over twice as fast as torch's own on a CPU."""

    def __init__(self, share: float) -> None:
        super().__init__()
        self.dropped = round(256 * share)

    def forward(self, values: Tensor) -> Tensor:
        if not self.training or not self.dropped:
            return values
        words = torch.empty(values.numel() // 8 + 1, dtype=torch.int64, device=values.device)
        draws = words.random_(-(2**63), None).view(torch.uint8)[: values.numel()]
        kept = draws.ge_(self.dropped).view(values.shape).to(values.dtype)
        return values * kept.mul_(256 / (256 - self.dropped))


def scorer_top(outputs: int, options: RankerOptions) -> nn.Sequential:
    """A feed-forward scorer, from its first hidden layer's sums onwards."""
    sizes = [options.hidden] * (options.scorer_layers - 1) + [outputs]
    layers = [(nn.ReLU(), Dropout(options.dropout), nn.Linear(options.hidden, n)) for n in sizes]
    return nn.Sequential(*(part for layer in layers for part in layer))


def scorer(inputs: int, outputs: int, options: RankerOptions) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, options.hidden), *scorer_top(outputs, options))


class Effect(NamedTuple):
    prior: Tensor  # (codes,)
    hidden: Tensor  # (codes, hidden)


class RelationLayer(nn.Module):
    """What each of the `relations` codes adds to the cheap score and to the hidden layer."""

    indicators: Tensor

    def __init__(self, parts: Sequence[Digit], options: RankerOptions) -> None:
        super().__init__()
        indicators = torch.as_tensor(relations.indicators(parts, options))
        self.prior = nn.Linear(indicators.shape[1], 1, bias=False)
        self.hidden = nn.Linear(indicators.shape[1], options.hidden, bias=False)
        nn.init.normal_(self.hidden.weight, std=0.3)
        self.register_buffer("indicators", indicators, persistent=False)

    def forward(self) -> Effect:
        return Effect(self.prior(self.indicators)[:, 0], self.hidden(self.indicators))
