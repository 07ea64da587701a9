"""The score of a span joining a cluster."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from corefkit.backends.ranker.inputs import relations
from corefkit.backends.ranker.network.layers import Dropout, RelationLayer, scorer_top, take
from corefkit.backends.ranker.options import RankerOptions

_GENRE_DROPOUT = 0.3  # so that it also learns to do without


class LinkLayer(nn.Module):
    """A cheap bilinear score shortlists a span's candidates; a feed-forward one refines them."""

    def __init__(self, genres: int, options: RankerOptions) -> None:
        super().__init__()
        self.width, self.knows_genre = options.width, options.genre_feature
        # The paper adds a cluster's mention score whole. Here that score is a calibrated log-odds,
        # large enough to drown the rest, so its weight is learned.
        self.cluster_weight = nn.Parameter(torch.zeros(1))
        self.bilinear = nn.Linear(options.width, options.width, bias=False)
        self.fixed = RelationLayer(relations.FIXED, options)
        self.moving = RelationLayer(relations.MOVING, options)
        # One layer over [span, state, their product, relations], split so as to repeat no part.
        self.from_span = nn.Linear(options.width, options.hidden)
        self.from_state = nn.Linear(options.width, options.hidden, bias=False)
        self.from_product = nn.Linear(options.width, options.hidden, bias=False)
        self.genre = nn.Parameter(torch.zeros(genres, options.hidden))
        self.output = scorer_top(1, options)
        self.dropout = Dropout(options.dropout)
        nn.init.zeros_(self.bilinear.weight)

    def members(self, vectors: Tensor, scores: Tensor) -> Tensor:
        """Each span's vector, mention score and share of the hidden layer (spans, state width).

        All three are linear in a cluster's members, so a state is a weighted sum of these rows.
        """
        return torch.cat([vectors, scores[:, None], self.from_state(vectors)], dim=1)

    def own_parts(self, vectors: Tensor, genre: Tensor) -> Tensor:
        """Each span's share of the hidden layer, as the one that joins (spans, hidden)."""
        parts: Tensor = self.from_span(vectors)
        if not self.knows_genre or not len(self.genre):
            return parts
        known = torch.rand((), device=parts.device) >= _GENRE_DROPOUT if self.training else 1
        return parts + take(functional.pad(self.genre, (0, 0, 1, 0)), genre) * known

    def queries(self, vectors: Tensor) -> Tensor:
        """What gives a span's cheap score when multiplied by the start of a state."""
        affinity = self.dropout(self.bilinear(vectors)) / self.width**0.5
        return torch.cat([affinity, self.cluster_weight.expand(vectors.shape[0], 1)], dim=1)

    def refinement(self, vectors: Tensor, states: Tensor, known: Tensor) -> Tensor:
        """For spans (rows, width) and their states (rows, shortlist, state width).

        `known` is the hidden layer's parts from the span and the relations.
        """
        products = self.from_product(vectors[:, None] * states[..., : self.width])
        hidden = products + states[..., self.width + 1 :] + known  # (rows, shortlist, hidden)
        refinement: Tensor = self.output(hidden)[..., 0]
        return refinement
