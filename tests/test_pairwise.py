from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.kernel_approximation import Nystroem
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import corefkit
from corefkit import Attributes, CorefkitError
from corefkit.backends.nesting import uncrossed
from corefkit.backends.pairwise import linking
from corefkit.backends.pairwise.attributes import guess_attributes
from corefkit.backends.pairwise.classifiers import Svm
from corefkit.backends.pairwise.features import NO, NOT_APPLICABLE, YES, MentionTable, pair_features
from corefkit.backends.pairwise.options import SvmOptions
from tests.documents import chains, marked

DIALOGUE = marked(
    "voici [1 le plan de [2 la ville ] ] ici | merci | "
    "voici [1 Le plan ] ici [2 elle ] [2 la ville ]",
    speakers="AAAAAAA" + "B" + "AAAAAAA",
)
PLAN_OF_TOWN, TOWN, PLAN, IT, TOWN_AGAIN = range(5)


def features(m1, m2):
    described = {
        PLAN_OF_TOWN: Attributes("noun", "definite", "masculine", "singular", "product", True),
        PLAN: Attributes("noun", "demonstrative", "feminine", None, "product", False),
    }
    mentions = [
        replace(m, attributes=described.get(n, Attributes()))
        for n, m in enumerate(DIALOGUE.mentions)
    ]
    values = pair_features(MentionTable(DIALOGUE, mentions), np.array([m1]), np.array([m2]))
    return {name: value.item() for name, value in values.items()}


def test_the_30_features_of_one_pair():
    assert features(PLAN_OF_TOWN, PLAN) == {
        "m1_type": 1, "m1_def": 2, "m1_gender": 1, "m1_number": 1, "m1_new": 2, "m1_en": 6,
        "m2_type": 1, "m2_def": 3, "m2_gender": 2, "m2_number": 0, "m2_new": 1, "m2_en": 6,
        "id_type": YES, "id_def": NO, "id_gender": NO, "id_number": NOT_APPLICABLE,
        "id_new": NO, "id_en": YES,
        "id_form": False, "id_subform": True, "incl_rate": 2 / 2, "com_rate": 2 / 5,
        "distance_mention": 2, "distance_turn": 2, "distance_word": 3,
        "distance_char": len("ici merci voici "),
        "embedded": False, "id_previous": True, "id_next": True, "id_spk": True,
    }  # fmt: skip


@pytest.mark.parametrize(
    ("m1", "m2", "expected"),
    [
        (PLAN_OF_TOWN, TOWN, {"embedded": True, "distance_word": 0, "distance_turn": 0}),
        (
            TOWN,
            TOWN_AGAIN,
            {"id_form": True, "com_rate": 1, "id_previous": False, "id_next": False},
        ),
        (TOWN, IT, {"id_subform": False, "incl_rate": 0, "id_type": NOT_APPLICABLE}),
    ],
)
def test_features_of_other_pairs(m1, m2, expected):
    assert features(m1, m2).items() >= expected.items()


def test_a_repeated_word_counts_once_and_speakers_differ():
    document = marked("[1 la la ville ] [1 la la rue ]", speakers="AAABBB")
    values = pair_features(MentionTable(document, document.mentions), np.array([0]), np.array([1]))
    assert (values["com_rate"], values["incl_rate"], values["id_spk"]) == (1 / 3, 1 / 2, False)


def test_each_mention_links_to_its_closest_yes():
    pairs = linking.candidate_pairs(5, window=3)
    yes = np.array([pair in {(0, 1), (0, 3), (2, 3), (1, 4)} for pair in zip(*pairs, strict=True)])
    assert len(yes) == 0 + 1 + 2 + 3 + 3
    antecedents = linking.closest(pairs, yes, 5)
    assert antecedents.tolist() == [-1, 0, -1, 2, 1]
    assert linking.first_mentions(antecedents).tolist() == [0, 0, 2, 2, 0]


def test_the_saved_arrays_score_as_scikit_learn_does():
    random = np.random.default_rng(0)
    matrix = random.random((300, 8), dtype=np.float32) * 4
    labels = matrix[:, 0] * matrix[:, 1] > 4
    svm = Svm.fit(matrix, labels, SvmOptions(components=20), seed=0)
    kernel = Nystroem(gamma=svm.gamma.item(), n_components=20, random_state=0)
    reference = make_pipeline(kernel, LinearSVC(dual=False, tol=1e-3)).fit(
        matrix.astype(float), labels
    )
    assert svm.scores(matrix) == pytest.approx(reference.decision_function(matrix), abs=1e-2)


@pytest.mark.parametrize(
    ("words", "language", "expected"),
    [
        ("Her", "en", Attributes("pronoun", "definite", "feminine", "singular")),
        ("her brothers", "en", Attributes("noun", "definite")),
        ("Mr. Lee", "en", Attributes("noun", None, "masculine", "singular")),
        ("sa", "fr", Attributes("pronoun", "definite")),
        ("une clé", "fr", Attributes("noun", "indefinite", "feminine", "singular")),
        ("sie", "de", Attributes()),
    ],
)
def test_attributes_are_guessed_from_closed_classes(words, language, expected):
    assert guess_attributes(words.split(), language) == expected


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
