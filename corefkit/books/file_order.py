"""The order in which a book's files are read."""

import os
import re
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")

_WORDS = (
    "one|first|un|une|premier|première two|second|deux|deuxième three|third|trois|troisième "
    "four|fourth|quatre five|fifth|cinq six|sixth seven|seventh|sept eight|eighth|huit "
    "nine|ninth|neuf ten|tenth|dix eleven|eleventh|onze twelve|twelfth|douze thirteen|treize "
    "fourteen|quatorze fifteen|quinze sixteen|seize seventeen eighteen nineteen twenty|vingt "
    "thirty|trente forty|quarante fifty|cinquante sixty|soixante seventy eighty ninety"
)
_VALUES = {
    word: value
    for value, words in zip([*range(1, 20), *range(20, 100, 10)], _WORDS.split(), strict=True)
    for word in words.split("|")
}
_ROMAN = {"i": 1, "v": 5, "x": 10, "l": 50, "c": 100}
_WORD = "|".join(_VALUES)
_NUMERAL = (
    rf"(\d+|(?<![^\W_])(?:(?:{_WORD})(?:[-_ ](?:et[-_ ])?(?:{_WORD}))*"
    r"|(?=[ivxlc])c{0,3}(?:xc|xl|l?x{0,3})(?:ix|iv|v?i{0,3}))(?![^\W_]))"
)
_AT_THE_ENDS = dict.fromkeys(["prologue", "preface", "préface", "foreword", "introduction"], -1)
_AT_THE_ENDS |= dict.fromkeys(["epilogue", "épilogue", "afterword"], 1)


def in_reading_order(items: Sequence[T], paths: Sequence[str]) -> list[T]:
    """Put `ch2` before `ch10`, `V` before `IX`, `Two` before `Three`, and a prologue first.

    Names that differ before their numbers keep their order.
    """
    whole = [Path(path).absolute() for path in paths]
    folder = os.path.commonpath(whole) if whole else ""  # whose own numbers do not count
    names = [str(path.relative_to(folder)).lower() for path in whole]
    # Where most names have no number, `c.txt` and `The One.txt` have none either.
    is_numbered = 2 * sum(bool(re.search(_NUMERAL, name)) for name in names) > len(names)
    parts = [re.split(_NUMERAL if is_numbered else r"(\d+)", name) for name in names]
    stems = [each[0] for each in parts]

    def key(place: int) -> tuple[int, int, list[int | str]]:
        numbered = [_value(part) if n % 2 else part for n, part in enumerate(parts[place])]
        return _AT_THE_ENDS.get(names[place].split(".")[0], 0), stems.index(stems[place]), numbered

    return [items[place] for place in sorted(range(len(items)), key=key)]


def _value(numeral: str) -> int:
    if numeral.isdecimal():
        return int(numeral)
    if set(numeral) <= _ROMAN.keys():
        values = [*map(_ROMAN.__getitem__, numeral), 0]
        return sum(-value if value < after else value for value, after in pairwise(values))
    return sum(_VALUES.get(word, 0) for word in re.split("[-_ ]", numeral))
