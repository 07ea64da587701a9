"""The two ways to fine-tune layers. Each opens them to training, and says what to save of them.

Both take a network to which the `earlier` tuned weights have been applied, and `top`, the
beginnings of the names of the layers to train.
"""

import torch
from torch import nn

from corefkit.backends.ranker.network.tuned_weights import DOWN, UP, TunedWeights


class FullTuning:
    def __init__(self, network: nn.Module, top: tuple[str, ...], earlier: TunedWeights) -> None:
        self._untouched = {k: v for k, v in earlier.items() if not k.startswith(top)}
        self._trained = {
            name: weight.requires_grad_()
            for name, weight in network.named_parameters()
            if name.startswith(top)
        }

    def weights(self) -> TunedWeights:
        return self._untouched | {k: v.detach().cpu().clone() for k, v in self._trained.items()}


class Lora:
    """An adapter on each linear layer. An earlier one of the same rank is trained on."""

    @torch.no_grad()
    def __init__(
        self, network: nn.Module, top: tuple[str, ...], earlier: TunedWeights, rank: int
    ) -> None:
        from peft import LoraConfig, inject_adapter_in_model

        names = [
            name
            for name, module in network.named_modules()
            if name.startswith(top) and isinstance(module, nn.Linear)
        ]
        inject_adapter_in_model(LoraConfig(r=rank, lora_alpha=rank, target_modules=names), network)
        self._untouched, self._trained = dict(earlier), dict[str, nn.Parameter]()
        for name in names:
            layer = network.get_submodule(name)
            layer.cast_input_dtype_enabled = False  # type: ignore[assignment]  # autocast does it
            down, up = (layer.get_parameter(f"{part[1:]}.default.weight") for part in (DOWN, UP))
            self._trained |= {name + DOWN: down, name + UP: up}
            if len(earlier.get(name + DOWN, ())) == rank:
                down.copy_(self._untouched.pop(name + DOWN))
                up.copy_(self._untouched.pop(name + UP))
                layer.get_parameter("base_layer.weight").addmm_(up, down, alpha=-1)

    def weights(self) -> TunedWeights:
        """In float16. Two adapters of one layer become one, whose rank is the sum of theirs."""
        weights = dict(self._untouched)
        for name, value in self._trained.items():
            parts = [*([weights[name]] if name in weights else []), value.detach().cpu().half()]
            weights[name] = torch.cat(parts, dim=int(name.endswith(UP)))
        return weights
