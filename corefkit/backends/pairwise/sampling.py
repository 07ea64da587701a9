"""Which pairs a classifier learns from."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from corefkit._util.arrays import Flags, Floats, Ints
from corefkit.backends.pairwise.mentions.outline import Recurrence
from corefkit.backends.pairwise.options import TrainingSet

_NEGATIVES_EACH = {"small": 1, "medium": 2, "big": 3}
_POSITIVE_SHARE = 0.2  # CROC's


class Sample(NamedTuple):
    """Pairs of one document's mentions."""

    m1: Ints
    m2: Ints
    weights: Floats


def croc_sample(entities: Ints, size: TrainingSet, random: np.random.Generator) -> Sample:
    """Take neighbours in a chain, and a few negatives for each mention, as CROC's program does.

    The negatives come from between a mention and its antecedent, or from anywhere if it has none.
    """
    own, back = np.arange(len(entities)), Recurrence.of(entities).back
    room = np.where(back > 0, back - 1, own)
    drawn = np.zeros((len(own), 0), dtype=np.int64)  # distances, less 1
    for taken in range(_NEGATIVES_EACH[size]):
        draw = random.integers(np.maximum(room - taken, 1))
        for earlier in np.sort(drawn, axis=1).T:  # step over those already drawn
            draw += draw >= earlier
        drawn = np.column_stack([drawn, draw])
    rows, columns = np.nonzero(np.arange(drawn.shape[1]) < room[:, None])
    m1 = np.concatenate([(own - back)[back > 0], rows - drawn[rows, columns] - 1])
    return Sample(m1, np.concatenate([own[back > 0], rows]), np.ones(len(m1), dtype=np.float32))


class CandidatePairs(NamedTuple):
    """All of one document's candidate pairs."""

    m1: NDArray[np.int32]
    m2: NDArray[np.int32]
    corefer: Flags
    interest: Floats  # higher for those that are hard to tell: near, or of the same head

    @classmethod
    def of(cls, candidates: Ints, entities: Ints, heads: Ints) -> "CandidatePairs":
        m2, columns = np.nonzero(candidates >= 0)
        m1 = candidates[m2, columns]
        interest = np.where(heads[m1] == heads[m2], 0.5, 0) + 4 / (4 + columns)
        corefer = entities[m1] == entities[m2]
        return cls(m1.astype(np.int32), m2.astype(np.int32), corefer, interest.astype(np.float32))


def candidate_samples(
    listed: Sequence[CandidatePairs], limit: int, random: np.random.Generator
) -> list[Sample]:
    """Take every candidate pair, or if there are more than `limit`, a sample of them.

    The sample favours pairs of high interest. Weights make up for that within each class.
    """
    corefer = np.concatenate([each.corefer for each in listed])
    interest = np.concatenate([each.interest for each in listed])
    positives = min(int(corefer.sum()), max(int(_POSITIVE_SHARE * limit), limit - (~corefer).sum()))
    weights = np.zeros(len(corefer), dtype=np.float32)
    for members, wanted in (corefer, positives), (~corefer, limit - positives):
        chances = _chances(interest[members], wanted)
        drawn = random.random(len(chances), dtype=np.float32) < chances
        weights[members] = drawn / chances * (drawn.sum() / max(1, len(drawn)))
    parts = np.split(weights, np.cumsum([len(each.m1) for each in listed]))
    return [
        Sample(m1[part > 0].astype(np.int64), m2[part > 0].astype(np.int64), part[part > 0])
        for (m1, m2, _, _), part in zip(listed, parts, strict=False)
    ]


def _chances(interest: Floats, wanted: int) -> Floats:
    """Scale `interest` into probabilities that add up to `wanted`, with none above 1."""
    if wanted >= len(interest):
        return np.ones_like(interest)
    chances = interest
    for _ in range(5):
        chances = np.minimum(chances * np.float32(wanted / chances.sum(dtype=float)), 1)
    return chances
