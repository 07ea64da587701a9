"""The pretrained encoder: a vector for each token from each of its last layers."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor, nn

from corefkit.backends.ranker.inputs import Layout, Specials, Subwords, Text
from corefkit.backends.ranker.network import hub, precision, tuned_weights
from corefkit.backends.ranker.network.devices import on_device_of
from corefkit.backends.ranker.network.tuned_weights import TunedWeights
from corefkit.backends.ranker.options import (
    ENCODERS,
    MULTILINGUAL_ENCODER,
    EncoderOptions,
    Precision,
)
from corefkit.backends.ranker.state import EncoderSpec
from corefkit.errors import CorefkitError

_LENGTH_STEP = 8  # windows are padded to a multiple of this, and batched with their equals
_SUBWORDS_PER_THREAD, _SUBWORDS_PER_GPU = 512, 16_384  # in a batch
_PROBE = ("Élodie", "told", "her", "brother", "that", "it", "was", "raining", ".")
_TYPICAL = (
    '" I do not mind , " he said , and the two of them walked to the station , where 12 trains '
    "were waiting . Il pleut sur Paris , mais elle ne le sait pas ."
)
TYPICAL_TEXT = _TYPICAL.split()


def pinned_spec(options: EncoderOptions, language: str) -> EncoderSpec:
    """The encoder that the options name, or else the language's, as it now stands."""
    name, revision = hub.pin(options.encoder or ENCODERS.get(language, MULTILINGUAL_ENCODER))
    depth = hub.config(name, revision).num_hidden_layers
    layers = range(min(depth, options.encoder_layers or depth) + 1)[-options.mixed_layers :]
    return EncoderSpec(name, revision, tuple(layers), options.window, options.overlap, "float32")


class Encoder:
    """An encoder that is not being trained. Any `tuned` weights change the pretrained ones.

    It runs in the `wanted` precision if that works, and records the one it took in `spec`.
    """

    def __init__(
        self,
        spec: EncoderSpec,
        wanted: Precision | None,
        device: str,
        tuned: TunedWeights | None = None,
    ) -> None:
        self.spec = spec
        tokeniser, network = hub.load(spec.name, spec.revision, max(1, *spec.layers))
        self.tokeniser, self.subwords = tokeniser, _subwords(tokeniser)
        self.network: nn.Module = network.eval().requires_grad_(False)
        self.width: int = network.config.hidden_size
        self.device = "cpu"  # for the checks, since a position out of range leaves a GPU unusable
        self._check(network.config.num_hidden_layers)
        try:
            tuned_weights.apply(tuned or {}, network)
        except (KeyError, RuntimeError) as error:
            raise wrong_size(spec) from error
        network.to(device)
        self.device = device
        window = self.layouts([TYPICAL_TEXT])[0].windows[0]
        chosen = precision.reduce(network, lambda: self._run([window]), wanted, device)
        self.spec = replace(spec, precision=chosen)

    def _check(self, depth: int) -> None:
        spec = self.spec
        if depth < max(spec.layers):
            raise wrong_size(spec)
        if 2 * spec.overlap > spec.window:
            raise CorefkitError(
                f"an overlap of {spec.overlap} is over half the window of {spec.window}.\n"
                "Lower the option overlap."
            )
        try:
            self._run([self.subwords.framed([self.subwords.specials.unknown] * spec.window)])
        except (IndexError, RuntimeError, ValueError, TypeError) as error:
            raise CorefkitError(
                f'"{spec.name}" cannot encode a window of {spec.window} subwords.\n'
                "Choose an encoder like BERT, or lower the option window."
            ) from error

    def layouts(self, texts: Sequence[Text]) -> list[Layout]:
        return self.subwords.layouts(texts, self.spec.window, self.spec.overlap)

    def encode(self, texts: Sequence[Text]) -> Iterator[Tensor]:
        """For each text (tokens, layers, encoder width)."""
        layouts = self.layouts(texts)
        return (each.half() for each in map(pooled, layouts, self.run(layouts)))

    def probe(self) -> Tensor:
        """One short text's vectors, by which a model notices that its encoder has changed."""
        return next(self.encode([_PROBE]))[:, -1].float().flatten().cpu()

    def run(self, layouts: Sequence[Layout]) -> Iterator[Tensor]:
        """For each (windows, subwords, layers, encoder width)."""
        outputs = self._outputs([window for layout in layouts for window in layout.windows])
        for layout in layouts:
            yield torch.stack([next(outputs)[: len(window)] for window in layout.windows])

    def _outputs(self, windows: Sequence[list[int]]) -> Iterator[Tensor]:
        """In order. A window's batch is filled with later ones of its length, which then wait."""
        on_cpu = self.device == "cpu"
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
        longest = self.spec.window + len(self.subwords.framed([]))
        return min(-(-len(window) // _LENGTH_STEP) * _LENGTH_STEP, longest)

    @torch.no_grad()
    def _run(self, windows: Sequence[list[int]]) -> Tensor:
        return self.states(windows)

    def states(self, windows: Sequence[list[int]]) -> Tensor:
        """One batch, padded to its longest (windows, subwords, layers, encoder width)."""
        length, padding = max(map(self._padded, windows)), self.subwords.specials.padding
        ids, mask = torch.tensor(
            [
                [each + [padding] * (length - len(each)) for each in windows],
                [[1] * len(each) + [0] * (length - len(each)) for each in windows],
            ],
            device=self.device,
        )
        states = self.network(ids, attention_mask=mask, output_hidden_states=True).hidden_states
        return torch.stack([states[layer].float() for layer in self.spec.layers], dim=2)


def _subwords(tokeniser: Any) -> Subwords:
    encoded = tokeniser("a", return_special_tokens_mask=True)
    ids, special = encoded["input_ids"], encoded["special_tokens_mask"]
    frame = ids[: special.index(0)], ids[len(ids) - special[::-1].index(0) :]
    specials = Specials(tokeniser.unk_token_id or 0, tokeniser.pad_token_id or 0, *frame)
    return Subwords(lambda words: tokeniser(words, add_special_tokens=False)["input_ids"], specials)


def pooled(layout: Layout, states: Tensor) -> Tensor:
    """(windows, subwords, layers, width) to each token's normalised mean of its subwords."""
    kept, starts = on_device_of(states, layout.kept), on_device_of(states, layout.starts)
    rows = states.float().flatten(2).flatten(0, 1)
    sums = nn.functional.embedding_bag(kept, rows, starts, mode="sum").view(-1, *states.shape[2:])
    # Normalising makes the sum as good as the mean, and keeps it within float16's range.
    return nn.functional.layer_norm(sums, sums.shape[2:])


def wrong_size(spec: EncoderSpec) -> CorefkitError:
    return CorefkitError(
        f'the encoder "{spec.name}" is not of the size that this model was trained with.\n'
        "Give a copy of the encoder named in its model.json."
    )
