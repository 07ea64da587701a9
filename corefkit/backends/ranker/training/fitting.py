"""From annotated documents to a trained ranker."""

import random
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor

from corefkit._util import digest, note, to_json, track
from corefkit._version import __version__
from corefkit.backends.protocol import Task, fingerprint, scheme_of
from corefkit.backends.ranker.decoding.confidence import Calibration
from corefkit.backends.ranker.decoding.decoder import Encode
from corefkit.backends.ranker.inputs import Labels, Passage, Text
from corefkit.backends.ranker.inputs.passages import excerpts
from corefkit.backends.ranker.network import Encoder, Head, TunedWeights, Vocabulary, read_vectors
from corefkit.backends.ranker.options import RankerOptions
from corefkit.backends.ranker.predictor import Ranker
from corefkit.backends.ranker.saved_ranker import SavedRanker, new_head, torch_ranker
from corefkit.backends.ranker.training import loss, mixing
from corefkit.backends.ranker.training.calibration import calibrated
from corefkit.backends.ranker.training.checkpoint import Checkpoint
from corefkit.backends.ranker.training.encoders import CachedEncoder, TunedEncoder, sums
from corefkit.backends.ranker.training.gold import Gold, with_expletives
from corefkit.backends.ranker.training.leaning import fit_leanings
from corefkit.backends.ranker.training.loop import Step, Trainer
from corefkit.document import Document
from corefkit.errors import CorefkitError, warn
from corefkit.scoring import Scores

_TUNING_BATCH_TOKENS = 512


class Fitted(NamedTuple):
    ranker: Ranker
    encoder: Encoder
    saved: SavedRanker
    scores: Scores  # on dev
    fault: str | None  # why it stopped short


class _Judged(NamedTuple):
    scores: Scores
    calibration: Calibration | None


def fit(
    encoder: Encoder,
    earlier: SavedRanker | None,
    train: Sequence[Document],
    dev: Sequence[Document],
    options: RankerOptions,
    task: Task,
) -> Fitted:
    """Training starts from the `earlier` model, if there is one, and ends no worse on dev."""
    if options.epochs == 0:
        return _recalibrated(encoder, earlier, dev, options, task)
    weights = mixing.parse_mix(options.mix, train)
    train = list(map(with_expletives, train)) if options.expletives else train
    labels, tuned = Labels.of(train, options, task), earlier.tuned if earlier else {}
    labels = labels.adding(earlier.labels, options) if earlier else labels
    words = earlier.vocabulary if earlier else _vocabulary([*train, *dev], options)
    head = new_head(encoder, labels, words, options, task.seed)
    ranker, device = torch_ranker(encoder, head, task), encoder.device
    grouped = {mixing.corpus_of(d) for d in train if d.split_antecedents}
    golds = [Gold.of(d, labels, options, mixing.corpus_of(d) in grouped) for d in train]
    lessons = mixing.lessons(train, _with_excerpts(ranker, _passages(ranker, train)), golds)
    batch_tokens = options.batch_tokens or (_TUNING_BATCH_TOKENS if options.tuned_layers else 1)
    mixer = mixing.Mixer(lessons, weights, batch_tokens, task.seed)
    held_out, scored = _passages(ranker, dev), dict[float, _Judged]()

    def evaluate(encode: Encode) -> float:
        judged = _judged(ranker, dev, held_out, encode)
        scored[judged.scores.conll] = judged
        return judged.scores.conll

    def one_by_one(texts: Sequence[Text]) -> Iterator[Tensor]:
        return (source([text])[0] for text in texts)

    def step_loss(batch: Sequence[mixing.Lesson]) -> Tensor:
        encoded = zip(batch, source([lesson.text for lesson in batch]), strict=True)
        losses = [
            loss.passage_loss(head, passage, features, gold)
            for lesson, features in encoded
            for passage, gold in lesson.versions
        ]
        return torch.stack(losses).sum()

    def steps_of(epoch: int) -> list[Step]:
        return [
            Step(partial(step_loss, batch), sum(len(p) for each in batch for p, _ in each.versions))
            for batch in mixer.epoch(epoch)
        ]

    with torch.random.fork_rng([device] if device == "cuda" else []):  # the caller's seed stays
        torch.manual_seed(task.seed)
        source = (
            TunedEncoder(encoder.spec, options, device, tuned).eval()
            if options.tuned_layers
            else CachedEncoder(encoder, tuned)
        )
        trainer = Trainer(head, source, steps_of, options, task.seed)
        with source.cache or nullcontext() as cache:
            if cache:
                drawn = (b for n in range(len(trainer.epochs)) for b in mixer.epoch(n))
                texts = [lesson.text for batch in drawn for lesson in batch]
                cache.fill([*texts, *(passage.text for parts in held_out for passage in parts)])
            from_cache = partial(evaluate, one_by_one)
            start = _inherit(head, earlier, dev, from_cache) if earlier else -1
            checkpoint = Checkpoint(_key(ranker, [head.state_dict(), tuned], [*train, *dev]))
            history, best, fault = trainer.train(from_cache, checkpoint, start)
            if not history:
                raise CorefkitError(fault)
            encode: Encode = one_by_one
            if best > max(epoch.dev_conll for epoch in history):
                note("No epoch did as well on dev as the model that it began from, which is kept.")
            elif isinstance(source, TunedEncoder):
                tuned = source.tuning.weights()
                encoder = Encoder(encoder.spec, options.precision, device, tuned)
                encode = encoder.encode  # in its own precision
            if not fault and (fit_leanings(ranker, dev, encode) or encode is not one_by_one):
                best = evaluate(encode)
            scores, calibration = scored[best if best in scored else from_cache()]
    if not fault:
        checkpoint.remove()
    about_encoder = encoder.spec, options.encoder, encoder.probe(), tuned
    calibration = calibration or (earlier and earlier.calibration)
    about_head = head.state_dict(), head.labels, words
    saved = SavedRanker(*about_encoder, *about_head, history, calibration)
    ranker = ranker._replace(encoder=encoder, calibration=calibration)
    return Fitted(ranker, encoder, saved, scores, fault)


