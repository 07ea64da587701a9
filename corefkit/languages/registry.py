"""Every language by its code. A new one is a folder beside this file, and an entry here."""

from corefkit.languages.en import ENGLISH
from corefkit.languages.fr import FRENCH
from corefkit.languages.language import Language

LANGUAGES = {"en": ENGLISH, "fr": FRENCH}
NEUTRAL = Language()


def language_of(code: str) -> Language:
    return LANGUAGES.get(code, NEUTRAL)
