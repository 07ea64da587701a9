"""A learned mention detector: logistic regression over hashed features of a span's edges."""

import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from corefkit.backends.nesting import uncrossed
from corefkit.backends.numbering import Ints
from corefkit.document import Document, Mention
from corefkit.errors import CorefkitError
from corefkit.progress import track

Hashes = NDArray[np.uint64]

_HASH_BITS = 19
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)  # 2**64 over the golden ratio, which mixes bits well
_MOST_NEGATIVES = 600_000
_THRESHOLDS = np.linspace(-3, 3, 25)
_MARGIN = 2  # how many tokens beyond a span the features look at


@dataclass(frozen=True)
class Detector:
    weights: NDArray[np.float32]
    threshold: float
    max_span: int

    @classmethod
    def fit(
        cls, train: Sequence[Document], dev: Sequence[Document], max_span: int, seed: int
    ) -> "Detector":
        """Learn the referring mentions of `train`. The threshold is the best for F1 on dev."""
        weights = _fit_weights(train, max_span, seed)
        scored = [cls(weights, 0, max_span)._scored(document) for document in dev]
        scores = np.concatenate([scores for _, scores in scored])
        right = np.concatenate(
            [_labels(d, spans) for d, (spans, _) in zip(dev, scored, strict=True)]
        )
        gold = sum(len(entity) for document in dev for entity in document.entities)
        f1 = [2 * right[scores > t].sum() / max(1, gold + (scores > t).sum()) for t in _THRESHOLDS]
        return cls(weights, float(_THRESHOLDS[np.argmax(f1)]), max_span)

    def find(self, document: Document) -> list[Mention]:
        """The spans above the threshold, in text order, less any that crosses a better one."""
        spans, scores = self._scored(document)
        above = scores > self.threshold
        ranked = spans[above][np.argsort(-scores[above], kind="stable")]
        return [Mention((span,)) for span in uncrossed(ranked.tolist(), len(document.tokens))]

    def _scored(self, document: Document) -> tuple[Ints, NDArray[np.float32]]:
        spans = _candidates(document, self.max_span)
        return spans, self.weights[_features(document, spans)].sum(axis=1)


def _fit_weights(documents: Sequence[Document], max_span: int, seed: int) -> NDArray[np.float32]:
    from scipy.sparse import csr_matrix
    from sklearn.linear_model import LogisticRegression

    random = np.random.default_rng(seed)
    share = _MOST_NEGATIVES / (max_span * sum(len(document.tokens) for document in documents))
    rows, labels = [], []
    for document in track(documents, "Learning mentions"):
        spans = _candidates(document, max_span)
        right = _labels(document, spans)
        drawn = right | (random.random(len(spans)) < share)
        rows.append(_features(document, spans[drawn]))
        labels.append(right[drawn])
    columns, targets = np.concatenate(rows), np.concatenate(labels)
    if targets.all() or not targets.any():
        raise CorefkitError(
            f"mentions cannot be learned: {'every' if targets.any() else 'no'} span of up to "
            f"{max_span} tokens in the training documents is one.\n"
            "Train on more text, or pass --given mentions."
        )
    pointers = np.arange(len(columns) + 1) * columns.shape[1]
    matrix = csr_matrix(
        (np.ones(columns.size), columns.ravel(), pointers), (len(columns), 2**_HASH_BITS)
    )
    matrix.sum_duplicates()
    learner = LogisticRegression(
        solver="liblinear", fit_intercept=False, tol=1e-3, random_state=seed
    )
    weights: NDArray[np.float32] = learner.fit(matrix, targets).coef_[0].astype(np.float32)
    return weights


def _candidates(document: Document, max_span: int) -> Ints:
    """Every span (spans, 2) of up to `max_span` tokens within a sentence."""
    sentences = np.array(document.sentences, dtype=np.int64).reshape(-1, 2)
    limits = np.repeat(sentences[:, 1], sentences[:, 1] - sentences[:, 0])
    ends = np.arange(len(limits))[:, None] + np.arange(1, max_span + 1)
    starts, widths = np.nonzero(ends <= limits[:, None])
    return np.stack([starts, starts + widths + 1], axis=1)


def _labels(document: Document, spans: Ints) -> NDArray[np.bool_]:
    size = len(document.tokens) + 1
    gold = [m.start * size + m.end for m in document.mentions if len(m.spans) == 1]
    return np.isin(spans[:, 0] * size + spans[:, 1], gold)


def _features(document: Document, spans: Ints) -> NDArray[np.int32]:
    """The weights (spans, templates) that each span sums. Changing these voids saved models."""
    tokens = ["", "", *document.tokens, "", ""]
    word, suffix, shape = (_hashed(tokens, view) for view in (str.lower, _suffix, _shape))
    first, last = spans[:, 0] + _MARGIN, spans[:, 1] - 1 + _MARGIN
    width = np.minimum(last - first, 8).astype(np.uint64)
    alone = np.minimum(width, 1)
    punctuation, capitals = (
        _count_inside(np.array([test(token) for token in tokens]), first, last)
        for test in (lambda token: not token[:1].isalnum(), lambda token: token[:1].isupper())
    )
    second, penultimate = np.minimum(first + 1, last), np.maximum(last - 1, first)
    templates = [
        (width,),
        (word[first], width),
        (word[first], alone),
        (word[last], alone),
        (word[last], width),
        (word[first - 1], alone),
        (word[last + 1], alone),
        (word[second], alone),
        (word[penultimate], alone),
        (word[np.maximum(last - 2, first)], width),
        (word[np.minimum(first + 2, last)], width),
        (word[first], word[last]),
        (word[first], word[second]),
        (word[first - 1], word[first]),
        (word[first - 2], word[first - 1]),
        (word[last], word[last + 1]),
        (word[last + 1], word[last + 2]),
        (word[first], word[last + 1], width),
        (suffix[last], alone),
        (suffix[first], alone),
        (suffix[last + 1], alone),
        (suffix[first - 1], alone),
        (shape[first - 1], shape[first], alone),
        (shape[last], shape[last + 1], alone),
        (shape[first - 1], shape[first], shape[last], shape[last + 1], width),
        (word[first], shape[last], width),
        (word[first - 1], shape[first], shape[last]),
        (punctuation, capitals, width),
    ]
    return np.stack([_bucket(number, parts) for number, parts in enumerate(templates, 1)], axis=1)


def _suffix(token: str) -> str:
    return token[-3:].lower()


def _shape(token: str) -> str:
    if not token[:1].isalnum():
        return token[:1]
    return "0" if token[0].isdigit() else "Xx" if token[0].isupper() else "x"


def _hashed(tokens: Sequence[str], view: Callable[[str], str]) -> Hashes:
    hashes = {token: zlib.crc32(view(token).encode(errors="replace")) for token in set(tokens)}
    return np.array([hashes[token] for token in tokens], dtype=np.uint64)


def _count_inside(flags: NDArray[np.bool_], first: Ints, last: Ints) -> Hashes:
    running = np.cumsum(flags)
    counts: Hashes = np.minimum(running[last] - running[first - 1], 3).astype(np.uint64)
    return counts


def _bucket(template: int, parts: Sequence[Hashes]) -> NDArray[np.int32]:
    mixed = np.full(len(parts[0]), template << 32, dtype=np.uint64)
    for part in parts:
        mixed = (mixed ^ (mixed >> np.uint64(29)) ^ part) * _MULTIPLIER
    return (mixed >> np.uint64(64 - _HASH_BITS)).astype(np.int32)
