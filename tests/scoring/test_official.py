"""Generated cases, with the figures that the four official scorers print for them."""

import json

import pytest

import corefkit
from tests.scoring.make_cases import CASES

EXPECTED = list(map(json.loads, (CASES / "expected.jsonl").read_text().splitlines()))


@pytest.mark.parametrize(
    "case", EXPECTED, ids=lambda case: f"{case['files'][0]}-{case['match']}-{case['singletons']}"
)
def test_every_figure_is_the_official_one(case):
    key, response = (corefkit.read(CASES / each, format=case["format"]) for each in case["files"])
    scores = corefkit.score(key, response, match=case["match"], singletons=case["singletons"])
    assert {"muc", "bcub", "ceafe"} < case["metrics"].keys()
    tolerance = 0.0101 if case["format"] == "conll" else 0.0051  # Perl cuts, and the others round
    for name, figures in case["metrics"].items():
        ours = [100 * figure for figure in scores.metrics[name]]
        assert ours == pytest.approx(figures, abs=tolerance), name
