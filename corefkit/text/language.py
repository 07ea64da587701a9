"""Which language a text is in, where nobody has said."""

import re
from collections import Counter
from collections.abc import Iterable

from corefkit.errors import CorefkitError

# Frequent words that the other language does not spell the same way.
_FUNCTION_WORDS = {
    "en": "the and of to is was that it he she they you with for his her this have i not are at",
    "fr": "le la les et de des du un une est que qui il elle ils vous je dans pour pas ce sa au à",
}
_LANGUAGE_OF = {word: code for code, words in _FUNCTION_WORDS.items() for word in words.split()}


def guess_language(words: Iterable[str]) -> str:
    """French if its function words outnumber English's, else English."""
    votes = Counter(_LANGUAGE_OF.get(word.lower()) for word in words)
    return "fr" if votes["fr"] > votes["en"] else "en"


def language_code(name: str) -> str:
    """`fr` for `fr`, `FR` or `fr-CA`."""
    if match := re.fullmatch(r"([a-z]{2,3})([-_]\w+)*", name.strip().lower()):
        return match[1]
    raise CorefkitError(f'"{name}" is not a language code.\nUse a code such as en or fr.')
