from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.overrides import TorchFunctionMode

from corefkit import Document, Mention
from corefkit.backends.ranker.decoding.decoder import decode
from corefkit.backends.ranker.decoding.lanes import Lane
from corefkit.backends.ranker.decoding.lockstep import Lockstep
from corefkit.backends.ranker.decoding.memory import Memory, States
from corefkit.backends.ranker.decoding.scored import NEW_ENTITY
from corefkit.backends.ranker.inputs import KnownClusters, relations
from corefkit.backends.ranker.inputs.labels import Labels
from corefkit.backends.ranker.inputs.passages import Setting, passages
from corefkit.backends.ranker.inputs.spans import Spans
from corefkit.backends.ranker.network.head import Head
from corefkit.backends.ranker.network.token_layer import TokenSources
from corefkit.backends.ranker.options import RankerOptions
from corefkit.backends.ranker.training import loss
from corefkit.backends.ranker.training.gold import Gold
from corefkit.given import Given
from corefkit.text.quotations import quotations
from tests.backends.ranker.plain_decoder import PlainDecoder
from tests.documents import marked

TYPES = ["expletive", "idiom"]


def network_of(**options):
    """Random, and scaled so that every kind of choice is made."""
    torch.manual_seed(0)
    options = RankerOptions(width=16, hidden=16, max_span=3, **{"history": True} | options)
    network = Head(TokenSources(2, 8), Labels(TYPES, ["news"], ["own"]), options).eval()
    with torch.no_grad():
        for weights in network.link.bilinear.weight, network.link.genre:
            weights.normal_(std=0.3)
        network.link.cluster_weight.fill_(0.5)
        network.spans.mention.bias.zero_()
        network.solo[-1].weight.mul_(12)
        network.solo[-1].bias[NEW_ENTITY] += 2
        network.link.output[-1].weight.mul_(3)
        network.link.output[-1].bias += 3 * options.agreement_feature
    return network.requires_grad_(False)


def encode(texts):
    for text in texts:
        draws = np.random.default_rng([len(token) for token in text])
        yield torch.as_tensor(draws.normal(size=(len(text), 2, 8)))


def parts(document, size=1000, *, given=False):
    return passages(document, Setting("en", 1, 0), size, 2, Given(mentions=given))


@pytest.mark.parametrize("given", [False, True])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"history": False, "candidates": 4},
        {"candidates": 3, "shortlist": 5, "largest": 2, "namesakes": 1},
        {"agreement_feature": True, "candidates": 40},
        {"filtering": "hybrid", "certainty": 0.7},
    ],
)
def test_documents_stepped_together_end_as_they_do_one_span_at_a_time(sample, options, given):
    network = network_of(spans_per_token=0.12, **options)
    documents = [parts(d, 30, given=given) for d in [*sample["dev"][:3], Document("empty", ())]]
    predictions = decode(network, documents, encode, explain=True)
    for document, (entities, non_referring) in zip(documents, predictions, strict=True):
        plain = PlainDecoder(network)
        hulls = [[m.hull for m in entity] for entity in entities]
        types = {m.hull: m.non_referring_type for m in non_referring}
        assert (hulls, types) == plain.decode(document, encode)
        for entity in entities:
            assert sum(m.attention for m in entity) == pytest.approx(1, abs=0.01)
            assert [m.antecedent for m in entity] == [None, *(m.hull for m in entity[:-1])]
            for mention in entity:
                expected = plain.probabilities[mention.hull]
                assert mention.probability == pytest.approx(expected, abs=1e-3)
    sizes = [len(entity) for each in predictions for entity in each.entities]
    assert max(sizes) > 2
    assert len(sizes) > 6
    assert any(each.non_referring for each in predictions)


@pytest.mark.parametrize("history", [True, False])
@torch.no_grad()
def test_the_decoder_fed_gold_decisions_scores_as_training_does(sample, history):
    document, network = (
        sample["dev"][0],
        network_of(history=history, candidates=8, shortlist=8, agreement_feature=True),
    )
    [passage] = parts(document, given=True)
    scored = network.score(passage, next(encode([passage.text])))
    gold = Gold.of(document, network.labels, network.options)
    answers = gold.answers(scored.spans, np.ones(len(scored.spans), bool))
    clusters = KnownClusters(scored.spans.facts, answers.owners)
    parallel = loss.oracle_links(network, scored, clusters)
    nothing = Memory(network.options, scored.vectors).recall(scored.spans)
    lanes, latest = Lockstep(network, [Lane(scored, nothing)]), {}

    def by_state(states, scores):
        return {a: b for a, b in zip(states.tolist(), scores.tolist(), strict=True) if b > -np.inf}

    for span, owner in enumerate(clusters.owners):
        [slots], [scores] = lanes.links(span)
        stepped = by_state(slots - lanes.first, scores + scored.scores[span])
        expected = by_state(parallel.states[span], parallel.scores[span])
        assert stepped == pytest.approx(expected, abs=1e-4)
        extended = latest.get(owner, span) if owner >= 0 else span
        lanes.add(span, torch.tensor([extended + lanes.first]), torch.tensor([bool(owner >= 0)]))
        latest[owner] = span
    assert len(expected) == 8


