"""The encoder as training sees it: frozen layers from the cache, and any that are tuned on top."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import torch
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from corefkit._util import digest, to_json
from corefkit.backends.ranker.inputs import Text
from corefkit.backends.ranker.network import Encoder, EncoderSpec, pooled, precision
from corefkit.backends.ranker.options import RankerOptions
from corefkit.backends.ranker.training.cache import Cache
from corefkit.errors import CorefkitError

Weights = Mapping[str, Tensor]  # named as in the encoder


class CachedEncoder(nn.Module):
    def __init__(self, encoder: Encoder, tuned: Weights) -> None:
        super().__init__()
        self.cache = Cache(_cache_key(encoder, tuned), encoder.encode, _token_bytes(encoder))

    def forward(self, text: Text) -> Tensor:
        return self.cache.features(text)


class TunedEncoder(nn.Module):
    """The top layers are trained. The output of those below is cached, a window at a time."""

    def __init__(
        self, spec: EncoderSpec, options: RankerOptions, device: str, tuned: Weights
    ) -> None:
        super().__init__()
        self._spec, self._options, self._device, depth = spec, options, device, max(spec.layers)
        self._base = 0 if options.tuned_layers == "all" else max(0, depth - options.tuned_layers)
        whole = Encoder(replace(spec, layers=(self._base, depth)), "float32", "cpu", tuned)
        self._prefix, layers = _stack(whole, depth)
        self.top = layers[self._base :]
        self._check(whole)
        self.top.requires_grad_().to(device)

        kept = (*(layer for layer in spec.layers if layer < self._base), self._base)
        frozen = tuple(f"{self._prefix}.{number}." for number in range(self._base))
        self._below = {name: value for name, value in tuned.items() if name.startswith(frozen)}
        self._lower = Encoder(replace(spec, layers=kept), options.precision, device, self._below)
        key = [_cache_key(self._lower, self._below), "windows"]
        self.cache = Cache(key, self._windows, _token_bytes(self._lower) * 3 // 2)

    def _check(self, whole: Encoder) -> None:
        """Layers can be run apart from their network only if they take nothing but its states."""
        [states] = whole.run(whole.layouts([["So", "it", "goes", "."]]))
        try:
            fits = torch.allclose(self._above(states[:, :, 0])[-1], states[:, :, 1], atol=1e-2)
        except (TypeError, ValueError, RuntimeError, AttributeError):
            fits = False
        if not fits:
            raise _untunable(self._spec)

    def _windows(self, texts: Sequence[Text]) -> Iterator[Tensor]:
        return (each.half() for each in self._lower.run(self._lower.layouts(texts)))

    def forward(self, text: Text) -> Tensor:
        below = self.cache.features(text).to(self._device).float().unbind(2)
        reduced = self._options.mixed_precision and precision.has_bfloat16(self._device)
        with torch.autocast(self._device, torch.bfloat16, enabled=reduced):
            above = self._above(below[-1])
        mixed = [*below, *above][-len(self._spec.layers) :]
        [layout] = self._lower.layouts([text])
        return pooled(layout, torch.stack([each.float() for each in mixed], dim=2))

    def _above(self, states: Tensor) -> list[Tensor]:
        """Each tuned layer's output (windows, subwords, encoder width)."""
        outputs = []
        for layer in self.top:
            if self._options.gradient_checkpointing and layer.training:
                output = checkpoint(layer, states, use_reentrant=False)
            else:
                output = layer(states)
            outputs.append(states := output[0] if isinstance(output, tuple) else output)
        return outputs

    def tuned(self) -> Weights:
        own = {
            f"{self._prefix}.{number}.{name}": value.cpu().clone()
            for number, layer in enumerate(self.top, self._base)
            for name, value in layer.state_dict().items()
        }
        return self._below | own


def _stack(encoder: Encoder, depth: int) -> tuple[str, nn.ModuleList]:
    for name, module in encoder.network.named_modules():
        if isinstance(module, nn.ModuleList) and len(module) == depth:
            return name, module
    raise _untunable(encoder.spec)


def _untunable(spec: EncoderSpec) -> CorefkitError:
    return CorefkitError(
        f'the layers of "{spec.name}" cannot be fine-tuned apart from the rest.\n'
        "Choose an encoder built like BERT or RoBERTa, or set tuned_layers=0."
    )


def _cache_key(encoder: Encoder, tuned: Weights) -> object:
    sums = {name: value.double().abs().sum().item() for name, value in tuned.items()}
    return to_json(encoder.spec) | ({"tuned": digest(sums)} if tuned else {})


def _token_bytes(encoder: Encoder) -> int:
    return 2 * len(encoder.spec.layers) * encoder.width
