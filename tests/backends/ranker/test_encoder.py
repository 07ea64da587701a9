import os
import random
import shutil
import subprocess
import sys
from dataclasses import replace
from functools import partial
from unittest.mock import Mock

import numpy as np
import pytest
import torch
from huggingface_hub import HfApi
from huggingface_hub.errors import HfHubHTTPError, LocalEntryNotFoundError
from hypothesis import given
from hypothesis import strategies as st

from corefkit import CorefkitError, CorefkitWarning
from corefkit.backends.ranker.inputs.subwords import windows
from corefkit.backends.ranker.network import devices, hub, packing
from corefkit.backends.ranker.network import encoder as encoding
from corefkit.backends.ranker.network.encoder import Encoder, pinned_spec
from corefkit.backends.ranker.options import RankerOptions
from corefkit.backends.ranker.training.cache import Cache
from corefkit.models import ready
from corefkit.models.card import read_card

PRECISIONS = ["float32", "bfloat16"]


@pytest.fixture(scope="module")
def options(quick):
    return RankerOptions(**quick["cluster-rank"])


@pytest.fixture(scope="module")
def spec(options):
    return pinned_spec(options, "en")


@pytest.fixture(scope="module")
def loaded(spec):
    return Encoder(spec, "float32", "cpu")


@given(st.integers(0, 500), st.integers(8, 60), st.floats(0, 0.5))
def test_windows_keep_each_subword_once(length, size, share):
    plan = list(windows(length, size, int(share * size)))
    assert [n for _, kept in plan for n in range(length)[kept]] == list(range(length))
    assert len({read.stop - read.start for read, _ in plan}) <= 1
    for read, kept in plan:
        assert (
            0
            <= read.start
            <= kept.start
            <= kept.stop
            <= read.stop
            <= min(length, read.start + size)
        )


def test_a_token_is_the_normalised_mean_of_its_subwords(loaded):
    tokeniser, network = hub.load(loaded.spec)
    inputs = tokeniser("she zzq left", return_tensors="pt")
    assert tokeniser.convert_ids_to_tokens(inputs["input_ids"][0])[2:5] == ["z", "##z", "##q"]
    mean = network.eval()(**inputs).last_hidden_state[0, 2:5].mean(0).detach()
    [features] = loaded.encode([["she", "zzq", "left"]])
    assert features.shape == (3, 3, 48)
    assert features[1, -1].numpy() == pytest.approx(torch.layer_norm(mean, [48]).numpy(), abs=5e-3)


def test_each_window_s_tokens_come_from_that_window(loaded):
    text = list("abcd" * 20 + "efgh" * 5)
    [whole, first, last] = loaded.encode([text, text[:55], text[45:]])
    assert torch.allclose(whole, torch.cat([first[:50], last[5:]]), atol=4e-3)


@pytest.mark.parametrize("chosen", PRECISIONS)
def test_a_text_s_batch_changes_nothing(spec, loaded, sample, chosen):
    encoder, texts = Encoder(spec, chosen, "cpu"), [d.tokens for d in sample["dev"]]
    assert encoder.spec.precision == chosen
    for text, together in zip(texts, encoder.encode(texts), strict=True):
        [alone], [exact] = encoder.encode([text]), loaded.encode([text])
        assert torch.allclose(alone, together, atol=0.05 if chosen == "bfloat16" else 4e-3)
        assert torch.cosine_similarity(alone.float(), exact.float(), dim=-1).min() > 0.99
        assert torch.equal(alone, exact) == (chosen == "float32")


@pytest.mark.parametrize(
    ("is_fast", "expected"), [(True, ["bfloat16"] * 2), (False, ["float32", "float16"])]
)
def test_the_precision_follows_the_device(monkeypatch, is_fast, expected):
    monkeypatch.setattr(devices, "has_bfloat16", lambda _: is_fast)
    assert list(map(devices.fastest, ["cpu", "cuda"])) == expected


