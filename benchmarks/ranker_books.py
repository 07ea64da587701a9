"""A trained ranker on one very long document. Prints CSV.

    python -m benchmarks.ranker_books MODEL

All of LitBank is joined into one document, and timed against a tenth of it: the mean of its first
tenth, run just before, and its last, run just after. Memory is the whole process's peak. Then the
ten test documents are scored apart, and joined, in LitBank's scheme. They share no entity, so any
link between two is an error.
"""

import resource
import sys

import corefkit
from benchmarks.measuring import joined, megabytes, print_csv, seconds


def main(folder: str) -> None:
    model, documents = corefkit.load(folder, device="cpu"), corefkit.read("litbank")
    parts = joined(documents[:10]), joined(documents), joined(documents[-10:])
    del documents
    first, whole, last = (seconds(model.predict, part) for part in parts)
    tokens = [len(part.tokens) for part in parts]
    tenth = (first + last) / (tokens[0] + tokens[2]) * tokens[1] / 10
    peak = megabytes(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
    test = corefkit.read("litbank:test")
    model = corefkit.load(folder, options={"scheme": "litbank"}, device="cpu")
    apart, together = (corefkit.score(key, model.predict(key)) for key in (test, [joined(test)]))
    row = {
        "tokens": tokens[1],
        "seconds": round(whole, 1),
        "times_a_tenth": round(whole / tenth, 2),
        "peak_megabytes": round(peak),
        "test_apart_conll": round(apart.conll, 4),
        "test_joined_conll": round(together.conll, 4),
    }
    print_csv([row])


if __name__ == "__main__":
    main(*sys.argv[1:])
