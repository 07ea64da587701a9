"""Split antecedents: whether an entity is a group of earlier ones, and of which."""

import torch
from torch import Tensor, nn

from corefkit.backends.ranker.inputs import relations
from corefkit.backends.ranker.network.layers import RelationLayer, scorer, scorer_top, take
from corefkit.backends.ranker.options import RankerOptions


class GroupLayer(nn.Module):
    def __init__(self, options: RankerOptions) -> None:
        super().__init__()
        self.gate = scorer(options.width, 1, options)
        self.pair = nn.Linear(3 * options.width, options.hidden)
        self.fixed = RelationLayer(relations.FIXED, options)
        self.moving = RelationLayer(relations.MOVING, options)
        self.output = scorer_top(1, options)

    def is_group(self, vectors: Tensor) -> Tensor:
        """For each span, as the first mention of an entity, the log-odds."""
        odds: Tensor = self.gate(vectors)[:, 0] - 4  # few are
        return odds

    def is_part(self, vectors: Tensor, anaphors: Tensor, *parts: Tensor) -> Tensor:
        """For the fields of `Parts`, the log-odds (anaphors, candidates), or -inf for padding."""
        spans, fixed_codes, moving_codes, real = parts
        others = take(vectors, spans)
        own = take(vectors, anaphors)[:, None].expand_as(others)
        fixed, moving = self.fixed(), self.moving()
        hidden = self.pair(torch.cat([own, others, own * others], dim=-1))
        hidden = hidden + take(fixed.hidden, fixed_codes) + take(moving.hidden, moving_codes)
        priors = take(fixed.prior, fixed_codes) + take(moving.prior, moving_codes)
        odds: Tensor = self.output(hidden)[..., 0] + priors
        return odds.masked_fill(~real, -torch.inf)
