"""From the encoder's output to a vector for each token."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_sequence, pad_sequence, unpack_sequence

from corefkit.backends.ranker.inputs import Passage
from corefkit.backends.ranker.network.devices import on_device_of
from corefkit.backends.ranker.network.layers import Dropout, take
from corefkit.backends.ranker.network.word_features import CharacterCnn, Vocabulary, WordVectors
from corefkit.backends.ranker.options import RankerOptions


class TokenSources(NamedTuple):
    """The encoder's output has `layers` vectors of `width` for each token."""

    layers: int
    width: int
    vocabulary: Vocabulary | None = None


class TokenLayer(nn.Module):
    """A learned mix of the encoder's layers, projected and passed through a BiLSTM."""

    def __init__(self, inputs: TokenSources, schemes: int, options: RankerOptions) -> None:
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

    def forward(self, passages: Sequence[Passage], features: Iterable[Tensor]) -> list[Tensor]:
        """For each passage (tokens, width)."""
        tokens = [self._projected(*each) for each in zip(passages, features, strict=True)]
        marks = (on_device_of(self.mix, p.marks(self.options.voice_features)) for p in passages)
        marked = [
            own + take(self.boundary.weight, each) for own, each in zip(tokens, marks, strict=True)
        ]
        if self.options.lstm_reads == "sentences":
            contexts = list(map(self._by_sentence, marked, passages))
        elif len(passages) > 1 and self.options.lstm_layers == 1:
            contexts = self._together(marked)
        else:
            contexts = [self.lstm(each)[0] for each in marked]
        return [
            own + self.lstm_dropout(context)[:, : own.shape[1]]
            for own, context in zip(tokens, contexts, strict=True)
        ]

    def _projected(self, passage: Passage, features: Tensor) -> Tensor:
        layers = features[-len(passage) :].to(self.mix.device)  # (tokens, layers, encoder width)
        inputs = self.mixed(layers)
        if len(self.lexical):
            own = passage.text[-len(passage) :]
            inputs = torch.cat([inputs, *(each(own) for each in self.lexical)], dim=1)
        tokens: Tensor = self.project(self.input_dropout(inputs))
        return tokens + self.scheme.weight[passage.scheme]

    def mixed(self, layers: Tensor) -> Tensor:
        shares = self.mix.softmax(0)
        inputs = layers[:, 0].float() * shares[0]
        for layer in range(1, len(shares)):
            inputs += layers[:, layer].float() * shares[layer]
        return inputs

    def _by_sentence(self, tokens: Tensor, passage: Passage) -> Tensor:
        sentences = tokens.split(np.unique_counts(passage.sentences).counts.tolist())
        packed, _ = self.lstm(pack_sequence(list(sentences), enforce_sorted=False))
        return torch.cat(unpack_sequence(packed))

    def _together(self, passages: list[Tensor]) -> list[Tensor]:
        """Each direction on its own, with the padding last. A CPU is slow on packed sequences."""
        if self.mix.device.type != "cpu":
            return unpack_sequence(self.lstm(pack_sequence(passages, enforce_sorted=False))[0])
        start = self.mix.new_zeros(1, len(passages), self.lstm.hidden_size)
        forward, backward = (
            torch.lstm(
                pad_sequence(each), (start, start), [*weights], True, 1, 0, False, False, False
            )[0]
            for each, weights in zip(
                (passages, [tokens.flip(0) for tokens in passages]),
                self.lstm.all_weights,
                strict=True,
            )
        )
        return [
            torch.cat([forward[: len(tokens), lane], backward[: len(tokens), lane].flip(0)], dim=1)
            for lane, tokens in enumerate(passages)
        ]
