"""Which of an entity's mentions names it best, judged from their English or French words alone."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple


def word_set(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


_PRONOUNS = word_set(
    "i me my mine myself we us our ours ourselves you your yours yourself yourselves thou thee thy "
    "he him his himself she her hers herself it its itself they them their theirs themselves em "
    "this that these those here there then now so one ones who whom whose which what own both all "
    "each other another such y'all "
    "je j m moi mon ma mes tu te t toi ton ta tes nous notre nos vous votre vos on il ils elle "
    "elles lui eux le la l les leur leurs son sa ses se s soi y en ce c ça cela ceci celui celle "
    "ceux celles ci là même mêmes qui que qu dont où lequel laquelle lesquels lesquelles tous"
)
_INDEFINITE = word_set("a an some any several many no un une des quelques plusieurs")
ENGLISH_DETERMINERS = word_set(
    "a an some any several many no the this that these those my our your his her its their each "
    "every both all another one two three four five six seven eight nine ten most few"
)
FRENCH_DETERMINERS = word_set(
    "un une des quelques plusieurs le la l les du au aux ce cet cette ces mon ma mes ton ta tes "
    "son sa ses notre nos votre vos leur leurs chaque tous toutes deux trois"
)
_DETERMINERS = ENGLISH_DETERMINERS | FRENCH_DETERMINERS
# These lean on their context. An English possessive does too, but a name can take its place.
_POINTING = word_set("this that these those ce cet cette ces son sa ses leur leurs")
_PARTICLES = word_set("the of de du d la le l les van von der al el bin da di")
_CONTRACTED = {"du": "le", "au": "le", "aux": "les"}
_RELATIVES = "who|whom|whose|which|where|qui|que|qu|dont|où"

_WORD = re.compile(r"\w+")
_POSSESSIVE = re.compile(r"\s?['’][sS]$|(?<=s)\s?['’]$")
_ASIDE = re.compile(rf"\s\(.*\)$|\s?[,—;:]\s*(?:\w+\s)?(?:{_RELATIVES})\b.*", re.DOTALL)
_APPOSITION = re.compile(r"\s?,\s(?!.*\b(?:and|or|et|ou)\b)(\w+).*", re.DOTALL)
_CLAUSE = re.compile(
    rf"(?:\s(?:in|on|of|to|for|with|at|by|from|à|avec|pour))?\s(?:{_RELATIVES})\b.*", re.DOTALL
)
_SHORT = 6  # words


class Name(NamedTuple):
    mention: int  # which one it is taken from
    length: int  # of the part of that mention's text that it keeps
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
    return _PRONOUNS.issuperset(word for word in _WORD.findall(text.lower()) if word != "of")


def _name(number: int, text: str) -> Name:
    """A mention less its asides, and any possessive ending."""
    kept = _ASIDE.sub("", text)
    if (comma := _APPOSITION.search(kept)) and _is_apposition(kept[: comma.start()], comma[1]):
        kept = kept[: comma.start()]
    if len(kept.split()) > _SHORT:
        kept = _CLAUSE.sub("", kept)
    kept = _POSSESSIVE.sub("", text if is_pronoun(kept) else kept) or text
    first, *rest = kept.split()
    # A French mention starts with any preposition that its article has fused with.
    if rest and first.lower() in _CONTRACTED and (first.islower() or rest[0].islower()):
        first = _CONTRACTED[first.lower()]
    return Name(number, len(kept), " ".join([first, *rest]))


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
