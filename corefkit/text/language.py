"""Which language a text is in, where nobody has said."""

import re
from collections import Counter
from collections.abc import Iterable

from corefkit.errors import CorefkitError

OTHER = "xx"  # spaCy's code for any language

_NAMES = {"english": "en", "eng": "en", "french": "fr", "fra": "fr", "fre": "fr", "français": "fr"}
# Frequent words that the other language does not spell the same way.
_FUNCTION_WORDS = {
    "en": "the and of to is was that it he she they you with for his her this have i not are at",
    "fr": "le la les et de des du un une est que qui il elle ils vous je dans pour pas ce sa au à",
}
_LANGUAGE_OF = {word: code for code, words in _FUNCTION_WORDS.items() for word in words.split()}


def guess_language(words: Iterable[str]) -> str:
    """English or French, by their function words; or `xx` for a long text with few of either."""
    votes = Counter(_LANGUAGE_OF.get(word.lower()) for word in words if word.isalpha())
    best = "fr" if votes["fr"] > votes["en"] else "en"
    return OTHER if votes.total() > 200 and votes[best] < 0.12 * votes.total() else best


def text_language(text: str) -> str:
    return guess_language(re.findall(r"\w+", text[:100_000]))


def base_language(tag: str) -> str:
    """`fr` for `fr`, `FR`, `fr-CA` or `French`."""
    base = re.split("[-_]", tag.strip().lower())[0]
    return _NAMES.get(base, base)


def language_code(name: str) -> str:
    """As `base_language`, for what a user typed."""
    if re.fullmatch("[a-z]{2,3}", code := base_language(name)):
        return code
    raise CorefkitError(f'"{name}" is not a language code.\nUse a code such as en or fr.')
