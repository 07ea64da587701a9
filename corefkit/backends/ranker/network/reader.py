"""From the encoder's output to a vector for each token."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_sequence, unpack_sequence

from corefkit.backends.ranker.network.layers import Dropout, take
from corefkit.backends.ranker.options import RankerOptions
from corefkit.backends.ranker.paper import WordFeatures


class Reader(nn.Module):
    """A learned mix of the encoder's layers, projected and passed through a BiLSTM.

    With no LSTM layers, a feed-forward layer takes their place, which suits a tuned encoder.
    """

    def __init__(
        self, layers: int, inputs: int, words: WordFeatures, schemes: int, options: RankerOptions
    ) -> None:
        super().__init__()
        width, self.lexical = options.width, words
        first, second = (
            options.dropout if share is None else share
            for share in (options.input_dropout, options.lstm_dropout)
        )
        self.input_dropout, self.output_dropout = Dropout(first), Dropout(second)
        self.mix = nn.Parameter(torch.zeros(layers))
        self.project = nn.Linear(inputs + words.width, width)
        self.boundary = nn.Embedding(3 * 2, width)  # and whether the token is quoted
        self.scheme = nn.Embedding(schemes, width)
        self.lstm: nn.Module | None = None
        if depth := options.lstm_layers:
            between = second if depth > 1 else 0
            self.lstm = nn.LSTM(width, -(-width // 2), depth, dropout=between, bidirectional=True)
        else:
            inner = nn.Linear(width, 2 * width), nn.ReLU(), Dropout(second)
            self.feed_forward = nn.Sequential(*inner, nn.Linear(2 * width, width))
        nn.init.normal_(self.boundary.weight, std=0.1)
        nn.init.normal_(self.scheme.weight, std=0.3 if schemes > 1 else 0)

    def forward(
        self,
        features: Tensor,
        marks: Tensor,
        schemes: Tensor,
        words: Sequence[str] = (),
        lengths: Sequence[int] = (),
    ) -> Tensor:
        """From (tokens, layers, encoder width) to (tokens, width).

        The BiLSTM starts afresh after each of `lengths`.
        """
        shares = self.mix.softmax(0).to(features.dtype)
        inputs = self.lexical(sum(features[:, n] * share for n, share in enumerate(shares)), words)
        tokens = self.project(self.input_dropout(inputs)) + take(self.scheme.weight, schemes)
        marked = tokens + take(self.boundary.weight, marks)
        if self.lstm is None:
            return torch.add(marked, self.output_dropout(self.feed_forward(marked)))
        context = self.output_dropout(_contexts(self.lstm, marked.float(), lengths))
        return torch.add(tokens, context[:, : tokens.shape[1]])


def _contexts(lstm: nn.Module, tokens: Tensor, lengths: Sequence[int]) -> Tensor:
    """Run the BiLSTM in float32, since its gradient in fewer bits is slower or less safe."""
    parts = list(tokens.split(list(lengths))) if len(lengths) > 1 else [tokens]
    with torch.autocast(tokens.device.type, enabled=False):
        if tokens.device.type == "cpu":  # which is slow on packed sequences
            return _on_one_thread(lstm, tokens, parts)
        return torch.cat(unpack_sequence(lstm(pack_sequence(parts, enforce_sorted=False))[0]))


def _on_one_thread(lstm: nn.Module, tokens: Tensor, parts: Sequence[Tensor]) -> Tensor:
    """Threads would wake and meet at every token, which can take ten times as long as the work."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        context = torch.cat([lstm(each)[0] for each in parts])
    finally:
        torch.set_num_threads(threads)
    if tokens.requires_grad:  # the gradient goes the other way
        context.register_hook(lambda _: torch.set_num_threads(1))
        tokens.register_hook(lambda _: torch.set_num_threads(threads))
    return context
