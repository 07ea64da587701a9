"""Which of a book's names are one person's."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from corefkit.languages.people import People
from corefkit.postprocess.characters.references import (
    GENDERS,
    Alias,
    Chapter,
    Figure,
    Name,
    Reference,
    agree,
    gender_votes,
    voted_gender,
)

_LEAST_LINKED = 0.1  # the share of a name's uses that must be linked to another, to be the same


@dataclass(eq=False)
class _Person:
    figure: Figure
    names: list[Name]  # the fullest first


def anchor_names(chapters: Sequence[Chapter], people: People) -> None:
    """Give every use of a name its alias, and the aliases of one person one figure."""
    uses: dict[Name, list[Reference]] = defaultdict(list)
    for chapter in chapters:
        for reference in chapter.references:
            if reference.name:
                uses[reference.name].append(reference)
    votes, register = gender_votes(chapters), _Register(chapters, uses, people)
    for name in sorted(uses, key=register.order):
        references = uses[name]
        gender = references[0].gender or voted_gender(references, votes)
        figure = register.enter(name, gender)
        [(text, _)] = Counter(each.text for each in references).most_common(1)
        alias = Alias(text, figure, "name", name)
        for reference in references:
            reference.anchor = alias


class _Register:
    """The people so far. A name joins the likeliest of those whom it could mean."""

    def __init__(
        self, chapters: Sequence[Chapter], uses: dict[Name, list[Reference]], people: People
    ) -> None:
        self.people = people
        self.counts = Counter({name: len(references) for name, references in uses.items()})
        self.links = Counter(map(frozenset, _linked(chapters)))
        joined = Counter(map(frozenset, _coordinated(chapters, people)))
        # Once in a hundred uses, "Jane Fairfax or Jane" is only a turn of phrase.
        self.apart = {
            pair for pair, count in joined.items() if 40 * count > min(self.counts[n] for n in pair)
        }
        self.by_surname: dict[str, set[Name]] = defaultdict(set)
        for name in uses:
            if name.title or len(name.words) > 1:
                self.by_surname[name.words[-1]].add(name)
        self.by_word: dict[str, list[_Person]] = defaultdict(list)

    def order(self, name: Name) -> tuple[int, bool, int]:
        """Full names, then those with a title, then single words. "Miss" chooses before "Mrs."."""
        rank = 0 if len(name.words) > 1 else 1 if name.title else 2
        return rank, name.title in self.people.married, -self.counts[name]

    def enter(self, name: Name, gender: str | None) -> Figure:
        words = self._in_full(name)
        sharing = dict.fromkeys(person for word in words for person in self.by_word[word])
        possible = [each for each in sharing if self._could_be(name, gender, each)]
        person = max(
            possible, key=lambda each: self._likelihood(name, each), default=_Person(Figure(), [])
        )
        person.names.append(name)
        if person.figure.gender not in GENDERS:
            person.figure.gender = gender or person.figure.gender
        for word in words:
            self.by_word[word].append(person)
        return person.figure

    def _in_full(self, name: Name) -> list[str]:
        first, *others = name.words
        return [self.people.nicknames.get(first, first), *others]

    def _could_be(self, name: Name, gender: str | None, person: _Person) -> bool:
        # A stray "Miss Nelly" does not show that she is not Mrs. Dean.
        given = self._in_full(person.names[0])[:1] if len(person.names[0].words) > 1 else None
        telling = (n for n in person.names if self._in_full(n) != given or self.counts[n] > 2)
        titles = {name.title, *(each.title for each in telling)}
        if (
            not agree(gender, person.figure.gender)
            or (titles & self.people.married and titles & self.people.unmarried)
            or len(titles & self.people.ranks) > 1
            or any(frozenset([name, other]) in self.apart for other in person.names)
        ):
            return False
        words, fullest = self._in_full(name), person.names[0]
        theirs = self._in_full(fullest)
        if len(words) > 1:
            is_wife = (name.title in self.people.married) != (fullest.title in self.people.married)
            return _is_shortened(words, theirs) and not (is_wife and not person.figure.gender)
        if words[0] not in theirs and name.words[0] not in fullest.words:
            return False
        if len(theirs) > 1 and words[0] == theirs[-1] and self._joins_two_names(fullest):
            return False
        if not name.title:
            # Alone, a surname means a man, unless the pronouns say otherwise.
            is_surname = len(theirs) > 1 and words[0] != theirs[0]
            return not (person.figure.gender == "feminine" and is_surname and not gender)
        if len(theirs) == 1:  # "Mr. Grant" and "Dr. Grant"
            return name.words == fullest.words and self._is_linked(name, person)
        if words[0] == theirs[0]:  # "Sir Percy", unless Percy is more often a surname
            full = (each for each in self.by_surname[name.words[0]] if len(each.words) > 1)
            is_surname = sum(self.counts[each] for each in full) > 2 * self.counts[fullest]
            return fullest.title not in self.people.married and not is_surname
        return self._has_surname(name, person)

    def _joins_two_names(self, full: Name) -> bool:
        """A book has one short name for a person. It has "Linton" and "Heathcliff" for two."""
        rarer, commoner = sorted(self.counts[Name("", (full.words[n],))] for n in (0, -1))
        return rarer >= 10 * self.counts[full] and 2 * rarer > commoner

    def _has_surname(self, name: Name, person: _Person) -> bool:
        """Whether "Mr. Knightley" is this Knightley, and not a relation."""
        in_full = sum(self.counts[each] for each in person.names if each.title == name.title)
        bare = self.counts[Name("", name.words)]
        # A book that keeps saying "Mr. John Knightley" does so to tell him from another.
        if in_full >= 3 and 5 * in_full > self._size(person) and bare < self.counts[name]:
            return name.title in self.people.married
        has_relations = bool(self.by_surname[name.words[0]] - {name, *person.names})
        return (
            not has_relations
            or name.title in self.people.unmarried
            or self._is_linked(name, person)
        )

    def _is_linked(self, name: Name, person: _Person) -> bool:
        uses, links = min(self.counts[name], self._size(person)), self._links(name, person)
        if name.title in self.people.married:  # more often a mother or a wife
            return links >= max(2, _LEAST_LINKED * uses)
        return uses < 3 or links >= _LEAST_LINKED * uses  # so few may well have no link

    def _links(self, name: Name, person: _Person) -> int:
        return sum(self.links[frozenset([name, other])] for other in self._forms(person))

    def _forms(self, person: _Person) -> set[Name]:
        """With the given name alone, which has yet to be entered."""
        return {*person.names, Name("", person.names[0].words[:1])}

    def _size(self, person: _Person) -> int:
        return sum(self.counts[each] for each in self._forms(person))

    def _likelihood(self, name: Name, person: _Person) -> tuple[bool, int]:
        fullest = person.names[0]
        has_given_name = len(fullest.words) > 1 and fullest.title not in self.people.married
        return (
            has_given_name and self._in_full(name)[0] == self._in_full(fullest)[0],
            5 * self._links(name, person) + self._size(person),
        )


def _is_shortened(one: Sequence[str], other: Sequence[str]) -> bool:
    """As with "Annie Miller" and "Annie P. Miller", or "J. Smith" and "John Smith"."""
    short, long = sorted([one, other], key=len)
    firsts = sorted([short[0], long[0]], key=len)
    same_start = firsts[0] in (firsts[1], firsts[1][0])
    return set(short) <= set(long) or (same_start and set(short[1:]) <= set(long[1:]))


def _linked(chapters: Sequence[Chapter]) -> Iterator[tuple[Name, Name]]:
    """Each name, with the next in its entity."""
    for chapter in chapters:
        for entity in chapter.entities:
            yield from pairwise(each.name for each in entity if each.name)


def _coordinated(chapters: Sequence[Chapter], people: People) -> Iterator[tuple[Name, Name]]:
    """The names in "Harry and Henry", which are two people's."""
    for chapter in chapters:
        for one, other in pairwise(each for each in chapter.references if each.name):
            between = chapter.words[one.mention.end : other.mention.start]
            if one.name and other.name and len(between) == 1 and between[0] in people.conjunctions:
                yield one.name, other.name