def test_apple_s_gpu_is_used_only_on_request(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    assert list(map(devices.choose_device, ["auto", "mps"])) == ["cpu", "mps"]


def test_torch_takes_no_more_threads_than_a_container_allows(monkeypatch, request):
    request.addfinalizer(partial(torch.set_num_threads, torch.get_num_threads()))
    torch.set_num_threads(8)
    monkeypatch.delenv("OMP_NUM_THREADS")
    monkeypatch.setattr("corefkit._util.parallel.worker._cores", lambda: 3)
    devices.choose_device("cpu")
    assert torch.get_num_threads() == 3


def test_a_precision_that_strays_is_undone(spec, loaded, monkeypatch):
    monkeypatch.setattr(encoding, "_LEAST_COSINE", 2)
    encoder = Encoder(spec, "bfloat16", "cpu")
    assert encoder.spec.precision == "float32"
    assert torch.equal(encoder.probe(), loaded.probe())


def test_a_download_that_lost_its_vocabulary_is_finished(encoder, tmp_path, monkeypatch):
    def download(_, local_files_only=False, **__):
        if not local_files_only:
            downloads.append(shutil.copy(encoder / "tokenizer.json", folder))
        return folder

    folder, downloads = shutil.copytree(encoder, tmp_path / "commit"), []
    (folder / "tokenizer.json").unlink()
    monkeypatch.setattr(hub, "snapshot_download", download)
    assert hub.pin("some/encoder") == hub.pin("some/encoder") == ("some/encoder", "commit")
    assert len(downloads) == 1


@pytest.mark.parametrize(
    ("words", "is_cased"), [("The Hague the hague", True), ("the hague", False)]
)
def test_a_bare_vocabulary_keeps_its_case(encoder, tmp_path, monkeypatch, words, is_cased):
    folder = shutil.copytree(encoder, tmp_path / "commit", ignore=shutil.ignore_patterns("token*"))
    (folder / "vocab.txt").write_text(f"[PAD] [UNK] [CLS] [SEP] [MASK] {words}".replace(" ", "\n"))
    monkeypatch.setattr(hub, "snapshot_download", lambda *_, local_files_only, **__: folder)
    spec = pinned_spec(RankerOptions(encoder="some/encoder", window=60, overlap=10), "en")
    upper, lower = Encoder(spec, "float32", "cpu").encode([["The", "Hague"], ["the", "hague"]])
    assert torch.equal(upper, lower) != is_cased


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.cuda)])
@pytest.mark.parametrize("seed", range(3))
def test_packing_changes_no_vector(spec, loaded, monkeypatch, device, seed):
    monkeypatch.setattr(encoding, "_SUBWORDS_PER_GPU", 200)
    draws, packer = random.Random(seed), Encoder(spec, "float32", device)
    packer.first_position = packing.first_position(packer.network.config)
    assert packer.first_position is not None
    texts = [draws.choices(encoding.TYPICAL_TEXT, k=draws.choice([1, 3, 9, 90])) for _ in range(20)]
    for found, expected in zip(packer.encode(texts), loaded.encode(texts), strict=True):
        torch.testing.assert_close(found.cpu(), expected, atol=5e-3, rtol=5e-3)


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.cuda)])
def test_a_window_too_long_is_an_error_that_leaves_the_device_usable(spec, device):
    with pytest.raises(CorefkitError, match="cannot encode a window of 100"):
        Encoder(replace(spec, window=100), None, device)
    assert torch.ones(2, device=device).sum().item() == 2


def test_an_encoder_that_was_downloaded_by_its_commit_is_found_offline(encoder, here, monkeypatch):
    commit = "a" * 40
    shutil.copytree(encoder, here / "models--some--encoder" / "snapshots" / commit)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(here))
    monkeypatch.setattr(hub, "scan_cache_dir", partial(hub.scan_cache_dir, here))
    assert hub.pin("some/encoder") == ("some/encoder", commit)
    with pytest.raises(CorefkitError, match="it is not on this machine"):
        hub.pin("another/encoder")


