from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.overrides import TorchFunctionMode

from corefkit import Document, Mention
from corefkit.backends.ranker.decoding.decoder import Decoder
from corefkit.backends.ranker.decoding.lockstep import Lane, Lockstep
from corefkit.backends.ranker.decoding.memory import GrowingEntity, Memory, States
from corefkit.backends.ranker.inputs import batch
from corefkit.backends.ranker.options import RankerOptions
from corefkit.backends.ranker.training import linking
from tests.backends.ranker.plain_decoder import PlainDecoder
from tests.backends.ranker.random_network import LABELS, facts, loss_of, predicted, predictor_of
from tests.documents import linked, marked


@pytest.mark.parametrize("given", [False, True])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"history": False, "candidates": 4},
        {"candidates": 3, "shortlist": 5, "largest": 2, "namesakes": 1},
        {"agreement_feature": True, "candidates": 40, "member_feature": False},
        {"filtering": "hybrid", "certainty": 0.7},
    ],
)
def test_documents_stepped_together_end_as_they_do_one_span_at_a_time(
    sample, options, given, monkeypatch
):
    monkeypatch.setattr(batch, "_CPU_TOKENS", 350)  # so that documents run over several batches
    predictor = predictor_of(given=given, stretch=30, spans_per_token=0.12, **options)
    documents = [*sample["dev"][:2], Document("empty", ()), sample["dev"][2]]
    predictions = predicted(predictor, documents)
    for document, prediction in zip(documents, predictions, strict=True):
        plain, [seen] = PlainDecoder(predictor), predictor.task.inputs([document])
        hulls = [[m.hull for m in entity] for entity in prediction.entities]
        types = {m.hull: m.non_referring_type for m in prediction.non_referring}
        assert (hulls, types) == plain.decode(replace(seen, genre="news"))
        for entity in prediction.entities:
            assert sum(m.attention for m in entity) == pytest.approx(1, abs=0.01)
            assert [m.antecedent for m in entity] == [None, *(m.hull for m in entity[:-1])]
            for mention in entity:
                expected = plain.probabilities[mention.hull]
                assert mention.probability == pytest.approx(expected, abs=1e-3)
    sizes = [len(entity) for each in predictions for entity in each.entities]
    assert max(sizes) > 2
    assert len(sizes) > 6
    is_hybrid = "filtering" in options  # there a span in doubt may always find a cluster
    assert any(each.non_referring for each in predictions) or (given and is_hybrid)


def scored_with_gold(document, **options):
    """Its mentions as scored spans, and their gold clusters."""
    predictor = predictor_of(given=True, **options)
    [read] = predictor.read(predictor.annotated_passages([document]))
    scored = Decoder(predictor.network, LABELS, predictor.options).scored(read)
    entities = {m.hull: n for n, entity in enumerate(document.entities) for m in entity}
    owners = torch.tensor([entities.get(m.hull, -1) for m in document.markables])
    return predictor.network, scored, linking.Clusters.of(owners, torch.zeros_like(owners))


def shortlists(network, scored, clusters, forced=None):
    found = linking.links(
        network, scored, clusters, clusters.members & False if forced is None else forced
    )
    rows = zip(found.states, found.real, found.scores, strict=True)
    return [dict(zip(a[real].tolist(), b[real].tolist(), strict=True)) for a, real, b in rows]


@pytest.mark.parametrize("history", [True, False])
def test_the_decoder_fed_gold_decisions_scores_as_training_does(sample, history):
    document = replace(sample["dev"][0], speakers=())
    merged = [[*document.entities[0], *document.entities[1]], *document.entities[2:]]
    options = {"candidates": 8, "shortlist": 8, "largest": 0, "namesakes": 0}
    network, scored, clusters = scored_with_gold(
        replace(document, entities=merged), history=history, agreement_feature=True, **options
    )
    lanes, latest = [Lane(range(len(clusters.owners)))], {}
    lanes = Lockstep(network, network.effects(), network.options, scored, lanes)
    for span, expected in enumerate(shortlists(network, scored, clusters)):
        [slots], [scores] = lanes.links(span)
        pairs = zip(slots - lanes.first, scores + scored.scores[span], strict=True)
        stepped = {int(state): float(score) for state, score in pairs if score > -np.inf}
        assert stepped == pytest.approx(expected, abs=1e-4)
        owner = int(clusters.owners[span])
        extended = latest.get(owner, span) if owner >= 0 else span
        lanes.add(span, torch.tensor([extended + lanes.first]), torch.tensor([owner >= 0]))
        latest[owner] = span
    assert len(expected) == 8
    assert clusters.sizes.max() > 8


