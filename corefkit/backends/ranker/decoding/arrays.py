"""Decoding runs on numpy's arrays and on torch's tensors alike. Here is where the two differ."""

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = Any  # of either kind


def namespace(array: Array) -> Any:
    """numpy or torch. Code calls it `xp`, and uses only what both spell alike."""
    return sys.modules[type(array).__module__.partition(".")[0]]


def beside(other: Array, array: NDArray[Any]) -> Array:
    """The array as the other's kind, on its device."""
    return namespace(other).asarray(array, device=other.device)


def on_host(array: Array) -> NDArray[Any]:
    return array if isinstance(array, np.ndarray) else array.detach().cpu().numpy()


def filled(like: Array, shape: Sequence[int], value: float = 0) -> Array:
    return namespace(like).full(tuple(shape), value, dtype=like.dtype, device=like.device)


def side_by_side(arrays: Sequence[Array], padding: float = 0) -> Array:
    """(longest, arrays, ...)."""
    shape = max(map(len, arrays)), len(arrays), *arrays[0].shape[1:]
    together = filled(arrays[0], shape, padding)
    for column, array in enumerate(arrays):
        together[: len(array), column] = array
    return together


def largest(scores: Array, count: int) -> Array:
    """The columns of each row's largest, in any order."""
    if isinstance(scores, np.ndarray):
        return scores.argpartition(-count, 1)[:, -count:]
    return scores.topk(count).indices


def log_sum_exp(scores: Array, axis: int) -> Array:
    xp = namespace(scores)
    top = xp.amax(scores, axis, keepdims=True).clip(min=-1e9)
    return (xp.log(xp.exp(scores - top).sum(axis, keepdims=True)) + top).squeeze(axis)


def probabilities(log_odds: Array) -> NDArray[Any]:
    return np.asarray(np.exp(-np.logaddexp(0, -on_host(log_odds))))