@pytest.mark.parametrize("name", ready.MODELS)
def test_training_downloads_the_commit_that_a_ready_model_uses(name, encoder, monkeypatch):
    def download(_, revision, local_files_only=False, **__):
        if local_files_only:
            raise LocalEntryNotFoundError("not here")
        asked.append(revision)
        return encoder

    asked = []
    monkeypatch.setattr(hub, "snapshot_download", download)
    own = read_card(ready.folder(name)).state["encoder"]
    hub.pin(own["name"])
    assert asked == [own["revision"]]


def test_a_refusal_is_not_taken_for_a_lost_connection(monkeypatch):
    def refuse(*_, **__):
        response = Mock(status_code=403, headers={})
        raise HfHubHTTPError("403 Forbidden", response=response)

    monkeypatch.setattr(HfApi, "repo_info", refuse)
    with pytest.raises(CorefkitError, match="answered HTTP 403"):
        hub.pin("some/encoder")


class Counting:
    """An encoder of 1,000 bytes a token."""

    def __init__(self):
        self.asked = []

    def __call__(self, texts):
        self.asked += texts
        return [torch.full((len(text), 250), float(len(text[0]))) for text in texts]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("COREFKIT_CACHE", str(tmp_path))
    return tmp_path


def test_the_cache_is_used_and_a_damaged_file_is_replaced(folder):
    encode, text = Counting(), ("she", "left")
    for _ in range(2):
        with Cache("key", encode, 1000) as cache:
            cache.fill([text])
            assert cache.features(text).mean() == 3
    assert encode.asked == [text]
    [path] = folder.rglob("*.npy")
    path.write_bytes(path.read_bytes()[:200])
    assert cache.features(text).mean() == 3
    assert np.load(path).shape == (2, 250)
    Cache("another", encode, 1000).features(text)
    assert encode.asked == [text] * 3


def test_over_its_limit_the_cache_drops_what_was_used_longest_ago(folder, monkeypatch):
    monkeypatch.setenv("COREFKIT_CACHE_GB", "25e-6")
    encode = Counting()
    for word in "a", "b", "a", "c", "a", "b":
        for path in folder.rglob("*.npy"):
            os.utime(path, (0, path.stat().st_mtime - 10))
        with Cache("key", encode, 1000) as cache:
            cache.fill([(word,) * 10])
    assert [text[0] for text in encode.asked] == ["a", "b", "c", "b"]
    with Cache("key", encode, 1000) as cache, pytest.warns(CorefkitWarning, match="over the cache"):
        cache.fill([("long",) * 30])
    assert sum(path.stat().st_size for path in folder.rglob("*.npy")) <= 25_000
    monkeypatch.setenv("COREFKIT_CACHE_GB", "lots")
    with pytest.raises(CorefkitError, match="Give a number of gigabytes"):
        Cache("key", encode, 1000)


def test_processes_share_the_cache_while_trimming_it_and_being_killed(folder, monkeypatch):
    monkeypatch.setenv("COREFKIT_CACHE_GB", "0")
    program = """
import itertools, sys
from corefkit.backends.ranker.training.cache import Cache
import torch
encode = lambda texts: [torch.full((len(text), 250), float(len(text[0]))) for text in texts]
for turn in itertools.count():
    with Cache("key", encode, 1000) as cache:
        assert cache.features(("x" * (turn % 5),) * 200).mean() == turn % 5
    if turn == 5:
        print(flush=True)
"""
    with subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE) as other:
        try:
            other.stdout.readline()
            for turn in range(200):
                with Cache("key", Counting(), 1000) as cache:
                    assert cache.features(("x" * (turn % 5),) * 200).mean() == turn % 5
            assert other.poll() is None
        finally:
            other.kill()
    assert [cache.features(("x" * n,) * 200).mean() for n in range(5)] == [0, 1, 2, 3, 4]
