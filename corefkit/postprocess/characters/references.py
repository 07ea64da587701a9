"""Each mention of a book, with what its own words say of whom it means."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal, NamedTuple

from corefkit.document import Document, Mention
from corefkit.languages import Language, plain
from corefkit.postprocess.characters.speech import Quotation, find_quotations

Kind = Literal["I", "you", "pronoun", "name", "description"]
GENDERS = ("masculine", "feminine")
_NAME_WORD = re.compile(r"\w(?:[\w\u0300-\u036f]|[-'’.](?=\w|$))*")
_LONG = 8  # words of a description


class Name(NamedTuple):
    title: str  # or ""
    words: tuple[str, ...]


@dataclass(eq=False)
class Figure:
    """Someone or something that the book refers to."""

    gender: str | None = None  # or "neuter", or "plural"


@dataclass(eq=False)
class Alias:
    """One way of referring to a figure. A user's corrections move it with all its mentions."""

    text: str
    figure: Figure
    # "the magician" is recurring, and "a waiter", who is not met again, passing.
    kind: Literal["name", "narrator", "recurring", "passing"]
    name: Name | None = None
    is_described: bool = False  # for a passing one, whether its text is more than a pronoun


@dataclass(eq=False)
class Reference:
    mention: Mention
    entity: int  # the back-end's, in this chapter
    quotation: int | None  # which of the chapter's it is in
    kind: Kind = "description"
    text: str = ""  # less any epithet before a name, and any clause after a description
    gender: str | None = None
    name: Name | None = None
    head: str = ""  # of a description
    core_end: int = 0  # the token after that
    noun: str = ""  # what tells a description that may well mean the same each time
    is_vague: bool = False  # as "the girl" is
    is_kin: bool = False  # as "her father" is
    owner: "Reference | None" = None  # the "her" of that
    apposed: "Reference | None" = None  # the name in "her father, Mr. Lee"
    is_address: bool = False  # a name by which a speaker calls someone
    anchor: Alias | None = None  # known from its own words
    alias: Alias | None = None  # that, or else the one that its links lead to

    @property
    def figure(self) -> Figure | None:
        return self.alias.figure if self.alias else None


@dataclass
class Chapter:
    document: Document
    words: list[str]  # its tokens, spelled as in the word lists
    quotations: list[Quotation]
    references: list[Reference] = field(default_factory=list)  # in text order
    entities: list[list[Reference]] = field(default_factory=list)


def agree(one: str | None, other: str | None) -> bool:
    """An animal may be both "he" and "it", so neuter is at odds with nothing."""
    return one == other or bool({one, other} & {None, "neuter"})


def gender_votes(chapters: Iterable[Chapter]) -> dict[Reference, str]:
    """For a name or a description, the gender of the pronoun that comes next in its entity."""
    return {
        before: after.gender
        for chapter in chapters
        for entity in chapter.entities
        for before, after in pairwise(entity)
        if after.kind == "pronoun" and after.gender and before.kind in ("name", "description")
    }


def voted_gender(references: Iterable[Reference], votes: dict[Reference, str]) -> str | None:
    counts = Counter(votes[each] for each in references if each in votes)
    return next((g for g, count in counts.items() if count >= 0.6 * counts.total()), None)


def read_chapters(documents: Sequence[Document], language: Language) -> list[Chapter]:
    common = _common_words(documents)
    return [_chapter(document, language, common) for document in documents]


def _common_words(documents: Sequence[Document]) -> set[str]:
    """Those that the book capitalises only where any word would be: "Poor", but not "Rose"."""
    lower, capital = Counter[str](), Counter[str]()
    for document in documents:
        lower.update(plain(token) for token in document.tokens if token.islower())
        capital.update(
            plain(token)
            for before, token in pairwise(document.tokens)
            if token.istitle() and (before[-1:].isalpha() or before == "," or before[1:].islower())
        )
    return {word for word, count in lower.items() if count > 10 * capital[word]}


def _chapter(document: Document, language: Language, common: set[str]) -> Chapter:
    words = [plain(token).rstrip(".") or token for token in document.tokens]
    chapter = Chapter(document, words, find_quotations(document))
    starts = [each.span.start for each in chapter.quotations]
    for number, entity in enumerate(document.entities):
        chapter.entities.append([])
        for mention in entity:
            last = bisect_right(starts, mention.start) - 1
            is_quoted = last >= 0 and mention.start < chapter.quotations[last].span.end
            reference = Reference(mention, number, last if is_quoted else None)
            _read(reference, chapter, language, common)
            chapter.entities[-1].append(reference)
    chapter.references = sorted(
        (each for entity in chapter.entities for each in entity),
        key=lambda each: (each.mention.start, -each.mention.end),
    )
    for one, other in pairwise(chapter.references):
        if one.is_kin and one.mention.start == other.mention.start:
            one.owner = other
    names = {each.mention.start: each for each in chapter.references if each.name}
    for each in chapter.references:
        if each.is_kin and (name := names.get(each.core_end + 1)) and words[each.core_end] == ",":
            goes_on = "".join(words[name.mention.end : name.mention.end + 1]).isalpha()
            each.apposed = None if goes_on else name
    return chapter


