"""French apostrophes and hyphens, which the corpora treat otherwise than spaCy does."""

import re
from collections.abc import Iterator

from corefkit.languages.language import Splitter

_CLITIC = r"-(?:je|tu|ils?|elles?|on|nous|vous|ce|moi|toi|lui|leur|les?|la|y|en|là|ci|t(?=-))"
_ELISION = r"(?:[cdjlmnst]|qu|jusqu|lorsqu|puisqu|quoiqu)['’]"
_WHOLE = (
    r"quelqu['’]une?|aujourd['’]hui|presqu['’]îles?|c['’]est-à-dire|rendez-vous|"
    r"(?:celui|celles?|ceux)-(?:ci|là)"
)
_WORD = re.compile(
    rf"(?:{_WHOLE})\b|{_ELISION}|{_CLITIC}\b"
    rf"|.+?(?={_CLITIC}(?:{_CLITIC})*$|$)",
    re.IGNORECASE,
)
_COMPOUND = re.compile(r"[^\W\d_]+(?:[-'’][^\W\d_]+)+")


def split(run: str, rules: Splitter) -> Iterator[str]:
    done = 0
    for compound in _COMPOUND.finditer(run) if "/" not in run else ():
        yield from rules(run[done : compound.start()])
        yield from _WORD.findall(compound[0])
        done = compound.end()
    yield from rules(run[done:])
