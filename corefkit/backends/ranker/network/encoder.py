"""The pretrained encoder: a vector for each token from each of its last layers."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel

from corefkit._util import note
from corefkit.backends.ranker.arrays import beside
from corefkit.backends.ranker.inputs import Layout, Specials, Subwords, Text
from corefkit.backends.ranker.model import EncoderSpec
from corefkit.backends.ranker.network import hub, packing, tuned_weights
from corefkit.backends.ranker.network.devices import fastest
from corefkit.backends.ranker.network.tuned_weights import TunedWeights
from corefkit.backends.ranker.options import (
    ENCODERS,
    MULTILINGUAL_ENCODER,
    EncoderOptions,
    Precision,
)
from corefkit.errors import CorefkitError

_LEAST_COSINE = 0.99  # between the output in fewer bits and in float32
_LENGTH_STEP = 8  # windows are padded to a multiple of this
_MOST_PADDING = 0.15  # of a group of windows
_SUBWORDS_PER_THREAD, _SUBWORDS_PER_GPU = 1024, 32_768  # in such a group
# Not cuDNN's, which is planned anew for each shape of input.
_ATTENTION = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]
_PROBE = ("Élodie", "told", "her", "brother", "that", "it", "was", "raining", ".")
_TYPICAL = (
    '" I do not mind , " he said , and the two of them walked to the station , where 12 trains '
    "were waiting . Il pleut sur Paris , mais elle ne le sait pas ."
)
TYPICAL_TEXT = _TYPICAL.split()


def pinned_spec(options: EncoderOptions, language: str) -> EncoderSpec:
    """Specify the encoder that the options name, or else the language's, as it now stands."""
    name, revision = hub.pin(options.encoder or ENCODERS.get(language, MULTILINGUAL_ENCODER))
    depth = hub.config(name, revision).num_hidden_layers
    layers = tuple(range(min(depth, options.encoder_layers or depth) + 1)[-options.mixed_layers :])
    windows = options.window, options.overlap
    return EncoderSpec(name, revision, layers, *windows, "float32", hub.loses_case(name, revision))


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
        tokeniser, network = hub.load(spec)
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
        self.first_position = packing.first_position(network.config) if device == "cuda" else None
        self.spec = replace(spec, precision=self._reduce(wanted))

    def _reduce(self, wanted: Precision | None) -> Precision:
        """Convert the network to fewer bits, unless it then fails or strays. Only ONNX has int8."""
        precision = fastest(self.device) if wanted in (None, "int8") else wanted
        if precision and precision != "float32":
            window = self.layouts([TYPICAL_TEXT])[0].windows[:1]
            expected, weights = self.states(window), dict(self.network.state_dict())
            with suppress(RuntimeError, AttributeError, TypeError):
                self.network.to(getattr(torch, precision))
                cosines = torch.cosine_similarity(self.states(window).float(), expected, -1)
                if cosines.mean() >= _LEAST_COSINE:
                    return precision
            self.network.float().load_state_dict(weights)
            if wanted:
                note(f"This encoder does not work in {precision} here, so it runs in float32.")
        return "float32"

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
            self.states([self.subwords.framed([self.subwords.specials.unknown] * spec.window)])
        except (IndexError, RuntimeError, ValueError, TypeError) as error:
            raise CorefkitError(
                f'"{spec.name}" cannot encode a window of {spec.window} subwords.\n'
                "Choose an encoder like BERT, or lower the option window."
            ) from error

    def layouts(self, texts: Sequence[Text]) -> list[Layout]:
        return self.subwords.layouts(texts, self.spec.window, self.spec.overlap)

    def encode(self, texts: Sequence[Text]) -> Iterator[Tensor]:
        """Give each text's (tokens, layers, encoder width), in float16."""
        return (each.half() for each in self.vectors(self.layouts(texts)))

    def vectors(
        self, layouts: Sequence[Layout], before: Callable[[list[int]], None] = lambda _: None
    ) -> Iterator[Tensor]:
        """Give the same in float32. On a GPU all go in one pass, or else as `run` has it."""
        if self.first_position is None:
            return map(pooled, layouts, self.run(layouts, before))
        table, joined = packing.packed(layouts, self.subwords.specials.padding)
        rows = beside(next(self.network.parameters()), table)
        states = [
            self._states(ids, own[:, None, :, None] == own[:, None, None], position_ids=positions)
            for ids, within, own in rows.split(_SUBWORDS_PER_GPU // rows.shape[2], dim=1)
            for positions in [within + self.first_position]
        ]
        lengths = [len(layout.starts) for layout in layouts]
        return iter(torch.split(pooled(joined, torch.cat(states)), lengths))

    def probe(self) -> Tensor:
        """Encode one short text, by which a model notices that its encoder has changed."""
        return next(self.encode([_PROBE]))[:, -1].float().flatten().cpu()

    def run(
        self, layouts: Sequence[Layout], before: Callable[[list[int]], None] = lambda _: None
    ) -> Iterator[Tensor]:
        """Give each layout's (windows, subwords, layers, encoder width).

        Long and short texts go together, as groups of windows of like length. `before` is told the
        numbers of each group's windows, just before they run.
        """
        windows = [window for layout in layouts for window in layout.windows]
        outputs: dict[int, Tensor] = {}
        for group in self._groups(list(map(len, windows))):
            before(group)
            outputs.update(zip(group, self.states([windows[n] for n in group]), strict=True))
        in_order = (outputs.pop(number)[: len(each)] for number, each in enumerate(windows))
        return (torch.stack([next(in_order) for _ in layout.windows]) for layout in layouts)

    def _groups(self, lengths: Sequence[int]) -> Iterator[list[int]]:
        on_cpu = self.device == "cpu"
        room = _SUBWORDS_PER_THREAD * torch.get_num_threads() if on_cpu else _SUBWORDS_PER_GPU
        waiting = sorted(range(len(lengths)), key=lambda number: -lengths[number])
        while waiting:
            longest = lengths[waiting[0]]
            shortest = (1 - 2 * _MOST_PADDING) * longest - _LENGTH_STEP
            count = sum(lengths[n] >= shortest for n in waiting[: max(1, room // longest)])
            yield waiting[:count]
            del waiting[:count]

    def states(self, windows: Sequence[list[int]]) -> Tensor:
        """Run one group, padded to its longest (windows, subwords, layers, encoder width)."""
        most = self.spec.window + len(self.subwords.framed([]))
        length = min(-(-max(map(len, windows)) // _LENGTH_STEP) * _LENGTH_STEP, most)
        padded = [w + [self.subwords.specials.padding] * (length - len(w)) for w in windows]
        arrays = np.array(padded), np.arange(length) < np.array([[len(w)] for w in windows])
        ids, mask = (beside(next(self.network.parameters()), a.astype(np.int64)) for a in arrays)
        return self._states(ids, mask)

    def _states(self, ids: Tensor, mask: Tensor, **more: Tensor) -> Tensor:
        with sdpa_kernel(_ATTENTION) if self.device == "cuda" else nullcontext():
            output = self.network(ids, attention_mask=mask, output_hidden_states=True, **more)
        return torch.stack([output.hidden_states[layer] for layer in self.spec.layers], dim=2)


def _subwords(tokeniser: Any) -> Subwords:
    encoded = tokeniser("a", return_special_tokens_mask=True)
    ids, special = encoded["input_ids"], encoded["special_tokens_mask"]
    frame = ids[: special.index(0)], ids[len(ids) - special[::-1].index(0) :]
    specials = Specials(tokeniser.unk_token_id or 0, tokeniser.pad_token_id or 0, *frame)
    return Subwords(lambda words: tokeniser(words, add_special_tokens=False)["input_ids"], specials)


def pooled(layout: Layout, states: Tensor) -> Tensor:
    """Turn (windows, subwords, layers, width) into each token's normalised mean."""
    kept, starts = beside(states, layout.kept), beside(states, layout.starts)
    rows = states.float().flatten(2).flatten(0, 1)
    sums = nn.functional.embedding_bag(kept, rows, starts, mode="sum").view(-1, *states.shape[2:])
    # Normalising makes the sum as good as the mean, and keeps it within float16's range.
    return nn.functional.layer_norm(sums, sums.shape[2:])


def wrong_size(spec: EncoderSpec) -> CorefkitError:
    return CorefkitError(
        f'the encoder "{spec.name}" is not of the size that this model was trained with.\n'
        "Give a copy of the encoder named in its model.json."
    )
