"""Where the ranker runs."""

from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor

from corefkit.errors import CorefkitError


def choose_device(name: str) -> str:
    available = {
        "cuda": torch.cuda.is_available(),
        "mps": torch.backends.mps.is_available(),
        "cpu": True,
    }
    if name == "auto":
        return next(device for device, present in available.items() if present)
    if not available[name]:
        raise CorefkitError(
            f"there is no {name} device here that torch {torch.__version__} can use.\n"
            "Pass --device cpu, or install a build of torch for your GPU."
        )
    return name


def on_device_of(other: Tensor, array: NDArray[Any]) -> Tensor:
    """The array as a tensor on the other's device."""
    return torch.as_tensor(array, device=other.device)


def processor_has(*features: str) -> bool:
    """Whether it has any of these x86 features. An older torch knows of only a few."""
    if hasattr(torch.cpu, "get_capabilities"):
        return any(map(torch.cpu.get_capabilities().get, features))
    older = {"avx2": "avx2", "avx512_bf16": "avx512_bf16", "avx512_vnni": "vnni"}
    return any(getattr(torch.cpu, f"_is_{older.get(name)}_supported", bool)() for name in features)
