"""The frozen encoder: a vector for each token from each of its last layers.

A text's windows, and their padding, follow from that text alone. So its batch changes nothing.
"""

import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, chain, pairwise

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from corefkit.backends.ranker import hub, precision
from corefkit.backends.ranker.options import Precision, RankerOptions
from corefkit.errors import CorefkitError

Text = Sequence[str]  # tokens

_SUBWORDS_PER_TOKEN = 16  # beyond this a token is a URL or noise, and its start will do
_LENGTH_STEP = 8  # windows are padded to a multiple of this, and batched with their equals
_SUBWORDS_PER_THREAD, _SUBWORDS_PER_GPU = 512, 16_384  # in a batch
_PROBE = ("Élodie", "told", "her", "brother", "that", "it", "was", "raining", ".")
_CALIBRATION = (
    '" I do not mind , " he said , and the two of them walked to the station , where 12 trains '
    "were waiting . Il pleut sur Paris , mais elle ne le sait pas ."
)


@dataclass(frozen=True)
class EncoderSpec:
    """Everything beside the tokens that determines the encoder's output."""

    name: str
    revision: str
    layers: tuple[int, ...]  # 0 is the embeddings, and none beyond the last is loaded
    window: int
    overlap: int
    precision: Precision


class Encoder:
    def __init__(self, spec: EncoderSpec, depth: int | None) -> None:
        """On the CPU and in float32, until it is `_settled`."""
        self.spec = spec
        self._tokeniser, network = hub.load(spec.name, spec.revision, depth)
        self._tokenising = threading.Lock()
        self._network = network.eval().requires_grad_(False)
        self.width: int = network.config.hidden_size
        self.depth: int = network.config.num_hidden_layers
        self._opening, self._closing = self._frame()

    @classmethod
    def configure(cls, name: str, options: RankerOptions, device: str) -> "Encoder":
        """The encoder `name` as it now stands, with its specification fixed from here on."""
        encoder = cls(EncoderSpec(*hub.pin(name), (), 0, 0, "float32"), options.encoder_layers)
        layers = range(encoder.depth + 1)[-options.mixed_layers :]
        encoder.spec = replace(encoder.spec, layers=tuple(layers))
        return encoder._settled(options, device)

    @classmethod
    def restore(cls, spec: EncoderSpec, options: RankerOptions, device: str) -> "Encoder":
        """A model's encoder, in the precision that suits this device."""
        encoder = cls(spec, max(spec.layers))
        if encoder.depth < max(spec.layers):
            raise wrong_size(spec)
        return encoder._settled(options, device, tried=spec.window)

    def _settled(self, options: RankerOptions, device: str, tried: int = 0) -> "Encoder":
        self.spec = replace(self.spec, window=options.window, overlap=options.overlap)
        if 2 * options.overlap > options.window:
            raise CorefkitError(
                f"an overlap of {options.overlap} is over half the window of {options.window}.\n"
                "Lower the option overlap."
            )
        try:  # on the CPU, since a position out of range leaves a GPU unusable
            if options.window > tried:
                self._run([[self._unknown] * options.window])
        except (IndexError, RuntimeError, ValueError, TypeError) as error:
            raise CorefkitError(
                f'"{self.spec.name}" cannot encode a window of {options.window} subwords.\n'
                "Choose an encoder like BERT, or lower the option window."
            ) from error
        self._network.to(device)
        [pieces] = self._subwords([_CALIBRATION.split()])
        window = list(chain(*pieces))[: options.window]
        chosen = precision.reduce(
            self._network, lambda: self._run([window]), options.precision, device
        )
        self.spec = replace(self.spec, precision=chosen)
        return self

    def encode(self, texts: Sequence[Text]) -> Iterator[Tensor]:
        """For each text (tokens, layers, encoder width): the normalised mean of the subwords."""
        split = self._subwords(texts)
        ids = [list(chain(*pieces)) for pieces in split]
        plans = [list(_windows(len(each), self.spec.window, self.spec.overlap)) for each in ids]
        outputs = self._outputs(
            [e[read] for e, plan in zip(ids, plans, strict=True) for read, _ in plan]
        )
        for pieces, plan in zip(split, plans, strict=True):
            subwords = torch.cat(
                [
                    next(outputs)[kept.start - read.start : kept.stop - read.start]
                    for read, kept in plan
                ]
            ).flatten(1)
            starts = list(accumulate(map(len, pieces[:-1]), initial=0))
            sums = functional.embedding_bag(
                torch.arange(len(subwords), device=subwords.device),
                subwords,
                torch.tensor(starts, device=subwords.device),
                mode="sum",
            ).view(len(pieces), -1, self.width)
            # Normalising makes the sum as good as the mean, and keeps it within float16's range.
            yield functional.layer_norm(sums, [self.width]).half()

    def probe(self) -> Tensor:
        """One short text's vectors, by which a model notices that its encoder has changed."""
        return next(self.encode([_PROBE]))[:, -1].float().flatten().cpu()

    def _outputs(self, windows: Sequence[list[int]]) -> Iterator[Tensor]:
        """In order. A window's batch is filled with later ones of its length, which then wait."""
        on_cpu = self._network.device.type == "cpu"
        room = _SUBWORDS_PER_THREAD * torch.get_num_threads() if on_cpu else _SUBWORDS_PER_GPU
        waiting: dict[int, list[int]] = {}
        for number, window in enumerate(windows):
            waiting.setdefault(self._padded(window), []).append(number)
        ready: dict[int, Tensor] = {}
        for number, window in enumerate(windows):
            if number not in ready:
                alike = waiting[length := self._padded(window)]
                batch = alike[: max(1, room // length)]
                del alike[: len(batch)]
                ready |= zip(batch, self._run([windows[each] for each in batch]), strict=True)
            yield ready.pop(number)

    def _padded(self, window: list[int]) -> int:
        frame = len(self._opening) + len(self._closing)
        return min(
            -(-(len(window) + frame) // _LENGTH_STEP) * _LENGTH_STEP, self.spec.window + frame
        )

    @torch.no_grad()
    def _run(self, windows: Sequence[list[int]]) -> Tensor:
        """Windows of one padded length to (windows, subwords, layers, encoder width)."""
        length, padding = self._padded(windows[0]), self._tokeniser.pad_token_id or 0
        framed = [[*self._opening, *window, *self._closing] for window in windows]
        ids, mask = torch.tensor(
            [
                [each + [padding] * (length - len(each)) for each in framed],
                [[1] * len(each) + [0] * (length - len(each)) for each in framed],
            ],
            device=self._network.device,
        )
        states = self._network(ids, attention_mask=mask, output_hidden_states=True).hidden_states
        chosen = [states[layer][:, len(self._opening) :] for layer in self.spec.layers]
        return torch.stack(chosen, dim=2).float()

    def _subwords(self, texts: Sequence[Text]) -> list[list[list[int]]]:
        distinct = list(dict.fromkeys(chain(*texts)))
        # The space makes byte-level tokenisers see a word's start. They refuse lone surrogates.
        words = [" " + token[:200].encode(errors="replace").decode() for token in distinct]
        with self._tokenising:
            encoded = self._tokeniser(words, add_special_tokens=False)["input_ids"] if words else []
        pieces = {
            token: ids[:_SUBWORDS_PER_TOKEN] or [self._unknown]
            for token, ids in zip(distinct, encoded, strict=True)
        }
        return [[pieces[token] for token in text] for text in texts]

    @property
    def _unknown(self) -> int:
        return int(self._tokeniser.unk_token_id or 0)

    def _frame(self) -> tuple[list[int], list[int]]:
        """The special subwords that go before and after a window."""
        encoded = self._tokeniser("a", return_special_tokens_mask=True)
        ids, special = encoded["input_ids"], encoded["special_tokens_mask"]
        return ids[: special.index(0)], ids[len(ids) - special[::-1].index(0) :]


def wrong_size(spec: EncoderSpec) -> CorefkitError:
    return CorefkitError(
        f'the encoder "{spec.name}" is not of the size that this model was trained with.\n'
        "Give a copy of the encoder named in its model.json."
    )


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