@pytest.mark.parametrize(("history", "expected"), [(True, [2, 1, 0]), (False, [2, 1])])
def test_earlier_states_are_candidates_only_with_history(history, expected):
    [passage] = parts(marked("[1 Ann ] [2 Bo ] [1 she ] [3 she ]"), given=True)
    clusters = KnownClusters(Spans.given(passage, passage.given).facts, np.array([0, 1, 0, 3]))
    states, _, moving, real = (each[3] for each in clusters.candidates(250, history=history))
    assert states[real].tolist() == expected
    shares_string = moving[real] & relations.KEYS["string"] > 0
    assert shares_string.tolist() == [state == 2 for state in expected]


def test_a_main_character_and_a_namesake_stay_candidates_and_the_rest_is_forgotten():
    text = "so [1 she ] [1 her ] [1 herself ] met [2 Darcy ] and [3 Jane ] "
    text += " ".join(f"[n{n} thing{n} ]" for n in range(20))
    document = marked(text)
    [passage] = parts(document, given=True)
    spans = Spans.given(passage, passage.given)
    memory = Memory(RankerOptions(candidates=2, largest=1, width=2, hidden=1), np.zeros(1))
    owners, sizes = np.array([0, 0, 0, *range(1, 23)]), np.array([1, 2, 3, *[1] * 22])
    for span, mention in enumerate(spans.mentions()):
        memory.add(owners[span], mention, 0, spans, span)
    memory.keep(States(np.zeros((25, 4)), np.zeros(25), owners, sizes, spans.facts))
    [later] = parts(marked("[1 Darcy ] saw [2 her ]"), given=True)
    recalled = memory.recall(Spans.given(later, later.given))
    assert recalled.states.owners.tolist() == [0, 1, 21, 22]
    assert recalled.anchors.tolist() == [[True, True, False, False], [True, False, False, False]]
    assert len(memory._states.owners) == 5


class HostReads(TorchFunctionMode):
    """Counts the operations that would wait for a GPU."""

    WAITING = ("item", "tolist", "cpu", "numpy", "nonzero", "__bool__", "__int__", "__float__")
    count = 0

    def __torch_function__(self, function, types, arguments=(), keywords=None):
        self.count += function.__name__ in (*self.WAITING, "__index__")
        return function(*arguments, **keywords or {})


@pytest.mark.parametrize("filtering", ["prefilter", "hybrid"])
def test_more_mentions_mean_no_more_waits_for_the_device(filtering):
    network, counts = network_of(filtering=filtering), []
    for size in 5, 50:
        document = Document(
            "d", ["it"] * size, entities=[[Mention.over(n, n + 1) for n in range(size)]]
        )
        with HostReads() as reads:
            decode(network, [parts(document, given=True)], encode)
        counts.append(reads.count)
    assert 0 < counts[0] == counts[1]


SWITCHES = [
    "position_feature", "size_feature", "distance_feature", "speaker_feature", "genre_feature",
    "string_features", "voice_features", "history",
]  # fmt: skip


@pytest.mark.parametrize("switch", SWITCHES)
@torch.no_grad()
def test_each_feature_can_be_switched_off(sample, switch):
    document, network = sample["dev"][0], network_of()
    [passage] = parts(document, given=True)
    gold, [features] = Gold.of(document, network.labels, network.options), encode([passage.text])
    on, off = (
        loss.passage_loss(n, passage, features, gold)
        for n in (network, network_of(**{switch: False}))
    )
    assert abs(on - off) > 1e-3


def test_without_the_speaker_s_features_speakers_change_no_link(sample):
    document = marked("[1 I ] saw [2 you ] | [2 I ] saw [1 you ]")
    spoken = replace(document, speakers=["a"] * 3 + ["b"] * 3)

    def codes(each, **options):
        [passage] = parts(each, given=True)
        facts = Spans.given(passage, passage.given).facts
        table = relations.indicators(relations.FIXED, RankerOptions(**options))
        return table[relations.fixed_codes(facts[:, None], facts)]

    off = {"speaker_feature": False, "voice_features": False}
    assert not np.array_equal(codes(document), codes(spoken))
    assert np.array_equal(codes(document, **off), codes(spoken, **off))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('" Go , " I said . | " No . "', "11110002222"),
        ("“ Say ‘ no ’ ” he said", "11111100"),
        ("the boys ' hats , ' she said , ' fit", "00000111110"),
        ('" One . | " Two . " | Done', "11111110"),
        ("« Oui » dit -il", "11100"),
    ],
)
def test_quotations_are_numbered(text, expected):
    document = marked(text)
    begins = np.isin(range(len(document.tokens)), [start for start, _ in document.sentences])
    assert "".join(map(str, quotations(document.tokens, begins))) == expected


@pytest.mark.parametrize(
    ("text", "clashes"),
    [
        ("[1 I ] told [2 her ] .", True),
        ("[1 Mr. Arden ] met [2 Mrs. Arden ] .", True),
        ("[1 It ] bit [2 them ] .", True),
        ("[1 He ] hurt [2 himself ] .", False),
        ("[1 His mother ] said [2 she ] would .", False),
        ("[1 Mr. and Mrs. Arden ] said [2 they ] would .", False),
        ('" [1 I ] will , " [2 she ] said .', False),
    ],
)
def test_pronouns_and_titles_clash(text, clashes):
    [passage] = parts(marked(text), given=True)
    first, second = Spans.given(passage, passage.given).facts
    assert bool(relations.shared_keys(first, second) & relations.CLASH) == clashes
