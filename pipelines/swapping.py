"""Copies of English documents with other first names, genders reversed, or a singular *they*.

A model that sees each text both ways cannot learn who is meant from a name, or a job's stereotype.
"""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from corefkit import Document, Mention
from corefkit.languages import language_of
from corefkit.languages.lists import word_set

_PAIRS = """
    he:she himself:herself man:woman men:women boy:girl boys:girls father:mother fathers:mothers
    dad:mum dad:mom daddy:mummy papa:mama son:daughter sons:daughters brother:sister
    brothers:sisters husband:wife husbands:wives uncle:aunt uncle:auntie uncles:aunts nephew:niece
    nephews:nieces grandfather:grandmother grandpa:grandma grandad:granny grandad:gran grandad:nan
    grandad:nana grandson:granddaughter grandsons:granddaughters stepfather:stepmother
    stepdad:stepmum stepson:stepdaughter stepbrother:stepsister godfather:godmother
    godson:goddaughter boyfriend:girlfriend fiancé:fiancée groom:bride groomsman:bridesmaid
    widower:widow king:queen prince:princess duke:duchess emperor:empress baron:baroness
    gentleman:lady gentlemen:ladies sir:madam guy:woman lad:lass monk:nun abbot:abbess mr:ms mr:mrs
    mr.:ms. mr.:mrs. actor:actress waiter:waitress host:hostess landlord:landlady
    headmaster:headmistress chairman:chairwoman spokesman:spokeswoman salesman:saleswoman
    policeman:policewoman businessman:businesswoman foreman:forewoman postman:postwoman
    fisherman:fisherwoman barman:barmaid councilman:councilwoman congressman:congresswoman
    schoolboy:schoolgirl male:female paternity:maternity wizard:witch stallion:mare bull:cow
    ram:ewe rooster:hen stag:doe lion:lioness
"""
_OPPOSITES = {"him": "her", "hers": "his"}
for _masculine, _feminine in (pair.split(":") for pair in _PAIRS.split()):
    _OPPOSITES.setdefault(_masculine, _feminine)
    _OPPOSITES.setdefault(_feminine, _masculine)
_NO_OPPOSITE = word_set("pregnant pregnancy birth miss beard maid dame lord nanny")
_PREPOSITIONS = word_set("to of in on at for from with by about into over under without as than")
_BEGINS_NO_NOUN = _PREPOSITIONS | word_set(  # so before one of these, "her" is an object
    "a an the this that these those some any and or but so if when while because before after "
    "until up out off down away again not how what why where whether he she it they i we you"
)
_BEFORE_OTHER_NAMES = word_set("mr mrs ms dr professor sergeant judge the in on at")
_GENDERS = language_of("en").gender
_THEY = {"he": "they", "him": "them", "his": "their", "himself": "themself"}
_PLURAL = {"is": "are", "was": "were", "has": "have", "does": "do"}
_NEAR = 15  # tokens, within which another person would be taken for part of a *they*
# After "he", a verb in the present, or a word that may stand before one.
_UNSAFE_ENDINGS = ("s", "ly", "ever", "also", "then", "still", "often", "now", "or", ",")


class Names:
    """First names, each with the gender of the pronouns that the documents link it to."""

    def __init__(self, documents: Iterable[Document]) -> None:
        documents = list(documents)
        common = {token for d in documents for token in d.tokens if token.islower()}
        self._no_names = {*common, *_OPPOSITES, "dr", "prof", "sgt", "st"}
        votes: dict[str, Counter[str]] = defaultdict(Counter)
        for document in documents:
            # In an encyclopaedia, a name of one word is mostly a surname.
            for name, gender in self._linked(document, 1 if document.corpus == "written" else 2):
                votes[name][gender] += 1
        self.genders = {name: next(iter(own)) for name, own in votes.items() if len(own) == 1}
        self.pools = defaultdict(list)
        for name, gender in self.genders.items():
            self.pools[gender] += [name] * min(votes[name][gender], 5)

    def of(self, document: Document) -> dict[str, str]:
        known = {token: self.genders[token] for token in document.tokens if token in self.genders}
        return known | dict(self._linked(document, 1))

    def knows_all(self, document: Document) -> bool:
        """Whether no capitalised word is left that may be a first name of unknown gender."""
        known, tokens = self.of(document), document.tokens
        return all(
            token in known
            or token.lower() in self._no_names
            or before in known
            or before.lower().rstrip(".") in _BEFORE_OTHER_NAMES
            for before, token in zip(("", *tokens), tokens, strict=False)
            if token.istitle() and token.isalpha() and len(token) > 1
        )

    def _linked(self, document: Document, fewest_words: int) -> Iterator[tuple[str, str]]:
        for entity in document.entities:
            mentions = [[word for word in document.words(m) if word != "'s"] for m in entity]
            genders = {_GENDERS.get(words[0].lower()) for words in mentions if len(words) == 1}
            if len(genders := genders & {"masculine", "feminine"}) != 1:
                continue
            for words in mentions:
                is_name = fewest_words <= len(words) <= 2 and all(map(str.istitle, words))
                if is_name and words[0].isalpha() and words[0].lower() not in self._no_names:
                    yield words[0], str(*genders)


