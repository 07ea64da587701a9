"""`cluster-rank` behind the Model protocol."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from corefkit._util.files import digest
from corefkit._util.progress import track
from corefkit._util.schema import to_json
from corefkit._version import __version__
from corefkit.backends.batching import batches
from corefkit.backends.protocol import StoppedShortError, Task, scheme_of
from corefkit.backends.ranker.decoding.decoder import Encode, decode
from corefkit.backends.ranker.inputs.labels import Labels
from corefkit.backends.ranker.inputs.passages import Passage, Setting, passages
from corefkit.backends.ranker.network import hub, word_features
from corefkit.backends.ranker.network.devices import choose_device
from corefkit.backends.ranker.network.encoder import Encoder, EncoderSpec, wrong_size
from corefkit.backends.ranker.network.head import Head
from corefkit.backends.ranker.network.token_layer import TokenSources
from corefkit.backends.ranker.options import ENGLISH_ENCODER, MULTILINGUAL_ENCODER, RankerOptions
from corefkit.backends.ranker.saved_ranker import SavedRanker
from corefkit.backends.ranker.training import loss
from corefkit.backends.ranker.training.checkpoint import Checkpoint, Epoch
from corefkit.backends.ranker.training.encoders import CachedEncoder, TunedEncoder, Weights
from corefkit.backends.ranker.training.loop import Outcome, Step, Trainer, fault_of
from corefkit.backends.ranker.training.loss import Gold
from corefkit.document import Document
from corefkit.errors import CorefkitError, warn
from corefkit.given import Prediction
from corefkit.scoring import Scores

_LEAST_PROBE_COSINE = 0.98


class ClusterRanker:
    network: Head
    labels: Labels
    history: list[Epoch]

    def __init__(self, options: RankerOptions, task: Task, device: str) -> None:
        self.options, self.task, self.device = options, task, device
        self._earlier: SavedRanker | None = None  # what it was loaded, or continues, from
        self._tuned: Weights = {}
        self._vocabulary: word_features.Vocabulary | None = None

    @property
    def scheme(self) -> str:
        return self.labels.schemes[self.labels.scheme_row(self.options.scheme)]

    @cached_property
    def encoder(self) -> Encoder:
        options, earlier = self.options, self._earlier
        if earlier:
            spec = replace(earlier.spec, window=options.window, overlap=options.overlap)
            if options.encoder and options.encoder != earlier.encoder_option:
                name, revision = hub.pin(options.encoder)  # the user points at another copy
                spec = replace(spec, name=name, revision=revision)
        else:
            default = ENGLISH_ENCODER if self.task.language == "en" else MULTILINGUAL_ENCODER
            spec = EncoderSpec.of(options.encoder or default, options)
        return Encoder(spec, options.precision, self.device, self._tuned)

    def prepare(self) -> None:
        self.device = choose_device(self.device)
        if self.options.word_vectors and not self._earlier:
            word_features.check_vectors(Path(self.options.word_vectors))
        _ = self.encoder

    def continue_from(self, folder: Path, state: Mapping[str, Any]) -> None:
        self._earlier = earlier = SavedRanker.read(folder, state)
        self._tuned, self._vocabulary = earlier.tuned, earlier.vocabulary
        self.prepare()
        spec = self.encoder.spec
        if (probe := self.encoder.probe()).shape != earlier.probe.shape:
            raise wrong_size(spec)
        if (
            cosine := float(torch.cosine_similarity(probe, earlier.probe, 0))
        ) < _LEAST_PROBE_COSINE:
            warn(
                f'the encoder "{spec.name}" no longer gives what it gave in training (cosine '
                f"{cosine:.2f}), so predictions will be poor. Restore it, or train the model anew."
            )

    def fit(self, train: Sequence[Document], dev: Sequence[Document]) -> Scores:
        try:
            return self._fit(train, dev)
        except (MemoryError, RuntimeError) as error:
            raise CorefkitError(fault_of(error, "outside the epochs")) from error

    def _fit(self, train: Sequence[Document], dev: Sequence[Document]) -> Scores:
        self.prepare()
        train = list(map(loss.with_expletives, train)) if self.options.expletives else train
        self._take_stock(train, dev)
        # Each is learned, and scored, by its own corpus's guidelines.
        training, tuning = (
            [
                self._passages(*each)
                for each in zip(self.task.inputs(part), map(scheme_of, part), strict=True)
            ]
            for part in (train, dev)
        )
        golds = [Gold.of(document, self.labels.types, self.options) for document in train]

        scored: dict[float, Scores] = {}

        def evaluate(encode: Encode) -> float:
            scores = self.task.score(dev, self._decoded(track(tuning, "Scoring dev"), encode))
            scored[scores.conll] = scores
            return scores.conll

        with self._own_randomness():
            torch.manual_seed(self.task.seed)
            self.network = self._network()
            if self._earlier:
                self.network.inherit(self._earlier.head, self._earlier.labels)
            source = self._source()
            with source.cache as cache:
                cache.fill([passage.text for parts in (*training, *tuning) for passage in parts])
                steps = [
                    Step(partial(self._loss, source, passage, gold), len(passage))
                    for parts, gold in zip(training, golds, strict=True)
                    for passage in parts
                ]
                checkpoint = Checkpoint(self._key(train, dev, golds))
                trainer = Trainer(self.network, source, steps, self.options, self.task.seed)
                from_cache = partial(evaluate, partial(map, source))
                outcome = trainer.train(from_cache, checkpoint)
                self._adopt(outcome, source)
                best = max(epoch.dev_conll for epoch in outcome.history)
                if isinstance(source, TunedEncoder) and not outcome.fault:
                    best = evaluate(self.encoder.encode)  # which is in another precision
                scores = scored[best if best in scored else from_cache()]
        if outcome.fault:
            raise StoppedShortError(outcome.fault, scores)
        checkpoint.remove()
        return scores

    def _take_stock(self, train: Sequence[Document], dev: Sequence[Document]) -> None:
        self.labels = Labels.of(train, self.options)
        if self._earlier:
            self.labels = self.labels.adding(self._earlier.labels, self.options)
        elif self.options.word_vectors:
            tokens = {token for document in (*train, *dev) for token in document.tokens}
            path = Path(self.options.word_vectors)
            self._vocabulary = word_features.read_vectors(
                path, tokens.union(map(str.lower, tokens))
            )
        elif self.options.word_vectors is not None:
            warn("the paper's model has GloVe, and this one has not. Add --set word_vectors=FILE.")
        _ = self.scheme  # an unknown one is refused before the work

    def _source(self) -> CachedEncoder | TunedEncoder:
        if self.options.tuned_layers:
            return TunedEncoder(self.encoder.spec, self.options, self.device, self._tuned)
        return CachedEncoder(self.encoder, self._tuned)

    def _loss(self, source: CachedEncoder | TunedEncoder, passage: Passage, gold: Gold) -> Tensor:
        return loss.passage_loss(self.network, passage, source(passage.text), gold)

    def _key(self, train: Sequence[Document], dev: Sequence[Document], golds: list[Gold]) -> str:
        documents = [
            digest([d.tokens, d.sentences, d.speakers, d.genre, scheme_of(d)])
            for d in (*train, *dev)
        ]
        golds = golds + [Gold.of(d, self.labels.types, self.options) for d in dev]
        labels = [digest([list(part.items()) for part in gold]) for gold in golds]
        start = [each.double().sum().item() for each in self.network.state_dict().values()]
        system = [to_json(self.options), to_json(self.encoder.spec), self.task, start]
        return digest([__version__, system, documents, labels, self.device])

    def _adopt(self, outcome: Outcome, source: CachedEncoder | TunedEncoder) -> None:
        if not outcome.history:
            raise CorefkitError(outcome.fault)
        self.history = outcome.history
        if isinstance(source, TunedEncoder):
            self._tuned, spec = source.tuned(), self.encoder.spec
            self.encoder = Encoder(spec, self.options.precision, self.device, self._tuned)

    def _own_randomness(self) -> AbstractContextManager[None]:
        """Within it, drawing numbers leaves the caller's seed alone."""
        return torch.random.fork_rng([self.device] if self.device == "cuda" else [])

    def predict(self, documents: Iterable[Document], explain: bool = False) -> Iterator[Prediction]:
        parts = (self._passages(document, self.scheme) for document in documents)
        return self._decoded(parts, self.encoder.encode, explain)

    def _decoded(
        self, documents: Iterable[list[Passage]], encode: Encode, explain: bool = False
    ) -> Iterator[Prediction]:
        for batch in batches(documents, lambda parts: sum(map(len, parts)), lambda: self.device):
            yield from decode(self.network, batch, encode, explain=explain)

    def save(self, folder: Path) -> dict[str, Any]:
        encoder = self.encoder.spec, self.options.encoder, self.encoder.probe(), self._tuned
        head = self.network.state_dict()
        return SavedRanker(*encoder, head, self.labels, self._vocabulary, self.history).write(
            folder
        )

    def load(self, folder: Path, state: Mapping[str, Any]) -> None:
        self.continue_from(folder, state)
        assert self._earlier
        self.labels, self.history = self._earlier.labels, self._earlier.history
        _ = self.scheme
        with self._own_randomness():
            self.network = self._network().eval()
        try:
            self.network.load_state_dict(self._earlier.head)
        except RuntimeError as error:
            raise ValueError("its weights do not fit its options") from error

    def _network(self) -> Head:
        inputs = TokenSources(len(self.encoder.spec.layers), self.encoder.width, self._vocabulary)
        with torch.device("cpu"):  # so that a seed gives the same first weights on any device
            network = Head(inputs, self.labels, self.options)
        return network.to(self.device)

    def _passages(self, document: Document, scheme: str) -> list[Passage]:
        labels, options = self.labels, self.options
        scheme = scheme if scheme in labels.schemes else self.scheme
        setting = Setting(
            self.task.language, labels.genre_row(document.genre), labels.scheme_row(scheme)
        )
        return passages(
            document,
            setting,
            options.stretch,
            options.overlap // 2,
            mentions_given=self.task.given.mentions,
        )
