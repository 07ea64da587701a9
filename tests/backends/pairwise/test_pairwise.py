import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.kernel_approximation import Nystroem
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC, OneClassSVM
from sklearn.tree import DecisionTreeClassifier

import corefkit
from corefkit import Attributes, CorefkitError, CorefkitWarning, Mention
from corefkit.backends.nesting import uncrossed
from corefkit.backends.pairwise import linking, sampling
from corefkit.backends.pairwise.classifiers import bayes, boosting, svm, tree
from corefkit.backends.pairwise.classifiers.base import Examples
from corefkit.backends.pairwise.features.columns import FLAG, RATE
from corefkit.backends.pairwise.mentions.attributes import Described
from corefkit.backends.pairwise.mentions.finder import MentionSource, grouped, labelled
from corefkit.backends.pairwise.mentions.hashed import cross_fitted
from corefkit.backends.pairwise.thresholds import Scored, Thresholds, Tuner
from corefkit.backends.protocol import Task
from corefkit.backends.registry import find_backend
from corefkit.document import EmptyNode, NodeId, Unmarked
from corefkit.given import Given
from tests.documents import chains, marked, of_entities

KEYS = st.lists(st.integers(0, 3), max_size=14).map(lambda keys: np.array(keys, np.int64))


@given(KEYS, st.integers(1, 4), st.integers(0, 2))
def test_candidates_are_the_window_and_then_the_same_head(heads, window, same_head):
    for index, row in enumerate(linking.candidates(heads, window, same_head)):
        earlier = list(range(index))[::-1]
        far = [n for n in earlier[window:] if heads[n] == heads[index]]
        assert row[row >= 0].tolist() == earlier[:window] + far[:same_head]


def test_closest_first_and_best_first():
    scores = np.array([[-np.inf, -np.inf, -np.inf], [-1, 2, 3], [0, -1, -2], [5, 1, 5]])
    assert linking.choices(scores, "closest", 0).tolist() == [-1, 1, -1, 0]
    assert linking.choices(scores, "best", 0).tolist() == [-1, 2, -1, 0]
    assert linking.first_mentions(np.array([-1, 0, -1, 2, 1])).tolist() == [0, 0, 2, 2, 0]


@given(KEYS, st.sampled_from([("small", 1), ("medium", 2), ("big", 3)]))
def test_croc_s_training_sets(entities, size):
    m1, m2, _ = sampling.croc_sample(entities, size[0], np.random.default_rng(0))
    for index, entity in enumerate(entities):
        last = max((n for n in range(index) if entities[n] == entity), default=-1)
        drawn = m1[m2 == index].tolist()
        assert [n for n in drawn if entities[n] == entity] == [last] * (last >= 0)
        negatives = [n for n in drawn if entities[n] != entity]
        assert len(negatives) == len(set(negatives)) == min(size[1], index - last - 1)
        assert all(last < n < index for n in negatives)


def test_all_pairs_are_used_up_to_the_limit_and_weights_undo_the_bias():
    entities = np.arange(600) % 40
    candidates = linking.candidates(entities, 100, 0)
    pool = sampling.CandidatePairs.of(candidates, entities, entities)
    [whole] = sampling.candidate_samples([pool], 10**6, np.random.default_rng(0))
    assert (len(whole.m1), set(whole.weights)) == ((candidates >= 0).sum(), {1})
    [part] = sampling.candidate_samples([pool], 5000, np.random.default_rng(0))
    assert len(part.m1) == pytest.approx(5000, rel=0.05)
    apart, all_apart = (entities[each.m1] != entities[each.m2] for each in (part, whole))
    distances, expected = (part.m2 - part.m1)[apart], (whole.m2 - whole.m1)[all_apart].mean()
    assert distances.mean() < 0.7 * expected
    assert np.average(distances, weights=part.weights[apart]) == pytest.approx(expected, rel=0.05)


@pytest.fixture(scope="module")
def examples():
    features = np.random.default_rng(0).random((600, 4), dtype=np.float32)
    return Examples(features, features[:, 0] * features[:, 1] > 0.4, np.ones(600, np.float32))


def fitted(kind, backend, examples, **options):
    classifier = kind(find_backend(backend).parse(options), [RATE] * examples.features.shape[1])
    classifier.fit(examples, seed=0)
    return classifier


def test_the_svm_s_arrays_score_as_scikit_learn_does(examples):
    ours, points = fitted(svm.Svm, "pairwise-svm", examples, components=20), 2 * examples.features
    kernel = Nystroem(gamma=ours.arrays["gamma"].item(), n_components=20, random_state=0)
    theirs = make_pipeline(kernel, LinearSVC(C=ours.options.cost, dual=False, tol=1e-3))
    theirs.fit(points.astype(float), examples.corefer)
    assert ours.scores(examples.features) == pytest.approx(
        theirs.decision_function(points), abs=0.02
    )


