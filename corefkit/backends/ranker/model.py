"""`cluster-rank` behind the Model protocol."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save

from corefkit.backends.batching import batches
from corefkit.backends.protocol import Task
from corefkit.backends.ranker import hub, training
from corefkit.backends.ranker.cache import Cache
from corefkit.backends.ranker.decoding import Encode, decode
from corefkit.backends.ranker.devices import choose_device
from corefkit.backends.ranker.encoder import Encoder, EncoderSpec, wrong_size
from corefkit.backends.ranker.network import Network
from corefkit.backends.ranker.options import ENGLISH_ENCODER, MULTILINGUAL_ENCODER, RankerOptions
from corefkit.backends.ranker.oracle import Gold
from corefkit.backends.ranker.passage import Passage, passages
from corefkit.document import Document
from corefkit.errors import warn
from corefkit.given import Prediction
from corefkit.progress import track
from corefkit.schema import from_json, to_json
from corefkit.scoring import Scores

_WEIGHTS = "weights.safetensors"
_PROBE = "encoder_probe"
_LEAST_PROBE_COSINE = 0.98


class ClusterRanker:
    network: Network
    types: list[str]  # of non-referring mention

    def __init__(self, options: RankerOptions, task: Task, device: str) -> None:
        self.options, self.task, self.device = options, task, device

    @cached_property
    def encoder(self) -> Encoder:
        default = ENGLISH_ENCODER if self.task.language == "en" else MULTILINGUAL_ENCODER
        return Encoder.configure(self.options.encoder or default, self.options, self.device)

    def prepare(self) -> None:
        self.device = choose_device(self.device)
        _ = self.encoder

    def fit(self, train: Sequence[Document], dev: Sequence[Document]) -> Scores:
        self.prepare()
        documents = [self._passages(each) for each in self.task.inputs([*train, *dev])]
        self.types = sorted({str(m.non_referring_type) for d in train for m in d.non_referring})
        with Cache(self.encoder) as cache, self._own_randomness():
            cache.fill([passage.text for parts in documents for passage in parts])
            golds = (Gold.of(document, self.types) for document in train)
            examples = [
                (passage, partial(cache.features, passage.text), gold)
                for parts, gold in zip(documents, golds, strict=False)
                for passage in parts
            ]

            def evaluate() -> Scores:
                remaining = track(documents[len(train) :], "Scoring dev")
                return self.task.score(dev, self._decoded(remaining, partial(map, cache.features)))

            torch.manual_seed(self.task.seed)
            self.network = self._network()
            return training.train(self.network, examples, evaluate, self.task.seed)

    def _own_randomness(self) -> AbstractContextManager[None]:
        """Within it, drawing numbers leaves the caller's seed alone."""
        return torch.random.fork_rng([self.device] if self.device == "cuda" else [])

    def predict(self, documents: Iterable[Document], explain: bool = False) -> Iterator[Prediction]:
        return self._decoded(map(self._passages, documents), self.encoder.encode, explain)

    def _decoded(
        self, documents: Iterable[list[Passage]], encode: Encode, explain: bool = False
    ) -> Iterator[Prediction]:
        for batch in batches(documents, lambda parts: sum(map(len, parts)), self.device):
            yield from decode(self.network, batch, encode, self.types, explain=explain)

    def save(self, folder: Path) -> dict[str, Any]:
        tensors = {name: value.cpu().clone() for name, value in self.network.state_dict().items()}
        (folder / _WEIGHTS).write_bytes(save(tensors | {_PROBE: self.encoder.probe()}))
        return {
            "encoder": to_json(self.encoder.spec),
            "encoder_option": self.options.encoder,
            "non_referring_types": self.types,
        }

    def load(self, folder: Path, state: Mapping[str, Any]) -> None:
        tensors = load_file(folder / _WEIGHTS)
        self.types = from_json(list[str], state["non_referring_types"], "non_referring_types")
        self.device = choose_device(self.device)
        spec = from_json(EncoderSpec, state["encoder"], "encoder")
        if self.options.encoder and self.options.encoder != state["encoder_option"]:
            name, revision = hub.pin(self.options.encoder)  # the user points at another copy
            spec = replace(spec, name=name, revision=revision)
        self.encoder = Encoder.restore(spec, self.options, self.device)
        self._check_encoder(tensors.pop(_PROBE))
        with self._own_randomness():
            self.network = self._network().eval()
        try:
            self.network.load_state_dict(tensors)
        except RuntimeError as error:
            raise ValueError("its weights do not fit its options") from error

    def _check_encoder(self, expected: torch.Tensor) -> None:
        spec = self.encoder.spec
        if (probe := self.encoder.probe()).shape != expected.shape:
            raise wrong_size(spec)
        if (cosine := float(torch.cosine_similarity(probe, expected, dim=0))) < _LEAST_PROBE_COSINE:
            warn(
                f'the encoder "{spec.name}" no longer gives what it gave in training (cosine '
                f"{cosine:.2f}), so predictions will be poor. Restore it, or train the model anew."
            )

    def _network(self) -> Network:
        layers = len(self.encoder.spec.layers)
        with torch.device("cpu"):  # so that a seed gives the same first weights on any device
            network = Network(layers, self.encoder.width, len(self.types), self.options)
        return network.to(self.device)

    def _passages(self, document: Document) -> list[Passage]:
        options, given = self.options, self.task.given.mentions
        return passages(document, options.stretch, options.overlap // 2, mentions_given=given)
