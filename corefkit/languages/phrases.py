"""How a language builds a noun phrase, and so which of its words is the head."""

from collections.abc import Sequence, Set
from itertools import pairwise
from typing import NamedTuple

from corefkit.languages.lists import plain, word_set

_BREAKS = word_set(", ( [ : ; — – -- . ! ?")
_COORDINATING = word_set(", and or og eller")
_SHORT = 3  # letters. With no word lists, a word this short is taken for a function word


class Phrases(NamedTuple):
    """A noun phrase is some words that open it, a core, and from a closing word on, the rest."""

    opening: Set[str] = frozenset()  # determiners, and in a head-first language, early adjectives
    closing: Set[str] = frozenset()  # prepositions, conjunctions, relative pronouns, auxiliaries
    is_head_first: bool = False  # within the core
    is_head_last: bool = False  # even clauses come before the noun
    capitalises_nouns: bool = False
    common_in_names: Set[str] = frozenset()  # nouns that head a name, as in "Manila Bay"
    modifier_endings: tuple[str, ...] = ()  # a comma or "and" after an adjective ends nothing

    def quick_head(self, words: Sequence[str]) -> int:
        """Pick the first plain word that may be the head, going by it and the next alone."""
        for n, (word, after) in enumerate(pairwise(words)):
            is_last = self.is_head_first or after in self.closing or after in _BREAKS
            if is_last and word not in self.opening:
                return n
        return len(words) - 1

    def head(self, tokens: Sequence[str]) -> int:
        """Pick the token that Universal Dependencies is likeliest to make the head."""
        words = list(map(plain, tokens))
        real = [n for n, word in enumerate(words) if any(map(str.isalnum, word)) and word != "'s"]
        if not real or self.is_head_last:
            return real[-1] if real else 0
        rule = self if any(self) else _neutral(tokens)
        core: list[int] = []
        for n in range(real[0], real[-1] + 1):
            if (
                core
                and words[n] in _COORDINATING
                and words[core[-1]].endswith(rule.modifier_endings)
            ):
                continue
            is_hyphenated = "-" in words[n - 1 : n + 2]
            if core and not is_hyphenated and (words[n] in _BREAKS or words[n] in rule.closing):
                break
            if n in real:
                core.append(n)
        content = [n for n in core if words[n] not in rule.opening] or core[-1:]
        if rule.is_head_first:
            return next((n for n in content if not words[n][0].isdigit()), content[0])
        if rule.capitalises_nouns:
            nouns = [n for n in content if tokens[n][0].isupper()]
            return next((n for n in nouns if n != real[0]), (nouns or content)[-1])
        head = next((n for n in reversed(content) if not words[n][0].isdigit()), content[0])
        if rule.common_in_names and (
            words[real[0]] == "the" or words[head] in rule.common_in_names
        ):
            return head
        # Any other name's head is its first word.
        while head - 1 in content and tokens[head][0].isupper() and tokens[head - 1][0].isupper():
            head -= 1
        return head


def _neutral(tokens: Sequence[str]) -> Phrases:
    short = {plain(token) for token in tokens if len(token) <= _SHORT and token.islower()}
    first = {plain(tokens[0])} if len(tokens[0]) <= _SHORT else set()
    return Phrases(short | first, short)
