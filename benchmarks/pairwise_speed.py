"""Time the pair models on ANCOR. Prints CSV. From the repository's root:

    python -m benchmarks.pairwise_speed [train] [predict=MODEL] [features]

`features` is CROC's 30 for every candidate pair, from arrays and from the tests' plain loop, which
take turns a document at a time. `train` is the whole command for `pairwise-lgbm` with mentions
given. `predict` is such a model on dev documents joined into one, and on ten copies of that
joined, which also take turns.
"""

import sys
import tempfile
from collections import deque

import numpy as np

import corefkit
from benchmarks.measuring import joined, print_csv, seconds, timed
from corefkit.backends.pairwise import linking
from corefkit.backends.pairwise.features.croc import MentionTable, pair_features
from corefkit.backends.pairwise.mentions.outline import Outline
from corefkit.backends.pairwise.options import PairOptions
from tests.backends.pairwise.plain_features import plain_features

Row = tuple[str, float]


def features() -> list[Row]:
    def from_arrays(document, mentions, m1, m2):
        pair_features(MentionTable(document, mentions), m1, m2)

    def from_loop(document, mentions, m1, m2):
        deque(plain_features(document, mentions, zip(m1.tolist(), m2.tolist(), strict=True)), 0)

    pairs, fast, slow = 0, 0.0, 0.0
    for document in corefkit.read("ancor"):
        mentions = document.mentions
        heads = Outline(document, mentions, "fr").head_keys
        candidates = linking.candidates(heads, PairOptions.candidates, PairOptions.same_head)
        m2, columns = np.nonzero(candidates >= 0)
        work = document, mentions, candidates[m2, columns], m2
        pairs += len(m2)
        fast += seconds(from_arrays, *work)
        slow += seconds(from_loop, *work)
    return [
        ("features_pairs", pairs),
        ("features_arrays_seconds", fast),
        ("features_loop_seconds", slow),
        ("features_ratio", slow / fast),
    ]


def train() -> list[Row]:
    command = "-m corefkit train --backend pairwise-lgbm ancor --given mentions --out"
    with tempfile.TemporaryDirectory() as folder:
        timing = timed([sys.executable, *command.split(), folder])
    return [("train_seconds", timing.seconds), ("train_peak_megabytes", timing.peak_megabytes)]


def predict(folder: str) -> list[Row]:
    loaded, dev = corefkit.load(folder), corefkit.read("ancor:dev")
    short = joined(sorted(dev, key=lambda document: -len(document.tokens))[:2])
    long = joined([short] * 10)
    turns = [short] * 3 + [long] + [short] * 4 + [long] + [short] * 3
    times = [seconds(loaded.predict, each) for each in turns]
    long_seconds = (times.pop(8) + times.pop(3)) / 2
    return [
        ("predict_short_tokens", len(short.tokens)),
        ("predict_short_seconds", np.mean(times)),
        ("predict_long_seconds", long_seconds),
        ("predict_ratio", long_seconds / np.mean(times)),
    ]


def main(*parts: str) -> None:
    measures = {"train": train, "predict": predict, "features": features}
    rows = [
        row for name, *model in (p.split("=", 1) for p in parts) for row in measures[name](*model)
    ]
    print_csv({"measure": name, "value": round(value, 2)} for name, value in rows)


if __name__ == "__main__":
    main(*sys.argv[1:] or sys.exit(__doc__))
