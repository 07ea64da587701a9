"""From annotated documents to a trained ranker."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor

from corefkit._util import digest, to_json, track
from corefkit._version import __version__
from corefkit.backends.protocol import Task, scheme_of
from corefkit.backends.ranker.decoding.decoder import Encode
from corefkit.backends.ranker.inputs import Labels, Passage
from corefkit.backends.ranker.network import Encoder, Vocabulary, read_vectors
from corefkit.backends.ranker.options import RankerOptions
from corefkit.backends.ranker.predictor import Ranker
from corefkit.backends.ranker.saved_ranker import SavedRanker
from corefkit.backends.ranker.training import loss
from corefkit.backends.ranker.training.checkpoint import Checkpoint
from corefkit.backends.ranker.training.encoders import CachedEncoder, TunedEncoder
from corefkit.backends.ranker.training.loop import Step, Trainer
from corefkit.document import Document
from corefkit.errors import CorefkitError, warn
from corefkit.scoring import Scores


class Fitted(NamedTuple):
    ranker: Ranker
    saved: SavedRanker
    scores: Scores  # on dev
    fault: str | None  # why it stopped short


def fit(
    encoder: Encoder,
    earlier: SavedRanker | None,
    train: Sequence[Document],
    dev: Sequence[Document],
    options: RankerOptions,
    task: Task,
) -> Fitted:
    """Training starts from the `earlier` model, if there is one."""
    train = list(map(loss.with_expletives, train)) if options.expletives else train
    labels, tuned = Labels.of(train, options), earlier.tuned if earlier else {}
    labels = labels.adding(earlier.labels, options) if earlier else labels
    words = earlier.vocabulary if earlier else _vocabulary([*train, *dev], options)
    ranker, device = Ranker.new(encoder, labels, words, options, task), encoder.device
    if earlier:
        ranker.head.inherit(earlier.head, earlier.labels)
    learned, held_out = _passages(ranker, train), _passages(ranker, dev)
    golds = [loss.Gold.of(document, labels.types, options) for document in (*train, *dev)]
    checkpoint = Checkpoint(_key(ranker, [*train, *dev], golds))
    scored: dict[float, Scores] = {}

    def evaluate(encode: Encode) -> float:
        scores = task.score(dev, ranker.decoded(track(held_out, "Scoring dev"), encode))
        scored[scores.conll] = scores
        return scores.conll

    def passage_loss(passage: Passage, gold: loss.Gold) -> Tensor:
        return loss.passage_loss(ranker.head, passage, source(passage.text), gold)

    with torch.random.fork_rng([device] if device == "cuda" else []):  # the caller's seed stays
        source = (
            TunedEncoder(encoder.spec, options, device, tuned)
            if options.tuned_layers
            else CachedEncoder(encoder, tuned)
        )
        with source.cache as cache:
            cache.fill([passage.text for parts in (*learned, *held_out) for passage in parts])
            steps = [
                Step(partial(passage_loss, passage, gold), len(passage))
                for parts, gold in zip(learned, golds, strict=False)
                for passage in parts
            ]
            from_cache = partial(evaluate, partial(map, source))
            trainer = Trainer(ranker.head, source, steps, options, task.seed)
            history, fault = trainer.train(from_cache, checkpoint)
            if not history:
                raise CorefkitError(fault)
            best = max(epoch.dev_conll for epoch in history)
            if isinstance(source, TunedEncoder):
                encoder = Encoder(encoder.spec, options.precision, device, tuned := source.tuned())
                best = best if fault else evaluate(encoder.encode)  # in its own precision
            scores = scored[best if best in scored else from_cache()]
    if not fault:
        checkpoint.remove()
    about_encoder = encoder.spec, options.encoder, encoder.probe(), tuned
    saved = SavedRanker(*about_encoder, ranker.head.state_dict(), labels, words, history)
    return Fitted(ranker._replace(encoder=encoder), saved, scores, fault)


def _vocabulary(documents: Sequence[Document], options: RankerOptions) -> Vocabulary | None:
    if options.word_vectors:
        tokens = {token for document in documents for token in document.tokens}
        return read_vectors(Path(options.word_vectors), tokens.union(map(str.lower, tokens)))
    if options.word_vectors is not None:
        warn("the paper's model has GloVe, and this one has not. Add --set word_vectors=FILE.")
    return None


def _passages(ranker: Ranker, documents: Sequence[Document]) -> list[list[Passage]]:
    """Each document is learned, and scored, by its own corpus's guidelines."""
    return list(map(ranker.passages, ranker.task.inputs(documents), map(scheme_of, documents)))


def _key(ranker: Ranker, documents: Sequence[Document], golds: Sequence[loss.Gold]) -> str:
    """A hash of all that determines the training, under which its checkpoint is kept."""
    texts = [digest([d.tokens, d.sentences, d.speakers, d.genre, scheme_of(d)]) for d in documents]
    labels = [digest([list(part.items()) for part in gold]) for gold in golds]
    start = [each.double().sum().item() for each in ranker.head.state_dict().values()]
    system = [to_json(ranker.head.options), to_json(ranker.encoder.spec), ranker.task, start]
    return digest([__version__, system, texts, labels, ranker.encoder.device])
