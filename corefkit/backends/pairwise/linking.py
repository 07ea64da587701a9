"""Which pairs are considered, and how their scores become entities."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from corefkit.backends.numbering import Ints


class Pairs(NamedTuple):
    """Mention indices, ordered by anaphor and then from its nearest candidate backwards."""

    antecedents: Ints
    anaphors: Ints


def candidate_pairs(mentions: int, window: int) -> Pairs:
    distances = np.arange(1, min(window, mentions) + 1)
    anaphors, columns = np.nonzero(np.arange(mentions)[:, None] >= distances)
    return Pairs(anaphors - distances[columns], anaphors)


def closest(pairs: Pairs, yes: NDArray[np.bool_], mentions: int) -> Ints:
    """Each mention's nearest candidate that got a yes, or -1."""
    antecedents = np.full(mentions, -1)
    np.maximum.at(antecedents, pairs.anaphors[yes], pairs.antecedents[yes])
    return antecedents


def first_mentions(antecedents: Ints) -> Ints:
    """For each mention, the first of the chain that its links lead back to."""
    firsts = np.where(antecedents < 0, np.arange(len(antecedents)), antecedents)
    while not np.array_equal(further := firsts[firsts], firsts):
        firsts = further
    return firsts
