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


def beside(other: Tensor, array: NDArray[Any]) -> Tensor:
    """The array as a tensor on the other's device."""
    return torch.as_tensor(array, device=other.device)
