"""Code without weights runs on numpy's arrays and torch's tensors alike. Here the two differ."""

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = Any  # of either kind


def namespace(array: Array) -> Any:
    """Return numpy or torch. Code calls it `xp`, and uses only what both spell alike."""
    return sys.modules[type(array).__module__.partition(".")[0]]


def beside(other: Array, array: NDArray[Any]) -> Array:
    """Put the array on the other's device, without waiting for that device."""
    if isinstance(other, np.ndarray):
        return array
    tensor = namespace(other).from_numpy(array)
    return (tensor.pin_memory() if other.is_cuda else tensor).to(other.device, non_blocking=True)


def on_host(array: Array) -> NDArray[Any]:
    """Fetch an array as numpy's. On a GPU this waits for all earlier work."""
    return array if isinstance(array, np.ndarray) else array.detach().cpu().numpy()


def cast(array: Array, dtype: str) -> Array:
    """Convert an array to the type of that name."""
    xp = namespace(array)
    return xp.asarray(array, dtype=getattr(xp, dtype), device=array.device)


def filled(like: Array, shape: Sequence[int], value: float = 0) -> Array:
    """Make an array of one value, with the type and device of `like`."""
    return namespace(like).full(tuple(shape), value, dtype=like.dtype, device=like.device)


def count_up(like: Array, count: int) -> Array:
    """Make the numbers below `count`, on the device of `like`."""
    return namespace(like).arange(count, device=like.device)


def largest(scores: Array, count: int) -> Array:
    """Find the columns of each row's largest scores, in any order."""
    if isinstance(scores, np.ndarray):
        return scores.argpartition(-count, 1)[:, -count:]
    return scores.topk(count, sorted=False).indices


def running_maximum(rows: Array) -> Array:
    """Replace each value by the largest so far in its row."""
    return np.maximum.accumulate(rows, 1) if isinstance(rows, np.ndarray) else rows.cummax(1).values


def log_sum_exp(scores: Array, axis: int) -> Array:
    """Add up scores that are logarithms."""
    xp = namespace(scores)
    top = xp.amax(scores, axis, keepdims=True).clip(min=-1e9)
    return (xp.log(xp.exp(scores - top).sum(axis, keepdims=True)) + top).squeeze(axis)


def probabilities(log_odds: Array) -> NDArray[Any]:
    """Turn log-odds into probabilities, on the host."""
    return np.asarray(np.exp(-np.logaddexp(0, -on_host(log_odds))))
