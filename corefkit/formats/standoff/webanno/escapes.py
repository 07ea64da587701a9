"""The backslashes of sentences' texts, and of cells."""

import re

_LETTERS = {"\t": "t", "\n": "n", "\f": "f", "\r": "r", "\b": "b"}
_CHARACTERS = {letter: character for character, letter in _LETTERS.items()}


def escape_text(line: str) -> str:
    return re.sub(r"[\x00-\x0a\x0c-\x1f\\]", _escaped, line)


def escape_value(value: str) -> str:
    return re.sub(r"[\\\[\]|_;*\t\n\r]|->", _escaped, value)


def unescape(text: str) -> str:
    return re.sub(
        r"\\(->|[\\\[\]|_;*tnfrb\x00-\x1f])",
        lambda match: _CHARACTERS.get(match[1], match[1]),
        text,
    )


def _escaped(match: re.Match[str]) -> str:
    return "\\" + _LETTERS.get(match[0], match[0])
