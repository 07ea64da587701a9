"""From annotated documents to a trained ranker."""

from collections.abc import Sequence
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor

from corefkit._util import digest, note, to_json
from corefkit._version import __version__
from corefkit.backends.protocol import Task, fingerprint, scheme_of
from corefkit.backends.ranker.inputs import Batch, Labels
from corefkit.backends.ranker.model import Ranker
from corefkit.backends.ranker.network import Encode, Encoder, Network, Weights
from corefkit.backends.ranker.network.devices import has_bfloat16
from corefkit.backends.ranker.options import RankerOptions
from corefkit.backends.ranker.paper import Vocabulary, read_vectors
from corefkit.backends.ranker.predictor import Predictor
from corefkit.backends.ranker.training import loss
from corefkit.backends.ranker.training.calibration import judged, with_leanings
from corefkit.backends.ranker.training.checkpoint import Checkpoint
from corefkit.backends.ranker.training.compiled import Int8Encoder, wants_int8
from corefkit.backends.ranker.training.encoders import CachedEncoder, TunedEncoder, sums
from corefkit.backends.ranker.training.examples import Example, Mixer, examples, parse_mix
from corefkit.backends.ranker.training.gold import with_expletives
from corefkit.backends.ranker.training.loop import Step, Trainer
from corefkit.document import Document
from corefkit.errors import CorefkitError
from corefkit.scoring import Scores

_TUNING_BATCH_TOKENS, _GPU_BATCH_TOKENS = 512, 4096
_GPU_STEPS = 100  # in an epoch, so that a small corpus is not learned in too few


class Fitted(NamedTuple):
    """What a training leaves."""

    ranker: Ranker
    encoder: Encoder  # with any fine-tuning
    scores: Scores  # on dev
    fault: str | None = None  # why it stopped short


def fit(
    encoder: Encoder,
    earlier: Ranker | None,
    train: Sequence[Document],
    dev: Sequence[Document],
    options: RankerOptions,
    task: Task,
) -> Fitted:
    """Train, from the `earlier` model if there is one, to end no worse on dev than that."""
    if options.epochs == 0:
        return _recalibrated(encoder, earlier, dev, options, task)
    train = list(map(with_expletives, train)) if options.expletives else train
    # The caller's seed stays.
    with torch.random.fork_rng([encoder.device] if encoder.device == "cuda" else []):
        torch.manual_seed(task.seed)
        training = _Training(encoder, earlier, train, dev, options, task)
        with training.source.cache or nullcontext():
            return training.run()


