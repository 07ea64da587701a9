"""The metrics, each as counts for one document. Counts add up, and are divided only at the end."""

from typing import NamedTuple

import numpy as np

from corefkit._util.arrays import Ints
from corefkit.scoring.alignment import Overlap
from corefkit.scoring.assignment import Floats, assign


class Score(NamedTuple):
    """A metric's recall, precision and F1, as fractions from 0 to 1."""

    recall: float
    precision: float
    f1: float


class Counts(NamedTuple):
    recalled: float
    in_key: float
    correct: float
    in_response: float

    def score(self) -> Score:
        recall = _ratio(self.recalled, self.in_key)
        precision = _ratio(self.correct, self.in_response)
        return Score(recall, precision, _ratio(2 * recall * precision, recall + precision))


def mentions(overlap: Overlap) -> Counts:
    """Count the mentions found, whatever their entity."""
    return _over_mentions(overlap.sizes.sum(), overlap.sizes.sum(), overlap)


def muc(overlap: Overlap) -> Counts:
    """Links shared by key and response (Vilain et al. 1995). A singleton has none."""
    shared = (overlap.sizes - 1).sum()
    return Counts(shared, (overlap.key_sizes - 1).sum(), shared, (overlap.response_sizes - 1).sum())


def bcub(overlap: Overlap) -> Counts:
    """For each mention, the share of its entity that is found with it (Bagga and Baldwin 1998)."""
    squares = overlap.sizes**2
    key_sizes, response_sizes = _cell_entity_sizes(overlap)
    return _over_mentions((squares / key_sizes).sum(), (squares / response_sizes).sum(), overlap)


def ceafm(overlap: Overlap) -> Counts:
    """Mentions shared under the best one-to-one pairing of entities (Luo 2005)."""
    shared = _best_pairing(overlap, overlap.sizes.astype(float))
    return _over_mentions(shared, shared, overlap)


def ceafe(overlap: Overlap) -> Counts:
    """As CEAF-m, with each pair of entities worth its Dice coefficient."""
    key_sizes, response_sizes = _cell_entity_sizes(overlap)
    shared = _best_pairing(overlap, 2 * overlap.sizes / (key_sizes + response_sizes))
    return Counts(shared, len(overlap.key_sizes), shared, len(overlap.response_sizes))


def lea(overlap: Overlap) -> Counts:
    """Each entity's share of links found, weighted by its size (Moosavi and Strube 2016).

    A singleton has one link, to itself, which is found only if it is a singleton on both sides.
    """
    key_sizes, response_sizes = _cell_entity_sizes(overlap)
    shared = _pairs(overlap.sizes) + ((key_sizes == 1) & (response_sizes == 1))
    recalled, correct = (
        (sizes * shared / np.maximum(_pairs(sizes), 1)).sum()
        for sizes in (key_sizes, response_sizes)
    )
    return _over_mentions(recalled, correct, overlap)


def coreference_links(overlap: Overlap) -> Counts:
    """Count the pairs of mentions in one entity, which are half of BLANC."""
    shared = _pairs(overlap.sizes).sum()
    return Counts(
        shared, _pairs(overlap.key_sizes).sum(), shared, _pairs(overlap.response_sizes).sum()
    )


def non_coreference_links(overlap: Overlap) -> Counts:
    """Count the pairs of mentions in different entities, which are BLANC's other half."""
    together_in_key, together_in_response = (
        _pairs(np.bincount(side, overlap.sizes).astype(np.int64)).sum()
        for side in (overlap.keys, overlap.responses)
    )
    shared = _apart(overlap.sizes) + 2 * _pairs(overlap.sizes).sum()
    shared -= together_in_key + together_in_response
    return Counts(shared, _apart(overlap.key_sizes), shared, _apart(overlap.response_sizes))


def blanc(coreference: Counts, non_coreference: Counts) -> Score:
    """The mean over the kinds of link that the key has (Luo et al. 2014)."""
    kinds = [counts.score() for counts in (coreference, non_coreference) if counts.in_key]
    return Score(*np.mean(kinds, axis=0).tolist()) if kinds else Score(0.0, 0.0, 0.0)


CONLL_METRICS = (muc, bcub, ceafe)


def _ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole else 0.0


def _pairs(sizes: Ints) -> Ints:
    return sizes * (sizes - 1) // 2


def _apart(sizes: Ints) -> int:
    return int(_pairs(sizes.sum(keepdims=True))[0] - _pairs(sizes).sum())


def _cell_entity_sizes(overlap: Overlap) -> tuple[Ints, Ints]:
    return overlap.key_sizes[overlap.keys], overlap.response_sizes[overlap.responses]


def _over_mentions(recalled: float, correct: float, overlap: Overlap) -> Counts:
    return Counts(recalled, overlap.key_sizes.sum(), correct, overlap.response_sizes.sum())


def _best_pairing(overlap: Overlap, similarity: Floats) -> float:
    return float(similarity[assign(overlap.keys, overlap.responses, similarity)].sum())
