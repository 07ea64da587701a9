"""The frozen encoder: a vector for each token from each of its last layers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from corefkit.backends.ranker import hub
from corefkit.backends.ranker.options import RankerOptions
from corefkit.errors import CorefkitError

Features = NDArray[np.float16]  # (tokens, layers, encoder width)

_SUBWORDS_PER_TOKEN = 16  # beyond this a token is a URL or noise, and its start will do
_WINDOWS_PER_BATCH = 8
_PROBE = ("Élodie", "told", "her", "brother", "that", "it", "was", "raining", ".")


@dataclass(frozen=True)
class EncoderSpec:
    """Everything beside the tokens that determines the encoder's output."""

    name: str
    revision: str
    layers: tuple[int, ...]  # 0 is the embeddings
    window: int
    overlap: int
    precision: Literal["float32"]


class Encoder:
    def __init__(self, spec: EncoderSpec, device: str) -> None:
        self.spec = spec
        self._tokeniser, network = hub.load(spec.name, spec.revision)
        self._network = network.to(device).eval().requires_grad_(False)
        self.width: int = network.config.hidden_size
        self.depth: int = network.config.num_hidden_layers
        self._opening, self._closing = self._frame()

    @classmethod
    def configure(cls, name: str, options: RankerOptions, device: str) -> "Encoder":
        """The encoder `name` as it now stands, with its specification fixed from here on."""
        if 2 * options.overlap > options.window:
            raise CorefkitError(
                f"an overlap of {options.overlap} is over half the window of {options.window}.\n"
                "Lower the option overlap."
            )
        encoder = cls(
            EncoderSpec(*hub.pin(name), (), options.window, options.overlap, "float32"), "cpu"
        )
        layers = range(encoder.depth + 1)[-options.mixed_layers :]
        encoder.spec = replace(encoder.spec, layers=tuple(layers))
        try:  # on the CPU, since a position out of range leaves a GPU unusable
            encoder._run([[encoder._unknown] * options.window])
        except (IndexError, RuntimeError, ValueError, TypeError) as error:
            raise CorefkitError(
                f'"{name}" cannot encode a window of {options.window} subwords.\n'
                "Choose an encoder like BERT, or lower the option window."
            ) from error
        encoder._network.to(device)
        return encoder

    def encode(self, tokens: Sequence[str]) -> Features:
        """Each token is the normalised mean of its subwords. No other document plays any part."""
        pieces = self._subwords(tokens)
        ids = [piece for token in pieces for piece in token]
        owners = np.repeat(np.arange(len(tokens)), [len(token) for token in pieces])
        sums = np.zeros((len(tokens), len(self.spec.layers), self.width), dtype=np.float32)
        windows = list(_windows(len(ids), self.spec.window, self.spec.overlap))
        for first in range(0, len(windows), _WINDOWS_PER_BATCH):
            batch = windows[first : first + _WINDOWS_PER_BATCH]
            outputs = self._run([ids[read] for read, _ in batch]).cpu().numpy()
            for output, (read, kept) in zip(outputs, batch, strict=True):
                present, starts = np.unique(owners[kept], return_index=True)
                vectors = output[kept.start - read.start : kept.stop - read.start]
                sums[present] += np.add.reduceat(vectors, starts)
        # Normalising makes the sum as good as the mean, and keeps it within float16's range.
        return functional.layer_norm(torch.from_numpy(sums), [self.width]).half().numpy()

    def probe(self) -> Tensor:
        """One short text's vectors, by which a model notices that its encoder has changed."""
        return torch.from_numpy(self.encode(_PROBE)[:, -1]).float().flatten()

    @torch.no_grad()
    def _run(self, windows: list[list[int]]) -> Tensor:
        """Windows of one length to (windows, subwords, layers, encoder width)."""
        ids = [[*self._opening, *window, *self._closing] for window in windows]
        states = self._network(
            torch.tensor(ids, device=self._network.device), output_hidden_states=True
        )
        stacked = torch.stack([states.hidden_states[layer] for layer in self.spec.layers], dim=2)
        return stacked[:, len(self._opening) : len(self._opening) + len(windows[0])]

    def _subwords(self, tokens: Sequence[str]) -> list[list[int]]:
        distinct = list(dict.fromkeys(tokens))
        # The space makes byte-level tokenisers see a word's start. They refuse lone surrogates.
        texts = [" " + token[:200].encode(errors="replace").decode() for token in distinct]
        encoded = self._tokeniser(texts, add_special_tokens=False)["input_ids"] if texts else []
        pieces = dict(zip(distinct, encoded, strict=True))
        return [pieces[token][:_SUBWORDS_PER_TOKEN] or [self._unknown] for token in tokens]

    @property
    def _unknown(self) -> int:
        return int(self._tokeniser.unk_token_id or 0)

    def _frame(self) -> tuple[list[int], list[int]]:
        """The special subwords that go before and after a window."""
        encoded = self._tokeniser("a", return_special_tokens_mask=True)
        ids, special = encoded["input_ids"], encoded["special_tokens_mask"]
        return ids[: special.index(0)], ids[len(ids) - special[::-1].index(0) :]


def _windows(length: int, size: int, overlap: int) -> Iterator[tuple[slice, slice]]:
    """Windows of one length, so that none is padded: what each reads, and what it keeps."""
    if not length:
        return
    count = max(1, -(-(length - overlap) // (size - overlap)))
    size = min(length, -(-(length + (count - 1) * overlap) // count))
    starts = np.linspace(0, length - size, count).round().astype(int).tolist()
    edges = [0, *((a + size + b) // 2 for a, b in pairwise(starts)), length]
    for number, start in enumerate(starts):
        yield slice(start, start + size), slice(edges[number], edges[number + 1])
