"""spaCy's token rules, followed without spaCy, which takes seconds to import.

They are read from it once for each language, and kept in the cache.
"""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache, cached_property
from importlib.metadata import version
from itertools import pairwise
from typing import Any, NamedTuple

from corefkit._util import digest, from_json, to_json, write_json
from corefkit._util.locations import rule_cache
from corefkit.errors import CorefkitError
from corefkit.languages import OTHER_LANGUAGE

_PATTERNS = ("prefix_search", "suffix_search", "infix_finditer", "token_match", "url_match")
_JOINED = re.compile(r"[^\W\d_][-–—|~'’][^\W\d_]")


class _Stored(NamedTuple):
    patterns: dict[str, tuple[str, int]]  # each with its flags
    exceptions: dict[str, list[str]]  # strings, and the tokens that they are


class _Rules:
    def __init__(self, stored: _Stored) -> None:
        self._patterns, self._exceptions = stored
        self._pattern = cache(lambda name: re.compile(*self._patterns.get(name, ("(?!)", 0))))

    def __call__(self, run: str) -> list[str]:
        """The tokens of characters with no white space."""
        return self._rejoined(self._peeled(run)) if run else []

    def _peeled(self, rest: str) -> list[str]:
        """Punctuation is taken off both ends, until what is left is known or has none."""
        before, after = list[str](), list[str]()
        while rest and rest not in self._exceptions:
            prefix = self._found("prefix_search", rest)
            suffix = self._found("suffix_search", rest[len(prefix) :])
            if not (prefix or suffix) or self._is_whole(rest):
                break
            if prefix and rest.removeprefix(prefix) in self._exceptions:
                suffix = ""
            elif suffix and rest.removesuffix(suffix) in self._exceptions:
                prefix = ""
            before, after = [*before, prefix], [suffix, *after]
            rest = rest[len(prefix) : len(rest) - len(suffix)]
        middle = self._exceptions.get(rest) or self._at_infixes(rest)
        return [token for token in (*before, *middle, *after) if token]

    def _found(self, pattern: str, text: str) -> str:
        match = self._pattern(pattern).search(text)
        return match[0] if match else ""

    def _is_whole(self, text: str) -> bool:
        # French's pattern takes seconds to compile, and is only for words that are joined.
        may_be = self._patterns.keys() >= {"token_match"} and _JOINED.search(text)
        return bool(may_be and self._pattern("token_match").match(text))

    def _at_infixes(self, text: str) -> list[str]:
        infixes = self._pattern("infix_finditer").finditer(text)
        cuts = [edge for infix in infixes if infix.start() for edge in infix.span()]
        if not cuts or self._is_whole(text) or self._pattern("url_match").match(text):
            return [text]
        return [text[start:end] for start, end in pairwise([0, *cuts, len(text)])]

    def _rejoined(self, tokens: list[str]) -> list[str]:
        """An exception that was cut up, as `:)` is in `so:)`, is put together. Longest first."""
        spans = (
            (start, end)
            for start in range(len(tokens) - 1)
            for end in range(start + 2, min(len(tokens), start + self._longest) + 1)
        )
        found = [(a, b) for a, b in spans if self._is_cut_up(tokens[a:b])]
        pieces, met = [[token] for token in tokens], set[int]()
        for start, end in sorted(found, key=lambda span: (span[0] - span[1], span[0])):
            if met.isdisjoint([start, end - 1]):
                whole = self._exceptions["".join(tokens[start:end])]
                pieces[start:end] = [whole, *[[]] * (end - start - 1)]
            met.update(range(start, end))
        return [token for piece in pieces for token in piece]

    def _is_cut_up(self, tokens: list[str]) -> bool:
        whole = "".join(tokens)
        return whole in self._exceptions and tokens == self._bare._peeled(whole)

    @cached_property
    def _bare(self) -> "_Rules":
        bare = _Rules(_Stored(self._patterns, {}))
        bare._pattern = self._pattern
        return bare

    @cached_property
    def _longest(self) -> int:
        return max(map(len, self._exceptions), default=0)


@cache
def token_rules(language: str) -> Callable[[str], list[str]]:
    path = rule_cache() / f"{digest([language, version('spacy'), _Stored._fields])}.json"
    with suppress(OSError, ValueError):
        return _Rules(from_json(_Stored, json.loads(path.read_bytes()), "rules"))
    tokeniser = _spacy_tokeniser(language)
    if not hasattr(tokeniser, "infix_finditer"):  # Chinese has code of its own
        return lambda run: [token.text for token in tokeniser(run)]
    patterns = {n: method.__self__ for n in _PATTERNS if (method := getattr(tokeniser, n))}
    from spacy.attrs import ORTH

    stored = _Stored(
        {name: (each.pattern, each.flags) for name, each in patterns.items()},
        {text: [part[ORTH] for part in parts] for text, parts in tokeniser.rules.items()},
    )
    with suppress(OSError, CorefkitError):
        write_json(path, to_json(stored))
    return _Rules(stored)


def _spacy_tokeniser(language: str) -> Any:
    import spacy

    try:
        return spacy.blank(language).tokenizer
    except ImportError as error:
        raise CorefkitError(
            f'there is no tokeniser for the language "{language}".\n'
            f"Use a code such as en or fr, or {OTHER_LANGUAGE} for general rules, or give the text "
            "in tokens."
        ) from error
