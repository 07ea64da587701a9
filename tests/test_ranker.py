import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import corefkit
from corefkit import CorefkitError, CorefkitWarning
from corefkit.backends.protocol import Task
from corefkit.backends.ranker import hub, oracle
from corefkit.backends.ranker.cache import cached
from corefkit.backends.ranker.clusters import Clusters
from corefkit.backends.ranker.decoding import Decoder
from corefkit.backends.ranker.encoder import Encoder, _windows
from corefkit.backends.ranker.model import ClusterRanker
from corefkit.backends.ranker.network import Network
from corefkit.backends.ranker.options import RankerOptions
from corefkit.backends.ranker.passage import Passage
from corefkit.backends.ranker.spans import Spans
from corefkit.given import Given
from tests import tiny_encoder
from tests.documents import extents, marked


@pytest.fixture(scope="module")
def options(quick):
    return RankerOptions(**quick["cluster-rank"])


@pytest.fixture(scope="module")
def loaded(options):
    return Encoder.configure(options.encoder, options, "cpu")


@given(st.integers(0, 500), st.integers(8, 60), st.floats(0, 0.5))
def test_windows_keep_each_subword_once(length, size, share):
    windows = list(_windows(length, size, int(share * size)))
    assert [n for _, kept in windows for n in range(length)[kept]] == list(range(length))
    assert len({read.stop - read.start for read, _ in windows}) <= 1
    for read, kept in windows:
        assert (
            0
            <= read.start
            <= kept.start
            <= kept.stop
            <= read.stop
            <= min(length, read.start + size)
        )


def test_a_token_is_the_normalised_mean_of_its_subwords(loaded):
    tokeniser, network = hub.load(loaded.spec.name, loaded.spec.revision)
    inputs = tokeniser("she zzq left", return_tensors="pt")
    assert tokeniser.convert_ids_to_tokens(inputs["input_ids"][0])[2:5] == ["z", "##z", "##q"]
    mean = network.eval()(**inputs).last_hidden_state[0, 2:5].mean(0).detach()
    features = loaded.encode(["she", "zzq", "left"])
    assert features.shape == (3, 3, 48)
    assert features[1, -1] == pytest.approx(torch.layer_norm(mean, [48]).numpy(), abs=5e-3)


def test_the_cache_is_used_and_a_damaged_file_is_replaced(loaded, tmp_path, monkeypatch):
    monkeypatch.setenv("COREFKIT_CACHE", str(tmp_path))
    expected = loaded.encode(tokens := ["she", "left"])
    cached(loaded, tokens)
    [path] = tmp_path.rglob("*.npy")
    with monkeypatch.context() as patch:
        patch.delattr(Encoder, "encode")
        assert np.array_equal(cached(loaded, tokens), expected)
    path.write_bytes(path.read_bytes()[:200])
    assert np.array_equal(cached(loaded, tokens), expected)
    cached(Encoder(replace(loaded.spec, overlap=4), "cpu"), tokens)
    assert len(list(tmp_path.rglob("*.npy"))) == 2


@pytest.mark.parametrize(("history", "expected"), [(True, [2, 1, 0]), (False, [2, 1])])
def test_earlier_states_are_candidates_only_with_history(history, expected):
    document = marked("[1 Ann ] [2 Bo ] [1 she ] [3 she ]")
    passage = Passage.of(document, np.zeros((4, 1, 1)), mentions_given=True)
    clusters = Clusters(Spans.given(passage, passage.given))
    for span, cluster in enumerate([0, 1, 0]):
        clusters.add(span, cluster)
    states, real = clusters.candidates(np.array([3]), 250, history=history)
    assert states[real].tolist() == expected
    shares_string = clusters.features(np.array([3]), states)[0, :, -2]
    assert shares_string.tolist() == [state == 2 for state in expected]


