"""Training on a frozen encoder that is compiled to int8."""

from dataclasses import replace
from types import SimpleNamespace

import pytest
import torch

from corefkit._util import feature_cache
from corefkit.backends.ranker.network import Encoder, pinned_spec
from corefkit.backends.ranker.onnx.runtime import Graph
from corefkit.backends.ranker.options import RankerOptions
from corefkit.backends.ranker.training import compiled
from corefkit.backends.ranker.training.compiled import Int8Encoder, wants_int8


@pytest.fixture(scope="module")
def exact(quick):
    return Encoder(pinned_spec(RankerOptions(**quick["cluster-rank"]), "en"), "float32", "cpu")


@pytest.fixture
def texts(sample):
    return [sample["train"][0].tokens[:150], ("Yes",), sample["train"][1].tokens[:40]]


@pytest.mark.parametrize(
    ("options", "device", "in_torch", "tokens", "wanted"),
    [
        ({}, "cpu", "float32", 200_000, True),
        ({}, "cpu", "float32", 5_000, False),
        ({}, "cpu", "bfloat16", 200_000, False),
        ({"precision": "int8"}, "cpu", "bfloat16", 5_000, True),
        ({"precision": "int8"}, "cuda", "bfloat16", 200_000, False),
        ({"precision": "float32"}, "cpu", "float32", 200_000, False),
        ({"compile": False}, "cpu", "float32", 200_000, False),
    ],
)
def test_int8_is_taken_where_it_is_asked_for_or_repays(
    exact, options, device, in_torch, tokens, wanted
):
    encoder = SimpleNamespace(spec=replace(exact.spec, precision=in_torch), device=device)
    assert wants_int8(RankerOptions(**options), encoder, tokens) == wanted


def test_it_is_near_the_tuned_encoder_whatever_the_batch(exact, texts):
    name = "encoder.layer.0.output.dense.weight"
    tuned = {name: exact.network.state_dict()[name] * -30}
    changed = Encoder(exact.spec, "float32", "cpu", tuned)
    rounded = Int8Encoder(changed, tuned)
    found = list(rounded.encode(texts))
    for own, near, far in zip(found, changed.encode(texts), exact.encode(texts), strict=True):
        assert 0 < (own - near).float().norm() < 0.2 * (own - far).float().norm()
    assert torch.equal(next(rounded.encode(texts[2:])), found[2])


def test_if_compiling_fails_it_runs_in_torch(exact, texts, monkeypatch):
    notes = []
    monkeypatch.setattr(compiled, "note", notes.append)
    monkeypatch.setattr(compiled, "compile_encoder", lambda *_, **__: 1 / 0)
    assert all(map(torch.equal, Int8Encoder(exact, {}).encode(texts), exact.encode(texts)))
    assert notes == ["This encoder does not work in int8 here, so it runs in torch."]


def test_it_has_its_own_cache_and_a_second_training_compiles_nothing(train, monkeypatch):
    calls, compile_encoder = [], compiled.compile_encoder
    monkeypatch.setattr(
        compiled, "compile_encoder", lambda *a, **k: calls.append(a) or compile_encoder(*a, **k)
    )
    models = [train(epochs=2, compile=True, precision=p) for p in ("int8", "float32", "int8")]
    first, _, again = (each._model.ranker.history for each in models)
    assert (len(calls), len(list(feature_cache().iterdir()))) == (1, 2)
    assert first == again


def test_a_model_that_learned_in_int8_predicts_in_it_before_it_is_saved(train, sample, monkeypatch):
    model, windows, run = train(epochs=1, compile=True, precision="int8"), [], Graph.__call__
    monkeypatch.setattr(
        Graph, "__call__", lambda graph, ids: windows.append(ids) or run(graph, ids)
    )
    model.predict(sample["test"][:1])
    assert windows
