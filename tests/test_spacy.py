import multiprocessing
import pickle
import shutil
import signal

import pytest
import spacy
from spacy.tokens import Doc, DocBin

from corefkit import CorefkitError, Mention, Prediction
from corefkit.document import EmptyNode, NodeId
from tests.linking import stand_in

TEXT = "Ann told  her brother that she was late.\n\nHe thanked her."


@pytest.fixture(scope="module")
def config(tiny, tmp_path_factory):
    tiny.save(folder := tmp_path_factory.mktemp("spacy") / "model")
    return {"model": str(folder)}


@pytest.fixture(scope="module")
def nlp(config):
    (nlp := spacy.blank("en")).add_pipe("corefkit", config=config)
    return nlp


def clusters(doc):
    return {key: [(s.start_char, s.end_char) for s in group] for key, group in doc.spans.items()}


def test_it_finds_what_the_model_does(nlp, tiny):
    linked = [entity for entity in tiny.predict(TEXT)[0].entities if len(entity) > 1]
    assert linked
    assert clusters(nlp(TEXT)) == {
        f"coref_clusters_{number}": [(m.start_char, m.end_char) for m in entity]
        for number, entity in enumerate(linked, 1)
    }


def test_the_ready_model_is_the_default(en):
    (nlp := spacy.blank("en")).add_pipe("corefkit")
    group = (_doc := nlp(TEXT)).spans["coref_clusters_1"]
    assert ([span.text for span in group], group.attrs) == (
        ["Ann", "her", "she", "her"],
        {"name": "Ann"},
    )
    (german := spacy.blank("de")).add_pipe("corefkit")
    assert german.meta["corefkit"] == {"corefkit": "multi"}


def test_spacys_own_tokens_are_kept(nlp):
    words = ["She", "said", " ", "that", "she", "can't", "leave New York", "."]
    doc = nlp(Doc(nlp.vocab, words))
    assert [token.text for token in doc] == words
    assert [span.start for span in doc.spans["coref_clusters_1"]][:2] == [0, 4]


def test_pipe_batches_and_keeps_order(nlp, monkeypatch):
    texts = [TEXT, "", " ", "Hi", TEXT * 3]
    expected, model = [clusters(nlp(text)) for text in texts], nlp.get_pipe("corefkit")._model
    calls, predict = [], model.predict
    monkeypatch.setattr(model, "predict", lambda *a, **k: calls.append(1) or predict(*a, **k))
    assert list(map(clusters, nlp.pipe(texts, batch_size=3))) == expected
    assert len(calls) == 2


def test_a_dropped_pronoun_gets_no_span(monkeypatch):
    nodes = [NodeId(position, 0, 1) for position in (0, 2, 4)]
    first, second, last = (Mention((), (node,)) for node in nodes)
    entities = [[first, Mention.over(1, 2), Mention.over(3, 4), last], [second, Mention.over(2, 3)]]
    answer = Prediction(entities, empty_nodes=list(map(EmptyNode, nodes)))
    stand_in(monkeypatch).predict = lambda documents, _: [answer for _ in documents]
    (nlp := spacy.blank("en")).add_pipe("corefkit")
    assert clusters(nlp("a b c d")) == {"coref_clusters_1": [(2, 3), (6, 7)]}


def test_a_second_run_replaces_only_its_own_spans(nlp):
    doc = nlp.make_doc("Go!")
    doc.spans["coref_clusters_9"] = doc.spans["mine"] = [doc[:1]]
    assert list(nlp(doc).spans) == ["mine"]


def test_documents_and_the_pipeline_survive_storage(nlp, tmp_path):
    doc = nlp(TEXT)
    [back] = DocBin().from_bytes(DocBin(docs=[doc]).to_bytes()).get_docs(spacy.blank("en").vocab)
    nlp.to_disk(tmp_path)
    copied = pickle.loads(pickle.dumps(nlp.get_pipe("corefkit")))
    for other in back, spacy.load(tmp_path)(TEXT), copied(nlp.make_doc(TEXT)):
        assert clusters(other) == clusters(doc)


def test_a_stored_pipeline_brings_its_model(config, nlp, tmp_path):
    def with_copy():
        shutil.copytree(config["model"], tmp_path / "model")
        (made := spacy.blank("en")).add_pipe("corefkit", config={"model": str(tmp_path / "model")})
        return made

    (first := with_copy()).to_disk(tmp_path / "pipeline")
    data = first.to_bytes()
    shutil.rmtree(tmp_path / "model")
    spacy.load(tmp_path / "pipeline").to_disk(tmp_path / "pipeline")
    loaded = spacy.load(tmp_path / "pipeline")
    shutil.rmtree(tmp_path / "pipeline")
    copied = pickle.loads(pickle.dumps(loaded.get_pipe("corefkit")))
    from_bytes = with_copy()
    shutil.rmtree(tmp_path / "model")
    for other in loaded(TEXT), copied(nlp.make_doc(TEXT)), from_bytes.from_bytes(data)(TEXT):
        assert clusters(other) == clusters(nlp(TEXT))
    with pytest.raises(CorefkitError, match="does not exist"):
        spacy.blank("en").add_pipe("corefkit", config={"model": str(tmp_path / "model")})


def test_a_pipeline_stored_without_its_model_still_loads(nlp, tmp_path):
    nlp.to_disk(tmp_path, exclude=["corefkit"])
    assert clusters(spacy.load(tmp_path)(TEXT)) == clusters(nlp(TEXT))


@pytest.mark.skipif(not hasattr(signal, "alarm"), reason="needs a system that forks")
def test_several_processes_after_the_model_has_used_several_threads(nlp):
    import torch

    def end_a_hang(*_):
        for child in set(multiprocessing.active_children()) - others:
            child.kill()

    threads, others = torch.get_num_threads(), set(multiprocessing.active_children())
    handler = signal.signal(signal.SIGALRM, end_a_hang)
    torch.set_num_threads(2)
    signal.alarm(120)
    try:
        expected = [clusters(doc) for doc in nlp.pipe([TEXT * 20, TEXT])]
        docs = nlp.pipe([TEXT * 20, TEXT], n_process=2, batch_size=1)
        assert list(map(clusters, docs)) == expected
    finally:
        signal.alarm(0)
        signal.signal(signal.SIGALRM, handler)
        torch.set_num_threads(threads)