def test_the_one_class_svm_sees_only_positives(examples):
    ours, points = fitted(svm.OneClassSvm, "pairwise-ocsvm", examples), 2 * examples.features
    theirs = OneClassSVM(gamma=ours.arrays["gamma"].item(), nu=ours.options.nu)
    points = points * ours.arrays["stretch"]
    theirs.fit(points[examples.corefer])
    expected = theirs.decision_function(points) / theirs.dual_coef_.sum()
    assert ours.scores(examples.features) == pytest.approx(expected, abs=1e-3)


def test_the_tree_s_arrays_reach_scikit_learn_s_leaves(examples):
    ours = fitted(tree.DecisionTree, "pairwise-tree", examples, leaf_pairs=5)
    theirs = DecisionTreeClassifier(criterion="entropy", min_samples_leaf=5, random_state=0)
    leaves = theirs.fit(2 * examples.features, examples.corefer).apply(2 * examples.features)
    assert len(set(leaves)) > 4
    assert ours.scores(examples.features).tolist() == ours.arrays["odds"][leaves].tolist()


def test_naive_bayes_by_hand():
    flags = np.array([[1], [1], [1], [0], [0], [0], [1]], dtype=np.float32)
    classifier = bayes.NaiveBayes(find_backend("pairwise-nb").parse({"smoothing": 1e-6}), [FLAG])
    classifier.fit(Examples(flags, np.array([1, 1, 1, 1, 0, 0, 0], bool), np.ones(7)), seed=0)
    assert np.exp(classifier.scores(flags[2:4])) == pytest.approx([3 / 1, 1 / 2], rel=1e-3)


def test_changed_trees_are_refused_before_lightgbm_sees_them(examples, tmp_path):
    classifier = fitted(boosting.BoostedTrees, "pairwise-lgbm", examples, trees=30)
    expected, arrays = classifier.scores(examples.features), classifier.save(tmp_path)
    assert ((expected > 0) == examples.corefer).mean() > 0.9
    text = (path := tmp_path / "trees.txt").read_bytes()
    path.write_bytes(text.replace(b"\n", b"\r\n"))
    classifier.load(tmp_path, arrays)
    assert classifier.scores(examples.features).tolist() == expected.tolist()
    path.write_bytes(text[: len(text) // 2])
    with pytest.raises(ValueError, match="has changed"):
        classifier.load(tmp_path, arrays)


def test_a_linear_model_s_reasons_are_its_weights_times_the_departures(examples):
    classifier = fitted(svm.Svm, "pairwise-svm", examples, kernel="linear")
    pair, typical = np.float32([1, 0.9, 0.5, 0.5]), examples.features[:16]
    expected = classifier.arrays["weights"] * 2 * (pair - typical.mean(axis=0))
    reasons = classifier.reasons(pair, typical, "abcd")
    assert {r.feature: r.weight for r in reasons} == pytest.approx(
        dict(zip("abcd", expected, strict=True)), rel=0.01, abs=1e-4
    )
    assert {(r.feature, r.value) for r in reasons[:2]} == {("a", "1"), ("b", "0.9")}


@given(
    st.integers(0, 10**6),
    st.sampled_from(["keep", "drop"]),
    st.sampled_from(["best", "closest"]),
    st.builds(Unmarked, st.sampled_from([(), ("w",)]), st.booleans(), st.booleans()),
)
def test_the_tuner_s_score_is_the_scorer_s(seed, singletons, strategy, unmarked):
    random = np.random.default_rng(seed)
    key = [of_entities(["abf", "ce", "d", "gz"], "x"), of_entities(["ab", "c"], "y")]
    key[0] = replace(key[0], unmarked=unmarked)
    scored = []
    for count in 9, 4:
        candidates = linking.candidates(np.zeros(count, np.int64), 3, 1)
        mentions = [Mention.over(n, n + 1) for n in range(count)]
        described = Described(mentions, [], random.normal(size=count), {})
        scores = np.where(candidates < 0, -np.inf, random.normal(size=candidates.shape))
        scored.append(Scored(described, candidates, scores))
    thresholds = Thresholds(0.8, -0.3)
    predictions = [
        grouped(s.described.mentions, s.labels(strategy, thresholds), s.described) for s in scored
    ]
    task = Task(Given(), "en", singletons, 0)
    expected = task.score(key, predictions).conll
    assert Tuner(key, scored, strategy, task).conll(thresholds) == pytest.approx(expected)


@pytest.mark.parametrize("count", [2, 3, 7])
def test_no_example_is_judged_by_what_it_taught(count):
    whole, blind = cross_fitted(set, range(count))
    assert whole == set(range(count))
    assert all(seen and example not in seen for example, seen in enumerate(blind))


def test_training_sees_the_detector_s_mistakes_and_prediction_finds_nesting_and_expletives(sample):
    task = Task(Given(), "en", "keep", 0)
    source, train = MentionSource(task, max_span=8), labelled(task, sample["train"])
    blind = source.fit(train, labelled(task, sample["dev"]), ["gender", "new", "non_referring"])

    def errors(found):
        pairs = zip(found, sample["train"], strict=True)
        return sum(
            len({m.spans for m in f.mentions} ^ {m.spans for m in d.mentions}) for f, d in pairs
        )

    assert errors(blind) > 2 * errors([source.mentions(stripped) for stripped, _ in train])
    document = marked("It was raining . | She saw her brother .")
    described = source.mentions(document)
    found = {" ".join(document.words(m)): m.attributes for m in described.mentions}
    assert {"She", "her", "her brother"} <= set(found)
    assert (found["her"].gender, found["her"].new, found["her brother"].new) == (
        "feminine",
        False,
        True,
    )
    assert [(m.hull, m.non_referring_type) for m in described.non_referring] == [
        ((0, 1), "expletive")
    ]


def test_the_croc_preset_is_the_paper_s_system(sample, here):
    corefkit.train("pairwise-svm", "sample", given="mentions", preset="croc").save("model")
    card = json.loads((here / "model/model.json").read_text())
    paper = {"kernel": "linear", "training_set": "small", "linking": "closest", "same_head": 0}
    assert card["options"].items() >= paper.items()
    assert (len(card["state"]["features"]), card["state"]["thresholds"]["link"]) == (30, 0)


def test_explanations_reach_jsonl_and_change_nothing(command, sample, monkeypatch):
    command("train", "--backend", "pairwise-tree", "--given", "mentions")
    predict = ("predict", "sample:dev", "--model", "models/pairwise-tree")
    command(*predict, "--out", "plain.jsonl")
    assert command(*predict, "--explain", "--out", "why.jsonl")[0] == 0
    explained = corefkit.read("why.jsonl")
    assert explained == corefkit.read("plain.jsonl")
    links = [(m, e) for document in explained for e in document.entities for m in e[1:]]
    assert len(links) > 20
    for mention, entity in links:
        assert mention.antecedent in [other.hull for other in entity]
        assert mention.score is not None
        assert 1 <= len(mention.reasons) <= 5
    assert "has no place for --explain" in command(*predict, "--explain", "--to", "conll")[2]
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    assert command(*predict, "--explain")[1].count(" -> ") == len(links)


def test_a_model_that_links_nothing_gets_a_warning(sample):
    with pytest.warns(CorefkitWarning, match="links nothing"):
        corefkit.train("pairwise-nb", "sample", given="mentions", options={"threshold": 1e6})


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(1, 5)), unique=True))
def test_a_span_is_kept_unless_it_crosses_a_better_one(drawn):
    ranked, expected = [(start, start + width) for start, width in drawn], []
    for a, b in ranked:
        if not any(a < c < b < d or c < a < d < b for c, d in expected):
            expected.append((a, b))
    assert uncrossed(ranked, 15) == sorted(expected, key=lambda span: (span[0], -span[1]))


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_the_threshold_is_tuned_on_dev_and_can_be_overridden(sample, quick, here, kernel):
    options = quick["pairwise-svm"] | {"kernel": kernel}
    model = corefkit.train("pairwise-svm", "sample", given="mentions", options=options)
    model.save("model")

    def conll(threshold):
        response = corefkit.load("model", options={"threshold": threshold}).predict(sample["dev"])
        return corefkit.score(sample["dev"], response).conll

    assert model.dev_scores["conll"] == conll(None) >= conll(0) > conll(100)


