"""The encoder as training sees it: frozen layers from the cache, and any that are tuned on top."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Self

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence
from torch.utils.checkpoint import checkpoint

from corefkit._util import digest, to_json
from corefkit.backends.ranker.inputs import Text
from corefkit.backends.ranker.model import EncoderSpec
from corefkit.backends.ranker.network import Encoder, TunedWeights
from corefkit.backends.ranker.network.devices import has_bfloat16
from corefkit.backends.ranker.network.encoder import TYPICAL_TEXT
from corefkit.backends.ranker.options import RankerOptions
from corefkit.backends.ranker.training.cache import Cache
from corefkit.backends.ranker.training.tuning import FullTuning, Lora
from corefkit.errors import CorefkitError


class CachedEncoder(nn.Module):
    """A frozen encoder, whose output for each text is worked out once."""

    def __init__(self, encoder: Encoder, tuned: TunedWeights) -> None:
        super().__init__()
        self.cache = Cache(_cache_key(encoder, tuned), encoder.encode, _token_bytes(encoder))

    def forward(self, texts: Sequence[Text]) -> list[Tensor]:
        return list(map(self.cache.features, texts))


class TunedEncoder(nn.Module):
    """The top layers are trained, within the encoder's own forward pass.

    That pass makes the masks and positions, which every architecture does in its own way. The
    frozen layers do no work in it: they hand on their output from the cache. Only the first runs,
    because some encoders, such as T5, take their positions from it.
    """

    _below: Tensor  # what is cached of the group of windows in hand
    _first: Any  # the first layer's output for it

    def __init__(
        self, spec: EncoderSpec, options: RankerOptions, device: str, tuned: TunedWeights
    ) -> None:
        super().__init__()
        depth = max(spec.layers)
        frozen = 0 if options.tuned_layers == "all" else max(0, depth - options.tuned_layers)
        self._encoder = Encoder(spec, "float32", device, tuned)
        self._reduced = options.mixed_precision and has_bfloat16(device)
        self.network = self._encoder.network
        if self._reduced and device == "cpu":  # the fused kernel's gradient is twice as slow there
            self.network.set_attn_implementation("eager")  # type: ignore[operator]
        prefix, layers = _stack(self._encoder, depth)
        names = [f"{prefix}.{number}." for number in range(depth)]

        self.cache: Cache | None = None
        if frozen > 1 and device != "cuda":  # which runs them sooner than a disk reads
            self._kept = [*(n for n in spec.layers if n < frozen), frozen]
            # With one layer to spare, since some encoders normalise their last layer's output.
            lower_spec = replace(spec, layers=(*self._kept, frozen + 1))
            below = {k: v for k, v in tuned.items() if k.startswith(tuple(names[:frozen]))}
            self._lower = Encoder(lower_spec, options.precision, device, below)
            key = [_cache_key(self._lower, below), "windows", self._kept]
            self.cache = Cache(key, self._windows, _token_bytes(self._lower))
            self._skip(layers[:frozen])

        top, rank = tuple(names[frozen:]), options.lora_rank
        self.tuning = (
            Lora(self.network, top, tuned, rank) if rank else FullTuning(self.network, top, tuned)
        )
        is_quick = options.quick_tuning and device == "cpu"
        self._drops_out = not (rank or is_quick)  # it is slow, and adapters do not need it
        if is_quick:
            self._quicken(layers[frozen:])
        for layer in layers[frozen:] if options.gradient_checkpointing else ():
            layer.forward = partial(checkpoint, layer.forward, use_reentrant=False)
        for linear in self.network.modules() if self._reduced else ():
            if isinstance(linear, nn.Linear) and not linear.weight.requires_grad:
                linear.bfloat16()  # once, where autocast would convert it in every step

    def train(self, mode: bool = True) -> Self:
        return super().train(mode and self._drops_out)

    def forward(self, texts: Sequence[Text]) -> list[Tensor]:
        """Give each text's (tokens, layers, encoder width)."""
        layouts, device = self._encoder.layouts(texts), self._encoder.device
        cached = [w for text in texts for w in self.cache.features(text)] if self.cache else []

        def fetch(group: list[int]) -> None:
            if cached:
                below = pad_sequence([cached[number] for number in group], batch_first=True)
                self._below = below.to(device, non_blocking=True)

        with torch.autocast(device, torch.bfloat16, enabled=self._reduced):
            return list(self._encoder.vectors(layouts, fetch))

    def _windows(self, texts: Sequence[Text]) -> Iterator[Tensor]:
        """Give what is cached of each text (windows, subwords, kept layers, encoder width)."""
        limit = torch.finfo(torch.float16).max
        for states in self._lower.run(self._lower.layouts(texts)):
            yield states[:, :, :-1].float().clamp(-limit, limit).half()

    def _quicken(self, layers: nn.ModuleList) -> None:
        """Compile the layers."""
        try:
            torch.compile(torch.neg)(torch.zeros(1))
        except RuntimeError as error:
            raise CorefkitError(
                "quick_tuning needs a C++ compiler.\nInstall g++, or leave the option out."
            ) from error
        torch._dynamo.config.recompile_limit = 32  # with and without a mask, a gradient, a batch
        torch._functorch.config.activation_memory_budget = 0.68  # what is cheap is worked out again
        for layer in layers:
            for part in list(layer.modules())[1:]:
                part._forward_hooks.clear()  # these record attention, and would split the graph
            layer.forward = torch.compile(layer.forward, dynamic=True)

    def _skip(self, layers: nn.ModuleList) -> None:
        """Make the layers read the cache, and check that the encoder's output stays the same."""
        expected = self._trial()
        layers[0].register_forward_hook(lambda _, __, output: setattr(self, "_first", output))
        for number, layer in enumerate(layers[1:], 2):
            layer.forward = partial(self._replayed, number)
        self._below = next(self._windows([TYPICAL_TEXT]))
        if torch.cosine_similarity(self._trial(), expected, dim=-1).mean() < 0.98:
            raise _untunable(self._encoder.spec)

    @torch.no_grad()
    def _trial(self) -> Tensor:
        return next(self._encoder.run(self._encoder.layouts([TYPICAL_TEXT])))

    def _replayed(self, layer: int, states: Tensor, *_: Any, **__: Any) -> Any:
        """Give that layer's output, in the form that the first one gave its own."""
        if layer in self._kept:
            cached = self._below[:, :, self._kept.index(layer)].float()
            states = functional.pad(cached, (0, 0, 0, states.shape[1] - cached.shape[1]))
        return (states, *self._first[1:]) if isinstance(self._first, tuple) else states


def _stack(encoder: Encoder, depth: int) -> tuple[str, nn.ModuleList]:
    for name, module in encoder.network.named_modules():
        if isinstance(module, nn.ModuleList) and len(module) == depth:
            return name, module
    raise _untunable(encoder.spec)


def _untunable(spec: EncoderSpec) -> CorefkitError:
    return CorefkitError(
        f'the layers of "{spec.name}" cannot be fine-tuned apart from the rest.\n'
        "Choose an encoder that is a plain stack of layers, or set tuned_layers=0."
    )


def sums(tuned: TunedWeights) -> dict[str, float]:
    """Sum up weights, well enough to tell them from any others.

    NumPy adds them up, since torch's last digits depend on the number of threads.
    """
    return {
        name: float(value.detach().cpu().double().abs().numpy().sum())
        for name, value in tuned.items()
    }


def _cache_key(encoder: Encoder, tuned: TunedWeights) -> object:
    return to_json(encoder.spec) | ({"tuned": digest(sums(tuned))} if tuned else {})


def _token_bytes(encoder: Encoder) -> int:
    return 2 * len(encoder.spec.layers) * encoder.width
