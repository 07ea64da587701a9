"""What fine-tuning changed in an encoder: whole weights, and LoRA's adapters.

An adapter is two thin matrices whose product is added to a linear layer's weight. Adding it once,
here, makes a tuned encoder as fast as the pretrained one, and prediction needs no peft.
"""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

TunedWeights = Mapping[str, Tensor]  # named as in the encoder, or as a layer and one of these
DOWN, UP = ".lora_A", ".lora_B"  # (rank, inputs) and (outputs, rank)


@torch.no_grad()
def apply(tuned: TunedWeights, network: nn.Module) -> None:
    """Raises KeyError or RuntimeError if they were made for another network."""
    weights = network.state_dict()
    for name, value in tuned.items():
        if not name.endswith((DOWN, UP)):
            weights[name].copy_(value.view(weights[name].shape))
    for layer in (name.removesuffix(UP) for name in tuned if name.endswith(UP)):
        weights[f"{layer}.weight"].addmm_(tuned[layer + UP].float(), tuned[layer + DOWN].float())
