"""Which language a text is in, where nobody has said."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

from corefkit.errors import CorefkitError
from corefkit.languages.language import plain

OTHER_LANGUAGE = "xx"  # spaCy's code for any language

_NAMES = {"english": "en", "eng": "en", "french": "fr", "fra": "fr", "fre": "fr", "français": "fr"}
# Frequent words that the other language does not spell the same way.
_FUNCTION_WORDS = {
    "en": "the and of to is was that it he she they you with for his her this have i not are at",
    "fr": "le la les et de des du un une est que qui il elle ils vous je dans pour pas ce sa au à",
}
_LANGUAGE_OF = {word: code for code, words in _FUNCTION_WORDS.items() for word in words.split()}

# Its neighbours too, to notice a text that is in neither language.
_TELLING_WORDS = {
    "en": f"{_FUNCTION_WORDS['en']} a in on as be by had has but we my its from an or did were",
    "fr": f"{_FUNCTION_WORDS['fr']} l' d' qu' s' n' c' j' a on en ne se son ses sur par avec mais",
    "de": "der die das und ist nicht sie er ein eine einen mit zu den dem ich es auf hat war",
    "es": "el la los las y de que en un una es por con para su se no del al lo ella pero",
    "it": "il la lo gli le e è di che un una per con non del della si ha sono lei suo sua",
    "pt": "o a os as e é de que um uma não com para do da em ele ela seu sua se",
    "nl": "de het een en van is dat niet ze zij hij ik op met voor zijn haar te",
}
_TELLING = {code: frozenset(words.split()) for code, words in _TELLING_WORDS.items()}
_TITLES = {
    "en": "English", "fr": "French", "de": "German", "es": "Spanish", "it": "Italian",
    "pt": "Portuguese", "nl": "Dutch", OTHER_LANGUAGE: "another language",
}  # fmt: skip
_SAMPLE = 300  # tokens


def other_language(tokens: Sequence[str], own: str) -> str | None:
    """The language that the tokens are in, if it is clearly not `own`."""
    words = [plain(token) for token in tokens[:_SAMPLE] if token[:1].isalpha()]
    if own not in _TELLING:
        return None
    votes = {code: sum(word in known for word in words) for code, known in _TELLING.items()}
    best = max(votes, key=votes.__getitem__)
    if votes[best] >= max(3, 2 * votes[own] + 1, len(words) / 5):
        return best
    letters = "".join(words)[: 2 * _SAMPLE]
    latin = sum(c.isascii() or "LATIN" in unicodedata.name(c, "") for c in letters)
    is_foreign = (len(letters) > 10 and 3 * latin < len(letters)) or (
        sum(map(str.islower, tokens[:_SAMPLE])) > 30 and 20 * votes[own] < len(words)
    )
    return OTHER_LANGUAGE if is_foreign else None


def language_name(code: str) -> str:
    return _TITLES.get(code, code)


def guess_language(words: Iterable[str]) -> str:
    """English or French, by their function words; or `xx` for a long text with few of either."""
    votes = Counter(_LANGUAGE_OF.get(word.lower()) for word in words if word.isalpha())
    best = "fr" if votes["fr"] > votes["en"] else "en"
    return OTHER_LANGUAGE if votes.total() > 200 and votes[best] < 0.12 * votes.total() else best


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