@pytest.mark.parametrize(("history", "expected"), [(True, {0, 1, 2}), (False, {1, 2})])
def test_earlier_states_are_candidates_only_with_history(history, expected):
    document = marked("[1 Ann ] [2 Bo ] [1 she ] [3 she ]")
    assert shortlists(*scored_with_gold(document, history=history))[3].keys() == expected


FAR = "so [1 she ] [1 her ] [1 herself ] met [2 Darcy ] and [3 Jane ] " + " ".join(
    f"[n{n} thing{n} ]" for n in range(20)
)


def test_a_main_character_and_a_namesake_stay_candidates_and_the_rest_is_forgotten():
    document = marked(f"{FAR} and [2 Darcy ] saw [1 her ]")
    table = np.stack(facts(document))
    memory = Memory(document.tokens, RankerOptions(candidates=2, largest=1))
    memory.entities += [GrowingEntity([None] * size) for size in [3, *[1] * 22]]
    owners, sizes = np.array([0, 0, 0, *range(1, 23)]), np.array([1, 2, 3, *[1] * 22])
    memory.keep(States(*np.zeros((3, 25, 1)), owners, sizes, table.T[:25]))
    recalled = memory.recall(table[:, 25:])
    assert recalled.states.owners.tolist() == [0, 1, 21, 22]
    assert recalled.anchors.tolist() == [[True, True, False, False], [True, False, False, False]]
    assert len(memory._rows) == 5


@pytest.mark.parametrize("convert", [np.asarray, torch.as_tensor])
def test_a_long_text_s_states_reuse_the_rows_of_forgotten_ones(convert):
    document = marked("[1 it ]")
    table = np.stack(facts(document))
    memory = Memory(document.tokens, RankerOptions(candidates=7, largest=0))
    for count in np.random.default_rng(0).integers(0, 6, 100).tolist():
        owners = len(memory.entities) + np.arange(count)
        memory.entities += [GrowingEntity([None]) for _ in owners]
        arrays = (convert(owners[:, None] + shift) for shift in (0.0, 0.25, 0.5))
        memory.keep(States(*arrays, owners, np.ones_like(owners), table.T.repeat(count, 0)))
        states, recent = memory.recall(table).states, list(range(len(memory.entities)))[-7:]
        assert states.owners.tolist() == states.vectors[:, 0].tolist() == recent
        assert (states.keys[:, 0] - 0.5).tolist() == recent
    assert len(memory._store.owners) < 7 + 2 * 5


def test_training_has_the_same_entities_in_reach():
    document = marked(f"{FAR} and [2 Darcy ] saw [1 her ]")
    *_, darcy, her = shortlists(*scored_with_gold(document, history=False, candidates=2, largest=1))
    assert (darcy.keys(), her.keys()) == ({2, 3, 23, 24}, {2, 24, 25})


def test_the_right_cluster_is_always_on_training_s_shortlist(sample):
    network, scored, clusters = scored_with_gold(sample["dev"][0], shortlist=1)
    owners = clusters.owners
    right = (owners[:, None] == owners) & (owners >= 0)

    def misses(forced):
        listed = enumerate(shortlists(network, scored, clusters, forced))
        return sum(clusters.sizes[n] > 1 and not right[n, min(own)] for n, own in listed)

    assert misses(None) > 0 == misses(right)


