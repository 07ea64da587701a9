"""Which of an entity's mentions names it best, judged from their words alone."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from corefkit.languages.lists import word_set
from corefkit.languages.registry import LANGUAGES

# An entity does not know its language, so every language's lists are used together.
_ALL = LANGUAGES.values()
_EMPTY_WORDS = {word for each in _ALL for word in each.empty_words}
_DETERMINERS = {word for each in _ALL for word in each.determiners}
_INDEFINITE = {word for each in _ALL for word in each.indefinites}
_POINTING = {word for each in _ALL for word in each.pointing_words}
_CONTRACTED = {fused: article for each in _ALL for fused, article in each.articles_within.items()}
_RELATIVES = "|".join(sorted(word for each in _ALL for word in each.relatives))
_JOBS = {word for each in _ALL for word in each.jobs}
_LINKING = {word for each in _ALL for word in (*each.linking_words, *each.relatives)}
_PERSONAL = {word for each in _ALL for word in each.personal}
_ANY_PRONOUN = {word for each in _ALL for word in each.pronoun_kinds}  # some are English nouns
_PARTICLES = word_set("the of de du d la le l les van von der al el bin da di")  # within names

_WORD = re.compile(r"\w+")
_POSSESSIVE = re.compile(r"\s?['’][sS]$|(?<=s)\s?['’]$")
_ASIDE = re.compile(rf"\s\(.*\)$|\s?[,—;:]\s*(?:\w+\s)?(?:{_RELATIVES})\b.*", re.DOTALL)
_APPOSITION = re.compile(r"\s?,\s(?!.*\b(?:and|or|et|ou)\b)(\w+).*", re.DOTALL)
_CLAUSE = re.compile(
    rf"(?:\s(?:in|on|of|to|for|with|at|by|from|à|avec|pour))?\s(?:{_RELATIVES})\b.*", re.DOTALL
)
_GREETING = re.compile(
    r"(?:hey|hi|hello|dear|oh|thanks|thank you|good morning|bonjour|salut|merci|ch[eè]re?),?\s+"
    r"|(?:(?:poor|dear|good|kind|pauvre)\s+)+(?=(?:mrs?|ms|miss|dr|sir|lady|aunt|uncle|mme)\b)",
    re.IGNORECASE,
)
# The tokeniser leaves a full stop on a word that ends in a capital, as it would on an initial.
_FULL_STOP = re.compile(r"(?<=\w[A-Z\d])\.$|\s\.$")
_STRAY_START = re.compile(r"""[\s,;:—–)\]”»]+|[-.]\s+|[(\["“«](?![^"]*[)\]"”»])""")
_STRAY_END = re.compile(r"[\s,;:—–(\[“«-]+$")
_OPENING = {")": "(", "]": "[", "”": "“", "»": "«", '"': '"'}
_SHORT = 6  # words


class Name(NamedTuple):
    mention: int  # which one it is taken from
    start: int  # the part of that mention's text that it keeps
    end: int
    text: str
    is_proper: bool = False


def best_name(texts: Sequence[str]) -> Name | None:
    """The proper name that most others are part of, or else the first plain description.

    None if there are only pronouns.
    """
    counts = Counter(texts)
    firsts = {text: number for number, text in reversed(list(enumerate(texts)))}
    is_person = not _PERSONAL.isdisjoint(map(str.lower, counts))
    names = [_name(firsts[text], text, is_person) for text in counts if not is_pronoun(text)]
    common = {word for name in names for word in _WORD.findall(name.text) if word.islower()}
    proper = {name: words for name in names if (words := _proper_words(name.text, common))}

    def votes(name: Name, other: Name) -> int:
        count = counts[texts[other.mention]]
        # After many mentions of "the House", "the White House" is likely a wrong link.
        is_late = not is_person and count > 1 and other.mention < name.mention
        return count * (proper[other] == proper[name] if is_late else proper[other] <= proper[name])

    if proper:
        best = max(proper, key=lambda name: sum(votes(name, other) for other in proper))
        return best._replace(is_proper=True)
    return min(names, key=_vagueness, default=None)


def is_pronoun(text: str) -> bool:
    """Or anything else that says nothing of its own: *all of them*, *celui-ci*."""
    if len(text) > 1 and text.isupper() and text.lower() in ("us", "who", "it"):
        return False  # the US, the WHO
    return _EMPTY_WORDS.issuperset(_WORD.findall(text.lower()))


def _name(number: int, text: str, is_person: bool) -> Name:
    """A mention less any greeting, job title, asides, possessive ending or stray punctuation."""
    start = 0
    while stray := _STRAY_START.match(text, start):
        start = stray.end()
    if (greeting := _GREETING.match(text, start)) and text[greeting.end() :][:1].isupper():
        start = greeting.end()
    text = text[start:]
    kept = _ASIDE.sub("", text)
    if (comma := _APPOSITION.search(kept)) and _is_apposition(kept[: comma.start()], comma[1]):
        kept = kept[: comma.start()]
    if len(kept.split()) > _SHORT:
        kept = _CLAUSE.sub("", kept)
    kept = _without_stray_end(text if is_pronoun(kept) else kept)
    kept = _POSSESSIVE.sub("", _FULL_STOP.sub("", kept)) or text
    title = _title_length(kept, is_person)
    start, kept = start + title, kept[title:]
    first, *rest = kept.split()
    # A French mention starts with any preposition that its article has fused with.
    if rest and first.lower() in _CONTRACTED and (first.islower() or rest[0].islower()):
        first = _CONTRACTED[first.lower()]
    return Name(number, start, start + len(kept), " ".join([first, *rest]))


def _without_stray_end(text: str) -> str:
    text = _STRAY_END.sub("", text)
    if (opening := _OPENING.get(text[-1:])) and opening not in text[:-1]:
        return _STRAY_END.sub("", text[:-1])
    return text


def _title_length(text: str, is_person: bool) -> int:
    """Count the characters before the name in *chief executive Pia Lund* or *my friend Bo*."""
    words = list(re.finditer(r"\S+", text))
    for at in range(len(words) - 1, 0, -1):
        last, name = words[at - 1][0].removesuffix(","), text[words[at].start() :]
        if last in _PARTICLES or words[at][0] in _PARTICLES:
            continue
        if not (name[0].isupper() and _proper_words(name, set())) or "," in name:
            break
        is_job = last.lower() in _JOBS
        if last.islower():
            title = _WORD.findall(text[: words[at].start()].lower())
            is_verb = last.endswith(("ing", "ed")) and last not in ("named", "called")
            is_noun = last not in _DETERMINERS and not is_verb and (is_person or is_job)
            is_set_off = words[at - 1][0] != last  # "the head of the museum, Ann Lee"
            return words[at].start() * (is_noun and (is_set_off or _LINKING.isdisjoint(title)))
        if is_job and is_person and at + 1 < len(words):  # "President Lund" needs its title
            title = _WORD.findall(text[: words[at].start()])
            return words[at].start() * (text[0].isupper() or _LINKING.isdisjoint(title))
    return 0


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


def _vagueness(name: Name) -> tuple[bool, ...]:
    first, *_ = words = name.text.lower().split()
    return (
        _ANY_PRONOUN.issuperset(words),
        len(words) > _SHORT,
        first in _POINTING,
        first in _INDEFINITE,
    )
