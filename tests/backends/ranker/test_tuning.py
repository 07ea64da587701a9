"""Frozen, LoRA and full tuning, on each kind of encoder."""

import re
from dataclasses import replace
from functools import partial

import pytest
import torch
from safetensors.torch import load_file, save

import corefkit
from corefkit.backends.ranker.network import Encoder, pinned_spec
from corefkit.backends.ranker.options import RankerOptions
from corefkit.backends.ranker.training import encoders
from corefkit.backends.ranker.training.encoders import TunedEncoder
from pipelines.rounding import rounded
from tests import tiny_encoder
from tests.backends.ranker.conftest import by_heart

WAYS = {"frozen": {}, "lora": {"tuned_layers": 2, "lora_rank": 4}, "full": {"tuned_layers": "all"}}


@pytest.fixture(scope="module", params=tiny_encoder.ARCHITECTURES)
def settings(request, tmp_path_factory, sample, quick):
    folder = tmp_path_factory.mktemp(request.param)
    tiny_encoder.build(folder, sample["train"], 0, request.param, layers=5)
    exact = {"precision": "float32", "mixed_precision": False}
    return quick["cluster-rank"] | exact | {"encoder": str(folder)}


@pytest.fixture
def texts(sample):
    return [sample["dev"][0].tokens, ("she", "left"), sample["dev"][1].tokens[:21]]


def assert_encodes_alike(source, encoder, texts):
    for found, expected in zip(source.eval()(texts), encoder.encode(texts), strict=True):
        assert torch.allclose(found, expected.float(), atol=0.02)


def disturbed(source):
    for weight in source.parameters():
        if weight.requires_grad:
            weight.data += 0.1 * torch.randn_like(weight)
    return source


@pytest.mark.parametrize(("layers", "runs"), [(1, [0, 4]), (3, [0, 2, 3, 4])])
def test_frozen_layers_come_from_the_cache_and_change_nothing(settings, texts, layers, runs):
    options = RankerOptions(**settings, tuned_layers=layers)
    encoder = Encoder(pinned_spec(options, "en"), "float32", "cpu")
    source, ran = TunedEncoder(encoder.spec, options, "cpu", {}), set()
    for name, module in source.network.named_modules():
        if isinstance(module, torch.nn.Linear) and (numbers := re.findall(r"\d+", name)):
            module.register_forward_hook(lambda *_, n=int(numbers[0]): ran.add(n))
    with source.cache:
        assert_encodes_alike(source, encoder, texts)
    assert sorted(ran) == runs


def test_tuned_weights_carry_over_through_any_further_tuning(settings, texts):
    options, tuned, sizes = RankerOptions(**settings), {}, []
    spec = pinned_spec(options, "en")
    torch.manual_seed(0)
    for layers, rank in [("all", 2), (2, 2), (2, 3), (1, 0), (1, 2)]:
        before = Encoder(spec, "float32", "cpu", tuned)
        stage = replace(options, tuned_layers=layers, lora_rank=rank)
        source = TunedEncoder(spec, stage, "cpu", tuned)
        assert_encodes_alike(source, before, texts)
        tuned = disturbed(source).tuning.weights()
        after = Encoder(spec, "float32", "cpu", tuned)
        assert not torch.allclose(after.probe(), before.probe(), atol=0.02)
        assert_encodes_alike(source, after, texts)
        sizes.append(sum(each.numel() for each in tuned.values()))
    assert sizes[0] == sizes[1] < sizes[2]


@pytest.mark.parametrize("way", WAYS)
def test_it_learns_and_is_saved(settings, sample, here, way):
    train, dev = sample["train"][:2], [replace(sample["train"][0], name="again")]
    options = settings | WAYS[way] | {"epochs": 20, "batch_tokens": 1, "mixed_precision": True}
    with by_heart():
        model = corefkit.train("cluster-rank", train, dev=dev, options=options)
    model.save("model")
    history = model._model.ranker.history
    assert history[-1].loss < 0.9 * history[0].loss
    assert corefkit.load("model").predict(dev) == model.predict(dev)
    tuned = {k: v for k, v in load_file("model/weights.safetensors").items() if "encoder." in k}
    assert bool(tuned) == (way != "frozen")
    assert all(("lora" in name) == (way == "lora") for name in tuned)
    assert all(each.any() for name, each in tuned.items() if name.endswith("lora_B"))


def test_quick_tuning_learns_and_leaves_ordinary_adapters(quick, sample, here, monkeypatch):
    # The graphs are traced, but no C++ is built from them: that would take minutes.
    monkeypatch.setattr(torch, "compile", partial(torch.compile, backend="eager"))
    monkeypatch.setattr(encoders, "has_bfloat16", lambda _: True)
    train, dev = sample["train"][:2], [replace(sample["train"][0], name="again")]
    own = {"tuned_layers": 1, "lora_rank": 4, "quick_tuning": True, "epochs": 10, "batch_tokens": 1}
    with by_heart():
        model = corefkit.train("cluster-rank", train, dev=dev, options=quick["cluster-rank"] | own)
    model.save("model")
    history = model._model.ranker.history
    assert history[-1].loss < 0.9 * history[0].loss
    ups = [v for k, v in load_file("model/weights.safetensors").items() if k.endswith("lora_B")]
    assert [each.any() for each in ups] == [True] * 6


def test_a_rounded_change_stands_for_whole_weights_and_can_be_tuned_further(settings, texts):
    options = RankerOptions(**settings, tuned_layers="all")
    spec = pinned_spec(options, "en")
    torch.manual_seed(0)
    whole = disturbed(TunedEncoder(spec, options, "cpu", {})).tuning.weights()
    pretrained = Encoder(spec, "float32", "cpu").network.state_dict()
    small = rounded(whole, pretrained)
    assert len(save(small)) < len(save(whole)) / 3
    encoder = Encoder(spec, "float32", "cpu", small)
    for name, weight in whole.items():
        error = encoder.network.state_dict()[name] - weight
        assert error.norm() <= 0.16 * (weight - pretrained[name]).norm()
    for rank in 0, 2:
        source = TunedEncoder(spec, replace(options, tuned_layers=1, lora_rank=rank), "cpu", small)
        further = Encoder(spec, "float32", "cpu", disturbed(source).tuning.weights())
        assert_encodes_alike(source, further, texts)
