"""Whom a response says that a pronoun refers to, whatever its scheme's boundaries."""

from collections.abc import Sequence
from itertools import dropwhile

from corefkit.document import Chain, Document, Mention
from corefkit.languages import base_language, language_of, plain

_ENGLISH = language_of("en")
_POSSESSIVE = ("'s", "'")
_CONJUNCTIONS = frozenset(["and", "or", "&"])
_APPOSITION = frozenset([",", "(", "-", "--", "—"])
_TRAILING = frozenset(["-", ".", '"', "``", "''", "himself", "herself", "themself"])


def entity_of(pronoun: Mention, response: Document) -> Chain:
    """Find the pronoun's entity, which is empty if the response does not have the pronoun."""
    found = (e for e in response.entities if any(m.extent == pronoun.extent for m in e))
    return next(found, ())


def is_named_rightly(pronoun: Mention, name: Mention, key: Document) -> bool | None:
    """Whether the key has both in one entity. None where a partial annotation does not say."""
    unmarked, language = key.unmarked, language_of(base_language(key.language or "en"))
    if not (entity := entity_of(pronoun, key)):
        is_open = unmarked.is_sparse or plain(key.tokens[pronoun.start]) in unmarked.words
        return None if is_open else False

    def head(mention: Mention) -> int:
        return mention.indices[language.head([*map(plain, key.words(mention))])]

    def is_same(other: Mention) -> bool:
        if other.is_zero or other.extent == pronoun.extent:
            return False
        if head(other) == head(name) or key.words(other) == key.words(name):
            return True
        # Where only one mention of a person is marked, "Lee" will do for "Ann Lee".
        ours, theirs = ({w for w in key.words(m) if w[:1].isupper()} for m in (name, other))
        is_name = key.tokens[head(name)] in ours and bool(theirs)
        return unmarked.others and is_name and (ours <= theirs or theirs <= ours)

    if any(map(is_same, entity)):
        return True
    is_open = unmarked.others and len(entity) == 1 and not any(map(is_same, key.mentions))
    return None if is_open else False


def includes(entity: Chain, person: Mention, tokens: Sequence[str]) -> bool:
    return any(stands_for(mention, person, tokens) for mention in entity)


def stands_for(mention: Mention, person: Mention, tokens: Sequence[str]) -> bool:
    """Whether the mention is of the person that a key names: the name is its head, or holds it.

    For *Lee*, "her son, Bo Lee" and "Lee of Kent" count. "Lee's son", "a son of Lee", "the Lee
    family" and "Ann and Lee" do not.
    """
    start, end = max(mention.start, person.start), min(mention.end, person.end)
    head = person.start + _ENGLISH.head([plain(t) for t in tokens[person.start : person.end]])
    shared = [plain(token) for token in tokens[start:end]]
    if start > head or all(word in _ENGLISH.definiteness for word in shared):
        return False
    before = [w for w in map(plain, tokens[mention.start : start]) if w not in _APPOSITION]
    after = list(map(plain, dropwhile(_continues_name, tokens[end : mention.end])))
    if after and after[-1] in _POSSESSIVE:
        after.pop()
    is_head = _ENGLISH.head([*before, "name", *after]) == len(before)
    return is_head and _CONJUNCTIONS.isdisjoint(before)


def _continues_name(token: str) -> bool:
    """Whether the token may go on with a name, of which a key may give only the start."""
    return token[:1].isupper() or token in _TRAILING
