"""A French name in the place of a subject or a stressed pronoun.

Object clitics, possessives and inverted subjects stay, since a name would have to stand elsewhere.
"""

import re
import unicodedata

from corefkit.languages.lists import word_set
from corefkit.languages.place import Edit, Place

_BEFORE_STRESSED = word_set(
    "à de d' pour par avec sans sur sous chez contre vers envers entre devant derrière après avant "
    "selon malgré parmi dans en"
)
_CLITIC_HOST = re.compile(r"en|y|.{2,}(?:er|ir|re|ant)")  # "de lui parler", "en lui disant"
_NOT_VERBS = frozenset({"hier", "avant", "pendant", "devant", "contre", "entre", "encore"})
_IN_FULL = {
    "d'": "de", "s'": "si", "qu'": "que", "lorsqu'": "lorsque", "puisqu'": "puisque",
    "quoiqu'": "quoique",
}  # fmt: skip
_ELIDED = {full: short for short, full in _IN_FULL.items() if full != "si"}
_FUSED = {
    ("de", "le"): "du", ("de", "les"): "des", ("de", "des"): "des", ("à", "le"): "au",
    ("à", "les"): "aux",
}  # fmt: skip
_DEFINITE = {"un": "le", "une": "la", "des": "les"}
_MUTE_H = ("hab", "hél", "héri", "heure", "hist", "hiv", "homm", "hôp", "hor", "hôt", "hui", "hum")


def replaced(place: Place, name: str) -> Edit | None:
    if place.word == "lui" and not _is_stressed(place):
        return None
    if place.previous == "chez" and place.is_repeat:  # at home
        return None
    name = _definite(name, place.apostrophe)
    previous = _IN_FULL.get(place.previous, place.previous)
    article, _, rest = name.partition(" ")
    if rest and (fused := _FUSED.get((previous, article))):
        return Edit(f"{fused} {rest}", before=1)
    if previous in _ELIDED and _has_vowel(name):
        return Edit(_ELIDED[previous].replace("'", place.apostrophe) + name, before=1)
    if previous != place.previous:
        return Edit(f"{previous} {name}", before=1)
    return Edit(name)


def _has_vowel(words: str) -> bool:
    """An h or a y may or may not allow elision, and the full form is never far wrong."""
    return unicodedata.normalize("NFD", words)[0].lower() in "aeiouœæ"


def _definite(name: str, apostrophe: str) -> str:
    article, _, rest = name.partition(" ")
    if not rest or article not in _DEFINITE:
        return name
    if article != "des" and (_has_vowel(rest) or rest.startswith(_MUTE_H)):
        return f"l{apostrophe}{rest}"
    return f"{_DEFINITE[article]} {rest}"


def _is_stressed(place: Place) -> bool:
    if place.ends_phrase:
        return bool(place.before)
    hosts_clitic = _CLITIC_HOST.fullmatch(place.next) and place.next not in _NOT_VERBS
    return place.previous in _BEFORE_STRESSED and not hosts_clitic
