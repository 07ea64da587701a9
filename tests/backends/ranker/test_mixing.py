"""Corpora that are partly annotated, mixed by weight, or cut into examples."""

from collections import Counter
from dataclasses import replace

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from corefkit import CorefkitError, Document, Mention
from corefkit.backends.protocol import Task
from corefkit.backends.ranker.inputs import Labels
from corefkit.backends.ranker.options import RankerOptions
from corefkit.backends.ranker.spans import scoring
from corefkit.backends.ranker.training import examples, linking, loss
from corefkit.document import Unmarked
from corefkit.given import Given
from tests.backends.ranker.random_network import LABELS, loss_of, predictor_of
from tests.backends.ranker.test_corefud import SPANISH
from tests.documents import marked

FULL = [marked("[1 the captain ] saw [2 a robot ] | [1 she ] hid [2 it ]")]
TASK = Task(Given(), "en", "keep", 0)
PARTIAL = marked("[1 Bo ] told [2 Ann ] about Rome and [2 she ] liked it")
SPANS = {"Bo": 0, "Ann": 2, "Rome": 4, "she": 6, "it": 8}


def pressures(monkeypatch, unmarked):
    """Whether each span is known to be a mention or none, and which way the loss pushes links."""
    predictor, starts, seen = predictor_of(max_span=1), list(SPANS.values()), {}
    predictor.network.requires_grad_()
    grid = torch.full((len(PARTIAL.tokens), 1), -9.0)
    grid[starts] = 3
    monkeypatch.setattr(predictor.network.detector, "grid", lambda *_: grid)
    monkeypatch.setattr(predictor.network.detector, "cells", lambda _, *cells: grid[cells])

    def watched(network, scored, *others, work=linking.links):
        seen["starts"], seen["links"] = scored.spans.starts.tolist(), work(network, scored, *others)
        seen["links"].scores.retain_grad()
        return seen["links"]

    def binary(*arguments, work=loss._binary_loss):
        seen["known"] = arguments[2][starts, 0].tolist()
        return work(*arguments)

    monkeypatch.setattr(linking, "links", watched)
    monkeypatch.setattr(loss, "_binary_loss", binary)
    loss_of(predictor, replace(PARTIAL, unmarked=unmarked)).backward()
    names, (states, *_, scores) = [PARTIAL.tokens[n] for n in seen["starts"]], seen["links"]
    links = {
        (names[span], names[state]): "up" if gradient < 0 else "down"
        for span in range(len(names))
        for state, gradient in zip(states[span], scores.grad[span], strict=True)
        if gradient
    }
    return seen["known"], links


def test_a_full_annotation_denies_all_that_it_does_not_mark(monkeypatch):
    known, links = pressures(monkeypatch, Unmarked())
    assert all(known)
    assert [pair for pair, way in links.items() if way == "up"] == [("she", "Ann")]
    assert links["it", "Ann"] == links["she", "Bo"] == "down"


def test_a_word_that_a_corpus_never_marks_teaches_nothing(monkeypatch):
    known, links = pressures(monkeypatch, Unmarked(words=("it",)))
    assert known == [True, True, True, True, False]
    assert {span for span, _ in links} == {"Ann", "Rome", "she"}


def test_unmarked_singletons_may_be_mentions_but_are_no_antecedents(monkeypatch):
    known, links = pressures(monkeypatch, Unmarked(singletons=True))
    assert known == [True, True, False, True, False]
    assert links["she", "Rome"] == links["it", "Rome"] == links["Rome", "Ann"] == "down"


def test_where_anything_may_be_unmarked_only_marked_mentions_are_compared(monkeypatch):
    _, links = pressures(monkeypatch, Unmarked(others=True))
    assert links == {("Ann", "Bo"): "down", ("she", "Bo"): "down", ("she", "Ann"): "up"}


def test_a_sparse_corpus_teaches_the_default_scheme():
    sparse = replace(PARTIAL, scheme="few", genre="wiki", unmarked=Unmarked(others=True))
    assert Labels.of([sparse, *FULL], RankerOptions(), TASK) == Labels([], [], ["own"])
    assert Labels.of([sparse], RankerOptions(), TASK).schemes == ["few"]


def test_a_small_corpus_s_zeros_and_types_are_learned_beside_a_large_one():
    alone = Labels.of([SPANISH], RankerOptions(), TASK)
    things = [[replace(Mention.over(n, n + 1), extra={"etype": "thing"})] for n in range(5000)]
    large = Document("large", ["a"] * 5000, entities=things, corpus="large")
    mixed = Labels.of([large, SPANISH], RankerOptions(), TASK)
    assert "nsubj" in mixed.zeros
    assert (mixed.zeros, mixed.entity_types) == (alone.zeros, ("thing", *alone.entity_types))


