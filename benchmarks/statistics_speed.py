"""The time that intervals and paired tests add to scoring. Prints CSV.

python -m benchmarks.statistics_speed ancor:test RESPONSE RESPONSE...
"""

import sys

import corefkit
from benchmarks.measuring import print_csv, seconds
from corefkit.scoring import significance, tallies


def main(key: str, *responses: str) -> None:
    gold = corefkit.read(key)
    systems = [tallies(corefkit.score(gold, response)) for response in responses]
    elapsed = sum(seconds(significance.interval, each) for each in systems)
    elapsed += seconds(significance.differences, systems)
    row = {"documents": len(gold), "systems": len(systems), "resamples": significance.RESAMPLES}
    print_csv([row | {"seconds": round(elapsed, 3)}])


if __name__ == "__main__":
    main(*sys.argv[1:])
