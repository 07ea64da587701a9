"""What compiling costs: each model's dev scores compiled, and in float32 in torch. Prints CSV.

python -m benchmarks.ranker_precision en en-fast
"""

import sys

import corefkit
from benchmarks.measuring import print_csv
from corefkit.models.trained import in_scheme

_WAYS = {"compiled": {}, "float32": {"compile": False, "precision": "float32"}}


def row(name: str, way: str) -> dict[str, object]:
    model, found = corefkit.load(name, options=_WAYS[way], device="cpu"), {}
    for corpus in "gum", "litbank", "gap":
        key = corefkit.read(f"{corpus}:dev")
        scores = corefkit.score(key, in_scheme(model, key[0].scheme).predict(key))
        found[corpus] = round(scores.pronouns.get("gap_f1", scores.conll), 4)
    return {"model": name, "way": way} | found


if __name__ == "__main__":
    print_csv(row(name, way) for name in sys.argv[1:] for way in _WAYS)
