"""Pair scores to entities, and the thresholds at which those score best on dev."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from corefkit._util.arrays import Floats, Ints
from corefkit.backends.pairwise import linking
from corefkit.backends.pairwise.mentions.attributes import Described
from corefkit.backends.pairwise.options import Linking
from corefkit.backends.protocol import Task
from corefkit.document import Document
from corefkit.postprocess.heads import HeadFinder, with_heads
from corefkit.scoring import metrics
from corefkit.scoring.alignment import Overlap
from corefkit.scoring.matching import Side, match_mentions
from corefkit.scoring.unmarked import is_open

_QUANTILES = np.linspace(0, 1, 41)
_SINGLETON_THRESHOLDS = (0, -0.5, -0.25, 0.25, 0.5, 0.75, 1)


class Thresholds(NamedTuple):
    link: float = 0  # on the classifier's score
    singleton: float = 0  # on the detector's confidence in a mention that nothing links to


class Scored(NamedTuple):
    described: Described
    candidates: Ints  # (mentions, candidates)
    scores: Floats  # the same, -inf for padding

    def antecedents(self, strategy: Linking, threshold: float) -> Ints:
        columns = linking.choices(self.scores, strategy, threshold)
        return np.where(columns < 0, -1, self.candidates[np.arange(len(columns)), columns])

    def labels(self, strategy: Linking, thresholds: Thresholds) -> Ints:
        """Label each mention with the first of its entity, or -1 if it is dropped."""
        firsts = linking.first_mentions(self.antecedents(strategy, thresholds.link))
        alone = np.bincount(firsts)[firsts] == 1
        return np.where(alone & (self.described.confidence <= thresholds.singleton), -1, firsts)


class Tuner:
    """Computes CoNLL F1 from arrays of labels, since building documents takes far longer."""

    def __init__(
        self, dev: Sequence[Document], scored: Sequence[Scored], strategy: Linking, task: Task
    ) -> None:
        self._scored, self._strategy, match = scored, strategy, task.match
        smallest = 1 if task.singletons == "keep" else 2
        sizes: list[int] = []
        columns = []  # each mention's entity, whether it is scored, and in how small an entity
        for document, each in zip(dev, scored, strict=True):
            entities = [entity for entity in document.entities if len(entity) >= smallest]
            entity_of = {m.extent: n for n, e in enumerate(entities, len(sizes)) for m in e}
            found = each.described.mentions
            if match != "exact":  # once for all thresholds, though some would drop a rival
                find = HeadFinder(document, parse=task.given.syntax)
                key = [m for m in with_heads(document).mentions if m.extent in entity_of]
                headed = [replace(mention, head=find(mention)) for mention in found]
                partners = match_mentions(Side(document, key), Side(document, headed), match)
                entity_of = {own: entity_of[partner] for own, partner in partners.items()}
            marked = {markable.extent for markable in document.markables} | entity_of.keys()
            for m in found:
                least = 2 if document.unmarked.singletons and m.extent not in marked else smallest
                is_scored = m.extent in marked or not is_open(document, m)
                columns.append((entity_of.get(m.extent, -1), is_scored, least))
            sizes += map(len, entities)
        self._gold, self._is_scored, self._smallest = np.array(columns, np.int64).reshape(-1, 3).T
        self._key_sizes = np.array(sizes, np.int64)
        self._offsets = np.cumsum([0, *(len(each.scores) for each in scored[:-1])])

    def best(self, link: float | None, *, detected: bool) -> Thresholds:
        """Find the thresholds that score best on dev. None is tuned if `link` is given."""
        tops = np.concatenate([each.scores.max(axis=1) for each in self._scored])
        tops = np.unique(tops[np.isfinite(tops)]).astype(float)
        if link is not None or not len(tops):
            return Thresholds(link or 0)
        # Between scores, so that rounding on another machine changes no link on dev.
        gaps = np.append(tops[0] - 1, (tops[1:] + tops[:-1]) / 2)
        coarse = np.unique((_QUANTILES * (len(gaps) - 1)).astype(int))
        best = max((Thresholds(float(gaps[n])) for n in coarse), key=self.conll)
        options = (best._replace(singleton=each) for each in _SINGLETON_THRESHOLDS)
        return max(options, key=self.conll) if detected else best

    def conll(self, thresholds: Thresholds) -> float:
        parts = (each.labels(self._strategy, thresholds) for each in self._scored)
        shifted = zip(parts, self._offsets, strict=True)  # so that no two documents share a label
        labels = np.concatenate([np.where(part < 0, -1, part + n) for part, n in shifted])
        labels[self._is_scored == 0] = -1
        kept = (labels >= 0) & (np.bincount(labels + 1)[labels + 1] >= self._smallest)
        _, responses, sizes = np.unique(labels[kept], return_inverse=True, return_counts=True)
        gold, width = self._gold[kept], max(1, len(sizes))
        cells, shared = np.unique((gold * width + responses)[gold >= 0], return_counts=True)
        overlap = Overlap(cells // width, cells % width, shared, self._key_sizes, sizes)
        return sum(metric(overlap).score().f1 for metric in metrics.CONLL_METRICS) / 3
