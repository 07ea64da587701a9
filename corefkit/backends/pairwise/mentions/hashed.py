"""Logistic regression over hashed words, which the detector and the learned attributes share.

A *template* is a tuple of arrays with a number for each example. Its combination picks one weight.
Saved weights are void if a template changes, or its place in the list.
"""

import warnings
import zlib
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from corefkit._util.arrays import Flags, Floats, Ints
from corefkit.document import Document
from corefkit.languages import plain
from corefkit.text.heads import Tree

Example = TypeVar("Example")
Fitted = TypeVar("Fitted")
Template = Sequence[NDArray[Any]]
Buckets = NDArray[np.int32]  # (examples, templates)

_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)  # 2**64 over the golden ratio, which mixes bits well
_MARGIN = 3
_CERTAIN = 8.0  # the log-odds of a label that every example has
_FOLDS = 3


class Views:
    """Hashes of each token, seen in several ways. A few places beyond either end are blank."""

    def __init__(self, document: Document) -> None:
        tokens = [*document.tokens, *[""] * _MARGIN]  # index -1 is blank too
        self.word = _hashed(tokens, plain)
        self.suffix = _hashed(tokens, lambda token: token[-3:].lower())
        self.ending = _hashed(tokens, lambda token: token[-1:].lower())
        self.shape = _hashed(tokens, _shape)
        self.tag, self.relation, self.morphology = (
            _hashed([*(getattr(word, field) for word in document.syntax), *[""] * _MARGIN], str)
            if document.syntax
            else np.zeros_like(self.word)
            for field in ("upos", "deprel", "feats")
        )
        self.edge = np.zeros_like(self.word)  # 1 where a sentence starts
        self.edge[[*(start for start, _ in document.sentences), len(document.tokens)]] = 1
        self.punctuation_before, self.capitals_before = (
            np.cumsum([0, *(test(token[:1]) for token in document.tokens)])
            for test in (lambda letter: not letter.isalnum(), str.isupper)
        )
        self.tree = Tree(document) if document.syntax else None


def _shape(token: str) -> str:
    if not token[:1].isalnum():
        return token[:1]
    return "0" if token[0].isdigit() else "Xx" if token[0].isupper() else "x"


def _hashed(tokens: Sequence[str], view: Callable[[str], str]) -> Ints:
    hashes = {token: zlib.crc32(view(token).encode(errors="replace")) for token in set(tokens)}
    return np.array([hashes[token] for token in tokens], dtype=np.int64)


def buckets(templates: Sequence[Template], bits: int) -> Buckets:
    columns = np.empty((len(templates), len(templates[0][0])), dtype=np.int32)
    for number, parts in enumerate(templates):
        mixed = np.full(columns.shape[1], number + 1 << 32, dtype=np.uint64)
        for part in parts:
            mixed ^= mixed >> np.uint64(29)
            mixed ^= part.astype(np.int64, copy=False).view(np.uint64)
            mixed *= _MULTIPLIER
        columns[number] = mixed >> np.uint64(64 - bits)
    return columns.T


def fit_weights(examples: Buckets, labels: Flags, bits: int, cost: float, seed: int) -> Floats:
    """Learn weights (2**bits,) whose sum over an example's buckets is its label's log-odds."""
    from scipy.sparse import csr_matrix
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression

    count, width = examples.shape
    if labels.all() or not labels.any():
        return np.full(2**bits, (_CERTAIN if labels.any() else -_CERTAIN) / width, np.float32)
    cells = np.ones(examples.size), examples.ravel(), np.arange(count + 1) * width
    learner = LogisticRegression(
        C=cost, solver="liblinear", dual=True, fit_intercept=False, max_iter=12, random_state=seed
    )
    # A dozen passes are as good on dev as convergence.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        learner.fit(csr_matrix(cells, (count, 2**bits)), labels)
    weights: Floats = learner.coef_[0].astype(np.float32)
    return weights


def cross_fitted(
    fit: Callable[[Sequence[Example]], Fitted], examples: Sequence[Example]
) -> tuple[Fitted, list[Fitted]]:
    """Fit a model on all the examples, and for each example one that has not seen it.

    Whatever trains on the blind models' answers then sees the mistakes that it will meet in use.
    """
    whole, folds = fit(examples), min(_FOLDS, len(examples))
    if folds < 2:
        return whole, [whole] * len(examples)
    without = [fit([e for n, e in enumerate(examples) if n % folds != k]) for k in range(folds)]
    return whole, [without[number % folds] for number in range(len(examples))]