def test_a_long_history_leaves_room_on_the_shortlist_for_other_clusters():
    document = marked(" ".join(f"[{n % 2} w{n} ]" for n in range(40)))
    network, scored, clusters = scored_with_gold(document, history=True, shortlist=5)
    right = clusters.owners[:, None] == clusters.owners
    plain, forced = (shortlists(network, scored, clusters, each) for each in (None, right))
    assert max(len(b.keys() - a.keys()) for a, b in zip(plain, forced, strict=True)) <= 1


@pytest.mark.parametrize("history", [True, False])
@settings(max_examples=25)
@given(
    st.lists(
        st.tuples(st.sampled_from("ab"), st.sampled_from(["I", "my", "you", "Bo"])),
        min_size=2,
        max_size=40,
    )
)
def test_whatever_the_weights_a_speaker_s_i_is_neither_another_s_nor_their_own_you(history, words):
    predictor = predictor_of(given=True, history=history, stretch=10)
    predictor.network.linker.output[-1].bias += 99  # it would join everything
    speakers, tokens = zip(*words, strict=True)
    entities = [[Mention.over(n, n + 1)] for n in range(len(words))]
    spoken = Document("d", tokens, speakers=speakers, entities=entities)
    found, unknown = predicted(predictor, [spoken, replace(spoken, speakers=())])
    assert len(unknown.entities) <= 2
    for entity in found.entities:
        voices = {(speakers[m.start], tokens[m.start].replace("my", "I")) for m in entity}
        for (a, first), (b, second) in combinations(voices, 2):
            assert {first, second} != ({"I", "you"} if a == b else {"I"})


def test_a_quoted_i_may_be_another_speaker():
    document = marked('[1 I ] won . | She said " [1 I ] won "')
    spoken = replace(document, speakers=["a"] * 3 + ["b"] * 6)
    assert facts(spoken).voice.tolist() == [1, 0]


class HostReads(TorchFunctionMode):
    """Counts the operations that would wait for a GPU."""

    WAITING = ("item", "tolist", "cpu", "numpy", "nonzero", "__bool__", "__int__", "__float__")
    count = 0

    def __torch_function__(self, function, types, arguments=(), keywords=None):
        name, index = function.__name__, arguments[1:2]
        index = index[0] if index and isinstance(index[0], tuple) else index
        by_mask = name == "__getitem__" and any(getattr(i, "dtype", 0) == torch.bool for i in index)
        finds = name == "where" and len(arguments) == 1
        self.count += name in (*self.WAITING, "__index__") or by_mask or finds
        return function(*arguments, **keywords or {})


@pytest.mark.parametrize("filtering", ["prefilter", "hybrid"])
def test_more_mentions_and_documents_mean_no_more_waits_for_the_device(filtering):
    predictor, counts = predictor_of(given=True, filtering=filtering), []
    for size in 5, 50:
        entity = [Mention.over(n, n + 1) for n in range(size)]
        with HostReads() as reads:
            predicted(predictor, [Document("d", ["it"] * size, entities=[entity])] * size)
        counts.append(reads.count)
    assert 0 < counts[0] == counts[1]


def test_a_training_step_never_waits_for_the_device(sample):
    everything = {
        "split_antecedents": True,
        "heads": True,
        "zeros": ("nsubj",),
        "entity_types": ("a",),
    }
    predictor = predictor_of(labels=LABELS._replace(**everything), stretch=60, candidates=5)
    grouped = linked(marked("[1 Ann ] met [2 Bo ] | [3 They ] left"), ["They Ann Bo"])
    with HostReads() as reads:
        total = loss_of(predictor, *sample["dev"][:2], grouped)
    assert (reads.count, bool(total > 0)) == (0, True)


SWITCHES = [
    "position_feature", "size_feature", "distance_feature", "speaker_feature", "genre_feature",
    "string_features", "voice_features", "member_feature", "history",
]  # fmt: skip


@pytest.mark.parametrize("switch", SWITCHES)
def test_each_feature_can_be_switched_off(sample, switch):
    document = replace(sample["dev"][0], genre="news")
    on, off = (loss_of(predictor_of(given=True, **{switch: v}), document) for v in (True, False))
    assert abs(on - off) > 1e-3