def _judged(
    ranker: Ranker, dev: Sequence[Document], passages: list[list[Passage]], encode: Encode
) -> _Judged:
    predictions = list(ranker.decoded(track(passages, "Scoring dev"), encode, explain=True))
    languages = (parts[0].language if parts else "" for parts in passages)
    return _Judged(ranker.task.score(dev, predictions), calibrated(dev, predictions, languages))


def _recalibrated(
    encoder: Encoder,
    earlier: SavedRanker | None,
    dev: Sequence[Document],
    options: RankerOptions,
    task: Task,
) -> Fitted:
    """The earlier model, whose leanings and probabilities alone are fitted anew."""
    if not earlier:
        raise CorefkitError("epochs=0 only calibrates a trained model.\nName one with --init.")
    ranker = earlier.ranker(encoder, options, task)
    fit_leanings(ranker, dev, encoder.encode)
    scores, calibration = _judged(ranker, dev, _passages(ranker, dev), encoder.encode)
    if not calibration:
        raise CorefkitError(
            "dev has too few pronouns, named rightly and wrongly, to calibrate on.\n"
            "Give more documents with --dev."
        )
    saved = earlier._replace(labels=ranker.head.labels, calibration=calibration)
    return Fitted(ranker._replace(calibration=calibration), encoder, saved, scores, None)


def _inherit(
    head: Head, earlier: SavedRanker, dev: Sequence[Document], evaluate: Callable[[], float]
) -> float:
    """New schemes start as the earlier one that fits dev best. Returns the score with that."""
    known, scores = earlier.labels.schemes, {}
    has_new = any(scheme_of(d) in set(head.labels.schemes) - set(known) for d in dev)
    for scheme in known if has_new else known[:1]:
        head.inherit(earlier.head, earlier.labels, scheme)
        scores[scheme] = evaluate()
    best = max(scores, key=scores.__getitem__)
    head.inherit(earlier.head, earlier.labels, best)
    source = f"the scheme {best}" if has_new else "a model"
    note(f"Starting from {source}, with dev CoNLL F1 {100 * scores[best]:.1f}.")
    return scores[best]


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


def _with_excerpts(ranker: Ranker, documents: list[list[Passage]]) -> list[list[Passage]]:
    def chosen(passage: Passage) -> Iterator[Passage]:
        # Seeded by the text, so that two annotations of it are cut alike.
        draws = random.Random(digest([ranker.task.seed, passage.text]))
        share = ranker.head.options.excerpts
        return (each for each in excerpts(passage, draws) if draws.random() < share)

    if not ranker.head.options.excerpts:
        return documents
    return [[*parts, *(each for part in parts for each in chosen(part))] for parts in documents]


def _key(ranker: Ranker, start: Sequence[TunedWeights], documents: Sequence[Document]) -> str:
    """A hash of all that determines the training, under which its checkpoint is kept."""

    system = [
        to_json(ranker.head.options),
        to_json(ranker.encoder.spec),
        ranker.task,
        [*map(sums, start)],
    ]
    return digest(
        [
            __version__,
            system,
            fingerprint(documents),
            [d.corpus for d in documents],
            ranker.encoder.device,
        ]
    )
