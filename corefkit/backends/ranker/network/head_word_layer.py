"""Which of a span's words is its head."""

import torch
from torch import Tensor, nn

from corefkit.backends.ranker.inputs import Spans
from corefkit.backends.ranker.network.devices import on_device_of
from corefkit.backends.ranker.network.layers import take
from corefkit.backends.ranker.options import RankerOptions

_HIDDEN = 64


class HeadWordLayer(nn.Module):
    def __init__(self, options: RankerOptions) -> None:
        super().__init__()
        self.word = nn.Linear(options.width, _HIDDEN)
        self.span = nn.Linear(options.width, _HIDDEN, bias=False)
        self.from_start = nn.Parameter(torch.zeros(options.max_span, _HIDDEN))
        self.from_end = nn.Parameter(torch.zeros(options.max_span, _HIDDEN))
        self.output = nn.Linear(_HIDDEN, 1, bias=False)

    def forward(self, tokens: Tensor, vectors: Tensor, spans: Spans) -> Tensor:
        """A score for each of a span's first words (spans, widths), or -inf beyond its end."""
        starts, ends = on_device_of(tokens, spans.starts), on_device_of(tokens, spans.ends)
        inside = starts[:, None] + torch.arange(len(self.from_start), device=tokens.device)
        left = ends[:, None] - 1 - inside
        hidden = take(self.word(tokens), inside.clamp(max=len(tokens) - 1)) + self.from_start
        hidden = hidden + take(self.from_end, left.clamp(0, len(self.from_end) - 1))
        scores: Tensor = self.output((hidden + self.span(vectors)[:, None]).relu())[..., 0]
        return scores.masked_fill(left < 0, -torch.inf)