class _Training:
    def __init__(
        self,
        encoder: Encoder,
        earlier: Ranker | None,
        train: Sequence[Document],
        dev: Sequence[Document],
        options: RankerOptions,
        task: Task,
    ) -> None:
        self.encoder, self.earlier, self.train, self.dev = encoder, earlier, train, dev
        self.options, self.task, mix = options, task, parse_mix(options.mix, train)
        self.labels, self.start = Labels.of(train, options, task), None
        if earlier:
            self.labels, self.start = (
                self.labels.adding(earlier.labels, options),
                Weights.of(earlier),
            )
        self.tuned = self.start.tuned if self.start else {}
        self.words = self.start.vocabulary if self.start else _vocabulary([*train, *dev], options)
        self.network = Network.over(encoder, self.labels, options, self.words, task.seed)
        self.network.requires_grad_()
        tokens = sum(len(each.tokens) for each in train)
        in_int8 = wants_int8(options, encoder, tokens)
        self.frozen = Int8Encoder(encoder, self.tuned) if in_int8 else encoder
        self.source = (
            TunedEncoder(encoder.spec, options, encoder.device, self.tuned).eval()
            if options.tuned_layers
            else CachedEncoder(self.frozen, self.tuned)
        )
        size = batch_tokens(options, encoder.device, tokens)
        self.mixer = Mixer(examples(train, self.predictor(self.source)), mix, size, task.seed)
        self.judgements: dict[float, tuple[Scores, list[float] | None]] = {}

    def predictor(self, encode: Encode) -> Predictor:
        reader = partial(self.network.read, encode=encode)
        return Predictor(self.network, reader, self.labels, self.options, self.task)

    def run(self) -> Fitted:
        options, source, encoder = self.options, self.source, self.encoder
        trainer = Trainer(self.network, source, self.steps, options, self.task.seed)
        if source.cache:
            drawn = (e for n in range(len(trainer.epochs)) for s in self.mixer.epoch(n) for e in s)
            held_out = self.predictor(source).annotated_passages(self.dev)
            source.cache.fill([*(t for e in drawn for t in e.texts), *(p.text for p in held_out)])
        start, checkpoint = self.inherit(), Checkpoint(self.key())
        history, best, fault = trainer.train(partial(self.evaluate, source), checkpoint, start)
        if not history:
            raise CorefkitError(fault)
        encode: Encode = source
        if best > max(epoch.dev_conll for epoch in history):
            note("No epoch did as well on dev as the model that it began from, which is kept.")
        elif isinstance(source, TunedEncoder):
            self.tuned = source.tuning.weights()
            encoder = Encoder(encoder.spec, options.precision, encoder.device, self.tuned)
            encode = encoder.encode  # in its own precision
        if not fault:
            with torch.no_grad():
                before, self.labels = self.labels, with_leanings(self.predictor(encode), self.dev)
            best = best if self.labels == before and encode is source else self.evaluate(encode)
        scores, calibration = self.judgements[
            best if best in self.judgements else self.evaluate(encode)
        ]
        if not fault:
            checkpoint.remove()
        files = Weights(self.network.state_dict(), self.tuned, encoder.probe(), self.words).files()
        calibration = calibration or (self.earlier.calibration if self.earlier else None)
        ranker = Ranker(encoder.spec, options.encoder, self.labels, history, calibration)
        predicting = encoder if options.tuned_layers else self.frozen
        return Fitted(ranker._replace(files=files), predicting, scores, fault)

    def steps(self, epoch: int) -> list[Step]:
        return [
            Step(partial(self.loss, step), sum(each.length * len(each.versions) for each in step))
            for step in self.mixer.epoch(epoch)
        ]

    def loss(self, step: Sequence[Example]) -> Tensor:
        versions = [version for example in step for version in example.versions]
        parts = [passage for version in versions for passage in version.passages]
        batch = Batch.of(parts, self.task.given, self.network.reader.mix)
        is_reduced = self.options.mixed_precision and has_bfloat16(self.encoder.device)
        # With its cache, a weight that is first used without a gradient would never get one.
        with torch.autocast(self.encoder.device, torch.bfloat16, is_reduced, cache_enabled=False):
            [read] = self.network.read([batch], self.source)
            return loss.batch_loss(self.network, read, versions)

    @torch.no_grad()
    def evaluate(self, encode: Encode) -> float:
        scores, calibration = judged(self.predictor(encode), self.dev)
        self.judgements[scores.conll] = scores, calibration
        return scores.conll

    def inherit(self) -> float:
        """Start each new scheme as the earlier one that fits dev best. Returns that score."""
        if not (self.earlier and self.start):
            return -1
        old, own, weights = self.earlier.labels, self.labels, self.start.network
        has_new = any(scheme_of(d) in set(own.schemes) - set(old.schemes) for d in self.dev)

        def start_as(scheme: str) -> None:
            self.network.inherit(weights, own, old, scheme)
            self.labels = own.leaning_as(old, scheme)

        scores = {}
        for scheme in old.schemes if has_new else old.schemes[:1]:
            start_as(scheme)
            scores[scheme] = self.evaluate(self.source)
        start_as(best := max(scores, key=scores.__getitem__))
        source = f"the scheme {best}" if has_new else "a model"
        note(f"Starting from {source}, with dev CoNLL F1 {100 * scores[best]:.1f}.")
        return scores[best]

    def key(self) -> str:
        """Hash all that determines the training, for the name of its checkpoint."""
        documents, start = [*self.train, *self.dev], [self.network.state_dict(), self.tuned]
        system = [to_json(self.options), to_json(self.encoder.spec), self.task, [*map(sums, start)]]
        data = [fingerprint(documents), [document.corpus for document in documents]]
        return digest([__version__, system, data, self.encoder.device])


def batch_tokens(options: RankerOptions, device: str, corpus_tokens: int) -> int:
    """Choose how many tokens share a step."""
    on_cpu = _TUNING_BATCH_TOKENS if options.tuned_layers else 1
    on_gpu = max(on_cpu, min(_GPU_BATCH_TOKENS, corpus_tokens // _GPU_STEPS))
    return options.batch_tokens or (on_gpu if device == "cuda" else on_cpu)


def _recalibrated(
    encoder: Encoder,
    earlier: Ranker | None,
    dev: Sequence[Document],
    options: RankerOptions,
    task: Task,
) -> Fitted:
    """Fit only the earlier model's leanings and probabilities anew."""
    if not earlier:
        raise CorefkitError("epochs=0 only calibrates a trained model.\nName one with --init.")
    network = Weights.of(earlier).load_network(earlier, options, encoder)
    reader = partial(network.read, encode=encoder.encode)
    predictor = Predictor(network, reader, earlier.labels, options, task)
    labels = with_leanings(predictor, dev)
    scores, calibration = judged(predictor._replace(labels=labels), dev)
    if not calibration:
        raise CorefkitError(
            "dev has too few pronouns, named rightly and wrongly, to calibrate on.\n"
            "Give more documents with --dev."
        )
    return Fitted(earlier._replace(labels=labels, calibration=calibration), encoder, scores)


def _vocabulary(documents: Sequence[Document], options: RankerOptions) -> Vocabulary | None:
    if options.word_vectors:
        tokens = {token for document in documents for token in document.tokens}
        return read_vectors(Path(options.word_vectors), tokens.union(map(str.lower, tokens)))
    if options.word_vectors is not None:
        raise CorefkitError(
            "the paper's model has GloVe, and no file of it was given.\n"
            "Add --set word_vectors=FILE, or word_vectors=auto to do without."
        )
    return None
