"""The pair models as back-ends. Their options' class says which classifier each one has."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from corefkit._util import from_json, track
from corefkit._util.arrays import Floats, numbered
from corefkit.backends.pairwise import options as settings
from corefkit.backends.pairwise import sampling
from corefkit.backends.pairwise.classifiers import bayes, boosting, svm, tree
from corefkit.backends.pairwise.classifiers.base import Classifier, Examples
from corefkit.backends.pairwise.features import extended
from corefkit.backends.pairwise.features.columns import matrix
from corefkit.backends.pairwise.mentions.attributes import AGAIN, NON_REFERRING, Described
from corefkit.backends.pairwise.mentions.finder import MentionSource, grouped, labelled
from corefkit.backends.pairwise.pairs import Pairs
from corefkit.backends.pairwise.thresholds import Scored, Thresholds, Tuner
from corefkit.backends.protocol import Task
from corefkit.document import Attributes, Document, Mention
from corefkit.errors import CorefkitError, warn
from corefkit.given import Prediction
from corefkit.scoring import Scores

_PAIRS_AT_ONCE = 40_000
_TYPICAL_PAIRS = 16
# The extended features know how sure the detector was, so a link can save a doubtful mention.
_DOUBT = 1.0
_PREFIX = "classifier."  # of its arrays among the weights
_CLASSIFIERS: dict[type[settings.PairOptions], type[Classifier[Any]]] = {
    settings.SvmOptions: svm.Svm,
    settings.OneClassOptions: svm.OneClassSvm,
    settings.TreeOptions: tree.DecisionTree,
    settings.BayesOptions: bayes.NaiveBayes,
    settings.BoostingOptions: boosting.BoostedTrees,
}


class PairModel:
    classifier: Classifier[Any]
    vocabulary: list[str]
    names: list[str]  # of the features
    typical: Floats  # a few training pairs, for explanations
    tuned: Thresholds

    def __init__(self, options: settings.PairOptions, task: Task, device: str) -> None:
        self.options, self.task = options, task
        doubt = _DOUBT if options.features == "extended" else 0
        self.source = MentionSource(task, options.max_span, doubt)

    def prepare(self) -> None:
        if isinstance(self.options, settings.BoostingOptions):
            boosting.library()

    def fit(self, train: Sequence[Document], dev: Sequence[Document]) -> Scores:
        if not any(len(entity) > 1 for document in train for entity in document.entities):
            raise _nothing_to_learn("no")
        training, held_out = labelled(self.task, train), labelled(self.task, dev)
        described = self.source.fit(training, held_out, self._wanted())
        self.vocabulary = extended.vocabulary(train)
        tables = [
            self._pairs(stripped, each)
            for (stripped, _), each in zip(track(training, "Listing pairs"), described, strict=True)
        ]
        self.names = tables[0].chosen()
        examples = self._examples(tables, train)
        drawn = np.random.default_rng(self.task.seed).choice(len(examples.weights), _TYPICAL_PAIRS)
        self.typical = np.ascontiguousarray(examples.features[drawn])
        self.classifier = self._classifier()
        self.classifier.fit(examples, self.task.seed)
        return self._tune([stripped for stripped, _ in held_out], dev)

    def _wanted(self) -> list[str]:
        """List what must be learned of each mention, since it is not given."""
        given = self.task.given
        closed_set = [
            n for n in Attributes._fields if not (given.new if n == "new" else given.attributes)
        ]
        return [*closed_set, NON_REFERRING, *[AGAIN] * (self.options.features == "extended")]

    def _examples(self, tables: Sequence[Pairs], train: Sequence[Document]) -> Examples:
        options, random = self.options, np.random.default_rng(self.task.seed)
        entities = []
        for table, document in zip(tables, train, strict=True):
            entity_of = {m.spans: n for n, entity in enumerate(document.entities) for m in entity}
            mentions = table.described.mentions
            entities.append(numbered(entity_of.get(m.spans, m.spans) for m in mentions))
        if options.training_set == "all":
            pools = [
                sampling.CandidatePairs.of(t.candidates(), e, t.heads)
                for t, e in zip(tables, entities, strict=True)
            ]
            samples = sampling.candidate_samples(pools, options.pairs, random)
        else:
            samples = [
                sampling.croc_sample(each, options.training_set, random) for each in entities
            ]
        corefer = np.concatenate(
            [e[s.m1] == e[s.m2] for e, s in zip(entities, samples, strict=True)]
        )
        if corefer.all() or not corefer.any():
            raise _nothing_to_learn("every" if corefer.any() else "no")
        features = [
            matrix(table.features(sample.m1, sample.m2), self.names)
            for table, sample in zip(tables, samples, strict=True)
        ]
        return Examples(
            np.concatenate(features), corefer, np.concatenate([s.weights for s in samples])
        )

    def _classifier(self) -> Classifier[Any]:
        nothing = Document("", ())
        kinds = self._pairs(nothing, self.source.mentions(nothing)).kinds()
        return _CLASSIFIERS[type(self.options)](self.options, [kinds[name] for name in self.names])

    def _tune(self, inputs: Sequence[Document], dev: Sequence[Document]) -> Scores:
        scored = [
            self._scored(self._pairs(d, self.source.mentions(d))) for d in track(inputs, "Tuning")
        ]
        tuner = Tuner(dev, scored, self.options.linking, self.task)
        self.tuned = tuner.best(self.options.threshold, detected=bool(self.source.detector))
        predictions = list(map(self._prediction, scored))
        if not any(len(entity) > 1 for each in predictions for entity in each.entities):
            warn("the model links nothing on dev. Train it on more documents, or tune it on more.")
        return self.task.score(dev, predictions)

    def predict(self, documents: Iterable[Document], explain: bool = False) -> Iterator[Prediction]:
        for document in documents:
            pairs = self._pairs(document, self.source.mentions(document))
            yield self._prediction(self._scored(pairs), pairs if explain else None)

    def _pairs(self, document: Document, described: Described) -> Pairs:
        return Pairs(document, described, self.task, self.options, self.vocabulary)

    def _scored(self, pairs: Pairs) -> Scored:
        candidates = pairs.candidates()
        scores = np.full(candidates.shape, -np.inf, dtype=np.float32)
        step = max(1, _PAIRS_AT_ONCE // candidates.shape[1])
        for first in range(0, len(candidates), step):
            rows, columns = np.nonzero(candidates[first : first + step] >= 0)
            if len(m2 := rows + first):
                features = matrix(pairs.features(candidates[m2, columns], m2), self.names)
                scores[m2, columns] = self.classifier.scores(features)
        return Scored(pairs.described, candidates, scores)

    def _prediction(self, scored: Scored, explained: Pairs | None = None) -> Prediction:
        fixed, strategy = self.options.threshold, self.options.linking
        thresholds = self.tuned if fixed is None else self.tuned._replace(link=fixed)
        mentions = [Mention(mention.spans) for mention in scored.described.mentions]
        if explained:
            antecedents = scored.antecedents(strategy, thresholds.link)
            anaphors = np.flatnonzero(antecedents >= 0)
            links = matrix(explained.features(antecedents[anaphors], anaphors), self.names)
            for index, pair in zip(anaphors, links, strict=True):
                score = scored.scores[index][scored.candidates[index] == antecedents[index]].item()
                mentions[index] = replace(
                    mentions[index],
                    antecedent=mentions[antecedents[index]].hull,
                    score=round(score, 4),
                    reasons=self.classifier.reasons(pair, self.typical, self.names),
                )
        return grouped(mentions, scored.labels(strategy, thresholds).tolist(), scored.described)

    def save(self, folder: Path) -> dict[str, Any]:
        arrays = {_PREFIX + name: each for name, each in self.classifier.save(folder).items()}
        state = self.source.save(folder, **arrays, typical_pairs=self.typical)
        own = {"features": self.names, "vocabulary": self.vocabulary}
        return state | own | {"thresholds": self.tuned._asdict()}

    def load(self, folder: Path, state: Mapping[str, Any]) -> None:
        arrays = self.source.load(folder, state)
        self.names = from_json(list[str], state["features"], "features")
        self.vocabulary = from_json(list[str], state["vocabulary"], "vocabulary")
        self.tuned = from_json(Thresholds, state["thresholds"], "thresholds")
        self.typical, self.classifier = arrays["typical_pairs"], self._classifier()
        own = {k.removeprefix(_PREFIX): v for k, v in arrays.items() if k.startswith(_PREFIX)}
        self.classifier.load(folder, own)


def _nothing_to_learn(which: str) -> CorefkitError:
    return CorefkitError(
        f"{which} pair of mentions in the training documents corefers, so there is nothing to tell "
        "apart.\nTrain on more documents, with several chains. If there are few, give the mentions."
    )
