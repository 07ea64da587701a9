"""A trained ranker's weights: from its files to an encoder and a head in torch, and back."""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import torch
from safetensors.torch import load, save
from torch import Tensor, cosine_similarity

from corefkit._util import Packed, from_json
from corefkit.backends.protocol import Task
from corefkit.backends.ranker.inputs import Labels
from corefkit.backends.ranker.network import (
    Encoder,
    Head,
    TokenSources,
    Vocabulary,
    hub,
    wrong_size,
)
from corefkit.backends.ranker.options import RankerOptions
from corefkit.backends.ranker.predictor import Ranker
from corefkit.backends.ranker.state import WEIGHTS, WORDS, EncoderSpec, Epoch, State
from corefkit.errors import warn

_HEAD, _TUNED, _PROBE, _VECTORS = "head.", "encoder.", "encoder_probe", "word_vectors"
_LEAST_PROBE_COSINE = 0.98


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
        if not self.is_trained_on(encoder):
            cosine = float(cosine_similarity(encoder.probe(), self.probe, 0))
            warn(
                f'the encoder "{spec.name}" no longer gives what it gave in training (cosine '
                f"{cosine:.2f}), so predictions will be poor. Restore it, or train the model anew."
            )
        return encoder

    def is_trained_on(self, encoder: Encoder) -> bool:
        if (probe := encoder.probe()).shape != self.probe.shape:
            raise wrong_size(encoder.spec)
        return float(cosine_similarity(probe, self.probe, 0)) >= _LEAST_PROBE_COSINE

    def packed(self) -> tuple[Packed, State]:
        tensors, files = {_PROBE: self.probe}, {}
        for prefix, weights in (_HEAD, self.head), (_TUNED, self.tuned):
            tensors |= {prefix + name: value.cpu().clone() for name, value in weights.items()}
        if self.vocabulary:
            tensors[_VECTORS] = self.vocabulary.vectors
            files[WORDS] = json.dumps(self.vocabulary.words).encode()
        labels = self.labels._asdict()
        state = State(
            self.spec, self.encoder_option, labels.pop("types"), **labels, history=self.history,
            calibration=self.calibration,
        )  # fmt: skip
        return files | {WEIGHTS: save(tensors)}, state

    @classmethod
    def unpacked(cls, files: Packed, state: State) -> "SavedRanker":
        tensors = load(files[WEIGHTS])
        tuned, head = (
            {k.removeprefix(prefix): v for k, v in tensors.items() if k.startswith(prefix)}
            for prefix in (_TUNED, _HEAD)
        )
        vocabulary = None
        if _VECTORS in tensors:
            words = from_json(list[str], json.loads(files[WORDS]), WORDS)
            vocabulary = Vocabulary(words, tensors[_VECTORS])
        encoder = state.encoder, state.encoder_option, tensors[_PROBE], tuned
        return cls(*encoder, head, state.labels, vocabulary, state.history, state.calibration)

    def ranker(self, encoder: Encoder, options: RankerOptions, task: Task) -> Ranker:
        head = new_head(encoder, self.labels, self.vocabulary, options, task.seed)
        try:
            head.load_state_dict(self.head)
        except RuntimeError as error:
            raise ValueError("its weights do not fit its options") from error
        return torch_ranker(encoder, head, task)._replace(calibration=self.calibration)


def new_head(
    encoder: Encoder, labels: Labels, words: Vocabulary | None, options: RankerOptions, seed: int
) -> Head:
    """Random, by the seed and whatever the device."""
    with torch.random.fork_rng([]), torch.device("cpu"):
        torch.default_generator.manual_seed(seed)
        head = Head(TokenSources(len(encoder.spec.layers), encoder.width, words), labels, options)
    return head.to(encoder.device).eval()


def torch_ranker(encoder: Encoder, head: Head, task: Task) -> Ranker:
    return Ranker.new(encoder, head, task, torch.inference_mode)
