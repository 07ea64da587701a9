"""What fine-tuning changed in an encoder: whole weights, their rounded changes, and adapters.

A change is a few levels for each weight, deflated, and a step for each row that multiplies them.
A LoRA adapter is two thin matrices whose product is added to a linear layer's weight. Adding it
once, here, makes a tuned encoder as fast as the pretrained one, and prediction needs no peft.
"""

import zlib
from collections.abc import Mapping

import torch
from torch import Tensor, nn

TunedWeights = Mapping[str, Tensor]  # named as in the encoder, or as a layer and one of these
DOWN, UP = ".lora_A", ".lora_B"  # (rank, inputs) and (outputs, rank)
LEVELS, STEPS = ".levels", ".steps"  # after a weight's name


@torch.no_grad()
def apply(tuned: TunedWeights, network: nn.Module) -> None:
    """Raises KeyError or RuntimeError if they were made for another network."""
    weights = network.state_dict()
    for name, value in tuned.items():
        if name.endswith(LEVELS):
            weight = weights[name := name.removesuffix(LEVELS)]
            levels = torch.frombuffer(
                bytearray(zlib.decompress(value.numpy().data)), dtype=torch.int8
            )
            weight += levels.view(weight.shape) * tuned[name + STEPS]
        elif not name.endswith((DOWN, UP, STEPS)):
            weights[name].copy_(value.view(weights[name].shape))
    for layer in (name.removesuffix(UP) for name in tuned if name.endswith(UP)):
        weights[f"{layer}.weight"].addmm_(tuned[layer + UP].float(), tuned[layer + DOWN].float())
