"""Which pairs are considered, and how their scores become entities."""

import numpy as np

from corefkit._util.arrays import Floats, Ints
from corefkit.backends.pairwise.options import Linking


def candidates(heads: Ints, window: int, same_head: int) -> Ints:
    """List each mention's earlier ones (mentions, candidates), nearest first, padded with -1.

    They are the `window` before it, and the latest `same_head` with its head from further back.
    """
    count = len(heads)
    own = np.arange(count)
    near = own[:, None] - np.arange(1, max(1, min(window, count - 1)) + 1)
    order = np.argsort(heads, kind="stable")
    beyond = np.searchsorted((heads * count + own)[order], heads * count + (own - window).clip(0))
    places = beyond[:, None] - np.arange(1, min(same_head, count) + 1)
    far = order[places.clip(0)]
    far[(places < 0) | (heads[far] != heads[:, None])] = -1
    return np.concatenate([near.clip(-1), far], axis=1)


def choices(scores: Floats, linking: Linking, threshold: float) -> Ints:
    """Choose the column of `scores` (mentions, candidates) that each mention links to, or -1."""
    yes = scores > threshold
    columns = (scores if linking == "best" else yes).argmax(axis=1)
    return np.where(yes.any(axis=1), columns, -1)


def first_mentions(antecedents: Ints) -> Ints:
    """Follow each mention's links back to the first mention of its chain."""
    firsts = np.where(antecedents < 0, np.arange(len(antecedents)), antecedents)
    while not np.array_equal(further := firsts[firsts], firsts):
        firsts = further
    return firsts
