import json
import shutil
from dataclasses import replace
from functools import partial

import pytest
import torch
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

import corefkit
from corefkit import CorefkitError, CorefkitWarning
from corefkit._util.locations import checkpoint_folder
from corefkit.api import plan_training
from corefkit.backends.protocol import Task
from corefkit.backends.ranker import paper
from corefkit.backends.ranker.options import RankerOptions
from corefkit.backends.ranker.training import encoders, loop, loss
from corefkit.backends.ranker.training.fitting import batch_tokens
from corefkit.document import Word
from corefkit.formats import ReadOptions
from corefkit.models.trained import description
from tests import tiny_encoder
from tests.backends.ranker.conftest import BY_HEART, TWO, by_heart
from tests.documents import extents, marked

DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.cuda)]


def flags(options):
    return [word for key, value in options.items() for word in ("--set", f"{key}={value}")]


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(
    "options",
    [{}, {"clusters": "system"}, {"filtering": "hybrid"}, {"tuned_layers": 1, "lstm_layers": 0}],
    ids=str,
)
def test_it_can_learn_chains_singletons_and_expletives_by_heart(train, device, options):
    model = train(device=device, **BY_HEART, **options)
    scores = corefkit.score(TWO, model.predict(TWO))
    assert (scores.conll, scores.metrics["non_referring"].f1, model.device) == (1, 1, device)


@pytest.mark.parametrize("given", ["text", "mentions"])
def test_it_can_learn_without_singletons_and_types(train, given):
    [untyped, _] = train(given=given, non_referring="untyped", **BY_HEART).predict(TWO)
    assert [m.non_referring_type for m in untyped.non_referring] == ["unknown"]
    model = train(given=given, non_referring="none", singletons=False, **BY_HEART)
    for gold, answer in zip(TWO, model.predict(TWO), strict=True):
        assert answer.entities == tuple(entity for entity in gold.entities if len(entity) > 1)
        assert not answer.non_referring


@pytest.mark.parametrize("expletives", [True, False])
def test_it_can_learn_expletives_that_only_the_parse_marks(train, expletives):
    def parsed(document):
        [(start, _)] = [mention.hull for mention in document.non_referring]
        roles = ["expl" if index == start else "dep" for index in range(len(document.tokens))]
        return replace(document, non_referring=(), syntax=[Word(deprel=role) for role in roles])

    answers = train(list(map(parsed, TWO)), expletives=expletives, **BY_HEART).predict(TWO)
    found = [mention.text for answer in answers for mention in answer.non_referring]
    assert found == (["It", "There"] if expletives else [])


class OneDevice(TorchFunctionMode):
    """With `meta` as the default device, a tensor that was not put beside the others shows."""

    def __torch_function__(self, function, types, arguments=(), keywords=None):
        tensors = [t for t in tree_leaves([arguments, keywords]) if isinstance(t, torch.Tensor)]
        assert len({tensor.device for tensor in tensors}) <= 1, function
        return function(*arguments, **keywords or {})


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"clusters": "system", "filtering": "hybrid", "tuned_layers": 1, "characters": True},
        {"given": "mentions", "lstm_layers": 2},
    ],
    ids=str,
)
def test_no_tensor_strays_from_the_model_s_device(train, monkeypatch, sample, options):
    def checked(function):
        def run(*arguments, **keywords):
            with torch.device("meta"), OneDevice():
                return function(*arguments, **keywords)

        return run

    monkeypatch.setattr(loop.Trainer, "train", checked(loop.Trainer.train))
    documents = sample["train"][:2]
    model = train(documents, stretch=40, epochs=3, **options)
    assert all(each.mentions for each in checked(model.predict)(documents, explain=True))
    with pytest.raises(AssertionError):
        checked(lambda: torch.ones(1, device="cpu") + torch.ones(1))()


