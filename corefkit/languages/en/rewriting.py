"""An English name in a pronoun's place. Reflexives stay: *Tom hurt Tom* means something else."""

import re

from corefkit.languages.en.words import WORDS
from corefkit.languages.lists import plain, word_set
from corefkit.languages.place import Edit, Place

_EXPANDED = {"'re": "are", "'ve": "have", "'ll": "will"}
_ADVERBS = word_set("not never just already always also still ever really only now probably once")
_AUXILIARIES = word_set(
    "n't is was are were do does did has have had will would can could should must"
)
# What can follow an object, and not a possessive.
_FUNCTION_WORDS = (
    WORDS.determiners - word_set("every one two three four five most few many")
) | word_set(
    "and or but nor if as so than because when while that what why how where who to of in on at by "
    "for from with about into over under after before up down out off away around through again "
    "too then now there here yet today yesterday tomorrow tonight is was are were has had "
    "would can could i you he she we they it me him them something anything nothing "
    "not never always twice alone until till during without since against across behind beside "
    "between toward towards upon onto along like though although unless whether"
)
# What can follow either: *drove her back*, *hurt her back*.
_AFTER_EITHER = word_set("back very once well past inside outside more much still will home")
_BEFORE_SMALL_CLAUSE = word_set("let lets letting")
_BEFORE_EITHER = word_set("make makes made making help helps helped heard")
_PARTICIPLES = word_set(
    "arisen awoken beaten been begun bent bitten bled blown borne bought bound bred broken brought "
    "built burnt caught chosen clung crept dealt done drawn dreamt driven drunk dug eaten fallen "
    "fed felt fled flown flung forbidden forgiven forgotten fought found frozen given gone got "
    "gotten grown had heard held hidden hung kept knelt known laid lain leapt learnt led left lent "
    "lit lost made meant met mistaken paid ridden risen rung said sat seen sent shaken shone shot "
    "shown shrunk slept slid smelt sold sought spent spoken sprung spun stolen stood struck stuck "
    "stung sung sunk sworn swept swum swung taken taught thought thrown told torn understood "
    "undergone undertaken wept withdrawn woken won worn wound written agreed disagreed freed"
)
_BOTH_FORMS = word_set(
    "become bet burst cast come cost cut hit hurt let overcome put quit read run set shed shut "
    "split spread upset"
)
_DEFINITE = {"a": "the", "an": "the", "some": "the", "another": "the other"}
_PARTITIVE = re.compile(r"(?:lot |number |couple )?of |(?:few|little|great many|dozen) ")
_PREPOSITIONS = word_set("of in on at to for from with without by about near behind under over")
_BEGINS_MODIFIER = _PREPOSITIONS | WORDS.relatives | {"that"}
_IDIOM = re.compile(
    r"(?:worth|damn|darn) _|call\w* _ (?:a day|a night|quits)|(?:tak\w+|took) _ easy"
    r"|as _ (?:were|happens|turn\w+ out)|when _ (?:comes|came) to|(?:face|believe) _ (?:,|or not)"
    r"|(?:\S+ )?_ (?:(?:all |really )?depend(?:s|ed)|(?:turns|turned) out|do\w* (?:n't|not) matter"
    r"|(?:seem|appear|follow)(?:s|ed) (?:that|like|as)|(?:is |was |'s )?(?:rain|snow)(?:s|ed|ing)"
    r"|(?:is|was|'s) (?:clear|true|likely|possible|important|said|known) that)\b"
)


def replaced(place: Place, name: str) -> Edit | None:
    if _is_doubtful(place) or _is_in_tag_question(place) or _is_in_idiom(place):
        return None
    article, space, rest = name.partition(" ")
    if rest and not _PARTITIVE.match(rest):
        name = _DEFINITE.get(article, article) + space + rest
    is_possessive = WORDS.pronoun_kinds[place.word] == "possessive"
    if is_possessive or (place.word == "her" and _is_determiner(place)):
        name = _to_its_head(name)
        is_plural = place.word.startswith("their") and name.endswith("s")
        has_ending = plain(name).endswith("'s")  # as McDonald's has
        return Edit(name if has_ending else name + place.apostrophe + "s" * (not is_plural))
    if verb := _expanded(place):
        return Edit(f"{name} {verb}", after=1)
    return Edit(name)


def _is_doubtful(place: Place) -> bool:
    """*Her back*, or *helped her mother* and *helped her move*, which no mention tells apart."""
    if place.next == "'s" and place.word in ("her", "their"):  # a spelling of "hers"
        return True
    if place.word != "her" or place.begins_phrase:
        return False
    is_object = place.ends_phrase or place.precedes_mention or place.next in _FUNCTION_WORDS
    return place.next in _AFTER_EITHER or (place.previous in _BEFORE_EITHER and not is_object)


def _is_in_idiom(place: Place) -> bool:
    around = " ".join([*place.before[-1:], "_", *place.after])
    return place.word == "it" and bool(_IDIOM.match(around))


def _to_its_head(name: str) -> str:
    """*The man's hat*, and not *the man carrying a ladder's*. *Bank of America* stays whole."""
    words = name.split()
    for end, (last, word, following) in enumerate(
        zip(words, words[1:], words[2:], strict=False), 1
    ):
        is_participle = word.endswith(("ing", "ed")) or word in _PARTICIPLES
        # Before a preposition it may be a noun, as in "the old building on the hill".
        is_verbal = is_participle and following in WORDS.determiners
        is_in_name = word == "of" and last[0].isupper() and words[-1][0].isupper()
        has_head = last.lower() not in WORDS.determiners | WORDS.empty_words
        if (
            has_head
            and word.islower()
            and (is_verbal or word in _BEGINS_MODIFIER)
            and not is_in_name
        ):
            return " ".join(words[:end]).rstrip(",")
    return name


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
