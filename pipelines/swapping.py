"""Copies of English documents with other first names, or with everyone's gender reversed.

A model that sees each text both ways cannot learn who is meant from a name, or a job's stereotype.
"""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from corefkit import Document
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
