"""An English name in a pronoun's place. Reflexives stay: *Tom hurt Tom* means something else."""

from corefkit.document.naming import DETERMINERS, word_set
from corefkit.text.resolving.place import Edit, Place

_POSSESSIVES = word_set("his hers its their theirs")
PRONOUNS = _POSSESSIVES | word_set("he him she her it they them")

_EXPANDED = {"'re": "are", "'ve": "have", "'ll": "will"}
_ADVERBS = word_set("not never just already always also still ever really only now probably once")
_AUXILIARIES = word_set(
    "n't is was are were do does did has have had will would can could should must"
)
# What can follow an object, and not a possessive.
_FUNCTION_WORDS = (
    DETERMINERS - word_set("every one two three four five most few many")
) | word_set(
    "and or but nor if as so than because when while that what why how where who to of in on at by "
    "for from with about into over under after before up down out off away around through again "
    "too then now there here yet today yesterday tomorrow tonight home is was are were has had "
    "will would can could i you he she we they it me him them something anything nothing"
)
_BEFORE_SMALL_CLAUSE = word_set("let lets letting make makes made making help helps helped heard")
_PARTICIPLES = word_set(
    "been got gotten had gone done seen taken given known made said told found left lost brought "
    "bought thought kept held met paid sent spent won written eaten fallen forgotten heard begun "
    "chosen driven grown spoken stolen thrown built caught felt sold taught worn broken shown"
)
_BOTH_FORMS = word_set("come become run put read set let cut hit hurt shut cost quit")


def replaced(place: Place, name: str) -> Edit | None:
    if _is_in_tag_question(place):
        return None
    if place.word in _POSSESSIVES or (place.word == "her" and _is_determiner(place)):
        is_plural = place.word.startswith("their") and name.endswith("s")
        return Edit(name + place.apostrophe + "s" * (not is_plural))
    if verb := _expanded(place):
        return Edit(f"{name} {verb}", after=1)
    return Edit(name)


def _is_in_tag_question(place: Place) -> bool:
    return place.next == "?" and place.previous in _AUXILIARIES and "," in place.before[-3:]


def _is_determiner(place: Place) -> bool:
    """*Her van*, as against *saw her*. Not every scheme marks the phrase that would show it."""
    if place.begins_phrase:
        return True
    is_adverb = place.next.endswith("ly") and not "".join(place.after[1:2]).isalpha()
    return not (
        place.ends_phrase
        or place.precedes_mention
        or place.next in _FUNCTION_WORDS
        or place.previous in _BEFORE_SMALL_CLAUSE
        or (is_adverb and place.next != "family")
    )


def _expanded(place: Place) -> str | None:
    """The contracted verb after the pronoun, in full. None where *'s* or *'d* could be either."""
    following = next((word for word in place.after[1:] if word not in _ADVERBS), "")
    is_participle = following in _PARTICIPLES or (
        following.endswith("ed") and not following.endswith("eed")
    )
    if place.next == "'s" and following in ("been", "got", "gotten", "had"):
        return "has"
    if place.next == "'s":
        return (
            None if is_participle or following in _BOTH_FORMS or following.endswith("en") else "is"
        )
    if place.next == "'d" and following not in _BOTH_FORMS:
        return "had" if is_participle or following == "better" else "would"
    return _EXPANDED.get(place.next)