@given(st.lists(st.integers(1, 40), min_size=1, max_size=30), st.integers(1, 80), st.integers())
def test_corpora_are_read_by_their_weights_in_steps_that_fit(lengths, batch_tokens, seed):
    listed = [
        examples.Example(((f"{corpus}{number}",) * length,), corpus, [])
        for corpus in "abc"
        for number, length in enumerate(lengths * 4)
    ]
    mixer = examples.Mixer(listed, {"a": 0.25, "b": 2}, batch_tokens, seed)
    steps = [step for epoch in range(4) for step in mixer.epoch(epoch)]
    counts = Counter(each.texts for step in steps for each in step)
    assert counts == {each.texts: {"a": 1, "b": 8, "c": 4}[each.corpus] for each in listed}
    for step in steps:
        assert len(step) == 1 or sum(each.length for each in step) <= batch_tokens


@pytest.mark.parametrize(
    ("mix", "message"),
    [("own:0", "above 0"), ("own", "above 0"), ("own:nan", "above 0"), ("onw:2", "own")],
)
def test_a_wrong_mix_is_explained(mix, message):
    with pytest.raises(CorefkitError, match=message):
        examples.parse_mix(mix, FULL)


def test_excerpts_are_whole_sentences_with_their_own_mentions():
    document = marked(" | ".join(f"[{n} w{n} ] saw a b c ." for n in range(1, 120)))
    _, passage = predictor_of(given=True, stretch=400).annotated_passages([document])
    pieces = list(examples.excerpts(passage, 1, 0))
    assert len(pieces) > len(list(examples.excerpts(passage, 0.3, 0))) > 0
    for piece in pieces:
        assert piece.text == document.tokens[piece.start : piece.end]
        assert [each.start for each in piece.listed] == list(range(piece.start, piece.end, 6))
        assert piece.text[-1] == "."
    assert not list(examples.excerpts(pieces[0], 1, 0))


FILLER = " | ".join(["a b c d e f g h i j"] * 9)
RETURNING = marked(f"{FILLER} | [1 Ann ] | {FILLER} | {FILLER} | [2 Bo ] met [1 her ]")


def test_a_document_is_learned_whole_or_else_beside_the_passage_that_it_recalls():
    def starts(most):
        found = examples.examples([RETURNING], predictor_of(stretch=50, example_tokens=most))
        return [[part.start for part in each.versions[0].passages] for each in found]

    [whole] = starts(300)
    assert len(whole) == 6
    assert starts(140) == [whole[:2], whole[2:4], [whole[1], *whole[4:]]]


def test_an_entity_that_returns_from_out_of_reach_is_not_taught_as_new(monkeypatch):
    predictor, seen = predictor_of(given=True, stretch=50, example_tokens=50), []
    predictor.network.requires_grad_()

    def watched(*arguments, work=scoring.scored, **keywords):
        seen.append(work(*arguments, **keywords))
        seen[0].solo.retain_grad()
        return seen[0]

    monkeypatch.setattr(scoring, "scored", watched)
    versions = examples.examples([RETURNING], predictor)[-1].versions
    [read] = predictor.read(versions[0].passages)
    loss.batch_loss(predictor.network, read, versions).backward()
    assert seen[0].solo.grad.any(1).tolist() == [True, False]  # for Bo, and for her


@pytest.mark.parametrize("is_given", [False, True])
@pytest.mark.parametrize("clusters", ["oracle", "system"])
def test_zeros_cuts_and_texts_with_no_mention_give_a_finite_gradient(is_given, clusters):
    long = [replace(Mention.over(start, start + 3), head=start + 2) for start in range(0, 30, 3)]
    uncut, bare = Document("d", ["a"] * 32, entities=[long]), Document("e", ["b"] * 5)
    labels = LABELS._replace(heads=True, zeros=("nsubj",))
    predictor = predictor_of(given=is_given, labels=labels, stretch=10, clusters=clusters)
    weights = list(predictor.network.requires_grad_().parameters())
    found = examples.examples([uncut, SPANISH, bare], predictor)
    assert len(found) == 3 - is_given
    for example in found:
        [read] = predictor.read(example.versions[0].passages)
        (total := loss.batch_loss(predictor.network, read, example.versions)).backward()
        assert 0 < total < 1000
        assert all(each.grad.isfinite().all() for each in weights if each.grad is not None)
