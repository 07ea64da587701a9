"""A trained ranker's part of its model folder."""

import json
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from safetensors.torch import load_file, save
from torch import Tensor, cosine_similarity

from corefkit._util import from_json, to_json, write_json
from corefkit.backends.ranker.inputs import Labels
from corefkit.backends.ranker.network import Encoder, EncoderSpec, Vocabulary, hub, wrong_size
from corefkit.backends.ranker.options import RankerOptions
from corefkit.errors import warn

_WEIGHTS, _WORDS = "weights.safetensors", "words.json"
_HEAD, _TUNED, _PROBE, _VECTORS = "head.", "encoder.", "encoder_probe", "word_vectors"
_LEAST_PROBE_COSINE = 0.98


class Epoch(NamedTuple):
    loss: float  # for each token
    dev_conll: float


class _State(NamedTuple):
    encoder: EncoderSpec
    encoder_option: str | None
    non_referring_types: list[str]
    genres: list[str]
    schemes: list[str]
    history: list[Epoch]
    calibration: list[float] | None = None
    split_antecedents: bool = False
    heads: bool = False
    zeros: tuple[str, ...] = ()
    first_schemes: dict[str, str] = {}  # noqa: RUF012 - never changed


class SavedRanker(NamedTuple):
    spec: EncoderSpec
    encoder_option: str | None  # as it was in training, so that a change to it can be seen
    probe: Tensor
    tuned: Mapping[str, Tensor]  # the encoder's weights that were fine-tuned
    head: Mapping[str, Tensor]
    labels: Labels
    vocabulary: Vocabulary | None
    history: list[Epoch]
    calibration: list[float] | None

    def load_encoder(self, options: RankerOptions, device: str) -> Encoder:
        """The one that it was trained on, or the copy that the options now point at."""
        spec = replace(self.spec, window=options.window, overlap=options.overlap)
        if options.encoder and options.encoder != self.encoder_option:
            name, revision = hub.pin(options.encoder)
            spec = replace(spec, name=name, revision=revision)
        encoder = Encoder(spec, options.precision, device, self.tuned)
        if (probe := encoder.probe()).shape != self.probe.shape:
            raise wrong_size(spec)
        if (cosine := float(cosine_similarity(probe, self.probe, 0))) < _LEAST_PROBE_COSINE:
            warn(
                f'the encoder "{spec.name}" no longer gives what it gave in training (cosine '
                f"{cosine:.2f}), so predictions will be poor. Restore it, or train the model anew."
            )
        return encoder

    def write(self, folder: Path) -> dict[str, Any]:
        tensors = {_PROBE: self.probe}
        for prefix, weights in (_HEAD, self.head), (_TUNED, self.tuned):
            tensors |= {prefix + name: value.cpu().clone() for name, value in weights.items()}
        if self.vocabulary:
            tensors[_VECTORS] = self.vocabulary.vectors
            write_json(folder / _WORDS, self.vocabulary.words)
        (folder / _WEIGHTS).write_bytes(save(tensors))
        labels = self.labels._asdict()
        state = _State(
            self.spec, self.encoder_option, labels.pop("types"), **labels, history=self.history,
            calibration=self.calibration,
        )  # fmt: skip
        history = [epoch._asdict() for epoch in self.history]
        return {name: to_json(v) for name, v in state._asdict().items()} | {"history": history}

    @classmethod
    def read(cls, folder: Path, state: Mapping[str, Any]) -> "SavedRanker":
        tensors, own = load_file(folder / _WEIGHTS), from_json(_State, dict(state), "state")
        tuned, head = (
            {k.removeprefix(prefix): v for k, v in tensors.items() if k.startswith(prefix)}
            for prefix in (_TUNED, _HEAD)
        )
        vocabulary = None
        if _VECTORS in tensors:
            words = from_json(list[str], json.loads((folder / _WORDS).read_bytes()), _WORDS)
            vocabulary = Vocabulary(words, tensors[_VECTORS])
        labels = Labels(own.non_referring_types, *(getattr(own, n) for n in Labels._fields[1:]))
        encoder = own.encoder, own.encoder_option, tensors[_PROBE], tuned
        return cls(*encoder, head, labels, vocabulary, own.history, own.calibration)