def test_each_corpus_keeps_its_scheme(train):
    wide = [replace(d, scheme="wide") for d in TWO]
    narrow = [replace(d, scheme="narrow", entities=d.entities[:1], non_referring=()) for d in TWO]
    model = train(wide + narrow, **BY_HEART)
    model.save("model")
    assert model.dev_scores["conll"] == 1
    assert model.predict(narrow) == wide
    assert corefkit.load("model", options={"scheme": "narrow"}).predict(wide) == narrow
    with pytest.raises(CorefkitError, match="Choose from: wide, narrow"):
        corefkit.load("model", options={"scheme": "other"})


@pytest.mark.parametrize("tuned", [0, 1])
def test_training_continues_from_a_model(train, here, command, tuned):
    first = train(tuned_layers=tuned, **BY_HEART)
    first.save("first")
    [idiom] = (new := marked("[x it ] rains on [1 Bo ]", "new", genre="news")).non_referring
    new = replace(new, scheme="mine", non_referring=[replace(idiom, non_referring_type="a idiom")])
    options = {"learning_rate": 0, "epochs": 1}
    with by_heart():
        second = corefkit.train("cluster-rank", new, dev=new, init="first", options=options)
    second.save("second")
    assert (second.options["window"], second.options["tuned_layers"]) == (60, 0)
    for model in second, corefkit.load("second"):
        assert list(map(extents, model.predict(TWO))) == list(map(extents, TWO))
        assert model.predict(TWO)[0].non_referring[0].non_referring_type == "expletive"
    card = json.loads((here / "second/model.json").read_text())
    assert [name for name, _ in card["training_data"]["documents"]] == ["new", "one", "two"]
    assert card["state"]["schemes"] == ["mine", "own"]
    with pytest.raises(CorefkitError, match="has width=32, which cannot change"):
        train(init="first", width=16)


def test_a_new_corpus_starts_from_the_scheme_that_fits_and_ends_no_worse(train):
    wide = [replace(d, scheme="wide") for d in TWO]
    narrow = [replace(d, scheme="narrow", entities=d.entities[:1], non_referring=()) for d in TWO]
    train(wide + narrow, **BY_HEART).save("first")
    mine = [replace(d, scheme="mine") for d in narrow]
    ruinous = {"learning_rate": 1, "epochs": 2, "tuned_layers": 1, "encoder_learning_rate": 1}
    model = train(mine, init="first", **ruinous)
    assert max(description(model).curve) < 1 == model.dev_scores["conll"]
    assert model.predict(TWO) == mine


def test_bench_refuses_to_test_on_what_the_first_model_saw(train, sample, command, quick):
    train(sample["test"][:2], epochs=1).save("first")
    arguments = "bench", "--backend", "cluster-rank", "--init", "first"
    status, _, said = command(*arguments)
    assert (status, "first was trained or tuned on 2 test documents" in said) == (2, True)
    options = flags({"epochs": 1})
    status, output, _ = command(*arguments, "--split", "dev", *options)
    assert (status, "init=first" in output) == (0, True)
    status, _, said = command("train", "--backend", "pairwise-svm", "--init", "first")
    assert (status, "pairwise-svm cannot continue" in said) == (2, True)


def fail_in_step(monkeypatch, number, fault):
    working, calls = loss.batch_loss, []

    def failing(*arguments):
        calls.append(None)
        return fault(working(*arguments)) if len(calls) == number else working(*arguments)

    monkeypatch.setattr(loss, "batch_loss", failing)
    return calls


def raising(error):
    def fault(_):
        raise error

    return fault