class _Phrase:
    """A mention's words, less the marks around them."""

    def __init__(
        self, mention: Mention, chapter: Chapter, language: Language, common: set[str]
    ) -> None:
        self.document, self.people = chapter.document, language.people
        tokens = self.document.tokens
        self.places = [n for n in mention.indices if tokens[n].strip('_*"“”')]
        self.words = [chapter.words[n] for n in self.places]
        self.head = language.head(self.words) if self.words else 0
        self.is_title = [word in self.people.titles for word in self.words]
        self.is_proper = [
            bool(_NAME_WORD.fullmatch(tokens[n]) and tokens[n][0].isupper())
            and word not in common
            and word.partition("'")[0] not in language.empty_words
            for n, word in zip(self.places, self.words, strict=True)
        ]

    def is_coordination(self) -> bool:
        """Of "Tom and his dog", but not of "a tall and silent man"."""
        joins = not self.people.conjunctions.isdisjoint(self.words[1 : self.head + 2])
        return joins and any(self.is_proper[: self.head + 1])

    def name_run(self) -> range:
        """A name runs on both sides of its head: "Comte de Tournay", "Miss Jane Fairfax"."""
        words, joining = self.words, {".", *self.people.particles}
        first = last = self.head
        if self.is_proper[first] or self.is_title[first]:
            for n in range(last + 1, len(words)):
                after_title = self.is_title[n - 1]
                if self.is_proper[n] and (after_title or not self.is_title[n]):
                    last = n
                elif words[n] not in joining and not self._begins_seat(n):
                    break
            for n in reversed(range(first)):
                if self.is_title[n] or (
                    self.is_proper[n] and not (self.is_title[first] and first < last)
                ):
                    first = n
                elif words[n] not in joining:
                    break
        return range(first, last + 1)

    def _begins_seat(self, n: int) -> bool:
        """As in "the Duke of Kent", but not "the master of Hartfield"."""
        is_capital = self.document.tokens[self.places[n - 1]][0].isupper()
        return self.words[n] in self.people.seats and self.is_title[n - 1] and is_capital

    def text(self, first: int, last: int) -> str:
        document, first, last = self.document, self.places[first], self.places[last]
        if document.text and document.offsets:
            typed = document.text[document.offsets[first].start : document.offsets[last].end]
            return " ".join(typed.replace("_", "").split())
        return " ".join(document.tokens[first : last + 1])


def _read(reference: Reference, chapter: Chapter, language: Language, common: set[str]) -> None:
    phrase, people = _Phrase(reference.mention, chapter, language, common), language.people
    if not (words := phrase.words):  # a dropped pronoun
        reference.kind = "pronoun"
        return
    if len(words) == 1 and language.pronoun_kind(words[0]):
        _read_pronoun(reference, words[0].lstrip("-"), language)
        return
    if phrase.is_coordination():
        reference.text, reference.gender = phrase.text(0, -1), "plural"
        return
    run = phrase.name_run()
    # The last of several words is a name even if it could be a title: "Mr. King".
    titles = [n for n in run[: max(len(run) - 1, 1)] if phrase.is_title[n]]
    own = tuple(
        words[n]
        for n in run
        if phrase.is_proper[n]
        and n not in titles
        and words[n] not in people.particles - {words[run[-1]]}
    )
    has_article = words[0] in people.articles or words[0] in language.indefinites
    if not own or (has_article and not titles):
        _read_description(reference, phrase, " ".join(own))
        return
    title = people.titles[words[titles[0]]] if titles else ""
    reference.kind, reference.name = "name", Name(title, own)
    reference.text, reference.gender = phrase.text(run[0], run[-1]), people.gender.get(title)
    around = phrase.places[0] - 1, phrase.places[run[-1]] + 1
    is_set_off = not any(word[-1:].isalnum() for n in around for word in chapter.words[n : n + 1])
    reference.is_address = is_set_off and reference.quotation is not None


def _read_description(reference: Reference, phrase: _Phrase, capitalised: str) -> None:
    words, head, people = phrase.words, phrase.head, phrase.people
    noun = words[head]
    is_bare = head + 1 == len(words) or not words[head + 1][:1].isalpha()
    reference.gender = people.gender.get(people.titles.get(noun, noun))
    reference.text = phrase.text(0, head if is_bare or len(words) > _LONG else -1)
    reference.head = noun
    reference.core_end = phrase.places[head] + 1
    if not (is_bare or capitalised) or not people.contrasts.isdisjoint(words[:head]):
        return
    if head and noun in people.kin:
        reference.noun, reference.is_kin = people.kin[noun], True
    elif words[0] in people.articles and "'s" not in words[:head]:  # not "the king's horse"
        reference.is_vague = noun in people.vague_nouns and not capitalised
        reference.noun = "" if reference.is_vague else capitalised or noun


def _read_pronoun(reference: Reference, word: str, language: Language) -> None:
    person = language.pronoun_kinds.get(word)
    reference.kind = "I" if person == "I" else "you" if person == "you" else "pronoun"
    reference.text = word
    is_plural = person == "we" or language.number.get(word) == "plural"
    reference.gender = "plural" if is_plural else language.gender.get(word)
