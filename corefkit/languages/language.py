"""What English and French closed classes show of a mention: attributes, person and head."""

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

PRONOUN_KINDS = ("none", "I", "we", "you", "third", "possessive", "reflexive", "relative", "other")
_PRONOUN_KIND = {
    "en": _lexicon(
        {
            "I": "i me my mine myself",
            "we": "we us our ours ourselves",
            "you": _OTHER_PRONOUNS["en"],
            "third": "he him she her it they them",
            "possessive": "his hers its their theirs",
            "reflexive": "himself herself itself themselves",
            "relative": "who whom whose which",
            "other": "this that these those here there one",
        }
    ),
    "fr": _lexicon(
        {
            "I": "je j' me m' moi mon ma mes moi-même",
            "we": "nous notre nos",
            "you": "tu te t' toi ton ta tes vous votre vos vous-même",
            "third": "il ils elle elles lui eux le la l' les",
            "possessive": "son sa ses leur leurs",
            "reflexive": "se s' soi lui-même elle-même eux-mêmes",
            "relative": "qui que qu' dont où lequel laquelle lesquels lesquelles",
            "other": "on y en ce c' ça cela -ce celui celle ceux celles",
        }
    ),
}
# An English head is the last word before any of these; a French one is the first after these.
_ENGLISH_AFTER_HEAD = (
    "of in on at to for from with by about as into over under between like than without near "
    "who whom whose which that where when , ( : ; — -- 's"
)
_FRENCH_BEFORE_HEAD = (
    "de d' à en euh tout toute tous toutes autre autres même mêmes quel quelle quels quelles "
    "chaque certain certaine certaines aucun aucune petit petite petits petites grand grande "
    "grands grandes bon bonne bons bonnes gros grosse beau belle vieux vieille jeune jeunes "
    "premier première dernier dernière nouveau nouvelle seul seule très plus deux trois quatre "
    'cinq six sept huit dix , " «'
)
_AFTER_HEAD = frozenset(_ENGLISH_AFTER_HEAD.split())
_BEFORE_HEAD = frozenset([*_FRENCH_BEFORE_HEAD.split(), *_DEFINITENESS["fr"]])


def plain(token: str) -> str:
    """As the lists here spell it."""
    return token.lower().replace("’", "'")


def pronoun_kind(word: str, language: str) -> int:
    """An index into PRONOUN_KINDS, for a mention of one plain word."""
    kinds = _PRONOUN_KIND.get(language, {})
    return PRONOUN_KINDS.index(kinds.get(word) or kinds.get(word.lstrip("-"), "none"))


def guess_head(words: Sequence[str], language: str) -> int:
    """Which of a mention's plain words is its head."""
    last = len(words) - 1
    if language == "fr":
        return next((n for n, word in enumerate(words) if word not in _BEFORE_HEAD), last)
    for index, word in enumerate(words[1:] if language == "en" else ()):
        if word in _AFTER_HEAD and (word != "'s" or index + 1 == last):
            return index
    return last


def first_content(words: Sequence[str], language: str) -> str:
    """The first of a mention's plain words that is no determiner, or else its last."""
    determiners = _DEFINITENESS.get(language, ())
    return next((word for word in words if word not in determiners), words[-1])


def guess_attributes(words: Sequence[str], language: str) -> Attributes:
    if language not in _PRONOUNS:
        return Attributes()
    first = plain(words[0])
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
