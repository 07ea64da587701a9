"""One trained head under each of the encoder's precisions, on LitBank's dev and test. Prints CSV.

python -m benchmarks.ranker_precision MODEL float32 int8 bfloat16
"""

import sys

import corefkit
from benchmarks.measuring import print_csv


def main(folder: str, *precisions: str) -> None:
    key, rows = corefkit.read("litbank:dev") + corefkit.read("litbank:test"), []
    for precision in precisions:
        model = corefkit.load(folder, options={"precision": precision}, device="cpu")
        conll = corefkit.score(key, model.predict(key)).conll
        rows.append({"precision": precision, "dev_and_test_conll": round(conll, 4)})
    print_csv(rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
