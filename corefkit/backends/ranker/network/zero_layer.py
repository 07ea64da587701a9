"""Which words have a zero that depends on them, and a span's vector for it."""

from collections.abc import Sequence

import numpy as np
from torch import Tensor, nn
from torch.nn import functional

from corefkit.backends.ranker.inputs import Passage
from corefkit.backends.ranker.inputs.zeros import Zero
from corefkit.backends.ranker.network.devices import on_device_of
from corefkit.backends.ranker.network.layers import scorer, take
from corefkit.backends.ranker.options import RankerOptions

_PRIOR = -3.0  # few words have one
_GIVEN = 2.0  # the least log-odds that a given zero is a mention


class ZeroLayer(nn.Module):
    def __init__(self, relations: Sequence[str], options: RankerOptions) -> None:
        super().__init__()
        self.relations = relations
        self.mention = scorer(options.width, len(relations), options)
        self.project = nn.Linear(options.width, options.width)
        self.relation = nn.Embedding(len(relations), options.width)

    def grid(self, tokens: Tensor) -> Tensor:
        """The log-odds (tokens, relations)."""
        odds: Tensor = self.mention(tokens) + _PRIOR
        return odds

    def kept(self, grid: Tensor, passage: Passage, least: float) -> list[Zero]:
        if passage.zeros is not None:
            return [zero for zero in passage.zeros if zero.relation in self.relations]
        cells = np.argwhere((grid.sigmoid() > least).cpu().numpy()).tolist()
        return [Zero(passage.offset + word, self.relations[column]) for word, column in cells]

    def forward(
        self, tokens: Tensor, grid: Tensor, passage: Passage, zeros: Sequence[Zero]
    ) -> tuple[Tensor, Tensor]:
        """Their vectors (zeros, width), and mention scores."""
        cells = [
            (zero.word - passage.offset, self.relations.index(zero.relation)) for zero in zeros
        ]
        words, columns = on_device_of(tokens, np.array(cells)).T
        vectors = self.project(take(tokens, words)) + self.relation(columns)
        scores = take(grid.flatten(), words * grid.shape[1] + columns)
        scores = scores if passage.zeros is None else scores.clamp(min=_GIVEN)
        return functional.layer_norm(vectors, vectors.shape[1:]), scores
