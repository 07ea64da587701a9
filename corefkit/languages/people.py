"""How a language names people, reports their speech and heads a chapter.

Words are spelled as `plain` gives them, with no full stop.
"""

from collections.abc import Mapping, Set
from dataclasses import dataclass, field

from corefkit.languages.lists import lexicon, word_set


@dataclass(frozen=True)
class People:
    titles: Mapping[str, str] = field(default_factory=dict)  # each spelling, with the usual one
    married: Set[str] = frozenset()  # a woman with one of these titles has none of the next
    unmarried: Set[str] = frozenset()
    ranks: Set[str] = frozenset()  # titles of which a person has only one
    gender: Mapping[str, str] = field(default_factory=dict)  # of titles, and nouns for people
    particles: Set[str] = frozenset({"-", "de", "du", "da", "di", "van", "von", "der", "al", "el"})
    seats: Set[str] = frozenset()  # part of a name only after a title: "the Queen of Hearts"
    articles: Set[str] = frozenset()  # definite
    conjunctions: Set[str] = frozenset()
    vague_nouns: Set[str] = frozenset()  # "the man" is seldom the same man a page later
    contrasts: Set[str] = frozenset()  # "the other sailor" is not "the sailor"
    kin: Mapping[str, str] = field(default_factory=dict)  # of whom a person has one, as a rule
    kin_of: str = "{kin} ({owner})"
    speech_verbs: Set[str] = frozenset()
    introductions: tuple[str, ...] = ()  # what people say before their own names
    headings: Set[str] = frozenset()
    numerals: Set[str] = frozenset()  # that may follow a heading's word

    @property
    def is_full(self) -> bool:
        """Whether more than the titles is listed."""
        return bool(self.speech_verbs)

    @classmethod
    def titled(cls, his: str, hers: str, others: str, *, conjunctions: str) -> "People":
        """Describe a language of which little but the titles is listed."""
        return cls(
            titles={title: title for title in f"{his} {hers} {others}".split()},
            gender=lexicon(masculine=his, feminine=hers),
            conjunctions=word_set(conjunctions),
        )
