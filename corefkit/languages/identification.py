"""Which language a text is in, where nobody has said, by counting its most frequent words.

py3langid would add a second to every start, and is unsure of short sentences.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

from corefkit.errors import CorefkitError
from corefkit.languages.language import plain, word_set
from corefkit.languages.registry import LANGUAGES, language_of

OTHER_LANGUAGE = "xx"  # spaCy's code for any language

_CODES = {name: code for code, each in LANGUAGES.items() for name in each.other_names}
_LANGUAGE_OF = {word: code for code, each in LANGUAGES.items() for word in each.own_words}
# Languages that have no folder yet, so that a text in one of them is noticed.
_OTHERS = {
    "de": "der die das und ist nicht sie er ein eine einen mit zu den dem ich es auf hat war",
    "es": "el la los las y de que en un una es por con para su se no del al lo ella pero",
    "it": "il la lo gli le e è di che un una per con non del della si ha sono lei suo sua",
    "pt": "o a os as e é de que um uma não com para do da em ele ela seu sua se",
    "nl": "de het een en van is dat niet ze zij hij ik op met voor zijn haar te",
    "no": "og i det er ikke ikkje som på en ein et eit å til av han hun ho jeg eg har med var at",
}
_TELLING = {code: each.own_words | each.shared_words for code, each in LANGUAGES.items()}
_TELLING |= {code: word_set(words) for code, words in _OTHERS.items()}
_TITLES = {
    "de": "German", "es": "Spanish", "it": "Italian", "pt": "Portuguese", "nl": "Dutch",
    "no": "Norwegian",
}  # fmt: skip
_CODES |= {title.lower(): code for code, title in _TITLES.items()}
_SAMPLE = 300  # tokens


def other_language(tokens: Sequence[str], own: str) -> str | None:
    """The language that the tokens are in, if it is clearly not `own`."""
    words = [plain(token) for token in tokens[:_SAMPLE] if token[:1].isalpha()]
    if own not in _TELLING:
        return None
    votes = {code: sum(map(known.__contains__, words)) for code, known in _TELLING.items()}
    best = max(votes, key=votes.__getitem__)
    if votes[best] >= max(3, 2 * votes[own] + 1, len(words) / 5):
        return best
    letters = "".join(words)[: 2 * _SAMPLE]
    latin = len(letters) - sum(
        "LATIN" not in unicodedata.name(c, "") for c in re.findall("[^\0-\x7f]", letters)
    )
    is_foreign = (len(letters) > 10 and 3 * latin < len(letters)) or (
        sum(map(str.islower, tokens[:_SAMPLE])) > 30 and 20 * votes[own] < len(words)
    )
    return OTHER_LANGUAGE if is_foreign else None


def language_name(code: str) -> str:
    is_named = code in LANGUAGES or code == OTHER_LANGUAGE
    return language_of(code).name if is_named else _TITLES.get(code, code)


def guess_language(words: Iterable[str]) -> str:
    """The likeliest language that we can tell, or `xx` for a text that has few words of any."""
    tokens = list(words)
    votes = Counter(_LANGUAGE_OF.get(word.lower()) for word in tokens if word.isalpha())
    best = max(LANGUAGES, key=votes.__getitem__)
    if (other := other_language(tokens, best)) in _OTHERS:
        return other
    return OTHER_LANGUAGE if votes.total() > 200 and votes[best] < 0.12 * votes.total() else best


def text_language(text: str) -> str:
    return guess_language(re.findall(r"\w+", text[:100_000]))


def base_language(tag: str) -> str:
    """`fr` for `fr`, `FR`, `fr-CA` or `French`."""
    base = re.split("[-_]", tag.strip().lower())[0]
    return _CODES.get(base, base)


def language_code(name: str) -> str:
    """As `base_language`, for what a user typed."""
    if re.fullmatch("[a-z]{2,3}", code := base_language(name)):
        return code
    raise CorefkitError(f'"{name}" is not a language code.\nUse a code such as en or fr.')
