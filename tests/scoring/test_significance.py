import json
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

import corefkit
from corefkit import scoring
from corefkit.scoring import significance


def simulated(random, documents, *skills):
    """Systems on the same documents, which differ in size and in how hard they are."""
    sizes, ease = random.integers(20, 200, (documents, 1)), random.normal(0, 0.08, (documents, 1))
    systems = []
    for skill in skills:
        found = random.binomial(sizes, (skill + ease).clip(0, 1), (documents, 3))
        answered = found + random.binomial(sizes, 0.25, (documents, 3))
        counts = np.stack([found, sizes.repeat(3, 1), found, answered], axis=2)
        systems.append(counts.reshape(documents, 12).astype(float))
    return systems


def rejections(pairs, *skills):
    random = np.random.default_rng(0)
    tests = (
        significance.p_value(*simulated(random, 30, *skills), resamples=499, seed=seed)
        for seed in range(pairs)
    )
    return sum(p <= 0.05 for p in tests) / pairs


def test_equally_good_systems_are_told_apart_one_time_in_twenty():
    assert 0.03 <= rejections(1000, 0.7, 0.7) <= 0.07


def test_a_planted_difference_is_found():
    assert rejections(100, 0.7, 0.74) > 0.95


def test_with_few_documents_the_test_is_scipy_s_exact_one():
    first, second = simulated(np.random.default_rng(1), 7, 0.7, 0.72)
    both = np.concatenate([first, second])

    def gap(a, b):
        return significance.conll(both[a].sum(0)) - significance.conll(both[b].sum(0))

    rows = np.arange(7), np.arange(7, 14)
    expected = stats.permutation_test(rows, gap, permutation_type="samples").pvalue
    assert 0.01 < significance.p_value(first, second) == pytest.approx(expected)
    assert significance.p_value(first, first) == 1


def test_intervals_hold_the_truth_about_nineteen_times_in_twenty():
    random = np.random.default_rng(0)
    truth = significance.conll(simulated(random, 50_000, 0.7)[0].sum(0))
    intervals = [significance.interval(*simulated(random, 60, 0.7), 400, n) for n in range(300)]
    assert 0.9 <= np.mean([low <= truth <= high for low, high in intervals]) <= 0.98


def test_holm_s_correction():
    assert significance.holm([0.04, 0.01, 0.03, 0.6]) == pytest.approx([0.09, 0.04, 0.09, 0.6])
    assert significance.holm([0.7, 0.9]) == [1, 1]
    assert significance.holm([]) == []


def test_too_few_documents_get_a_caution():
    assert "too few for any" in significance.caution(5, 2)
    assert "too few for any" in significance.caution(7, 4)
    assert "only large differences" in significance.caution(6, 2)
    assert significance.caution(20, 2) is None


def test_score_compares_anyone_s_outputs(command, sample):
    key = sample["test"]
    worse = [replace(d, entities=[[m] for m in d.mentions]) for d in key]
    corefkit.write(key, "a.jsonl")
    corefkit.write(worse, "b.jsonl")
    status, output, said = command("score", "sample:test", "a.jsonl", "b.jsonl", "--json")
    first, second = map(json.loads, output.splitlines())
    assert (status, "warning: 8 documents are few" in said) == (0, True)
    scores = corefkit.score(key, worse)
    assert significance.conll(scoring.tallies(scores).sum(0)) == pytest.approx(scores.conll)
    assert first["conll_interval"] == [1, 1]
    assert second["conll_interval"][0] < scores.conll < second["conll_interval"][1]
    expected = {
        "response": "a.jsonl",
        "conll": scores.conll - 1,
        "p": 2 / 256,
        "adjusted_p": 2 / 256,
    }
    assert second["differences"] == [pytest.approx(expected)]
    assert "0.008" in command("score", "sample:test", "a.jsonl", "b.jsonl")[1]
