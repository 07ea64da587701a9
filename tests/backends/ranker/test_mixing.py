"""Corpora that are partly annotated, mixed by weight, or cut into excerpts."""

import random
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from corefkit import CorefkitError
from corefkit.backends.protocol import Task
from corefkit.backends.ranker.inputs import Labels, Spans
from corefkit.backends.ranker.inputs.passages import Setting, excerpts, passages
from corefkit.backends.ranker.options import RankerOptions
from corefkit.backends.ranker.training import loss, mixing
from corefkit.backends.ranker.training.gold import Gold
from corefkit.document import Unmarked
from corefkit.given import Given
from tests.backends.ranker.test_decoding import encode, network_of, parts
from tests.documents import marked

FULL = [marked("[1 the captain ] saw [2 a robot ] | [1 she ] hid [2 it ]")]
TASK = Task(Given(), "en", "keep", 0)
PARTIAL = marked("[1 Bo ] told [2 Ann ] about Rome and [2 she ] liked it")
SPANS = {"Bo": 0, "Ann": 2, "Rome": 4, "she": 6, "it": 8}


def pressures(monkeypatch, unmarked):
    """Whether each span is known to be a mention or none, and which way the loss pushes links."""
    starts, seen = np.array([*SPANS.values()]), {}
    monkeypatch.setattr(Spans, "pruned", lambda passage, *_: Spans(passage, starts, starts + 1))

    def watched(head, scored, clusters, work=loss.oracle_links):
        seen["links"] = work(head, scored, clusters)
        seen["links"].scores.retain_grad()
        return seen["links"]

    monkeypatch.setattr(loss, "oracle_links", watched)
    network, [passage] = network_of().requires_grad_(), parts(PARTIAL)
    network.spans.mention.bias.data.fill_(3)
    gold = Gold.of(replace(PARTIAL, unmarked=unmarked), network.labels, network.options)
    loss.passage_loss(network, passage, next(encode([passage.text])), gold).backward()
    names, (states, scores) = list(SPANS), seen["links"]
    links = {
        (names[span], names[state]): "up" if gradient < 0 else "down"
        for span in range(len(names))
        for state, gradient in zip(states[span], scores.grad[span], strict=True)
        if gradient
    }
    return gold.grid(passage, 1)[1][starts, 0].tolist(), links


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


@given(st.lists(st.integers(1, 40), min_size=1, max_size=30), st.integers(1, 80), st.integers())
def test_corpora_are_read_by_their_weights_in_steps_that_fit(lengths, batch_tokens, seed):
    lessons = [
        mixing.Lesson((f"{corpus}{number}",) * length, corpus, [])
        for corpus in "abc"
        for number, length in enumerate(lengths * 4)
    ]
    mixer = mixing.Mixer(lessons, {"a": 0.25, "b": 2}, batch_tokens, seed)
    steps = [step for epoch in range(4) for step in mixer.epoch(epoch)]
    counts = Counter(lesson.text for step in steps for lesson in step)
    assert counts == {each.text: {"a": 1, "b": 8, "c": 4}[each.corpus] for each in lessons}
    for step in steps:
        assert len(step) == 1 or len(step) * max(len(each.text) for each in step) <= batch_tokens


@pytest.mark.parametrize(
    ("mix", "message"),
    [("own:0", "above 0"), ("own", "above 0"), ("own:nan", "above 0"), ("onw:2", "own")],
)
def test_a_wrong_mix_is_explained(mix, message):
    with pytest.raises(CorefkitError, match=message):
        mixing.parse_mix(mix, FULL)


def test_excerpts_are_whole_sentences_with_their_own_mentions():
    document = marked(" | ".join(f"[{n} w{n} ] saw a b c ." for n in range(1, 120)))
    _, passage = passages(document, Setting("en", 0, 0), 400, 16, Given(mentions=True))
    pieces = list(excerpts(passage, random.Random(0)))
    assert len(pieces) > 2
    for piece in pieces:
        assert piece.text == piece.words == document.tokens[piece.offset :][: len(piece)]
        assert [m.text for m in piece.given] == list(piece.text[::6])
        assert piece.text[-1] == "."
    assert not list(excerpts(pieces[0], random.Random(0)))