@pytest.mark.parametrize(
    ("options", "seconds", "repeated"),
    [({}, 999, 1), ({"tuned_layers": 1}, 999, 1), ({"tuned_layers": 1, "lora_rank": 2}, 0, 0)],
)
def test_an_interrupted_training_ends_as_an_unbroken_one(
    train, here, monkeypatch, options, seconds, repeated
):
    train = partial(train, batch_tokens=1, **options)
    train().save("unbroken")
    monkeypatch.setattr(loop, "_CHECKPOINT_SECONDS", seconds)
    calls = fail_in_step(monkeypatch, 8, raising(KeyboardInterrupt()))
    with pytest.raises(KeyboardInterrupt):
        train()
    train().save("resumed")
    assert len(calls) == 8 + repeated + 5
    for path in (here / "unbroken").iterdir():
        assert path.read_bytes() == (here / "resumed" / path.name).read_bytes()
    assert not list(checkpoint_folder().iterdir())


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (lambda loss: loss * torch.nan, "the loss was not finite in epoch 2"),
        (lambda _: torch.empty(2**60, dtype=torch.uint8), "memory ran out in epoch 2"),
        (raising(torch.OutOfMemoryError("CUDA out of memory")), "memory ran out in epoch 2"),
    ],
)
def test_a_training_that_stops_short_keeps_its_best(
    train, command, quick, monkeypatch, fault, message
):
    arguments = "train", "--backend", "cluster-rank", "--out", "model", "--device", "cpu"
    arguments = [*arguments, *flags(quick["cluster-rank"] | {"epochs": 2})]
    fail_in_step(monkeypatch, 30, fault)
    status, _, said = command(*arguments)
    assert status == 1
    assert f"error: {message}" in said
    assert "Epoch 1/2: loss" in said
    assert message in corefkit.load("model").fault
    status, _, said = command(*arguments)
    assert (status, "Going on from the checkpoint of epoch 1" in said) == (0, True)
    assert corefkit.load("model").fault is None
    fail_in_step(monkeypatch, 3, fault)
    with pytest.warns(CorefkitWarning, match="best model so far"):
        train()
    fail_in_step(monkeypatch, 1, fault)
    with pytest.raises(CorefkitError, match="in epoch 1"):
        train(epochs=3)


def test_training_stops_early_with_the_best_weights(tmp_path, monkeypatch):
    monkeypatch.setenv("COREFKIT_CACHE", str(tmp_path))
    head, scores, weights = torch.nn.Linear(1, 1), iter([1, 3, 2, 2, 9]), []
    steps = [loop.Step(head.bias.sum, 1)] * 130
    trainer = loop.Trainer(head, torch.nn.Module(), lambda _: steps, RankerOptions(patience=2), 0)

    def evaluate():
        weights.append(head.bias.item())
        return next(scores)

    history, *_ = trainer.train(evaluate, loop.Checkpoint("key"))
    assert [epoch.dev_conll for epoch in history] == [1, 3, 2, 2]
    assert head.bias.item() == weights[1] != weights[3]


def test_a_checkpoint_s_key_does_not_depend_on_the_number_of_threads(request):
    request.addfinalizer(partial(torch.set_num_threads, torch.get_num_threads()))
    draws = torch.Generator().manual_seed(0)
    weights, found = {str(n): torch.randn(300_000, generator=draws) ** 3 for n in range(20)}, []
    for threads in 1, 2:
        torch.set_num_threads(threads)
        found.append(encoders.sums(weights))
    assert found[0] == found[1]


def test_fine_tuning_is_saved_and_checkpointing_changes_nothing(train, here):
    tuned = {"tuned_layers": "all", "encoder_learning_rate": 0.01, "precision": "float32"}
    model = train(**tuned)
    model.save("tuned")
    train(gradient_checkpointing=True, **tuned).save("checkpointed")
    weights = [
        (here / name / "weights.safetensors").read_bytes() for name in ("tuned", "checkpointed")
    ]
    assert weights[0] == weights[1]
    again = corefkit.load("tuned", device="cpu")
    assert torch.equal(again._model.encoder.probe(), model._model.encoder.probe())
    frozen = train(precision="float32")._model.encoder.probe()
    assert torch.cosine_similarity(frozen, model._model.encoder.probe(), 0) < 0.98


def test_the_paper_s_preset_reads_glove_and_keeps_it(train, here):
    with pytest.raises(CorefkitError, match="has GloVe, and no file of it was given"):
        train(preset="paper", steps=1)
    (here / "glove.txt").write_text("the 3 4\n. . . 1 0\ncaptain 0 2\n")
    model = train(preset="paper", word_vectors="glove.txt", steps=41)
    model.save("model")
    (here / "glove.txt").unlink()
    history = json.loads((here / "model/model.json").read_text())["state"]["history"]
    assert len(history) == 21
    assert history[-2]["loss"] < history[0]["loss"] * 0.7
    loaded = corefkit.load("model", device="cpu")
    assert loaded.predict(TWO) == model.predict(TWO)
    rows = loaded._model.predictor.network.reader.lexical[1](["The", ". . .", "other"]) / 2**0.5
    assert rows.flatten().tolist() == pytest.approx([0.6, 0.8, 1, 0, 0, 0], abs=1e-3)


