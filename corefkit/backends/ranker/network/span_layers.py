"""From tokens' vectors to spans: which are mentions, their own vectors, and their heads."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from corefkit.backends.ranker.network.layers import FEATURE_WIDTH, Dropout, scorer, take
from corefkit.backends.ranker.options import RankerOptions

_SPAN_HIDDEN, _HEAD_HIDDEN = 128, 64
_ZERO_PRIOR = -3.0  # few words have one


class SpanLayer(nn.Module):
    """Mention scores that need no span vector, and vectors for the spans that are kept."""

    def __init__(self, options: RankerOptions) -> None:
        super().__init__()
        self.max_span = options.max_span
        self.edges = nn.Linear(options.width, 2 * _SPAN_HIDDEN)
        self.width_bias = nn.Parameter(torch.zeros(options.max_span, _SPAN_HIDDEN))
        self.mention = nn.Linear(_SPAN_HIDDEN, 1)
        self.attention = nn.Linear(options.width, 1)
        self.width_embedding = nn.Embedding(options.max_span, FEATURE_WIDTH)
        self.project = nn.Linear(3 * options.width + FEATURE_WIDTH, options.width)
        self.dropout = Dropout(options.dropout)
        nn.init.constant_(self.mention.bias, -3.0)  # few spans are mentions

    def grid(self, tokens: Tensor, widths: int) -> Tensor:
        """Each span's score (tokens, widths)."""
        firsts, lasts = self.edges(tokens).chunk(2, dim=-1)  # (tokens, hidden) each
        lasts = functional.pad(lasts, (0, 0, 0, widths - 1))
        columns = [
            self.mention((firsts + lasts[width : width + tokens.shape[0]]).add_(bias).relu_())
            for width, bias in enumerate(self.width_bias[:widths])
        ]
        return torch.cat(columns, dim=1)

    def forward(self, tokens: Tensor, starts: Tensor, ends: Tensor) -> Tensor:
        lasts = ends - 1
        inside = starts[:, None] + torch.arange(self.max_span, device=tokens.device)
        outside = inside > lasts[:, None]  # (spans, widths)
        inside = inside.clamp(max=tokens.shape[0] - 1)
        weights = take(self.attention(tokens)[:, 0], inside).masked_fill(outside, -torch.inf)
        pooled = (weights.softmax(-1)[:, None] @ take(tokens, inside))[:, 0]  # (spans, width)
        widths = self.width_embedding((lasts - starts).clamp(max=self.max_span - 1))
        parts = [take(tokens, starts), take(tokens, lasts), pooled, widths]
        vectors = self.project(self.dropout(torch.cat(parts, dim=-1)))
        return functional.layer_norm(vectors, vectors.shape[1:])


class ZeroLayer(nn.Module):
    """The same for zeros, each known by the word that it depends on and their relation."""

    def __init__(self, relations: int, options: RankerOptions) -> None:
        super().__init__()
        self.mention = scorer(options.width, relations, options)
        self.project = nn.Linear(options.width, options.width)
        self.relation = nn.Embedding(relations, options.width)

    def grid(self, tokens: Tensor) -> Tensor:
        """The log-odds (tokens, relations)."""
        odds: Tensor = self.mention(tokens) + _ZERO_PRIOR
        return odds

    def forward(self, tokens: Tensor, words: Tensor, relations: Tensor) -> Tensor:
        vectors = self.project(take(tokens, words)) + self.relation(relations)
        return functional.layer_norm(vectors, vectors.shape[1:])


class HeadWordLayer(nn.Module):
    def __init__(self, options: RankerOptions) -> None:
        super().__init__()
        self.word = nn.Linear(options.width, _HEAD_HIDDEN)
        self.span = nn.Linear(options.width, _HEAD_HIDDEN, bias=False)
        self.from_start = nn.Parameter(torch.zeros(options.max_span, _HEAD_HIDDEN))
        self.from_end = nn.Parameter(torch.zeros(options.max_span, _HEAD_HIDDEN))
        self.output = nn.Linear(_HEAD_HIDDEN, 1, bias=False)

    def forward(self, tokens: Tensor, vectors: Tensor, starts: Tensor, ends: Tensor) -> Tensor:
        """A score for each of a span's first words (spans, widths), or -inf beyond its end."""
        inside = starts[:, None] + torch.arange(len(self.from_start), device=tokens.device)
        left = ends[:, None] - 1 - inside
        hidden = take(self.word(tokens), inside.clamp(max=tokens.shape[0] - 1)) + self.from_start
        hidden = hidden + take(self.from_end, left.clamp(0, len(self.from_end) - 1))
        scores: Tensor = self.output((hidden + self.span(vectors)[:, None]).relu())[..., 0]
        return scores.masked_fill(left < 0, -torch.inf)
