"""The encoder in fewer bits, where the device is faster so."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from corefkit.backends.ranker.network import int8
from corefkit.backends.ranker.network.devices import processor_has
from corefkit.backends.ranker.options import Precision
from corefkit.errors import warn

_LEAST_COSINE = 0.99


def has_bfloat16(device: str) -> bool:
    if device == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return device == "cpu" and processor_has("avx512_bf16", "amx_bf16")


def fastest(device: str) -> Precision:
    if device != "cpu":
        return "float16"
    if has_bfloat16(device):
        return "bfloat16"
    return "int8" if processor_has("avx2") else "float32"


def reduce(
    network: nn.Module,
    run: Callable[[], Tensor],
    asked: Precision | None,
    device: str,
    in_int8: int8.Replacement = int8.for_prediction,
) -> Precision:
    """Convert a float32 network, and return what it now is.

    If `run`, which encodes a short text, then fails or strays, the network is left as it was.
    """
    precision = asked or fastest(device)
    if precision == "float32":
        return precision
    expected = run()
    weights = dict(network.state_dict())
    undo: Callable[[], object] = lambda: network.float().load_state_dict(weights)  # noqa: E731
    try:
        if precision != "int8":
            network.to(getattr(torch, precision))
        elif device == "cpu":
            undo = int8.quantise(network, run, in_int8)
        else:
            raise RuntimeError("int8 is for the CPU")
        if torch.cosine_similarity(run(), expected, dim=-1).mean() >= _LEAST_COSINE:
            return precision
    except (RuntimeError, AttributeError, TypeError):
        pass
    undo()
    if asked:
        warn(f"this encoder does not work in {asked} on this {device}, so it runs in float32.")
    return "float32"
