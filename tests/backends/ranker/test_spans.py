"""Choosing spans, and the facts about them, each against its plain definition."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from corefkit import Document, Mention
from corefkit.backends.nesting import uncrossed
from corefkit.backends.ranker.inputs import Batch
from corefkit.backends.ranker.options import RankerOptions
from corefkit.backends.ranker.spans import relations, scoring
from corefkit.backends.ranker.spans.stages import Read
from corefkit.given import Given
from corefkit.languages import LANGUAGES, language_of
from corefkit.text.quotations import quotations
from tests.backends.ranker.random_network import facts, predictor_of
from tests.documents import marked

WORDS = ["the", "of", "'s", ",", "dog", "Dog", "and", "le", "petit", "de", "chien"]


@pytest.mark.parametrize("kind", [np.asarray, torch.as_tensor])
@given(st.lists(st.integers(1, 40), min_size=1, max_size=4), st.integers(0, 99), st.floats(0.05, 2))
def test_pruning_a_batch_keeps_each_passage_s_best_uncrossed_spans(kind, lengths, seed, per_token):
    predictor = predictor_of()
    parts = [part for n in lengths for part in predictor.passages(Document("d", ["a"] * n))]
    grid = np.random.default_rng(seed).normal(-2, 2, (sum(lengths), 7)).round(1)
    batch, options = Batch.of(parts, Given(), kind(grid)), RankerOptions(spans_per_token=per_token)
    read = Read(batch, kind(grid), kind(grid), kind(grid[:, :0]))
    spans = scoring.Spans.of(batch, scoring.proposed(read, options, kind(np.zeros(len(grid)))))
    expected = []
    for edge, length in zip(batch.edges, lengths, strict=False):
        cells = [(a, b) for a in range(length) for b in range(a + 1, min(a + 7, length) + 1)]
        scores = {(a, b): grid[edge + a, b - a - 1] for a, b in cells}
        ranked = sorted((c for c in cells if scores[c] > np.log(1 / 9)), key=lambda c: -scores[c])
        whole = uncrossed(ranked, length)
        best = [each for each in map(tuple, ranked) if each in whole][
            : max(1, int(100 * per_token))
        ]
        kept = [each for each in whole if each in best]
        expected += [(a + edge, b + edge) for a, b in kept]
    assert list(zip(spans.starts.tolist(), spans.ends.tolist(), strict=True)) == expected


@pytest.mark.parametrize("code", [*LANGUAGES, "xx"])
@given(st.lists(st.sampled_from(WORDS), min_size=1, max_size=7))
def test_two_spans_share_a_key_only_if_their_words_do(code, tokens):
    hulls = [(a, b) for a in range(len(tokens)) for b in range(len(tokens), a, -1)]
    document = Document("d", tokens, entities=[[Mention.over(*hull)] for hull in hulls])
    found, language = facts(document, code), language_of(code)
    strings = [tuple(token.lower() for token in tokens[a:b]) for a, b in hulls]
    expected = {
        "string": strings,
        "head": [words[language.head(words)] for words in strings],
        "last_word": [words[-1] for words in strings],
        "first_content": [
            next((word for word in words if word not in language.definiteness), words[-1])
            for words in strings
        ],
    }
    for key, values in expected.items():
        numbers = getattr(found, key)
        assert (numbers[:, None] == numbers).tolist() == [[a == b for b in values] for a in values]


def test_without_the_speaker_s_features_speakers_change_no_link():
    document = marked("[1 I ] saw [2 you ] | [2 I ] saw [1 you ]")
    spoken = replace(document, speakers=["a"] * 3 + ["b"] * 3)

    def codes(each, **options):
        own, table = (
            np.stack(facts(each)),
            relations.indicators(relations.FIXED, RankerOptions(**options)),
        )
        return table[relations.fixed_codes(own[:, :, None], own[:, None])]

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
    assert relations.clash(*facts(marked(text)).kind) == clashes
