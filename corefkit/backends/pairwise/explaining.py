"""Why a pair got its score, in the same way for every classifier."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from corefkit._util.arrays import Floats
from corefkit.backends.pairwise.classifiers.base import Classifier
from corefkit.document import Reason

TYPICAL_PAIRS = 16
_REASONS = 5


def reasons(
    classifier: Classifier[Any], pair: Floats, typical: Floats, names: Sequence[str]
) -> tuple[Reason, ...]:
    """A feature's weight is what the score loses when it takes typical training pairs' values."""
    swapped = np.eye(len(names), dtype=bool)[:, None]  # (features, 1, features)
    variants = np.where(swapped, typical, pair).reshape(-1, len(names))
    own, *others = classifier.scores(np.vstack([pair, variants]))
    weights = (own - np.reshape(others, (len(names), -1))).mean(axis=1)
    return tuple(
        Reason(names[n], classifier.kinds[n].show(float(pair[n])), float(f"{weights[n]:.3g}"))
        for n in np.argsort(-np.abs(weights), kind="stable")[:_REASONS]
        if weights[n]
    )
