"""Every language by its code. A new one is a folder beside this file, and an entry here."""

from corefkit.languages import de, en, es, fr, it, nl, no
from corefkit.languages.language import Language
from corefkit.languages.phrases import Phrases

LANGUAGES = {
    "en": en.ENGLISH, "fr": fr.FRENCH, "de": de.GERMAN, "es": es.SPANISH, "it": it.ITALIAN,
    "nl": nl.DUTCH, "no": no.NORWEGIAN,
}  # fmt: skip
NEUTRAL = Language()
# Of these, only the order of a noun phrase is known.
_UNLISTED = {
    code: Language(phrases=phrases)
    for codes, phrases in [
        ("da sv", no.NORWEGIAN.phrases),
        ("id ms vi th ar he fa", Phrases(is_head_first=True)),
        ("zh ja ko tr hu hi", Phrases(is_head_last=True)),
    ]
    for code in codes.split()
}


def language_of(code: str) -> Language:
    return LANGUAGES.get(code) or _UNLISTED.get(code, NEUTRAL)
