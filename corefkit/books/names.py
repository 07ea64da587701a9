"""Which of a book's names are one person's: by their parts, gender and type, and by links."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import pairwise

from nicknames import NickNamer

from corefkit.books.references import Alias, Chapter, Figure, Name, agree, majority, spelling
from corefkit.languages.people import People

_LEAST_LINKED = 0.1  # of the chances to link two names of one person, those that a back-end takes
_nicknames = cache(NickNamer)


def anchor_names(chapters: Sequence[Chapter], people: People) -> None:
    """Give every use of a name its alias, and the aliases of one person one figure."""
    register = _Register(chapters, people)
    for name in sorted(register.uses, key=register.order):
        figure, aliases = register.enter(name), dict[str, Alias]()
        for text, _ in Counter(each.text for each in register.uses[name]).most_common():
            aliases.setdefault(spelling(text), Alias(text, figure, "name", name))
        for each in register.uses[name]:
            each.anchor = aliases[spelling(each.text)]


class _Register:
    """The people so far. A name joins the likeliest of those whom it could mean."""

    def __init__(self, chapters: Sequence[Chapter], people: People) -> None:
        self.people = people
        self.uses = defaultdict(list)
        self.chapters: dict[Name, Counter[int]] = defaultdict(Counter)
        self.links = Counter[frozenset[Name]]()
        for number, chapter in enumerate(chapters):
            for each in chapter.references:
                if each.name:
                    self.uses[each.name].append(each)
                    self.chapters[each.name][number] += 1
            for entity in chapter.entities:
                self.links.update(map(frozenset, pairwise(e.name for e in entity if e.name)))
            for one, other in pairwise(chapter.references):  # "they called her Roz"
                if other.name and one.kind == "pronoun" and one.mention.end == other.mention.start:
                    names = {each.name for each in chapter.entities[one.entity] if each.name}
                    self.links.update(frozenset([name, other.name]) for name in names)
        self.counts = Counter({name: len(uses) for name, uses in self.uses.items()})
        self.types = {
            name: majority(each.type for each in uses) for name, uses in self.uses.items()
        }
        self.by_start: dict[str, list[Figure]] = defaultdict(list)

    def order(self, name: Name) -> tuple[int, bool, int]:
        """Put full names first, then those with a title. "Miss" chooses before "Mrs."."""
        rank = 0 if len(name.words) > 1 else 1 if name.title else 2
        return rank, name.title in self.people.married, -self.counts[name]

    def enter(self, name: Name) -> Figure:
        uses = self.uses[name]
        gender = uses[0].gender or majority(each.vote for each in uses)
        starts = [word[:3] for word in (*_forms(name.words[0]), name.words[-1])]
        near = dict.fromkeys(each for start in starts for each in self.by_start[start])
        fitting = (each for each in near if agree(gender, each.gender))
        possible = (p for p in fitting if not self._is_another(name, p) and self._could_be(name, p))
        person = max(possible, key=lambda each: self._likelihood(name, each), default=Figure())
        person.names.append(name)
        if person.gender in (None, "neuter"):
            person.gender = gender or person.gender
        for word in {name.title, *name.words, *_forms(name.words[0])}:
            self.by_start[word[:3]].append(person)
        return person

    def _is_another(self, name: Name, person: Figure) -> bool:
        """Say whether a suffix, a type or a title tells the two apart."""
        people, fullest = self.people, person.names[0]
        # A stray "Miss Nelly" does not show that she is not Mrs. Dean.
        telling = (n for n in person.names if n is fullest or self.counts[n] > 2)
        titles = {name.title, *(each.title for each in telling)} - {""}
        return (
            (name.suffix != fullest.suffix and bool(name.suffix or len(name.words) > 1))
            or len({self.types[name], self.types[fullest]} - {None}) > 1
            or bool(titles & people.married and titles & people.unmarried)
            or len(titles & people.ranks if people.is_full else titles) > 1
        )

    def _could_be(self, name: Name, person: Figure) -> bool:
        fullest, first, married = person.names[0], name.words[0], self.people.married
        if len(name.words) > 1:
            if (name.title in married) != (fullest.title in married) and not person.gender:
                return False  # "Mrs. John Holt"
            short, long = sorted([name.words, fullest.words], key=len)
            is_initial = short[0][0] == long[0] or long[0][0] == short[0]
            if set(short) <= set(long) or (is_initial and set(short[1:]) <= set(long)):
                return True
            is_akin = short[-1] == long[-1] and _is_nickname(short[0], long[0])
            return is_akin and self._is_linked(name, person, least=1)
        # "The Rabbit" is the White Rabbit, but "the Lobster" is not the Lobster Quadrille.
        is_noun = self.uses[name][0].text.lower().split()[0] in self.people.articles
        if not any(first in each.words[-is_noun:] for each in person.names):
            if self.people.titles.get(first) == fullest.title:  # "the Queen"
                return self._is_linked(name, person, least=0)
            is_nickname = any(_is_nickname(first, each.words[0]) for each in person.names)
            return is_nickname and not is_noun and self._is_linked(name, person, least=1)
        titled = [each for each in person.names if each.title == name.title]
        in_full = sum(self.counts[each] for each in titled if each.words[1:])
        is_surname = first != fullest.words[0]
        if not name.title or (titled and not is_surname):  # "Henry", "Sir Henry"
            return True
        # A book that keeps saying "Mr. John Knightley" does so to tell him from another.
        is_rare = self.counts[Name("", name.words)] < self.counts[name]
        if is_surname and in_full >= 3 and 5 * in_full > self._size(person) and is_rare:
            return name.title in married
        if name.title in married:  # more often a mother or a wife
            return self._is_linked(name, person, least=2)
        relations = (
            each for each in self.uses if each.words[-1] == first and (each.title or each.words[1:])
        )
        is_alone = is_surname and {name, *person.names}.issuperset(relations)
        return is_alone or self._is_linked(name, person, least=0)

    def _likelihood(self, name: Name, person: Figure) -> tuple[bool, int]:
        """Take "Linton" rather for a person's given name, and "Mr. Linton" for a surname."""
        *given, surname = person.names[0].words
        fits = name.words[0] in ([surname] if name.title else given)
        return fits, 5 * self._links(name, person) + self._size(person)

    def _is_linked(self, name: Name, person: Figure, *, least: int) -> bool:
        """Weigh the links against the chances of one. Names that seldom meet may well have none."""
        theirs = sum((self.chapters[each] for each in self._names(person) - {name}), Counter[int]())
        chances = (self.chapters[name] & theirs).total()
        return self._links(name, person) >= max(least, _LEAST_LINKED * chances * (chances > 2))

    def _links(self, name: Name, person: Figure) -> int:
        return sum(self.links[frozenset([name, other])] for other in self._names(person) - {name})

    def _size(self, person: Figure) -> int:
        return sum(self.counts[each] for each in self._names(person))

    def _names(self, person: Figure) -> set[Name]:
        """Return the person's names so far, and their given name alone, which is entered later."""
        return {*person.names, Name("", person.names[0].words[:1])}


@cache
def _forms(word: str) -> list[str]:
    return [word, *sorted(_nicknames().canonicals_of(word) | _nicknames().canonicals_of(word[:4]))]


def _is_nickname(one: str, other: str) -> bool:
    """Say whether either may stand for the other, as "Roz" and "Rosalind" or "Huck" may."""
    pairs = [(one, other), (other, one)]
    return any(form[:4] == b[:4] for a, b in pairs for form in _forms(a))