@pytest.mark.parametrize("history", [True, False])
@torch.no_grad()
def test_the_decoder_fed_gold_decisions_scores_as_training_does(loaded, options, sample, history):
    document = sample["dev"][0]
    torch.manual_seed(0)
    network = Network(
        3, 48, 1, replace(options, history=history, candidates=20, shortlist=20)
    ).eval()
    torch.nn.init.normal_(network.link.bilinear.weight)
    reading = network.read(
        Passage.of(document, loaded.encode(document.tokens), mentions_given=True)
    )
    clusters, _ = oracle.gold_clusters(reading.spans, oracle.Gold.of(document, ["expletive"]))
    parallel = oracle.oracle_links(network, reading, clusters)

    def by_state(links, row):
        pairs = zip(links.states[row].tolist(), links.scores[row].tolist(), strict=True)
        return {state: score for state, score in pairs if score > -np.inf}

    decoder = Decoder(network, reading)
    for span, owner in enumerate(clusters.owners):
        assert by_state(decoder.links(span), 0) == pytest.approx(by_state(parallel, span), abs=1e-4)
        if owner >= 0:
            decoder.add(span, owner)
    assert len(by_state(parallel, span)) == 20


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.cuda)])
def test_it_can_learn_chains_singletons_and_expletives_by_heart(options, device):
    documents = [
        marked(
            "[x It ] was late when [1 the captain ] saw [2 [1 her ] father ] | "
            "[2 He ] had [3 a lamp ]"
        ),
        marked(
            "[1 The robot ] found [2 a seed ] | [x There ] was [3 water ] so [1 it ] hid [2 it ]"
        ),
    ]
    task = Task(Given(), "en", "keep", seed=0)
    model = ClusterRanker(replace(options, epochs=60, dropout=0, spans_per_token=0.6), task, device)
    scores = model.fit(documents, documents)
    assert (scores.conll, scores.metrics["non_referring"].f1) == (1, 1)
    assert next(model.network.parameters()).device.type == device


@pytest.fixture
def saved(here, quick, sample, encoder):
    shutil.copytree(encoder, "encoder")
    settings = quick["cluster-rank"] | {"encoder": "encoder", "epochs": 2}
    model = corefkit.train("cluster-rank", sample["train"], options=settings, device="cpu")
    model.save("model")
    return model


def test_predicting_leaves_the_cache_and_torch_s_seed_alone(saved, sample, tmp_path, monkeypatch):
    monkeypatch.setenv("COREFKIT_CACHE", str(tmp_path / "cache"))
    state = torch.get_rng_state()
    corefkit.load("model").predict(sample["test"])
    assert not (tmp_path / "cache").exists()
    assert torch.equal(torch.get_rng_state(), state)


def test_an_encoder_that_changed_underneath_gets_a_warning(saved, sample, here):
    tiny_encoder.build(here / "encoder", sample["train"], seed=1)
    with pytest.warns(CorefkitWarning, match="no longer gives what it gave in training"):
        corefkit.load("model")


def test_an_encoder_that_has_moved_can_be_pointed_at(saved, sample, here):
    (here / "encoder").rename("moved")
    with pytest.raises(CorefkitError, match="no such folder"):
        corefkit.load("model")
    moved = corefkit.load("model", options={"encoder": "moved"}, device="cpu")
    assert moved.predict(sample["test"]) == saved.predict(sample["test"])
    moved.save("again")
    assert corefkit.load("again", device="cpu").predict(sample["test"]) == saved.predict(
        sample["test"]
    )


def test_a_window_too_long_for_the_encoder_is_an_error(options):
    with pytest.raises(CorefkitError, match="cannot encode a window of 100"):
        Encoder.configure(options.encoder, replace(options, window=100), "cpu")


@pytest.mark.cuda
def test_a_window_too_long_leaves_the_gpu_usable(options):
    with pytest.raises(CorefkitError, match="cannot encode a window of 100"):
        Encoder.configure(options.encoder, replace(options, window=100), "cuda")
    assert torch.ones(2, device="cuda").sum().item() == 2


@pytest.mark.cuda
@pytest.mark.parametrize("layers", ["text", "mentions"])
@pytest.mark.parametrize(("trained_on", "loaded_on"), [("cuda", "cpu"), ("cpu", "cuda")])
def test_a_model_moves_between_gpu_and_cpu(here, quick, sample, layers, trained_on, loaded_on):
    model = corefkit.train(
        "cluster-rank", "sample", given=layers, options=quick["cluster-rank"], device=trained_on
    )
    model.save("model")
    expected = model.predict(sample["test"])
    response = corefkit.load("model", device=loaded_on).predict(sample["test"])
    assert corefkit.score(sample["test"], expected).conll > 0.35
    assert corefkit.score(expected, response).conll > 0.99  # a near tie may fall either way


@pytest.mark.cuda
def test_the_same_seed_gives_the_same_predictions_on_a_gpu(quick, sample):
    first, second = (
        corefkit.train(
            "cluster-rank", "sample", options=quick["cluster-rank"], device="cuda"
        ).predict(sample["test"])
        for _ in range(2)
    )
    assert list(map(extents, first)) == list(map(extents, second))