def test_given_attributes_set_expletives_apart():
    document = marked("[1 il ] pleut [2 il ] rit [2 Il ] part")
    definiteness = ["expletive", "definite", "definite"]
    described = [
        replace(m, attributes=Attributes(definiteness=d))
        for m, d in zip(document.mentions, definiteness, strict=True)
    ]
    document = replace(
        document, entities=[[mention] for mention in described[:1]] + [described[1:]]
    )
    other = replace(document, tokens=(*document.tokens[:-1], "dort"))
    model = corefkit.train("string-match", document, dev=other, given="mentions,attributes")
    [response] = model.predict(document)
    assert chains(response) == [["il", "Il"]]
    assert [(m.hull, m.non_referring_type) for m in response.non_referring] == [
        ((0, 1), "expletive")
    ]


def test_training_data_with_no_chain_is_an_error():
    documents = [marked(f"[1 a ] [2 {word} ]") for word in "bc"]
    with pytest.raises(
        CorefkitError, match="no pair of mentions in the training documents corefers"
    ):
        corefkit.train("pairwise-svm", documents, given="mentions")


@pytest.mark.parametrize("layers", ["text", "mentions"])
def test_a_corpus_with_zeros_can_be_learned_from(sample, layers):
    def with_zero(document):
        node, (first, *others) = NodeId(0, 0, 1), document.entities
        entities = [[Mention((), (node,)), *first], *others]
        return replace(document, empty_nodes=[EmptyNode(node)], entities=entities)

    documents = list(map(with_zero, sample["train"][:8]))
    model = corefkit.train("pairwise-nb", documents, given=layers, options={"max_span": 4})
    assert model.dev_scores["conll"] > 0
