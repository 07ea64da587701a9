"""The learned mention detector, in two steps of logistic regression.

The first scores every span by the words at its edges. The second scores the likely ones again,
knowing how the spans that overlap them fared.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from corefkit._util import track
from corefkit._util.arrays import Flags, Floats, Ints
from corefkit.backends.nesting import uncrossed
from corefkit.backends.pairwise.mentions import hashed, templates
from corefkit.backends.pairwise.mentions.hashed import Buckets, Views
from corefkit.document import Document, Mention
from corefkit.errors import CorefkitError

_EDGE_BITS, _RIVAL_BITS = 19, 17
_EDGE_COST, _RIVAL_COST = 0.5, 0.05
_MOST_NEGATIVES = 600_000
_HOPELESS = -4.0  # the first step's score below which the second does not look
_THRESHOLDS = np.linspace(-3, 2, 21)


class Detected(NamedTuple):
    """Markables in text order, and how far the log-odds of each is above the threshold."""

    mentions: list[Mention]
    confidence: Floats


class _Scored(NamedTuple):
    spans: Ints  # (spans, 2)
    scores: Floats

    def found(self, threshold: float, doubt: float) -> Detected:
        order = np.argsort(-self.scores, kind="stable")[: (self.scores > threshold - doubt).sum()]
        ranked = dict(zip(map(tuple, self.spans[order].tolist()), self.scores[order], strict=True))
        kept = uncrossed(ranked, int(self.spans.max(initial=0)))
        scores = np.array([ranked[span] for span in kept], dtype=np.float32)
        return Detected([Mention((span,)) for span in kept], scores - np.float32(threshold))


@dataclass(frozen=True)
class Detector:
    edge_weights: Floats
    rival_weights: Floats
    threshold: float
    max_span: int

    def find(self, document: Document, doubt: float = 0) -> Detected:
        """Find the spans above the threshold less `doubt`, but none that crosses a better one."""
        return self._scored(document).found(self.threshold, doubt)

    def _scored(self, document: Document) -> _Scored:
        spans, rivals = _shortlist(document, self.edge_weights, self.max_span)
        return _Scored(spans, self.rival_weights[rivals].sum(axis=1))


class WithGold(NamedTuple):
    stripped: Document
    gold: Document


def fit_detector(
    train: Sequence[WithGold], dev: Sequence[WithGold], max_span: int, doubt: float, seed: int
) -> tuple[Detector, list[Detected]]:
    """Train a detector of markables, and return what it finds in each document when blind to it."""

    def fitter(bits: int, cost: float, examples: Sequence[tuple[Buckets, Flags]]) -> Floats:
        rows, labels = map(np.concatenate, zip(*examples, strict=True))
        return hashed.fit_weights(rows, labels, bits, cost, seed)

    edge_weights, blind = hashed.cross_fitted(
        lambda examples: fitter(_EDGE_BITS, _EDGE_COST, examples), _sample(train, max_span, seed)
    )
    shortlists = [
        _shortlist(stripped, weights, max_span)
        for (stripped, _), weights in zip(track(train, "Finding mentions"), blind, strict=True)
    ]
    rival_weights, blind = hashed.cross_fitted(
        lambda examples: fitter(_RIVAL_BITS, _RIVAL_COST, examples),
        [
            (rivals, _labels(d.gold, spans))
            for d, (spans, rivals) in zip(train, shortlists, strict=True)
        ],
    )
    detector = Detector(edge_weights, rival_weights, 0, max_span)
    detector = replace(detector, threshold=_best_threshold(detector, dev))
    return detector, [
        _Scored(spans, weights[rivals].sum(axis=1)).found(detector.threshold, doubt)
        for (spans, rivals), weights in zip(shortlists, blind, strict=True)
    ]


def _sample(train: Sequence[WithGold], max_span: int, seed: int) -> list[tuple[Buckets, Flags]]:
    """Take every markable and some other spans, mostly short ones, which are harder to tell."""
    random = np.random.default_rng(seed)
    interest = 1 / np.sqrt(np.arange(1, max_span + 1))
    share = interest * _MOST_NEGATIVES / (interest.sum() * sum(len(d.gold.tokens) for d in train))
    examples = []
    for stripped, gold in track(train, "Learning mentions"):
        spans = _candidates(stripped, max_span)
        right = _labels(gold, spans)
        drawn = right | (random.random(len(spans)) < share[spans[:, 1] - spans[:, 0] - 1])
        edges = templates.edges(Views(stripped), spans[drawn])
        examples.append((hashed.buckets(edges, _EDGE_BITS), right[drawn]))
    targets = np.concatenate([labels for _, labels in examples])
    if targets.all() or not targets.any():
        raise CorefkitError(
            f"mentions cannot be learned: {'every' if targets.any() else 'no'} span of up to "
            f"{max_span} tokens in the training documents is one.\n"
            "Train on more text, or pass --given mentions."
        )
    return examples


def _shortlist(document: Document, edge_weights: Floats, max_span: int) -> tuple[Ints, Buckets]:
    """Return the spans that the first step leaves in play, and their features for the second."""
    views, spans = Views(document), _candidates(document, max_span)
    scores = np.concatenate(
        [
            edge_weights[hashed.buckets(templates.edges(views, part), _EDGE_BITS)].sum(axis=1)
            for part in np.array_split(spans, 1 + len(spans) // 200_000)
        ]
    )
    spans, scores = spans[scores > _HOPELESS], scores[scores > _HOPELESS]
    return spans, hashed.buckets(templates.rivals(views, spans, scores), _RIVAL_BITS)


def _best_threshold(detector: Detector, dev: Sequence[WithGold]) -> float:
    """Find the threshold with the best mention F1 on dev."""
    scored = [detector._scored(stripped) for stripped, _ in dev]
    scores = np.concatenate([each.scores for each in scored])
    right = np.concatenate([_labels(d.gold, s.spans) for d, s in zip(dev, scored, strict=True)])
    gold = sum(len(d.gold.markables) for d in dev)
    f1 = [2 * right[scores > t].sum() / max(1, gold + (scores > t).sum()) for t in _THRESHOLDS]
    return float(_THRESHOLDS[np.argmax(f1)])


def _candidates(document: Document, max_span: int) -> Ints:
    """List every span (spans, 2) of up to `max_span` tokens within a sentence."""
    sentences = np.array(document.sentences, dtype=np.int64).reshape(-1, 2)
    limits = np.repeat(sentences[:, 1], sentences[:, 1] - sentences[:, 0])
    ends = np.arange(len(limits))[:, None] + np.arange(1, max_span + 1)
    starts, widths = np.nonzero(ends <= limits[:, None])
    return np.stack([starts, starts + widths + 1], axis=1)


def _labels(gold: Document, spans: Ints) -> Flags:
    size = len(gold.tokens) + 1
    markables = [m.start * size + m.end for m in gold.markables if len(m.spans) == 1]
    return np.isin(spans[:, 0] * size + spans[:, 1], markables)
