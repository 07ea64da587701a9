"""What corefkit knows of a language. The defaults are neutral, and serve any that has no folder."""

from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field

from corefkit.languages.people import People
from corefkit.languages.phrases import Phrases
from corefkit.languages.place import Edit, Place

PRONOUN_KINDS = ("none", "I", "we", "you", "third", "possessive", "reflexive", "relative", "other")
Splitter = Callable[[str], Iterable[str]]


@dataclass(frozen=True)
class Language:
    name: str = "another language"
    other_names: Set[str] = frozenset()
    # A run of characters with no white space to its tokens, given spaCy's rules to do that.
    tokens: Callable[[str, Splitter], Iterable[str]] = lambda run, rules: rules(run)
    phrases: Phrases = Phrases()  # noqa: RUF009 - it is immutable

    # These feed models' features, so a change to one voids the models that users have saved.
    # A model knows which languages had them when it was trained.
    head: Callable[[Sequence[str]], int] = lambda words: len(words) - 1  # of a mention's words
    pronoun_kinds: Mapping[str, str] = field(default_factory=dict)  # among PRONOUN_KINDS
    definiteness: Mapping[str, str] = field(default_factory=dict)
    gender: Mapping[str, str] = field(default_factory=dict)
    number: Mapping[str, str] = field(default_factory=dict)
    numberless_pronouns: Set[str] = frozenset()
    possessives: Set[str] = frozenset()  # determiners that agree with the owner

    # For naming an entity. They are spelled without apostrophes.
    empty_words: Set[str] = frozenset()  # pronouns, and others that say nothing of their own
    determiners: Set[str] = frozenset()
    indefinites: Set[str] = frozenset()
    pointing_words: Set[str] = frozenset()  # determiners that lean on their context
    relatives: Set[str] = frozenset()
    jobs: Set[str] = frozenset()  # titles that are no part of the name after them
    linking_words: Set[str] = frozenset()  # a name after one is not the phrase's own
    articles_within: Mapping[str, str] = field(default_factory=dict)  # of fused prepositions

    people: People = field(default_factory=People)  # for finding a book's characters

    # For putting a name in a pronoun's place.
    replaceable: Set[str] = frozenset()
    conjunction: str = "&"  # before the last of a group's names
    personal: Set[str] = frozenset()  # one word that these stand for is a name
    copulas: Set[str] = frozenset()  # and the words that may stand between one and its predicate
    quantifiers: Set[str] = frozenset()  # the first word or two of a phrase that names nobody
    frequent_words: Set[str] = frozenset()  # none of which is a noun
    name_articles: Set[str] = frozenset()  # before a capital, they are mostly part of a name
    participants: Set[str] = frozenset()  # determiners whose meaning changes with the speaker
    replaced: Callable[[Place, str], Edit | None] = lambda place, name: None

    def pronoun_kind(self, word: str) -> int:
        """An index into PRONOUN_KINDS, for a mention of one plain word."""
        kinds = self.pronoun_kinds
        return PRONOUN_KINDS.index(kinds.get(word) or kinds.get(word.lstrip("-"), "none"))