def swapped(document: Document, names: Names, draws: random.Random, *, reverse: bool) -> Document:
    """Genders are left as they are where some word would not follow."""
    reverse = reverse and names.knows_all(document)
    opposites = [_opposite(document, n) for n in range(len(document.tokens))] if reverse else [None]
    reverse, new = None not in opposites, {}
    for name, gender in names.of(document).items():
        pool = names.pools["feminine" if (gender == "feminine") != reverse else "masculine"]
        new[name] = next((n for n in draws.choices(pool, k=50) if n not in new.values()), name)
    tokens = zip(document.tokens, opposites if reverse else document.tokens, strict=True)
    changed = tuple(new.get(token, other or token) for token, other in tokens)
    return replace(document, tokens=changed, text=None, offsets=())


def neutral(document: Document, draws: random.Random) -> Document | None:
    """Make one person's pronouns *they*. None if a verb would not agree, or it could mean two."""
    words = [token.lower() for token in document.tokens]

    def is_person(mention: Mention) -> bool:
        last = mention.end - 1
        is_typed = mention.extra.get("etype", "person") == "person"
        return words[last] in _OPPOSITES or (is_typed and document.tokens[last].istitle())

    for entity in draws.sample(document.entities, len(document.entities)):
        pronouns = [m.start for m in entity if m.end - m.start == 1 and words[m.start] in _GENDERS]
        others = [m for m in entity if m.start not in pronouns or m.end - m.start > 1]
        shows_gender = any(w in _OPPOSITES for m in others for w in words[m.start : m.end])
        changes = [_neutral(document, index) for index in pronouns]
        people = (m for e in document.entities if e is not entity for m in e if is_person(m))
        is_plural = any(0 < index - m.start < _NEAR for m in people for index in pronouns)
        if pronouns and others and all(changes) and not (shows_gender or is_plural):
            new = {index: word for own in changes for index, word in own.items()}
            tokens = tuple(new.get(n, token) for n, token in enumerate(document.tokens))
            return replace(
                document, name=f"{document.name}.they", tokens=tokens, text=None, offsets=()
            )
    return None


def _neutral(document: Document, index: int) -> dict[int, str]:
    """The pronoun as *they*, with its verb. Empty where that is more than a change of two words."""
    token, after = (*document.tokens, ".")[index : index + 2]
    opposite = (_opposite(document, index) or "").lower()
    masculine = token.lower() if _GENDERS[token.lower()] == "masculine" else opposite
    if masculine not in _THEY or "hers" in (token.lower(), opposite):
        return {}
    new = {index: _THEY[masculine].capitalize() if token[0].isupper() else _THEY[masculine]}
    if masculine != "he":
        return new
    if after in _PLURAL:
        return new | {index + 1: _PLURAL[after]}
    return {} if after.endswith(_UNSAFE_ENDINGS) else new


def _opposite(document: Document, index: int) -> str | None:
    """The token as it reads with genders reversed. None if that cannot be told."""
    token = document.tokens[index]
    before, word, after = (each.lower() for each in (".", *document.tokens, ".")[index : index + 3])
    ends_phrase = after in _BEGINS_NO_NOUN or not after[0].isalnum()
    if word == "his":
        other = "hers" if ends_phrase else "her"
    elif word == "her" and ends_phrase:
        other = "him"
    elif word == "her":
        owns = any(m.start == index < m.end - 1 for m in document.mentions)
        if not (owns or before in _PREPOSITIONS or not before[0].isalnum()):
            return None
        other = "his"
    elif word in _OPPOSITES:
        other = _OPPOSITES[word]
    else:
        return None if word in _NO_OPPOSITE else token
    return other.capitalize() if token[0].isupper() else other
