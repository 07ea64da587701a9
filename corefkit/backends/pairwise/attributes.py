"""A mention's attributes where none are given, as far as its pronoun or determiner shows them."""

from collections.abc import Sequence
from typing import TypeVar

from corefkit.document import Attributes, Definiteness, Gender, Number

T = TypeVar("T")


def _lexicon(words: dict[T, str]) -> dict[str, T]:
    return {word: value for value, listed in words.items() for word in listed.split()}


# French possessives agree with the thing owned. Standing alone they mention the owner, of whom they
# say nothing, so they are listed only as determiners.
_FRENCH_POSSESSIVES = "mon ma mes ton ta tes son sa ses notre nos votre vos leur leurs"

_DEFINITENESS: dict[str, dict[str, Definiteness]] = {
    "en": _lexicon(
        {
            "indefinite": "a an some any another several many no",
            "definite": "the my your his her its our their",
            "demonstrative": "this that these those",
        }
    ),
    "fr": _lexicon(
        {
            "indefinite": "un une des quelques plusieurs certains",
            "definite": f"le la l' les du au aux {_FRENCH_POSSESSIVES}",
            "demonstrative": "ce c' ça cela cet cette ces celui celle ceux celles",
        }
    ),
}
_GENDER: dict[str, dict[str, Gender]] = {
    "en": _lexicon(
        {
            "masculine": "he him his himself mr mr. sir lord",
            "feminine": "she her hers herself mrs mrs. ms ms. miss lady",
            "neuter": "it its itself",
        }
    ),
    "fr": _lexicon(
        {
            "masculine": "il ils eux le un du au cet celui ceux lequel monsieur",
            "feminine": "elle elles la une cette celle celles laquelle madame",
        }
    ),
}
_NUMBER: dict[str, dict[str, Number]] = {
    "en": _lexicon(
        {
            "singular": "i me my mine myself he him his himself she her hers herself it its itself "
            "this that a an another mr mr. mrs mrs. ms ms. miss sir lord lady",
            "plural": "we us our ours ourselves they them their theirs themselves these those "
            "several many",
        }
    ),
    "fr": _lexicon(
        {
            "singular": "je j' moi tu toi il elle lui le la l' un une du au ce cet cette "
            "celui celle",
            "plural": "nous ils elles eux les des aux ces ceux celles quelques plusieurs",
        }
    ),
}
_OTHER_PRONOUNS = {
    "en": "you your yours yourself yourselves thou thee thy",
    "fr": f"vous on me m' te t' y en qui que qu' dont où c' ça cela {_FRENCH_POSSESSIVES}",
}
_PRONOUNS = {code: {*words.split(), *_NUMBER[code]} for code, words in _OTHER_PRONOUNS.items()}
_ENGLISH_POSSESSIVES = frozenset({"my", "your", "his", "her", "its", "our", "their"})


def guess_attributes(words: Sequence[str], language: str) -> Attributes:
    if language not in _PRONOUNS:
        return Attributes()
    first = words[0].lower().replace("’", "'")
    is_pronoun = len(words) == 1 and first in _PRONOUNS[language]
    definiteness = _DEFINITENESS[language].get(first)
    if not is_pronoun and first in _ENGLISH_POSSESSIVES:  # "her brother" is not feminine
        return Attributes("noun", definiteness)
    return Attributes(
        category="pronoun" if is_pronoun else "noun",
        definiteness=definiteness,
        gender=_GENDER[language].get(first),
        number=_NUMBER[language].get(first),
    )
