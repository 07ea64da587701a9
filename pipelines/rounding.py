"""Make a trained ranker small enough to ship.

Layers that were tuned whole are kept as their change, rounded to a few levels, which deflate to
about three bits a weight. Adapters and the network above go into float16, with so few digits that
a wheel deflates them by a third.
"""

import json
import zlib
from pathlib import Path

import torch
from torch import Tensor

from corefkit._util import unpack
from corefkit.backends.ranker.model import Ranker
from corefkit.backends.ranker.network import Encoder, TunedWeights, Weights
from corefkit.backends.ranker.network.tuned_weights import DOWN, LEVELS, STEPS, UP
from corefkit.models.card import FILE_NAME

_STEP = 0.5  # of the spread of a row's changes


def shrink(folder: Path) -> None:
    ranker = Ranker.read(folder, json.loads((folder / FILE_NAME).read_bytes())["state"])
    weights = Weights.of(ranker)
    pretrained = Encoder(ranker.encoder, "float32", "cpu").network.state_dict()
    tuned = rounded(weights.tuned, pretrained)
    network = {k: coarse(v) if v.dim() > 1 else v for k, v in weights.network.items()}
    probe = Encoder(ranker.encoder, "float32", "cpu", tuned).probe()
    unpack(weights._replace(network=network, tuned=tuned, probe=probe).files(), folder)


def coarse(weight: Tensor) -> Tensor:
    """Round to float16 with the last five of its ten binary digits 0."""
    return ((weight.half().view(torch.int16) + 16) & -32).view(torch.float16)


def rounded(tuned: TunedWeights, pretrained: TunedWeights) -> dict[str, Tensor]:
    kept = dict(tuned)
    for name, weight in tuned.items():
        if name.endswith((DOWN, UP)):
            kept[name] = coarse(weight)
        elif weight.dim() == 2 and not name.endswith(STEPS):
            change = kept.pop(name) - pretrained[name]
            steps = (_STEP * change.square().mean(1, keepdim=True).sqrt()).clamp(min=1e-12)
            levels = (change / steps).round().clamp(-127, 127).to(torch.int8)
            packer = zlib.compressobj(strategy=zlib.Z_HUFFMAN_ONLY)  # nothing in them repeats
            packed = bytearray(packer.compress(levels.numpy()) + packer.flush())
            kept |= {
                name + LEVELS: torch.frombuffer(packed, dtype=torch.uint8),
                name + STEPS: steps,
            }
    return kept
