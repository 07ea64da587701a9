"""Whether a difference in a score is more than the luck of which documents were drawn.

A metric is a function of counts that add up over documents, so resampling is a matrix product.
"""

from collections.abc import Callable, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Tallies = NDArray[np.float64]  # (documents, counts). CoNLL F1 has four each for MUC, B³ and CEAF-e

RESAMPLES = 10_000
LEVEL = 0.05
_ENOUGH_DOCUMENTS = 20
_CELLS_AT_ONCE = 2**22


class Interval(NamedTuple):
    low: float
    high: float


class Difference(NamedTuple):
    """The gap between two systems, which are given by their positions, and its test."""

    first: int
    second: int
    lead: float  # the first's, less the second's
    p: float
    adjusted_p: float  # by Holm's method, over all the pairs


def conll(totals: NDArray[np.float64]) -> NDArray[np.float64]:
    """Compute CoNLL F1 from summed counts (..., 12)."""
    recalled, in_key, correct, in_response = (totals[..., part::4] for part in range(4))
    recall, precision = ratio(recalled, in_key), ratio(correct, in_response)
    return np.asarray(ratio(2 * recall * precision, recall + precision).mean(axis=-1))


class Measure(NamedTuple):
    """The one figure by which systems are ranked."""

    name: str  # in JSON and CSV
    title: str
    of: Callable[[NDArray[np.float64]], NDArray[np.float64]]  # summed counts, on the last axis


CONLL = Measure("conll", "CoNLL F1", conll)


def interval(
    tallies: Tallies, resamples: int = RESAMPLES, seed: int = 0, measure: Measure = CONLL
) -> Interval:
    """The middle 95% of the scores when documents are drawn with replacement."""
    random, size = np.random.default_rng(seed), len(tallies)
    scores = [
        measure.of(random.multinomial(size, np.full(size, 1 / size), count) @ tallies)
        for count in _portions(resamples, size)
    ]
    return Interval(*np.quantile(np.concatenate(scores), [LEVEL / 2, 1 - LEVEL / 2]).tolist())


def p_value(
    first: Tallies,
    second: Tallies,
    resamples: int = RESAMPLES,
    seed: int = 0,
    measure: Measure = CONLL,
) -> float:
    """Paired approximate randomisation, two-sided. With few documents, every swap is tried."""
    random, size = np.random.default_rng(seed), len(first)
    totals = first.sum(axis=0), second.sum(axis=0)
    observed = abs(measure.of(totals[0]) - measure.of(totals[1]))

    def as_large(swaps: NDArray[np.int64]) -> int:
        moved = swaps @ (second - first)
        gaps = measure.of(totals[0] + moved) - measure.of(totals[1] - moved)
        return int((abs(gaps) >= observed - 1e-12).sum())

    if (ways := 1 << size) <= resamples:
        return as_large(np.arange(ways)[:, None] >> np.arange(size) & 1) / ways
    drawn = (random.integers(2, size=(count, size)) for count in _portions(resamples, size))
    return (1 + sum(map(as_large, drawn))) / (1 + resamples)


def holm(p_values: Sequence[float]) -> list[float]:
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.take(p_values, order) * range(len(order), 0, -1))
    return [min(1.0, each) for each in adjusted.tolist()]


def differences(systems: Sequence[Tallies], measure: Measure = CONLL) -> list[Difference]:
    """Test every pair of systems, which were scored on the same documents."""
    pairs = list(combinations(range(len(systems)), 2))
    scores = [float(measure.of(each.sum(axis=0))) for each in systems]
    raw = [p_value(systems[a], systems[b], measure=measure) for a, b in pairs]
    return [
        Difference(a, b, scores[a] - scores[b], p, adjusted)
        for (a, b), p, adjusted in zip(pairs, raw, holm(raw), strict=True)
    ]


def p_text(p: float) -> str:
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def caution(documents: int, systems: int) -> str | None:
    """Word a warning for the reader if the documents are too few to trust the tests."""
    pairs = systems * (systems - 1) // 2
    few = f"{documents} document{'s are' if documents > 1 else ' is'}"
    if documents < _ENOUGH_DOCUMENTS and 2 * pairs / 2**documents >= LEVEL:
        return f"{few} too few for any difference to be significant, or for intervals to hold."
    if documents < _ENOUGH_DOCUMENTS:
        return f"{few} few: intervals are too narrow, and only large differences can show."
    return None


def _portions(resamples: int, documents: int) -> list[int]:
    step = max(1, _CELLS_AT_ONCE // documents)
    return [min(step, resamples - done) for done in range(0, resamples, step)]


def ratio(part: Tallies, whole: Tallies, empty: float = 0) -> NDArray[np.float64]:
    # Subtraction can leave a trace of a count that should be zero.
    return np.asarray(np.divide(part, whole, out=np.full_like(part, empty), where=whole > 1e-9))