@pytest.mark.parametrize("text", ["a 1 2\nb 1\n", "a 1 2\nb one two\n"])
def test_a_broken_line_of_vectors_is_named(tmp_path, text):
    (tmp_path / "glove.txt").write_text(text)
    with pytest.raises(CorefkitError, match=r"glove\.txt:2: this is not a word and its vector"):
        paper.read_vectors(tmp_path / "glove.txt", ())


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


def test_an_encoder_that_changed_underneath_is_refused(saved, sample, here):
    tiny_encoder.build(here / "encoder", sample["train"], seed=1)
    with pytest.raises(CorefkitError, match="no longer gives what it gave in training"):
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


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_a_model_works_in_another_precision(saved, sample, precision):
    response = corefkit.load("model", options={"precision": precision}).predict(sample["test"])
    assert corefkit.score(saved.predict(sample["test"]), response).conll > 0.9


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
    assert corefkit.score(expected, response).conll > 0.95  # in two precisions, near ties differ


@pytest.mark.parametrize(
    ("options", "corpus_tokens", "on_cpu", "on_gpu"),
    [
        ({}, 4000, 1, 40),
        ({}, 10**6, 1, 4096),
        ({"tuned_layers": 2}, 4000, 512, 512),
        ({"batch_tokens": 9000}, 4000, 9000, 9000),
    ],
)
def test_a_gpu_takes_small_steps_through_a_small_corpus(options, corpus_tokens, on_cpu, on_gpu):
    sizes = [batch_tokens(RankerOptions(**options), d, corpus_tokens) for d in ("cpu", "cuda")]
    assert sizes == [on_cpu, on_gpu]


def test_bench_tests_each_corpus_in_its_own_scheme(train, quick):
    wide = [replace(d, scheme="wide") for d in TWO]
    narrow = [replace(d, scheme="narrow", entities=d.entities[:1], non_referring=()) for d in TWO]
    corefkit.write(wide + [replace(d, name=f"{d.name}.") for d in narrow], "both.jsonl")
    corefkit.write([replace(d, tokens=(*d.tokens[:-1], "x")) for d in narrow], "narrow.jsonl")
    options = quick["cluster-rank"] | {"epochs": 1}
    table = corefkit.bench(
        "narrow.jsonl", "cluster-rank", train="both.jsonl", options=options, out="out"
    )
    assert corefkit.read(f"out/runs/{table.run[0]}/predictions.jsonl")[0].scheme == "narrow"


def test_another_scheme_or_a_changed_encoder_is_another_training(saved, sample, here):
    def run(documents):
        settings = {"given": "text", "preset": None, "init": None, "seed": 0}
        return plan_training(
            "cluster-rank",
            [documents],
            None,
            options={"encoder": "encoder"},
            reading=ReadOptions(),
            **settings,
        ).run

    first = run(sample["dev"])
    assert first == run(sample["dev"]) != run([replace(d, scheme="x") for d in sample["dev"]])
    tiny_encoder.build(here / "encoder", sample["train"], seed=1)
    assert first != run(sample["dev"])


def test_the_best_model_is_kept_if_scoring_dev_runs_out_of_memory(train, monkeypatch):
    score, calls = Task.score, []

    def failing(*arguments):
        calls.append(None)
        if len(calls) > 1:
            raise MemoryError
        return score(*arguments)

    monkeypatch.setattr(Task, "score", failing)
    with pytest.warns(CorefkitWarning, match="memory ran out in epoch 2"):
        assert train().fault


def test_training_goes_on_where_no_checkpoint_can_be_written(train):
    checkpoint_folder().parent.mkdir()
    checkpoint_folder().touch()
    with pytest.warns(CorefkitWarning, match="no checkpoint can be written"):
        assert train(epochs=1).fault is None
