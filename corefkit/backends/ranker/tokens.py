"""From the encoder's output to a vector for each token."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_sequence, unpack_sequence

from corefkit.backends.ranker.devices import beside
from corefkit.backends.ranker.layers import Dropout
from corefkit.backends.ranker.lexical import CharacterCnn, Vocabulary, WordVectors
from corefkit.backends.ranker.options import RankerOptions
from corefkit.backends.ranker.passage import Passage


class Inputs(NamedTuple):
    """The encoder's output has `layers` vectors of `width` for each token."""

    layers: int
    width: int
    vocabulary: Vocabulary | None = None


class TokenLayer(nn.Module):
    """A learned mix of the encoder's layers, projected and passed through a BiLSTM."""

    def __init__(self, inputs: Inputs, schemes: int, options: RankerOptions) -> None:
        super().__init__()
        self.options = options
        self.mix = nn.Parameter(torch.zeros(inputs.layers))
        lexical: list[CharacterCnn | WordVectors] = [CharacterCnn()] if options.characters else []
        lexical += [WordVectors(inputs.vocabulary)] if inputs.vocabulary else []
        self.lexical = nn.ModuleList(lexical)
        self.project = nn.Linear(inputs.width + sum(each.width for each in lexical), options.width)
        self.boundary = nn.Embedding(3 * 2, options.width)  # and whether the token is quoted
        self.scheme = nn.Embedding(schemes, options.width)
        first, second = (
            options.dropout if share is None else share
            for share in (options.input_dropout, options.lstm_dropout)
        )
        self.input_dropout, self.lstm_dropout = Dropout(first), Dropout(second)
        self.lstm = nn.LSTM(
            options.width,
            -(-options.width // 2),
            options.lstm_layers,
            dropout=second if options.lstm_layers > 1 else 0,
            bidirectional=True,
        )
        nn.init.normal_(self.boundary.weight, std=0.1)
        nn.init.normal_(self.scheme.weight, std=0.3 if schemes > 1 else 0)

    def forward(self, passage: Passage, features: Tensor) -> Tensor:
        layers = features[-len(passage) :].to(self.mix.device).float()  # (tokens, layers, encoder)
        inputs = self.mix.softmax(0) @ layers
        if len(self.lexical):
            own = passage.text[-len(passage) :]
            inputs = torch.cat([inputs, *(each(own) for each in self.lexical)], dim=1)
        tokens: Tensor = self.project(self.input_dropout(inputs))  # (tokens, width)
        tokens = tokens + self.scheme.weight[passage.scheme]
        is_quoted = (passage.quotations > 0) & self.options.voice_features
        marks = self.boundary(beside(tokens, 2 * passage.boundaries + is_quoted))
        context: Tensor = self.lstm_dropout(self._context(tokens + marks, passage))
        return tokens + context[:, : tokens.shape[1]]

    def _context(self, tokens: Tensor, passage: Passage) -> Tensor:
        if self.options.lstm_reads == "stretches":
            context: Tensor = self.lstm(tokens)[0]
            return context
        sentences = tokens.split(np.unique_counts(passage.sentences).counts.tolist())
        packed, _ = self.lstm(pack_sequence(list(sentences), enforce_sorted=False))
        return torch.cat(unpack_sequence(packed))
