"""`pairwise-svm` behind the Model protocol."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from corefkit.backends.numbering import Ints, numbered
from corefkit.backends.pairwise import linking
from corefkit.backends.pairwise.attributes import guess_attributes
from corefkit.backends.pairwise.classifiers import Floats, Svm
from corefkit.backends.pairwise.features import MentionTable, design_matrix, pair_features
from corefkit.backends.pairwise.linking import Pairs
from corefkit.backends.pairwise.mentions import Arrays, MentionLinker, prediction
from corefkit.backends.pairwise.options import SvmOptions
from corefkit.document import Document, Mention
from corefkit.errors import CorefkitError
from corefkit.given import strip
from corefkit.progress import track
from corefkit.scoring import Scores

_PAIRS_AT_ONCE = 20_000
_POSITIVE_SHARE = 0.2  # CROC's
_THRESHOLDS = np.linspace(-1, 2, 31).round(2).tolist()


class _Scored(NamedTuple):
    mentions: Sequence[Mention]
    pairs: Pairs
    scores: Floats

    def labels(self, threshold: float) -> Ints:
        antecedents = linking.closest(self.pairs, self.scores > threshold, len(self.mentions))
        return linking.first_mentions(antecedents)


class PairwiseSvm(MentionLinker[SvmOptions]):
    svm: Svm
    tuned_threshold: float

    def fit(self, train: Sequence[Document], dev: Sequence[Document]) -> Scores:
        self.svm = Svm.fit(*self._training_set(train), self.options, self.task.seed)
        self.fit_detector(train, dev)
        inputs = self.task.inputs(dev)
        scored = [self._scored(d, self.mentions(d)) for d in track(inputs, "Scoring dev")]

        def evaluate(threshold: float) -> Scores:
            answers = zip(inputs, scored, strict=True)
            return self.task.score(
                dev, (prediction(d, s.mentions, s.labels(threshold)) for d, s in answers)
            )

        # Trained at 20% positives, the classifier says yes far too often among all candidates.
        fixed = self.options.threshold
        tried = {t: evaluate(t) for t in track(_THRESHOLDS if fixed is None else [fixed], "Tuning")}
        self.tuned_threshold = max(tried, key=lambda threshold: tried[threshold].conll)
        return tried[self.tuned_threshold]

    def label(self, document: Document, mentions: Sequence[Mention]) -> Iterable[int]:
        fixed = self.options.threshold
        return self._scored(document, mentions).labels(
            self.tuned_threshold if fixed is None else fixed
        )

    def parameters(self) -> tuple[Arrays, dict[str, Any]]:
        arrays, state = super().parameters()
        arrays |= {f"svm.{name}": array for name, array in self.svm._asdict().items()}
        return arrays, state | {"threshold": self.tuned_threshold}

    def restore(self, arrays: Arrays, state: Mapping[str, Any]) -> None:
        super().restore(arrays, state)
        self.svm = Svm(*(arrays[f"svm.{name}"] for name in Svm._fields))
        self.tuned_threshold = float(state["threshold"])

    def _table(self, document: Document, mentions: Sequence[Mention]) -> MentionTable:
        def described(mention: Mention) -> Mention:
            guessed = guess_attributes(document.words(mention), self.task.language)
            return replace(mention, attributes=guessed._replace(new=mention.attributes.new))

        given = self.task.given.attributes
        return MentionTable(document, mentions if given else [described(m) for m in mentions])

    def _scored(self, document: Document, mentions: Sequence[Mention]) -> _Scored:
        table = self._table(document, mentions)
        pairs = linking.candidate_pairs(len(mentions), self.options.candidates)
        scores = np.empty(len(pairs.anaphors), dtype=np.float32)
        for start in range(0, len(scores), _PAIRS_AT_ONCE):
            part = slice(start, start + _PAIRS_AT_ONCE)
            features = pair_features(table, pairs.antecedents[part], pairs.anaphors[part])
            scores[part] = self.svm.scores(design_matrix(features))
        return _Scored(mentions, pairs, scores)

    def _training_set(self, documents: Sequence[Document]) -> tuple[Floats, NDArray[np.bool_]]:
        """A seeded sample of the pairs of gold mentions."""
        examples = [self._example(document) for document in track(documents, "Listing pairs")]
        labels = np.concatenate([corefer for _, _, corefer in examples])
        drawn = _draw(labels, self.options.pairs, self.task.seed)
        sizes = [len(corefer) for _, _, corefer in examples]
        matrices = [
            design_matrix(pair_features(table, pairs.antecedents[chosen], pairs.anaphors[chosen]))
            for (table, pairs, _), chosen in zip(
                examples, np.split(drawn, np.cumsum(sizes)), strict=False
            )
        ]
        return np.concatenate(matrices), labels[drawn]

    def _example(self, document: Document) -> tuple[MentionTable, Pairs, NDArray[np.bool_]]:
        entity_of = {
            m.spans: number for number, entity in enumerate(document.entities) for m in entity
        }
        stripped = strip(document, self.task.given._replace(mentions=True))
        mentions = [mention for mention in stripped.markables if mention.spans in entity_of]
        entities = numbered(entity_of[mention.spans] for mention in mentions)
        pairs = linking.candidate_pairs(len(mentions), self.options.candidates)
        corefer = entities[pairs.antecedents] == entities[pairs.anaphors]
        return self._table(stripped, mentions), pairs, corefer


def _draw(labels: NDArray[np.bool_], limit: int, seed: int) -> NDArray[np.bool_]:
    if labels.all() or not labels.any():
        raise CorefkitError(
            f"{'every' if labels.any() else 'no'} pair of mentions in the training documents "
            "corefers, so there is nothing to tell apart.\nTrain on documents with several chains."
        )
    random = np.random.default_rng(seed)
    positives = random.permutation(np.flatnonzero(labels))[: int(_POSITIVE_SHARE * limit)]
    negatives = random.permutation(np.flatnonzero(~labels))[: limit - len(positives)]
    drawn = np.zeros(len(labels), dtype=bool)
    drawn[positives] = drawn[negatives] = True
    return drawn
