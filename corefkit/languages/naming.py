"""Which of an entity's mentions names it best, judged from their words alone."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from corefkit.languages.language import word_set
from corefkit.languages.registry import LANGUAGES

# An entity does not know its language, so every language's lists are used together.
_ALL = LANGUAGES.values()
_EMPTY_WORDS = {word for each in _ALL for word in each.empty_words}
_DETERMINERS = {word for each in _ALL for word in each.determiners}
_INDEFINITE = {word for each in _ALL for word in each.indefinites}
_POINTING = {word for each in _ALL for word in each.pointing_words}
_CONTRACTED = {fused: article for each in _ALL for fused, article in each.articles_within.items()}
_RELATIVES = "|".join(sorted(word for each in _ALL for word in each.relatives))
_PARTICLES = word_set("the of de du d la le l les van von der al el bin da di")  # within names

_WORD = re.compile(r"\w+")
_POSSESSIVE = re.compile(r"\s?['’][sS]$|(?<=s)\s?['’]$")
_ASIDE = re.compile(rf"\s\(.*\)$|\s?[,—;:]\s*(?:\w+\s)?(?:{_RELATIVES})\b.*", re.DOTALL)
_APPOSITION = re.compile(r"\s?,\s(?!.*\b(?:and|or|et|ou)\b)(\w+).*", re.DOTALL)
_CLAUSE = re.compile(
    rf"(?:\s(?:in|on|of|to|for|with|at|by|from|à|avec|pour))?\s(?:{_RELATIVES})\b.*", re.DOTALL
)
_GREETING = re.compile(
    r"(?:hey|hi|hello|dear|oh|thanks|thank you|good morning|bonjour|salut|merci|ch[eè]re?),?\s+",
    re.IGNORECASE,
)
# The tokeniser leaves a full stop on a word that ends in a capital, as it would on an initial.
_FULL_STOP = re.compile(r"(?<=\w[A-Z\d])\.$|\s\.$")
_SHORT = 6  # words


class Name(NamedTuple):
    mention: int  # which one it is taken from
    start: int  # the part of that mention's text that it keeps
    end: int
    text: str


def best_name(texts: Sequence[str]) -> Name | None:
    """The proper name that most others are part of, or else the first plain description.

    None if there are only pronouns.
    """
    counts = Counter(texts)
    firsts = {text: number for number, text in reversed(list(enumerate(texts)))}
    names = [_name(firsts[text], text) for text in counts if not is_pronoun(text)]
    common = {word for name in names for word in _WORD.findall(name.text) if word.islower()}
    proper = {name: words for name in names if (words := _proper_words(name.text, common))}
    if proper:
        return max(
            proper,
            key=lambda name: sum(
                counts[texts[other.mention]] for other in proper if proper[other] <= proper[name]
            ),
        )
    return min(names, key=_vagueness, default=None)


def is_pronoun(text: str) -> bool:
    """Or anything else that says nothing of its own: *all of them*, *celui-ci*."""
    if len(text) > 1 and text.isupper() and text.lower() in ("us", "who", "it"):
        return False  # the US, the WHO
    return _EMPTY_WORDS.issuperset(_WORD.findall(text.lower()))


def _name(number: int, text: str) -> Name:
    """A mention less any greeting, asides, possessive ending or full stop."""
    greeting = _GREETING.match(text)
    start = greeting.end() if greeting and text[greeting.end() :][:1].isupper() else 0
    text = text[start:]
    kept = _ASIDE.sub("", text)
    if (comma := _APPOSITION.search(kept)) and _is_apposition(kept[: comma.start()], comma[1]):
        kept = kept[: comma.start()]
    if len(kept.split()) > _SHORT:
        kept = _CLAUSE.sub("", kept)
    kept = _POSSESSIVE.sub("", _FULL_STOP.sub("", text if is_pronoun(kept) else kept)) or text
    first, *rest = kept.split()
    # A French mention starts with any preposition that its article has fused with.
    if rest and first.lower() in _CONTRACTED and (first.islower() or rest[0].islower()):
        first = _CONTRACTED[first.lower()]
    return Name(number, start, start + len(kept), " ".join([first, *rest]))


def _is_apposition(before: str, word_after: str) -> bool:
    """As in *Ann, a nurse* or *Ann Lee, chemist*, but not *Tall, thin men* or *Smith, Jones*."""
    if word_after in _DETERMINERS or word_after.isdigit():
        return True
    return word_after.islower() and len(_proper_words(before, set())) > 1


def _proper_words(text: str, common: set[str]) -> frozenset[str]:
    """Empty unless it is a proper name. A capital may only begin a sentence, as `common` shows."""
    words = [word for word in _WORD.findall(text) if word.lower() not in _PARTICLES]
    is_proper = 0 < len(words) <= _SHORT and all(word != word.lower() for word in words)
    if not is_proper or words[0].lower() in (common if len(words) == 1 else ()):
        return frozenset()
    return frozenset(map(str.lower, words))


def _vagueness(name: Name) -> tuple[bool, bool, bool]:
    first, *_ = words = name.text.lower().split()
    return len(words) > _SHORT, first in _POINTING, first in _INDEFINITE
